package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/manifest"
)

// Limits on one revision. A small repository can describe an enormous tree.
const (
	maxEntries   = 500_000
	maxDepth     = 100
	maxFileBytes = 128 << 20
	maxTreeBytes = 4 << 30
)

// cacheBytes bounds the file content that a Source keeps in memory.
const cacheBytes = 96 << 20

// errLeftOut reports a file that is absent or oversized, and that no case needs.
var errLeftOut = errors.New("left out of the workspace")

// A Source makes trees from one repository. It is safe for concurrent use.
type Source struct {
	repo *git.Repo

	mu    sync.Mutex
	dirs  map[git.ID]*node
	blobs map[string][]byte
	// faults holds why a file cannot be read, since only git can say, and slowly.
	faults map[string]error
	// listed counts the entries in dirs, and cached the bytes in blobs.
	listed, cached int
}

// Open opens the repository at dir.
func Open(ctx context.Context, dir string) (*Source, error) {
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	return &Source{repo: repo, dirs: map[git.ID]*node{}, blobs: map[string][]byte{}, faults: map[string]error{}}, nil
}

// Close ends the use of the repository.
func (s *Source) Close() error { return s.repo.Close() }

// Tree returns a commit's tree with edits applied.
func (s *Source) Tree(ctx context.Context, tree manifest.Tree) (Tree, error) {
	commit, err := s.repo.Commit(ctx, git.ID(tree.Commit))
	if err != nil {
		return Tree{}, unusable("its commit", err)
	}
	root, err := s.dir(ctx, commit.Tree, 0)
	if err != nil {
		return Tree{}, err
	}
	return s.edited(root, tree.Edits), nil
}

func (s *Source) edited(root *node, edits []manifest.Edit) Tree {
	for _, edit := range edits {
		var file *node
		if git.Mode(edit.Mode).IsFile() {
			file = &node{id: string(edit.Blob)}
		}
		root = root.set(string(edit.Path), file)
	}
	return Tree{root: root, source: s}
}

func (s *Source) dir(ctx context.Context, id git.ID, depth int) (*node, error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("%w: its directories nest more than %d deep", ErrUnusable, maxDepth)
	}
	s.mu.Lock()
	dir := s.dirs[id]
	s.mu.Unlock()
	if dir != nil {
		return dir, nil
	}
	entries, err := s.repo.Tree(ctx, id)
	if err != nil {
		return nil, unusable("a directory", err)
	}
	dir = &node{id: string(id), isDir: true}
	for _, entry := range entries {
		if unsafeName(entry.Name) || entry.Mode != git.ModeTree && !entry.Mode.IsFile() {
			continue
		}
		child := &node{id: string(entry.ID)}
		if entry.Mode == git.ModeTree {
			shared, err := s.dir(ctx, entry.ID, depth+1)
			if err != nil {
				return nil, err
			}
			*child = *shared
		}
		child.name = entry.Name
		dir.children = append(dir.children, child)
		if dir.entries += 1 + child.entries; dir.entries > maxEntries {
			return nil, fmt.Errorf("%w: it has more than %d files", ErrUnusable, maxEntries)
		}
	}
	slices.SortStableFunc(dir.children, func(a, b *node) int { return strings.Compare(a.name, b.name) })
	dir.children = slices.CompactFunc(dir.children, func(a, b *node) bool { return a.name == b.name })
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listed += len(dir.children); s.listed > 2*maxEntries {
		s.listed = len(dir.children)
		clear(s.dirs)
		clear(s.faults)
	}
	s.dirs[id] = dir
	return dir, nil
}

// content needs no Source for a literal file.
func (s *Source) content(ctx context.Context, n *node) ([]byte, error) {
	if n.literal != nil {
		return n.literal, nil
	}
	s.mu.Lock()
	data, known := s.blobs[n.id]
	err := s.faults[n.id]
	s.mu.Unlock()
	if known {
		return data, nil
	}
	if err == nil {
		if data, err = s.repo.SmallBlob(ctx, git.ID(n.id), maxFileBytes); err == nil {
			s.remember(n.id, data)
			return data, nil
		}
	}
	worded := unusable(fmt.Sprintf("the file %q", n.name), err)
	if !errors.Is(worded, ErrUnusable) {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.faults[n.id] = err; !lang.IsSource(n.name) {
		// Mirrors often lack large images and archives.
		return nil, fmt.Errorf("%w, and is %w", worded, errLeftOut)
	}
	return nil, worded
}

// Warm reads a tree's files into memory, as far as there is room, ahead of a move to it.
// It goes backwards, so that it and a move that catches up with it share the work.
func (t Tree) Warm(ctx context.Context) {
	const atOnce = 16
	s, room := t.source, cacheBytes/8
	var unread []git.ID
	read := func() {
		s.repo.EachBlob(ctx, unread, maxFileBytes, func(id git.ID, data []byte, err error) bool {
			if err == nil { // The move reports what cannot be read.
				s.remember(string(id), data)
			}
			room -= len(data)
			return true
		})
		unread = unread[:0]
	}
	var walk func(*node)
	walk = func(n *node) {
		if room <= 0 || ctx.Err() != nil {
			return
		}
		for _, child := range slices.Backward(n.children) {
			walk(child)
		}
		s.mu.Lock()
		data, known := s.blobs[n.id]
		if room -= len(data); !known && !n.isDir && n.literal == nil && s.faults[n.id] == nil {
			unread = append(unread, git.ID(n.id))
		}
		s.mu.Unlock()
		if len(unread) == atOnce {
			read()
		}
	}
	walk(t.root)
	read()
}

// remember evicts at random, which suits cases that come in random order.
func (s *Source) remember(id string, data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, ok := s.blobs[id]; ok || len(data) > cacheBytes/8 {
		return
	}
	s.cached += len(data)
	for old, content := range s.blobs {
		if s.cached <= cacheBytes {
			break
		}
		s.cached -= len(content)
		delete(s.blobs, old)
	}
	s.blobs[id] = data
}

// unusable tells faults of the repository from faults of this machine, and words
// the former without a path, since they end up in observations.
func unusable(what string, err error) error {
	switch {
	case errors.Is(err, git.ErrMissing):
		return fmt.Errorf("%w: %s is not in the repository", ErrUnusable, what)
	case errors.Is(err, git.ErrTooLarge):
		return fmt.Errorf("%w: %s is too large", ErrUnusable, what)
	case errors.Is(err, git.ErrCorrupt):
		return fmt.Errorf("%w: %s is corrupt", ErrUnusable, what)
	}
	return err
}
