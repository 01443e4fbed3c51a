package population

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// A Builder makes populations. Its methods may be called concurrently.
type Builder struct {
	// Store keeps results and progress. If it is a sealing view, it must also unseal.
	Store   *store.Store
	Mirrors Mirrors
	Parser  Parser
	// Workers is how many repositories are read at once. Zero means one per core.
	Workers int
	// Progress, if set, is told how many repositories a step has finished. Calls within a step do not overlap.
	Progress func(step string, done, total int)
}

// DefaultDrawPolicy returns the policy for drafts. An admission needs a seed that is kept private.
func DefaultDrawPolicy() manifest.DrawPolicy {
	return manifest.DrawPolicy{Seed: "assay", OrdinaryPerPositive: 20, MaxFiles: 20, MaxLines: 1000, MaxPositivesPerRepository: 5}
}

func checkPolicy(policy manifest.DrawPolicy) error {
	if min(policy.OrdinaryPerPositive, policy.MaxFiles, policy.MaxLines, policy.MaxPositivesPerRepository) < 1 {
		return errors.New("the draw policy's ordinary_per_positive, max_files, max_lines and max_positives_per_repository must each be 1 or more")
	}
	return nil
}

func (b *Builder) check() error {
	if b.Store == nil || b.Parser == nil {
		return errors.New("a population.Builder needs a Store and a Parser")
	}
	return b.Mirrors.check()
}

// inParallel calls work with each number below total, and stops at the first error.
func (b *Builder) inParallel(ctx context.Context, step string, total int, work func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	if b.Workers > 0 {
		group.SetLimit(b.Workers)
	}
	var mu sync.Mutex
	done := 0
	advance := func(by int) {
		mu.Lock()
		defer mu.Unlock()
		if done += by; b.Progress != nil {
			b.Progress(step, done, total)
		}
	}
	advance(0)
	for i := range total {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := work(ctx, i); err != nil {
				return err
			}
			advance(1)
			return nil
		})
	}
	return group.Wait()
}

// remember returns the answer stored for a question, or works it out. The first final
// answer stands. Its name is the question's digest, which a sealing view salts.
func remember[Question, Answer store.Object](ctx context.Context, s *store.Store, question Question, work func() (answer Answer, final bool, err error)) (Answer, error) {
	var none Answer
	key, err := store.RefOf(s, question)
	if err != nil {
		return none, err
	}
	name := "sourcing/" + key.Digest.Encoded()
	link, err := s.Name(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		answer, final, workErr := work()
		if workErr != nil || !final {
			return answer, workErr
		}
		if _, err := store.Claim(ctx, s, name, answer); !errors.Is(err, store.ErrExists) {
			return answer, err
		}
		link, err = s.Name(ctx, name)
	}
	if err != nil {
		return none, err
	}
	return store.Get(ctx, s, store.Ref[Answer](link))
}

// A localCopy is a repository that is opened only if something about it is not already stored.
type localCopy struct {
	mirrors    Mirrors
	repository manifest.Repository
	repo       *git.Repo
	openErr    error
	history    *history
	refreshed  bool
}

func (c *localCopy) open(ctx context.Context) (*git.Repo, error) {
	if c.repo == nil && c.openErr == nil {
		c.repo, c.openErr = c.locate(ctx)
	}
	return c.repo, c.openErr
}

func (c *localCopy) locate(ctx context.Context) (*git.Repo, error) {
	dir, err := c.mirrors.Locate(ctx, c.repository)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, git.ErrNotInstalled):
		return nil, err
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
		_ = repo.Fetch(ctx, cloneURL(c.repository.ID), "")
	}
	if id, err = repo.ResolveID(ctx, commit); errors.Is(err, git.ErrMissing) && len(commit) >= fullIDLength {
		_ = repo.Fetch(ctx, cloneURL(c.repository.ID), git.ID(commit))
		return repo.ResolveID(ctx, commit)
	}
	return id, err
}

// fullIDLength is that of a SHA-1 id, the shorter of git's two kinds.
const fullIDLength = 40

// Patch returns the difference between a case's base and head as a unified diff, for people to read.
func (b *Builder) Patch(ctx context.Context, repository manifest.Repository, c manifest.Case) (string, error) {
	if c.Base.Commit != c.Head.Commit || len(c.Base.Edits) > 0 && len(c.Head.Edits) > 0 {
		return "", errors.New("the case is not one commit with and without some edits")
	}
	local := &localCopy{mirrors: b.Mirrors, repository: repository}
	defer local.close()
	repo, err := local.open(ctx)
	if err != nil {
		return "", err
	}
	commit, err := repo.Commit(ctx, git.ID(c.Base.Commit))
	if err != nil {
		return "", fmt.Errorf("%s: %w", repository.ID, err)
	}
	var changes []git.Change
	for _, edit := range slices.Concat(c.Base.Edits, c.Head.Edits) {
		change := git.Change{Path: string(edit.Path), New: git.Version{Mode: git.Mode(edit.Mode), ID: git.ID(edit.Blob)}}
		entry, err := repo.Lookup(ctx, commit.Tree, change.Path)
		if err != nil {
			return "", fmt.Errorf("%s: %w", repository.ID, err)
		}
		if entry.Mode != git.ModeTree {
			change.Old = git.Version{Mode: entry.Mode, ID: entry.ID}
		}
		if len(c.Base.Edits) > 0 {
			change.Old, change.New = change.New, change.Old
		}
		changes = append(changes, change)
	}
	return unifiedDiff(ctx, repo, changes)
}
