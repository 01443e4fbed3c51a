package suite

import (
	"cmp"
	"slices"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// outline returns the lock as a population that lacks its sourcing, and all that is read from commits.
func (l Lock) outline() manifest.Population {
	p := manifest.Population{Grade: manifest.Draft, Synthetic: l.Synthetic}
	for _, r := range l.Repositories {
		p.Repositories = append(p.Repositories, r.record())
		for _, fix := range r.Fixes {
			p.Positives = append(p.Positives, fix.outline(r.ID))
		}
		for ecosystem, pushes := range r.Pushes {
			for commit := range pushes {
				p.Ordinary = append(p.Ordinary, manifest.Ordinary{Repository: r.ID, Commit: commit, Ecosystem: ecosystem})
			}
		}
		for _, short := range r.Short {
			p.ShortHistories = append(p.ShortHistories, manifest.ShortHistory{Repository: r.ID, Ecosystem: short.Ecosystem, Wanted: short.Wanted, Drawn: short.Drawn})
		}
	}
	for _, left := range l.LeftOut {
		p.Excluded = append(p.Excluded, manifest.Exclusion(left))
	}
	sortCases(&p)
	return p
}

func sortCases(p *manifest.Population) {
	slices.SortFunc(p.Positives, func(a, b manifest.Positive) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(p.Ordinary, func(a, b manifest.Ordinary) int { return cmp.Compare(a.ID(), b.ID()) })
}

func (f Fix) outline(repository manifest.RepositoryID) manifest.Positive {
	positive := manifest.Positive{ID: f.ID, Advisories: f.advisories(), Repository: repository, Commit: f.Commit, FixedOn: f.FixedOn, Parts: f.Parts}
	for _, family := range sortedSet(f.Families) {
		positive.Labels = append(positive.Labels, scoring.Label{Scope: scoring.Scope{Family: family, Ecosystem: f.Ecosystem}})
	}
	for _, s := range f.Stated {
		positive.Stated = append(positive.Stated, scoring.Site{Path: s.Path, Function: s.Function, StartLine: s.Lines[0], EndLine: s.Lines[1]})
	}
	return positive
}

// outlined is the reverse of [Lock.outline].
func outlined(p manifest.Population, checks map[string]Check) Lock {
	lock := Lock{Synthetic: p.Synthetic, Repositories: make([]Repository, len(p.Repositories))}
	byID := map[manifest.RepositoryID]*Repository{}
	for i, r := range p.Repositories {
		lock.Repositories[i] = Repository{ID: r.ID, FormerNames: r.FormerNames, Tip: r.Tip, Roots: r.Roots, Pushes: map[scoring.Ecosystem]map[manifest.GitID]Check{}}
		byID[r.ID] = &lock.Repositories[i]
	}
	for _, positive := range p.Positives {
		r := byID[positive.Repository]
		r.Fixes = append(r.Fixes, fixOf(positive, checks[positive.ID]))
	}
	for _, push := range p.Ordinary {
		pushes := byID[push.Repository].Pushes
		if pushes[push.Ecosystem] == nil {
			pushes[push.Ecosystem] = map[manifest.GitID]Check{}
		}
		pushes[push.Ecosystem][push.Commit] = checks[push.ID()]
	}
	for _, short := range p.ShortHistories {
		r := byID[short.Repository]
		r.Short = append(r.Short, Short{short.Ecosystem, short.Wanted, short.Drawn})
	}
	for _, exclusion := range p.Excluded {
		lock.LeftOut = append(lock.LeftOut, LeftOut(exclusion))
	}
	return lock
}

func fixOf(p manifest.Positive, check Check) Fix {
	fix := Fix{ID: p.ID, Commit: p.Commit, Parts: p.Parts, FixedOn: p.FixedOn, Check: check}
	if !slices.Equal(p.Advisories, []string{p.ID}) {
		fix.Advisories = p.Advisories
	}
	for _, label := range p.Labels {
		fix.Ecosystem, fix.Families = label.Scope.Ecosystem, append(fix.Families, label.Scope.Family)
	}
	for _, site := range p.Stated {
		fix.Stated = append(fix.Stated, Stated{site.Path, site.Function, [2]int{site.StartLine, site.EndLine}})
	}
	return fix
}
