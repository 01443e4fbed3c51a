package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
)

// A mark files an object under a topic. It is a record in a pack, so it costs no file.
type mark struct {
	Topic  string `json:"topic"`
	Target Link   `json:"target"`
}

func (mark) Kind() Kind { return Kind{"store.mark", 1} }

// topicBytes is how much of a mark's place in an index comes from its topic, which keeps a topic's marks together.
const topicBytes = 8

func isMark(data []byte) bool { return bytes.HasPrefix(data, []byte("\x83\x6astore.mark")) }

// firstOf returns the lowest sum that a mark of the topic can be filed under.
func (a algorithm) firstOf(topic string) (first sum) {
	whole := a.sum([]byte(topic))
	copy(first[:], whole[:topicBytes])
	return first
}

// filedAsMark gives a mark's record the sum that it is filed under.
func filedAsMark(r record, a algorithm) (record, error) {
	m, err := decodeOwn[mark](r.outline)
	if err == nil && m.Target.IsZero() {
		err = corruptf("a mark points at nothing")
	}
	first := a.firstOf(m.Topic)
	copy(r.id[:topicBytes], first[:])
	return r, err
}

// Mark files an object under a topic, where [Store.Marked] finds it once the batch is committed.
// Unlike a name, a topic takes any number of objects and no file of its own. Marks are never sealed.
func (b *Batch) Mark(topic string, target Link) error {
	r, err := markRecord(mark{topic, target}, b.store.algorithm)
	if err != nil {
		return fmt.Errorf("mark under %.100q: %w", topic, err)
	}
	b.add(r)
	return nil
}

func markRecord(m mark, a algorithm) (record, error) {
	if m.Target.IsZero() {
		return record{}, errors.New("the link is empty")
	}
	data, _, err := marshalAndScan(m, a, wholeBounds)
	if err != nil {
		return record{}, err
	}
	return parseRecord(data, a)
}

// Marked yields each object that any process has filed under a topic, once, in no set order.
// Those already known come first, so a caller that wants only one seldom waits for a listing.
func (s *Store) Marked(ctx context.Context, topic string) iter.Seq2[Link, error] {
	return func(yield func(Link, error) bool) {
		seen := map[sum]bool{}
		visit := func(packs []*pack) (done, vanished bool, _ error) {
			for i, p := range packs {
				s.loadAhead(ctx, packs[i:])
				targets, err := p.marked(ctx, topic)
				if errors.Is(err, ErrNotFound) {
					vanished = true
				} else if err != nil {
					return false, false, inFile(p.key, err)
				}
				for _, target := range targets {
					if !seen[target] && !yield(s.algorithm.link(target), nil) {
						return true, false, nil
					}
					seen[target] = true
				}
			}
			return false, vanished, nil
		}
		done, err := false, s.ready(ctx)
		if err == nil {
			done, _, err = visit(s.packs.snapshot())
		}
		if !done && err == nil {
			err = s.eachNewPack(ctx, visit)
		}
		if err != nil {
			yield(Link{}, fmt.Errorf("read the marks under %.100q: %w", topic, err))
		}
	}
}

// marked returns the targets of a topic's marks. It remembers any that it finds, since a pack never changes.
func (p *pack) marked(ctx context.Context, topic string) (targets []sum, _ error) {
	if known, ok := p.topics.Load(topic); ok {
		return known.([]sum), nil
	}
	first := p.core.algorithm.firstOf(topic)
	var entries []indexEntry
	err := p.from(ctx, first, func(e indexEntry) bool {
		if rank(e.id[:]) != rank(first[:]) {
			return false
		}
		entries = append(entries, e)
		return true
	})
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		data, err := p.record(ctx, e)
		if err != nil {
			return nil, err
		}
		r, err := checkRecord(data, e.id, p.core.algorithm)
		if err != nil {
			return nil, err
		}
		if m, err := decode[mark](r.outline); err == nil && m.Topic == topic {
			targets = append(targets, r.links[0])
		}
	}
	if len(targets) > 0 {
		p.topics.Store(topic, targets)
	}
	return targets, nil
}
