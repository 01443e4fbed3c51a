package workspace

import (
	"context"
	"slices"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/manifest"
)

// TreeWith returns a tree that has at least these paths of what [Source.Tree] gives.
// Where the edits set them all, as for most pushes, it reads nothing.
func (s *Source) TreeWith(ctx context.Context, tree manifest.Tree, paths []string) (Tree, error) {
	edited := s.edited(&node{isDir: true}, tree.Edits)
	if slices.ContainsFunc(paths, func(path string) bool { _, set := edited.ID(path); return !set }) {
		return s.Tree(ctx, tree)
	}
	return edited, nil
}

// ReadAhead reads files into memory, as far as there is room, without a round trip to git for each.
// It takes their names from [Tree.ID]. What cannot be read is met again by whoever asks for it.
func (s *Source) ReadAhead(ctx context.Context, ids []string) {
	var unread []git.ID
	s.mu.Lock()
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		if _, known := s.blobs[id]; !known && s.faults[id] == nil {
			unread = append(unread, git.ID(id))
		}
	}
	s.mu.Unlock()
	room := cacheBytes / 8
	s.repo.EachBlob(ctx, unread, int64(room), func(id git.ID, data []byte, err error) bool {
		if err == nil {
			s.remember(string(id), data)
		}
		room -= len(data)
		return err == nil && room > 0
	})
}
