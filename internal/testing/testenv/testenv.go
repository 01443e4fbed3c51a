// Package testenv finds the outside programs that some tests need.
package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// Tool returns the path of a program. Without it the test is skipped, or fails
// when ASSAY_REQUIRE_TOOLS is set, so that CI cannot pass by skipping.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err == nil {
		return path
	}
	if os.Getenv("ASSAY_REQUIRE_TOOLS") != "" {
		t.Fatalf("%s is required and is not on PATH", name)
	}
	t.Skipf("%s is not on PATH", name)
	return ""
}

// Slow skips a test under -short.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("it takes over a second")
	}
}
