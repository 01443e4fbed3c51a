//go:build unix

package git

import "syscall"

const directoryItself = syscall.O_DIRECTORY | syscall.O_NOFOLLOW

func (s *shadow) lock() bool {
	return syscall.Flock(int(s.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil
}
