package store

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
)

// A record is an object as it is stored: its own bytes, or an envelope.
type record struct {
	id   sum
	data []byte
	// outline has no body if the record is sealed.
	outline
	// ciphertext is nil unless the record is sealed.
	ciphertext []byte
}

func (r record) sealed() bool { return r.ciphertext != nil }

// An envelope is the public face of a sealed object. It is stored as a frame.
type envelope struct {
	Identity         digest.Digest `json:"identity"`
	Of               Kind          `json:"kind"`
	Links            []Link        `json:"links"`
	Ciphertext       []byte        `json:"ciphertext"`
	CiphertextDigest digest.Digest `json:"ciphertext_digest"`
}

func (envelope) Kind() Kind { return Kind{"store.sealed", 1} }

func isEnvelope(data []byte) bool { return bytes.HasPrefix(data, []byte("\x83\x6cstore.sealed")) }

// parseRecord checks stored bytes and works out which object they are.
func parseRecord(data []byte, a algorithm) (record, error) {
	if isEnvelope(data) {
		return parseEnvelope(data, a)
	}
	if err := checkObjectSize(data); err != nil {
		return record{}, corruptf("%w", err)
	}
	o, err := scanObject(data, a)
	if err != nil {
		return record{}, corruptf("%w", err)
	}
	r := record{id: a.sum(data), data: data, outline: o}
	if isMark(data) {
		return filedAsMark(r, a)
	}
	return r, nil
}

// checkRecord checks that stored bytes are the object id.
func checkRecord(data []byte, id sum, a algorithm) (record, error) {
	r, err := parseRecord(data, a)
	if err == nil && r.id != id {
		return record{}, corruptf("the bytes do not match the digest")
	}
	return r, err
}

func parseEnvelope(data []byte, a algorithm) (record, error) {
	e, err := unframe[envelope](data, a)
	if err != nil {
		return record{}, err
	}
	if len(e.Ciphertext) == 0 || a.digest(a.sum(e.Ciphertext)) != e.CiphertextDigest {
		return record{}, corruptf("the ciphertext does not match its digest")
	}
	sums := make([]sum, 0, 1+len(e.Links))
	for _, link := range slices.Concat([]Link{{e.Identity}}, e.Links) {
		used, s, err := splitDigest(link.Digest)
		if err != nil || used != a {
			return record{}, corruptf("the envelope holds %.100q, which is no digest of this store", link)
		}
		sums = append(sums, s)
	}
	return record{id: sums[0], data: data, outline: outline{kind: e.Of, links: sums[1:]}, ciphertext: e.Ciphertext}, nil
}

// plainRecord encodes an object, salted if this is a sealing view.
func plainRecord[T Object](s *Store, object T) (r record, err error) {
	data, o, err := encode(object, s.algorithm, wholeBounds)
	switch {
	case err != nil:
	case reserved(o.kind):
		err = fmt.Errorf("the kind %s is reserved", o.kind)
	case isDivided(o.body):
		err = errors.New("the key store.parts is reserved")
	default:
		r, err = s.recordOf(data, o)
	}
	if err != nil {
		return record{}, fmt.Errorf("encode %T: %w", object, err)
	}
	return r, nil
}

func (s *Store) recordOf(data []byte, o outline) (_ record, err error) {
	if s.sealer != nil {
		data, err = s.salt(data)
	}
	return record{id: s.algorithm.sum(data), data: data, outline: o}, err
}

// newRecord encodes an object as this view stores it.
func newRecord[T Object](s *Store, object T) (record, error) {
	r, err := plainRecord(s, object)
	if err != nil || s.sealer == nil {
		return r, err
	}
	return s.seal(r)
}

func reserved(kind Kind) bool {
	return strings.HasPrefix(kind.Name, "store.") && kind != Blob{}.Kind() && kind != chunk{}.Kind() && kind != part{}.Kind()
}
