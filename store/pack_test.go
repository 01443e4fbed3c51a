package store_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"

	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/store"
)

// commitProse stores the notes from first up to end in one batch.
func commitProse(t testing.TB, s *store.Store, first, end int) (refs []store.Ref[Note]) {
	t.Helper()
	batch := s.Batch()
	for i := first; i < end; i++ {
		refs = append(refs, try(store.Add(batch, Note{Text: prose(i)})).of(t))
	}
	check(t, batch.Commit(t.Context()))
	return refs
}

func TestOneReadFetchesLittleOfALargePack(t *testing.T) {
	testenv.Slow(t)
	const count = 70_000
	backend := &watched{Backend: store.Memory()}
	refs := commitProse(t, open(t, backend), 0, count)
	s, fetched, requests := open(t, backend), 0, 0
	backend.onGet = func(_ string, size int) { fetched += size }
	wantText(t, s, refs[count/2], prose(count/2))
	// The header, a page of the index and the record each lie in one range.
	if size := try(backend.List(t.Context(), "packs/")).of(t)[0].Size; fetched > 3<<20 || size < 6<<20 {
		t.Errorf("fetched %d bytes of a pack of %d", fetched, size)
	}
	backend.onGet = func(string, int) { requests++ }
	for i := 0; i < count; i += 7 {
		wantText(t, s, refs[i], prose(i))
	}
	if requests > 8 {
		t.Errorf("reading all over the pack took %d requests", requests)
	}
	wantVerified(t, s, store.VerifyOptions{}, store.Verified{Objects: count})
}

func indexedRecords(t testing.TB, backend store.Backend) (count int) {
	for _, key := range keys(t, backend, "packs/") {
		count += int(binary.BigEndian.Uint32(contents(t, backend, key)[8:]))
	}
	return count
}

func TestStoredObjectsAreNotWrittenAgain(t *testing.T) {
	backend := store.Memory()
	commitProse(t, open(t, backend), 14_000, 14_010)
	refs := commitProse(t, open(t, backend), 0, 20_000)
	put(t, open(t, backend), Note{Text: prose(3)})
	if got := indexedRecords(t, backend); got != len(refs) {
		t.Errorf("the packs hold %d records for %d objects", got, len(refs))
	}
	wantVerified(t, open(t, backend), store.VerifyOptions{}, store.Verified{Objects: len(refs)})
}

func TestPuttingAnObjectAgainHealsIt(t *testing.T) {
	backend := store.Memory()
	first := open(t, backend)
	ref := put(t, first, Note{Text: "precious"})
	check(t, first.Close())
	damaged := keys(t, backend, "packs/")[0]
	overwrite(t, backend, damaged, bytes.Replace(contents(t, backend, damaged), []byte("precious"), []byte("specious"), 1))
	refused(t, try(store.Get(t.Context(), open(t, backend), ref)).err, store.ErrCorrupt, damaged)

	put(t, open(t, backend), Note{Text: "precious"})
	wantText(t, open(t, backend), ref, "precious")
	check(t, backend.Delete(t.Context(), damaged))
	wantVerified(t, open(t, backend), store.VerifyOptions{}, store.Verified{Objects: 1})
}

func TestSingleCommitsLeaveFewPacks(t *testing.T) {
	const count = 600
	backend := store.Memory()
	for i := 0; i < count; i += 10 {
		s := open(t, backend)
		for n := i; n < i+10; n++ {
			put(t, s, Note{Text: prose(n)})
		}
		check(t, s.Close())
	}
	if packs := len(keys(t, backend, "packs/")); packs > 30 {
		t.Errorf("%d commits left %d packs", count, packs)
	}
	wantVerified(t, open(t, backend), store.VerifyOptions{}, store.Verified{Objects: count})
}

func TestCompactionLeavesADamagedPackToBeFound(t *testing.T) {
	backend := store.Memory()
	put(t, open(t, backend), Note{})
	damaged := keys(t, backend, "packs/")[0]
	overwrite(t, backend, damaged, append(contents(t, backend, damaged), 0))
	s := open(t, backend)
	for i := range 40 {
		put(t, s, Note{Text: prose(i)})
	}
	if packs := len(keys(t, backend, "packs/")); packs > 16 {
		t.Errorf("one damaged pack stopped compaction: %d packs", packs)
	}
	refused(t, try(s.Verify(t.Context(), store.VerifyOptions{})).err, store.ErrCorrupt, damaged)
}

