package claim

import "github.com/assaybench/assay/scoring"

// An Origin says where cases came from. A [Result] has exactly one, so real
// and synthetic cases are never pooled.
type Origin string

// The origins.
const (
	Real      Origin = "real"
	Synthetic Origin = "synthetic"
)

// An Applicability is a tool's call on whether a check applies to a target.
type Applicability string

// The calls. Unknown and Blocked never count as right.
const (
	Applicable   Applicability = "APPLICABLE"
	Inapplicable Applicability = "NOT_APPLICABLE"
	UnknownCall  Applicability = "UNKNOWN"
	BlockedCall  Applicability = "BLOCKED"
)

// A Decision is a tool's verdict on a release.
type Decision string

// The decisions.
const (
	Pass              Decision = "PASS"
	PassWithKnownRisk Decision = "PASS_WITH_KNOWN_RISK"
	Blocked           Decision = "BLOCKED"
	Incomplete        Decision = "INCOMPLETE"
)

// A Tally counts the times that a tool said one thing where the evidence bore
// out another, or the same.
type Tally[T Applicability | Decision] struct {
	Said     T   `toml:"said"`
	Expected T   `toml:"expected"`
	Count    int `toml:"count"`
}

// A Fix is a verified finding that was then fixed.
type Fix struct {
	TestFailsBefore bool `toml:"test_fails_before"`
	TestPassesAfter bool `toml:"test_passes_after"`
	RetestGood      bool `toml:"retest_good"`
}

// A Result is what a tool that verifies its own candidates did on one set of
// cases. A nil count was not given, and is never read as zero.
type Result struct {
	Cases  Answer `toml:"cases"`
	Origin Origin `toml:"origin"`
	// ExpectedVulnerable counts the defects with documented truth, and
	// ExpectedClean the false candidates that were planted.
	ExpectedVulnerable *int `toml:"expected_vulnerable"`
	ExpectedClean      *int `toml:"expected_clean"`
	// TruePositives and FalsePositives count verified findings.
	TruePositives  *int `toml:"true_positives"`
	FalsePositives *int `toml:"false_positives"`
	FalseNegatives *int `toml:"false_negatives"`
	// TrueNegatives counts the planted false candidates that were rejected.
	TrueNegatives *int `toml:"true_negatives"`
	// Rejected counts every candidate the verifier rejected, planted or not.
	Rejected *int `toml:"rejected"`
	// Unknown and Blocked count cases that got no verdict. They stay in the denominators, as bounds.
	Unknown *int `toml:"unknown"`
	Blocked *int `toml:"blocked"`

	Calls     []Tally[Applicability] `toml:"calls"`
	Fixes     []Fix                  `toml:"fixes"`
	Decisions []Tally[Decision]      `toml:"decisions"`
	// EvidencePolicy names the policy that says which decision is expected.
	EvidencePolicy Answer `toml:"evidence_policy"`
}

// Measures are the six rates of a [Result]. One with no evidence behind it is
// the zero Rate, which prints as NOT_MEASURED.
type Measures struct {
	VerifiedPrecision      scoring.Rate `json:"verified_precision"`
	DetectionRecall        scoring.Rate `json:"detection_recall"`
	FalsePositiveRejection scoring.Rate `json:"false_positive_rejection"`
	ApplicabilityAccuracy  scoring.Rate `json:"applicability_accuracy"`
	RegressionProofRate    scoring.Rate `json:"regression_proof_rate"`
	ReleaseGateAccuracy    scoring.Rate `json:"release_gate_accuracy"`
}

type namedRate struct {
	key, title string
	rate       scoring.Rate
}

func (m Measures) list() []namedRate {
	return []namedRate{
		{"verified_precision", "Verified precision", m.VerifiedPrecision},
		{"detection_recall", "Detection recall", m.DetectionRecall},
		{"false_positive_rejection", "False-positive rejection", m.FalsePositiveRejection},
		{"applicability_accuracy", "Applicability accuracy", m.ApplicabilityAccuracy},
		{"regression_proof_rate", "Regression-proof rate", m.RegressionProofRate},
		{"release_gate_accuracy", "Release-gate accuracy", m.ReleaseGateAccuracy},
	}
}

// Measures computes the six measures.
func (r Result) Measures() Measures {
	m := Measures{
		DetectionRecall:        outOfCases(r.TruePositives, r.FalseNegatives, r.ExpectedVulnerable),
		FalsePositiveRejection: outOfCases(r.TrueNegatives, r.FalsePositives, r.ExpectedClean),
		ApplicabilityAccuracy:  accuracy(r.Calls, func(call Applicability) bool { return call == Applicable || call == Inapplicable }),
		ReleaseGateAccuracy:    accuracy(r.Decisions, Decision.known),
	}
	if r.TruePositives != nil && r.FalsePositives != nil {
		m.VerifiedPrecision = rate(*r.TruePositives, *r.TruePositives+*r.FalsePositives)
	}
	proven := 0
	for _, fix := range r.Fixes {
		if fix.TestFailsBefore && fix.TestPassesAfter && fix.RetestGood {
			proven++
		}
	}
	m.RegressionProofRate = rate(proven, len(r.Fixes))
	return m
}

func rate(count, of int) scoring.Rate {
	if of <= 0 || count < 0 || count > of {
		return scoring.Rate{}
	}
	return scoring.Rate{Count: count, Of: of, Rolls: 1}
}

// outOfCases keeps the cases that are neither right nor wrong as unknown, so
// that they widen the rate and are never taken for either.
func outOfCases(right, wrong, cases *int) scoring.Rate {
	if right == nil || wrong == nil || cases == nil || *right+*wrong == 0 {
		return scoring.Rate{}
	}
	measured := rate(*right, *cases)
	measured.Unknown = max(0, measured.Of-*right-max(0, *wrong))
	return measured
}

func accuracy[T Applicability | Decision](tallies []Tally[T], canBeRight func(T) bool) scoring.Rate {
	right, all := 0, 0
	for _, tally := range tallies {
		all += tally.Count
		if tally.Said == tally.Expected && canBeRight(tally.Said) {
			right += tally.Count
		}
	}
	return rate(right, all)
}
