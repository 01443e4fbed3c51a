package population

import (
	"context"
	"errors"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/manifest"
)

// A localCopy is a repository that is opened only if something about it is not already stored.
type localCopy struct {
	mirrors    Mirrors
	repository manifest.Repository
	repo       *git.Repo
	openErr    error
	history    *history
	refreshed  bool
	// left ends the wait that open announced.
	left func()
	// stale says why the clone could not be brought up to date.
	stale *git.TransferError
}

func (c *localCopy) open(ctx context.Context) (*git.Repo, error) {
	if c.repo == nil && c.openErr == nil {
		c.left = waitFor(ctx, c.repository.ID)
		c.repo, c.openErr = c.locate(ctx)
	}
	return c.repo, c.openErr
}

func (c *localCopy) locate(ctx context.Context) (*git.Repo, error) {
	dir, err := c.mirrors.Locate(ctx, c.repository)
	switch refused, _ := errors.AsType[*git.TransferError](err); {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, git.ErrNotInstalled):
		return nil, err
	case refused != nil:
		return nil, excludef(manifest.RepositoryUnavailable, "%s could not be cloned: %s; or supply a mirror", c.repository.ID, refused.Advice)
	case errors.Is(err, ErrUnavailable) && c.mirrors.mayClone(c.repository.ID):
		return nil, excludef(manifest.RepositoryUnavailable, "%s could not be cloned; check its name and the network, or supply a mirror", c.repository.ID)
	case errors.Is(err, ErrUnavailable):
		return nil, excludef(manifest.RepositoryUnavailable, "%s is not among the mirrors", c.repository.ID)
	case err != nil:
		return nil, err
	}
	repo, err := git.Open(ctx, dir)
	if errors.Is(err, git.ErrNotRepository) {
		return nil, excludef(manifest.RepositoryUnavailable, "git cannot read the copy of %s", c.repository.ID)
	}
	return repo, err
}

// close ends the copy's processes. At worst, a failure leaves a tiny temporary directory.
func (c *localCopy) close() {
	if c.left != nil {
		c.left()
	}
	if c.repo != nil {
		_ = c.repo.Close()
	}
}

// readHistory returns the history of the pinned tip.
func (c *localCopy) readHistory(ctx context.Context) (*history, error) {
	repo, err := c.open(ctx)
	if err != nil || c.history != nil {
		return c.history, err
	}
	if _, err := c.resolve(ctx, string(c.repository.Tip)); errors.Is(err, git.ErrMissing) {
		return nil, excludef(manifest.ObjectsMissing, "the copy of %s lacks the pinned tip %s", c.repository.ID, c.repository.Tip)
	}
	h, err := readHistory(ctx, repo, git.ID(c.repository.Tip))
	if errors.Is(err, git.ErrMissing) && repo.Shallow() {
		return nil, excludef(manifest.ShallowHistory, "the copy of %s is shallow; run git fetch --unshallow in it", c.repository.ID)
	}
	c.history = h
	return h, err
}

// resolve finds a commit by its id. A clone of our own is brought up to date if it lacks the commit.
func (c *localCopy) resolve(ctx context.Context, commit string) (git.ID, error) {
	repo, err := c.open(ctx)
	if err != nil {
		return "", err
	}
	id, err := repo.ResolveID(ctx, commit)
	if !errors.Is(err, git.ErrMissing) || !c.mirrors.mayClone(c.repository.ID) {
		return id, err
	}
	// If a fetch fails, the commit is still missing, which is what the caller is told.
	if !c.refreshed {
		c.refreshed = true
		c.stale, _ = errors.AsType[*git.TransferError](repo.Fetch(ctx, cloneURL(c.repository.ID), ""))
	}
	if id, err = repo.ResolveID(ctx, commit); errors.Is(err, git.ErrMissing) && len(commit) >= fullIDLength {
		_ = repo.Fetch(ctx, cloneURL(c.repository.ID), git.ID(commit))
		return repo.ResolveID(ctx, commit)
	}
	return id, err
}

// fullIDLength is that of a SHA-1 id, the shorter of git's two kinds.
const fullIDLength = 40
