package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Memory returns an empty back end that lives as long as the process.
func Memory() Backend {
	return &memory{place: "memory:" + rand.Text(), files: map[string][]byte{}}
}

type memory struct {
	place string
	mu    sync.RWMutex
	files map[string][]byte
}

func (m *memory) Get(ctx context.Context, key string, offset, length int64) ([]byte, error) {
	if err := checkCall(ctx, key); err != nil {
		return nil, err
	}
	m.mu.RLock()
	data, ok := m.files[key]
	m.mu.RUnlock()
	if !ok {
		return nil, fmt.Errorf("%s: %w", key, ErrNotFound)
	}
	length, err := clampRange(int64(len(data)), offset, length)
	if err != nil || length == 0 {
		return nil, err
	}
	return bytes.Clone(data[offset : offset+length]), nil
}

func (m *memory) List(ctx context.Context, prefix string) ([]File, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	var files []File
	for key, data := range m.files {
		if strings.HasPrefix(key, prefix) {
			files = append(files, File{key, int64(len(data))})
		}
	}
	slices.SortFunc(files, compareFiles)
	return files, nil
}

func (m *memory) Create(ctx context.Context, key string, data []byte) error {
	if err := checkCall(ctx, key); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, taken := m.files[key]; taken {
		return fmt.Errorf("%s: %w", key, ErrExists)
	}
	m.files[key] = bytes.Clone(data)
	return nil
}

func (m *memory) Delete(ctx context.Context, key string) error {
	if err := checkCall(ctx, key); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.files, key)
	return nil
}

func (m *memory) Place(context.Context) (string, error) { return m.place, nil }
