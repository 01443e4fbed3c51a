package store

import (
	"bytes"
	"context"
	"io"
	"sync"
)

// A looseSet holds the records that are in no pack: those claimed inside a
// name, and those of a bundle.
type looseSet struct {
	mu      sync.RWMutex
	claimed map[sum][]byte
	// names remembers the names read so far, by key. Only a prune can end one.
	names map[string]binding

	bundle *bundleFile
	// closer is set in the one Store that owns the bundle's file.
	closer io.Closer
}

// get returns nil if the record is not known.
func (l *looseSet) get(id sum) ([]byte, error) {
	if l.bundle != nil {
		return l.bundle.get(id)
	}
	l.mu.RLock()
	defer l.mu.RUnlock()
	return bytes.Clone(l.claimed[id]), nil
}

func (l *looseSet) name(key string) (binding, bool) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	b, ok := l.names[key]
	return b, ok
}

func (l *looseSet) remember(key string, b binding, target sum) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.names == nil {
		l.names, l.claimed = map[string]binding{}, map[sum][]byte{}
	}
	if len(b.Record) > 0 {
		l.claimed[target] = b.Record
	}
	l.names[key] = binding{Name: b.Name, Target: b.Target}
}

func (l *looseSet) forget() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.names, l.claimed = nil, nil
}

func (l *looseSet) close() {
	if l.closer != nil {
		_ = l.closer.Close() // it was only read
	}
}

// learnClaims reads every name not yet read. It passes over those that are
// damaged, and then reports the first.
func (c *core) learnClaims(ctx context.Context) error {
	listed, err := c.list(ctx, namePrefix)
	if err != nil {
		return err
	}
	errs := make([]error, len(listed))
	_ = inParallel(len(listed), c.readers(), func(i int) error {
		_, errs[i] = c.binding(ctx, listed[i].Key)
		return ctx.Err()
	})
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}
