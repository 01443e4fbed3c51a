package desk

import (
	"maps"
	"slices"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// A Goal is what the reviews of a population work towards.
type Goal struct {
	Draw       manifest.DrawPolicy
	Bars       []scoring.Bar
	Ecosystems []scoring.Ecosystem
}

// Progress is the most that a freeze could now take. It reads no repository, so
// it cannot know of a history that is too short for its fixes.
type Progress struct {
	Positives int
	// Shortfalls say why the population is still a pilot.
	Shortfalls []string
	Scopes     []ScopeProgress
}

// ScopeProgress is how far one scope is from its gates.
type ScopeProgress struct {
	scoring.Scope
	Pairs int
	// Gated says whether the goal has a bar for the scope, and Feasibility how it stands.
	Gated       bool
	Feasibility scoring.Feasibility
	// Waiting are the candidates proposed for the scope that await this reviewer,
	// and Pending counts those that await only another.
	Waiting []digest.Digest
	Pending int
}

// Awaits reports whether a candidate still needs this person's review.
func Awaits(d assay.Dossier, reviewer manifest.Person) bool {
	_, done := ReviewBy(d, reviewer)
	return !done && d.Exclusion.Reason != manifest.Reserved
}

// Progress weighs the candidates against the goal, as one reviewer sees them.
func (g Goal) Progress(dossiers []assay.Dossier, reviewer manifest.Person) Progress {
	counts := g.counts(dossiers)
	scopes := map[scoring.Scope]*ScopeProgress{}
	of := func(scope scoring.Scope) *ScopeProgress {
		if scopes[scope] == nil {
			scopes[scope] = &ScopeProgress{Scope: scope, Pairs: counts.Pairs(scope)}
		}
		return scopes[scope]
	}
	for _, count := range counts.Scopes {
		of(count.Scope)
	}
	for _, bar := range g.Bars {
		scope := of(bar.Scope)
		scope.Gated, scope.Feasibility = true, bar.Feasibility(scope.Pairs, counts.Ordinary[bar.Ecosystem])
	}
	for _, d := range dossiers {
		if own, done := ReviewBy(d, reviewer); done && d.Exclusion.Reason == manifest.NotReviewed {
			for _, label := range own.Fix.Labels {
				of(label.Scope).Pending++
			}
		} else if Awaits(d, reviewer) && d.Candidate.Ecosystem != "" {
			for _, family := range d.Candidate.Families {
				scope := of(scoring.Scope{Family: family, Ecosystem: d.Candidate.Ecosystem})
				scope.Waiting = append(scope.Waiting, d.Digest)
			}
		}
	}
	progress := Progress{Positives: counts.Positives, Shortfalls: counts.Shortfalls()}
	for _, scope := range slices.SortedFunc(maps.Keys(scopes), scoring.Scope.Compare) {
		progress.Scopes = append(progress.Scopes, *scopes[scope])
	}
	return progress
}

// counts applies the cap on each repository. Which of its fixes the draw keeps is
// not known here, so each scope is given as many as it could get.
func (g Goal) counts(dossiers []assay.Dossier) manifest.Counts {
	type share struct {
		repository manifest.RepositoryID
		scope      scoring.Scope
	}
	taken, pairs := map[share]int{}, map[scoring.Scope]int{}
	fits := func(s share) bool {
		taken[s]++
		return taken[s] <= g.Draw.MaxPositivesPerRepository
	}
	counts := manifest.Counts{Ordinary: map[scoring.Ecosystem]int{}, Ecosystems: g.Ecosystems}
	for _, d := range dossiers {
		if len(d.Labels) > 0 && fits(share{repository: d.Candidate.Repository}) {
			counts.Positives++
			counts.Ordinary[d.Labels[0].Scope.Ecosystem] += g.Draw.OrdinaryPerPositive
		}
		for _, label := range d.Labels {
			if fits(share{d.Candidate.Repository, label.Scope}) {
				pairs[label.Scope]++
			}
		}
	}
	for scope, n := range pairs {
		counts.Scopes = append(counts.Scopes, manifest.ScopeCount{Scope: scope, Pairs: n})
	}
	return counts
}
