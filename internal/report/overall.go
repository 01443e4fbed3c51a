package report

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/assaybench/assay/scoring"
)

// overallMeasures leave out precision, which over several scopes would depend on their mix too.
var overallMeasures = []scoring.Measure{scoring.Recall, scoring.FalseAlarms, scoring.PairCorrectness}

// A lead says how an arm stands against the controls.
type lead string

const (
	leadUnknown lead = "too-few-cases"
	leadNone    lead = "no-better"
	leadUnclear lead = "not-clearly-better"
	leadClear   lead = "better"
)

// A contest holds an arm against the control that is hardest to beat.
type contest struct {
	Lead    lead            `json:"verdict"`
	Control Term            `json:"control"`
	Measure scoring.Measure `json:"measure"`
	// Bar is what that control scores on the measure: for recall, at the arm's rate of false alarms.
	Bar float64 `json:"control_rate"`
}

// MarshalJSON leaves out the figure of a contest that could not be held.
func (c contest) MarshalJSON() ([]byte, error) {
	type fields contest
	if c.Lead == leadUnknown {
		return json.Marshal(map[string]lead{"verdict": c.Lead})
	}
	return json.Marshal(fields(c))
}

// recallAt returns a control's recall when it is tuned to a rate of false alarms. Anyone can
// tune one, by tossing a coin either to drop some of its flags or to flag some cases it passed.
func recallAt(control scoring.Rates, alarms float64) float64 {
	recall, own := control.Recall.Bounds().Low, control.FalseAlarms.Bounds().High
	switch {
	case alarms < own:
		return recall * alarms / own
	case own == 1:
		return recall
	}
	return recall + (1-recall)*(alarms-own)/(1-own)
}

// luckiestPairs returns the most pair correctness that a control reaches by keeping each flag on the toss of a
// coin. A flag that it raises in both cases of a pair is then correct if only the fixed case drops it.
func luckiestPairs(control scoring.Rates) float64 {
	recall, correct := control.Recall.Bounds().Low, control.PairCorrectness.Bounds().Low
	if 2*correct >= recall {
		return correct
	}
	// Keeping a share p scores p*correct + p*(1-p)*(recall-correct), which peaks here.
	return recall * recall / (4 * (recall - correct))
}

// contest compares recall at equal false alarms or, with no pushes to count those on, pair
// correctness. An arm is no better if it trails with every unknown roll in its favour, and is
// better only if it leads with both its rates at their unfavourable Wilson limits.
func (a Arm) contest() contest {
	c, scores := contest{Lead: leadUnknown, Measure: scoring.Recall}, recallAt
	if !hasRate(a.Overall.FalseAlarms) {
		c.Measure = scoring.PairCorrectness
		scores = func(control scoring.Rates, _ float64) float64 { return luckiestPairs(control) }
	}
	own, alarms := a.Overall.Rate(c.Measure), a.Overall.FalseAlarms
	measured := slices.DeleteFunc(slices.Clone(a.Controls), func(control Control) bool { return !hasRate(control.Rate(c.Measure)) })
	if !hasRate(own) || len(measured) == 0 {
		return contest{Lead: leadUnknown}
	}
	best := func(at float64) (name Term, bar float64) {
		for i, control := range measured {
			if score := scores(control.Rates, at); i == 0 || score > bar {
				name, bar = control.Name, score
			}
		}
		return name, bar
	}
	const rounding = 1e-9
	c.Control, c.Bar = best(alarms.Bounds().Low)
	switch _, atWorst := best(alarms.Interval().High); {
	case own.Bounds().High <= c.Bar+rounding:
		c.Lead = leadNone
	case own.Interval().Low <= atWorst:
		c.Lead = leadUnclear
	default:
		c.Lead = leadClear
	}
	return c
}

func (a Arm) contestFigures() string {
	c := a.contest()
	if c.Measure == scoring.PairCorrectness {
		return fmt.Sprintf("it flags %s of the defects before their fix and not after, and by tossing a coin the control %s would reach %s%%",
			rateText(c.Measure, a.Overall.PairCorrectness), c.Control, perHundred(c.Bar))
	}
	return fmt.Sprintf("it hits %s of the fixes, and with as many false alarms the control %s would hit %s%%",
		rateText(scoring.Recall, a.Overall.Recall), c.Control, perHundred(c.Bar))
}

