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

// CheckFamilies refuses an arm whose family is unknown. An unknown one among its rules is only a doubt,
// since a table of rules may serve several vocabularies, and the first release took any.
func (a *Arm) CheckFamilies(vocabulary scoring.Vocabulary) (doubts []error, _ error) {
	const listed = "assay inspect families lists the built-in ones, and a registration's [families] adds others"
	if family := a.spec.Family; family != "" && !hasFamily(vocabulary, family) {
		return nil, fmt.Errorf("there is no family %q; %s", family, listed)
	}
	builtIn, said := scoring.DefaultVocabulary(), map[scoring.Family]bool{"": true}
	for _, rule := range slices.Sorted(maps.Keys(a.spec.Rules)) {
		for _, family := range a.spec.Rules[rule] {
			if said[family] || hasFamily(vocabulary, family) || hasFamily(builtIn, family) {
				continue
			}
			meant := familyMeant(vocabulary, family)
			if meant != "" && slices.Contains(a.spec.Rules[rule], meant) {
				continue
			}
			said[family] = true
			cure := listed
			if meant != "" {
				cure = fmt.Sprintf("write %q", meant)
			} else if slices.Contains(listSettings, rule) {
				cure = fmt.Sprintf("if %s is meant as a setting, it is not in force: move it above the first table", rule)
			}
			doubts = append(doubts, fmt.Errorf("the rule %q has the unknown family %q, in which no finding is a hit; %s", rule, family, cure))
		}
	}
	return doubts, nil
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
