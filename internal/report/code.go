package report

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/internal/highlight"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// Sources lead to the code of a result's cases.
type Sources struct {
	// Locate returns the git directory of a repository.
	Locate func(context.Context, manifest.RepositoryID) (string, error)
	Case   func(context.Context, store.Ref[manifest.Case]) (manifest.Case, error)
}

const largestFile = 4 << 20

// WithCode returns the report with the code of its cases, for HTML. A case whose code cannot be read says so.
// A shareable report has no cases, and is returned as it is.
func (r Report) WithCode(ctx context.Context, sources Sources) (Report, error) {
	if r.private == nil {
		return r, nil
	}
	r.shelves = r.shelve()
	byRepository := map[manifest.RepositoryID][]*dossier{}
	cases := 0
	for _, language := range r.shelves {
		for _, d := range language.all() {
			if len(d.marks()) > 0 {
				cases++
				byRepository[d.repository] = append(byRepository[d.repository], d)
			}
		}
	}
	var colouring time.Duration
	if cases <= mostColoured {
		colouring = 5 * time.Minute // which only a lexer gone astray would take
	}
	painter := highlight.NewPainter(colouring)
	for id, dossiers := range byRepository {
		sources.read(ctx, painter, id, dossiers)
	}
	return r, ctx.Err()
}

func (s Sources) read(ctx context.Context, painter highlight.Painter, id manifest.RepositoryID, dossiers []*dossier) {
	var repo *git.Repo
	dir, err := s.Locate(ctx, id)
	if err == nil {
		repo, err = git.Open(ctx, dir)
	}
	if err != nil {
		for _, d := range dossiers {
			d.NoCode = noRepository
		}
		return
	}
	defer repo.Close()
	for _, d := range dossiers {
		head := manifest.Tree{Commit: d.commit}
		if d.fix != nil {
			vulnerable, err := s.Case(ctx, d.fix.Vulnerable)
			if err != nil {
				d.NoCode = "The store does not give this case, so its code is not shown."
				continue
			}
			head = vulnerable.Head
		}
		d.quote(painter, func(path string) (string, error) { return fileIn(ctx, repo, head, path) })
	}
}

const noRepository = "The repository was not at hand when this report was drawn, so its code is not shown."

func fileIn(ctx context.Context, repo *git.Repo, tree manifest.Tree, path string) (string, error) {
	commit, err := repo.Commit(ctx, git.ID(tree.Commit))
	if err != nil {
		return "", err
	}
	entry, err := repo.Lookup(ctx, commit.Tree, path)
	if err != nil {
		return "", err
	}
	if at := slices.IndexFunc(tree.Edits, func(e manifest.Edit) bool { return string(e.Path) == path }); at >= 0 {
		entry.Mode, entry.ID = git.Mode(tree.Edits[at].Mode), git.ID(tree.Edits[at].Blob)
	}
	if !entry.Mode.IsFile() {
		return "", git.ErrMissing
	}
	content, err := repo.SmallBlob(ctx, entry.ID, largestFile)
	return strings.TrimPrefix(string(content), "\uFEFF"), err
}

// unreadText quotes no error, which could name a path on this machine.
func unreadText(path string, err error) string {
	if errors.Is(err, git.ErrTooLarge) {
		return clip(path) + " is too large to show."
	}
	return clip(path) + " could not be read from the repository."
}

var commitOnForge = regexp.MustCompile(`^[a-z0-9-]+(\.[a-z0-9-]+)+(/[\w.~-]+)+@[0-9a-f]{40,64}$`)

// commitAddress is that of a commit's page. It is empty for a made-up repository, and for a name that could be anything else.
func commitAddress(repository manifest.RepositoryID, commit manifest.GitID) string {
	host, _, _ := strings.Cut(string(repository), "/")
	if !commitOnForge.MatchString(string(repository)+"@"+string(commit)) || strings.HasSuffix(host, ".invalid") {
		return ""
	}
	if host == "bitbucket.org" {
		return fmt.Sprintf("https://%s/commits/%s", repository, commit)
	}
	return fmt.Sprintf("https://%s/commit/%s", repository, commit)
}

// WithoutCode counts the cases whose repository was not at hand.
func (b casebook) WithoutCode() (n int) {
	for _, language := range b.Languages {
		for _, d := range language.all() {
			if d.NoCode == noRepository {
				n++
			}
		}
	}
	return n
}
