// Package outcomes keeps what a detector did on each case, apart from any store, and sets one
// detector beside another: beside its own past, as a gate, or beside others, as standings.
package outcomes

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// A Sheet is what one arm did on each case of a population. It names cases, and holds no finding.
type Sheet struct {
	Format  int    `json:"assay_baseline"`
	Arm     string `json:"arm"`
	Version string `json:"version,omitempty"`
	Method  Method `json:"method"`
	// Rolls is the number that each case has in the rates.
	Rolls      int                             `json:"rolls"`
	Ecosystems map[scoring.Ecosystem]Ecosystem `json:"ecosystems"`
}

// A Method is what must be the same for two sheets to be compared.
type Method struct {
	// Population is that of the whole suite, if the cases are from one, and Filter says which of them were taken.
	Population   digest.Digest         `json:"population"`
	Filter       string                `json:"filter,omitempty"`
	Sample       Sample                `json:"sample,omitzero"`
	Rules        int                   `json:"rules"`
	Presentation manifest.Presentation `json:"presentation"`
	Attribution  scoring.Attribution   `json:"attribution"`
	Match        scoring.Match         `json:"match,omitempty"`
	MaxFamilies  int                   `json:"max_families,omitempty"`
}

// A Sample is the size and seed by which some of the fixes were chosen. The zero value is all of them.
type Sample struct {
	Fixes int    `json:"fixes"`
	Seed  string `json:"seed,omitempty"`
}

// String returns the flags that draw it.
func (s Sample) String() string {
	switch {
	case s.Fixes == 0:
		return "none"
	case s.Seed == "":
		return fmt.Sprintf("--sample %d", s.Fixes)
	}
	return fmt.Sprintf("--sample %d --sample-seed %q", s.Fixes, s.Seed)
}

// MethodOf returns the method of a registration, which does not say whether its cases are a sample.
func MethodOf(r manifest.Registration) Method {
	m := Method{
		Population: r.Population.Digest, Rules: max(r.Rules, 1), Presentation: cmp.Or(r.Presentation, manifest.Undone), Attribution: r.Method.Attribution,
		Match: r.Method.Match, MaxFamilies: r.Method.Vocabulary.MaxFamilies,
	}
	if r.Suite != nil {
		m.Population, m.Filter = r.Suite.Population, filterFlags(r.Suite.Filter)
	}
	return m
}

func filterFlags(f manifest.SuiteFilter) string {
	var flags []string
	for _, ecosystem := range f.Ecosystems {
		flags = append(flags, "--ecosystem "+string(ecosystem))
	}
	for _, family := range f.Families {
		flags = append(flags, "--family "+string(family))
	}
	if f.NoModelLabels {
		flags = append(flags, "--no-model-labels")
	}
	return strings.Join(flags, " ")
}

// changesTo says what another method has in place of what this one has.
func (m Method) changesTo(other Method) (changes []string) {
	for _, part := range [][3]string{
		{"the filter", cmp.Or(m.Filter, "none"), cmp.Or(other.Filter, "none")},
		{"the sample", m.Sample.String(), other.Sample.String()},
		{"the version of Assay's rules", fmt.Sprint(m.Rules), fmt.Sprint(other.Rules)},
		{"the presentation", string(m.Presentation), string(other.Presentation)},
		{"the attribution", string(m.Attribution), string(other.Attribution)},
		{"the match rule", string(m.Match), string(other.Match)},
		{"the most families to a finding", fmt.Sprint(m.MaxFamilies), fmt.Sprint(other.MaxFamilies)},
	} {
		if part[1] != part[2] {
			changes = append(changes, fmt.Sprintf("%s was %s and is %s", part[0], part[1], part[2]))
		}
	}
	return changes
}

// An Ecosystem holds the scopes that share one set of ordinary pushes.
type Ecosystem struct {
	Pushes int `json:"pushes"`
	// UnknownPushes did not complete, in any family.
	UnknownPushes Rolls                     `json:"unknown_pushes,omitempty"`
	Families      map[scoring.Family]Family `json:"families"`
	// Unscored has the pushes that were flagged in each of the other families, which are in no rate. It is nil if they are not known.
	Unscored map[scoring.Family]Rolls `json:"unscored_alarms,omitzero"`
}

// A Family holds the outcomes of one scope.
type Family struct {
	// Hits has every fix of the scope, and Alarms only the pushes that were flagged.
	Hits         Rolls `json:"hits"`
	UnknownFixes Rolls `json:"unknown_fixes,omitempty"`
	Alarms       Rolls `json:"false_alarms,omitempty"`
}

// Rolls counts rolls by the ID of their case.
type Rolls map[string]int

