package outcomes_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/assaybench/assay/internal/outcomes"
	"github.com/assaybench/assay/scoring"
)

var (
	xss  = scoring.Scope{Family: "xss", Ecosystem: scoring.Python}
	ssrf = scoring.Scope{Family: "ssrf", Ecosystem: scoring.Python}
)

// A did has a character for each fix and each push of a scope: the number of rolls that flagged it, or ? if none completed.
// A ! was flagged by all but one roll, which did not complete.
type did struct{ fixes, pushes string }

type scopes = map[scoring.Scope]did

func sheet(name string, rolls int, all scopes) outcomes.Sheet {
	read := func(c rune) (flagged, unknown int) {
		switch c {
		case '?':
			return 0, rolls
		case '!':
			return rolls - 1, 1
		}
		return int(c - '0'), 0
	}
	card := scoring.Scorecard{Rolls: rolls}
	for scope, d := range all {
		score := scoring.ScopeScore{Scope: scope, FalseAlarms: scoring.Rate{Of: len(d.pushes)}}
		for i, c := range d.fixes {
			hits, unknown := read(c)
			score.Pairs = append(score.Pairs, scoring.PairOutcome{ID: fmt.Sprint(scope.Family, i), Hits: hits, Unknown: unknown})
		}
		for i, c := range d.pushes {
			if alarms, unknown := read(c); c != '0' {
				score.Pushes = append(score.Pushes, scoring.PushOutcome{ID: fmt.Sprint("push", i), Alarms: alarms, Unknown: unknown})
			}
		}
		card.Scopes = append(card.Scopes, score)
	}
	return outcomes.Of(name, card)
}

func TestTheGate(t *testing.T) {
	was := scopes{xss: {"110?", "100?"}, ssrf: {"10", "010?"}}
	steady := scopes{xss: {"33333333", "00000000"}, ssrf: {"00000000", "00000000"}}
	for name, test := range map[string]struct {
		rolls     int
		was, is   scopes
		tolerance outcomes.Tolerance
		want      outcomes.Verdict
	}{
		"the same, unknown cases too":        {1, was, was, outcomes.Tolerance{}, outcomes.Passed},
		"a gain does not pay for a loss":     {1, was, scopes{xss: {"101?", "100?"}, ssrf: was[ssrf]}, outcomes.Tolerance{}, outcomes.Worse},
		"a loss that is allowed":             {1, was, scopes{xss: {"100?", "100?"}, ssrf: was[ssrf]}, outcomes.Tolerance{LostHits: 1}, outcomes.Passed},
		"one loss more than is allowed":      {1, was, scopes{xss: {"100?", "100?"}, ssrf: {"00", "010?"}}, outcomes.Tolerance{LostHits: 1}, outcomes.Worse},
		"an alarm that moved":                {1, was, scopes{xss: {"110?", "001?"}, ssrf: was[ssrf]}, outcomes.Tolerance{}, outcomes.Passed},
		"an alarm that changed family":       {1, was, scopes{xss: {"110?", "110?"}, ssrf: {"10", "000?"}}, outcomes.Tolerance{}, outcomes.Worse},
		"one push in two families":           {1, was, scopes{xss: {"110?", "101?"}, ssrf: {"10", "011?"}}, outcomes.Tolerance{NewAlarms: 1}, outcomes.Passed},
		"a hit that crashes":                 {1, was, scopes{xss: {"1?0?", "100?"}, ssrf: was[ssrf]}, outcomes.Tolerance{}, outcomes.Undecided},
		"a miss that crashes":                {1, was, scopes{xss: {"11??", "100?"}, ssrf: was[ssrf]}, outcomes.Tolerance{}, outcomes.Passed},
		"a push that crashes":                {1, was, scopes{xss: {"110?", "10??"}, ssrf: {"10", "01??"}}, outcomes.Tolerance{}, outcomes.Undecided},
		"a loss, whatever else crashed":      {1, was, scopes{xss: {"0?0?", "100?"}, ssrf: was[ssrf]}, outcomes.Tolerance{}, outcomes.Worse},
		"a scope that is no longer claimed":  {1, was, scopes{xss: was[xss]}, outcomes.Tolerance{}, outcomes.Worse},
		"rolls that wobble":                  {3, steady, scopes{xss: {"23332333", "01000000"}, ssrf: steady[ssrf]}, outcomes.Tolerance{}, outcomes.Passed},
		"rolls that fall":                    {3, steady, scopes{xss: {"21012133", "00000000"}, ssrf: steady[ssrf]}, outcomes.Tolerance{}, outcomes.Worse},
		"rolls that fall within a tolerance": {3, steady, scopes{xss: {"21012133", "00000000"}, ssrf: steady[ssrf]}, outcomes.Tolerance{LostHits: 6}, outcomes.Passed},
		"rolls that grow noisy":              {3, steady, scopes{xss: {"33333333", "11211100"}, ssrf: steady[ssrf]}, outcomes.Tolerance{}, outcomes.Worse},
		"rolls that trade one family":        {3, steady, scopes{xss: {"00000000", "00000000"}, ssrf: {"33333333", "00000000"}}, outcomes.Tolerance{}, outcomes.Worse},
		"few hits that wobble":               {3, scopes{xss: {"330", "0"}}, scopes{xss: {"120", "0"}}, outcomes.Tolerance{}, outcomes.Passed},
		"few hits, and one is gone":          {3, scopes{xss: {"330", "0"}}, scopes{xss: {"300", "0"}}, outcomes.Tolerance{}, outcomes.Worse},
		"few hits that can be compared":      {3, scopes{xss: {"33333!", "0"}}, scopes{xss: {"000000", "0"}}, outcomes.Tolerance{}, outcomes.Worse},
		"rolls, and a small scope dropped":   {3, scopes{xss: steady[xss], ssrf: {"33", "00000000"}}, scopes{xss: steady[xss]}, outcomes.Tolerance{}, outcomes.Worse},
		"rolls that crash":                   {3, steady, scopes{xss: {"??????33", "00000000"}, ssrf: steady[ssrf]}, outcomes.Tolerance{}, outcomes.Undecided},
	} {
		check, err := sheet("was", test.rolls, test.was).Check(sheet("is", test.rolls, test.is), test.tolerance)
		if err != nil || check.Verdict != test.want || (len(check.Faults) == 0) != (test.want == outcomes.Passed) {
			t.Errorf("%s: %s %q, %v; want %s", name, check.Verdict, check.Faults, err, test.want)
		}
	}
}

