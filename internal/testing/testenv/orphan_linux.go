package testenv

import (
	"os/exec"
	"syscall"
)

// dieWithParent ends a server even if the test that started it panics or is killed.
func dieWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
