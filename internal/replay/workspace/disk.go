//go:build unix

package workspace

import (
	"cmp"
	"hash/maphash"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"
)

// Supported returns why no detector can be run on this system, or nil.
func Supported() error { return nil }

// A stamp changes whenever a system call changes a file. No program can set the change time.
type stamp struct {
	inode, links      uint64
	mode              uint32
	size              int64
	modified, changed unix.Timespec
}

func (s stamp) isZero() bool { return s == stamp{} }

// stampAt also reports whether the file has been read or mapped since it was pinned.
func stampAt(dir int, name string) (_ stamp, accessed bool, err error) {
	var st unix.Stat_t
	err = unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW)
	return stamp{st.Ino, uint64(st.Nlink), uint32(st.Mode), st.Size, st.Mtim, st.Ctim}, st.Atim != st.Mtim, err //nolint:unconvert // The types differ by system.
}

func pinAt(dir int, name string) (stamp, error) {
	at := unix.NsecToTimespec(epoch.UnixNano())
	if err := unix.UtimesNanoAt(dir, name, []unix.Timespec{at, at}, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return stamp{}, err
	}
	now, _, err := stampAt(dir, name)
	return now, err
}

// keepsGoodTimes reports whether a file at path shows that it was read, and gets a new change time at every change.
func keepsGoodTimes(path string) bool {
	defer os.Remove(path)
	if os.WriteFile(path, []byte{0}, 0o600) != nil {
		return false
	}
	var last stamp
	for range 8 {
		now, err := pinAt(unix.AT_FDCWD, path)
		if err != nil || now == last {
			return false
		}
		last = now
	}
	_, _ = os.ReadFile(path)
	_, accessed, err := stampAt(unix.AT_FDCWD, path)
	return accessed && err == nil
}

// seed keys the sums of files. A detector cannot know it.
var seed = maphash.MakeSeed()

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// holds reports whether a file's content has a sum.
func holds(in opened, name string, sum uint64) bool {
	fd, err := unix.Openat(in.fd, name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	var hash maphash.Hash
	hash.SetSeed(seed)
	for {
		n, err := unix.Read(fd, buffer[:])
		if err != nil {
			return false
		}
		if _, _ = hash.Write(buffer[:n]); n < len(buffer) {
			return hash.Sum64() == sum
		}
	}
}

// overwrite reuses the old file's pages and inode, and makes fewer system calls than os.WriteFile.
func overwrite(in opened, name string, data []byte, old *placed) error {
	flags := unix.O_WRONLY | unix.O_NOFOLLOW | unix.O_CLOEXEC
	if old == nil {
		flags |= unix.O_CREAT | unix.O_EXCL
	}
	fd, err := unix.Openat(in.fd, name, flags, 0o644)
	if err != nil {
		return err
	}
	for rest := data; len(rest) > 0 && err == nil; {
		var n int
		if n, err = unix.Write(fd, rest); err == nil {
			rest = rest[n:]
		}
	}
	if err == nil && old != nil && old.size > int64(len(data)) {
		err = unix.Ftruncate(fd, int64(len(data)))
	}
	return cmp.Or(err, unix.Close(fd))
}

// discard removes what was placed, and whatever has become of it. It follows no link.
func discard(in opened, name string, p *placed) error {
	if unlink(in.fd, name, p) == nil {
		return nil
	}
	return RemoveAll(in.join(name))
}

// unlink is quicker than RemoveAll, since it knows what should be there.
func unlink(dir int, name string, p *placed) error {
	if !p.isDir() {
		return unix.Unlinkat(dir, name, 0)
	}
	fd, err := unix.Openat(dir, name, directoryFlags, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	for name, child := range p.children {
		if err := unlink(fd, name, child); err != nil {
			return err
		}
	}
	return unix.Unlinkat(dir, name, unix.AT_REMOVEDIR)
}

// RemoveAll removes a path, even if a detector took away the permission to. It follows no link.
func RemoveAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700) // The removal below reports what still fails.
		}
		return nil
	})
	return os.RemoveAll(path)
}
