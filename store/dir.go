package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/assaybench/assay/store/internal/disk"
)

const (
	// scratchDir holds files until they are whole. Its dot hides it from listings.
	scratchDir = ".tmp"
	// abandonedAfter is the age at which a scratch file's writer is taken for dead.
	abandonedAfter = time.Hour
)

// Dir returns a back end in a local directory, which it makes at the first write.
// Reading needs no permission to write.
func Dir(path string) (Backend, error) {
	if path == "" {
		return nil, errors.New("the store's directory is an empty path")
	}
	root, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(root); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file, and a store needs a directory", path)
	} else if target, linkErr := os.Readlink(root); linkErr == nil && absent(err) {
		return nil, fmt.Errorf("%s is a link to %s, which does not exist; mount or make it first", path, target)
	}
	return &directory{root: root, disk: disk.OS{}}, nil
}

type directory struct {
	root string
	disk disk.Writer
	// made holds the directories known to exist durably.
	made sync.Map
}

func (d *directory) path(key string) string { return filepath.Join(d.root, filepath.FromSlash(key)) }

func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// withCure adds to a failure of the file system what a person can do about it.
func withCure(err error) error {
	var cure string
	switch link, publishing := errors.AsType[*os.LinkError](err); {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		cure = "free some space and try again: nothing already stored is harmed"
	case errors.Is(err, syscall.EROFS):
		cure = "the store can be read where it is; to write, mount it for writing or use another"
	case errors.Is(err, syscall.EXDEV):
		cure = "all of a store must be on one file system; link to the whole store, not to a part"
	case publishing && link.Op == "link" && (errors.Is(err, syscall.EPERM) || errors.Is(err, errors.ErrUnsupported)):
		cure = "this file system has no hard links, so it cannot create a file atomically; keep the store on another"
	case errors.Is(err, fs.ErrPermission):
		cure = "run as the store's owner, or give this user access to all of its directory"
	default:
		return err
	}
	return fmt.Errorf("%w (%s)", err, cure)
}

func (d *directory) open(key string) (*os.File, error) {
	file, err := disk.Open(d.path(key))
	if absent(err) {
		return nil, fmt.Errorf("%s: %w", d.path(key), ErrNotFound)
	}
	return file, withCure(err)
}

func (d *directory) Get(ctx context.Context, key string, offset, length int64) ([]byte, error) {
	if err := checkCall(ctx, key); err != nil {
		return nil, err
	}
	file, err := d.open(key)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file: %w", file.Name(), ErrNotFound)
	}
	if length, err = clampRange(info.Size(), offset, length); err != nil {
		return nil, err
	}
	return readAt(file, make([]byte, length), offset)
}

// readAt fills as much of buffer as the file allows.
func readAt(file io.ReaderAt, buffer []byte, offset int64) ([]byte, error) {
	n, err := file.ReadAt(buffer, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return buffer[:n], err
}

func (d *directory) List(ctx context.Context, prefix string) ([]File, error) {
	parent, start := path.Split(prefix)
	var files []File
	if parent == "" || checkKey(strings.TrimSuffix(parent, "/")) == nil {
		if err := d.list(ctx, parent, start, &files); err != nil {
			return nil, withCure(err)
		}
	}
	slices.SortFunc(files, compareFiles)
	return files, nil
}

// list adds the files at or under those entries of parent that begin with start.
func (d *directory) list(ctx context.Context, parent, start string, files *[]File) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	entries, err := os.ReadDir(d.path(parent))
	if err != nil && !absent(err) {
		return err
	}
	for _, entry := range entries {
		name := entry.Name()
		if name[0] == '.' || !strings.HasPrefix(name, start) {
			continue
		}
		if entry.IsDir() {
			if err := d.list(ctx, parent+name+"/", "", files); err != nil {
				return err
			}
			continue
		}
		if info, err := os.Stat(d.path(parent + name)); err == nil {
			*files = append(*files, File{parent + name, info.Size()})
		} else if !absent(err) {
			return err
		}
	}
	return nil
}

func (d *directory) Create(ctx context.Context, key string, data []byte) error {
	return withCure(d.create(ctx, key, data, true))
}

