package scoring_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/assaybench/assay/scoring"
)

func TestWilsonKnownAnswers(t *testing.T) {
	// The first four are from Newcombe (1998), Statistics in Medicine 17:857.
	for _, tc := range []struct {
		rate                 scoring.Rate
		low, high, tolerance float64
	}{
		{rate(81, 263), 0.2553, 0.3662, 5e-5},
		{rate(15, 148), 0.0624, 0.1605, 5e-5},
		{rate(0, 20), 0, 0.1611, 5e-5},
		{rate(1, 29), 0.0061, 0.1718, 5e-5},
		{rate(35, 35), 0.901099, 1, 5e-7},
		{rate(34, 34), 0.898485, 1, 5e-7},
		{rate(0, 800), 0, 0.004779, 5e-7},
		{rate(38, 40), 0.834961, 0.986179, 5e-7},
		{scoring.Rate{Count: 44, Of: 17, Rolls: 3}, 0.633723, 0.958047, 5e-7},
	} {
		near(t, tc.rate.String()+" low", tc.low, tc.rate.Interval().Low, tc.tolerance)
		near(t, tc.rate.String()+" high", tc.high, tc.rate.Interval().High, tc.tolerance)
	}
}

func TestRateShowsItsCaveats(t *testing.T) {
	for want, r := range map[string]scoring.Rate{
		"95.0% [83.5%, 98.6%] (38/40)":                    rate(38, 40),
		"86.3% [63.4%, 95.8%] (44/51 over 17 cases)":      {Count: 44, Of: 17, Rolls: 3},
		"50.0% to 70.0% [23.7%, 89.2%] (5/10, 2 unknown)": {Count: 5, Of: 10, Unknown: 2},
		"<0.1% [<0.1%, 0.1%] (1/10000)":                   rate(1, 10000),
		"NOT_MEASURED":                                    {},
		"NOT_MEASURED (4 of 4 unknown)":                   {Of: 4, Unknown: 4},
	} {
		equal(t, "String", want, r.String())
	}
}

func TestFewerThanThreeCasesShowCountsOnly(t *testing.T) {
	two := scoring.Rate{Count: 6, Of: 2, Rolls: 3}
	equal(t, "text", "6/6 over 2 cases (too few for a rate)", two.String())
	data, _ := json.Marshal(two)
	equal(t, "JSON", `{"count":6,"of":2,"unknown":0,"rolls":3}`, string(data))
	if data, _ = json.Marshal(rate(3, 3)); !strings.Contains(string(data), `"low":0.438`) {
		t.Errorf("three cases have no limits: %s", data)
	}
	if (scoring.Gate{Measure: scoring.Recall, Threshold: ratio(t, "0.1"), PointEstimate: true}).Passes(two) {
		t.Error("two cases passed a gate")
	}
}

func oneOfFewPairs(of int) scoring.Rate {
	r := rate(1, of)
	r.FewPairs = true
	return r
}

func TestPrecisionNeedsThreePairsAndThreeFlaggedCases(t *testing.T) {
	evidence := scoring.Evidence{Pairs: []scoring.Pair{pair("a", flagged), pair("b", flagged)}, Pushes: pushes("o", 5, flagged)}
	precision := scoreSQL(t, scoring.Method{}, evidence).Precision
	equal(t, "two pairs", "2/7 (too few for a rate)", precision.String())
	if data, _ := json.Marshal(precision); strings.Contains(string(data), "low") {
		t.Errorf("two pairs have limits: %s", data)
	}
	evidence.Pairs = append(evidence.Pairs, pair("c", quiet))
	equal(t, "three pairs", false, scoreSQL(t, scoring.Method{}, evidence).Precision.CountsOnly())
	equal(t, "one flagged, forty unknown", true, scoring.Rate{Of: 41, Unknown: 40, UnknownAlarms: 40}.CountsOnly())
}

func TestRateJSON(t *testing.T) {
	data, _ := json.Marshal(scoring.Rate{})
	equal(t, "no evidence", `"NOT_MEASURED"`, string(data))
	for _, want := range []scoring.Rate{{}, rate(1, 2), {Count: 4, Of: 11, Unknown: 3, Rolls: 1, UnknownHits: 1, UnknownAlarms: 2, Pooled: 3}} {
		data, _ := json.Marshal(want)
		got := rate(9, 9)
		if err := json.Unmarshal(data, &got); err != nil {
			t.Fatal(err)
		}
		equal(t, "round trip", want, got)
	}
	for _, bad := range []string{`"0"`, `0.5`, `{"count":4,"of":3}`, `{"count":-1,"of":3}`} {
		if json.Unmarshal([]byte(bad), new(scoring.Rate)) == nil {
			t.Errorf("%s was read as a rate", bad)
		}
	}
}

func TestParseRatio(t *testing.T) {
	for _, text := range []string{"0.9", ".9", "0.900", "9/10", "090/100", " 90 % ", "90.0%"} {
		equal(t, text, scoring.Ratio{Num: 9, Den: 10}, ratio(t, text))
	}
	for _, text := range []string{"0", "1", "1/3", "0.001"} {
		equal(t, "String", text, ratio(t, text).String())
	}
	for _, text := range []string{"", "90", "1.01", "-0.1", "1/0", "0/0", "0,9", "1e-1", "NaN", "0x1", "9/10%", "0.000000000000000001%"} {
		if r, err := scoring.ParseRatio(text); err == nil {
			t.Errorf("ParseRatio(%q) = %v", text, r)
		}
	}
}

func TestVocabulary(t *testing.T) {
	v := scoring.DefaultVocabulary()
	v.Rules["B307"], v.Rules["B101"] = []scoring.Family{"code-injection"}, nil
	equal(t, "related weakness", []scoring.Family{"path-traversal"}, v.FamiliesOf(36))
	for rule, want := range map[string][]scoring.Family{"B307": {"code-injection"}, "B101": nil, "other": {"command-injection", "xss"}} {
		finding := sql(12)
		finding.Rule, finding.CWEs = rule, []scoring.CWE{79, 78, 77}
		equal(t, rule, want, v.Classify(finding))
		p := pair("p", saw(finding))
		p.Labels[0].Scope = xssPython
		equal(t, rule+" hits", len(want)/2, card(t, scoring.Method{Vocabulary: v}, only(p)).Scopes[0].Recall.Count)
	}
}
