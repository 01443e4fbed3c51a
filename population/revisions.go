package population

import (
	"context"
	"strings"
	"unicode"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/population/internal/align"
	"github.com/assaybench/assay/scoring"
)

// A revisionReader reads the past of a repository's files. Each fix in a file
// has the same past followed, so it keeps what lets a second reading pass over a revision.
type revisionReader struct {
	repo      *git.Repo
	ecosystem scoring.Ecosystem
	touches   touchIndex
	// last is the latest file read, and lastVersion where from. One step back in history starts where the last ended.
	last        file
	lastVersion git.Version
	// gained has the words that a change uses more often than before.
	gained   map[git.Change]map[string]bool
	commits  map[git.ID]git.Commit
	versions map[treePath]git.Version
}

type treePath struct {
	tree git.ID
	path string
}

func newRevisionReader(repo *git.Repo, ecosystem scoring.Ecosystem) *revisionReader {
	return &revisionReader{
		repo: repo, ecosystem: ecosystem,
		gained: map[git.Change]map[string]bool{}, commits: map[git.ID]git.Commit{}, versions: map[treePath]git.Version{},
	}
}

func (r *revisionReader) commit(ctx context.Context, id git.ID) (git.Commit, error) {
	if commit, known := r.commits[id]; known {
		return commit, ctx.Err()
	}
	commit, err := r.repo.Commit(ctx, id)
	if err == nil {
		r.commits[id] = commit
	}
	return commit, err
}

// versionAt returns what a commit has at a path, and the commit's tree.
func (r *revisionReader) versionAt(ctx context.Context, id git.ID, name string) (git.Version, git.ID, error) {
	commit, err := r.commit(ctx, id)
	if err != nil {
		return git.Version{}, "", err
	}
	version, known := r.versions[treePath{commit.Tree, name}]
	if !known {
		if version, err = versionAt(ctx, r.repo, commit.Tree, name); err != nil {
			return git.Version{}, "", err
		}
		r.versions[treePath{commit.Tree, name}] = version
	}
	return version, commit.Tree, nil
}

// read returns a file that is not yet parsed, or nil if it is not source or is too large.
func (r *revisionReader) read(ctx context.Context, name string, version git.Version) (*file, error) {
	if r.last.path == name && r.lastVersion == version {
		return new(r.last), nil
	}
	f, err := readFile(ctx, r.repo, name, version, r.ecosystem)
	if f != nil {
		r.last, r.lastVersion = *f, version
	}
	return f, unlessTooLarge(err)
}

// gainedWords returns the words that are used more often after a change than before.
func gainedWords(before, after string) map[string]bool {
	// Most lines are on both sides, and cancel out before they are split.
	lines := map[string]int{}
	for _, hunk := range align.Hunks(before, after) {
		for line := range strings.Lines(after[hunk.NewStart:hunk.NewEnd]) {
			lines[line]++
		}
		for line := range strings.Lines(before[hunk.OldStart:hunk.OldEnd]) {
			lines[line]--
		}
	}
	uses := map[string]int{}
	for line, n := range lines {
		if n != 0 {
			for word := range strings.FieldsFuncSeq(line, endsWord) {
				uses[word] += n
			}
		}
	}
	gained := map[string]bool{}
	for word, n := range uses {
		if n > 0 {
			gained[strings.Clone(word)] = true // Not to keep the whole text.
		}
	}
	return gained
}

// mayHaveArrived reports whether a change gained a word of a function's name.
// Only then can the name be new, so other revisions need no parsing.
func mayHaveArrived(functions, gained map[string]bool) bool {
	for function := range functions {
		for word := range strings.FieldsFuncSeq(function, endsWord) {
			if gained[word] && function != scoring.Module {
				return true
			}
		}
	}
	return false
}

func endsWord(r rune) bool {
	return r != '_' && r != '$' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
}
