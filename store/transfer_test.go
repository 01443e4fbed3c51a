package store_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fxamacker/cbor/v2"
	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/store"
)

func TestCopyCarriesEverythingButTheID(t *testing.T) {
	sample := newSample(t)
	src, dst := open(t, sample.backend).Unsealing(goodKey), open(t, newDir(t))
	for range 2 {
		try(store.Copy(t.Context(), dst, src)).of(t)
	}
	wantVerified(t, dst, store.VerifyOptions{Heads: []store.Head{sample.entries[1].Head}}, wholeSample)
	if diff := cmp.Diff(try(src.Names(t.Context(), "")).of(t), try(dst.Names(t.Context(), "")).of(t)); diff != "" {
		t.Error(diff)
	}
	if try(src.ID(t.Context())).of(t) == try(dst.ID(t.Context())).of(t) {
		t.Error("the copy has the original's ID")
	}
}

func TestCopyRefusesToOverwriteOrToLaunder(t *testing.T) {
	sample := newSample(t)
	copyTo := func(dst *store.Store) error { return try(store.Copy(t.Context(), dst, open(t, sample.backend))).err }

	named := open(t, store.Memory())
	own := try(store.Claim(t.Context(), named, "root", Note{})).of(t)
	refused(t, copyTo(named), store.ErrExists, "root")
	if got := try(named.Name(t.Context(), "root")).of(t); got != own.Link() {
		t.Errorf("the name now points at %s", got)
	}

	diverged := open(t, store.Memory())
	appendNotes(t, diverged, "ledger", 1)
	refused(t, copyTo(diverged), store.ErrConflict, "ledger")
	for _, untouched := range []*store.Store{named, diverged} {
		wantVerified(t, untouched, store.VerifyOptions{}, store.Verified{Objects: 1})
	}

	refused(t, copyTo(try(store.Open(t.Context(), store.Memory(), store.Options{Algorithm: store.SHA256})).of(t)), nil, "sha256")

	check(t, sample.backend.Delete(t.Context(), "names/named.name"))
	refused(t, copyTo(open(t, store.Memory())), store.ErrCorrupt, "names/named.name")
}

func TestCopyingAgainWritesNothing(t *testing.T) {
	src, root := open(t, newSample(t).backend), t.TempDir()
	try(store.Copy(t.Context(), open(t, store.DirOn(root, newShakyDisk())), src)).of(t)
	d := newShakyDisk()
	try(store.Copy(t.Context(), open(t, store.DirOn(root, d)), src)).of(t)
	if slices.Contains(d.operations, "create") {
		t.Errorf("the second copy did %q", d.operations)
	}
}

func TestCopyingABackupBackRestoresWhatWasLost(t *testing.T) {
	original, backup := newSample(t).backend, open(t, store.Memory())
	s := open(t, original)
	try(store.Copy(t.Context(), backup, s)).of(t)
	for i := range 40 { // what answers for the original's packs must survive merging
		put(t, backup, Note{Text: prose(i)})
	}
	restore := func() {
		s := open(t, original)
		try(store.Copy(t.Context(), s, backup)).of(t)
		check(t, s.Close())
	}
	for _, key := range slices.Concat(keys(t, original, "packs/"), keys(t, original, "names/"), keys(t, original, "journals/")) {
		if !slices.Contains(keys(t, original, ""), key) { // a restore has merged it
			key = keys(t, original, "packs/")[0]
		}
		check(t, original.Delete(t.Context(), key))
		refused(t, verifyWhole(t, original), store.ErrCorrupt)
		restore()
		check(t, verifyWhole(t, original))
		try(store.Copy(t.Context(), backup, open(t, original))).of(t)
	}
}

func TestACopyDoesNotHideALossThatItCannotMend(t *testing.T) {
	original, backup := newSample(t).backend, store.Memory()
	copyOver := func(dst, src store.Backend) {
		s := open(t, dst)
		try(store.Copy(t.Context(), s, open(t, src))).of(t)
		check(t, s.Close())
	}
	copyOver(backup, original)
	before, s := keys(t, original, "packs/"), open(t, original)
	put(t, s, Note{Text: "after the backup"})
	check(t, s.Close())
	copyOver(original, backup)
	for _, backend := range []store.Backend{original, backup} {
		for _, key := range keys(t, backend, "packs/") {
			pack := contents(t, backend, key)
			check(t, backend.Delete(t.Context(), key))
			refused(t, verifyWhole(t, backend), store.ErrCorrupt, key)
			check(t, backend.Create(t.Context(), key, pack))
		}
	}
	for _, key := range keys(t, original, "packs/") {
		if !slices.Contains(before, key) {
			check(t, original.Delete(t.Context(), key))
		}
	}
	copyOver(original, backup)
	refused(t, verifyWhole(t, original), store.ErrCorrupt, "is missing")
}

