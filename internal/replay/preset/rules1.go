package preset

import (
	"maps"
	"slices"

	"github.com/assaybench/assay/scoring"
)

// Rules1 returns the rule table that a preset had under rules 1, if it had one. An admission
// that was registered then can be resumed only with the same table, so none of this may change.
func Rules1(name string) (map[string][]scoring.Family, bool) {
	switch name {
	case "bandit":
		return pythonRules.rules("B"), true
	case "ruff":
		return pythonRules.rules("S"), true
	case "eslint":
		return eslintRules.rules("security/detect-"), true
	}
	return nil, false
}

var pythonRules = table{
	"code-injection":    {"102", "307", "612"},
	"command-injection": {"601", "602", "603", "604", "605", "606", "609"},
	"deserialization":   {"301", "302", "506", "614"},
	"hardcoded-secret":  {"105", "106", "107"},
	"path-traversal":    {"202"},
	"race-condition":    {"306"},
	"sql-injection":     {"608", "610", "611"},
	"ssrf":              {"310"},
	"tls-verification":  {"323", "501"},
	"weak-cipher":       {"304", "305", "502", "503", "504", "505", "509"},
	"weak-hash":         {"303", "324"},
	"weak-randomness":   {"311"},
	"xss":               {"308", "701", "702", "703", "704"},
	"xxe":               {"313", "314", "315", "316", "317", "318", "319", "320"},
	"": {
		"101", "103", "104", "108", "110", "112", "113", "201", "312", "321",
		"401", "402", "403", "404", "405", "406", "407", "408", "409", "410", "411", "412", "413", "415",
		"507", "508", "607", "613", "615",
	},
}

var eslintRules = table{
	"code-injection":      {"eval-with-expression", "non-literal-require"},
	"command-injection":   {"child-process"},
	"csrf":                {"no-csrf-before-method-override"},
	"path-traversal":      {"non-literal-fs-filename"},
	"prototype-pollution": {"object-injection"},
	"redos":               {"non-literal-regexp", "unsafe-regex"},
	"weak-randomness":     {"pseudoRandomBytes"},
	"xss":                 {"disable-mustache-escape"},
	"":                    {"bidi-characters", "buffer-noassert", "invisible-characters", "new-buffer", "possible-timing-attacks"},
}

// A table lists the rules of each family. The empty family holds the rules that have none.
type table map[scoring.Family][]string

func (t table) rules(prefix string) map[string][]scoring.Family {
	rules := map[string][]scoring.Family{}
	for _, family := range slices.Sorted(maps.Keys(t)) {
		for _, rule := range t[family] {
			if family == "" {
				rules[prefix+rule] = []scoring.Family{}
			} else {
				rules[prefix+rule] = append(rules[prefix+rule], family)
			}
		}
	}
	return rules
}
