package scoring

import (
	"maps"
	"slices"
)

// A Vocabulary maps findings to families.
type Vocabulary struct {
	// Families lists the weaknesses that make up each family.
	Families map[Family][]CWE `json:"families,omitempty"`
	// Rules gives the families of a detector's rules. A rule listed here
	// decides alone, even if it lists no family; otherwise the finding's Family or CWEs do.
	Rules map[string][]Family `json:"rules,omitempty"`
	// Consequences gives, for a family, those that it can lead to or that are
	// broader names for it. A list of weaknesses with both names only the first.
	Consequences map[Family][]Family `json:"consequences,omitempty"`
	// Together gives, for a family, weaknesses that name it when a list has them all.
	Together map[Family][]CWE `json:"together,omitempty"`
	// MaxFamilies is the most that one finding may name. One that names more has
	// not said what it found, and counts in none. Zero sets no limit.
	MaxFamilies int `json:"max_families,omitempty"`
}

// DefaultVocabulary returns a new copy of the built-in families, with no rules.
// They follow MITRE's hierarchy of weaknesses, and no weakness is in two. Broad
// ones, such as CWE-20 (input validation), belong to none.
func DefaultVocabulary() Vocabulary {
	return Vocabulary{Rules: map[string][]Family{}}.WithDefaults()
}

// WithDefaults returns v with the built-in families and their relations if it has
// no families of its own, and with a limit of three to a finding if it has no limit.
func (v Vocabulary) WithDefaults() Vocabulary {
	if len(v.Families) == 0 {
		v.Families = builtInFamilies()
		v.Consequences = builtInConsequences(v.Families)
		// CodeQL, and the data sets labelled with it, wrote this before there was a CWE-1333.
		v.Together = map[Family][]CWE{"redos": {400, 730}}
	}
	if v.MaxFamilies == 0 {
		v.MaxFamilies = 3
	}
	return v
}

func builtInConsequences(families map[Family][]CWE) map[Family][]Family {
	consequences := map[Family][]Family{
		"authentication":       {"access-control"},
		"code-injection":       {"xss"},
		"csrf":                 {"access-control"},
		"deserialization":      {"code-injection", "command-injection"},
		"file-upload":          {"code-injection", "xss"},
		"hardcoded-secret":     {"access-control", "authentication"},
		"header-injection":     {"xss"},
		"insecure-cookie":      {"missing-encryption"},
		"insecure-permissions": {"access-control"},
		"integer-overflow":     {"memory-safety"},
		"open-redirect":        {"xss"},
		"origin-validation":    {"access-control"},
		"prototype-pollution":  {"code-injection", "command-injection", "xss"},
		"resource-exhaustion":  {"denial-of-service"},
		"temporary-file":       {"insecure-permissions"},
		"tls-verification":     {"authentication", "missing-encryption"},
		"xxe":                  {"path-traversal", "ssrf"},
	}
	// These say what harm is done, or what is missing, whatever the defect.
	general := []Family{"denial-of-service", "information-exposure", "output-encoding", "resource-exhaustion"}
	for family := range families {
		if !slices.Contains(general, family) {
			consequences[family] = append(consequences[family], general...)
		}
	}
	return consequences
}

// FamiliesOf returns the families that include a weakness, sorted.
func (v Vocabulary) FamiliesOf(cwe CWE) []Family {
	var families []Family
	for family, cwes := range v.Families {
		if slices.Contains(cwes, cwe) {
			families = append(families, family)
		}
	}
	slices.Sort(families)
	return families
}

// FamiliesOfList returns the families that one advisory's or one finding's
// weaknesses name, sorted. Such a list often gives a defect with all it can lead
// to, so a family that is a consequence of another in the list is left out:
// CWE-78, 79, 94, 400 and 915 name prototype pollution alone.
func (v Vocabulary) FamiliesOfList(cwes []CWE) []Family {
	listed := map[Family]bool{}
	for _, cwe := range cwes {
		for _, family := range v.FamiliesOf(cwe) {
			listed[family] = true
		}
	}
	for family, all := range v.Together {
		if _, known := v.Families[family]; known && len(all) > 0 && !slices.ContainsFunc(all, func(c CWE) bool { return !slices.Contains(cwes, c) }) {
			listed[family] = true
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(listed)), func(family Family) bool {
		for cause := range listed {
			// Two families that lead to each other both stay.
			if slices.Contains(v.Consequences[cause], family) && !slices.Contains(v.Consequences[family], cause) {
				return true
			}
		}
		return false
	})
}

// Classify returns the families of a finding, sorted. It has none if it is [Vocabulary.Vague].
func (v Vocabulary) Classify(f Finding) []Family { return v.classify(&f).families }

// Vague reports whether a finding names more families than MaxFamilies allows.
func (v Vocabulary) Vague(f Finding) bool { return v.classify(&f).vague }

type classified struct {
	finding  *Finding
	families []Family
	vague    bool
}

func (v Vocabulary) classify(f *Finding) classified {
	families, listed := v.Rules[f.Rule]
	named := 1
	switch _, known := v.Families[f.Family]; {
	case listed:
		families = slices.Compact(slices.Sorted(slices.Values(families)))
		named = len(families)
	case known && f.Family != "":
		families = []Family{f.Family}
	default:
		families = v.FamiliesOfList(f.CWEs)
		// It is no fault of a finding if families overlap at its one weakness.
		named = min(len(families), len(f.CWEs))
	}
	if v.MaxFamilies > 0 && named > v.MaxFamilies {
		return classified{finding: f, vague: true}
	}
	return classified{finding: f, families: families}
}

// A classifier remembers what a Vocabulary made of each rule, whose findings nearly always have the same tags.
type classifier struct {
	Vocabulary
	latest map[string]classified
}

// families returns a list that the caller must not change.
func (c *classifier) families(f *Finding) (families []Family, vague bool) {
	known, seen := c.latest[f.Rule]
	if !seen || !sameTags(known.finding, f) {
		known = c.classify(f)
		c.latest[f.Rule] = known
	}
	return known.families, known.vague
}

func sameTags(a, b *Finding) bool { return a.Family == b.Family && slices.Equal(a.CWEs, b.CWEs) }