func TestReadersAndVerifiersSurviveCompaction(t *testing.T) {
	const writers, each = 3, 60
	backend := newDir(t)
	var (
		writing errgroup.Group
		mu      sync.Mutex
		acked   []store.Ref[Note]
	)
	for w := range writers {
		s := open(t, backend)
		writing.Go(func() error {
			for i := range each {
				ref, err := store.Put(t.Context(), s, Note{Text: prose(w*each + i)})
				if err != nil {
					return err
				}
				mu.Lock()
				acked = append(acked, ref)
				mu.Unlock()
			}
			return s.Close()
		})
	}
	done := make(chan error, 1)
	go func() { done <- writing.Wait() }()
	for longLived := open(t, backend); len(done) == 0; {
		mu.Lock()
		refs := slices.Clone(acked)
		mu.Unlock()
		fresh := open(t, backend)
		for _, ref := range refs {
			try(store.Get(t.Context(), longLived, ref)).of(t)
			try(store.Get(t.Context(), fresh, ref)).of(t)
		}
		if got := try(fresh.Verify(t.Context(), store.VerifyOptions{})).of(t); got.Objects < len(refs) {
			t.Fatalf("verified %d objects after %d were acknowledged", got.Objects, len(refs))
		}
	}
	check(t, <-done)
	wantVerified(t, open(t, backend), store.VerifyOptions{}, store.Verified{Objects: writers * each})
}

// A meddledListing lets a test change each listing of packs.
type meddledListing struct {
	store.Backend
	meddle func(count int, listed []store.File) []store.File
	count  int
}

func (m *meddledListing) List(ctx context.Context, prefix string) ([]store.File, error) {
	listed, err := m.Backend.List(ctx, prefix)
	if prefix != "packs/" {
		return listed, err
	}
	m.count++
	return m.meddle(m.count, listed), err
}

func TestBusyWritersDoNotProlongASearchForWhatIsAbsent(t *testing.T) {
	backend := store.Memory()
	writer := open(t, backend)
	reader := open(t, &meddledListing{Backend: backend, meddle: func(count int, listed []store.File) []store.File {
		if count > 5 {
			t.Fatalf("the packs were listed %d times", count)
		}
		put(t, writer, Note{Text: prose(count)})
		return listed
	}})
	refused(t, try(reader.Read(t.Context(), digestOf(nil))).err, store.ErrNotFound)
}

func TestVerifyLooksAgainBeforeItCallsAPackMissing(t *testing.T) {
	// Each of two merges in a row hides a pack from one listing.
	s := open(t, &meddledListing{Backend: newSample(t).backend, meddle: func(count int, listed []store.File) []store.File {
		if count <= 2 {
			return listed[1:]
		}
		return listed
	}})
	wantVerified(t, s, store.VerifyOptions{}, wholeSample)
}

// failingSecondPack is a back end that dies after one pack.
type failingSecondPack struct {
	store.Backend
	packs int
}

func (f *failingSecondPack) Create(ctx context.Context, key string, data []byte) error {
	if strings.HasPrefix(key, "packs/") {
		if f.packs++; f.packs == 2 {
			return errors.New("unplugged")
		}
	}
	return f.Backend.Create(ctx, key, data)
}

func TestABatchOfSeveralPacksNeverLeavesALinkDangling(t *testing.T) {
	testenv.Slow(t)
	s := open(t, &failingSecondPack{Backend: store.Memory()})
	batch := s.Batch()
	last := Note{Text: "last"}
	parent := try(store.Add(batch, Note{ReplyTo: try(store.RefOf(s, last)).of(t)})).of(t)
	filler := make([]byte, 8<<20)
	for i := range 16 {
		filler[0] = byte(i)
		try(store.Add(batch, box[[]byte]{filler})).of(t)
	}
	try(store.Add(batch, last)).of(t)
	refused(t, batch.Commit(t.Context()), nil, "unplugged")
	try(s.Verify(t.Context(), store.VerifyOptions{})).of(t)

	check(t, batch.Commit(t.Context()))
	wantVerified(t, s, store.VerifyOptions{Roots: []store.Link{parent.Link()}}, store.Verified{Objects: 2})
}

