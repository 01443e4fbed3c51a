package store_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/fxamacker/cbor/v2"
	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/store"
)

// Each target gives its input a true checksum, so that the decoder behind the
// checksum is what gets tested.

// FuzzObject checks the scanner against a CBOR library: what the one accepts,
// the other must encode to the same bytes.
func FuzzObject(f *testing.F) {
	f.Add(fromHex(notePrefix + "a1" + textKey + "626869"))
	f.Add(fromHex(notePrefix + "85 f5 f6 3903e7 43010203 a2 0102 6161 80"))
	canonical := try(cbor.CoreDetEncOptions().EncMode()).of(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		s, d := holding(t, data)
		raw, err := s.Read(t.Context(), d)
		if err != nil {
			refused(t, err, store.ErrCorrupt)
			return
		}
		_, _ = store.Get(t.Context(), s, store.Ref[Note]{Digest: d})
		var value any
		if err := cbor.Unmarshal(data, &value); err != nil {
			if strings.Contains(err.Error(), "UTF-8") || cbor.Wellformed(data) != nil && !strings.Contains(err.Error(), "exceeded") {
				t.Fatalf("accepted %x: %v", data, err)
			}
			return // Go cannot hold some sound items, such as a map with an array for a key
		}
		if again := try(canonical.Marshal(value)).of(t); !bytes.Equal(again, raw.Bytes) {
			t.Fatalf("accepted %x, whose canonical form is %x", data, again)
		}
	})
}

func FuzzPack(f *testing.F) {
	backend := newSample(f).backend
	commitProse(f, open(f, backend), 0, 40)
	for _, key := range keys(f, backend, "packs/") {
		f.Add(contents(f, backend, key))
	}
	f.Fuzz(func(t *testing.T, pack []byte) {
		backend := store.Memory()
		s := open(t, backend)
		plantPack(t, backend, pack)
		verified, fault := s.Verify(t.Context(), store.VerifyOptions{})
		if fault != nil {
			refused(t, fault, store.ErrCorrupt)
		}
		for i := 0; i < 8 && 20+48*(i+1) <= len(pack); i++ {
			d := digest.NewDigestFromBytes(store.BLAKE3, pack[20+48*i:][:32])
			raw, err := s.Read(t.Context(), d)
			if err == nil && !raw.Sealed && digestOf(raw.Bytes) != d {
				t.Fatalf("read the wrong bytes for %s", d)
			}
			if err != nil && i < verified.Objects {
				t.Fatalf("the pack verified, but: %v", err)
			}
		}
	})
}

// FuzzFrame covers the config, names, journal entries and inventories.
func FuzzFrame(f *testing.F) {
	sample := newSample(f).backend
	var framedKeys []string
	for _, key := range keys(f, sample, "") {
		if key[:6] != "packs/" {
			f.Add(uint(len(framedKeys)), unframed(contents(f, sample, key)))
			framedKeys = append(framedKeys, key)
		}
	}
	f.Fuzz(func(t *testing.T, which uint, object []byte) {
		backend, key := store.Memory(), framedKeys[which%uint(len(framedKeys))]
		for _, key := range keys(t, sample, "") {
			check(t, backend.Create(t.Context(), key, contents(t, sample, key)))
		}
		overwrite(t, backend, key, framed(object))
		if err := verifyWhole(t, backend); bytes.Equal(framed(object), contents(t, sample, key)) {
			check(t, err)
		} else {
			refused(t, err, store.ErrCorrupt)
		}
	})
}

func FuzzEnvelope(f *testing.F) {
	var bundle bytes.Buffer
	s := open(f, store.Memory())
	ref := put(f, s.Sealing(goodKey, salt), Note{Text: secret})
	check(f, s.WriteBundle(f.Context(), &bundle, []store.Link{ref.Link()}, nil, nil))
	start := []byte("\x83\x6cstore.sealed")
	_, rest, _ := bytes.Cut(unframed(bundle.Bytes()), start)
	f.Add(unframed(append(start, rest...)))
	f.Fuzz(func(t *testing.T, object []byte) {
		backend, envelope := store.Memory(), framed(object)
		s := open(t, backend).Unsealing(goodKey)
		plantPack(t, backend, packOf(fromHex(ref.Digest.Encoded()), append([]byte{0}, envelope...), len(envelope)))
		note, err := store.Get(t.Context(), s, ref)
		if err == nil && note.Text != secret || err != nil && !errors.Is(err, store.ErrCorrupt) && !errors.Is(err, store.ErrSealed) {
			t.Fatalf("got %+v and %v", note, err)
		}
	})
}

func FuzzBundle(f *testing.F) {
	f.Add(unframed(newSample(f).bundle(f)))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte) {
		s, roots, err := openBundle(t, dir, framed(data))
		if err == nil {
			_, err = s.Verify(t.Context(), store.VerifyOptions{})
		}
		if err != nil {
			refused(t, err, store.ErrCorrupt)
			return
		}
		try(s.Verify(t.Context(), store.VerifyOptions{Roots: roots})).of(t)
	})
}

func FuzzTransient(f *testing.F) {
	f.Add([]byte("\x00\x00log"))
	f.Add(fromHex("0001 28b52ffd 2003 190000 6c6f67"))
	f.Fuzz(func(t *testing.T, file []byte) {
		backend := store.Memory()
		s := open(t, backend).Unsealing(goodKey)
		d := try(s.PutTransient(t.Context(), []byte("log"), time.Time{})).of(t)
		overwrite(t, backend, keys(t, backend, "transient/")[0], file)
		if data, err := s.GetTransient(t.Context(), d); err == nil && string(data) != "log" {
			t.Fatalf("got %q", data)
		}
	})
}

func FuzzParseHead(f *testing.F) {
	f.Add("ledger@3:" + string(digestOf(nil)))
	f.Fuzz(func(t *testing.T, text string) {
		if head, err := store.ParseHead(text); err == nil && head.String() != text {
			t.Fatalf("%q came back as %q", text, head)
		}
	})
}
