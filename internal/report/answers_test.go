package report_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/assaybench/assay/internal/outcomes"
	"github.com/assaybench/assay/internal/report"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// steady hits the first so many fixes of each scope, and flags the first so many Python pushes.
func steady(name string, hits, alarms int) detector {
	return detector{
		name: name, rolls: 1, fails: shipped.fails,
		finds: func(_ scoring.Scope, i, _ int) bool { return i < hits }, alarms: func(i int) bool { return i < alarms },
	}
}

func TestTheOpeningSaysWhoLeadsAndHowSurely(t *testing.T) {
	unfinished := steady("b", 13, 12)
	unfinished.fails = func(i int) bool { return i >= 100 && i < 200 }
	for name, test := range map[string]struct {
		detectors []detector
		says      []string
	}{
		"a clear lead by the second arm": {[]detector{steady("a", 2, 4), steady("b", 12, 4)}, []string{
			"In Python, b leads. It finds 24 of 41 known vulnerabilities (58.5%) and flags 2.0 in 100 ordinary commits in scored families.",
			"Against a, it finds 20 more vulnerabilities (beyond chance, p < 0.001) and raises as many false alarms.",
			"clearly leads in 2 of 3", "In sql-injection/python, b finds 10 more vulnerabilities (beyond chance, p = 0.002) than a.",
		}},
		"a lead by chance": {[]detector{steady("a", 12, 4), steady("b", 11, 5)}, []string{
			"the cases are too few to say whether a or b is better", "2 more vulnerabilities (may be chance, p = 0.5) and raises 1 fewer false alarm (may be chance, p = 1)",
			"No detector clearly leads in any one kind of defect.",
		}},
		"fewer false alarms":                        {[]detector{steady("a", 12, 20), steady("b", 12, 4)}, []string{"In Python, b leads.", "raises 16 fewer false alarms (beyond chance"}},
		"quieter, with a few hits less":             {[]detector{steady("a", 10, 4), steady("b", 12, 60)}, []string{"In Python, a is quieter, and b may find more."}},
		"a trade":                                   {[]detector{steady("a", 12, 20), steady("b", 2, 4)}, []string{"In Python, a finds more, and b is quieter."}},
		"a trade the other way":                     {[]detector{steady("a", 12, 150), steady("b", 2, 4)}, []string{"In Python, b is quieter, and a finds more."}},
		"ahead of the second, and not of the third": {[]detector{steady("a", 12, 4), steady("b", 9, 4), steady("c", 17, 120)}, []string{"In Python, a is quieter, and c finds more."}},
		"silence is no lead":                        {[]detector{steady("a", 0, 0), steady("b", 0, 30)}, []string{"In Python, neither a nor b finds anything."}},
		"unknown cases":                             {[]detector{steady("a", 12, 4), unfinished}, []string{"In Python, too many cases did not complete to tell a from b."}},
		"rolls":                                     {[]detector{steady("a", 2, 4), experimental}, []string{"finds on average 82.9% of 41 known", "finds 37 vulnerabilities more often and 0 less often"}},
		"alone": {[]detector{steady("a", 12, 4)}, []string{
			"In Python, a finds 24 of 41 known vulnerabilities (58.5%). On more such cases that would likely be 43.4 to 72.2%. It flags 2.0 in 100",
			"The best showing is in sql-injection/python.",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			in := draft(world(t, test.detectors...))
			opening, _, _ := strings.Cut(report.Full(in).String(), "Standings")
			says(t, opening, append(test.says, "In JavaScript, the cases are too few to tell.")...)
			if jargon := regexp.MustCompile(`(?i)\barms?\b|pair correctness|McNemar|Wilson`).FindString(opening); jargon != "" {
				t.Errorf("the opening says %q", jargon)
			}
			says(t, write(t, report.Full(in), "text"), test.says...)
		})
	}
}

// onSuite keeps the first detector as the result's own, and has the last stand for a control and the rest for published presets.
func onSuite(t testing.TB, detectors ...detector) report.Input {
	in := draft(world(t, detectors...))
	var entrants []outcomes.Entrant
	for i, arm := range in.Record.Arms {
		e := outcomes.Entrant{Sheet: outcomes.Of(arm.Name, arm.Scorecard), Kind: outcomes.Published, Rules: "all its checks", Command: "assay try --suite quick@1 --arm " + arm.Name}
		if e.Version = arm.Name + " 9.9"; i == 0 {
			e.Kind = outcomes.Measured
		} else if i == len(detectors)-1 {
			e.Kind = outcomes.Control
		}
		entrants = append(entrants, e)
	}
	in.Record.Arms, in.Standings = in.Record.Arms[:1], new(outcomes.Rank(entrants))
	return in
}

var smallDiff = steady(string(manifest.SmallDiff), 8, 70)

