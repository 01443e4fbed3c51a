package replay

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/assaybench/assay/scoring"
)

// listSettings are the settings that TOML takes for rules if they come after the line [rules].
var listSettings = []string{"args", "command", "ecosystems", "env", "files", "inputs", "mounts", "stages", "version_command"}

var weaknessID = regexp.MustCompile(`^(?i:cwe[- ]?)?(\d+)$`)

// CheckFamilies refuses an arm that plainly means another family than it names, since its findings would be scored as misses.
// It returns the other unknown families of its rules, which a rule table that serves several vocabularies may well have.
func (a *Arm) CheckFamilies(vocabulary scoring.Vocabulary) (unknown []scoring.Family, _ error) {
	if family := a.spec.Family; family != "" && !hasFamily(vocabulary, family) {
		return nil, fmt.Errorf("there is no family %q; assay inspect families lists the built-in ones, and a registration's [families] adds others", family)
	}
	builtIn := scoring.DefaultVocabulary()
	for _, rule := range slices.Sorted(maps.Keys(a.spec.Rules)) {
		for _, family := range a.spec.Rules[rule] {
			if family == "" || hasFamily(vocabulary, family) || hasFamily(builtIn, family) {
				continue
			}
			if slices.Contains(listSettings, rule) {
				return nil, fmt.Errorf("%s comes after [rules], so it is read as a rule and not as a setting; move it above the first table", rule)
			}
			if meant := familyMeant(vocabulary, family); meant != "" {
				return nil, fmt.Errorf("[rules]: %q has the unknown family %q; write %q", rule, family, meant)
			}
			unknown = append(unknown, family)
		}
	}
	slices.Sort(unknown)
	return slices.Compact(unknown), nil
}

func hasFamily(vocabulary scoring.Vocabulary, family scoring.Family) bool {
	_, known := vocabulary.Families[family]
	return known
}

// familyMeant returns the family of which a name is a CWE or another spelling, if there is one.
func familyMeant(vocabulary scoring.Vocabulary, name scoring.Family) scoring.Family {
	if id := weaknessID.FindStringSubmatch(string(name)); id != nil {
		number, _ := strconv.Atoi(id[1]) // One that is too long is in no family.
		if families := vocabulary.FamiliesOf(scoring.CWE(number)); len(families) > 0 {
			return families[0]
		}
	}
	words := strings.Fields(strings.ReplaceAll(strings.ToLower(string(name)), "_", " "))
	if spelt := scoring.Family(strings.Join(words, "-")); hasFamily(vocabulary, spelt) {
		return spelt
	}
	return ""
}
