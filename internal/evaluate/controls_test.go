package evaluate_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/internal/evaluate"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

func stored[T store.Object](t *testing.T, s *store.Store, value T) store.Ref[T] {
	t.Helper()
	ref, err := store.Put(t.Context(), s, value)
	if err != nil {
		t.Fatal(err)
	}
	return ref
}

// guardedWorld has eight fixes in four families, each of which adds a guard to one of the two
// functions it changes, and four pushes: one shrinks a short function, three grow a long one.
func guardedWorld(t *testing.T, s *store.Store, withCuts bool) manifest.Population {
	function := func(start, end int) scoring.Site {
		return scoring.Site{Path: "app.py", Function: "f", StartLine: start, EndLine: end}
	}
	push := func(added, removed int, functions ...scoring.Site) store.Ref[manifest.Case] {
		c := manifest.Case{Changes: []scoring.Change{{Path: "app.py", BasePath: "app.py", Functions: functions}}}
		if withCuts {
			c.Added, c.Removed, c.Cuts = added, removed, []manifest.Cut{{Path: "app.py"}}
			for _, f := range functions {
				c.Cuts[0].Lines = append(c.Cuts[0].Lines, scoring.Lines{Start: f.StartLine, End: f.EndLine})
			}
		}
		return stored(t, s, c)
	}
	p := manifest.Population{Grade: manifest.Draft, Sourcing: stored(t, s, manifest.Sourcing{})}
	for i, family := range []scoring.Family{"xss", "ssrf", "csrf", "xxe", "xss", "ssrf", "csrf", "xxe"} {
		label := scoring.Label{Scope: scoring.Scope{Family: family, Ecosystem: scoring.Python}, Sites: []scoring.Site{function(10, 15)}, FixedSites: []scoring.Site{function(10, 17)}}
		p.Positives = append(p.Positives, manifest.Positive{
			ID: fmt.Sprint("FIX-", i), Labels: []scoring.Label{label}, Candidate: stored(t, s, manifest.Candidate{}),
			Vulnerable: push(1, 3, function(10, 15), function(30, 33)), Fixed: push(3, 1, function(10, 17), function(32, 35)),
		})
	}
	for i, c := range []store.Ref[manifest.Case]{push(0, 1, function(1, 5)), push(2, 0, function(9, 60)), push(3, 0, function(9, 60)), push(30, 0, function(9, 60))} {
		p.Ordinary = append(p.Ordinary, manifest.Ordinary{Commit: manifest.GitID(fmt.Sprint(i)), Ecosystem: scoring.Python, Case: c})
	}
	return p
}

// Stored results are verified against these counts, so even those of the random control may not change.
func TestControlsFollowThePresentation(t *testing.T) {
	const unmeasured = "NOT_MEASURED"
	tests := map[string]struct {
		rules        int
		presentation manifest.Presentation
		withCuts     bool
		// want has hits, false alarms and correct pairs, for each control in turn.
		want []string
	}{
		"undone":       {2, manifest.Undone, true, []string{"8 4 0", "0 1 0", "2 4 1", "8 1 8", "8 3 0"}},
		"fresh":        {2, manifest.Fresh, true, []string{"8 4 0", "0 1 0", "2 4 1", "0 0 0", "8 1 0"}},
		"older cases":  {2, manifest.Undone, false, []string{"8 4 0", "0 1 0", "2 4 1", unmeasured, unmeasured}},
		"older result": {},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			s, err := store.Open(t.Context(), store.Memory(), store.Options{})
			if err != nil {
				t.Fatal(err)
			}
			b, err := evaluate.Load(t.Context(), s, stored(t, s, manifest.Registration{
				Rules: test.rules, Presentation: test.presentation, Grade: manifest.Draft, Population: stored(t, s, guardedWorld(t, s, test.withCuts)),
				Arms: []store.Ref[manifest.Arm]{stored(t, s, manifest.Arm{Name: "never run"})}, Method: scoring.Method{Rolls: 2},
			}))
			if err != nil {
				t.Fatal(err)
			}
			result, err := b.Result(t.Context(), nil, ledger.Basis{})
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, control := range result.Arms[0].Controls {
				if r := control.Rates; r.Recall.Measured() {
					got = append(got, fmt.Sprint(r.Recall.Count, r.FalseAlarms.Count, r.PairCorrectness.Count))
				} else {
					got = append(got, unmeasured)
				}
			}
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Errorf("controls (-want +got):\n%s", diff)
			}
			if overall := result.Arms[0].Scorecard.Overall; (overall.Recall.Of == 8) != (test.rules == 2) {
				t.Errorf("overall = %+v", overall)
			}
		})
	}
}
