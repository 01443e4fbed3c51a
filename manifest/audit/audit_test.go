package audit_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/manifest/audit"
	"github.com/assaybench/assay/store"
)

const released = "../../internal/compat/testdata/v1"

func ExampleBundle() {
	report, err := audit.Bundle(context.Background(), filepath.Join(released, "admission.bundle"), "")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Result.Grade, report.Result.Arms[0].Decisions[0].Status)
	fmt.Println(report.Caveats[0])
	// Output:
	// admission gates-met
	// SYNTHETIC: it says nothing about real code.
}

func TestItRefusesAnotherResultAnotherHeadAndWhatIsNoResult(t *testing.T) {
	path := filepath.Join(released, "admission.bundle")
	report, err := audit.Bundle(t.Context(), path, "")
	if err != nil {
		t.Fatal(err)
	}
	other := digest.Digest("blake3:" + strings.Repeat("0", 64))
	if _, err := audit.Bundle(t.Context(), path, other); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("another result: %v", err)
	}
	report.Ledger.Digest = other
	if _, err := audit.Bundle(t.Context(), path, report.Digest, report.Ledger); err == nil {
		t.Error("another head was taken")
	}
	if _, err := audit.Bundle(t.Context(), filepath.Join(released, "held.bundle"), ""); err == nil || !strings.Contains(err.Error(), "not a result") {
		t.Errorf("a blind manifest: %v", err)
	}
}

func TestItImportsNoCgoNoProcessRunnerAndNoWebClient(t *testing.T) {
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", `{{.ImportPath}}{{if and .CgoFiles (not .Standard)}} C{{end}}`, ".")
	list.Env = append(list.Environ(), "CGO_ENABLED=1")
	output, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	const module = "github.com/assaybench/assay"
	imports := strings.Fields(string(output))
	if !slices.Contains(imports, module+"/internal/ledger") {
		t.Fatalf("the list lacks the ledger: %s", output)
	}
	for _, heavy := range []string{"C", "os/exec", "net/http", module, module + "/population", module + "/internal/process", module + "/internal/git"} {
		if slices.Contains(imports, heavy) {
			t.Errorf("it imports %s", heavy)
		}
	}
}
