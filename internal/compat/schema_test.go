package compat_test

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fxamacker/cbor/v2"
	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/compat"
	"github.com/assaybench/assay/internal/custody"
	"github.com/assaybench/assay/internal/demo"
	"github.com/assaybench/assay/internal/synth"
	"github.com/assaybench/assay/internal/testing/outside"
	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/population/syntax"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

func readSchema() schema { return parseSchema(string(must(os.ReadFile("../../docs/format.cddl")))) }

// kinds returns the schema's rule for a whole object of each kind.
func (s schema) kinds() map[store.Kind]*node {
	kinds := map[store.Kind]*node{}
	for _, object := range s["object"].parts {
		if name, ok := object.entries[0].value.value.(string); ok {
			kinds[store.Kind{Name: name, Version: uint(object.entries[1].value.value.(uint64))}] = object
		}
	}
	return kinds
}

// objectsIn returns all the objects of a store's directory: in packs and frames, sealed or not.
func objectsIn(t *testing.T, dir string, s *store.Store) (objects [][]byte) {
	for _, link := range must(s.Names(t.Context(), "")) {
		objects = append(objects, must(s.Read(t.Context(), link.Digest)).Bytes)
	}
	check(fs.WalkDir(os.DirFS(dir), ".", func(key string, file fs.DirEntry, err error) error {
		if err != nil || file.IsDir() || strings.HasPrefix(key, "transient/") {
			return err
		}
		data := must(os.ReadFile(filepath.Join(dir, key)))
		if !strings.HasPrefix(key, "packs/") {
			objects = append(objects, data)
			return nil
		}
		const header, indexEntry = 20, 48
		for entry := range slices.Chunk(data[header:][:indexEntry*binary.BigEndian.Uint32(data[8:])], indexEntry) {
			objects = append(objects, must(s.Read(t.Context(), digest.NewDigestFromEncoded(s.Algorithm(), hex.EncodeToString(entry[:32])))).Bytes)
		}
		return nil
	}))
	return slices.DeleteFunc(objects, func(data []byte) bool { return len(data) == 0 })
}

// everyObject returns those of a golden folder's store and bundles.
func everyObject(t *testing.T, folder string) [][]byte {
	objects := objectsIn(t, filepath.Join(folder, compat.StoreDir), custody.Unsealing(openStore(t, folder), keyOf(folder)...))
	for _, bundle := range must(filepath.Glob(filepath.Join(folder, "*.bundle"))) {
		objects = append(objects, outside.Items(t, bundle)...)
	}
	return objects
}

// todaysFolder writes the golden folder that a release would add today, with the other files that parties hand over.
func todaysFolder(t *testing.T) string {
	dir := t.TempDir()
	folder := filepath.Join(dir, "internal/compat/testdata/v0")
	check(os.MkdirAll(filepath.Dir(folder), 0o755))
	generate := exec.CommandContext(t.Context(), filepath.Join(dir, "generate"), "v0")
	generate.Dir = dir
	for _, command := range []*exec.Cmd{exec.CommandContext(t.Context(), "go", "build", "-o", dir, "./generate"), generate} {
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
	}
	e := must(assay.Open(t.Context(), assay.Config{Store: openStore(t, folder)}))
	file := must(os.Create(filepath.Join(folder, "reviews.bundle")))
	must(e.Send(t.Context(), file, "spent", demo.NewActor("reviewer@synthetic.invalid").PublicKey()))
	check(file.Close())
	return folder
}

// A stopping back end stops a prune at the first pack that it deletes, while its note is still there.
type stopping struct{ store.Backend }

var errStopped = errors.New("stopped")

func (s stopping) Delete(ctx context.Context, key string) error {
	if strings.HasPrefix(key, "packs/") {
		return errStopped
	}
	return s.Backend.Delete(ctx, key)
}

// passingObjects returns what only a draft, its raw output, a prune and a record in parts give.
func passingObjects(t *testing.T) (objects [][]byte) {
	ctx, dir := t.Context(), t.TempDir()
	backend := stopping{must(store.Dir(filepath.Join(dir, "store")))}
	s := must(store.Open(ctx, backend, store.Options{}))
	defer s.Close()
	world := must(synth.Generate(ctx, dir, synth.Plan{
		Scopes: []synth.ScopePlan{{Scope: scoring.Scope{Family: synth.CommandInjection, Ecosystem: scoring.JavaScript}, Fixes: 1, Blatant: 1}}, FixesPerRepository: 5,
	}))
	e := must(assay.Open(ctx, assay.Config{Store: s, Parser: syntax.New(), Mirrors: population.Mirrors{Dir: filepath.Join(dir, "mirrors")}}))
	arm := must(assay.NewArm("example", "1", demo.Detector, assay.ArmOptions{}))
	must(e.TryPlan(ctx, assay.Plan{Arms: []assay.Arm{arm}}, manifest.DrawPolicy{OrdinaryPerPositive: 1}, world.AdvisoryDir))
	must(store.Put(ctx, s.Dividing(), manifest.Sourcing{Advisories: []manifest.Advisory{{CWEs: make([]scoring.CWE, 1<<22)}}}))
	objects = objectsIn(t, filepath.Join(dir, "store"), s)

	log, bundle := must(s.PutTransient(ctx, []byte("a log"), time.Now().Add(time.Hour))), must(os.Create(filepath.Join(dir, "bundle")))
	check(s.WriteBundleOf(ctx, bundle, store.BundleContents{Transients: []digest.Digest{log}}))
	check(bundle.Close())
	if _, err := e.Prune(ctx, assay.PruneOptions{Before: time.Now().Add(time.Hour)}); !errors.Is(err, errStopped) {
		t.Fatalf("the prune was not stopped: %v", err)
	}
	return slices.Concat(objects, objectsIn(t, filepath.Join(dir, "store"), s), outside.Items(t, bundle.Name()))
}

