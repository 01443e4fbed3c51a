package population

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// A completionQuestion holds all that decides the cases of some commits of one repository.
type completionQuestion struct {
	Edition    int                   `json:"edition"`
	Repository manifest.RepositoryID `json:"repository"`
	// Fixes are candidates with no parent, sites or patch.
	Fixes  []manifest.Candidate `json:"fixes"`
	Pushes []outlinedPush       `json:"pushes"`
}

func (completionQuestion) Kind() store.Kind {
	return store.Kind{Name: "completion-question", Version: 1}
}

type outlinedPush struct {
	Commit    manifest.GitID    `json:"commit"`
	Ecosystem scoring.Ecosystem `json:"ecosystem"`
}

// Complete makes the cases of a draft whose fixes and pushes are already chosen, as a suite's are. The outline
// lacks sites, cases and candidates, and its labels need only their scopes. Complete reads the named
// commits and their parents, and no history. What it cannot read it leaves out of the draft, and returns with the reason.
func (b *Builder) Complete(ctx context.Context, outline manifest.Population) (draft manifest.Population, unread []manifest.Exclusion, err error) {
	if err := b.check(); err != nil {
		return draft, nil, err
	}
	positives := groupBy(outline.Positives, func(p manifest.Positive) manifest.RepositoryID { return p.Repository })
	pushes := groupBy(outline.Ordinary, func(o manifest.Ordinary) manifest.RepositoryID { return o.Repository })
	draws := make([]draw, len(outline.Repositories))
	err = b.inParallel(ctx, "reading commits", len(draws), func(ctx context.Context, i int) (err error) {
		repository := outline.Repositories[i]
		q := completionQuestion{Edition: edition, Repository: repository.ID}
		for _, positive := range positives[repository.ID] {
			if len(positive.Labels) == 0 {
				return fmt.Errorf("the fix %s has no label", positive.ID)
			}
			q.Fixes = append(q.Fixes, outlinedCandidate(positive))
		}
		for _, push := range pushes[repository.ID] {
			q.Pushes = append(q.Pushes, outlinedPush{push.Commit, push.Ecosystem})
		}
		if draws[i], err = memoized(ctx, b.Store, q, func(batch *store.Batch) (draw, bool, error) { return b.complete(ctx, batch, repository, q) }); err != nil {
			return fmt.Errorf("reading the commits of %s: %w", repository.ID, err)
		}
		return nil
	})
	draft = outline
	draft.Positives, draft.Ordinary = nil, nil
	for _, d := range draws {
		draft.Positives, draft.Ordinary, unread = append(draft.Positives, d.Positives...), append(draft.Ordinary, d.Ordinary...), append(unread, d.Excluded...)
	}
	slices.SortFunc(draft.Positives, func(a, b manifest.Positive) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(draft.Ordinary, func(a, b manifest.Ordinary) int { return cmp.Compare(a.ID(), b.ID()) })
	return draft, sortExclusions(unread), err
}

func outlinedCandidate(p manifest.Positive) manifest.Candidate {
	candidate := manifest.Candidate{ID: p.ID, Repository: p.Repository, Commit: p.Commit, FixedOn: p.FixedOn, Parts: p.Parts, Stated: p.Stated}
	for _, id := range p.Advisories {
		candidate.Advisories = append(candidate.Advisories, manifest.Advisory{ID: id})
	}
	for _, label := range p.Labels {
		candidate.Ecosystem, candidate.Families = label.Scope.Ecosystem, append(candidate.Families, label.Scope.Family)
	}
	return candidate
}

// complete makes one repository's cases. They are final unless the copy lacked something.
func (b *Builder) complete(ctx context.Context, batch *store.Batch, repository manifest.Repository, q completionQuestion) (d draw, final bool, err error) {
	local := &localCopy{mirrors: b.Mirrors, repository: repository}
	defer local.close()
	parser := newParseCache(b.Parser)
	final = true
	attempt := func(id string, read func(*git.Repo) error) error {
		repo, err := local.open(ctx)
		if err == nil {
			// Copies may lack large files. Nothing is read of one but that it is large, and the caller checks the outcome.
			lacked := repo.AssumeMissingAreLarge()
			if err = read(repo); lacked() {
				final = false
				if asObstacle(err) != nil {
					err = git.ErrMissing
				}
			}
		}
		if o := asObstacle(err); o != nil {
			d.Excluded, final = append(d.Excluded, o.exclusion(id)), false
			return nil
		}
		return err
	}
	for _, candidate := range q.Fixes {
		err := attempt(candidate.ID, func(repo *git.Repo) error {
			positive, err := completeFix(ctx, batch, repo, parser, candidate)
			if err == nil {
				d.Positives = append(d.Positives, positive)
			}
			return err
		})
		if err != nil {
			return draw{}, false, err
		}
	}
	for _, outlined := range q.Pushes {
		push := manifest.Ordinary{Repository: q.Repository, Commit: outlined.Commit, Ecosystem: outlined.Ecosystem}
		err := attempt(push.ID(), func(repo *git.Repo) (err error) {
			if push.Case, err = completePush(ctx, batch, repo, parser, push); err == nil {
				d.Ordinary = append(d.Ordinary, push)
			}
			return err
		})
		if err != nil {
			return draw{}, false, err
		}
	}
	return d, final, nil
}

func completeFix(ctx context.Context, batch *store.Batch, repo *git.Repo, parser Parser, candidate manifest.Candidate) (none manifest.Positive, err error) {
	var p *push
	if len(candidate.Parts) > 0 {
		p, _, err = readParts(ctx, repo, parser, candidate.Parts)
	} else {
		p, err = readFix(ctx, repo, parser, git.ID(candidate.Commit))
	}
	if err != nil {
		return none, err
	}
	record, err := fixRecord{}.withChange(ctx, p)
	if err != nil {
		return none, err
	}
	candidate.Parent, candidate.Sites, candidate.Patch = manifest.GitID(p.parent), record.Sites, record.Patch
	var choice Choice
	var o *obstacle
	if choice.Labels, o = proposedLabels(candidate); o != nil {
		return none, o
	}
	if choice.Candidate, err = store.Add(batch, candidate); err != nil {
		return none, err
	}
	fix, err := positiveOf(choice, candidate)
	if err != nil {
		return none, excludef(manifest.NoSites, "the commit changes no %s code", candidate.Ecosystem)
	}
	vulnerable, fixed := p.asPair(candidate.Repository, candidate.Ecosystem)
	return addPair(batch, fix, casePair{vulnerable, fixed})
}

func completePush(ctx context.Context, batch *store.Batch, repo *git.Repo, parser Parser, push manifest.Ordinary) (none store.Ref[manifest.Case], _ error) {
	commit, err := repo.Commit(ctx, git.ID(push.Commit))
	if err != nil {
		return none, err
	}
	p, err := openPush(ctx, repo, commit)
	if err != nil {
		return none, err
	}
	if err := p.readSource(ctx, push.Ecosystem, maxEdits); err != nil {
		return none, err
	}
	if err := p.compare(ctx, parser); err != nil {
		return none, err
	}
	return store.Add(batch, p.asCase(push.Repository, push.Ecosystem, applied))
}
