package goanalysis_test

import (
	"errors"
	"go/ast"
	"go/types"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/inspect"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/assaybench/assay/scoring/scoringtest"
	"github.com/assaybench/assay/scoring/scoringtest/goanalysis"
)

// opens reports each call of a function Open on anything but a constant, which takes types to tell.
func opens(category, message string) *analysis.Analyzer {
	return &analysis.Analyzer{Name: "opens", Doc: "finds variable paths", Requires: []*analysis.Analyzer{inspect.Analyzer}, Run: func(pass *analysis.Pass) (any, error) {
		for call := range inspector.All[*ast.CallExpr](pass.ResultOf[inspect.Analyzer].(*inspector.Inspector)) {
			if f, ok := typeutil.Callee(pass.TypesInfo, call).(*types.Func); ok && f.Name() == "Open" && pass.TypesInfo.Types[call.Args[0]].Value == nil {
				pass.Report(analysis.Diagnostic{Pos: call.Pos(), Category: category, Message: message})
			}
		}
		return nil, nil
	}}
}

func fixtures(more ...string) scoringtest.Suite {
	files := fstest.MapFS{
		"disk/disk.go": {Data: []byte("package disk\n\nfunc Open(string) {}\n")},
		"serve.go": {Data: []byte(`package serve

import "fixtures/disk"

const index = "index.html"

func Serve[T ~string](name T) {
	disk.Open(string(name)) // want: path-traversal
	disk.Open(index)        // ok: path-traversal
	// ruleid: opens
	disk.Open(index + string(name)) // want: path-traversal
}
`)},
	}
	for i := 0; i < len(more); i += 2 {
		files[more[i]] = &fstest.MapFile{Data: []byte(more[i+1])}
	}
	return scoringtest.FS(files).LabelledOnly()
}

func TestAnAnalyzerIsMeasured(t *testing.T) {
	for _, analyzer := range []*analysis.Analyzer{opens("path-traversal", "a variable path"), opens("", "a variable path (CWE-23)")} {
		scores, err := scoringtest.Measure(t.Context(), fixtures(), goanalysis.Detector(analyzer))
		if err != nil {
			t.Fatal(err)
		}
		if rule, family := scores[0], scores[1]; rule.Recall.Count != 1 || family.Recall.Count != 2 || family.FalseAlarms.Of != 1 || family.FalseAlarms.Count != 0 {
			t.Errorf("scores = %+v", scores)
		}
	}
}

func TestTestFilesAreAnalyzed(t *testing.T) {
	if testing.Short() {
		t.Skip("type-checks package testing")
	}
	suite := fixtures("serve_test.go", "package serve\n\nimport \"fixtures/disk\"\n\nfunc help(s string) { disk.Open(s) } // want: path-traversal\n")
	if scores := scoringtest.Run(t, suite, goanalysis.Detector(opens("CWE-22", ""))); scores[1].Recall.Count != 3 {
		t.Errorf("recall = %v", scores[1].Recall)
	}
}

func TestWhatWasNotAnalyzedIsNeverClean(t *testing.T) {
	broken := &analysis.Analyzer{Name: "broken", Doc: "fails", Run: func(*analysis.Pass) (any, error) { return nil, errors.New("out of order") }}
	tests := []struct {
		want     string
		suite    scoringtest.Suite
		analyzer *analysis.Analyzer
	}{
		{"undefined: missing", fixtures("bad.go", "package serve\n\nvar _ = missing\n"), opens("", "")},
		{"passes over the fixture hidden.go", fixtures("hidden.go", "//go:build ignore\n\npackage serve\n"), opens("", "")},
		{"out of order", fixtures(), broken},
	}
	for _, test := range tests {
		if _, err := scoringtest.Measure(t.Context(), test.suite, goanalysis.Detector(test.analyzer)); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("error = %v, want %q", err, test.want)
		}
	}
}