func (s sample) bundle(t testing.TB) []byte {
	var data bytes.Buffer
	heads := []store.Head{s.entries[0].Head, s.entries[1].Head}
	check(t, open(t, s.backend).Unsealing(goodKey).WriteBundle(t.Context(), &data, []store.Link{s.root.Link()}, heads, []string{"named"}))
	return data.Bytes()
}

func openBundle(t testing.TB, dir string, data []byte) (*store.Store, []store.Link, error) {
	path := filepath.Join(dir, "bundle")
	check(t, os.WriteFile(path, data, 0o666))
	s, roots, err := store.OpenBundle(t.Context(), path)
	if err == nil {
		t.Cleanup(func() { _ = s.Close() })
	}
	return s, roots, err
}

func TestABundleHoldsWhatWasAskedForAndNoMore(t *testing.T) {
	sample := newSample(t)
	data := sample.bundle(t)
	if !bytes.Equal(data, sample.bundle(t)) || bytes.Contains(data, []byte(secret)) {
		t.Error("the bundle varies, or holds a sealed object in the clear")
	}
	s, roots, err := openBundle(t, t.TempDir(), data)
	check(t, err)
	wantText(t, s, store.Ref[Note](roots[0]), "root")
	wantText(t, s, store.Ref[Note](try(s.Name(t.Context(), "named")).of(t)), "named")
	if diff := cmp.Diff(sample.entries, try(s.Journal("ledger").Read(t.Context(), store.Head{})).of(t)); diff != "" {
		t.Error(diff)
	}
	want := store.Verified{Objects: wholeSample.Objects - 1, SealedUnchecked: 1}
	wantVerified(t, s, store.VerifyOptions{}, want)
	refused(t, try(store.Put(t.Context(), s, Note{})).err, fs.ErrPermission, "read-only")
	refused(t, try(s.Journal("ledger").Append(t.Context(), sample.entries[1].Head, roots[0])).err, fs.ErrPermission)

	restored := open(t, store.Memory())
	try(store.Copy(t.Context(), restored, s)).of(t)
	wantVerified(t, restored, store.VerifyOptions{Heads: []store.Head{sample.entries[1].Head}}, want)
}

func TestABundleHoldsMoreNamesThanOneObjectCould(t *testing.T) {
	testenv.Slow(t)
	s := open(t, store.Memory())
	target := try(store.Put(t.Context(), s, Note{Text: "named"})).of(t).Link()
	contents, stem := store.BundleContents{Names: map[string]store.Link{}}, strings.Repeat(strings.Repeat("a", 200)+"/", 4)
	for len(contents.Names)*len(stem) <= 72<<20 {
		contents.Names[stem+strconv.Itoa(len(contents.Names))] = target
	}
	var data bytes.Buffer
	check(t, s.WriteBundleOf(t.Context(), &data, contents))
	opened, _, err := openBundle(t, t.TempDir(), data.Bytes())
	check(t, err)
	wantText(t, opened, store.Ref[Note](try(opened.Name(t.Context(), stem+strconv.Itoa(len(contents.Names)-1))).of(t)), "named")
}

func TestADamagedBundleDoesNotOpen(t *testing.T) {
	data, dir := newSample(t).bundle(t), t.TempDir()
	for at := 0; at < len(data); at += 5 {
		flipped := bytes.Clone(data)
		flipped[at] ^= 1 << (at % 8)
		for _, damaged := range [][]byte{flipped, data[:at], append(bytes.Clone(data), data[at])} {
			_, _, err := openBundle(t, dir, damaged)
			refused(t, err, store.ErrCorrupt)
		}
	}
}

func TestABundleWithAnItemLeftOutDoesNotVerify(t *testing.T) {
	var items [][]byte
	for rest := unframed(newSample(t).bundle(t)); len(rest) > 0; {
		var item cbor.RawMessage
		rest = try(cbor.UnmarshalFirst(rest, &item)).of(t)
		items = append(items, item)
	}
	for i := range items {
		without := append(bytes.Join(items[:i], nil), bytes.Join(items[i+1:], nil)...)
		s, _, err := openBundle(t, t.TempDir(), framed(without))
		if err == nil {
			_, err = s.Verify(t.Context(), store.VerifyOptions{})
		}
		refused(t, err, store.ErrCorrupt)
	}
}
