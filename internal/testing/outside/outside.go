// Package outside has programs that share no code with Assay check what it writes.
package outside

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fxamacker/cbor/v2"

	"github.com/assaybench/assay/internal/testing/testenv"
)

// root is the module's directory. It is found before any test can change the working one.
var root = func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}()

// Schema returns, for each object, why pycddl finds that it does not fit docs/format.cddl, or "". It ignores a frame's sum.
func Schema(t testing.TB, objects [][]byte) []string {
	t.Helper()
	var input bytes.Buffer
	for _, data := range objects {
		var object cbor.RawMessage
		if _, err := cbor.UnmarshalFirst(data, &object); err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(&input, "%x\n", []byte(object))
	}
	python := exec.CommandContext(t.Context(), testenv.Tool(t, "python-with-pycddl"), "internal/testing/outside/validate.py", "docs/format.cddl")
	python.Stdin = &input
	output, err := run(python)
	if err != nil {
		t.Fatal(err)
	}
	faults, lines := make([]string, len(objects)), json.NewDecoder(bytes.NewReader(output))
	for i := range faults {
		if err := lines.Decode(&faults[i]); err != nil {
			t.Fatal(err)
		}
	}
	return faults
}

// Items returns the header, journal entries and records of a bundle.
func Items(t testing.TB, path string) (items [][]byte) {
	t.Helper()
	data, err := os.ReadFile(path)
	for rest := bytes.TrimPrefix(data, []byte("\x6eassay-bundle/1")); err == nil && len(rest) > 0; {
		items = append(items, nil)
		rest, err = cbor.UnmarshalFirst(rest, &items[len(items)-1])
	}
	if err != nil {
		t.Fatal(err)
	}
	return items[:len(items)-1]
}

// TypeScript runs examples/verify-ts on a bundle or a store, and returns what it prints.
func TypeScript(t testing.TB, path string) ([]byte, error) {
	t.Helper()
	node, program := testenv.Tool(t, "node"), filepath.Join(root, "examples/verify-ts/dist/main.js")
	if _, err := os.Stat(program); err != nil && os.Getenv("ASSAY_REQUIRE_TOOLS") == "" {
		t.Skip("examples/verify-ts is not built; run npm ci and npm run build there")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	return run(exec.CommandContext(t.Context(), node, program, path))
}

func run(command *exec.Cmd) ([]byte, error) {
	command.Dir = root
	output, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%w: %s", err, strings.TrimSpace(string(exit.Stderr)))
	}
	return output, err
}