func TestStandingsSayWhatEachPublishedPresetRan(t *testing.T) {
	in := onSuite(t, steady("mine", 2, 4), steady("bandit", 12, 4), steady("ruff", 9, 4), smallDiff)
	names, _ := report.Publish(in, nil)
	public := report.Shareable(report.Summarize(in), names)
	for _, got := range []string{report.Full(in).String(), write(t, report.Full(in), "text"), write(t, public, "text")} {
		says(t, got, "Of the others, bandit (published) leads.", "finds 4 of 41 known", "published published best control rank 3 1 2 4",
			"hits vs first +20 −0 p<0.001 +14 −0 p<0.001", "bandit bandit 9.9; all its checks assay try --suite quick@1 --arm bandit")
	}
	if strings.Contains(write(t, public, "html"), "mine") {
		t.Error("the shareable standings name the result's own arm")
	}
	says(t, write(t, report.Full(in), "json"), `"standings": {`, `"command": "assay try --suite quick@1 --arm ruff"`)
}

func TestTheOpeningIsOfTheReadersDetectorWhenPublishedOnesRankAbove(t *testing.T) {
	unfinished := steady("mine", 2, 4)
	unfinished.fails = func(i int) bool { return i >= 100 && i < 200 }
	for name, test := range map[string]struct {
		own  detector
		says string
	}{
		"far behind":    {steady("mine", 2, 4), "In Python, mine trails bandit (published). It finds 4 of 41 known vulnerabilities (9.8%) and flags 2.0 in 100 ordinary commits in scored families. Against it, bandit (published) finds 20 more"},
		"close behind":  {steady("mine", 10, 4), "In Python, mine finds 20 of 41 known vulnerabilities (48.8%) and flags 2.0 in 100 ordinary commits in scored families. Against it, bandit (published) finds 4 more"},
		"unknown cases": {unfinished, "ordinary commits in scored families. Of the others"},
	} {
		t.Run(name, func(t *testing.T) {
			says(t, report.Full(onSuite(t, test.own, steady("bandit", 12, 4), steady("ruff", 11, 4), smallDiff)).String(), test.says,
				"Of the others, the cases are too few to say whether bandit (published) or ruff (published) is better.")
		})
	}
}

func TestAPresetDoesNotRaceItsOwnPublishedOutcomes(t *testing.T) {
	says(t, report.Full(onSuite(t, steady("bandit", 12, 4), steady("bandit", 12, 4), steady("ruff", 2, 4), smallDiff)).String(),
		"In Python, bandit leads.", "Python bandit ruff small-diff", "rank 1 2 3", "bandit bandit 9.9; all its checks")
	says(t, report.Full(onSuite(t, steady("bandit", 12, 4), steady("bandit", 11, 4), smallDiff)).String(), "whether bandit or bandit (published) is better")
}

func TestNoRuleIsSaidOnlyWhereItIsKnown(t *testing.T) {
	table := report.RuleTable{"T1": {traversal.Family}, "T2": {}}
	for name, test := range map[string]struct {
		change func(*report.Input)
		hits   int
		want   bool
	}{
		"a preset's complete table": {func(*report.Input) {}, 0, true},
		"silence alone":             {func(in *report.Input) { in.CompleteRules = nil }, 0, false},
		"a table that was changed": {func(in *report.Input) {
			in.Identities["tool"] = manifest.Arm{Rules: report.RuleTable{"T1": {traversal.Family}}}
		}, 0, false},
		"a shared rule": {func(in *report.Input) {
			in.Registration.Method.Vocabulary.Rules = report.RuleTable{"X": {injection.Family, xss.Family}}
		}, 0, false},
		"a hit all the same": {func(*report.Input) {}, 1, false},
	} {
		in := draft(world(t, steady("tool", test.hits, 0)))
		in.CompleteRules, in.Identities["tool"] = map[string]report.RuleTable{"tool": table}, manifest.Arm{Rules: table}
		test.change(&in)
		summary := strings.Join(strings.Fields(report.Full(in).String()), " ")
		if got := strings.Contains(summary, "sql-injection/python (17 fixes, 200 pushes) recall no rule"); got != test.want || strings.Contains(summary, "(24 fixes, 200 pushes) recall no rule") {
			t.Errorf("%s:\n%s", name, report.Full(in))
		}
		if got := strings.Contains(write(t, shareable(in), "json"), `"no_rule": true`); got != test.want {
			t.Errorf("%s: the JSON says no_rule is %v", name, got)
		}
	}
}

func TestWhatNobodySignedIsAmongTheCautions(t *testing.T) {
	in := admitted(world(t, shipped))
	in.Standing.Caveats = []string{"UNSIGNED: nobody signed the spend of winter"}
	says(t, report.Full(in).String(), "UNSIGNED: nobody signed the spend of winter")
	got := write(t, shareable(in), "text")
	if says(t, got, "UNSIGNED: Nobody signed some steps"); strings.Contains(got, "winter") || strings.Contains(got, "UNWITNESSED") {
		t.Errorf("in:\n%.2000s", got)
	}
}
