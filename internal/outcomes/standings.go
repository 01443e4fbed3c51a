package outcomes

import (
	"cmp"
	"maps"
	"slices"

	"github.com/assaybench/assay/scoring"
)

// A Kind says where an entrant's outcomes come from.
type Kind string

// The kinds of entrant.
const (
	// Measured is an arm of the result at hand.
	Measured Kind = "measured"
	// Published is a preset whose outcomes come with Assay.
	Published Kind = "published"
	Control   Kind = "control"
)

// An Entrant is a detector to be ranked.
type Entrant struct {
	Sheet
	Kind Kind
	// Rules and Command say what a published arm ran, and how to run it again.
	Rules, Command string
}

// A Table ranks the entrants that claim all of some scopes, on those scopes alone, so that claiming less gains nothing.
type Table struct {
	Ecosystem scoring.Ecosystem
	// Scopes has one scope, or all that the table's first arm claims in the ecosystem.
	Scopes []scoring.Scope
	// Rows are sorted by their lead, with every unknown roll against them.
	Rows []Row
}

// A Row is one entrant's place in a [Table].
type Row struct {
	Entrant
	Recall, FalseAlarms scoring.Rate
	// Best and Worst bound the rank, which unknown rolls can leave open. They are 0 if there are too few cases to rank.
	Best, Worst int
	// Against goes from this row to the table's first arm, so a gained case is one that only that arm flagged.
	// It is nil in that arm's own row.
	Against *scoring.ScopeComparison
}

// Lead bounds recall less false alarms. A detector that flags at random leads by nothing, however often it flags.
func (r Row) Lead() scoring.Interval {
	recall, alarms := r.Recall.Bounds(), r.FalseAlarms.Bounds()
	return scoring.Interval{Low: recall.Low - alarms.High, High: recall.High - alarms.Low}
}

func (r Row) rankable() bool {
	return r.Recall.Measured() && !r.Recall.CountsOnly() && r.FalseAlarms.Measured() && !r.FalseAlarms.CountsOnly()
}

// Standings rank detectors on the same cases.
type Standings struct {
	// Ecosystems has a table for each ecosystem that a measured arm claims, and Scopes one for each scope.
	Ecosystems, Scopes []Table
}

// Rank sets entrants beside each other. Each table's first arm is the first measured one that claims its ecosystem or scope.
func Rank(entrants []Entrant) (s Standings) {
	ranked := map[scoring.Scope]bool{}
	for i, entrant := range entrants {
		if entrant.Kind != Measured {
			continue
		}
		for _, scope := range entrant.Scopes() {
			if !slices.ContainsFunc(s.Ecosystems, func(t Table) bool { return t.Ecosystem == scope.Ecosystem }) {
				all := slices.DeleteFunc(entrant.Scopes(), func(other scoring.Scope) bool { return other.Ecosystem != scope.Ecosystem })
				s.Ecosystems = append(s.Ecosystems, table(entrants, i, all))
			}
			if !ranked[scope] {
				ranked[scope], s.Scopes = true, append(s.Scopes, table(entrants, i, []scoring.Scope{scope}))
			}
		}
	}
	for _, tables := range [][]Table{s.Ecosystems, s.Scopes} {
		slices.SortFunc(tables, func(a, b Table) int { return a.Scopes[0].Compare(b.Scopes[0]) })
	}
	return s
}

func table(entrants []Entrant, first int, scopes []scoring.Scope) Table {
	t := Table{Ecosystem: scopes[0].Ecosystem, Scopes: scopes}
	own := entrants[first].over(scopes...)
	for i, entrant := range entrants {
		if !entrant.claims(scopes...) {
			continue
		}
		score := entrant.over(scopes...)
		row := Row{Entrant: entrant, Recall: score.Recall, FalseAlarms: score.FalseAlarms}
		if i != first {
			shifts, err := paired(score, own)
			if err != nil {
				continue
			}
			row.Against = &shifts
		}
		t.Rows = append(t.Rows, row)
	}
	return t.ranked()
}

// Without returns the table as it would be had some entrants not taken part.
func (t Table) Without(drop func(Row) bool) Table {
	t.Rows = slices.DeleteFunc(slices.Clone(t.Rows), drop)
	return t.ranked()
}

// Between compares any two rows case by case, so that a gained case is one that only the second flagged.
func (t Table) Between(before, after Row) (scoring.ScopeComparison, error) {
	return paired(before.over(t.Scopes...), after.over(t.Scopes...))
}

func (t Table) ranked() Table {
	const rounding = 1e-9
	for i, row := range t.Rows {
		if !row.rankable() {
			continue
		}
		t.Rows[i].Best, t.Rows[i].Worst = 1, 1
		for j, other := range t.Rows {
			if j != i && other.rankable() && other.Lead().High > row.Lead().Low+rounding {
				t.Rows[i].Worst++
				if other.Lead().Low > row.Lead().High+rounding {
					t.Rows[i].Best++
				}
			}
		}
	}
	slices.SortStableFunc(t.Rows, func(a, b Row) int { return cmp.Compare(b.Lead().Low, a.Lead().Low) })
	return t
}

// Cases are those of a population that may be only a part of a sheet's.
type Cases struct {
	Fixes  map[scoring.Scope][]string
	Pushes map[scoring.Ecosystem]map[string]bool
}

// Within returns the outcomes of some cases, all of which the sheet's population must have.
// A scope in which it lacks one of their fixes is left out.
func (s Sheet) Within(cases Cases) Sheet {
	part := s
	part.Ecosystems = map[scoring.Ecosystem]Ecosystem{}
	for scope, ids := range cases.Fixes {
		whole, claimed := s.scope(scope)
		taken := func(id string) bool { return slices.Contains(ids, id) }
		family := Family{Hits: whole.Hits.only(taken), UnknownFixes: whole.UnknownFixes.only(taken)}
		if !claimed || len(family.Hits) < len(ids) {
			continue
		}
		pushes := cases.Pushes[scope.Ecosystem]
		drawn := func(id string) bool { return pushes[id] }
		family.Alarms = whole.Alarms.only(drawn)
		part.put(scope, family, Ecosystem{Pushes: len(pushes), UnknownPushes: s.Ecosystems[scope.Ecosystem].UnknownPushes.only(drawn)})
	}
	return part
}

func (r Rolls) only(keep func(id string) bool) Rolls {
	kept := maps.Clone(r)
	maps.DeleteFunc(kept, func(id string, _ int) bool { return !keep(id) })
	return kept
}
