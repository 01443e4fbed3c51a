//go:build !unix

package process

import (
	"os"
	"syscall"
)

func attributes() *syscall.SysProcAttr { return nil }

// killGroup ends only the program itself, since there are no process groups.
func killGroup(leader *os.Process) { _ = leader.Kill() }
