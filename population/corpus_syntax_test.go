package population_test

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/internal/input/table"
	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/population/syntax"
)

// realFixes reads a table of real fixes that lies beside the repository, and returns each commit once.
func realFixes(t *testing.T, name string) (mirrors population.Mirrors, fixes []manifest.Fix) {
	t.Helper()
	name, mirrors.Dir = "../../shared/"+name, os.Getenv("ASSAY_MIRRORS")
	if _, err := os.Stat(name); errors.Is(err, fs.ErrNotExist) || mirrors.Dir == "" || testing.Short() {
		t.Skip("it needs time, a table of real fixes, and their repositories in ASSAY_MIRRORS")
	}
	rows, err := table.Read(name, table.Column{Name: "repository", Required: true}, table.Column{Name: "commit", Required: true})
	if err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{}
	for _, row := range rows {
		if commit := row.Get("commit"); !seen[commit] {
			id := manifest.RepositoryID(strings.ToLower(strings.TrimPrefix(row.Get("repository"), "https://")))
			seen[commit], fixes = true, append(fixes, manifest.Fix{Repository: id, Commit: commit})
		}
	}
	return mirrors, fixes
}

func TestTheSourceOfRealFixesParses(t *testing.T) {
	for _, language := range lang.All() {
		t.Run(language.Title, func(t *testing.T) {
			mirrors, fixes := realFixes(t, "labels/"+string(language.Ecosystem)+".tsv")
			mirrored, all, faulty := 0, 0, 0
			for _, fix := range fixes {
				sources := changedSource(t, mirrors, fix, language)
				if len(sources) > 0 {
					mirrored++
				}
				for name, text := range sources {
					outline, err := syntax.New().Parse(t.Context(), population.Language(lang.OfPath(name).Grammar), text)
					if all++; err != nil || len(outline.Errors) > 0 {
						faulty++
						t.Logf("%s %.12s %s: error %v, faults at %v", fix.Repository, fix.Commit, name, err, outline.Errors[:min(3, len(outline.Errors))])
					}
				}
			}
			if all == 0 {
				t.Skip("none of the fixes is mirrored")
			}
			if t.Logf("%d of %d revisions of files, in %d fixes, do not parse", faulty, all, mirrored); 100*faulty >= all {
				t.Error("that is 1% or more")
			}
		})
	}
}

// changedSource returns both revisions of each file in a language that a fix changed, or nothing if it is not mirrored.
func changedSource(t *testing.T, mirrors population.Mirrors, fix manifest.Fix, language *lang.Language) map[string][]byte {
	ctx := t.Context()
	dir, err := mirrors.Locate(ctx, manifest.Repository{ID: fix.Repository})
	if err != nil {
		return nil
	}
	w := world{t: t}
	repo, err := git.Open(ctx, dir)
	w.check(err)
	defer repo.Close()
	id, err := repo.Resolve(ctx, fix.Commit)
	if err != nil {
		return nil
	}
	commit, err := repo.Commit(ctx, id)
	if w.check(err); len(commit.Parents) == 0 {
		return nil
	}
	parent, err := repo.Commit(ctx, commit.Parents[0])
	w.check(err)
	changes, err := repo.Diff(ctx, parent.Tree, commit.Tree)
	w.check(err)
	sources := map[string][]byte{}
	for _, change := range changes {
		for side, version := range map[string]git.Version{"a/": change.Old, "b/": change.New} {
			if dialect := lang.OfPath(change.Path); dialect != nil && dialect.Language == language && version.Mode.IsFile() {
				sources[side+change.Path], err = repo.Blob(ctx, version.ID)
				w.check(err)
			}
		}
	}
	return sources
}
