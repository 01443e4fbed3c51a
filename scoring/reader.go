package scoring

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A reader goes through one detector's evidence, case by case.
type reader struct {
	method     Method
	classifier classifier
	docket     docket
	// pairs and pushes are sorted by ID. pushRanks has each push's place
	// there, in the order they were given.
	pairs     []*Pair
	pushes    []*Push
	pushRanks []int
	coverage  Coverage

	// The case in hand, and memory reused from one case to the next.
	head, fixed         scan
	alarmed             []Family
	listed, otherListed []Group
	// spare is memory set aside for the groups that the scorecard keeps.
	spare []Group
}

func newReader(method Method, evidence Evidence) (*reader, error) {
	if err := method.Validate(); err != nil {
		return nil, err
	}
	r := &reader{method: method.withDefaults()}
	r.classifier = newClassifier(r.method.Vocabulary)
	var err error
	if r.docket, err = newDocket(evidence.Judgments); err != nil {
		return nil, err
	}
	if r.pairs, _, err = inOrder("pair", evidence.Pairs, func(p *Pair) string { return p.ID }, r.checkPair); err != nil {
		return nil, err
	}
	if r.pushes, r.pushRanks, err = inOrder("push", evidence.Pushes, func(p *Push) string { return p.ID }, r.checkPush); err != nil {
		return nil, err
	}
	return r, nil
}

// inOrder sorts cases by ID without moving the caller's, and checks each.
func inOrder[T any](noun string, cases []T, id func(*T) string, check func(*T) error) (sorted []*T, ranks []int, err error) {
	// Sorting by the first bytes in which IDs differ spares most comparisons a trip to memory.
	type key struct {
		start uint64
		index int
	}
	keys, shared := make([]key, len(cases)), sharedPrefix(cases, id)
	for i := range cases {
		c := &cases[i]
		if id(c) == "" {
			return nil, nil, fmt.Errorf("a %s has no ID", noun)
		}
		if err := check(c); err != nil {
			return nil, nil, fmt.Errorf("%s %q: %w", noun, id(c), err)
		}
		var start [8]byte
		copy(start[:], id(c)[shared:])
		keys[i] = key{binary.BigEndian.Uint64(start[:]), i}
	}
	slices.SortFunc(keys, func(a, b key) int {
		if a.start != b.start {
			return cmp.Compare(a.start, b.start)
		}
		return strings.Compare(id(&cases[a.index]), id(&cases[b.index]))
	})
	sorted, ranks = make([]*T, len(cases)), make([]int, len(cases))
	for rank, key := range keys {
		c := &cases[key.index]
		if rank > 0 && key.start == keys[rank-1].start && id(c) == id(sorted[rank-1]) {
			return nil, nil, fmt.Errorf("%s %q appears twice, and a case counts once", noun, id(c))
		}
		sorted[rank], ranks[key.index] = c, rank
	}
	return sorted, ranks, nil
}

// sharedPrefix returns how many bytes all IDs start with, such as a digest's algorithm.
func sharedPrefix[T any](cases []T, id func(*T) string) int {
	if len(cases) == 0 {
		return 0
	}
	prefix := id(&cases[0])
	for i := range cases {
		for !strings.HasPrefix(id(&cases[i]), prefix) {
			prefix = prefix[:len(prefix)-1]
		}
	}
	return len(prefix)
}

func (r *reader) checkPair(p *Pair) error {
	if len(p.Labels) == 0 {
		return errors.New("it has no label")
	}
	if !p.FixedOn.valid() {
		return fmt.Errorf("%q is not a day written as YYYY-MM-DD", p.FixedOn)
	}
	for i, label := range p.Labels {
		switch {
		case label.Scope.Family == "" || label.Scope.Ecosystem == "":
			return fmt.Errorf("scope %q needs both a family and an ecosystem", label.Scope)
		case len(label.Sites) == 0:
			return fmt.Errorf("its label for %s has no site, so nothing could hit it", label.Scope)
		case labelFor(p.Labels[:i], label.Scope) != nil:
			return fmt.Errorf("it has two labels for %s: put their sites in one", label.Scope)
		}
	}
	return r.checkRolls(max(len(p.Vulnerable), len(p.Fixed)))
}

func (r *reader) checkPush(p *Push) error {
	if p.Ecosystem == "" {
		return errors.New("it has no ecosystem")
	}
	return r.checkRolls(len(p.Rolls))
}

func (r *reader) checkRolls(n int) error {
	if n > r.method.Rolls {
		return fmt.Errorf("it has %d rolls, but the method says %d", n, r.method.Rolls)
	}
	return nil
}

func labelFor(labels []Label, scope Scope) *Label {
	for i := range labels {
		if labels[i].Scope == scope {
			return &labels[i]
		}
	}
	return nil
}

// scopes returns those the method claims, or else those with pairs.
func (r *reader) scopes() []Scope {
	if len(r.method.Scopes) > 0 {
		return r.method.Scopes
	}
	var scopes []Scope
	for _, pair := range r.pairs {
		for _, label := range pair.Labels {
			if !slices.Contains(scopes, label.Scope) {
				scopes = append(scopes, label.Scope)
			}
		}
	}
	return scopes
}

func (r *reader) scanPair(i int) {
	r.read(&r.head, Vulnerable, r.pairs[i].Vulnerable, r.pairs[i].Changes)
	r.read(&r.fixed, Fixed, r.pairs[i].Fixed, nil)
}

func (r *reader) scanPush(i int) {
	r.read(&r.head, Ordinary, r.pushes[i].Rolls, r.pushes[i].Changes)
	r.alarmed = r.alarmed[:0]
	for _, s := range r.head.members {
		for _, family := range s.families {
			if s.attributed && !slices.Contains(r.alarmed, family) {
				r.alarmed = append(r.alarmed, family)
			}
		}
	}
}
