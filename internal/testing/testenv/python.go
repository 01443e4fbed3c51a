package testenv

import (
	"os/exec"
	"strings"
	"sync"
	"testing"
)

var pythonExecutable = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("python3", "-c", "import sys; print(sys.executable)").Output()
})

// Python is [Tool] for python3, but returns the interpreter itself. A version
// manager's shim takes several times as long to start.
func Python(t testing.TB) string {
	t.Helper()
	Tool(t, "python3")
	path, err := pythonExecutable()
	if err != nil {
		t.Fatalf("python3 does not run: %v", err)
	}
	return strings.TrimSpace(string(path))
}
