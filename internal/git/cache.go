package git

import (
	"context"
	"slices"
	"sync"
)

// An objectCache keeps objects of one kind as they are stored, since neighbouring commits share most of theirs.
type objectCache struct {
	mu      sync.Mutex
	objects map[ID][]byte
	size    int
}

func (c *objectCache) get(id ID) ([]byte, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	data, ok := c.objects[id]
	return data, ok
}

func (c *objectCache) put(id ID, data []byte) {
	const maxSize, overhead = 16 << 20, 128
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.objects == nil || c.size > maxSize {
		c.objects, c.size = map[ID][]byte{}, 0
	}
	c.objects[id], c.size = data, c.size+len(data)+overhead
}

// metadata reads a commit or a tree. The caller must not modify it.
func (r *Repo) metadata(ctx context.Context, cache *objectCache, kind string, id ID) ([]byte, error) {
	if data, known := cache.get(id); known {
		return data, ctx.Err()
	}
	data, err := r.read(ctx, id, kind, maxMetadata, nil)
	if err == nil {
		cache.put(id, data)
	}
	return data, err
}

// ReadAhead reads some commits, their first parents and the top trees of both, without a
// round trip to git for each. What cannot be read is met again by whoever asks for it.
func (r *Repo) ReadAhead(ctx context.Context, commits []ID) {
	var trees []ID
	for range 2 {
		r.fill(ctx, &r.commits, "commit", commits)
		var parents []ID
		for _, id := range commits {
			if _, known := r.commits.get(id); !known {
				continue
			}
			if commit, err := r.Commit(ctx, id); err == nil {
				trees, parents = append(trees, commit.Tree), append(parents, commit.Parents[:min(1, len(commit.Parents))]...)
			}
		}
		commits = parents
	}
	r.fill(ctx, &r.trees, "tree", trees)
}

func (r *Repo) fill(ctx context.Context, cache *objectCache, kind string, ids []ID) {
	const largest = 256 << 10 // Larger ones could crowd each other out before they were used.
	unread := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(ids))), func(id ID) bool {
		_, known := cache.get(id)
		return known
	})
	r.readEach(ctx, unread, kind, largest, nil, func(id ID, data []byte, err error) bool {
		if err == nil {
			cache.put(id, data)
		}
		return err == nil
	})
}
