package report

import (
	"maps"
	"slices"

	"github.com/assaybench/assay/internal/outcomes"
	"github.com/assaybench/assay/scoring"
)

// A Ranking is an [outcomes.Table] without its text.
type Ranking struct {
	Scopes []int
	// Places start with the best.
	Places []Place
	// Race is nil unless two detectors can be compared.
	Race *Race
}

// A Contender is an arm or a published preset, by its index among those, or a control.
type Contender struct {
	Kind    Term
	Index   int
	Control Term
}

func ownArm(i int) Contender { return Contender{Kind: termOf(outcomes.Measured), Index: i} }

func (c Contender) is(kind outcomes.Kind) bool { return c.Kind == termOf(kind) }

// A Place is how one contender did.
type Place struct {
	Contender
	Recall, FalseAlarms scoring.Rate
	// Best and Worst bound the rank. They are 0 if it has none.
	Best, Worst int
	NoRule      bool
	// Beside sets it against the ranking's first arm. It is nil for that arm.
	Beside *Duel
}

// A Duel sets one detector against another, case by case.
type Duel struct{ Hits, Alarms Difference }

// A Difference is a [scoring.Shift] that counts its cases.
type Difference struct {
	// More counts the cases that only the one flagged, and Fewer those that only the other did.
	More, Fewer, Compared int
	// Share is by how much the one's rate is higher.
	Share, P float64
	// Rolled says that a case counts if it was flagged in a greater or smaller share of its rolls.
	Rolled bool
}

// A Race sets the first detector against the best that it does not clearly beat or, if it beats all, the second.
type Race struct {
	First, Rival Place
	Duel
	Clear bool
	// Open says that the cases which did not complete could reverse the two.
	Open bool
}

const significance = 0.05

func duelOf(c scoring.ScopeComparison) Duel {
	difference := func(s scoring.Shift) Difference {
		if s.Compared() == 0 {
			return Difference{P: 1}
		}
		return Difference{len(s.Gained), len(s.Lost), s.Compared(), s.Difference(), s.P(), s.Unit > 1}
	}
	return Duel{difference(c.Recall), difference(c.FalseAlarms)}
}

func (d Difference) higher() bool { return d.P < significance && d.More > d.Fewer }
func (d Difference) lower() bool  { return d.P < significance && d.More < d.Fewer }

func (d Difference) reversed() Difference {
	return Difference{d.Fewer, d.More, d.Compared, -d.Share, d.P, d.Rolled}
}

// won reports whether the one is better beyond chance on a rate, and worse beyond chance on neither.
func (d Duel) won() bool {
	return (d.Hits.higher() || d.Alarms.lower()) && !d.Hits.lower() && !d.Alarms.higher()
}

// wonOutright also asks for no fewer hits, and for enough pushes to compare.
func (d Duel) wonOutright() bool {
	return d.won() && d.Hits.More >= d.Hits.Fewer && d.Alarms.Compared >= fewestCompared
}

func (d Duel) traded() bool {
	return d.Hits.higher() && d.Alarms.higher() || d.Hits.lower() && d.Alarms.lower()
}

func (k Ranking) place(who Contender) (Place, bool) {
	if i := slices.IndexFunc(k.Places, func(p Place) bool { return p.Contender == who }); i >= 0 {
		return k.Places[i], true
	}
	return Place{}, false
}

func (k Ranking) detectors() []Place {
	return slices.DeleteFunc(slices.Clone(k.Places), func(p Place) bool { return p.is(outcomes.Control) })
}

// RanksUnjudged reports whether judgments bear on the result's rates and must be kept out of its standings, as on a suite.
func (in Input) RanksUnjudged() bool {
	return in.Registration.Suite != nil && (len(in.Record.Judgments) > 0 || in.Registration.Method.RequireJudgment)
}

func (in Input) standings() outcomes.Standings {
	if in.Standings != nil {
		return *in.Standings
	}
	var entrants []outcomes.Entrant
	for _, arm := range in.Record.Arms {
		entrants = append(entrants, outcomes.Entrant{Sheet: outcomes.Of(arm.Name, arm.Scorecard), Kind: outcomes.Measured})
	}
	return outcomes.Rank(entrants)
}

// presets lists the published entrants, each once.
func (in Input) presets() (presets []outcomes.Entrant) {
	if in.Standings == nil {
		return nil
	}
	for _, t := range slices.Concat(in.Standings.Ecosystems, in.Standings.Scopes) {
		for _, row := range t.Rows {
			if row.Kind == outcomes.Published && !slices.ContainsFunc(presets, func(e outcomes.Entrant) bool { return e.Arm == row.Arm }) {
				presets = append(presets, row.Entrant)
			}
		}
	}
	return presets
}

func (in Input) rankings(arms []Arm) (byEcosystem, byScope []Ranking) {
	standings, ranker := in.standings(), ranker{in, in.scopes(), in.presets()}
	for _, whole := range standings.Ecosystems {
		isRepeat := repeatsIn(whole)
		if k := ranker.ranking(whole.Without(isRepeat)); len(k.detectors()) > 0 {
			byEcosystem = append(byEcosystem, k.withRecorded(arms))
		}
		for _, t := range standings.Scopes {
			if t.Ecosystem != whole.Ecosystem {
				continue
			}
			if k := ranker.ranking(t.Without(isRepeat)); len(k.detectors()) > 0 {
				byScope = append(byScope, k)
			}
		}
	}
	return byEcosystem, byScope
}