func (r Report) contestText(i int) string {
	arm, name := r.summary.Arms[i], r.armName(i)
	figures := arm.contestFigures()
	switch arm.contest().Lead {
	case leadNone:
		return fmt.Sprintf("%s does no better than a control that knows nothing of security: %s.", name, figures)
	case leadUnclear:
		return fmt.Sprintf("%s is not clearly ahead of the controls: %s. These cases cannot tell that lead from chance.", name, figures)
	case leadClear:
		return fmt.Sprintf("%s beats each control that was measured: %s.", name, figures)
	case leadUnknown:
	}
	return name + " has too few completed cases to be held against the controls."
}

// trails reports whether the reader must be told, before any figure, that the arm has shown nothing.
func (a Arm) trails() bool {
	lead := a.contest().Lead
	return lead == leadNone || lead == leadUnclear
}

// overall sets the arms above the controls. Arms that claim other scopes have other controls, and another table.
func (r Report) overall() []block {
	var blocks []block
	var verdicts []string
	arms := r.summary.Arms
	for i, arm := range arms {
		same := func(other Arm) bool { return slices.Equal(other.Controls, arm.Controls) }
		if len(arm.Controls) == 0 {
			continue
		}
		if !arm.trails() {
			verdicts = append(verdicts, r.contestText(i))
		}
		if slices.IndexFunc(arms, same) < i {
			continue
		}
		t := table{Title: "Overall, with the controls", Columns: []column{{}, {Title: "Recall"}, {Title: "False alarms"}, {Title: "Pair correctness"}}}
		for j, other := range arms {
			if same(other) {
				t.add(overallRow(cell{Text: r.armName(j) + " overall", Style: figure}, other.Overall, true)...)
			}
		}
		t.group(text("controls"))
		for _, control := range arm.Controls {
			t.add(overallRow(text(control.Name.String()), control.Rates, false)...)
		}
		blocks = append(blocks, t)
	}
	if len(blocks) == 0 {
		return nil
	}
	key := "Overall counts each fix and each push once, over the families claimed. Controls know nothing of security, and are given the right family."
	return slices.Concat([]block{heading("Overall, and controls")}, blocks, []block{paragraph(strings.Join(append(verdicts, key), " "))})
}

func overallRow(name cell, rates scoring.Rates, withInterval bool) []cell {
	cells := []cell{name}
	for _, m := range overallMeasures {
		rate := rates.Rate(m)
		c := cell{Text: shortRate(m, rate), Style: name.Style}
		if hasRate(rate) {
			c.Text += " (" + fraction(rate) + ")"
		}
		if hasRate(rate) && withInterval {
			c.Notes = []string{intervalText(rate)}
		}
		cells = append(cells, c)
	}
	return cells
}

// controlsExplained says what each control flags, if the result has any.
func (r Report) controlsExplained() []block {
	i := slices.IndexFunc(r.summary.Arms, func(a Arm) bool { return len(a.Controls) > 0 })
	if i < 0 {
		return nil
	}
	var f facts
	for _, control := range r.summary.Arms[i].Controls {
		f.add(control.Name.String(), meaning(controlMeanings, control.Name))
	}
	return []block{fold{"What each control flags", []block{f}}}
}

// overallRates names an arm's overall rates and those of its controls, for the formats that have no tables.
func (a Arm) overallRates() []namedRate {
	if len(a.Controls) == 0 {
		return nil
	}
	var rates []namedRate
	add := func(prefix string, of scoring.Rates) {
		for _, m := range overallMeasures {
			rates = append(rates, namedRate{scoring.Measure(prefix) + m, of.Rate(m)})
		}
	}
	add("overall/", a.Overall)
	for _, control := range a.Controls {
		add("control/"+control.Name.String()+"/", control.Rates)
	}
	return rates
}