func TestMalformedPacksAreRefused(t *testing.T) {
	record := fromHex(notePrefix + "a1" + textKey + "60")
	stored := append([]byte{0}, record...)
	sound := packOf(sumOf(record), stored, len(record))
	edit := func(at int, hex string) []byte {
		pack := bytes.Clone(sound)
		copy(pack[at:], fromHex(hex))
		return pack
	}
	var bomb bytes.Buffer
	encoder := try(zstd.NewWriter(&bomb, zstd.WithEncoderLevel(zstd.SpeedFastest))).of(t)
	try(encoder.Write(make([]byte, 80<<20))).of(t)
	check(t, encoder.Close())

	for name, c := range map[string]struct {
		pack []byte
		says string
	}{
		"newer version":      {edit(7, "02"), "version"},
		"endless index":      {edit(8, "ffffffff"), "shorter than its index"},
		"endless dictionary": {edit(16, "ffffffff"), "too large"},
		"unknown encoding":   {edit(68, "09"), "unknown encoding"},
		"absent dictionary":  {edit(68, "02"), "unknown encoding"},
		"block past the end": {edit(56, "00100000"), "end"},
		"record too long":    {edit(64, "ffffffff"), "end"},
		"another's digest":   {packOf(sumOf(record), []byte("\x00\x83\x61a\x01\x00"), 5), "do not match"},
		"declared bomb":      {packOf(sumOf(record), fromHex("01 28b52ffd e0 0000000000010000 010000"), 1), "too large"},
		"undeclared bomb":    {packOf(sumOf(record), append([]byte{1}, bomb.Bytes()...), 1), "too large"},
	} {
		t.Run(name, func(t *testing.T) {
			backend := store.Memory()
			s := open(t, backend)
			plantPack(t, backend, c.pack)
			refused(t, try(s.Read(t.Context(), digestOf(record))).err, store.ErrCorrupt, c.says)
			refused(t, try(s.Verify(t.Context(), store.VerifyOptions{})).err, store.ErrCorrupt, c.says, "packs/")
		})
	}
	for name, pack := range map[string][]byte{
		"bytes hidden after the blocks":  append(bytes.Clone(sound), 0),
		"bytes hidden after the records": packOf(sumOf(record), append(stored, 0), len(record)),
	} {
		t.Run(name, func(t *testing.T) {
			backend := store.Memory()
			s := open(t, backend)
			plantPack(t, backend, pack)
			refused(t, try(s.Verify(t.Context(), store.VerifyOptions{})).err, store.ErrCorrupt, "do not end")
		})
	}
}

func TestAPackWithADictionaryIsReadAndMerged(t *testing.T) {
	// The record is all in the dictionary, so the block means nothing without it.
	text := prose(1)
	record := append(fromHex(notePrefix+"a1"+textKey+"78"), append([]byte{byte(len(text))}, text...)...)
	block := try(zstd.NewWriter(nil, zstd.WithEncoderDictRaw(0, record))).of(t).EncodeAll(record, []byte{2})
	if len(block) > len(record)/2 {
		t.Fatalf("the dictionary went unused: %x", block)
	}
	pack := packOf(sumOf(record), block, len(record))
	binary.BigEndian.PutUint32(pack[16:], uint32(len(record)))
	binary.BigEndian.PutUint32(pack[52:], uint32(68+len(record)))
	backend, ref := store.Memory(), store.Ref[Note]{Digest: digestOf(record)}
	s := open(t, backend)
	plantPack(t, backend, slices.Insert(pack, 68, record...))
	planted := keys(t, backend, "packs/")[0]
	wantText(t, s, ref, text)
	wantVerified(t, s, store.VerifyOptions{}, store.Verified{Objects: 1})
	for i := range 20 {
		put(t, s, Note{Text: prose(2 + i)})
	}
	if slices.Contains(keys(t, backend, "packs/"), planted) {
		t.Error("the pack was not merged")
	}
	wantText(t, open(t, backend), ref, text)
}

// This follows docs/format.md, and uses the reference implementation of zstd.
func TestAStrangerCanReadAPack(t *testing.T) {
	tool, backend := testenv.Tool(t, "zstd"), store.Memory()
	commitProse(t, open(t, backend), 0, 300)
	pack := contents(t, backend, keys(t, backend, "packs/")[0])
	field := func(at int) int { return int(binary.BigEndian.Uint32(pack[at:])) }
	entries := field(8)

	var frames []byte
	for at := 20; at < 20+48*entries; at += 48 {
		block := pack[field(at+32):][:field(at+36)]
		if block[0] != 1 {
			t.Fatalf("a block has encoding %d, so it was not compressed", block[0])
		}
		frames = append(frames, block[1:]...)
	}
	command := exec.CommandContext(t.Context(), tool, "--decompress", "--stdout")
	command.Stdin = bytes.NewReader(frames)
	content := try(command.Output()).of(t)

	blockSizes := map[int]int{}
	for at := 20; at < 20+48*entries; at += 48 {
		blockSizes[field(at+32)] += field(at + 44)
	}
	for at := 20; at < 20+48*entries; at += 48 {
		if record := content[field(at+40):][:field(at+44)]; !bytes.Equal(sumOf(record), pack[at:at+32]) {
			t.Fatalf("%q does not have the digest %x", record, pack[at:at+32])
		}
		content = content[blockSizes[field(at+32)]:]
	}
}
