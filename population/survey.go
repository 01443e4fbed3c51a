package population

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// A survey is what sourcing learns in one repository.
type survey struct {
	repository manifest.Repository
	// fixes is keyed by the commit as an advisory spells it.
	fixes map[string]fixRecord
}

// A pinQuestion asks where a repository stood when it was first sourced under a policy.
type pinQuestion struct {
	Policy     manifest.DrawPolicy   `json:"policy"`
	Repository manifest.RepositoryID `json:"repository"`
}

func (pinQuestion) Kind() store.Kind { return store.Kind{Name: "pin-question", Version: 1} }

type pin struct {
	Tip   manifest.GitID   `json:"tip"`
	Roots []manifest.GitID `json:"roots"`
}

func (pin) Kind() store.Kind { return store.Kind{Name: "pin", Version: 1} }

// A fixQuestion asks what a commit changed.
type fixQuestion struct {
	Edition    int                   `json:"edition"`
	Repository manifest.RepositoryID `json:"repository"`
	Tip        manifest.GitID        `json:"tip"`
	Commit     string                `json:"commit"`
}

func (fixQuestion) Kind() store.Kind { return store.Kind{Name: "fix-question", Version: 1} }

// A fixRecord is a commit that an advisory names, with any obstacle to using it.
type fixRecord struct {
	Obstacle *obstacle      `json:"obstacle,omitempty"`
	Commit   manifest.GitID `json:"commit"`
	Parent   manifest.GitID `json:"parent"`
	// Time is the committer's, in seconds since the Unix epoch.
	Time int64 `json:"time"`
	// Landed is whether the tip contains the commit, and Place is then its place in that history.
	Landed bool `json:"landed"`
	Place  int  `json:"place"`
	// Step is where on the first-parent line it landed, or else where its branch left.
	Step int `json:"step,omitempty"`
	// A commit that has not landed is Beyond commits past the one whose place is Fork.
	Fork    int                     `json:"fork,omitempty"`
	Beyond  int                     `json:"beyond,omitempty"`
	Merge   bool                    `json:"merge,omitempty"`
	Message string                  `json:"message,omitempty"`
	Parts   []manifest.GitID        `json:"parts,omitempty"`
	PatchID string                  `json:"patch_id"`
	Sites   []manifest.ProposedSite `json:"sites"`
	Patch   string                  `json:"patch"`
}

func (fixRecord) Kind() store.Kind { return store.Kind{Name: "fix", Version: 1} }

// settled makes a lasting obstacle part of the answer. Any other error stays one.
func (r fixRecord) settled(err error) (_ fixRecord, final bool, _ error) {
	if o := asObstacle(err); o != nil && !o.transient() {
		r.Obstacle, err = o, nil
	}
	return r, true, err
}

func (r fixRecord) date() scoring.Date {
	day := time.Unix(r.Time, 0).UTC()
	if r.Time <= 0 || day.Year() > 9999 {
		return ""
	}
	return scoring.Date(day.Format(time.DateOnly))
}

func (b *Builder) survey(ctx context.Context, policy manifest.DrawPolicy, s *survey) error {
	local := &localCopy{mirrors: b.Mirrors, repository: s.repository}
	defer local.close()
	pinned, pinErr := claimed(ctx, b.Store, pinQuestion{policy, s.repository.ID}, func(*store.Batch) (pin, bool, error) {
		pinned, err := local.pin(ctx)
		return pinned, true, err
	})
	s.repository.Tip, s.repository.Roots = pinned.Tip, pinned.Roots
	if local.repository.Tip != pinned.Tip {
		local.history = nil // Another process pinned it first.
	}
	local.repository = s.repository
	batch := b.Store.Batch()
	for _, commit := range slices.Sorted(maps.Keys(s.fixes)) {
		record, err := fixRecord{}, pinErr
		if err == nil {
			record, err = memoizedIn(ctx, b.Store, batch, fixQuestion{edition, s.repository.ID, pinned.Tip, commit}, func(*store.Batch) (fixRecord, bool, error) {
				record, err := b.examine(ctx, local, commit)
				return record.settled(err)
			})
		}
		if o := asObstacle(err); o != nil {
			record = fixRecord{Obstacle: o}
		} else if err != nil {
			return fmt.Errorf("sourcing %s: %w", s.repository.ID, err)
		}
		s.fixes[commit] = record
	}
	local.leaveHistory()
	return batch.Commit(ctx)
}

