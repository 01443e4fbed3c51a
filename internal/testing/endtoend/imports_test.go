package endtoend_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

// layers lists the packages from the top. An import goes to a lower layer, or stays within
// one entry and its subpackages. "." is the root package alone.
var layers = [][]string{
	{"cmd/assay", "examples", "internal/compat", "internal/suite/generate"},
	{"internal/demo", "internal/desk"},
	{"."},
	{"internal/config", "internal/dag", "manifest/audit"},
	{"internal/custody", "internal/evaluate", "internal/replay", "internal/report", "internal/suite"},
	{"population", "internal/attempts", "internal/outcomes", "internal/ledger"},
	{"census", "internal/synth", "internal/testing"},
	{"manifest", "internal/fresh", "internal/highlight"},
	{"store", "scoring", "internal/git"},
}

// utilities know nothing of Assay's records, so any layer may use them.
var utilities = []string{"internal/intoto", "internal/plain", "internal/process", "internal/sshkeys", "internal/witness", "internal/input/openssf", "internal/input/table", "internal/input/textfile", "internal/input/tomlfile"}

// scoringData are tables that scoring's subpackages share with the rest, and so count as part of scoring.
var scoringData = []string{"internal/starter", "internal/lang"}

type goPackage struct {
	ImportPath    string
	GoFiles       []string
	Imports, Deps []string
}

func listPackages(t *testing.T) (packages []goPackage) {
	decoder := json.NewDecoder(strings.NewReader(output(t, checkout, nil, "go", "list", "-json=ImportPath,GoFiles,Imports,Deps", "./...")))
	for decoder.More() {
		var p goPackage
		check(decoder.Decode(&p))
		packages = append(packages, p)
	}
	return packages
}

// ours returns an import path relative to the module.
func ours(path string) (string, bool) {
	if path == module {
		return ".", true
	}
	return strings.CutPrefix(path, module+"/")
}

func within(path, entry string) bool { return path == entry || strings.HasPrefix(path, entry+"/") }

// placeOf returns a package's entry and depth. The utilities are one entry, below the last layer.
func placeOf(path string) (entry string, depth int) {
	if slices.Contains(scoringData, path) {
		path = "scoring"
	}
	for depth, layer := range layers {
		if i := slices.IndexFunc(layer, func(entry string) bool { return within(path, entry) }); i >= 0 {
			return layer[i], depth
		}
	}
	if slices.Contains(utilities, path) {
		return "utilities", len(layers)
	}
	return "", -1 // Until it has a place, nothing may import it.
}

func TestImportsPointDown(t *testing.T) {
	t.Parallel()
	foundations, seen := layers[len(layers)-1], 0
	for _, p := range listPackages(t) {
		from, _ := ours(p.ImportPath)
		for _, imported := range p.Imports {
			to, ok := ours(imported)
			if !ok {
				continue
			}
			seen++
			fromEntry, fromDepth := placeOf(from)
			switch toEntry, toDepth := placeOf(to); {
			case toEntry == "":
				t.Errorf("%s imports %s, which has no place in layers", from, to)
			case toEntry != fromEntry && toDepth <= fromDepth:
				t.Errorf("%s imports %s, which is not below it", from, to)
			case slices.Contains(foundations, from) && !within(to, from):
				t.Errorf("%s is a foundation, and imports %s", from, to)
			}
		}
	}
	if seen == 0 {
		t.Error("no import was checked")
	}
}

func TestTheAuditRunsNoProgram(t *testing.T) {
	t.Parallel()
	for _, dep := range strings.Fields(output(t, checkout, nil, "go", "list", "-deps", "./internal/evaluate")) {
		if dep == "os/exec" || dep == module+"/internal/process" {
			t.Errorf("internal/evaluate depends on %s", dep)
		}
	}
}

const needsCgo = module + "/population/syntax"

// mayBeHeavy reports whether a package is a program, which chooses its own dependencies.
func mayBeHeavy(path string) bool { _, depth := placeOf(path); return depth == 0 }

func TestHeavyDependenciesStayInTheirLeaves(t *testing.T) {
	t.Parallel()
	leaves := map[string][]string{
		"github.com/smacker/go-tree-sitter": {"population/syntax"},
		"github.com/aws":                    {"store/s3store", "internal/testing/testenv", "internal/testing/gittest", "internal/testing/outside"},
		"go.temporal.io":                    {},
	}
	for _, p := range listPackages(t) {
		path, _ := ours(p.ImportPath)
		for heavy, allowed := range leaves {
			uses := slices.ContainsFunc(p.Deps, func(dep string) bool { return within(dep, heavy) })
			if uses && !slices.Contains(allowed, path) && (!mayBeHeavy(path) || len(allowed) == 0) {
				t.Errorf("%s depends on %s", path, heavy)
			}
		}
	}
}

func TestAllButTheParserBuildsWithoutCgo(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles most dependencies again")
	}
	t.Parallel()
	args := []string{"build"}
	for _, p := range listPackages(t) {
		if p.ImportPath != needsCgo && !slices.Contains(p.Deps, needsCgo) && len(p.GoFiles) > 0 {
			args = append(args, p.ImportPath)
		}
	}
	if !slices.Contains(args, module) {
		t.Fatalf("the root package needs %s", needsCgo)
	}
	output(t, checkout, []string{"CGO_ENABLED=0"}, "go", args...)
}
