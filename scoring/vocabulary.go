package scoring

import "slices"

// A Vocabulary maps findings to families.
type Vocabulary struct {
	// Families lists the weaknesses that make up each family.
	Families map[Family][]CWE `json:"families,omitempty"`
	// Rules gives the families of a detector's rules. A rule listed here
	// decides alone, even if it lists no family; otherwise the finding's CWEs do.
	Rules map[string][]Family `json:"rules,omitempty"`
}

// DefaultVocabulary returns a new copy of the built-in families, with no rules.
// Broad weaknesses such as CWE-20 (input validation) belong to none.
func DefaultVocabulary() Vocabulary {
	return Vocabulary{
		Families: map[Family][]CWE{
			"access-control":      {284, 285, 639, 862, 863},
			"authentication":      {287, 306},
			"code-injection":      {94, 95, 96, 1336},
			"command-injection":   {77, 78, 88},
			"csrf":                {352},
			"deserialization":     {502},
			"hardcoded-secret":    {259, 321, 798},
			"insecure-cookie":     {614, 1004},
			"ldap-injection":      {90},
			"open-redirect":       {601},
			"path-traversal":      {22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 73},
			"prototype-pollution": {915, 1321},
			"race-condition":      {362, 367},
			"redos":               {400, 730, 1333},
			"sql-injection":       {89, 564},
			"ssrf":                {918},
			"tls-verification":    {295, 297},
			"trust-boundary":      {501},
			"weak-cipher":         {326, 327},
			"weak-hash":           {328, 916},
			"weak-randomness":     {330, 338},
			"xpath-injection":     {643},
			"xss":                 {79, 80, 81, 82, 83, 84, 85, 86, 87},
			"xxe":                 {611, 776, 827},
		},
		Rules: map[string][]Family{},
	}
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

// Classify returns the families of a finding, sorted.
func (v Vocabulary) Classify(f Finding) []Family {
	families, listed := v.Rules[f.Rule]
	families = slices.Clone(families)
	if !listed {
		for _, cwe := range f.CWEs {
			families = append(families, v.FamiliesOf(cwe)...)
		}
	}
	slices.Sort(families)
	return slices.Compact(families)
}

// A classifier is a Vocabulary indexed for a million look-ups.
type classifier struct {
	rules map[string][]Family
	cwes  map[CWE][]Family
}

func newClassifier(v Vocabulary) classifier {
	c := classifier{rules: v.Rules, cwes: map[CWE][]Family{}}
	for family, cwes := range v.Families {
		for _, cwe := range cwes {
			c.cwes[cwe] = append(c.cwes[cwe], family)
		}
	}
	return c
}

// families may repeat a family, in any order. The caller must not change the result.
func (c *classifier) families(f *Finding) []Family {
	if families, listed := c.rules[f.Rule]; listed {
		return families
	}
	if len(f.CWEs) == 1 {
		return c.cwes[f.CWEs[0]]
	}
	var families []Family
	for _, cwe := range f.CWEs {
		families = append(families, c.cwes[cwe]...)
	}
	return families
}
