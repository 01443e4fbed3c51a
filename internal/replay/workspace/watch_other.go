//go:build !linux

package workspace

// A Watcher would see which files a detector reads. This system offers no way to.
type Watcher struct{}

// Watch reports that the system does not allow watching.
func (*Watcher) Watch([]string) bool { return false }

// Reads returns no files.
func (*Watcher) Reads() map[string]bool { return nil }

// Close does nothing.
func (*Watcher) Close() {}

func memoryDir() string { return "" }
