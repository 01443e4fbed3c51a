package advisory

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/scoring"
)

// warnings says how the files may hold less than their reader takes them to.
func warnings(files []content) []error {
	all := slices.Concat(missingPages(files), passedOver(files), unusable(files), sharedFillers(files))
	for _, file := range files {
		all = append(all, file.doubts...)
	}
	return all
}

// isFiller spots what people write, in lower case, for an id that is not yet given: a word, or the likes of CVE-2024-XXXX.
func isFiller(id string) bool {
	return !strings.HasPrefix(id, "ghsa-") && (!strings.ContainsAny(id, "0123456789") || strings.Contains(id, "xxx"))
}

// sharedFillers finds each filler that makes one advisory of fixes in different repositories.
func sharedFillers(files []content) (warnings []error) {
	first, said := map[string]statement{}, map[string]bool{}
	for _, file := range files {
		for _, s := range file.statements {
			id := strings.ToLower(s.ID)
			if !s.isRow() || len(s.Fixes) == 0 || s.Fixes[0].Repository == "" || said[id] || !isFiller(id) {
				continue
			}
			if other, seen := first[id]; !seen {
				first[id] = s
			} else if other.Fixes[0].Repository != s.Fixes[0].Repository {
				said[id] = true
				warnings = append(warnings, fmt.Errorf("%s: the id %.60q is also at %s, in another repository, so the two rows count as one fix "+
					"with the families of both; if they are unrelated, leave their ids blank", s.place, s.ID, other.place))
			}
		}
	}
	return warnings
}

// missingPages takes files whose names differ only in their digits for the pages of one query.
func missingPages(files []content) (warnings []error) {
	series := func(file content) string { return digits.ReplaceAllString(file.name, "") }
	settled := map[string]bool{}
	for _, file := range files {
		settled[series(file)] = settled[series(file)] || file.replied && !file.unfinished
	}
	for _, file := range slices.Backward(files) {
		if file.unfinished && !settled[series(file)] {
			settled[series(file)] = true
			warnings = append(warnings, fmt.Errorf(`%s has a "next_page_token", so it is only one page of the list; `+
				`repeat the query with that as "page_token" until a reply has none, and give every page`, file.name))
		}
	}
	return warnings
}

func passedOver(files []content) []error {
	files = slices.DeleteFunc(slices.Clone(files), func(file content) bool { return file.passedOver == nil })
	if len(files) == 0 {
		return nil
	}
	return []error{fmt.Errorf("passed over %s in no format that Assay reads; the first is %w", plain.Count(len(files), "file"), files[0].passedOver)}
}

// unusable finds the first of each kind of statement that was read, and can lead to no score as it stands.
func unusable(files []content) (warnings []error) {
	builtIn := scoring.DefaultVocabulary().Families
	families, stubs, whole := map[scoring.Family]string{}, map[string]string{}, map[string]bool{}
	for _, file := range slices.Backward(files) {
		for _, s := range slices.Backward(file.statements) {
			for _, family := range s.Families {
				families[family] = s.place
			}
			if s.stub {
				stubs[s.ID] = s.place
			} else {
				whole[s.ID] = true
			}
		}
	}
	for _, family := range slices.Sorted(maps.Keys(families)) {
		if _, known := builtIn[family]; !known {
			warnings = append(warnings, fmt.Errorf("%s: %q is not a built-in family, so only a registration that defines it can score it", families[family], family))
		}
	}
	maps.DeleteFunc(stubs, func(id, _ string) bool { return whole[id] })
	if ids := slices.Sorted(maps.Keys(stubs)); len(ids) > 0 {
		warnings = append(warnings, fmt.Errorf("%s: only an id and a date are given for %s, as in the reply to a batch query; "+
			"fetch each in full, as from api.osv.dev/v1/vulns/%s", stubs[ids[0]], plain.Count(len(ids), "record"), ids[0]))
	}
	return warnings
}
