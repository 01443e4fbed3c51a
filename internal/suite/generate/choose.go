package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/suite"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// A fix is a candidate, and what became of it.
type fix struct {
	Candidate manifest.Candidate `json:"candidate"`
	// Offered are the families that the sources give it.
	Offered    []scoring.Family `json:"offered"`
	Family     scoring.Family   `json:"family"`
	FamilyFrom string           `json:"family_from"`
	Place      place            `json:"place"`

	ref    store.Ref[manifest.Candidate]
	claims []claim
}

// A place says which suites a fix is in, or why it is in neither.
type place string

const (
	inQuick  place = "quick"
	inSample place = "sample"
	inFull   place = "full"

	otherLanguage place = "other-language"
	tooWide       place = "too-wide"
	unlabelled    place = "unlabelled"
	leftOut       place = "left-out"
	overCap       place = "over-cap"
)

func (f *fix) chosen() bool { return f.Place == inQuick || f.Place == inSample || f.Place == inFull }

func (f *fix) scope() scoring.Scope {
	return scoring.Scope{Family: f.Family, Ecosystem: f.Candidate.Ecosystem}
}

func (f *fix) sites() (sites []scoring.Site) {
	for _, proposed := range f.Candidate.Sites {
		if proposed.Ecosystem == f.Candidate.Ecosystem {
			sites = append(sites, proposed.Site)
		}
	}
	return sites
}

// setFamily credits the family to the first source that gives it, or else to the model.
func (f *fix) setFamily(family scoring.Family) {
	f.Family, f.FamilyFrom = family, suite.ModelLabelled
	if i := slices.IndexFunc(f.claims, func(c claim) bool { return slices.Contains(c.families(), family) }); i >= 0 {
		f.FamilyFrom = f.claims[i].source
	}
}

// lot orders fixes at random, and in another order for each seed.
func (f *fix) lot(seed string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(seed+"\n"+f.Candidate.ID)))
}

// choose returns each advisory's preferred fix with its place, in order of id.
func choose(ctx context.Context, s *store.Store, ref store.Ref[manifest.Sourcing], r recipe, p published) ([]*fix, error) {
	sourcing, err := store.Get(ctx, s, ref)
	if err != nil {
		return nil, err
	}
	if err := checkTips(sourcing, r.repositories); err != nil {
		return nil, err
	}
	var fixes []*fix
	unused := maps.Clone(r.labels)
	for _, ref := range sourcing.Candidates {
		candidate, err := store.Get(ctx, s, ref)
		if err != nil {
			return nil, err
		}
		// A store that was kept may still know a repository that the recipe has lost.
		_, listed := r.repositories[candidate.Repository]
		if isAlternative := strings.Contains(candidate.ID, "@"); listed && !isAlternative {
			f := &fix{Candidate: candidate, ref: ref, claims: p.about(candidate)}
			f.Place = f.screen(r)
			fixes = append(fixes, f)
			delete(unused, candidate.ID)
		}
	}
	if len(unused) > 0 {
		return nil, fmt.Errorf("labels.csv has rows for %s, which are not candidates; fetch their commits into the mirrors, or remove the rows", list(maps.Keys(unused)))
	}
	capRepositories(fixes, r)
	markForReading(fixes, r)
	return fixes, nil
}

// screen gives a fix its one family, and says whether it can be used.
func (f *fix) screen(r recipe) place {
	for _, c := range f.claims {
		f.Offered = append(f.Offered, c.families()...)
	}
	f.Offered = slices.Compact(slices.Sorted(slices.Values(f.Offered)))
	switch l, labelled := r.labels[f.Candidate.ID]; {
	case f.Candidate.Ecosystem == "":
		return otherLanguage
	case len(f.sites()) > r.MaxSites:
		return tooWide
	case labelled && l.family == "":
		return leftOut
	case labelled:
		f.setFamily(l.family)
	case len(f.Offered) == 1:
		f.setFamily(f.Offered[0])
	default:
		return unlabelled
	}
	return inFull
}

// capRepositories keeps the best fixes of each repository: those of the preferred scopes, and then those with stated lines.
func capRepositories(fixes []*fix, r recipe) {
	preference := func(f *fix) int {
		if i := slices.Index(r.Full.Preferred, f.scope().String()); i >= 0 {
			return i
		}
		return len(r.Full.Preferred)
	}
	stated := func(f *fix) int { return min(len(f.Candidate.Stated), 1) }
	kept := map[manifest.RepositoryID]int{}
	for _, f := range slices.SortedFunc(slices.Values(fixes), func(a, b *fix) int {
		return cmp.Or(preference(a)-preference(b), stated(b)-stated(a), cmp.Compare(a.lot("cap"), b.lot("cap")))
	}) {
		if f.chosen() {
			if kept[f.Candidate.Repository]++; kept[f.Candidate.Repository] > r.policy().MaxPositivesPerRepository {
				f.Place = overCap
			}
		}
	}
}

// markForReading picks the fixes of quick, and a random sample of the rest.
func markForReading(fixes []*fix, r recipe) {
	sampled := 0
	for _, f := range slices.SortedFunc(slices.Values(fixes), func(a, b *fix) int { return cmp.Compare(a.lot(r.Full.SampleSeed), b.lot(r.Full.SampleSeed)) }) {
		switch {
		case !f.chosen():
		case r.fitsQuick(f):
			f.Place = inQuick
		case sampled < r.Full.Sample:
			f.Place, sampled = inSample, sampled+1
		}
	}
}

func (r recipe) fitsQuick(f *fix) bool {
	return r.repositories[f.Candidate.Repository].quick && slices.Contains(r.Quick.Scopes, f.scope().String())
}
