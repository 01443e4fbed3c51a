// Package workspace shows a detector the files of one revision, and nothing else.
//
// A [Tree] holds only directories and regular files. Symbolic links, submodules,
// execute bits and names that could leave the tree never enter it, so nothing
// made from a Tree can reach outside its directory.
package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/fresh"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// ErrUnusable reports a revision that cannot be shown to a detector on any machine.
var ErrUnusable = errors.New("the revision cannot be checked out")

// A node is an immutable file or directory. Nodes with the same non-empty id are equal.
type node struct {
	name     string
	id       string
	isDir    bool
	children []*node         // sorted by name
	entries  int             // the number of nodes below a directory
	literal  []byte          // not nil for a file that is not in a repository
	lacks    []scoring.Lines // the lines cut out of another file to make this one
}

func (n *node) find(name string) (int, bool) {
	return slices.BinarySearchFunc(n.children, name, func(c *node, name string) int { return strings.Compare(c.name, name) })
}

func (n *node) child(name string) *node {
	if n == nil {
		return nil
	}
	if i, ok := n.find(name); ok {
		return n.children[i]
	}
	return nil
}

// with returns the directory with a path set to file, or removed if file is nil.
func (n *node) with(path []string, file *node) *node {
	next := &node{name: path[0], isDir: true}
	if old := n.child(path[0]); old != nil && old.isDir {
		next = old
	} else if len(path) > 1 && file == nil {
		return n
	}
	switch {
	case len(path) > 1:
		if next = next.with(path[1:], file); len(next.children) == 0 {
			next = nil
		}
	case file == nil && len(next.children) > 0:
		return n // An earlier edit already put a directory where the removed file was.
	default:
		next = file
	}
	children := slices.Clone(n.children)
	i, found := n.find(path[0])
	if found {
		children = slices.Delete(children, i, i+1)
	}
	if next != nil {
		children = slices.Insert(children, i, next)
	}
	return &node{name: n.name, isDir: true, children: children}
}

func (n *node) set(path string, file *node) *node {
	parts := strings.Split(path, "/")
	if len(parts) > maxDepth || slices.ContainsFunc(parts, unsafeName) {
		return n
	}
	if file != nil {
		file.name = parts[len(parts)-1]
	}
	return n.with(parts, file)
}

// unsafeName reports a name that could leave its directory or make it a git repository.
func unsafeName(name string) bool {
	return name == "" || name == "." || name == ".." || len(name) > 255 ||
		strings.EqualFold(name, ".git") || strings.ContainsAny(name, "/\x00")
}

// completesRepository reports a file without which git cannot take the directory for a bare
// repository. If it did, a detector that calls git would run what that repository's config names.
func (n *node) completesRepository(child *node) bool {
	return !child.isDir && strings.EqualFold(child.name, "HEAD") && slices.ContainsFunc(n.children, func(c *node) bool {
		return strings.EqualFold(c.name, "refs") || strings.EqualFold(c.name, "commondir")
	})
}

// A Tree is the content of one revision. The zero Tree is not usable.
type Tree struct {
	root   *node
	source *Source
}

// Literal returns a tree of the given files, by slash-separated path.
func Literal(files map[string][]byte) Tree {
	root := &node{isDir: true}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		root = root.set(path, literal(files[path]))
	}
	return Tree{root: root}
}

func literal(content []byte) *node {
	sum := sha256.Sum256(content)
	return &node{id: hex.EncodeToString(sum[:]), literal: append([]byte{}, content...)}
}

// Without returns the tree with lines cut out of its files.
func (t Tree) Without(ctx context.Context, cuts []manifest.Cut) (Tree, error) {
	for _, cut := range cuts {
		content, err := t.Read(ctx, cut.Path)
		if err != nil {
			return Tree{}, err
		}
		if content, err = fresh.Base(content, cut.Lines); err != nil {
			return Tree{}, fmt.Errorf("%w: %s: %w", ErrUnusable, cut.Path, err)
		}
		file := literal(content)
		file.lacks = cut.Lines
		t.root = t.root.set(cut.Path, file)
	}
	return t, nil
}

func (t Tree) lookup(path string) *node {
	n := t.root
	if path == "." {
		return n
	}
	for name := range strings.SplitSeq(path, "/") {
		n = n.child(name)
	}
	return n
}

// Has reports whether a path is one of the tree's files or directories.
func (t Tree) Has(path string) bool { return t.lookup(path) != nil }

// ID returns a name for a file's content, or false if there is no such file.
func (t Tree) ID(path string) (string, bool) {
	n := t.lookup(path)
	if n == nil || n.isDir {
		return "", false
	}
	return n.id, true
}

// Read returns a file's content, which the caller must not modify.
func (t Tree) Read(ctx context.Context, path string) ([]byte, error) {
	n := t.lookup(path)
	if n == nil || n.isDir {
		return nil, fmt.Errorf("%w: %q is not a regular file with a safe name", ErrUnusable, path)
	}
	return t.source.content(ctx, n)
}
