package workspace

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/assaybench/assay/internal/process"
)

// The files of .git that are the same in every workspace.
var gitFiles = map[string]string{
	"HEAD":                     "ref: refs/heads/change\n",
	"refs/remotes/origin/HEAD": "ref: refs/remotes/origin/main\n",
	// The repository's own attributes could hide a file from a diff, or make git rewrite it.
	"info/attributes": "* !diff !text !eol !crlf !filter !ident !working-tree-encoding !export-ignore !export-subst\n",
	"config": `[core]
	repositoryformatversion = 0
	bare = false
	logAllRefUpdates = false
	protectNTFS = false
	protectHFS = false
	compression = 0
	quotePath = false
[gc]
	auto = 0
[remote "origin"]
	url = .
	fetch = +refs/heads/*:refs/remotes/origin/*
`,
}

// committed is when the commits were made. It follows the files' time, or git would read them all to be sure of them.
var committed = epoch.AddDate(0, 0, 1)

// MakeRepository makes dir, which holds head, a git repository of two commits: HEAD, and base
// as origin/HEAD. It is made from the two trees alone, so it can say nothing that they do not.
//
// It returns the file that holds each changed path's content in .git. Whoever reads that has read the change.
func MakeRepository(ctx context.Context, dir string, base, head Tree, changed []string) (map[string]string, error) {
	gitDir := filepath.Join(dir, ".git")
	if err := os.MkdirAll(filepath.Join(gitDir, "objects"), 0o755); err != nil {
		return nil, err
	}
	for name, text := range gitFiles {
		file := filepath.Join(gitDir, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o644)); err != nil {
			return nil, err
		}
	}
	var paths strings.Builder
	for _, name := range changed {
		paths.WriteString(quoted(name) + "\n")
	}
	ids, err := runGit(ctx, dir, strings.NewReader(paths.String()), "hash-object", "-w", "--no-filters", "--stdin-paths")
	if err != nil {
		return nil, err
	}
	objects, loose := map[string]string{}, map[string]string{}
	for i, id := range strings.Fields(string(ids)) {
		content, _ := head.ID(changed[i])
		objects[changed[i]], loose[content] = filepath.Join(gitDir, "objects", id[:2], id[2:]), id
	}
	stream, feed := io.Pipe()
	fed := make(chan error, 1)
	go func() {
		err := writeCommits(ctx, bufio.NewWriter(feed), base, head, loose)
		fed <- err
		_ = feed.Close()
	}()
	_, err = runGit(ctx, dir, stream, "fast-import", "--quiet", "--done", "--depth=0")
	_ = stream.Close()
	if unfed := <-fed; unfed != nil && !errors.Is(unfed, io.ErrClosedPipe) {
		return nil, unfed
	}
	if err == nil {
		_, err = runGit(ctx, dir, nil, "read-tree", "HEAD")
	}
	if err == nil {
		_, err = runGit(ctx, dir, nil, "update-index", "-q", "--refresh")
	}
	if err != nil {
		return nil, err
	}
	return objects, cmp.Or(filepath.WalkDir(gitDir, func(name string, _ fs.DirEntry, err error) error {
		return cmp.Or(err, os.Chtimes(name, committed, committed))
	}), os.Chtimes(dir, epoch, epoch))
}

func runGit(ctx context.Context, dir string, stdin io.Reader, args ...string) ([]byte, error) {
	ran, err := process.Run(ctx, process.Command{
		Args: append([]string{"git"}, args...), Dir: dir, Stdin: stdin,
		Env: []string{"PATH=" + os.Getenv("PATH"), "GIT_DIR=.git", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"},
	})
	if err == nil && ran.Err() != nil {
		err = fmt.Errorf("%w as a repository: git %s: %w: %s", ErrUnusable, args[0], ran.Err(), strings.TrimSpace(string(ran.Stderr)))
	}
	return ran.Stdout, err
}

// writeCommits writes the input of git fast-import. Loose names, by content, the blobs that git already has.
func writeCommits(ctx context.Context, w *bufio.Writer, base, head Tree, loose map[string]string) error {
	marks := map[string]string{}
	for i, commit := range []struct {
		tree            Tree
		branch, message string
	}{{base, "main", "Base"}, {head, "change", "Change"}} {
		var listing strings.Builder
		err := commit.tree.root.walk("", func(name string, file *node) error {
			if loose[file.id] == "" && marks[file.id] == "" {
				data, err := commit.tree.source.content(ctx, file)
				if errors.Is(err, errLeftOut) {
					return nil
				} else if err != nil {
					return err
				}
				marks[file.id] = fmt.Sprintf(":%d", len(marks)+1)
				if _, err := fmt.Fprintf(w, "blob\nmark %s\ndata %d\n%s\n", marks[file.id], len(data), data); err != nil {
					return err
				}
			}
			fmt.Fprintf(&listing, "M 100644 %s %s\n", cmp.Or(loose[file.id], marks[file.id]), quoted(name))
			return nil
		})
		if err != nil {
			return err
		}
		fmt.Fprintf(w, "commit refs/heads/%s\ncommitter Developer <developer@example.invalid> %d +0000\ndata %d\n%s\n",
			commit.branch, committed.Unix(), len(commit.message)+1, commit.message)
		if i > 0 {
			fmt.Fprint(w, "from refs/heads/main\ndeleteall\n")
		}
		fmt.Fprintf(w, "%s\n", &listing)
	}
	fmt.Fprint(w, "reset refs/remotes/origin/main\nfrom refs/heads/main\n\ndone\n")
	return w.Flush()
}

// walk visits the files below n that a workspace holds.
func (n *node) walk(at string, visit func(name string, file *node) error) (err error) {
	for _, child := range n.children {
		if name := path.Join(at, child.name); child.isDir {
			err = child.walk(name, visit)
		} else if !n.completesRepository(child) {
			err = visit(name, child)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var escapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)

func quoted(name string) string { return `"` + escapes.Replace(name) + `"` }
