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
	// last are the two latest versions read, the latest first. One step back in history starts where the last ended.
	last [2]*reading
	// gained has the words that a change uses more often than before.
	gained   map[git.Change]map[string]bool
	commits  map[git.ID]git.Commit
	versions map[treePath]git.Version
	// renames has the file that each turned out to be, or nothing.
	renames map[renaming]git.Change
}

type treePath struct {
	tree git.ID
	path string
}

// A renaming asks what a file is called in another tree.
type renaming struct {
	treePath
	other git.ID
}

func newRevisionReader(repo *git.Repo, ecosystem scoring.Ecosystem) *revisionReader {
	return &revisionReader{
		repo: repo, ecosystem: ecosystem, last: [2]*reading{{}, {}},
		gained: map[git.Change]map[string]bool{}, commits: map[git.ID]git.Commit{}, versions: map[treePath]git.Version{},
		renames: map[renaming]git.Change{},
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

// readAhead readies the first few of some commits, unless an earlier reading has.
func (r *revisionReader) readAhead(ctx context.Context, commits []git.ID) {
	commits = commits[:min(len(commits), readAhead)]
	if _, known := r.commits[commits[len(commits)-1]]; !known {
		r.repo.ReadAhead(ctx, commits)
	}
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

// read returns a version that outlasts one more call. One that is too large counts as no source.
func (r *revisionReader) read(ctx context.Context, name string, version git.Version) (*reading, error) {
	if last := r.last[0]; last.dialect != nil && last.path == name && last.version == version {
		return last, nil
	}
	r.last[0], r.last[1] = r.last[1], r.last[0]
	return r.last[0], unlessTooLarge(r.last[0].read(ctx, r.repo, name, version, r.ecosystem))
}

// gainedWords returns the words that are used more often after a change than before.
func gainedWords(before, after []byte) map[string]bool {
	// Most lines are on both sides, and cancel out before they are split.
	lines := map[string]int{}
	for _, hunk := range align.Hunks(before, after) {
		for line := range strings.Lines(string(after[hunk.NewStart:hunk.NewEnd])) {
			lines[line]++
		}
		for line := range strings.Lines(string(before[hunk.OldStart:hunk.OldEnd])) {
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
