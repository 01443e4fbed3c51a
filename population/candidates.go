package population

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// A foundFix is a usable commit in a repository.
type foundFix struct {
	repository manifest.RepositoryID
	fixRecord
}

// comparePreference puts first the commit most likely to show a defect as it was reported:
// one on the default branch, that changes a function, and the earliest of those.
func comparePreference(a, b *foundFix) int {
	inFunction := func(f *foundFix) bool {
		return slices.ContainsFunc(f.Sites, func(s manifest.ProposedSite) bool { return s.Site.Function != scoring.Module })
	}
	return cmp.Or(
		count(b.Landed)-count(a.Landed), count(inFunction(b))-count(inFunction(a)), cmp.Compare(a.repository, b.repository),
		cmp.Compare(a.Place, b.Place), cmp.Compare(a.Time, b.Time), cmp.Compare(a.Commit, b.Commit),
	)
}

// A fixIndex finds what was learnt of the commits that advisories name.
type fixIndex struct {
	surveys map[manifest.RepositoryID]*survey
	// original maps a commit to the preferred one of those that make the same change.
	original map[manifest.GitID]*foundFix
}

func indexFixes(surveys []*survey) fixIndex {
	index := fixIndex{surveys: map[manifest.RepositoryID]*survey{}, original: map[manifest.GitID]*foundFix{}}
	var found []*foundFix
	for _, s := range surveys {
		for _, name := range append([]manifest.RepositoryID{s.repository.ID}, s.repository.FormerNames...) {
			index.surveys[name] = s
		}
		for _, record := range s.fixes {
			if record.Obstacle == nil {
				found = append(found, &foundFix{s.repository.ID, record})
			}
		}
	}
	slices.SortFunc(found, comparePreference)
	byPatch := map[[2]string]*foundFix{}
	for _, fix := range found {
		patch := [2]string{string(fix.repository), cmp.Or(fix.PatchID, string(fix.Commit))}
		first := cmp.Or(index.original[fix.Commit], byPatch[patch], fix)
		index.original[fix.Commit], byPatch[patch] = first, cmp.Or(byPatch[patch], first)
	}
	return index
}

// fixesOf returns an advisory's distinct usable fixes, the preferred one first, and why the others are left out.
func (index fixIndex) fixesOf(advisory manifest.Advisory) ([]*foundFix, []manifest.Exclusion) {
	records := make([]fixRecord, len(advisory.Fixes))
	var usable []*foundFix
	for i, fix := range advisory.Fixes {
		if records[i] = index.surveys[fix.Repository].fixes[fix.Commit]; records[i].Obstacle == nil {
			usable = append(usable, index.original[records[i].Commit])
		}
	}
	if len(usable) == 0 {
		return nil, []manifest.Exclusion{noUsableFix(advisory, records)}
	}
	slices.SortFunc(usable, comparePreference)
	best := usable[0]
	usable = slices.DeleteFunc(slices.Compact(usable), func(fix *foundFix) bool { return best.Landed && !fix.Landed })
	var excluded []manifest.Exclusion
	for i, record := range records {
		id := fixID(advisory.ID, cmp.Or(string(record.Commit), advisory.Fixes[i].Commit))
		switch original := index.original[record.Commit]; {
		case record.Obstacle != nil:
			excluded = append(excluded, record.Obstacle.exclusion(id))
		case original.Commit != record.Commit:
			excluded = append(excluded, excludef(manifest.DuplicateFix, "it makes the same change as %s", original.Commit).exclusion(id))
		case !slices.Contains(usable, original):
			excluded = append(excluded, excludef(manifest.DuplicateFix, "it is off the default branch, where %s is the fix", best.Commit).exclusion(id))
		}
	}
	return usable, excluded
}

// noUsableFix excludes a whole advisory. An obstacle that can be lifted gives the reason, since the user can act on it.
func noUsableFix(advisory manifest.Advisory, records []fixRecord) manifest.Exclusion {
	chief := records[max(0, slices.IndexFunc(records, func(r fixRecord) bool { return r.Obstacle.transient() }))].Obstacle
	var details []string
	for _, record := range records {
		details = append(details, record.Obstacle.Detail)
	}
	return manifest.Exclusion{ID: advisory.ID, Reason: chief.Reason, Detail: strings.Join(sortedSet(details), "; ")}
}

func fixID(advisory, commit string) string { return advisory + "@" + commit[:min(len(commit), 12)] }

// propose makes one candidate of each distinct fix. An advisory's preferred fix takes its
// id and comes first. Its other fixes follow as alternatives, of which at most one is ever counted.
func propose(advisories []manifest.Advisory, surveys []*survey, vocabulary scoring.Vocabulary) ([]manifest.Candidate, []manifest.Exclusion) {
	index := indexFixes(surveys)
	preferredBy, alternativeFor := map[*foundFix][]manifest.Advisory{}, map[*foundFix][]manifest.Advisory{}
	var excluded []manifest.Exclusion
	for _, advisory := range advisories {
		fixes, left := index.fixesOf(advisory)
		excluded = append(excluded, left...)
		for i, fix := range fixes {
			if i == 0 {
				preferredBy[fix] = append(preferredBy[fix], advisory)
			} else {
				alternativeFor[fix] = append(alternativeFor[fix], advisory)
			}
		}
	}
	var candidates []manifest.Candidate
	for fix, advisories := range preferredBy {
		candidates = append(candidates, fix.candidate(advisories[0].ID, advisories, vocabulary))
	}
	slices.SortFunc(candidates, func(a, b manifest.Candidate) int { return cmp.Compare(a.ID, b.ID) })
	for _, fix := range slices.SortedFunc(maps.Keys(alternativeFor), comparePreference) {
		advisories := alternativeFor[fix]
		if preferredBy[fix] == nil {
			candidates = append(candidates, fix.candidate(fixID(advisories[0].ID, string(fix.Commit)), advisories, vocabulary))
			continue
		}
		for _, advisory := range advisories {
			o := excludef(manifest.DuplicateFix, "it is counted as the fix of %s", preferredBy[fix][0].ID)
			excluded = append(excluded, o.exclusion(fixID(advisory.ID, string(fix.Commit))))
		}
	}
	return candidates, excluded
}

func (fix *foundFix) candidate(id string, advisories []manifest.Advisory, vocabulary scoring.Vocabulary) manifest.Candidate {
	var families []scoring.Family
	var named, changed []scoring.Ecosystem
	for _, advisory := range advisories {
		families = append(families, advisory.Families...)
		for _, cwe := range advisory.CWEs {
			families = append(families, vocabulary.FamiliesOf(cwe)...)
		}
		if advisory.Ecosystem != "" {
			named = append(named, advisory.Ecosystem)
		}
	}
	for _, site := range fix.Sites {
		changed = append(changed, site.Ecosystem)
	}
	if len(named) == 0 {
		named = changed
	}
	candidate := manifest.Candidate{
		ID: id, Advisories: advisories, Repository: fix.repository, Commit: fix.Commit, Parent: fix.Parent, FixedOn: fix.date(),
		Families: sortedSet(families), Sites: fix.Sites, Patch: fix.Patch,
	}
	if named = sortedSet(named); len(named) == 1 && slices.Contains(changed, named[0]) {
		candidate.Ecosystem = named[0]
	}
	return candidate
}
