package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

var mirrors = flag.String("mirrors", os.Getenv("ASSAY_MIRRORS"), "replay the git repositories under this directory, not a generated one")

// pushesPerRepository is what one positive brings: its pair and twenty ordinary pushes.
const pushesPerRepository = 22

// A sample is some pushes from all over one repository's history.
type sample struct {
	// clone shares the repository's objects. The peer needs it, since git worktree writes to a repository.
	clone  string
	pushes []push
}

// A push is a case, whose Repository is a directory, and a commit that has its head tree.
type push struct {
	manifest.Case
	checkout string
}

func countPushes(samples []sample) (count int) {
	for _, s := range samples {
		count += len(s.pushes)
	}
	return count
}

// quickRepositories is how many of the mirrors a quick run takes, evenly spaced by name.
const quickRepositories = 6

// samples takes a draft, or draws from the mirrors or from a generated repository, and says which.
func (r *run) samples(ctx context.Context, suite string) (samples []sample, err error) {
	switch {
	case *draftResult != "" && *mirrors == "":
		return nil, errors.New("--draft needs --mirrors")
	case *draftResult != "":
		samples, err = r.draftSamples(ctx)
	case *mirrors != "":
		sources := findRepositories(*mirrors, 3)
		if r.quick {
			sources = spread(sources, quickRepositories)
		}
		if samples, err = r.drawFrom(ctx, sources, pushesPerRepository); err == nil && len(samples) == 0 {
			err = fmt.Errorf("%s holds no usable git repository", *mirrors)
		}
	default:
		fmt.Fprintf(os.Stderr, "%s: using a generated repository; --mirrors names real ones\n", suite)
		r.figure(suite+"_real_repositories", 0)
		dir := filepath.Join(r.dir, "generated.git")
		if err := generate(ctx, dir); err != nil {
			return nil, err
		}
		return r.drawFrom(ctx, []string{dir}, 2*pushesPerRepository)
	}
	if err != nil {
		return nil, err
	}
	fmt.Fprintf(os.Stderr, "%s: using %d real repositories\n", suite, len(samples))
	r.figure(suite+"_real_repositories", float64(len(samples)))
	return samples, nil
}

func (r *run) drawFrom(ctx context.Context, sources []string, count int) (samples []sample, _ error) {
	for _, source := range sources {
		s, err := r.newSample(ctx, source)
		if err == nil {
			s.pushes, err = draw(ctx, s.clone, manifest.RepositoryID(source), count)
		}
		if err != nil {
			fmt.Fprintf(os.Stderr, "leaving out %s: %v\n", source, err)
		} else if len(s.pushes) > 0 {
			samples = append(samples, s)
		}
	}
	return samples, ctx.Err()
}

func findRepositories(dir string, depth int) (found []string) {
	if gitDir, err := git.Dir(dir); err == nil {
		return []string{gitDir}
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if depth > 0 {
			found = append(found, findRepositories(filepath.Join(dir, entry.Name()), depth-1)...)
		}
	}
	return found
}

// spread returns at most n items, evenly spaced.
func spread[T any](items []T, n int) (chosen []T) {
	n = min(n, len(items))
	for i := range n {
		chosen = append(chosen, items[(2*i+1)*len(items)/(2*n)])
	}
	return chosen
}

// draw picks first-parent commits that change source, at random but always the same.
func draw(ctx context.Context, dir string, source manifest.RepositoryID, count int) ([]push, error) {
	listed, err := runGit(ctx, dir, "", "rev-list", "--first-parent", "HEAD")
	if err != nil {
		return nil, err
	}
	commits := strings.Fields(listed)
	var pushes []push
	lacking := 0
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(len(commits) - 1) {
		if len(pushes) == count || lacking == count {
			break
		}
		names, err := runGit(ctx, dir, "", "diff-tree", "-r", "-z", "--diff-filter=AM", commits[i+1], commits[i])
		if err != nil {
			return nil, err
		}
		c := manifest.Case{
			Repository: source, Ecosystem: scoring.JavaScript,
			Base: manifest.Tree{Commit: manifest.GitID(commits[i+1])}, Head: manifest.Tree{Commit: manifest.GitID(commits[i])},
		}
		for fields := range slices.Chunk(strings.Split(names, "\x00"), 2) {
			if len(fields) == 2 && strings.Contains(fields[0], " 100") && lang.IsSource(fields[1]) {
				c.Changes = append(c.Changes, scoring.Change{Path: fields[1]})
			}
		}
		if len(c.Changes) == 0 || len(c.Changes) > 20 {
			continue
		}
		if !slices.ContainsFunc(c.Changes, func(change scoring.Change) bool { return filepath.Ext(change.Path) != ".py" }) {
			c.Ecosystem = scoring.Python
		}
		// Reading every tree once also warms the page cache for both sides.
		if _, err := runGit(ctx, dir, "", "archive", "--output", os.DevNull, commits[i]); err != nil {
			lacking++
			continue
		}
		pushes = append(pushes, push{c, commits[i]})
	}
	if lacking > 0 {
		fmt.Fprintf(os.Stderr, "passing over %d commits of %s that git cannot check out\n", lacking, source)
	}
	return pushes, nil
}

// generate makes a repository of 600 files with 1,000 commits of two files each.
// Some files change far more often than others, as in a real project.
func generate(ctx context.Context, dir string) error {
	const files, commits, linesPerFile = 600, 1000, 200
	random := rand.New(rand.NewPCG(2, 2))
	popular := rand.NewZipf(random, 1.1, 8, files-1)
	line := func() string {
		return fmt.Sprintf("value_%d = compute(%d, %x)\n", random.IntN(1000), random.IntN(100), random.Uint32())
	}
	var stream strings.Builder
	contents := make([][]string, files)
	put := func(file int) {
		text := strings.Join(contents[file], "")
		fmt.Fprintf(&stream, "M 100644 inline package%d/module%d.py\ndata %d\n%s\n", file%40, file, len(text), text)
	}
	for commit := range commits {
		fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter bench <bench@example.invalid> %d +0000\ndata 0\n", 1_600_000_000+commit)
		for file := 0; commit == 0 && file < files; file++ {
			for range linesPerFile {
				contents[file] = append(contents[file], line())
			}
			put(file)
		}
		for range 2 {
			file := int(popular.Uint64())
			contents[file][random.IntN(linesPerFile)] = line()
			put(file)
		}
	}
	if _, err := runGit(ctx, "", "", "init", "--quiet", "--bare", "--initial-branch=main", dir); err != nil {
		return err
	}
	_, err := runGit(ctx, dir, stream.String(), "fast-import", "--quiet")
	return err
}
