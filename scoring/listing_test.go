package scoring_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/scoring"
)

// noisy has 40 findings at the site in each of 2 pairs and 10 pushes, and a judgment of one that comes last.
func noisy() scoring.Evidence {
	var findings []scoring.Finding
	for n := range 40 {
		f := sql(12)
		f.Rule = fmt.Sprintf("r%02d", n)
		findings = append(findings, f)
	}
	evidence := scoring.Evidence{
		Pairs:     []scoring.Pair{pair("a", saw(findings...)), pair("b", saw(findings...))},
		Judgments: []scoring.Judgment{{Case: "a", Role: scoring.Vulnerable, Scope: sqlPython, Finding: findings[39].Key(), Call: scoring.Confirm}},
	}
	for n := range 10 {
		evidence.Pushes = append(evidence.Pushes, push(fmt.Sprint(n), saw(findings...)))
	}
	return evidence
}

func TestAScorecardOverItsLimitListsFewerFindingsAndKeepsItsRates(t *testing.T) {
	const each = 50 // as Method.ListBytes counts one of these findings
	whole, err := scoring.Score(scoring.Method{}, noisy())
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ limit, ofPair, ofPush int }{
		{480 * each, 40, 40}, {480*each - 1, 16, 16}, {100 * each, 8, 8}, {13 * each, 1, 1}, {1, 1, 0},
	} {
		method, evidence := scoring.Method{ListBytes: c.limit}, noisy()
		card, err := scoring.Score(method, evidence)
		if err != nil {
			t.Fatal(err)
		}
		slices.Reverse(evidence.Pushes)
		if reversed, _ := scoring.Score(method, evidence); !cmp.Equal(card, reversed) {
			t.Errorf("within %d, the order of the pushes matters", c.limit)
		}
		got, want := card.Scopes[0], whole.Scopes[0]
		judged := got.Pairs[0].Findings
		if len(got.Pairs[1].Findings) != c.ofPair || len(got.Pushes[0].Findings) != c.ofPush || judged[len(judged)-1].Call != scoring.Confirm {
			t.Errorf("within %d, a pair lists %d, a push %d and the judged pair %v", c.limit, len(got.Pairs[1].Findings), len(got.Pushes[0].Findings), judged)
		}
		if listed := len(judged) + c.ofPair + 10*c.ofPush; listed+card.Unlisted != 480 {
			t.Errorf("within %d, %d are listed and %d are not", c.limit, listed, card.Unlisted)
		}
		got.Pairs, got.Pushes, want.Pairs, want.Pushes = nil, nil, nil, nil
		if diff := cmp.Diff(want, got); diff != "" || card.Coverage != whole.Coverage {
			t.Errorf("within %d, the rates changed: %s", c.limit, diff)
		}
	}
}

func TestRollsThatAreLoadedScoreAsThoseThatAreGiven(t *testing.T) {
	given := scoring.Evidence{Pairs: []scoring.Pair{pair("a", flagged)}, Pushes: []scoring.Push{push("p", flagged), push("q", crashed)}}
	loaded := scoring.Evidence{Pairs: []scoring.Pair{pair("a")}, Pushes: []scoring.Push{push("p"), push("q")}}
	loaded.Load = func(id string, role scoring.Role) []scoring.Observation {
		return map[string][]scoring.Observation{"a vulnerable": {flagged}, "a fixed": {quiet}, "p ordinary": {flagged}}[id+" "+string(role)]
	}
	want, _ := scoring.Score(scoring.Method{}, given)
	got, err := scoring.Score(scoring.Method{}, loaded)
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
}
