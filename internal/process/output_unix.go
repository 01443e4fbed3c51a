//go:build unix

package process

import (
	"os"
	"syscall"
)

// OpenOutput opens a file that a program wrote. It follows no link, and waits on no pipe.
func OpenOutput(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
}
