package scoring_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/scoring"
)

var (
	sqlPython = scoring.Scope{Family: "sql-injection", Ecosystem: scoring.Python}
	xssPython = scoring.Scope{Family: "xss", Ecosystem: scoring.Python}
	sqlScript = scoring.Scope{Family: "sql-injection", Ecosystem: scoring.JavaScript}

	// Every push changes line 15 of handler, and helper. The defect is in handler, which the fix moves.
	handler = scoring.Site{Path: "app.py", Function: "handler", StartLine: 10, EndLine: 20}
	helper  = scoring.Site{Path: "app.py", Function: "helper", StartLine: 30, EndLine: 40}
	moved   = scoring.Site{Path: "app.py", Function: "handler", StartLine: 110, EndLine: 125}
	changes = []scoring.Change{{
		Path: "app.py", BasePath: "app.py",
		Lines: []scoring.Lines{{Start: 15, End: 15}}, Functions: []scoring.Site{handler, helper},
	}}

	crashed scoring.Observation
	quiet   = saw()
	flagged = saw(sql(12))
)

func sql(line int) scoring.Finding {
	return scoring.Finding{Rule: "sql", Path: "app.py", Line: line, CWEs: []scoring.CWE{89}}
}

func xss(line int) scoring.Finding {
	return scoring.Finding{Rule: "xss", Path: "app.py", Line: line, CWEs: []scoring.CWE{79}}
}

func saw(findings ...scoring.Finding) scoring.Observation {
	return scoring.Observation{Completed: true, Findings: findings}
}

func label(scope scoring.Scope) scoring.Label {
	return scoring.Label{Scope: scope, Sites: []scoring.Site{handler}, FixedSites: []scoring.Site{moved}}
}

// pair is quiet once fixed, in as many rolls as it has vulnerable ones.
func pair(id string, vulnerable ...scoring.Observation) scoring.Pair {
	p := scoring.Pair{ID: id, Labels: []scoring.Label{label(sqlPython)}, Changes: changes, Vulnerable: vulnerable}
	for range vulnerable {
		p.Fixed = append(p.Fixed, quiet)
	}
	return p
}

func push(id string, rolls ...scoring.Observation) scoring.Push {
	return scoring.Push{ID: id, Ecosystem: scoring.Python, Changes: changes, Rolls: rolls}
}

func pairs(prefix string, n int, vulnerable ...scoring.Observation) (list []scoring.Pair) {
	for i := range n {
		list = append(list, pair(fmt.Sprint(prefix, i), vulnerable...))
	}
	return list
}

func pushes(prefix string, n int, rolls ...scoring.Observation) (list []scoring.Push) {
	for i := range n {
		list = append(list, push(fmt.Sprint(prefix, i), rolls...))
	}
	return list
}

func only(p scoring.Pair) scoring.Evidence { return scoring.Evidence{Pairs: []scoring.Pair{p}} }

func card(t testing.TB, method scoring.Method, evidence scoring.Evidence) scoring.Scorecard {
	t.Helper()
	c, err := scoring.Score(method, evidence)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func scoreSQL(t testing.TB, method scoring.Method, evidence scoring.Evidence) scoring.ScopeScore {
	t.Helper()
	method.Scopes = []scoring.Scope{sqlPython}
	return card(t, method, evidence).Scopes[0]
}

func rate(count, of int) scoring.Rate { return scoring.Rate{Count: count, Of: of, Rolls: 1} }

func ratio(t testing.TB, text string) scoring.Ratio {
	t.Helper()
	r, err := scoring.ParseRatio(text)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func equal[T any](t testing.TB, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func near(t testing.TB, what string, want, got, tolerance float64) {
	t.Helper()
	if !(math.Abs(want-got) <= tolerance) {
		t.Errorf("%s = %.7f, want %.7f", what, got, want)
	}
}
