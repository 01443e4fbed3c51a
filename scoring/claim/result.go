package claim

import "slices"

// maxCount keeps sums of counts far from overflow.
const maxCount = 100_000_000

var (
	allCalls     = []Applicability{Applicable, Inapplicable, UnknownCall, BlockedCall}
	allDecisions = []Decision{Pass, PassWithKnownRisk, Blocked, Incomplete}
)

func (d Decision) known() bool { return slices.Contains(allDecisions, d) }

type namedCount struct {
	key, title string
	count      *int
}

func (r Result) counts() []namedCount {
	return []namedCount{
		{"expected_vulnerable", "Cases expected vulnerable", r.ExpectedVulnerable},
		{"expected_clean", "Cases expected clean", r.ExpectedClean},
		{"true_positives", "Verified true positives", r.TruePositives},
		{"false_positives", "Verified false positives", r.FalsePositives},
		{"false_negatives", "False negatives", r.FalseNegatives},
		{"true_negatives", "Planted false candidates rejected", r.TrueNegatives},
		{"rejected", "All candidates rejected", r.Rejected},
		{"unknown", "Unknown", r.Unknown},
		{"blocked", "Blocked", r.Blocked},
	}
}

func (r Result) missing() []Gap {
	var g gaps
	for _, c := range r.counts() {
		if c.count == nil {
			g.add(c.key, "give the count, even if it is 0")
		} else if *c.count < 0 || *c.count > maxCount {
			g.add(c.key, "%d is not between 0 and %d", *c.count, maxCount)
		}
	}
	if len(g) == 0 {
		r.checkSums(&g)
	}
	g.require("cases", r.Cases, "the name of the set of cases")
	if r.Origin != Real && r.Origin != Synthetic {
		g.add("origin", "give %q or %q; the two are never pooled, so report each apart", Real, Synthetic)
	}
	checkTallies(&g, "calls", r.Calls, allCalls)
	checkTallies(&g, "decisions", r.Decisions, allDecisions)
	if len(r.Decisions) > 0 {
		g.require("evidence_policy", r.EvidencePolicy, "the policy that says which decisions are expected")
	}
	return g
}

// checkSums makes sure that no case has been dropped or counted twice. A false
// positive need not be a planted one, so the clean cases give only a bound.
func (r Result) checkSums(g *gaps) {
	noVerdict := *r.Unknown + *r.Blocked
	openVulnerable := *r.ExpectedVulnerable - *r.TruePositives - *r.FalseNegatives
	openClean := *r.ExpectedClean - *r.TrueNegatives
	switch {
	case *r.ExpectedVulnerable+*r.ExpectedClean == 0:
		g.add("expected_vulnerable", "there are no cases with documented truth; a count of findings is not accuracy")
	case openVulnerable < 0:
		g.add("expected_vulnerable", "it is less than true_positives plus false_negatives")
	case openClean < 0:
		g.add("expected_clean", "it is less than true_negatives")
	case openVulnerable+max(0, openClean-*r.FalsePositives) > noVerdict:
		g.add("unknown", "some cases are in no count; one with no verdict is unknown or blocked")
	case noVerdict > openVulnerable+openClean:
		g.add("unknown", "unknown plus blocked is more than the %d cases that may have no verdict", openVulnerable+openClean)
	}
	if *r.Rejected < *r.TrueNegatives {
		g.add("rejected", "it is less than true_negatives, which it includes")
	}
	if verified := *r.TruePositives + *r.FalsePositives; len(r.Fixes) > verified {
		g.add("fixes", "there are more fixes than the %d verified findings", verified)
	}
}

func checkTallies[T Applicability | Decision](g *gaps, table string, tallies []Tally[T], words []T) {
	for i, tally := range tallies {
		if !slices.Contains(words, tally.Said) {
			g.add(nth(table, i)+".said", "give one of %v", words)
		}
		if !slices.Contains(words, tally.Expected) {
			g.add(nth(table, i)+".expected", "give one of %v", words)
		}
		if tally.Count < 1 || tally.Count > maxCount {
			g.add(nth(table, i)+".count", "give a count between 1 and %d", maxCount)
		}
	}
}
