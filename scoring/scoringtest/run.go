package scoringtest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/scoring"
)

// A Floor lets a detector make some mistakes of one kind. It holds for each
// name apart, and is compared with the plain fraction, since fixtures are not a sample.
type Floor struct {
	measure scoring.Measure
	least   float64
}

// MinRecall allows misses while recall is at least this fraction of 1.
func MinRecall(least float64) Floor { return Floor{scoring.Recall, least} }

// MinPrecision allows spurious findings while precision is at least this fraction of 1.
func MinPrecision(least float64) Floor { return Floor{scoring.Precision, least} }

// Run measures a detector and fails the test for each miss and each spurious
// finding that no floor allows. It also fails if the detector returns an error,
// if no label expects a finding, or if a label is misspelt.
func Run(t testing.TB, suite Suite, detector Detector, floors ...Floor) []Score {
	t.Helper()
	least := map[scoring.Measure]float64{}
	for _, floor := range floors {
		if inRange := floor.least >= 0 && floor.least <= 1; !inRange {
			t.Fatalf("the floor for %s is %v; give a fraction from 0 to 1", floor.measure, floor.least)
		}
		least[floor.measure] = floor.least
	}
	scores, err := Measure(t.Context(), suite, detector)
	if err != nil {
		t.Fatalf("%v", err)
	}
	if suite.notice != "" {
		t.Logf("these cases are %s", suite.notice)
	}
	if scores[0].vague {
		t.Logf("a finding is tagged for many unrelated families, which names no defect; give its rule a family with Suite.With")
	}
	for _, s := range scores {
		t.Logf("%s: recall %v; false alarms %v; precision %v", s.Name, s.Recall, s.FalseAlarms, s.Precision)
		if s.unjudged > 0 {
			t.Logf("%s: flagged lines with no label, which are not judged: %d", s.Name, s.unjudged)
		}
		if len(s.mended) > 0 {
			t.Logf("%s: no longer faulty, so the todo can go: %s", s.Name, strings.Join(s.mended, ", "))
		}
		if faults := s.faults(least); len(faults) > 0 {
			t.Errorf("%s: %s\nflagged (-missed +spurious):\n%s", s.Name, strings.Join(faults, "; "), cmp.Diff(s.want, s.got))
		}
	}
	return scores
}

func (s Score) faults(least map[scoring.Measure]float64) []string {
	var faults []string
	check := func(measure scoring.Measure, rate scoring.Rate, kind string, mistakes []string) {
		floor, lenient := least[measure]
		listed := kind + " " + strings.Join(mistakes, ", ")
		switch {
		case !lenient && len(mistakes) > 0:
			faults = append(faults, listed)
		case lenient && rate.Measured() && rate.Bounds().Low < floor:
			if len(mistakes) == 0 {
				listed = "from known faults alone"
			}
			faults = append(faults, fmt.Sprintf("%s is %d/%d, under the floor of %v (%s)", measure, rate.Count, rate.Of, floor, listed))
		}
	}
	check(scoring.Recall, s.Recall, "missed", s.Missed)
	check(scoring.Precision, s.Precision, "spurious", s.Spurious)
	return faults
}
