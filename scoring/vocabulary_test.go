package scoring_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/assaybench/assay/scoring"
)

func TestEachWeaknessHasOneFamilyAndOldNamesStay(t *testing.T) {
	v := scoring.DefaultVocabulary()
	for family, cwes := range v.Families {
		for _, cwe := range cwes {
			equal(t, fmt.Sprint("CWE-", cwe), []scoring.Family{family}, v.FamiliesOfList([]scoring.CWE{cwe}))
		}
	}
	for cause, consequences := range v.Consequences {
		for _, family := range append(consequences, cause) {
			if len(v.Families[family]) == 0 {
				t.Errorf("the consequences name %q, which is no family", family)
			}
		}
	}
	for name := range strings.FieldsSeq(`access-control authentication code-injection command-injection csrf deserialization
		hardcoded-secret insecure-cookie ldap-injection open-redirect path-traversal prototype-pollution race-condition redos sql-injection
		ssrf tls-verification trust-boundary weak-cipher weak-hash weak-randomness xpath-injection xss xxe`) {
		if len(v.Families[scoring.Family(name)]) == 0 {
			t.Errorf("the family %s is gone", name)
		}
	}
}

func TestAListOfConsequencesNamesItsCause(t *testing.T) {
	tests := map[string][][]scoring.CWE{
		"[prototype-pollution]":  {{78, 79, 94, 400, 915}, {78, 79, 94, 400, 471, 915}, {1321, 94, 20}, {471}},
		"[code-injection]":       {{79, 94, 116}, {94, 95, 79, 116}, {74, 94}, {917}},
		"[xss]":                  {{79, 116}, {20, 80, 116}},
		"[open-redirect]":        {{79, 116, 601}},
		"[redos]":                {{400, 730}, {1333, 730, 400}, {20, 400, 730}},
		"[resource-exhaustion]":  {{400}, {770}, {404, 730}, {400, 770}, {674}},
		"[denial-of-service]":    {{730}, {248, 730}},
		"[path-traversal]":       {{22, 23, 36, 73, 99}, {22, 200}},
		"[xxe]":                  {{776, 400}, {611, 918}},
		"[link-following]":       {{59}, {61}},
		"[output-encoding]":      {{20, 116}},
		"[temporary-file]":       {{377}, {379, 732}},
		"[insecure-permissions]": {{732}, {276, 284}},
		"[sql-injection xss]":    {{79, 89}},
		"[]":                     {{20}, {74}, {}},
	}
	v := scoring.DefaultVocabulary()
	for want, lists := range tests {
		for _, cwes := range lists {
			equal(t, fmt.Sprint(cwes), want, fmt.Sprint(v.FamiliesOfList(cwes)))
			slices.Reverse(cwes)
			equal(t, fmt.Sprint("a finding with ", cwes), want, fmt.Sprint(v.Classify(scoring.Finding{CWEs: cwes})))
		}
	}
}

func TestAFindingTaggedForManyFamiliesCountsInNone(t *testing.T) {
	wide := sql(12)
	wide.CWEs = []scoring.CWE{22, 89, 352, 918}
	evidence := scoring.Evidence{Pairs: pairs("p", 1, saw(wide)), Pushes: pushes("o", 1, saw(wide))}
	byRule := scoring.Vocabulary{Rules: map[string][]scoring.Family{"sql": {"csrf", "sql-injection", "ssrf", "xss"}}}
	for _, v := range []scoring.Vocabulary{{}, byRule} {
		c := card(t, scoring.Method{Vocabulary: v}, evidence)
		equal(t, "hits, alarms and vague findings", []int{0, 0, 2}, []int{c.Scopes[0].Recall.Count, c.Scopes[0].FalseAlarms.Count, c.Coverage.Vague})
	}
	overlapping := scoring.Vocabulary{Families: map[scoring.Family][]scoring.CWE{"a": {89}, "b": {89}, "c": {89}, "d": {89}}}.WithDefaults()
	equal(t, "families that share one weakness", 4, len(overlapping.Classify(sql(12))))
	// A stored method spells out its families, and one with no limit keeps its meaning.
	stored := scoring.Method{Vocabulary: scoring.Vocabulary{Families: scoring.DefaultVocabulary().Families}}
	equal(t, "recall with no limit", rate(1, 1), scoreSQL(t, stored, evidence).Recall)
}

func TestARuleThenAFamilyThenWeaknessesDecide(t *testing.T) {
	named := func(rule string, family scoring.Family) scoring.Finding {
		return scoring.Finding{Rule: rule, Family: family, Path: "app.py", Line: 12, CWEs: []scoring.CWE{79}}
	}
	method := scoring.Method{Vocabulary: scoring.Vocabulary{Rules: map[string][]scoring.Family{"muted": nil}}}
	evidence := scoring.Evidence{Pairs: []scoring.Pair{
		pair("a", saw(named("r", "sql-injection"))), pair("b", saw(named("r", "nonsense"))), pair("c", saw(named("muted", "sql-injection"))),
	}}
	equal(t, "recall", rate(1, 3), scoreSQL(t, method, evidence).Recall)
	equal(t, "an unknown family", []scoring.Family{"xss"}, scoring.DefaultVocabulary().Classify(named("r", "nonsense")))
}