// shapeOf stands for a value by its keys and the types under them. Objects of one shape differ little to a schema.
func shapeOf(value any) string {
	var parts []string
	switch value := value.(type) {
	case map[any]any:
		for key, field := range value {
			name, _ := key.(string)
			parts = append(parts, name+":"+shapeOf(field))
		}
	case []any:
		for _, item := range value {
			parts = append(parts, shapeOf(item))
		}
	}
	slices.Sort(parts)
	return "(" + strings.Join(slices.Compact(parts), " ") + ")"
}

func TestOutsideCheckersTakeRealObjectsOfEveryKind(t *testing.T) {
	testenv.Slow(t)
	testenv.Tool(t, "python-with-pycddl")
	today := todaysFolder(t)
	objects := passingObjects(t)
	for _, folder := range append(folders(t), today) {
		objects = append(objects, everyObject(t, folder)...)
	}
	const perShape = 5
	var sample [][]byte
	var names []string
	shapes, seen := map[string]int{}, map[string]bool{}
	for _, data := range objects {
		var object []any
		must(cbor.UnmarshalFirst(data, &object))
		kind := object[0].(string)
		if seen[kind] = true; kind == "event" {
			for field := range object[2].(map[any]any) {
				seen["event with "+field.(string)] = true
			}
		}
		if shape := kind + shapeOf(object[2]) + strings.Repeat("salted", len(object)-3); shapes[shape] < perShape {
			shapes[shape]++
			sample, names = append(sample, data), append(names, kind)
		}
	}
	for i, fault := range outside.Schema(t, sample) {
		if fault != "" {
			t.Errorf("a %s breaks the schema:\n%s", names[i], fault)
		}
	}
	rules := readSchema()
	t.Logf("pycddl took %d objects of %d shapes, out of %d", len(sample), len(shapes), len(objects))
	for kind := range rules.kinds() {
		// A question is only ever hashed.
		if stored := !strings.HasSuffix(kind.Name, "-question"); seen[kind.Name] != stored {
			t.Errorf("%s: one was written: %t, want %t; extend internal/compat/generate", kind, seen[kind.Name], stored)
		}
	}
	for _, field := range rules["event"].entries {
		if isAction := field.value.form == mapOf; isAction && !seen["event with "+field.key.value.(string)] {
			t.Errorf("no ledger has an event with %s", field.key.value)
		}
	}

	t.Run("TypeScript", func(t *testing.T) {
		for _, name := range []string{compat.StoreDir, "sha256.bundle", "proof.bundle"} {
			if output, err := outside.TypeScript(t, filepath.Join(today, name)); err != nil || !strings.Contains(string(output), `"pair_correctness"`) {
				t.Errorf("%s: %v\n%s", name, err, output)
			}
		}
	})
}

// pycddl lets an unknown field pass, so [TestTheSchemaDescribesEveryRecordInTheSource] holds the fields against the types.
func TestTheSchemaRefusesWhatItShould(t *testing.T) {
	type fields = map[any]any
	link := cbor.Tag{Number: 42, Content: make([]byte, 37)}
	sound := fields{"arm": link, "case": link, "roll": 1, "state": "completed"}
	observation := func(key string, value any) []any {
		body := maps.Clone(sound)
		if body[key] = value; value == nil {
			delete(body, key)
		}
		return []any{"observation", 1, body}
	}
	faulty := map[string][]any{
		"a missing field":      observation("state", nil),
		"an unknown word":      observation("state", "clean"),
		"a negative count":     observation("roll", -1),
		"text for a link":      observation("arm", "blake3:00"),
		"a short link":         observation("arm", cbor.Tag{Number: 42, Content: []byte{0}}),
		"another tag":          observation("arm", cbor.Tag{Number: 43, Content: link.Content}),
		"an empty option":      observation("findings", []any{}),
		"a bad item in a list": observation("findings", []any{fields{}}),
		"a short salt":         append(observation("reason", "x"), make([]byte, 31)),
		"two salts":            append(observation("reason", "x"), make([]byte, 32), make([]byte, 32)),
		"another version":      {"observation", 2, sound},
		"another kind's body":  {"arm", 1, sound},
		"no body":              {"observation", 1},
		"a short digest":       {"replay-tally", 1, fields{"milliseconds": 1, "log": "sha256:00"}},
	}
	names := slices.Sorted(maps.Keys(faulty))
	objects := [][]byte{must(cbor.Marshal(append(observation("reason", "x"), make([]byte, 32))))}
	for _, name := range names {
		objects = append(objects, must(cbor.Marshal(faulty[name])))
	}
	faults := outside.Schema(t, objects)
	if faults[0] != "" {
		t.Fatal(faults[0])
	}
	for i, name := range names {
		if faults[i+1] == "" {
			t.Errorf("%s passed", name)
		}
	}
}
