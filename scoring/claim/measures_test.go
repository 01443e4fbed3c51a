package claim_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/scoring/claim"
)

func TestKnownAnswer(t *testing.T) {
	m := complete(t).Results[0].Measures()
	got := fmt.Sprintf("%.6g %.6g %.6g", m.VerifiedPrecision.Bounds().Low, m.DetectionRecall.Bounds().Low, m.FalsePositiveRejection.Bounds().Low)
	if want := "0.95 1 0.947368"; got != want {
		t.Errorf("precision, recall and rejection = %s, want %s", got, want)
	}
}

func TestSixMeasures(t *testing.T) {
	result := claim.Result{
		ExpectedVulnerable: new(10), TruePositives: new(6), FalseNegatives: new(2), Unknown: new(2),
		ExpectedClean: new(8), TrueNegatives: new(5), FalsePositives: new(1), Blocked: new(2), Rejected: new(50),
		Calls: []claim.Tally[claim.Applicability]{
			{Said: claim.Applicable, Expected: claim.Applicable, Count: 4},
			{Said: claim.Inapplicable, Expected: claim.Inapplicable, Count: 1},
			{Said: claim.Inapplicable, Expected: claim.Applicable, Count: 2},
			{Said: claim.UnknownCall, Expected: claim.UnknownCall, Count: 1},
			{Said: claim.BlockedCall, Expected: claim.BlockedCall, Count: 1},
		},
		Fixes: []claim.Fix{
			{TestFailsBefore: true, TestPassesAfter: true, RetestGood: true},
			{TestPassesAfter: true, RetestGood: true},
			{TestFailsBefore: true, RetestGood: true},
			{TestFailsBefore: true, TestPassesAfter: true},
		},
		Decisions: []claim.Tally[claim.Decision]{
			{Said: claim.Blocked, Expected: claim.Blocked, Count: 2},
			{Said: claim.Pass, Expected: claim.PassWithKnownRisk, Count: 1},
		},
	}
	of := func(count, of int) scoring.Rate { return scoring.Rate{Count: count, Of: of, Rolls: 1} }
	want := claim.Measures{
		VerifiedPrecision: of(6, 7), DetectionRecall: of(6, 10), FalsePositiveRejection: of(5, 8),
		ApplicabilityAccuracy: of(5, 9), RegressionProofRate: of(1, 4), ReleaseGateAccuracy: of(2, 3),
	}
	want.DetectionRecall.Unknown, want.FalsePositiveRejection.Unknown = 2, 2
	if diff := cmp.Diff(want, result.Measures()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestNoEvidenceIsNotMeasured(t *testing.T) {
	for name, result := range map[string]claim.Result{
		"nothing given":   {},
		"half of a ratio": {TruePositives: new(5), ExpectedClean: new(5)},
		"no cases":        {TruePositives: new(0), FalsePositives: new(0), ExpectedVulnerable: new(0), TrueNegatives: new(0), ExpectedClean: new(0)},
		"no verdicts":     {TruePositives: new(0), FalsePositives: new(0), FalseNegatives: new(0), ExpectedVulnerable: new(5), TrueNegatives: new(0), ExpectedClean: new(5), Unknown: new(0), Blocked: new(10)},
	} {
		text, err := json.Marshal(result.Measures())
		if err != nil || strings.Count(string(text), `"NOT_MEASURED"`) != 6 {
			t.Errorf("%s: %s, %v", name, text, err)
		}
	}
}
