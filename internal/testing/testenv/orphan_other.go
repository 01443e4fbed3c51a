//go:build !linux

package testenv

import "os/exec"

// dieWithParent does nothing here: a server outlives a test that is killed.
func dieWithParent(*exec.Cmd) {}