func TestPushesThatWereNotRunOffsetNoNewAlarm(t *testing.T) {
	java := scoring.Scope{Family: "xxe", Ecosystem: "java"}
	was := sheet("was", 3, scopes{xss: {"3", "0000003333333"}, java: {"0", "000000"}})
	was.Ecosystems["java"].Families["xxe"] = outcomes.Family{Hits: outcomes.Rolls{"xxe0": 0}, Alarms: outcomes.Rolls{"a": 3, "b": 3, "c": 3, "d": 3, "e": 3, "f": 3}}
	check, err := was.Check(sheet("is", 3, scopes{xss: {"3", "3333333333333"}}), outcomes.Tolerance{})
	if err != nil || check.Verdict != outcomes.Worse || len(check.Overall.FalseAlarms.Lost) > 0 {
		t.Errorf("%s, with the alarms %v gone: %v", check.Verdict, check.Overall.FalseAlarms.Lost, err)
	}
}

func TestAlarmsInAnUnscoredFamilyAreHeldToTheSameRules(t *testing.T) {
	scored := scoring.Scorecard{Scopes: []scoring.ScopeScore{{Scope: xss}}}
	for name, test := range map[string]struct {
		rolls   int
		was, is string
		want    outcomes.Verdict
	}{
		"one that moved":      {1, "10000000", "01000000", outcomes.Passed},
		"one more":            {1, "10000000", "11000000", outcomes.Worse},
		"within chance":       {3, "00000000", "11000000", outcomes.Passed},
		"too many for chance": {3, "00000000", "11111111", outcomes.Worse},
	} {
		side := func(pushes string) outcomes.Sheet {
			return sheet("mine", test.rolls, scopes{xss: {"1", "00000000"}, ssrf: {"", pushes}}).ScoredAs(scored)
		}
		check, err := side(test.was).Check(side(test.is), outcomes.Tolerance{})
		if err != nil || check.Verdict != test.want || check.Overall.FalseAlarms.After.Count > 0 {
			t.Errorf("%s: %s %q, %v; want %s", name, check.Verdict, check.Faults, err, test.want)
		}
	}
}

