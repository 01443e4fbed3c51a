package report

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/outcomes"
	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/scoring"
)

// mostNamed keeps a summary within what a forge shows of a job. The JSON names every case.
const mostNamed = 50

// CheckText says how a run stands against its baseline, for a terminal.
func CheckText(c outcomes.Check) string {
	var out bytes.Buffer
	textWriter{&out}.blocks(checkBlocks(c))
	return out.String()
}

// CheckMarkdown is [CheckText] for the summary of a job.
func CheckMarkdown(c outcomes.Check) string {
	var out bytes.Buffer
	markdownBlocks(&out, 2, checkBlocks(c))
	return out.String()
}

func checkBlocks(c outcomes.Check) []block {
	headline := map[outcomes.Verdict]string{
		outcomes.Passed:    "Baseline passed: %s is no worse than is allowed",
		outcomes.Worse:     "Baseline FAILED: %s got worse",
		outcomes.Undecided: "Baseline UNDECIDED: %s did not complete some cases, and could be worse",
	}[c.Verdict]
	blocks := []block{heading(fmt.Sprintf(headline, clip(c.Is.Arm)))}
	if c.Verdict == outcomes.Undecided {
		blocks = append(blocks, paragraph("If those cases went against it:"))
	}
	if len(c.Faults) > 0 {
		blocks = append(blocks, bullets(c.Faults))
	}
	rates := table{Title: "Against the baseline", Columns: []column{{}, {Title: "Baseline"}, {Title: "This run"}}}
	rates.add(text("detector"), text(sheetTitle(c.Was)), text(sheetTitle(c.Is)))
	rates.add(text("recall"), text(sideText(scoring.Recall, c.Overall.Recall.Before)), text(sideText(scoring.Recall, c.Overall.Recall.After)))
	rates.add(text("false alarms"), text(sideText(scoring.FalseAlarms, c.Overall.FalseAlarms.Before)), text(sideText(scoring.FalseAlarms, c.Overall.FalseAlarms.After)))
	if len(c.Unscored)+len(c.Unrecorded) > 0 {
		rates.add(text("flagged in unscored families"), text(unscoredPushes(c.Was, c.Is)), text(unscoredPushes(c.Is, c.Was)))
	}
	blocks = append(blocks, rates)
	moved := movedCases(c)
	for _, kind := range []struct {
		title string
		cases []movedCase
	}{
		{"Hits lost", moved.LostHits}, {"New false alarms", moved.NewAlarms}, {"Did not complete this time", moved.Failing},
		{"Hits gained", moved.GainedHits}, {"False alarms gone", moved.GoneAlarms},
	} {
		if len(kind.cases) > 0 {
			blocks = append(blocks, fold{fmt.Sprintf("%s: %d", kind.title, len(kind.cases)), []block{namedCases(kind.cases)}})
		}
	}
	if notes := checkNotes(c); len(notes) > 0 {
		blocks = append(blocks, paragraph(strings.Join(notes, " ")))
	}
	return blocks
}

// unscoredPushes says how many pushes one side flagged, and of how many in either side's ecosystems it knows nothing.
func unscoredPushes(s, other outcomes.Sheet) string {
	ecosystems := maps.Clone(other.Ecosystems)
	maps.Copy(ecosystems, s.Ecosystems)
	all, unknown := 0, 0
	for name, ecosystem := range ecosystems {
		if all += ecosystem.Pushes; s.Ecosystems[name].Unscored == nil {
			unknown += ecosystem.Pushes
		} else {
			unknown += len(ecosystem.UnknownPushes)
		}
	}
	switch flagged := s.UnscoredPushes(); {
	case unknown == 0:
		return plain.Count(flagged, "push")
	case unknown == all && flagged == 0:
		return notMeasured
	default:
		return fmt.Sprintf("%s, and %d unknown", plain.Count(flagged, "push"), unknown)
	}
}

func sheetTitle(s outcomes.Sheet) string {
	if strings.HasPrefix(s.Version, s.Arm) {
		return clip(s.Version)
	}
	return clip(s.Arm + " " + s.Version)
}

