package git

import (
	"context"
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
