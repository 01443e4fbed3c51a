package scoring_test

import (
	"fmt"
	"log"

	"github.com/assaybench/assay/scoring"
)

func Example() {
	scope := scoring.Scope{Family: "sql-injection", Ecosystem: scoring.Python}
	site := []scoring.Site{{Path: "app.py", Function: "search", StartLine: 10, EndLine: 20}}
	finding := scoring.Finding{Rule: "raw-query", Path: "app.py", Line: 12, CWEs: []scoring.CWE{89}}
	found := scoring.Observation{Completed: true, Findings: []scoring.Finding{finding}}
	clean := scoring.Observation{Completed: true}
	crashed := scoring.Observation{}

	var evidence scoring.Evidence
	for i, vulnerable := range []scoring.Observation{found, found, found, clean, crashed} {
		evidence.Pairs = append(evidence.Pairs, scoring.Pair{
			ID:         fmt.Sprint("fix-", i),
			Labels:     []scoring.Label{{Scope: scope, Sites: site, FixedSites: site}},
			Changes:    []scoring.Change{{Path: "app.py", Functions: site}},
			Vulnerable: []scoring.Observation{vulnerable},
			Fixed:      []scoring.Observation{clean},
		})
	}
	card, err := scoring.Score(scoring.Method{}, evidence)
	if err != nil {
		log.Fatal(err)
	}
	score, _ := card.Scope(scope)
	fmt.Println("recall:", score.Recall)
	fmt.Println("false alarms:", score.FalseAlarms)
	fmt.Println("misses:", score.Misses())
	// Output:
	// recall: 60.0% to 80.0% [23.1%, 96.4%] (3/5, 1 unknown)
	// false alarms: NOT_MEASURED
	// misses: map[nothing-flagged:1]
}

func ExampleBar_Feasibility() {
	gate := scoring.Gate{Measure: scoring.Recall, Threshold: scoring.Ratio{Num: 9, Den: 10}}
	bar := scoring.Bar{Gates: []scoring.Gate{gate}}
	fmt.Println(bar.Feasibility(30, 600).Reasons[0])
	fmt.Printf("with 35, a detector of recall 0.95 passes %.0f%% of the time\n", 100*gate.Chance(35, 700, scoring.Quality{Recall: 0.95}))
	// Output:
	// recall lower limit ≥ 0.9 needs 35 or more pairs, and the scope has 30
	// with 35, a detector of recall 0.95 passes 17% of the time
}

func ExampleGate_Passes() {
	gate := scoring.Gate{Measure: scoring.Recall, Threshold: scoring.Ratio{Num: 9, Den: 10}}
	recall := scoring.Rate{Count: 38, Of: 40}
	fmt.Println(recall, gate.Passes(recall))
	// Output: 95.0% [83.5%, 98.6%] (38/40) false
}

// rolled returns evidence of a fix for each pattern, in which "x" is a roll that found the defect.
func rolled(patterns ...string) scoring.Evidence {
	scope := scoring.Scope{Family: "xss", Ecosystem: scoring.JavaScript}
	site := []scoring.Site{{Path: "page.js", Function: "render", StartLine: 1, EndLine: 9}}
	var evidence scoring.Evidence
	for i, pattern := range patterns {
		pair := scoring.Pair{
			ID:      fmt.Sprint("fix-", i),
			Labels:  []scoring.Label{{Scope: scope, Sites: site, FixedSites: site}},
			Changes: []scoring.Change{{Path: "page.js", Functions: site}},
		}
		for _, roll := range pattern {
			said := scoring.Observation{Completed: true}
			pair.Fixed = append(pair.Fixed, said)
			if roll == 'x' {
				said.Findings = []scoring.Finding{{Rule: "raw-html", Path: "page.js", Line: 4, CWEs: []scoring.CWE{79}}}
			}
			pair.Vulnerable = append(pair.Vulnerable, said)
		}
		evidence.Pairs = append(evidence.Pairs, pair)
	}
	return evidence
}

// A detector that answers differently each time is run three times on each case.
func ExampleScore_rolls() {
	card, err := scoring.Score(scoring.Method{Rolls: 3}, rolled("xxx", "xxx", "x-x", "--x"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("one roll: ", card.Scopes[0].OneRoll)
	fmt.Println("any roll: ", card.Scopes[0].AnyRoll)
	fmt.Println("all rolls:", card.Scopes[0].AllRolls)
	// Output:
	// one roll:  75.0% [30.1%, 95.4%] (9/12 over 4 cases)
	// any roll:  100.0% [51.0%, 100.0%] (4/4)
	// all rolls: 50.0% [15.0%, 85.0%] (2/4)
}

func ExampleCompare() {
	before, err := scoring.Score(scoring.Method{}, rolled("x", "x", "-", "-", "-", "-"))
	if err != nil {
		log.Fatal(err)
	}
	after, err := scoring.Score(scoring.Method{}, rolled("x", "-", "x", "x", "x", "-"))
	if err != nil {
		log.Fatal(err)
	}
	comparison, err := scoring.Compare(before, after)
	if err != nil {
		log.Fatal(err)
	}
	recall := comparison.Scopes[0].Recall
	fmt.Println("gained", recall.Gained, "lost", recall.Lost)
	fmt.Printf("difference %+.2f %s, p = %.3f\n", recall.Difference(), recall.Interval(), recall.P())
	// Output:
	// gained [fix-2 fix-3 fix-4] lost [fix-1]
	// difference +0.33 [-32.5%, 82.5%], p = 0.625
}
