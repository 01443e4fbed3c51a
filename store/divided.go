package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
)

const (
	partSize = 8 << 20
	// partLinks is as many links as a part's bytes could hold, so the parts have room for all.
	partLinks = partSize/linkSize + 1
	// sealingMargin is more than an envelope and a cipher add to an object and its links.
	sealingMargin = 64 << 10
)

// bounds are the limits on one encoding.
type bounds struct {
	size     int
	elements uint64
}

var (
	wholeBounds   = bounds{maxObjectSize, maxElements}
	dividedBounds = bounds{16 * maxObjectSize, 16 * maxElements}
)

// Dividing returns a view of the store in which [Add], [Put] and [RefOf] take an object of up
// to 1 GiB. One that is over the limits of the format is cut into parts, and a small object
// of its own kind stands for it. [Get] joins them again, in any view. No other object changes.
func (s *Store) Dividing() *Store {
	view := *s
	view.dividing = true
	return &view
}

// divided stands for an object that is stored in parts.
type divided struct {
	Parts []Link `json:"store.parts"`
	kind  Kind
}

func (d divided) Kind() Kind { return d.kind }

func isDivided(body []byte) bool { return bytes.HasPrefix(body, []byte("\xa1\x6bstore.parts")) }

// A part is a stretch of an object's encoding. The object's links are
// repeated in the open, in order, so that a walk finds all that it leads to.
type part struct {
	Data  []byte `json:"data"`
	Links []Link `json:"links"`
}

func (part) Kind() Kind { return Kind{"store.part", 1} }

// plainRecords encodes an object as one record or, in a dividing view, as several. It
// passes each to keep, parts first, and returns the sum that names the object.
func plainRecords[T Object](s *Store, object T, keep func(record) error) (sum, error) {
	r, err := plainRecord(s, object)
	overflowsEnvelope := s.sealer != nil && len(r.data)+len(r.links)*linkSize > maxRecordSize-sealingMargin
	if s.dividing && (errors.Is(err, ErrTooLarge) || overflowsEnvelope) {
		r, err = divide(s, object, keep)
	}
	if err != nil {
		return sum{}, err
	}
	return r.id, keep(r)
}

func divide[T Object](s *Store, object T, keep func(record) error) (record, error) {
	data, o, err := encode(object, s.algorithm, dividedBounds)
	if err != nil {
		return record{}, fmt.Errorf("encode %T: %w", object, err)
	}
	whole, links := divided{kind: o.kind}, o.links
	for stretch := range slices.Chunk(data, partSize) {
		count := min(len(links), partLinks)
		r, err := plainRecord(s, part{stretch, s.algorithm.links(links[:count])})
		if err == nil {
			err = keep(r)
		}
		if err != nil {
			return record{}, err
		}
		whole.Parts, links = append(whole.Parts, s.algorithm.link(r.id)), links[count:]
	}
	if data, o, err = marshalAndScan(whole, s.algorithm, wholeBounds); err != nil {
		return record{}, err
	}
	return s.recordOf(data, o)
}

// join returns the object that a divided one stands for.
func (s *Store) join(ctx context.Context, standIn outline) (outline, error) {
	var whole divided
	if err := decoding.Unmarshal(standIn.body, &whole); err != nil || len(whole.Parts) > dividedBounds.size/partSize {
		return outline{}, corruptf("it is no list of at most %d parts", dividedBounds.size/partSize)
	}
	var data []byte
	var links []Link
	for i, link := range whole.Parts {
		p, err := Get(ctx, s, Ref[part](link))
		if err != nil {
			return outline{}, err
		}
		if len(p.Data) > partSize || len(p.Links) > partLinks || len(p.Data) < partSize && i < len(whole.Parts)-1 {
			return outline{}, corruptf("its part %d has the wrong size", i+1)
		}
		data, links = append(slices.Grow(data, (len(whole.Parts)-i)*len(p.Data)), p.Data...), append(links, p.Links...)
	}
	o, err := scanWithin(data, s.algorithm, dividedBounds.elements)
	if err != nil {
		return outline{}, corruptf("its parts: %w", err)
	}
	if o.kind != standIn.kind || !slices.Equal(s.algorithm.links(o.links), links) {
		return outline{}, corruptf("its kind or links are not those of the object in its parts")
	}
	return o, nil
}
