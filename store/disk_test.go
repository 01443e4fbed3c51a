package store_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/assaybench/assay/store"
	"github.com/assaybench/assay/store/internal/disk"
)

// A shakyDisk is the real file system, with two differences. Its operations can
// be made to fail. And it only notes syncs, so that it can say what a power cut
// would take.
type shakyDisk struct {
	disk.OS
	// mu makes each operation and its bookkeeping one step, since a copy writes from several goroutines.
	mu sync.Mutex
	// fault is asked before each operation.
	fault      func(operation string) error
	operations []string
	// unsyncedData has files, and unsyncedEntries has files and directories
	// whose place in their parent is not yet durable.
	unsyncedData, unsyncedEntries map[string]bool
	// unsyncedRemovals has the content of the files that a power cut would bring back.
	unsyncedRemovals map[string][]byte
}

func newShakyDisk() *shakyDisk {
	return &shakyDisk{fault: func(string) error { return nil }, unsyncedData: map[string]bool{}, unsyncedEntries: map[string]bool{}, unsyncedRemovals: map[string][]byte{}}
}

func (d *shakyDisk) do(operation string, work func() error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.operations = append(d.operations, operation)
	if err := d.fault(operation); err != nil {
		return err
	}
	return work()
}

func (d *shakyDisk) Mkdir(path string) error {
	return d.do("mkdir", func() error {
		err := d.OS.Mkdir(path)
		if err == nil {
			d.unsyncedEntries[path] = true
		}
		return err
	})
}

func (d *shakyDisk) Create(path string) (disk.File, error) {
	file := &shakyFile{disk: d, path: path}
	return file, d.do("create", func() (err error) {
		d.unsyncedData[path] = true
		file.File, err = d.OS.Create(path)
		return err
	})
}

func (d *shakyDisk) Publish(from, to string) error {
	return d.do("publish", func() error {
		err := d.OS.Publish(from, to)
		if err == nil {
			d.unsyncedData[to], d.unsyncedEntries[to] = d.unsyncedData[from], true
		}
		return err
	})
}

func (d *shakyDisk) SyncDir(dir string) error {
	return d.do("sync", func() error {
		for path := range d.unsyncedEntries {
			if filepath.Dir(path) == dir {
				delete(d.unsyncedEntries, path)
			}
		}
		maps.DeleteFunc(d.unsyncedRemovals, func(path string, _ []byte) bool { return filepath.Dir(path) == dir })
		return nil
	})
}

func (d *shakyDisk) Remove(path string) error {
	return d.do("remove", func() error {
		if data, err := os.ReadFile(path); err == nil {
			d.unsyncedRemovals[path] = data
		}
		return d.OS.Remove(path)
	})
}

// cutPower loses everything that was not synced.
func (d *shakyDisk) cutPower() {
	for path, data := range d.unsyncedRemovals {
		_ = os.WriteFile(path, data, 0o600)
	}
	for path, unsynced := range d.unsyncedData {
		if unsynced {
			_ = os.Truncate(path, 0)
		}
	}
	for path := range d.unsyncedEntries {
		_ = os.RemoveAll(path)
	}
}

type shakyFile struct {
	disk.File
	disk *shakyDisk
	path string
}

// errSilent makes a write stop half-way and report no error.
var errSilent = errors.New("silently short")

func (f *shakyFile) Write(data []byte) (n int, err error) {
	failure := f.disk.do("write", func() error { return nil })
	if failure == nil {
		return f.File.Write(data)
	}
	if n, err = f.File.Write(data[:len(data)/2]); !errors.Is(failure, errSilent) {
		err = failure
	}
	return n, err
}

func (f *shakyFile) Sync() error {
	return f.disk.do("sync", func() error {
		delete(f.disk.unsyncedData, f.path)
		return nil
	})
}

func (f *shakyFile) Close() error {
	return errors.Join(f.File.Close(), f.disk.do("close", func() error { return nil }))
}

// A promise is the check that one acknowledged write is still there.
type promise func(*store.Store) error

// exercise makes every sort of durable write, with enough commits to compact,
// and carries on after errors. It can be run again on the same store.
func exercise(t *testing.T, backend store.Backend) (promises []promise, failures error) {
	ctx := t.Context()
	acknowledge := func(err error, p promise) {
		if err == nil {
			promises = append(promises, p)
		}
		failures = errors.Join(failures, err)
	}
	s, err := store.Open(ctx, backend, store.Options{})
	if err != nil {
		return nil, err
	}
	var chain store.Ref[Note]
	for i := range 17 {
		ref, err := store.Put(ctx, s, Note{Text: fmt.Sprint(i), ReplyTo: chain})
		if acknowledge(err, func(s *store.Store) error { return try(store.Get(ctx, s, ref)).err }); err == nil {
			chain = ref
		}
	}
	acknowledge(s.SetName(ctx, "last/"+chain.String(), chain.Link()), func(s *store.Store) error {
		return try(s.Name(ctx, "last/"+chain.String())).err
	})
	if claim, err := store.Claim(ctx, s, "run/1/start", Note{Text: "claimed"}); !errors.Is(err, store.ErrExists) {
		acknowledge(err, func(s *store.Store) error { return try(store.Get(ctx, s, claim)).err })
	}
	heads, err := s.Heads(ctx)
	failures = errors.Join(failures, err)
	head, err := s.Journal("ledger").Append(ctx, append(heads, store.Head{})[0], chain.Link())
	acknowledge(err, func(s *store.Store) error { return try(s.Journal("ledger").Read(ctx, head)).err })
	return promises, errors.Join(failures, s.Close())
}

