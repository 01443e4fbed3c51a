//go:build !linux

package workspace

import "errors"

// A Watcher would see which files a detector reads. This system offers no way to.
type Watcher struct{}

// Watch reports that the system does not allow watching.
func (*Watcher) Watch([]string) error { return errors.New("only Linux has inotify") }

// Reads returns no files.
func (*Watcher) Reads() map[string]bool { return nil }

// Close does nothing.
func (*Watcher) Close() {}

func memoryDir() string { return "" }
