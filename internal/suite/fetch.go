package suite

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
)

// fetchesAtOnce goes by what servers bear, not by the cores: a fetch mostly waits.
const fetchesAtOnce = 6

// Mirrors returns where [Fetch] leaves commits. They are kept apart from whole clones, whose history sourcing relies on.
func Mirrors(m population.Mirrors) population.Mirrors {
	if m.Cache != "" {
		m.Cache = filepath.Join(m.Cache, "_commits")
	}
	return m
}

// Fetch brings the commits of a population's cases, with their parents, to where [Mirrors] says.
// With a directory of mirrors it fetches nothing. It returns the fixes and pushes that are not to be had.
// Of the builder it uses only the mirrors and the reports of progress.
func Fetch(ctx context.Context, b population.Builder, p manifest.Population) (unavailable []manifest.Exclusion, _ error) {
	m := b.Mirrors
	if m.Dir == "" && m.Cache == "" {
		return nil, errors.New("no directory of mirrors and no cache to fetch into was given")
	}
	needs := needsOf(p)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(fetchesAtOnce)
	var mu sync.Mutex
	done := 0
	report := func() {
		if b.Progress != nil && m.Dir == "" {
			b.Progress("fetching commits", done, len(p.Repositories))
		}
	}
	report()
	for _, repository := range p.Repositories {
		group.Go(func() error {
			if b.Waiting != nil {
				defer b.Waiting(string(repository.ID))()
			}
			lost, err := obtain(ctx, Mirrors(m), repository, needs[repository.ID])
			mu.Lock()
			defer mu.Unlock()
			unavailable, done = append(unavailable, lost...), done+1
			report()
			return err
		})
	}
	err := group.Wait()
	sortByID(unavailable)
	return unavailable, err
}

// A need is a fix or a push with its commits.
type need struct {
	id      string
	commits []manifest.GitID
}

func needsOf(p manifest.Population) map[manifest.RepositoryID][]need {
	needs := map[manifest.RepositoryID][]need{}
	for _, fix := range p.Positives {
		needs[fix.Repository] = append(needs[fix.Repository], need{fix.ID, append([]manifest.GitID{fix.Commit}, fix.Parts...)})
	}
	for _, push := range p.Ordinary {
		needs[push.Repository] = append(needs[push.Repository], need{push.ID(), []manifest.GitID{push.Commit}})
	}
	return needs
}

func obtain(ctx context.Context, m population.Mirrors, repository manifest.Repository, needs []need) (lost []manifest.Exclusion, _ error) {
	loseAll := func(format string, args ...any) []manifest.Exclusion {
		for _, n := range needs {
			lost = append(lost, manifest.Exclusion{ID: n.id, Reason: manifest.RepositoryUnavailable, Detail: fmt.Sprintf(format, args...)})
		}
		return lost
	}
	if m.Dir != "" {
		_, err := m.Locate(ctx, repository)
		if errors.Is(err, population.ErrUnavailable) {
			return loseAll("%s is not among the mirrors", repository.ID), nil
		}
		return nil, err
	}
	if !repositoryID.MatchString(string(repository.ID)) {
		return nil, fmt.Errorf("%q is not of the form host/owner/name", repository.ID)
	}
	var commits []git.ID
	for _, n := range needs {
		for _, commit := range n.commits {
			commits = append(commits, git.ID(commit))
		}
	}
	dir := filepath.Join(m.Cache, filepath.FromSlash(string(repository.ID))+".git")
	gone, err := git.FetchCommits(ctx, "https://"+string(repository.ID), dir, sortedSet(commits), lang.IsSource)
	if refused, ok := errors.AsType[*git.TransferError](err); ok {
		return loseAll("%s could not be fetched: %s", repository.ID, refused.Advice), nil
	} else if err != nil {
		return nil, fmt.Errorf("fetching %s: %w", repository.ID, err)
	}
	for _, n := range needs {
		if i := slices.IndexFunc(n.commits, func(c manifest.GitID) bool { return slices.Contains(gone, git.ID(c)) }); i >= 0 {
			lost = append(lost, manifest.Exclusion{ID: n.id, Reason: manifest.CommitNotFound, Detail: fmt.Sprintf("the server of %s has no commit %s", repository.ID, n.commits[i])})
		}
	}
	return lost, nil
}