func TestUnscoredFamiliesAreTestedTogetherAndLoosenNoOtherTest(t *testing.T) {
	scored := scoring.Scorecard{Scopes: []scoring.ScopeScore{{Scope: xss}, {Scope: ssrf}}}
	side := func(xssFixes, ssrfFixes, first, second string) outcomes.Sheet {
		return sheet("mine", 3, scopes{
			xss: {xssFixes, "00000000"}, ssrf: {ssrfFixes, "00000000"},
			{Family: "csrf", Ecosystem: scoring.Python}: {"", first}, {Family: "xxe", Ecosystem: scoring.Python}: {"", second},
		}).ScoredAs(scored)
	}
	was := side("33333333", "000000", "00000000", "00000000")
	for fault, is := range map[string]outcomes.Sheet{
		"recall in xss/python":     side("11111111", "333333", "10000000", "01000000"),
		"in the unscored families": side("33333333", "000000", "33330000", "00003333"),
	} {
		check, err := was.Check(is, outcomes.Tolerance{})
		if err != nil || check.Verdict != outcomes.Worse || !strings.Contains(check.Faults[0], fault) {
			t.Errorf("%s %q, %v; want a fault %s", check.Verdict, check.Faults, err, fault)
		}
	}
}

func TestChanceSeldomFailsTheGate(t *testing.T) {
	const trials, rolls = 100, 3
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(cases int, chance float64) string {
		counts := make([]byte, cases)
		for i := range counts {
			counts[i] = '0'
			for range rolls {
				if random.Float64() < chance {
					counts[i]++
				}
			}
		}
		return string(counts)
	}
	failures := func(recall float64) (n int) {
		for range trials {
			was := sheet("was", rolls, scopes{xss: {draw(40, 0.6), draw(60, 0.1)}, ssrf: {draw(40, 0.6), draw(60, 0.1)}})
			is := sheet("is", rolls, scopes{xss: {draw(40, recall), draw(60, 0.1)}, ssrf: {draw(40, recall), draw(60, 0.1)}})
			if check, err := was.Check(is, outcomes.Tolerance{}); err != nil || check.Verdict != outcomes.Passed {
				n++
			}
		}
		return n
	}
	if same, worse := failures(0.6), failures(0.4); same > trials*7/100 || worse < trials*8/10 {
		t.Errorf("of %d runs, %d of an unchanged detector fail, and %d of one that lost a third of its recall", trials, same, worse)
	}
}

func TestABaselineIsReadHoweverItIsSavedOrItsFaultIsNamed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "baseline.json")
	want := sheet("mine", 1, scopes{xss: {"10?", "1?0"}})
	if err := want.Write(path); err != nil {
		t.Fatal(err)
	}
	raw, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	text := string(raw)
	for edited, words := range map[string]string{
		text: "",
		"\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"): "",
		text[:len(text)/2]: "is not JSON",
		strings.Replace(text, ` "rolls"`, "<<<<<<< HEAD\n"+` "rolls"`, 1):      "line 10 is not JSON",
		strings.Replace(text, `"xss0": 1`, `"xss0": 2`, 1):                     "xss0 must be from 0 to 1",
		strings.Replace(text, `"xss0": 1`, `"xss0": true`, 1):                  "cannot be a bool",
		strings.Replace(text, `"hits"`, `"hit"`, 1):                            `unknown field "hit"`,
		strings.Replace(text, `"assay_baseline": 1`, `"assay_baseline": 2`, 1): "a later Assay",
		`{"runs": []}`:                      "another kind of file",
		`{"assay_baseline": 1, "rolls": 1}`: "no run could fail",
	} {
		if err := os.WriteFile(path, []byte(edited), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := outcomes.Read(path)
		if words == "" && (err != nil || !cmp.Equal(want, got, cmpopts.EquateEmpty())) {
			t.Errorf("got %+v, %v", got, err)
		}
		if words != "" && (err == nil || !strings.Contains(err.Error(), words) || !strings.Contains(err.Error(), path)) {
			t.Errorf("got %v, want the file's name and %q", err, words)
		}
	}
	if _, err := want.Check(sheet("other", 1, scopes{xss: {"10", "100"}}), outcomes.Tolerance{}); !errors.Is(err, scoring.ErrNotComparable) {
		t.Errorf("against other cases: %v", err)
	}
}

