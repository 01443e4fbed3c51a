package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/assaybench/assay/scoring"
)

func (c Comparison) String() string {
	var blocks []block
	var sides facts
	for i, s := range []side{c.before, c.after} {
		for _, n := range s.notices() {
			if !slices.Contains(blocks, n) {
				blocks = append(blocks, n)
			}
		}
		name := s.armName(s.arm)
		if lapse := s.summary.Standing.lapse(); lapse != "" {
			name += " (" + lapse + ")"
		}
		sides = append(sides, fact{[]string{"Before", "After"}[i], text(name, s.summary.Result.String())})
	}
	sides.add("Cases", c.before.casesText())
	if len(c.Omitted) > 0 {
		sides.add("Not compared", scopesText(c.Omitted)+": only one arm claims them")
	}
	blocks = append(blocks, sides)
	for _, scope := range c.Scopes {
		var shifts facts
		shifts = append(shifts,
			fact{"recall", shiftCell(scoring.Recall, scope.Recall, "gained", "lost")},
			fact{"false alarms", shiftCell(scoring.FalseAlarms, scope.FalseAlarms, "new", "gone")})
		blocks = append(blocks, heading(scope.String()), shifts)
	}
	blocks = append(blocks, paragraph("This compares two arms on the same cases. It is not a trend. Each p is from the exact McNemar test and is not corrected for the number of scopes. Unknown cases are left out. With several rolls, p counts which way cases moved, and the difference how far."))
	var out bytes.Buffer
	textWriter{&out}.blocks(blocks)
	return out.String()
}

// fewestCompared is the size under which a shift shows counts only, as a rate does (ROLL-7).
const fewestCompared = 3

func shiftCell(m scoring.Measure, s scoring.Shift, up, down string) cell {
	c := text(fmt.Sprintf("%s before, %s after", sideText(m, s.Before), sideText(m, s.After)))
	if s.Before.Of == 0 {
		return text(notMeasured)
	}
	c.Notes = []string{fmt.Sprintf("%d %s, %d %s, %d unchanged, %d unknown", len(s.Gained), up, len(s.Lost), down, s.Unchanged, len(s.Unknown))}
	switch interval := s.Interval(); {
	case s.Compared() == 0:
		c.Notes = append(c.Notes, "difference "+notMeasured)
	case s.Compared() < fewestCompared:
		c.Notes = append(c.Notes, "too few cases for a difference")
	default:
		c.Notes = append(c.Notes, fmt.Sprintf("difference %+.1f points, 95%% interval [%+.1f, %+.1f], p = %.3g", 100*s.Difference(), 100*interval.Low, 100*interval.High, s.P()))
	}
	for i, cases := range [][]string{s.Gained, s.Lost} {
		if len(cases) > 0 {
			short := make([]string, len(cases))
			for j, id := range cases {
				short[j] = shortID(id)
			}
			c.Notes = append(c.Notes, []string{up, down}[i]+": "+some(short, 6))
		}
	}
	return c
}

func sideText(m scoring.Measure, r scoring.Rate) string {
	if !hasRate(r) {
		return shortRate(m, r)
	}
	return fmt.Sprintf("%s (%s)", rateText(m, r), countsText(r))
}

type sideDocument struct {
	Result   Digest           `json:"result"`
	Arm      string           `json:"arm"`
	Standing standingDocument `json:"standing"`
}

type shiftDocument struct {
	Before    scoring.Rate `json:"before"`
	After     scoring.Rate `json:"after"`
	Gained    []string     `json:"gained"`
	Lost      []string     `json:"lost"`
	Unchanged int          `json:"unchanged"`
	Unknown   []string     `json:"unknown"`
	// The rest is absent when too few cases are known on both sides.
	Difference *float64          `json:"difference,omitempty"`
	Interval   *scoring.Interval `json:"interval,omitempty"`
	P          *float64          `json:"p,omitempty"`
}

func newShiftDocument(s scoring.Shift) shiftDocument {
	d := shiftDocument{Before: s.Before, After: s.After, Gained: list(s.Gained), Lost: list(s.Lost), Unchanged: s.Unchanged, Unknown: list(s.Unknown)}
	if s.Compared() >= fewestCompared {
		d.Difference, d.Interval, d.P = new(s.Difference()), new(s.Interval()), new(s.P())
	}
	return d
}

// MarshalJSON implements [json.Marshaler].
func (c Comparison) MarshalJSON() ([]byte, error) {
	type scopeShifts struct {
		scoring.Scope
		Recall      shiftDocument `json:"recall"`
		FalseAlarms shiftDocument `json:"false_alarms"`
	}
	scopes := []scopeShifts{}
	for _, s := range c.Scopes {
		scopes = append(scopes, scopeShifts{s.Scope, newShiftDocument(s.Recall), newShiftDocument(s.FalseAlarms)})
	}
	describe := func(s side) sideDocument {
		return sideDocument{s.summary.Result, s.armName(s.arm), s.standingDocument()}
	}
	s := c.before.summary
	return json.Marshal(struct {
		Grade      Term            `json:"grade"`
		Synthetic  bool            `json:"synthetic"`
		Current    bool            `json:"current"`
		Population Digest          `json:"population"`
		Before     sideDocument    `json:"before"`
		After      sideDocument    `json:"after"`
		Scopes     []scopeShifts   `json:"scopes"`
		Omitted    []scoring.Scope `json:"omitted_scopes"`
	}{s.Grade, s.Synthetic, c.Current(), s.Population, describe(c.before), describe(c.after), scopes, list(c.Omitted)})
}