func wantKept(t *testing.T, root string, promises []promise) {
	t.Helper()
	s := open(t, store.DirOn(root, newShakyDisk()))
	for _, kept := range promises {
		check(t, kept(s))
	}
	try(s.Verify(t.Context(), store.VerifyOptions{})).of(t)
}

func TestAFaultAtAnyFileOperationLosesNothingAcknowledged(t *testing.T) {
	healthy := newShakyDisk()
	try(exercise(t, store.DirOn(filepath.Join(t.TempDir(), "store"), healthy))).of(t)
	if removed := strings.Count(strings.Join(healthy.operations, " "), "remove"); removed < 16 {
		t.Fatalf("the exercise removed %d files, so it did not compact", removed)
	}
	everything := []string{"mkdir", "create", "write", "sync", "close", "publish", "remove"}
	for name, c := range map[string]struct {
		operations []string
		err        error
		persists   bool
	}{
		"one error":    {everything, syscall.EIO, false},
		"dead disk":    {everything, syscall.EIO, true},
		"full disk":    {[]string{"mkdir", "create", "write"}, syscall.ENOSPC, true},
		"failed syncs": {[]string{"sync"}, syscall.EIO, true},
		"short write":  {[]string{"write"}, errSilent, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for at, operation := range healthy.operations {
				if !slices.Contains(c.operations, operation) {
					continue
				}
				root, d := filepath.Join(t.TempDir(), "store"), newShakyDisk()
				d.fault = func(operation string) error {
					if now := len(d.operations) - 1; now == at || now > at && c.persists && slices.Contains(c.operations, operation) {
						return c.err
					}
					return nil
				}
				promises, failures := exercise(t, store.DirOn(root, d))
				if c.persists && !errors.Is(failures, c.err) {
					t.Fatalf("operation %d (%s) failed for good, and the errors were: %v", at, operation, failures)
				}
				wantKept(t, root, promises)
				d.cutPower()
				wantKept(t, root, promises)
			}
		})
	}
}

func TestAWriteThatRestsOnAnotherWritersUnsyncedFileSyncsIt(t *testing.T) {
	note := Note{Text: "shared"}
	for name, write := range map[string]func(*store.Store) error{
		"same object": func(s *store.Store) error { return try(store.Put(t.Context(), s, note)).err },
		"name": func(s *store.Store) error {
			return s.SetName(t.Context(), "n", try(store.RefOf(s, note)).of(t).Link())
		},
	} {
		t.Run(name, func(t *testing.T) {
			root, d := t.TempDir(), newShakyDisk()
			first := open(t, store.DirOn(root, d))
			put(t, first, Note{})
			d.fault = func(string) error {
				if len(d.unsyncedEntries) > 0 {
					return syscall.EIO // it dies between publishing the pack and syncing it
				}
				return nil
			}
			refused(t, try(store.Put(t.Context(), first, note)).err, syscall.EIO)
			d.fault = func(string) error { return nil }

			check(t, write(open(t, store.DirOn(root, d))))
			d.cutPower()
			wantText(t, open(t, store.DirOn(root, d)), try(store.RefOf(first, note)).of(t), "shared")
		})
	}
}

func TestAHeadIsDurableBeforeAnyoneCanPinIt(t *testing.T) {
	root, d := t.TempDir(), newShakyDisk()
	first := open(t, store.DirOn(root, d))
	head := appendNotes(t, first, "ledger", 1)[0]
	d.fault = func(string) error {
		if len(d.unsyncedEntries) > 0 {
			return syscall.EIO // it dies between publishing the entry and syncing it
		}
		return nil
	}
	refused(t, try(first.Journal("ledger").Append(t.Context(), head.Head, head.Payload)).err, syscall.EIO)
	d.fault = func(string) error { return nil }

	pinned := try(open(t, store.DirOn(root, d)).Heads(t.Context())).of(t)
	d.cutPower()
	try(open(t, store.DirOn(root, d)).Verify(t.Context(), store.VerifyOptions{Heads: pinned})).of(t)
}

func TestAFailedWriteNamesItsCure(t *testing.T) {
	for cure, fault := range map[string]error{
		"free some space":      syscall.ENOSPC,
		"mount it for writing": syscall.EROFS,
		"the store's owner":    syscall.EACCES,
		"one file system":      &os.LinkError{Op: "rename", Err: syscall.EXDEV},
		"no hard links":        &os.LinkError{Op: "link", Err: syscall.EPERM},
	} {
		d := newShakyDisk()
		s := open(t, store.DirOn(t.TempDir(), d))
		d.fault = func(string) error { return fault }
		refused(t, try(store.Put(t.Context(), s, Note{})).err, fault, cure)
		refused(t, try(s.PutTransient(t.Context(), nil, time.Now())).err, fault, cure)
	}
}

func TestWorkResumesOnceTheDiskHasRoom(t *testing.T) {
	root, d := t.TempDir(), newShakyDisk()
	d.fault = func(operation string) error {
		if operation == "write" && len(d.operations) > 50 {
			return syscall.ENOSPC
		}
		return nil
	}
	before, err := exercise(t, store.DirOn(root, d))
	refused(t, err, syscall.ENOSPC)
	if left := try(os.ReadDir(filepath.Join(root, ".tmp"))).of(t); len(left) > 0 {
		t.Errorf("failed writes left %d scratch files", len(left))
	}
	after := try(exercise(t, store.DirOn(root, newShakyDisk()))).of(t)
	wantKept(t, root, append(before, after...))
}