func TestABaselineThatCouldCheckNoFixIsNotWritten(t *testing.T) {
	err := sheet("flaky", 3, scopes{xss: {"!!?", "0"}}).Write(filepath.Join(t.TempDir(), "baseline.json"))
	if !errors.Is(err, outcomes.ErrNothingKnown) {
		t.Errorf("got %v", err)
	}
}

func TestAnotherHashIsNotTakenForOtherCases(t *testing.T) {
	was := outcomes.Sheet{Method: outcomes.Method{Population: "blake3:00"}}
	if err := was.Fits(outcomes.Method{Population: "sha256:11"}); !errors.Is(err, scoring.ErrNotComparable) || !strings.Contains(err.Error(), "--digest blake3") {
		t.Errorf("got %v", err)
	}
}

func places(t outcomes.Table) (rows []string) {
	for _, row := range t.Rows {
		rows = append(rows, fmt.Sprintf("%d-%d %s", row.Best, row.Worst, row.Arm))
	}
	return rows
}

func TestClaimingLessGainsNothing(t *testing.T) {
	broad := outcomes.Entrant{Kind: outcomes.Published, Sheet: sheet("broad", 1, scopes{xss: {"1111", "0000"}, ssrf: {"0000", "1100"}})}
	all := outcomes.Entrant{Kind: outcomes.Control, Sheet: sheet("all", 1, scopes{xss: {"1111", "1111"}, ssrf: {"1111", "1111"}})}
	narrow := outcomes.Entrant{Kind: outcomes.Measured, Sheet: sheet("narrow", 1, scopes{xss: {"1110", "0000"}})}
	table := outcomes.Rank([]outcomes.Entrant{narrow, broad, all}).Ecosystems[0]
	if diff := cmp.Diff([]string{"1-1 broad", "2-2 narrow", "3-3 all"}, places(table)); diff != "" {
		t.Error(diff)
	}
	if lost := table.Rows[0].Against.Recall.Lost; !cmp.Equal(lost, []string{"xss3"}) {
		t.Errorf("the fixes that only the published arm hit are %v", lost)
	}

	broad.Kind, narrow.Kind = outcomes.Measured, outcomes.Published
	standings := outcomes.Rank([]outcomes.Entrant{broad, narrow, all})
	got := [][]string{places(standings.Ecosystems[0]), places(standings.Scopes[0]), places(standings.Scopes[1])}
	if diff := cmp.Diff([][]string{{"1-1 broad", "1-1 all"}, {"1-1 all", "2-2 broad"}, {"1-1 broad", "2-2 narrow", "3-3 all"}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestUnknownCasesLeaveARankOpen(t *testing.T) {
	table := outcomes.Rank([]outcomes.Entrant{
		{Kind: outcomes.Measured, Sheet: sheet("fragile", 1, scopes{xss: {"1??0", "0000"}})},
		{Kind: outcomes.Published, Sheet: sheet("steady", 1, scopes{xss: {"1100", "0000"}})},
		{Kind: outcomes.Published, Sheet: sheet("silent", 1, scopes{xss: {"0000", "0000"}})},
		{Kind: outcomes.Published, Sheet: sheet("broken", 1, scopes{xss: {"????", "????"}})},
	}).Scopes[0]
	if diff := cmp.Diff([]string{"1-2 steady", "1-2 fragile", "3-3 silent", "0-0 broken"}, places(table)); diff != "" {
		t.Error(diff)
	}
}

func TestAPartOfASuiteIsRankedOnThatPart(t *testing.T) {
	whole := sheet("whole", 1, scopes{xss: {"1011", "10?1"}, ssrf: {"11", "11?1"}})
	part := whole.Within(outcomes.Cases{
		Fixes:  map[scoring.Scope][]string{xss: {"xss0", "xss1"}, ssrf: {"ssrf0", "of another suite"}},
		Pushes: map[scoring.Ecosystem]map[string]bool{scoring.Python: {"push0": true, "push1": true, "push2": true}},
	})
	if diff := cmp.Diff(sheet("whole", 1, scopes{xss: {"10", "10?"}}), part, cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}
