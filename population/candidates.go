package population

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// comparePreference puts first the commit most likely to show a defect as it was reported:
// one on the default branch, that changes a function, and the earliest of those.
func comparePreference(a, b *foundFix) int {
	inFunction := func(f *foundFix) bool {
		return slices.ContainsFunc(f.Sites, func(s manifest.ProposedSite) bool { return s.Site.Function != scoring.Module })
	}
	return cmp.Or(
		count(b.Landed)-count(a.Landed), count(inFunction(b))-count(inFunction(a)), cmp.Compare(a.repository.ID, b.repository.ID),
		cmp.Compare(a.Place, b.Place), cmp.Compare(a.Time, b.Time), cmp.Compare(a.Commit, b.Commit),
	)
}

// originals maps each usable fix to the preferred one of those that share a commit with it or make the same change.
type originals map[*foundFix]*foundFix

func findOriginals(leads []*lead) originals {
	var found []*foundFix
	for _, l := range leads {
		found = append(found, l.usable()...)
	}
	// A whole goes before its parts, which other advisories may name alone.
	slices.SortStableFunc(found, func(a, b *foundFix) int { return cmp.Or(len(b.Parts)-len(a.Parts), comparePreference(a, b)) })
	type patch struct {
		repository manifest.RepositoryID
		id         string
	}
	original, byCommit, byPatch := originals{}, map[manifest.GitID]*foundFix{}, map[patch]*foundFix{}
	for _, fix := range found {
		var first *foundFix
		for _, commit := range fix.commits() {
			first = cmp.Or(first, byCommit[commit])
		}
		change := patch{fix.repository.ID, cmp.Or(fix.PatchID, string(fix.Commit))}
		first = cmp.Or(first, byPatch[change], fix)
		original[fix], byPatch[change] = first, cmp.Or(byPatch[change], first)
		for _, commit := range fix.commits() {
			byCommit[commit] = cmp.Or(byCommit[commit], first)
		}
		for _, id := range fix.partPatches {
			part := patch{fix.repository.ID, id}
			byPatch[part] = cmp.Or(byPatch[part], first)
		}
	}
	return original
}

// fixesOf returns an advisory's distinct usable fixes, the preferred one first, and why the others are left out.
func (original originals) fixesOf(l *lead) ([]*foundFix, []manifest.Exclusion) {
	var usable []*foundFix
	for _, fix := range l.usable() {
		usable = append(usable, original[fix])
	}
	if len(usable) == 0 {
		return nil, []manifest.Exclusion{l.noUsableFix()}
	}
	slices.SortFunc(usable, comparePreference)
	best := usable[0]
	usable = slices.DeleteFunc(slices.Compact(usable), func(fix *foundFix) bool { return best.Landed && !fix.Landed })
	var excluded []manifest.Exclusion
	for _, fix := range l.fixes {
		id := fixID(l.advisory.ID, cmp.Or(string(fix.Commit), fix.named.Commit))
		switch {
		case fix.Obstacle != nil:
			excluded = append(excluded, fix.Obstacle.exclusion(id))
		case !slices.Contains(original[fix].commits(), fix.Commit):
			excluded = append(excluded, excludef(manifest.DuplicateFix, "it makes the same change as %s", original[fix].Commit).exclusion(id))
		case !slices.Contains(usable, original[fix]):
			excluded = append(excluded, excludef(manifest.DuplicateFix, "it is off the default branch, where %s is the fix", best.Commit).exclusion(id))
		}
	}
	return usable, excluded
}

// noUsableFix excludes a whole advisory. An obstacle that can be lifted gives the
// reason, since the user can act on it. Failing that, the one that cost it a likely fix does.
func (l *lead) noUsableFix() manifest.Exclusion {
	weight := func(fix *foundFix) int {
		return 4*count(fix.Obstacle.transient()) + 2*count(fix.Obstacle.Reason == manifest.DoubtfulFix) + count(fix.Obstacle.Reason != manifest.ReleaseCommit)
	}
	chief := slices.MaxFunc(l.fixes, func(a, b *foundFix) int { return weight(a) - weight(b) }).Obstacle
	var details []string
	for _, fix := range l.fixes {
		details = append(details, fix.Obstacle.Detail)
	}
	return manifest.Exclusion{ID: l.advisory.ID, Reason: chief.Reason, Detail: strings.Join(sortedSet(details), "; ")}
}

