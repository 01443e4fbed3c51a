package git

import (
	"context"
	"errors"
	"slices"
)

// largestAhead bounds the commits and trees that are read ahead. Larger ones could crowd each other out before they were used.
const largestAhead = 256 << 10

// ReadAhead reads some commits, their first parents and the top trees of both, without a
// round trip to git for each. What cannot be read is met again by whoever asks for it.
func (r *Repo) ReadAhead(ctx context.Context, commits []ID) {
	var trees []ID
	for range 2 {
		_ = r.fill(ctx, &r.commits, "commit", commits, largestAhead)
		var parents []ID
		for _, id := range commits {
			if commit, known := r.knownCommit(ctx, id); known {
				trees, parents = append(trees, commit.Tree), append(parents, commit.Parents[:min(1, len(commit.Parents))]...)
			}
		}
		commits = parents
	}
	_ = r.fill(ctx, &r.trees, "tree", trees, largestAhead)
}

// ReadDiffsAhead is [Repo.ReadAhead], and goes on to the directories that each commit changes.
func (r *Repo) ReadDiffsAhead(ctx context.Context, commits []ID) {
	const deepest, widest = 12, 256
	r.ReadAhead(ctx, commits)
	var pairs [][2]ID
	for _, id := range commits {
		if commit, known := r.knownCommit(ctx, id); known && len(commit.Parents) > 0 {
			if parent, known := r.knownCommit(ctx, commit.Parents[0]); known {
				pairs = append(pairs, [2]ID{parent.Tree, commit.Tree})
			}
		}
	}
	for depth := 0; depth < deepest && len(pairs) > 0 && len(pairs) <= widest; depth++ {
		var trees []ID
		for _, pair := range pairs {
			trees = append(trees, pair[:]...)
		}
		if r.fill(ctx, &r.trees, "tree", trees, largestAhead) != nil {
			return
		}
		pairs = r.differingBelow(ctx, pairs)
	}
}

func (r *Repo) knownCommit(ctx context.Context, id ID) (Commit, bool) {
	if _, known := r.commits.get(id); !known {
		return Commit{}, false
	}
	commit, err := r.Commit(ctx, id)
	return commit, err == nil
}

// differingBelow returns the directories that both trees of a pair have, with different content.
func (r *Repo) differingBelow(ctx context.Context, pairs [][2]ID) (below [][2]ID) {
	for _, pair := range pairs {
		var directories [2][]TreeEntry
		for side, id := range pair {
			directories[side], _ = r.entries(ctx, id, func(_ []byte, mode Mode) bool { return mode == ModeTree })
		}
		for _, sides := range byName(directories) {
			if sides[0].ID != "" && sides[1].ID != "" && sides[0] != sides[1] {
				below = append(below, [2]ID{sides[0].ID, sides[1].ID})
			}
		}
	}
	return below
}

// ReadFilesAhead does the same for [Repo.SmallBlob], until it meets a long file. A round trip
// costs little beside one of those, and refusing it costs the git process that had begun to send it.
func (r *Repo) ReadFilesAhead(ctx context.Context, files []ID) {
	if !r.hasLongFiles.Load() && errors.Is(r.fill(ctx, &r.blobs, "blob", files, 64<<10), ErrTooLarge) {
		r.hasLongFiles.Store(true)
	}
}

// fill stops at the first object that cannot be read.
func (r *Repo) fill(ctx context.Context, cache *objectCache, kind string, ids []ID, largest int64) (fault error) {
	unread := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(ids))), func(id ID) bool {
		_, known := cache.get(id)
		return known
	})
	r.readEach(ctx, unread, kind, largest, nil, func(id ID, data []byte, err error) bool {
		if fault = err; err == nil {
			cache.put(id, data)
		}
		return err == nil
	})
	return fault
}
