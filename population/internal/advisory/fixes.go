package advisory

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/assaybench/assay/manifest"
)

// maxFixes bounds the work of comparing one advisory's fixes with each other.
const maxFixes = 1000

// mergeFixes returns the fixes that records and rows name, under the rows' names for their repositories.
func mergeFixes(records, rows []statement) ([]manifest.Fix, error) {
	var published, spare []manifest.Fix
	for _, record := range records {
		published, spare = append(published, record.Fixes...), append(spare, record.spareFixes...)
	}
	if !slices.ContainsFunc(published, func(fix manifest.Fix) bool { return !fix.FromVersion }) {
		published = append(published, spare...)
	}
	published = distinctFixes(published)
	if count := len(published) + len(rows); count > maxFixes {
		first := slices.Concat(records, rows)[0]
		return nil, fmt.Errorf("%s: %s has %d fixes and rows; the limit for one advisory is %d", first.place, first.ID, count, maxFixes)
	}
	renamed, err := renames(published, rows)
	if err != nil {
		return nil, err
	}
	var fixes []manifest.Fix
	for _, fix := range published {
		if current, ok := renamed[fix.Repository]; ok {
			fix.Repository, fix.FormerNames = current, []manifest.RepositoryID{fix.Repository}
		}
		fixes = append(fixes, fix)
	}
	known := repositories(fixes)
	for _, row := range rows {
		for _, fix := range row.Fixes {
			if fix.Repository == "" {
				if len(known) != 1 {
					return nil, fmt.Errorf(`%s: no record of %s settles its repository; give it in a column headed "repository"`, row.place, row.ID)
				}
				fix.Repository = known[0]
			}
			fixes = append(fixes, fix)
		}
	}
	for i, fix := range fixes {
		fixes[i] = withProjectMirror(fix)
	}
	return withoutLonePart(distinctFixes(fixes)), nil
}

// withoutLonePart unmarks a part that is the whole of its fix.
func withoutLonePart(fixes []manifest.Fix) []manifest.Fix {
	isPart := func(fix manifest.Fix) bool { return fix.Part }
	if first := slices.IndexFunc(fixes, isPart); first >= 0 && !slices.ContainsFunc(fixes[first+1:], isPart) {
		fixes[first].Part = false
	}
	return fixes
}

// renames maps the repositories that records name to the names that rows give them.
func renames(published []manifest.Fix, rows []statement) (map[manifest.RepositoryID]manifest.RepositoryID, error) {
	renamed := map[manifest.RepositoryID]manifest.RepositoryID{}
	for _, row := range rows {
		claims, err := row.claims(published)
		if err != nil {
			return nil, err
		}
		for _, claim := range claims {
			if earlier, ok := renamed[claim.old]; ok && earlier != claim.current {
				return nil, fmt.Errorf("%s: this row calls %s %s, and another for %s calls it %s; keep one", row.place, claim.old, claim.current, row.ID, earlier)
			}
			renamed[claim.old] = claim.current
		}
	}
	return renamed, nil
}

type claim struct{ old, current manifest.RepositoryID }

// claims says which published repositories a row speaks of: those with its commit
// or, if it has no commit, the only one there is.
func (s statement) claims(published []manifest.Fix) ([]claim, error) {
	var claims []claim
	for _, own := range s.Fixes {
		for _, fix := range published {
			if own.Repository != "" && sameCommit(own.Commit, fix.Commit) {
				claims = append(claims, claim{fix.Repository, own.Repository})
			}
		}
	}
	if len(s.Fixes) > 0 || s.repository == "" {
		return claims, nil
	}
	switch names := repositories(published); {
	case len(names) == 0 || slices.Contains(names, s.repository):
		return nil, nil
	case len(names) == 1:
		return []claim{{names[0], s.repository}}, nil
	default:
		return nil, fmt.Errorf("%s: %s has fixes in %s, so it is unclear which is now %s; add the commit to this row", s.place, s.ID, names, s.repository)
	}
}

func repositories(fixes []manifest.Fix) []manifest.RepositoryID {
	var names []manifest.RepositoryID
	for _, fix := range fixes {
		names = append(names, fix.Repository)
	}
	return sortedSet(names)
}

// distinctFixes sorts fixes, and folds repeats and abbreviations into the longest spelling.
func distinctFixes(fixes []manifest.Fix) []manifest.Fix {
	slices.SortFunc(fixes, compareFixes)
	distinct := []manifest.Fix{}
	for _, fix := range fixes {
		if last := len(distinct) - 1; last >= 0 && distinct[last].Repository == fix.Repository && sameCommit(distinct[last].Commit, fix.Commit) {
			fix.FormerNames = slices.Concat(fix.FormerNames, distinct[last].FormerNames)
			fix.Part, fix.FromVersion = fix.Part || distinct[last].Part, fix.FromVersion && distinct[last].FromVersion
			distinct = distinct[:last]
		}
		fix.FormerNames = sortedSet(slices.DeleteFunc(fix.FormerNames, func(name manifest.RepositoryID) bool { return name == fix.Repository }))
		if len(fix.FormerNames) == 0 {
			fix.FormerNames = nil
		}
		distinct = append(distinct, fix)
	}
	return distinct
}

func compareFixes(a, b manifest.Fix) int {
	return cmp.Or(cmp.Compare(a.Repository, b.Repository), cmp.Compare(a.Commit, b.Commit))
}
