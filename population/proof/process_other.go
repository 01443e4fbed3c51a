//go:build !unix

package proof

import "os/exec"

// Without process groups, only the command itself is stopped at its deadline.

func ownProcessGroup(*exec.Cmd) {}
func endProcessGroup(*exec.Cmd) {}
