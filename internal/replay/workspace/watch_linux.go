package workspace

import (
	"encoding/binary"
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// A Watcher sees, from outside a detector, which files it reads. The zero value
// is ready. One serves many runs, since closing it takes the kernel milliseconds.
type Watcher struct {
	fd      int
	open    bool
	watches map[int32]string
}

// Watch begins watching files, or returns why the system does not allow it.
func (w *Watcher) Watch(paths []string) error {
	if !w.open {
		fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
		if errors.Is(err, unix.EMFILE) {
			return errors.New("no inotify instance is free; close programs that watch files, or raise fs.inotify.max_user_instances")
		} else if err != nil {
			return fmt.Errorf("inotify does not work here: %w", err)
		}
		w.fd, w.open = fd, true
	}
	w.Reads()
	w.watches = make(map[int32]string, len(paths))
	for _, path := range paths {
		// A file that is mapped into memory is closed without ever being accessed.
		const reads = unix.IN_ACCESS | unix.IN_CLOSE_NOWRITE
		id, err := unix.InotifyAddWatch(w.fd, path, reads|unix.IN_ONESHOT|unix.IN_DONT_FOLLOW)
		if err != nil {
			if w.Reads(); errors.Is(err, unix.ENOSPC) {
				return errors.New("no inotify watch is free; close programs that watch files, or raise fs.inotify.max_user_watches")
			}
			return fmt.Errorf("a changed file cannot be watched: %w", err)
		}
		w.watches[int32(id)] = path
	}
	return nil
}

// Reads ends the watch and returns the files that were read during it.
func (w *Watcher) Reads() map[string]bool {
	read := map[string]bool{}
	var buffer [4096]byte
	for w.open {
		n, err := unix.Read(w.fd, buffer[:])
		if err != nil || n <= 0 {
			break
		}
		for events := buffer[:n]; len(events) >= unix.SizeofInotifyEvent; {
			id, mask := int32(binary.NativeEndian.Uint32(events)), binary.NativeEndian.Uint32(events[4:])
			if path, ok := w.watches[id]; ok && mask&(unix.IN_ACCESS|unix.IN_CLOSE_NOWRITE) != 0 {
				read[path] = true
				delete(w.watches, id)
			}
			events = events[unix.SizeofInotifyEvent+int(binary.NativeEndian.Uint32(events[12:])):]
		}
	}
	for id := range w.watches {
		_, _ = unix.InotifyRmWatch(w.fd, uint32(id)) // It went with its file, if that was deleted.
	}
	w.watches = nil
	return read
}

// Close releases the watcher.
func (w *Watcher) Close() {
	if w.open {
		_ = unix.Close(w.fd)
		w.open = false
	}
}

// memoryDir returns a roomy file system in memory, or "" if there is none.
func memoryDir() string {
	const dir, room = "/dev/shm", 2 * maxTreeBytes
	var st unix.Statfs_t
	if unix.Statfs(dir, &st) != nil || st.Type != unix.TMPFS_MAGIC || st.Flags&unix.ST_NOEXEC != 0 ||
		st.Bavail*uint64(st.Bsize) < room || unix.Access(dir, unix.W_OK) != nil {
		return ""
	}
	return dir
}
