package reliability_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/store"
)

// A specimen is a small store with every kind of durable file.
type specimen struct {
	dir      string
	promises []promise
	head     store.Head
	files    map[string][]byte
}

func newSpecimen(t *testing.T, algorithm digest.Algorithm, label string) specimen {
	ctx, sp := t.Context(), specimen{dir: t.TempDir(), files: map[string][]byte{}}
	backend, err := store.Dir(sp.dir)
	check(t, err)
	w := &writer{dir: sp.dir, random: randomFor("specimen")}
	w.store, err = store.Open(ctx, backend, store.Options{Algorithm: algorithm})
	check(t, err)
	// Sixteen packs are merged into one. The last write is a root that nothing links to.
	writes := slices.Repeat([]func(context.Context, *promise) error{w.put}, 16)
	writes = append(writes, w.batch, w.seal, w.reveal, w.mark, w.claim, w.append, w.reopen, w.name, w.append, w.append, w.claim, w.seal)
	for n, write := range writes {
		p := promise{Label: fmt.Sprint(label, n), Size: 80}
		check(t, write(ctx, &p))
		w.earlier, sp.promises = []store.Link{p.Ref.Link()}, append(sp.promises, p)
		if p.Head.Length > 0 {
			sp.head = p.Head
		}
	}
	check(t, w.store.Close())
	files, err := backend.List(ctx, "")
	check(t, err)
	for _, f := range files {
		sp.files[f.Key], err = backend.Get(ctx, f.Key, 0, -1)
		check(t, err)
	}
	return sp
}

// A damage gives some files new content. Nil deletes a file.
type damage map[string][]byte

func (sp specimen) apply(t *testing.T, d damage) {
	for key, data := range d {
		path := filepath.Join(sp.dir, key)
		check(t, os.RemoveAll(path))
		if data != nil {
			check(t, os.WriteFile(path, data, 0o600))
		}
	}
}

// damages yields every way that one file is damaged, with a description.
func (sp specimen) damages(key string) iter.Seq2[string, damage] {
	data, random := sp.files[key], randomFor(fmt.Sprint(*seed, key))
	offsets := random.Perm(len(data))
	if !*everyByte {
		offsets = append(offsets[:8], 0, len(data)-1)
	}
	return func(yield func(string, damage) bool) {
		more := yield("deleted", damage{key: nil}) && yield("lengthened", damage{key: append(bytes.Clone(data), 0)})
		for _, at := range offsets {
			flipped, bit := bytes.Clone(data), random.IntN(8)
			flipped[at] ^= 1 << bit
			more = more && yield(fmt.Sprintf("bit %d of byte %d flipped", bit, at), damage{key: flipped}) &&
				yield(fmt.Sprintf("cut to %d bytes", at), damage{key: data[:at]})
		}
		for other, theirs := range sp.files {
			if key < other && !bytes.Equal(data, theirs) {
				more = more && yield("swapped with "+other, damage{key: theirs, other: data})
			}
		}
	}
}

// inspect damages the store, and returns what Verify and the reads then say.
func (sp specimen) inspect(t *testing.T, d damage, options store.VerifyOptions) (verdict, reads error) {
	repair := damage{}
	for key := range d {
		repair[key] = sp.files[key]
	}
	sp.apply(t, d)
	defer sp.apply(t, repair)
	ctx := t.Context()
	s, err := open(ctx, sp.dir)
	if err != nil {
		return err, err
	}
	defer s.Close()
	// With no key, as an auditor would be.
	_, verdict = s.Verify(ctx, options)
	entries, reads := s.Journal(ledger).Read(ctx, store.Head{})
	for _, p := range sp.promises {
		reads = errors.Join(reads, p.kept(ctx, s), p.inJournal(entries))
	}
	return verdict, reads
}

// wantEveryDamageCaught tries all damages but those that are known to leave no trace.
func (sp specimen) wantEveryDamageCaught(t *testing.T, options store.VerifyOptions, traceless func(key, how string) bool) {
	if verdict, reads := sp.inspect(t, nil, options); verdict != nil || reads != nil {
		t.Fatalf("before any damage: %v", errors.Join(verdict, reads))
	}
	tried := 0
	for _, key := range slices.Sorted(maps.Keys(sp.files)) {
		for how, d := range sp.damages(key) {
			verdict, reads := sp.inspect(t, d, options)
			if errors.Is(reads, errWrong) {
				t.Fatalf("%s %s: %v", key, how, reads)
			}
			if traceless(key, how) {
				continue
			}
			if tried++; !errors.Is(verdict, store.ErrCorrupt) {
				t.Errorf("%s %s: Verify gave %v, want ErrCorrupt", key, how, verdict)
				break
			}
		}
	}
	t.Logf("%d damages to %d files", tried, len(sp.files))
}

func TestVerifyReportsEveryDamagedFile(t *testing.T) {
	testenv.Slow(t)
	sp := newSpecimen(t, store.BLAKE3, "record ")
	sp.wantEveryDamageCaught(t, store.VerifyOptions{}, func(string, string) bool { return false })
}

// Writers that were killed leave no inventory. Then only a pinned head shows a
// cut journal, and a name or pack that nothing refers to can vanish unseen.
func TestVerifyReportsDamageWithoutInventories(t *testing.T) {
	testenv.Slow(t)
	sp := newSpecimen(t, store.SHA256, "record ")
	check(t, os.RemoveAll(filepath.Join(sp.dir, "inventories")))
	maps.DeleteFunc(sp.files, func(key string, _ []byte) bool { return strings.HasPrefix(key, "inventories/") })
	sp.wantEveryDamageCaught(t, store.VerifyOptions{Heads: []store.Head{sp.head}}, func(key, how string) bool {
		return how == "deleted" && (strings.HasPrefix(key, "names/") || strings.HasPrefix(key, "packs/"))
	})
	// Whatever the loss of a pack makes unreadable, a pinned root reports.
	root := store.VerifyOptions{Roots: []store.Link{sp.promises[len(sp.promises)-1].Ref.Link()}}
	for key := range sp.files {
		if !strings.HasPrefix(key, "packs/") {
			continue
		}
		if verdict, reads := sp.inspect(t, damage{key: nil}, root); verdict == nil && reads != nil {
			t.Errorf("%s deleted: the root verifies, yet %v", key, reads)
		}
	}
}

// A file from another store is sound in itself, and under its right key.
func TestVerifyReportsAFileFromAnotherStore(t *testing.T) {
	sp, twin := newSpecimen(t, store.BLAKE3, "record "), newSpecimen(t, store.BLAKE3, "forgery ")
	sorts := map[string]bool{}
	for key := range sp.files {
		forged, ok := twin.files[key]
		if !ok {
			continue
		}
		sorts[strings.Split(key, "/")[0]] = true
		if verdict, _ := sp.inspect(t, damage{key: forged}, store.VerifyOptions{}); !errors.Is(verdict, store.ErrCorrupt) {
			t.Errorf("%s replaced: Verify gave %v, want ErrCorrupt", key, verdict)
		}
	}
	if !sorts["config"] || !sorts["names"] || !sorts["journals"] {
		t.Errorf("only these were replaced: %v", sorts)
	}
}