// pin reads where the repository stands now.
func (c *localCopy) pin(ctx context.Context) (pin, error) {
	repo, err := c.open(ctx)
	if err != nil {
		return pin{}, err
	}
	// A bare repository that was pushed to, and not cloned, may have a HEAD that names no branch.
	for _, name := range []string{"HEAD", "refs/heads/main", "refs/heads/master"} {
		tip, err := repo.Resolve(ctx, name)
		if errors.Is(err, git.ErrMissing) {
			continue
		} else if err != nil {
			return pin{}, err
		}
		c.repository.Tip = manifest.GitID(tip)
		h, err := c.readHistory(ctx)
		if err != nil {
			return pin{}, err
		}
		return pin{Tip: c.repository.Tip, Roots: h.roots}, nil
	}
	return pin{}, excludef(manifest.RepositoryUnavailable, "the copy of %s has no default branch; point its HEAD at one", c.repository.ID)
}

// examine reads a commit. With an obstacle it still returns what it learnt, since the commit may bear on an advisory's others.
func (b *Builder) examine(ctx context.Context, local *localCopy, name string) (fixRecord, error) {
	id, err := local.resolve(ctx, name)
	switch {
	case errors.Is(err, git.ErrMissing) && local.stale != nil:
		return fixRecord{}, excludef(manifest.CommitNotFound, "the clone of %s lacks commit %s, and could not be updated: %s",
			local.repository.ID, name, local.stale.Advice)
	case errors.Is(err, git.ErrMissing):
		return fixRecord{}, excludef(manifest.CommitNotFound, "%s has no commit %s", local.repository.ID, name)
	case errors.Is(err, git.ErrAmbiguous):
		return fixRecord{}, excludef(manifest.AmbiguousCommit, "several commits of %s start with %s; give the full id", local.repository.ID, name)
	case err != nil:
		return fixRecord{}, err
	}
	h, err := local.readHistory(ctx)
	if err != nil {
		return fixRecord{}, err
	}
	record, err := locateCommit(ctx, local.repo, h, id)
	if err != nil {
		return fixRecord{}, err
	}
	p, err := readFix(ctx, local.repo, b.Parser, id)
	if err != nil {
		return record, err
	}
	return record.withChange(ctx, p)
}

// locateCommit records where a commit stands in a history.
func locateCommit(ctx context.Context, repo *git.Repo, h *history, id git.ID) (fixRecord, error) {
	const longestMessage, longestBranch = 4 << 10, 5000
	commit, err := repo.Commit(ctx, id)
	if err != nil {
		return fixRecord{}, err
	}
	record := fixRecord{
		Commit: manifest.GitID(id), Time: commit.Time.Unix(), Merge: len(commit.Parents) > 1,
		Message: strings.ToValidUTF8(commit.Message[:min(len(commit.Message), longestMessage)], ""),
	}
	if len(commit.Parents) > 0 {
		record.Parent = manifest.GitID(commit.Parents[0])
	}
	if record.Place, record.Landed = h.place[id]; record.Landed {
		record.Step = h.step(id)
		return record, nil
	}
	for len(commit.Parents) > 0 && record.Beyond < longestBranch {
		id, record.Beyond = commit.Parents[0], record.Beyond+1
		if place, landed := h.place[id]; landed {
			record.Fork, record.Step = place, h.step(id)
			break
		}
		if commit, err = repo.Commit(ctx, id); err != nil {
			return fixRecord{}, err
		}
	}
	return record, nil
}

// withChange adds what a push changed, and returns the obstacle if that cannot be a fix.
func (r fixRecord) withChange(ctx context.Context, p *push) (_ fixRecord, err error) {
	if r.Patch, err = unifiedDiff(ctx, p.repo, p.edits); err != nil {
		return r, err
	}
	if err := p.checkLegible(); err != nil {
		return r, err
	}
	if r.PatchID, r.Sites = p.patchID("", applied), p.sites(); len(r.Sites) == 0 {
		return r, p.whyNoSites()
	}
	return r, nil
}

func (p *push) whyNoSites() *obstacle {
	switch {
	case len(p.edits) == 0:
		return excludef(manifest.NoSites, "the commit changes nothing but tests, docs and changelogs")
	case len(p.files) == 0:
		return excludef(manifest.NoSites, "the commit changes no %s but tests, docs, vendored, generated or minified files", lang.Titles())
	case p.patchID("", applied) == "":
		return excludef(manifest.NoSites, "the commit changes no code, only comments, layout, version strings or the names of files")
	case !slices.ContainsFunc(p.files, func(c fileChange) bool { return c.after.hasCode() }):
		return excludef(manifest.NoSites, "the commit deletes all the code near it, and so leaves nothing to show as fixed")
	}
	return excludef(manifest.NoSites, "the commit only adds files or functions, with any imports for them, so nothing it changed stood in its parent")
}
