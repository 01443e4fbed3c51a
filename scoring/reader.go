package scoring

import (
	"errors"
	"fmt"
	"slices"
)

// A reader goes through one detector's evidence, case by case.
type reader struct {
	method     Method
	classifier classifier
	docket     docket
	pairs      caseList[Pair]
	pushes     caseList[Push]
	coverage   Coverage
	load       func(id string, role Role) []Observation

	// head and fixed are the case in hand.
	head, fixed scan
}

func newReader(method Method, evidence Evidence) (*reader, error) {
	if err := method.Validate(); err != nil {
		return nil, err
	}
	r := &reader{method: method.withDefaults(), load: evidence.Load}
	r.classifier = classifier{r.method.Vocabulary, map[string]classified{}}
	var err error
	if r.docket, err = newDocket(evidence.Judgments); err != nil {
		return nil, err
	}
	if r.pairs, err = newCaseList("pair", evidence.Pairs, func(p *Pair) string { return p.ID }, r.checkPair); err != nil {
		return nil, err
	}
	if r.pushes, err = newCaseList("push", evidence.Pushes, func(p *Push) string { return p.ID }, r.checkPush); err != nil {
		return nil, err
	}
	return r, nil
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
	for _, pair := range r.pairs.given {
		for _, label := range pair.Labels {
			if !slices.Contains(scopes, label.Scope) {
				scopes = append(scopes, label.Scope)
			}
		}
	}
	return scopes
}

func (r *reader) rollsOf(id string, role Role, given []Observation) []Observation {
	if r.load != nil {
		given = r.load(id, role)
	}
	return given[:min(len(given), r.method.Rolls)]
}

func (r *reader) scanPair(pair *Pair) {
	r.read(&r.head, r.rollsOf(pair.ID, Vulnerable, pair.Vulnerable), pair.Changes)
	r.read(&r.fixed, r.rollsOf(pair.ID, Fixed, pair.Fixed), nil)
}

// scanPush keeps only the groups that belong to the push, since each scope goes through them.
func (r *reader) scanPush(push *Push) {
	r.read(&r.head, r.rollsOf(push.ID, Ordinary, push.Rolls), push.Changes)
	r.head.groups = slices.DeleteFunc(r.head.groups, func(g group) bool {
		return !slices.ContainsFunc(g, func(s sighting) bool { return s.attributed })
	})
}
