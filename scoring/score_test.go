package scoring_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/scoring"
)

func TestFourRates(t *testing.T) {
	evidence := scoring.Evidence{
		Pairs:  slices.Concat(pairs("hit", 3, flagged), pairs("miss", 2, quiet)),
		Pushes: slices.Concat(pushes("noisy", 1, saw(sql(12), sql(13))), pushes("clean", 9, saw(sql(25), xss(12)))),
	}
	evidence.Pairs[0].Fixed[0] = saw(sql(112))
	s := scoreSQL(t, scoring.Method{}, evidence)
	for measure, want := range map[scoring.Measure]scoring.Rate{
		scoring.Recall: rate(3, 5), scoring.FalseAlarms: rate(1, 10), scoring.Precision: rate(3, 4), scoring.PairCorrectness: rate(2, 5),
	} {
		equal(t, string(measure), want, s.Rate(measure))
	}
	equal(t, "everything", scoring.Rates{Recall: rate(5, 5), FalseAlarms: rate(10, 10), Precision: rate(5, 15), PairCorrectness: rate(0, 5)}, s.FlagEverything)
	equal(t, "nothing", scoring.Rates{Recall: rate(0, 5), FalseAlarms: rate(0, 10), PairCorrectness: rate(0, 5)}, s.FlagNothing)
	equal(t, "precision with no pushes", scoring.Rate{}, scoreSQL(t, scoring.Method{}, only(pair("p", flagged))).Precision)
}

func mixedEvidence() scoring.Evidence {
	both := pair("both", saw(sql(12), xss(13)))
	both.Labels = append(both.Labels, label(xssPython))
	script := pair("script", flagged)
	script.Labels[0].Scope = sqlScript
	scriptPush := push("script", flagged)
	scriptPush.Ecosystem = scoring.JavaScript
	return scoring.Evidence{
		Pairs:  []scoring.Pair{both, script, pair("sql", saw(xss(12)))},
		Pushes: []scoring.Push{push("a", saw(xss(12), xss(13))), push("b", quiet), push("c", quiet), scriptPush},
	}
}

func TestScopesUseOnlyTheirOwnPairs(t *testing.T) {
	ssrf := scoring.Scope{Family: "ssrf", Ecosystem: scoring.Python}
	c := card(t, scoring.Method{Scopes: []scoring.Scope{ssrf, xssPython, sqlPython, sqlScript, sqlPython}}, mixedEvidence())
	equal(t, "scopes", 4, len(c.Scopes))
	for scope, want := range map[scoring.Scope]scoring.Rate{sqlPython: rate(1, 2), xssPython: rate(1, 1), sqlScript: rate(1, 1), ssrf: {}} {
		s, _ := c.Scope(scope)
		equal(t, scope.String()+" recall", want, s.Recall)
		equal(t, scope.String()+" pair correctness", want, s.PairCorrectness)
	}
	equal(t, "a fix in two scopes counts once", [2]int{3, 2}, [2]int{c.Coverage.Pairs, c.Coverage.FlaggedPairs})
}

func TestPushesCountOncePerFamilyOfTheirEcosystem(t *testing.T) {
	c := card(t, scoring.Method{}, mixedEvidence())
	for scope, want := range map[scoring.Scope][2]scoring.Rate{
		sqlPython: {rate(0, 3), oneOfFewPairs(1)}, xssPython: {rate(1, 3), oneOfFewPairs(2)}, sqlScript: {rate(1, 1), oneOfFewPairs(2)},
	} {
		s, _ := c.Scope(scope)
		equal(t, scope.String(), want, [2]scoring.Rate{s.FalseAlarms, s.Precision})
	}
}

func TestCoverageIsApartFromQuality(t *testing.T) {
	evidence := mixedEvidence()
	evidence.Pairs[0].Repository, evidence.Pushes[0].Repository = "one", "two"
	evidence.Pushes[1].Rolls = nil
	c := card(t, scoring.Method{Scopes: []scoring.Scope{xssPython}}, evidence)
	equal(t, "coverage", scoring.Coverage{
		Pairs: 3, Pushes: 4, Repositories: 2, ClaimedPairs: 1, FlaggedPairs: 1, Completed: 9, Incomplete: 1, Findings: 7,
	}, c.Coverage)
	equal(t, "recall", rate(1, 1), c.Scopes[0].Recall)
}

