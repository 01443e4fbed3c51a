//go:build !linux

package process

import "syscall"

func dieWithParent(*syscall.SysProcAttr) {}

func awaitExit(int) {}

func endStrays(int, string) {}

// usage measures nothing here, so memory limits and stalls are not enforced. Timeouts are.
func usage(int) (memory, ticks int64, measured bool) { return 0, 0, false }

// EndUsers does nothing here: a process that left its group cannot be found.
func EndUsers(string) {}