func checkNotes(c outcomes.Check) []string {
	notes := []string{}
	if c.ByChance() {
		notes = append(notes, "With rolls, a change fails only if the paired test finds it too large for chance.")
	}
	if before := c.Overall.Recall.Before; before.Measured() && before.Count == 0 {
		notes = append(notes, "The baseline has no hit to lose, so only false alarms are checked.")
	} else if c.FewHits() {
		notes = append(notes, "The baseline has too few hits for that test, so a hit is lost if no roll finds it.")
	}
	if unchecked := len(c.Overall.Recall.Unknown) + len(c.Overall.FalseAlarms.Unknown) - len(c.Failing); unchecked > 0 {
		notes = append(notes, fmt.Sprintf("Not checked: %s that had not completed in the baseline.", plain.Count(unchecked, "case")))
	}
	if len(c.Added) > 0 {
		notes = append(notes, "Not checked, since the baseline does not have them: "+scopesText(c.Added)+".")
	}
	if len(c.Unrecorded) > 0 {
		notes = append(notes, "Not checked, since the baseline does not know them: false alarms in the unscored "+scopesText(c.Unrecorded)+". Save it again to check them.")
	}
	if len(c.Dropped) > 0 {
		notes = append(notes, "No longer claimed, so they are not in this run's rates, and their hits count as lost: "+scopesText(c.Dropped)+".")
	}
	return notes
}

// A movedCase is one whose outcome is not the baseline's, in these scopes.
type movedCase struct {
	ID     string   `json:"id"`
	Scopes []string `json:"scopes,omitempty"`
}

type moved struct {
	LostHits   []movedCase `json:"lost_hits"`
	GainedHits []movedCase `json:"gained_hits"`
	NewAlarms  []movedCase `json:"new_false_alarms"`
	GoneAlarms []movedCase `json:"gone_false_alarms"`
	Failing    []movedCase `json:"newly_unknown"`
}

func movedCases(c outcomes.Check) moved {
	gather := func(ids func(scoring.ScopeComparison) []string) []movedCase {
		scopes := map[string][]string{}
		for _, scope := range c.Scopes {
			for _, id := range ids(scope) {
				scopes[id] = append(scopes[id], scope.String())
			}
		}
		cases := []movedCase{}
		for _, id := range keys(scopes) {
			cases = append(cases, movedCase{id, scopes[id]})
		}
		return cases
	}
	m := moved{
		LostHits:   gather(func(s scoring.ScopeComparison) []string { return s.Recall.Lost }),
		GainedHits: gather(func(s scoring.ScopeComparison) []string { return s.Recall.Gained }),
		NewAlarms:  gather(func(s scoring.ScopeComparison) []string { return s.FalseAlarms.Gained }),
		GoneAlarms: gather(func(s scoring.ScopeComparison) []string { return s.FalseAlarms.Lost }),
		Failing:    []movedCase{},
	}
	for _, id := range c.Failing {
		m.Failing = append(m.Failing, movedCase{ID: id})
	}
	return m
}

func namedCases(cases []movedCase) (items bullets) {
	for _, c := range cases[:min(len(cases), mostNamed)] {
		items = append(items, strings.Join(slices.Concat([]string{shortID(c.ID)}, c.Scopes), " "))
	}
	if len(cases) > mostNamed {
		items = append(items, fmt.Sprintf("and %d more, which --json lists", len(cases)-mostNamed))
	}
	return items
}

type checkDocument struct {
	Verdict     outcomes.Verdict   `json:"verdict"`
	Faults      []string           `json:"faults"`
	Tolerance   outcomes.Tolerance `json:"tolerance"`
	PairedTest  bool               `json:"paired_test"`
	Recall      shiftDocument      `json:"recall"`
	FalseAlarms shiftDocument      `json:"false_alarms"`
	moved
	Notes []string `json:"notes"`
}

func newCheckDocument(c *outcomes.Check) *checkDocument {
	if c == nil {
		return nil
	}
	return &checkDocument{
		c.Verdict, list(c.Faults), c.Tolerance, c.ByChance(),
		newShiftDocument(c.Overall.Recall), newShiftDocument(c.Overall.FalseAlarms), movedCases(*c), checkNotes(*c),
	}
}