// repeatsIn picks out the published presets that this run repeated to the case, which would only tie with themselves.
func repeatsIn(t outcomes.Table) func(outcomes.Row) bool {
	repeated := map[string]bool{}
	for _, own := range t.Rows {
		for _, published := range t.Rows {
			if own.Kind != outcomes.Measured || published.Kind != outcomes.Published || own.Arm != published.Arm {
				continue
			}
			shifts, err := t.Between(published, own)
			repeated[own.Arm] = err == nil && own.Recall == published.Recall && own.FalseAlarms == published.FalseAlarms &&
				shifts.Recall.Squares+shifts.FalseAlarms.Squares == 0
		}
	}
	return func(row outcomes.Row) bool { return row.Kind == outcomes.Published && repeated[row.Arm] }
}

type ranker struct {
	Input
	scopes  []scoring.Scope
	presets []outcomes.Entrant
}

func (r ranker) ranking(t outcomes.Table) (k Ranking) {
	for _, scope := range t.Scopes {
		k.Scopes = append(k.Scopes, slices.Index(r.scopes, scope))
	}
	var runners []outcomes.Row
	for _, row := range t.Rows {
		p := r.place(t, row)
		if p.Kind == otherTerm {
			continue
		}
		if k.Places = append(k.Places, p); row.Kind != outcomes.Control && !p.NoRule && hasRate(p.Recall) {
			runners = append(runners, row)
		}
	}
	for i := 1; i < len(runners); i++ {
		first, rival := runners[0], runners[i]
		shifts, err := t.Between(rival, first)
		if err != nil {
			continue
		}
		race := Race{First: r.place(t, first), Rival: r.place(t, rival), Duel: duelOf(shifts)}
		race.Open = first.Recall.Unknown+first.FalseAlarms.Unknown+rival.Recall.Unknown+rival.FalseAlarms.Unknown > 0 && first.Lead().Low < rival.Lead().High
		race.Clear = race.wonOutright() && !race.Open && first.Recall.Count > 0
		if k.Race == nil || k.Race.Clear && !race.Clear {
			k.Race = &race
		}
	}
	return k
}

func (r ranker) place(t outcomes.Table, row outcomes.Row) Place {
	p := Place{Contender: Contender{Kind: termOf(row.Kind)}, Recall: row.Recall, FalseAlarms: row.FalseAlarms, Best: row.Best, Worst: row.Worst}
	var rules RuleTable
	switch row.Kind {
	case outcomes.Measured:
		p.Index, rules = r.armNamed(row.Arm), r.completeRules(row.Arm)
	case outcomes.Published:
		p.Index, rules = slices.IndexFunc(r.presets, func(e outcomes.Entrant) bool { return e.Arm == row.Arm }), r.CompleteRules[row.Arm]
	case outcomes.Control:
		p.Control = termOf(row.Arm)
	}
	p.NoRule = !slices.ContainsFunc(t.Scopes, func(s scoring.Scope) bool { return !r.lacksRule(rules, s.Family, row.Recall, row.FalseAlarms) })
	if row.Against != nil {
		first := duelOf(*row.Against)
		p.Beside = &Duel{first.Hits.reversed(), first.Alarms.reversed()}
	}
	return p
}

// withRecorded takes what the result records of an arm that claims just these scopes: its controls, if none
// was ranked, and its overall false alarms, which over several rolls a ranking can only estimate.
func (k Ranking) withRecorded(arms []Arm) Ranking {
	hasControls := len(k.Places) > len(k.detectors())
	for i, p := range k.Places {
		if !p.is(outcomes.Measured) {
			continue
		}
		arm := arms[p.Index]
		if slices.ContainsFunc(arm.Scores, func(s Score) bool { return s.ran() && !slices.Contains(k.Scopes, s.Scope) }) {
			continue
		}
		if arm.Rolls > 1 && arm.Overall.FalseAlarms.Of == p.FalseAlarms.Of {
			k.Places[i].FalseAlarms = arm.Overall.FalseAlarms
		}
		if !hasControls {
			hasControls = true
			k.Places = append(k.Places, recordedControls(arm)...)
		}
	}
	return k
}

// recordedControls starts with the one that is hardest for the arm to beat.
func recordedControls(arm Arm) (places []Place) {
	hardest := arm.contest().Control
	for _, c := range arm.Controls {
		p := Place{Contender: Contender{Kind: termOf(outcomes.Control), Control: c.Name}, Recall: c.Recall, FalseAlarms: c.FalseAlarms}
		if c.Name == hardest {
			places = slices.Insert(places, 0, p)
		} else {
			places = append(places, p)
		}
	}
	return places
}

// A RuleTable gives the families of a detector's rules.
type RuleTable map[string][]scoring.Family

// completeRules returns a table with every family that an arm can report, or nil if those are not known.
// They are if it has a sole family, which only a listed rule overrides, or a preset's complete table, unchanged.
func (in Input) completeRules(arm string) RuleTable {
	if family, ok := in.SoleFamilies[arm]; ok {
		table := RuleTable{}
		maps.Copy(table, in.Identities[arm].Rules)
		table[""] = slices.Concat(table[""], []scoring.Family{family})
		return table
	}
	table := in.CompleteRules[arm]
	same := func(a, b []scoring.Family) bool {
		return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
	}
	if !maps.EqualFunc(table, in.Identities[arm].Rules, same) {
		return nil
	}
	return table
}

// lacksRule never goes by silence: it takes a complete table, and one flagged case overrules that.
func (in Input) lacksRule(complete RuleTable, family scoring.Family, recall, alarms scoring.Rate) bool {
	if len(complete) == 0 || !recall.Measured() || recall.Count+alarms.Count > 0 {
		return false
	}
	for _, table := range []RuleTable{complete, in.Registration.Method.Vocabulary.Rules} {
		for _, families := range table {
			if slices.Contains(families, family) {
				return false
			}
		}
	}
	return true
}
