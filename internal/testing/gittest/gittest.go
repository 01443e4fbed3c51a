// Package gittest builds real git repositories for tests. The same calls give the same commit ids.
package gittest

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/internal/testing/testenv"
)

// A Repo is a bare repository under construction.
type Repo struct {
	// Dir is the git directory.
	Dir string

	t       testing.TB
	branch  string
	tips    map[string]git.ID
	commits int
}

// Files maps paths to their new content, or to [Removed], [Executable], [Symlink] or [Submodule].
type Files map[string]string

// Removed is the content that deletes a path.
const Removed = special + "000000"

// special starts content whose next six bytes are its mode.
const special = "\x00mode "

// Executable returns the content of an executable file.
func Executable(content string) string { return special + "100755" + content }

// Symlink returns the content of a symbolic link.
func Symlink(target string) string { return special + "120000" + target }

// Submodule returns the content of a submodule at a commit.
func Submodule(commit git.ID) string { return special + "160000" + string(commit) }

// New makes an empty repository in a temporary directory, on the branch "main".
func New(t testing.TB) *Repo {
	t.Helper()
	return NewAt(t, t.TempDir())
}

// NewAt makes an empty repository at dir. The flags go to "git init".
func NewAt(t testing.TB, dir string, flags ...string) *Repo {
	t.Helper()
	testenv.Tool(t, "git")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	r := &Repo{Dir: dir, t: t, branch: "main", tips: map[string]git.ID{}}
	r.Git(append([]string{"init", "--bare", "--quiet", "--template=", "--initial-branch=main"}, flags...)...)
	return r
}

// Git runs git in the repository and returns its trimmed output.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	return r.GitInput("", args...)
}

// GitInput is like [Repo.Git], with standard input.
func (r *Repo) GitInput(input string, args ...string) string {
	r.t.Helper()
	cmd := exec.CommandContext(r.t.Context(), "git", args...)
	cmd.Dir, cmd.Stdin = r.Dir, strings.NewReader(input)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		cmd.Env = append(cmd.Env, role+"_NAME=Test", role+"_EMAIL=test@example.invalid", role+"_DATE=1600000000 +0000")
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("git %s: %v: %s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// Branch starts a branch at a commit, or with no history if at is empty, and switches to it.
func (r *Repo) Branch(name string, at git.ID) { r.branch, r.tips[name] = name, at }

// Switch makes later commits go to an existing branch. HEAD stays at "main".
func (r *Repo) Switch(name string) { r.branch = name }

// A Change describes one commit.
type Change struct {
	Message string
	Files   Files
	// Merge is a second parent. The commit's tree is still its first parent's with Files applied.
	Merge git.ID
}

// Commit adds a commit to the current branch.
func (r *Repo) Commit(message string, files Files) git.ID {
	r.t.Helper()
	return r.Commits(Change{Message: message, Files: files})[0]
}

// Merge adds a commit whose second parent is other, and whose tree is the current one with files applied.
func (r *Repo) Merge(message string, other git.ID, files Files) git.ID {
	r.t.Helper()
	return r.Commits(Change{Message: message, Files: files, Merge: other})[0]
}

// Commits adds many commits with one git process, an hour apart from September 2020 on.
func (r *Repo) Commits(changes ...Change) []git.ID {
	r.t.Helper()
	var stream strings.Builder
	for i, change := range changes {
		r.commits++
		fmt.Fprintf(&stream, "commit refs/heads/%s\nmark :%d\ncommitter Test <test@example.invalid> %d +0000\ndata %d\n%s\n",
			r.branch, i+1, 1_600_000_000+3600*r.commits, len(change.Message), change.Message)
		if tip := r.tips[r.branch]; i == 0 && tip != "" {
			fmt.Fprintf(&stream, "from %s\n", tip)
		}
		if change.Merge != "" {
			fmt.Fprintf(&stream, "merge %s\n", change.Merge)
		}
		writeFiles(&stream, change.Files)
		fmt.Fprintf(&stream, "\nget-mark :%d\n", i+1)
	}
	var ids []git.ID
	for id := range strings.FieldsSeq(r.GitInput(stream.String(), "fast-import", "--quiet", "--force")) {
		ids = append(ids, git.ID(id))
		r.tips[r.branch] = git.ID(id)
	}
	return ids
}

func writeFiles(stream *strings.Builder, files Files) {
	// Removals go first, so that a file can take the place of a directory.
	paths := slices.Sorted(maps.Keys(files))
	for _, path := range paths {
		if files[path] == Removed {
			fmt.Fprintf(stream, "D %s\n", quote(path))
		}
	}
	for _, path := range paths {
		mode, content := "100644", files[path]
		if rest, ok := strings.CutPrefix(content, special); ok {
			mode, content = rest[:6], rest[6:]
		}
		switch mode {
		case "000000":
		case "160000":
			fmt.Fprintf(stream, "M %s %s %s\n", mode, content, quote(path))
		default:
			fmt.Fprintf(stream, "M %s inline %s\ndata %d\n%s\n", mode, quote(path), len(content), content)
		}
	}
}

func quote(path string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(path) + `"`
}

// Open opens the repository for reading until the test ends.
func (r *Repo) Open() *git.Repo {
	r.t.Helper()
	repo, err := git.Open(r.t.Context(), r.Dir)
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() {
		if err := repo.Close(); err != nil {
			r.t.Error(err)
		}
	})
	return repo
}