func TestOneAttributionRuleServesBothRoles(t *testing.T) {
	withText := func(line int, text string) scoring.Finding { f := sql(line); f.Fingerprint = text; return f }
	since := func(base scoring.Finding, head ...scoring.Finding) scoring.Observation {
		return scoring.Observation{Completed: true, Findings: head, BaseFindings: []scoring.Finding{base}}
	}
	spanning := sql(14)
	spanning.EndLine = 16
	for name, tc := range map[string]struct {
		rule     scoring.Attribution
		observed scoring.Observation
		want     int
	}{
		"first line of the function": {scoring.InChangedFunction, saw(sql(10)), 1},
		"last line of the function":  {scoring.InChangedFunction, saw(sql(20)), 1},
		"between functions":          {scoring.InChangedFunction, saw(sql(9), sql(21)), 0},
		"whole file":                 {scoring.InChangedFunction, saw(sql(0)), 0},
		"changed line":               {scoring.OnChangedLine, saw(sql(15)), 1},
		"covers the changed line":    {scoring.OnChangedLine, saw(spanning), 1},
		"beside the changed line":    {scoring.OnChangedLine, saw(sql(14), sql(16)), 0},
		"old, and moved":             {scoring.NewSinceBase, since(withText(3, "a"), withText(12, "a")), 0},
		"old, and reported twice":    {scoring.NewSinceBase, since(withText(3, "a"), withText(12, "a"), withText(12, "a")), 0},
		"new text on an old line":    {scoring.NewSinceBase, since(withText(12, "a"), withText(12, "b")), 1},
		"new copy of an old line":    {scoring.NewSinceBase, since(withText(50, "a"), withText(15, "a"), withText(55, "a")), 1},
	} {
		s := scoreSQL(t, scoring.Method{Attribution: tc.rule}, scoring.Evidence{Pairs: pairs("p", 1, tc.observed), Pushes: pushes("o", 1, tc.observed)})
		equal(t, name, [2]int{tc.want, tc.want}, [2]int{s.Recall.Count, s.FalseAlarms.Count})
	}
}

func TestNewSinceBaseFollowsARename(t *testing.T) {
	old := sql(3)
	old.Path = "old.py"
	p := pair("p", scoring.Observation{Completed: true, Findings: []scoring.Finding{sql(12)}, BaseFindings: []scoring.Finding{old}})
	p.Changes = []scoring.Change{{Path: "app.py", BasePath: "old.py"}}
	equal(t, "miss", scoring.NotAttributed, scoreSQL(t, scoring.Method{Attribution: scoring.NewSinceBase}, only(p)).Pairs[0].Miss)
}

func TestGapsAreNotPartOfASite(t *testing.T) {
	p := pair("p", saw(sql(15)))
	p.Labels[0].Sites[0].Except = []scoring.Lines{{Start: 10, End: 16}}
	for rule, everything := range map[scoring.Attribution]int{scoring.InChangedFunction: 1, scoring.OnChangedLine: 0} {
		s := scoreSQL(t, scoring.Method{Attribution: rule}, only(p))
		equal(t, string(rule), [2]int{0, everything}, [2]int{s.Recall.Count, s.FlagEverything.Recall.Count})
	}
}

func TestIncompleteCasesAreBoundsAndNeverClean(t *testing.T) {
	partial := scoring.Observation{Findings: flagged.Findings}
	evidence := scoring.Evidence{
		Pairs:  slices.Concat(pairs("hit", 6, flagged), pairs("miss", 1, quiet), pairs("crash", 2, partial), pairs("absent", 1)),
		Pushes: slices.Concat(pushes("noisy", 2, flagged), pushes("clean", 14, quiet), pushes("crash", 4, crashed)),
	}
	evidence.Pairs[0].Fixed[0] = crashed
	s := scoreSQL(t, scoring.Method{}, evidence)
	equal(t, "recall", scoring.Rate{Count: 6, Of: 10, Unknown: 3, Rolls: 1}, s.Recall)
	equal(t, "false alarms", scoring.Rate{Count: 2, Of: 20, Unknown: 4, Rolls: 1}, s.FalseAlarms)
	equal(t, "pair correctness", scoring.Rate{Count: 5, Of: 10, Unknown: 4, Rolls: 1}, s.PairCorrectness)
	equal(t, "precision, all wrong", rate(6, 12).Interval().Low, s.Precision.Interval().Low)
	equal(t, "precision, all right", rate(9, 11).Interval().High, s.Precision.Interval().High)
	equal(t, "misses", map[scoring.Miss]int{scoring.NothingFlagged: 1}, s.Misses())
}

func TestMissKinds(t *testing.T) {
	for want, findings := range map[scoring.Miss][]scoring.Finding{
		scoring.NothingFlagged:       {xss(35)},
		scoring.RightFamilyElsewhere: {sql(35), xss(36)},
		scoring.AnotherFamilyHere:    {xss(15), sql(35)},
		scoring.NotAttributed:        {sql(12), xss(15), sql(35)},
	} {
		outcome := scoreSQL(t, scoring.Method{Attribution: scoring.OnChangedLine}, only(pair("p", saw(findings...)))).Pairs[0]
		equal(t, "kind", want, outcome.Miss)
		if want != scoring.NothingFlagged {
			equal(t, string(want), []scoring.Group{{Finding: findings[0], Rolls: 1}}, outcome.Findings)
		}
	}
}

func TestRecallBeforeAndAfterTheCutoff(t *testing.T) {
	evidence := scoring.Evidence{Pairs: slices.Concat(pairs("hit", 3, flagged), pairs("miss", 1, quiet))}
	for i, day := range []scoring.Date{"2024-06-30", "2024-07-01", "", "2025-01-01"} {
		evidence.Pairs[i].FixedOn = day
	}
	s := scoreSQL(t, scoring.Method{TrainingCutoff: "2024-06-30"}, evidence)
	equal(t, "recall", []scoring.Rate{rate(1, 1), rate(1, 2), rate(3, 4)}, []scoring.Rate{s.BeforeCutoff, s.AfterCutoff, s.Recall})
	equal(t, "no cut-off", scoring.Rate{}, scoreSQL(t, scoring.Method{}, evidence).AfterCutoff)
}

