package population

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// A Choice accepts a candidate as a positive.
type Choice struct {
	Candidate store.Ref[manifest.Candidate]
	// Labels are all in one ecosystem, and their Sites are among the candidate's.
	// Their FixedSites are ignored: [Builder.Assemble] takes those from the candidate.
	Labels []scoring.Label
}

// A Selection says which of a sourcing's candidates become positives.
type Selection struct {
	// Name is empty for a draft.
	Name     string
	Grade    manifest.Grade
	Sourcing store.Ref[manifest.Sourcing]
	// Synthetic marks the population as such even if its repositories are real, as when its reviews are made up.
	Synthetic bool
	// Ecosystems are those that a full population needs, as [manifest.Policy] has them.
	Ecosystems []scoring.Ecosystem
	Chosen     []Choice
	// Excluded says why other candidates were not chosen. The sourcing's own exclusions need not be repeated.
	Excluded []manifest.Exclusion
	// DroppedPushes maps the [manifest.Ordinary.ID] of each push found to hold a real defect to the
	// reason. The draw passes over them. Those of repositories that have no cases here leave no trace.
	DroppedPushes map[string]string
}

// Unreviewed returns the selection of a draft, which takes every candidate's proposals on trust.
func (b *Builder) Unreviewed(ctx context.Context, ref store.Ref[manifest.Sourcing]) (Selection, error) {
	sourcing, err := store.Get(ctx, b.Store, ref)
	if err != nil {
		return Selection{}, err
	}
	selection := Selection{Grade: manifest.Draft, Sourcing: ref}
	for _, ref := range sourcing.Candidates {
		candidate, err := store.Get(ctx, b.Store, ref)
		if err != nil {
			return Selection{}, err
		}
		if labels, o := proposedLabels(candidate); o != nil {
			selection.Excluded = append(selection.Excluded, o.exclusion(candidate.ID))
		} else {
			selection.Chosen = append(selection.Chosen, Choice{Candidate: ref, Labels: labels})
		}
	}
	return selection, nil
}

func proposedLabels(candidate manifest.Candidate) ([]scoring.Label, *obstacle) {
	if len(candidate.Families) == 0 {
		return nil, excludef(manifest.NoFamily, "it names no CWE that belongs to a family; a table can supply one")
	}
	if candidate.Ecosystem == "" {
		return nil, excludef(manifest.NoScopeEvidence, "the advisory and the code that the fix changes do not settle on one ecosystem")
	}
	var labels []scoring.Label
	for _, family := range candidate.Families {
		labels = append(labels, labelOf(scoring.Scope{Family: family, Ecosystem: candidate.Ecosystem}, candidate.Sites))
	}
	return labels, nil
}

// labelOf labels those of the sites that are in the scope's ecosystem.
func labelOf(scope scoring.Scope, sites []manifest.ProposedSite) scoring.Label {
	label := scoring.Label{Scope: scope}
	for _, proposed := range sites {
		if proposed.Ecosystem == scope.Ecosystem {
			label.Sites, label.FixedSites = append(label.Sites, proposed.Site), append(label.FixedSites, proposed.Fixed...)
		}
	}
	slices.SortFunc(label.FixedSites, compareSites)
	label.FixedSites = slices.CompactFunc(label.FixedSites, func(a, b scoring.Site) bool { return compareSites(a, b) == 0 })
	return label
}

func compareSites(a, b scoring.Site) int {
	return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.StartLine, b.StartLine), cmp.Compare(b.EndLine, a.EndLine), cmp.Compare(a.Function, b.Function))
}

// positiveOf checks a choice against its candidate, and puts its labels in order.
func positiveOf(choice Choice, candidate manifest.Candidate) (chosenFix, error) {
	positive := chosenFix{
		ID: candidate.ID, Repository: candidate.Repository, Commit: candidate.Commit, FixedOn: candidate.FixedOn, Candidate: choice.Candidate,
		Parts: candidate.Parts, Stated: candidate.Stated,
	}
	for _, advisory := range candidate.Advisories {
		positive.Advisories = append(positive.Advisories, advisory.ID)
	}
	if len(choice.Labels) == 0 {
		return positive, errors.New("it has no label")
	}
	scopes := map[scoring.Scope]bool{}
	for _, label := range choice.Labels {
		if scopes[label.Scope] || label.Scope.Ecosystem != choice.Labels[0].Scope.Ecosystem || label.Scope.Family == "" || len(label.Sites) == 0 {
			return positive, errors.New("its labels must be in one ecosystem, each with a family of its own and at least one site")
		}
		scopes[label.Scope] = true
		kept, err := keptSites(label, candidate.Sites)
		if err != nil {
			return positive, err
		}
		positive.Labels = append(positive.Labels, labelOf(label.Scope, kept))
	}
	slices.SortFunc(positive.Labels, func(a, b scoring.Label) int { return a.Scope.Compare(b.Scope) })
	return positive, nil
}

func keptSites(label scoring.Label, proposals []manifest.ProposedSite) ([]manifest.ProposedSite, error) {
	kept := slices.DeleteFunc(slices.Clone(proposals), func(p manifest.ProposedSite) bool {
		return p.Ecosystem != label.Scope.Ecosystem || !slices.ContainsFunc(label.Sites, func(s scoring.Site) bool { return compareSites(s, p.Site) == 0 })
	})
	for _, site := range label.Sites {
		if !slices.ContainsFunc(kept, func(p manifest.ProposedSite) bool { return compareSites(site, p.Site) == 0 }) {
			return nil, fmt.Errorf("%s in %q is not a %s site that the fix changed", site.Function, site.Path, label.Scope.Ecosystem)
		}
	}
	return kept, nil
}