func fixID(advisory, commit string) string { return advisory + "@" + commit[:min(len(commit), 12)] }

// propose makes one candidate of each distinct fix. An advisory's preferred fix takes its
// id and comes first. Its other fixes follow as alternatives, of which at most one is ever counted.
func propose(leads []*lead, vocabulary scoring.Vocabulary) ([]manifest.Candidate, []manifest.Exclusion) {
	original := findOriginals(leads)
	preferredBy, alternativeFor := map[*foundFix][]manifest.Advisory{}, map[*foundFix][]manifest.Advisory{}
	var excluded []manifest.Exclusion
	for _, l := range leads {
		fixes, left := original.fixesOf(l)
		excluded = append(excluded, left...)
		for i, fix := range fixes {
			if i == 0 {
				preferredBy[fix] = append(preferredBy[fix], l.advisory)
			} else {
				alternativeFor[fix] = append(alternativeFor[fix], l.advisory)
			}
		}
	}
	var candidates []manifest.Candidate
	for fix, advisories := range preferredBy {
		for _, alike := range fix.splitByEcosystem(advisories) {
			candidates = append(candidates, fix.candidate(alike[0].ID, alike, vocabulary))
		}
	}
	slices.SortFunc(candidates, func(a, b manifest.Candidate) int { return cmp.Compare(a.ID, b.ID) })
	for _, fix := range slices.SortedFunc(maps.Keys(alternativeFor), comparePreference) {
		advisories := alternativeFor[fix]
		if preferredBy[fix] == nil {
			for _, alike := range fix.splitByEcosystem(advisories) {
				candidates = append(candidates, fix.candidate(fixID(alike[0].ID, string(fix.Commit)), alike, vocabulary))
			}
			continue
		}
		for _, advisory := range advisories {
			o := excludef(manifest.DuplicateFix, "it is counted as the fix of %s", preferredBy[fix][0].ID)
			excluded = append(excluded, o.exclusion(fixID(advisory.ID, string(fix.Commit))))
		}
	}
	return candidates, excluded
}

// splitByEcosystem parts the advisories of a commit that fixes defects in several ecosystems.
// Those that name none go with the first that the commit has sites in.
func (fix *foundFix) splitByEcosystem(advisories []manifest.Advisory) [][]manifest.Advisory {
	var first scoring.Ecosystem
	for _, advisory := range advisories {
		if slices.ContainsFunc(fix.Sites, func(s manifest.ProposedSite) bool { return s.Ecosystem == advisory.Ecosystem }) {
			first = cmp.Or(first, advisory.Ecosystem)
		}
	}
	groups := groupBy(advisories, func(a manifest.Advisory) scoring.Ecosystem { return cmp.Or(a.Ecosystem, first) })
	return slices.SortedFunc(maps.Values(groups), func(a, b []manifest.Advisory) int { return cmp.Compare(a[0].ID, b[0].ID) })
}

func (fix *foundFix) candidate(id string, advisories []manifest.Advisory, vocabulary scoring.Vocabulary) manifest.Candidate {
	var families []scoring.Family
	var named, changed []scoring.Ecosystem
	for _, advisory := range advisories {
		families = append(families, advisory.Families...)
		families = append(families, vocabulary.FamiliesOfList(advisory.CWEs)...)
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
		ID: id, Advisories: advisories, Repository: fix.repository.ID, Commit: fix.Commit, Parent: fix.Parent, FixedOn: fix.date(),
		Parts: fix.Parts, Families: sortedSet(families), Sites: fix.Sites, Patch: fix.Patch,
	}
	if named = sortedSet(named); len(named) == 1 && slices.Contains(changed, named[0]) {
		candidate.Ecosystem = named[0]
	}
	return candidate
}
