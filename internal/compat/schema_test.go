package compat_test

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fxamacker/cbor/v2"
	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/compat"
	"github.com/assaybench/assay/internal/custody"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/store"
)

func readSchema() schema { return parseSchema(string(must(os.ReadFile("../../docs/format.cddl")))) }

// kinds returns the schema's rule for a whole object of each kind.
func (s schema) kinds() map[store.Kind]*node {
	kinds := map[store.Kind]*node{}
	for _, object := range s["object"].parts {
		kinds[store.Kind{Name: object.entries[0].value.value.(string), Version: uint(object.entries[1].value.value.(uint64))}] = object
	}
	return kinds
}

// firstItem decodes an object, and ignores the sum that follows it in a frame.
func firstItem(data []byte) (object []any) {
	must(cbor.UnmarshalFirst(data, &object))
	return object
}

// everyObject returns all the objects of a golden folder: in packs, frames and bundles, sealed or not.
func everyObject(t *testing.T, folder string) (objects [][]byte) {
	dir := filepath.Join(folder, compat.StoreDir)
	s := custody.Unsealing(openStore(t, folder), keyOf(folder)...)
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
	for name := range must(compat.ReadPins(folder)).Bundles {
		rest := bytes.TrimPrefix(must(os.ReadFile(filepath.Join(folder, name))), []byte(bundleMagic))
		for len(rest) > sumItemSize {
			var item []byte
			rest = must(cbor.UnmarshalFirst(rest, &item))
			objects = append(objects, item)
		}
	}
	return objects
}

func TestEveryGoldenObjectFitsTheSchemaAndEveryKindHasOne(t *testing.T) {
	rules := readSchema()
	kinds, seen, actions := rules.kinds(), map[store.Kind]bool{}, map[any]bool{}
	for _, folder := range folders(t) {
		for _, data := range everyObject(t, folder) {
			object := firstItem(data)
			kind := store.Kind{Name: object[0].(string), Version: uint(object[1].(uint64))}
			if kinds[kind] == nil {
				t.Fatalf("%s holds a %s, which the schema lacks", folder, kind)
			}
			if err := rules.check(kinds[kind], object); err != nil {
				t.Fatalf("%s holds a %s that breaks the schema: %v", folder, kind, err)
			}
			if seen[kind] = true; kind == (ledger.Event{}).Kind() {
				for field := range object[2].(map[any]any) {
					actions[field] = true
				}
			}
		}
	}
	for kind := range kinds {
		// A question is only ever hashed.
		if stored := !strings.HasSuffix(kind.Name, "-question"); seen[kind] != stored {
			t.Errorf("%s: a golden folder has one: %t, want %t; extend internal/compat/generate", kind, seen[kind], stored)
		}
	}
	// Only a release adds a golden folder, and none has these yet.
	actions["witnessed"], actions["observed"], actions["pruned"] = true, true, true
	for _, field := range rules["event"].entries {
		if isAction := field.value.form == mapOf; isAction && !actions[field.key.value] {
			t.Errorf("no golden ledger has an event with %s", field.key.value)
		}
	}
}

func TestTheSchemaRefusesWhatItShould(t *testing.T) {
	type fields = map[any]any
	link := cbor.Tag{Number: 42, Content: make([]byte, 37)}
	rules, sound := readSchema(), fields{"arm": link, "case": link, "roll": uint64(1), "state": "completed"}
	observation := func(key string, value any) []any {
		body := maps.Clone(sound)
		if body[key] = value; value == nil {
			delete(body, key)
		}
		return []any{"observation", uint64(1), body}
	}
	if err := rules.check(rules["object"], append(observation("reason", "x"), make([]byte, 32))); err != nil {
		t.Fatal(err)
	}
	for fault, object := range map[string][]any{
		"an unknown field":     observation("extra", true),
		"a missing field":      observation("state", nil),
		"an unknown word":      observation("state", "clean"),
		"a negative count":     observation("roll", int64(-1)),
		"text for a link":      observation("arm", "blake3:00"),
		"a short link":         observation("arm", cbor.Tag{Number: 42, Content: []byte{0}}),
		"another tag":          observation("arm", cbor.Tag{Number: 43, Content: link.Content}),
		"an empty option":      observation("findings", []any{}),
		"a bad item in a list": observation("findings", []any{fields{}}),
		"a short salt":         append(observation("reason", "x"), make([]byte, 31)),
		"two salts":            append(observation("reason", "x"), make([]byte, 32), make([]byte, 32)),
		"another version":      {"observation", uint64(2), sound},
		"no body":              {"observation", uint64(1)},
		"a long digest":        {"replay-tally", uint64(1), fields{"milliseconds": uint64(1), "log": fmt.Sprintf("sha256:%065d", 0)}},
	} {
		if rules.check(rules["object"], object) == nil {
			t.Errorf("%s passed", fault)
		}
	}
}