// Of returns the outcomes in a scorecard, under an arm's name.
func Of(arm string, card scoring.Scorecard) Sheet {
	s := Sheet{Format: format, Arm: arm, Rolls: max(card.Rolls, 1), Ecosystems: map[scoring.Ecosystem]Ecosystem{}}
	if card.ShipsAsRolls {
		s.Rolls = 1
	}
	for _, score := range card.Scopes {
		ecosystem, begun := s.Ecosystems[score.Ecosystem]
		if !begun {
			ecosystem = Ecosystem{Pushes: score.FalseAlarms.Of, UnknownPushes: Rolls{}, Families: map[scoring.Family]Family{}}
		}
		family := Family{Rolls{}, Rolls{}, Rolls{}}
		for _, pair := range score.Pairs {
			family.Hits[pair.ID] = min(pair.Hits, s.Rolls)
			family.UnknownFixes.raise(pair.ID, min(pair.Unknown, s.Rolls-family.Hits[pair.ID]))
		}
		for _, push := range score.Pushes {
			family.Alarms.raise(push.ID, min(push.Alarms, s.Rolls))
			ecosystem.UnknownPushes.raise(push.ID, min(push.Unknown, s.Rolls))
		}
		ecosystem.Families[score.Family] = family
		s.Ecosystems[score.Ecosystem] = ecosystem
	}
	return s
}

func (r Rolls) raise(id string, to int) {
	if to > r[id] {
		r[id] = to
	}
}

// Scopes returns those that the arm claims, in order.
func (s Sheet) Scopes() (scopes []scoring.Scope) {
	for name, ecosystem := range s.Ecosystems {
		for family := range ecosystem.Families {
			scopes = append(scopes, scoring.Scope{Family: family, Ecosystem: name})
		}
	}
	slices.SortFunc(scopes, scoring.Scope.Compare)
	return scopes
}

func (s Sheet) scope(scope scoring.Scope) (Family, bool) {
	family, claimed := s.Ecosystems[scope.Ecosystem].Families[scope.Family]
	return family, claimed
}

func (s Sheet) claims(scopes ...scoring.Scope) bool {
	return !slices.ContainsFunc(scopes, func(scope scoring.Scope) bool {
		_, claimed := s.scope(scope)
		return !claimed
	})
}

// over scores some claimed scopes as one: a fix by its best scope, and a push as a false alarm if it is one in
// any. A sheet does not say which rolls flagged a push, so those of different families are taken to differ.
func (s Sheet) over(scopes ...scoring.Scope) scoring.ScopeScore {
	hits, mayHit, alarms, unknownPushes := Rolls{}, Rolls{}, Rolls{}, Rolls{}
	pushes := map[scoring.Ecosystem]int{}
	for _, scope := range scopes {
		family, _ := s.scope(scope)
		for id, n := range family.Hits {
			hits[id] = max(hits[id], n)
			mayHit.raise(id, n+family.UnknownFixes[id])
		}
		for id, n := range family.Alarms {
			alarms.raise(id, min(alarms[id]+n, s.Rolls))
		}
		pushes[scope.Ecosystem] = s.Ecosystems[scope.Ecosystem].Pushes
	}
	score := scoring.ScopeScore{Recall: scoring.Rate{Of: len(hits), Rolls: s.Rolls}, FalseAlarms: scoring.Rate{Rolls: s.Rolls}}
	for ecosystem, n := range pushes {
		score.FalseAlarms.Of += n
		for id, unknown := range s.Ecosystems[ecosystem].UnknownPushes {
			unknownPushes[id] = min(unknown, s.Rolls-alarms[id])
		}
	}
	for _, id := range slices.Sorted(maps.Keys(hits)) {
		pair := scoring.PairOutcome{ID: id, Hits: hits[id], Unknown: mayHit[id] - hits[id]}
		score.Pairs = append(score.Pairs, pair)
		score.Recall.Count += pair.Hits
		score.Recall.Unknown += pair.Unknown
	}
	listed := maps.Clone(alarms)
	maps.Copy(listed, unknownPushes)
	for id := range listed {
		score.Pushes = append(score.Pushes, scoring.PushOutcome{ID: id, Alarms: alarms[id], Unknown: unknownPushes[id]})
		score.FalseAlarms.Count += alarms[id]
		score.FalseAlarms.Unknown += unknownPushes[id]
	}
	return score
}

// paired compares two scores of the same cases.
func paired(before, after scoring.ScopeScore) (scoring.ScopeComparison, error) {
	comparison, err := scoring.Compare(scoring.Scorecard{Scopes: []scoring.ScopeScore{before}}, scoring.Scorecard{Scopes: []scoring.ScopeScore{after}})
	if err != nil || before.FalseAlarms.Of != after.FalseAlarms.Of {
		return scoring.ScopeComparison{}, fmt.Errorf("%w: they list different cases", scoring.ErrNotComparable)
	}
	return comparison.Scopes[0], nil
}