// create writes a scratch file and then publishes it, so that no reader and no
// crash ever sees a part of it.
func (d *directory) create(ctx context.Context, key string, data []byte, durable bool) error {
	if err := checkCall(ctx, key); err != nil {
		return err
	}
	target, scratch := d.path(key), filepath.Join(d.root, scratchDir, rand.Text())
	for _, file := range []string{scratch, target} {
		if err := d.makeDir(filepath.Dir(file)); err != nil {
			return err
		}
	}
	err := d.write(scratch, data, durable)
	if err == nil {
		err = d.publish(scratch, target)
	}
	if err != nil {
		_ = d.disk.Remove(scratch) // sweep takes whatever this leaves
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
		err = fmt.Errorf("%s: %w", target, ErrExists)
	}
	// The winner of a race may not have synced yet, so the loser syncs too.
	if durable {
		if err := d.disk.SyncDir(filepath.Dir(target)); err != nil {
			return err
		}
	}
	return err
}

// publish makes the target's directory again if another process's prune has removed it since this one last did.
func (d *directory) publish(scratch, target string) error {
	if err := d.disk.Publish(scratch, target); !absent(err) {
		return err
	}
	d.made.Clear()
	if err := d.makeDir(filepath.Dir(target)); err != nil {
		return err
	}
	return d.disk.Publish(scratch, target)
}

func (d *directory) write(path string, data []byte, durable bool) error {
	file, err := d.disk.Create(path)
	if absent(err) { // the scratch directory is mostly empty, so tidying tools remove it
		if err = d.disk.Mkdir(filepath.Dir(path)); err == nil || errors.Is(err, fs.ErrExist) {
			file, err = d.disk.Create(path)
		}
	}
	if err != nil {
		return err
	}
	n, err := file.Write(data)
	if err == nil && n < len(data) {
		err = fmt.Errorf("write %s: %w", path, io.ErrShortWrite)
	}
	if err == nil && durable {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// makeDir makes dir durable, even if another process has only just made it.
func (d *directory) makeDir(dir string) error {
	if _, done := d.made.Load(dir); done {
		return nil
	}
	parent := filepath.Dir(dir)
	if _, err := os.Stat(parent); parent != dir && (len(dir) > len(d.root) || absent(err)) {
		if err := d.makeDir(parent); err != nil {
			return err
		}
	}
	if err := d.disk.Mkdir(dir); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	// The directory above the store may be one we can enter but not open.
	if err := d.disk.SyncDir(parent); err != nil && (dir != d.root || !errors.Is(err, fs.ErrPermission)) {
		return err
	}
	d.made.Store(dir, true)
	return nil
}

func (d *directory) Delete(ctx context.Context, key string) error {
	if err := checkCall(ctx, key); err != nil {
		return err
	}
	if err := d.disk.Remove(d.path(key)); err != nil && !absent(err) {
		return withCure(err)
	}
	return nil
}

func (d *directory) Place(context.Context) (string, error) {
	if err := d.makeDir(d.root); err != nil {
		if _, missing := os.Stat(d.root); missing != nil {
			return "", err
		}
	}
	return disk.Fingerprint(d.root)
}

// settle makes durable the files that other processes have published under prefix.
func (d *directory) settle(prefix string) error { return d.disk.SyncDir(d.path(prefix)) }

// removeEmpty removes the directories of deleted files, if nothing else is in them. A large one does not shrink by itself.
func (d *directory) removeEmpty(keys []string) {
	tried := map[string]bool{}
	for _, key := range keys {
		if dir := d.path(path.Dir(key)); !tried[dir] {
			tried[dir] = true
			d.made.Delete(dir)
			_ = d.disk.Remove(dir)
		}
	}
}

// sweep removes the scratch files of writers that were killed.
func (d *directory) sweep() error {
	entries, err := os.ReadDir(d.path(scratchDir))
	if err != nil && !absent(err) {
		return err
	}
	for _, entry := range entries {
		if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < abandonedAfter {
			continue
		}
		if err := d.disk.Remove(filepath.Join(d.root, scratchDir, entry.Name())); err != nil && !absent(err) {
			return err
		}
	}
	return nil
}
