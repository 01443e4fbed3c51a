package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/scoring"
)

// published is what the sources say: together, for sourcing, and apart, for credit.
type published struct {
	joined []manifest.Advisory
	// claims holds each source's own advisories under their ids and aliases, in capitals.
	claims map[string][]claim
}

type claim struct {
	source string
	// order is the source's place in the recipe. Of two that agree, the first is credited.
	order int
	manifest.Advisory
}

func (c claim) families() []scoring.Family { return scoring.DefaultVocabulary().FamiliesOfList(c.CWEs) }

func names(a manifest.Advisory) (all []string) {
	for _, name := range append([]string{a.ID}, a.Aliases...) {
		all = append(all, strings.ToUpper(name))
	}
	return all
}

// about returns what each source says of a candidate, in the recipe's order.
func (p published) about(candidate manifest.Candidate) (claims []claim) {
	for _, advisory := range candidate.Advisories {
		for _, name := range names(advisory) {
			claims = append(claims, p.claims[name]...)
		}
	}
	slices.SortStableFunc(claims, func(a, b claim) int { return a.order - b.order })
	return claims
}

// readSources copies the sources' files to dir as they were at the pinned commits, and reads them.
func readSources(ctx context.Context, mirrors population.Mirrors, sources []source, dir string) (p published, err error) {
	p.claims = map[string][]claim{}
	var dirs []string
	for order, s := range sources {
		own := filepath.Join(dir, s.ID)
		if err := s.copyTo(ctx, mirrors, own); err != nil {
			return p, fmt.Errorf("source %s at %s: %w", s.Repository, s.Commit, err)
		}
		advisories, err := population.ReadAdvisories(own)
		if err != nil {
			return p, err
		}
		for _, advisory := range advisories {
			for _, name := range names(advisory) {
				p.claims[name] = append(p.claims[name], claim{s.ID, order, advisory})
			}
		}
		dirs = append(dirs, own)
	}
	p.joined, err = population.ReadAdvisories(dirs...)
	return p, err
}

func (s source) copyTo(ctx context.Context, mirrors population.Mirrors, dir string) (err error) {
	gitDir, err := mirrors.Locate(ctx, manifest.Repository{ID: s.Repository})
	if err != nil {
		return err
	}
	repo, err := git.Open(ctx, gitDir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, repo.Close()) }()
	commit, err := repo.Commit(ctx, git.ID(s.Commit))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, root.Close()) }()
	for _, pattern := range s.Files {
		copied := 0
		err := eachMatch(ctx, repo, commit.Tree, "", strings.Split(pattern, "/"), func(name string, content []byte) (err error) {
			copied++
			if s.PyVul {
				if content, err = pyvulTable(content); err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
				name = path.Base(name) + ".csv"
			}
			return errors.Join(root.MkdirAll(path.Dir(name), 0o700), root.WriteFile(name, content, 0o600))
		})
		if err != nil {
			return err
		}
		if copied == 0 {
			return fmt.Errorf("no file matches %q", pattern)
		}
	}
	return nil
}

// eachMatch visits the files below a tree, itself at dir, whose names match the patterns level by level.
func eachMatch(ctx context.Context, repo *git.Repo, tree git.ID, dir string, patterns []string, visit func(name string, content []byte) error) error {
	entries, err := repo.Tree(ctx, tree)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		matches, err := path.Match(patterns[0], entry.Name)
		switch name := path.Join(dir, entry.Name); {
		case matches && len(patterns) > 1 && entry.Mode == git.ModeTree:
			err = eachMatch(ctx, repo, entry.ID, name, patterns[1:], visit)
		case matches && len(patterns) == 1 && (entry.Mode == git.ModeFile || entry.Mode == git.ModeExecutable):
			var content []byte
			if content, err = repo.Blob(ctx, entry.ID); err == nil {
				err = visit(name, content)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