func TestFlaggedWithoutProofIsNotDemonstrated(t *testing.T) {
	s := scoreSQL(t, scoring.Method{}, scoring.Evidence{
		Pairs:        []scoring.Pair{pair("a", flagged), pair("b", flagged), pair("c", flagged), pair("missed", quiet)},
		Demonstrated: []string{"a", "missed", "of another population"},
	})
	equal(t, "hits, demonstrated, not", [3]int{3, 1, 2}, [3]int{s.Recall.Count, s.Demonstrated, s.NotDemonstrated})
	for _, outcome := range s.Pairs {
		equal(t, outcome.ID, outcome.ID == "a", outcome.Demonstrated)
	}
}

func TestDuplicatesAndUnparsedOutputAreCounted(t *testing.T) {
	unmapped := scoring.Finding{Rule: "style", Path: "app.py", Line: 12}
	first := saw(sql(12), sql(12), sql(12), sql(13), unmapped)
	first.Unparsed = 2
	c := card(t, scoring.Method{Rolls: 3}, only(pair("p", first, flagged, scoring.Observation{Unparsed: 1})))
	equal(t, "duplicates, unparsed, unmapped", [3]int{2, 3, 1}, [3]int{c.Coverage.Duplicates, c.Coverage.Unparsed, c.Coverage.Unmapped})
	equal(t, "hits", 2, c.Scopes[0].Pairs[0].Hits)
}

func TestScoreRefusesWhatItCannotRead(t *testing.T) {
	altered := func(alter func(*scoring.Pair)) scoring.Evidence { p := pair("p", quiet); alter(&p); return only(p) }
	judged := func(calls ...scoring.Call) (e scoring.Evidence) {
		for _, call := range calls {
			e.Judgments = append(e.Judgments, judgment(scoring.Vulnerable, sql(12), call))
		}
		return e
	}
	for want, c := range map[string]scoring.Contributor{
		"unknown attribution":      {Method: scoring.Method{Attribution: "blame"}},
		"rolls must be":            {Method: scoring.Method{Rolls: 65}},
		"training cut-off":         {Method: scoring.Method{TrainingCutoff: "2024-6-1"}},
		"needs both a family":      {Method: scoring.Method{Scopes: []scoring.Scope{{Family: "xss"}}}},
		`pair "p" appears twice`:   {Evidence: scoring.Evidence{Pairs: []scoring.Pair{pair("p"), pair("p")}}},
		`push "o" appears twice`:   {Evidence: scoring.Evidence{Pushes: []scoring.Push{push("o"), push("o")}}},
		"has no ecosystem":         {Evidence: scoring.Evidence{Pushes: []scoring.Push{{ID: "o"}}}},
		"has no ID":                {Evidence: only(pair(""))},
		"2 rolls, but":             {Evidence: only(pair("p", quiet, flagged))},
		"has no label":             {Evidence: altered(func(p *scoring.Pair) { p.Labels = nil })},
		"has no site":              {Evidence: altered(func(p *scoring.Pair) { p.Labels[0].Sites = nil })},
		"two labels":               {Evidence: altered(func(p *scoring.Pair) { p.Labels = append(p.Labels, p.Labels[0]) })},
		"is not a day":             {Evidence: altered(func(p *scoring.Pair) { p.FixedOn = "1 May" })},
		"confirm and overturn":     {Evidence: judged(scoring.Overturn, scoring.Confirm)},
		`cannot be called "noise"`: {Evidence: judged(scoring.Noise)},
	} {
		if _, err := scoring.Score(c.Method, c.Evidence); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestManyCasesAreListedInOrderOfID(t *testing.T) {
	var evidence scoring.Evidence
	var alarmed, all []string
	for i := range 1000 {
		// IDs share a start, and those of one repository are alike for many bytes more.
		id := fmt.Sprintf("example.invalid/%d/a-long-name@%d", i%7, i*37%1000)
		evidence.Pairs, all = append(evidence.Pairs, pair(id, flagged)), append(all, id)
		if i%3 == 0 {
			evidence.Pushes = append(evidence.Pushes, push(id, quiet))
			continue
		}
		evidence.Pushes, alarmed = append(evidence.Pushes, push(id, flagged)), append(alarmed, id)
	}
	var pairIDs, pushIDs []string
	score := card(t, scoring.Method{}, evidence).Scopes[0]
	for _, outcome := range score.Pairs {
		pairIDs = append(pairIDs, outcome.ID)
	}
	for _, outcome := range score.Pushes {
		pushIDs = append(pushIDs, outcome.ID)
	}
	slices.Sort(all)
	slices.Sort(alarmed)
	if diff := cmp.Diff([][]string{all, alarmed}, [][]string{pairIDs, pushIDs}); diff != "" {
		t.Errorf("pairs and false alarms (-want +got):\n%s", diff)
	}
}
