package format_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/assaybench/assay/internal/replay/format"
	"github.com/assaybench/assay/scoring"
)

// said words a reader's answer, with the families that the default vocabulary and rules give.
func said(t *testing.T, read format.Reader, output string, rules map[string][]scoring.Family) string {
	t.Helper()
	report, err := read(t.Context(), format.Raw{Report: []byte(output), Root: "/w", Changed: []string{"a.py"}})
	if err != nil {
		return fmt.Sprintf("unfinished=%t: %v", errors.Is(err, format.ErrUnfinished), err)
	}
	vocabulary := scoring.DefaultVocabulary()
	vocabulary.Rules = rules
	var words []string
	for _, f := range report.Findings {
		words = append(words, fmt.Sprintf("%s:%d-%d %v", f.Path, f.Line, f.EndLine, vocabulary.Classify(f)))
	}
	return fmt.Sprintf("%s; %d unparsed", strings.Join(words, ", "), report.Unparsed)
}

func TestLines(t *testing.T) {
	rules := map[string][]scoring.Family{"S307": {"code-injection"}}
	read, err := format.Lines(`^Found \d+`, rules)
	if err != nil {
		t.Fatal(err)
	}
	for output, want := range map[string]string{
		"":                                      "; 0 unparsed",
		"Found 0 errors\n\n":                    "; 0 unparsed",
		"./my pkg/é.py:3:eval(x)":               "my pkg/é.py:3-0 []; 0 unparsed",
		"\uFEFF/w/a.py:3:7: S307 at 1:2: x\r\n": "a.py:3-0 [code-injection]; 0 unparsed",
		"\xff\xfea\x00:\x001\x00:\x00":          "a:1-0 []; 0 unparsed",
		"a.py:3-5: bad (cwe-089)\n  ^^^\n":      "a.py:3-5 [sql-injection]; 1 unparsed",
		"\x1b[35ma.py\x1b[m:3: bad [S307]\n":    "a.py:3-0 [code-injection]; 0 unparsed",
		"  a.py:3: bad\n":                       "a.py:3-0 []; 0 unparsed",
		"I could not review this.\n":            `unfinished=false: a line is not "path:line: text", and ignore does not match it: I could not`,
	} {
		if got := said(t, read, output, rules); !strings.HasPrefix(got, want) {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
}

func TestJSON(t *testing.T) {
	rules := map[string][]scoring.Family{"R": {"xss"}, "Code smell": {"redos"}}
	read, err := format.JSON(format.Fields{Findings: ".results", Failure: ".error", Path: ".file", Line: ".at.line", Rule: ".rule", CWE: ".cwe", Category: ".kind"})
	if err != nil {
		t.Fatal(err)
	}
	one := func(more string) string { return `{"results": [{"file": "/w/a.py", "at": {"line": 3}, ` + more + `}]}` }
	for output, want := range map[string]string{
		`{"results": [], "error": false}`:                        "; 0 unparsed",
		one(`"rule": "R", "cwe": 89`):                            "a.py:3-0 [xss];",
		one(`"cwe": 89`):                                         "a.py:3-0 [sql-injection];",
		one(`"cwe": ["CWE-22: Path Traversal"]`):                 "a.py:3-0 [path-traversal];",
		one(`"kind": "SQL_Injection (blind)"`):                   "a.py:3-0 [sql-injection];",
		one(`"kind": "Cross-site scripting"`):                    "a.py:3-0 [xss];",
		one(`"kind": "Code smell"`):                              "a.py:3-0 [redos];",
		one(`"kind": "style", "cwe": "78"`):                      "a.py:3-0 [command-injection];",
		"\uFEFF" + one(`"a": 1`) + "\r\n" + one(`"b": 2`):        "a.py:3-0 [], a.py:3-0 [];",
		`{"results": [{"file": "a", "at": {"line": "3-5"}}, 7]}`: "a:3-5 []; 1 unparsed",
		`{"findings": []}`:                                       "unfinished=false: json.findings gives null",
		`{"results": [{"path": "a.py", "at": {"line": 3}}]}`:     "unfinished=false: json.path gives no path",
		`{"results": [{"file": "a.py", "line": 3}]}`:             "unfinished=false: json.line gives no line",
		`[]`:                                    "unfinished=false: json.failure: expected an object",
		`{"results": [], "error": {"code": 4}}`: `unfinished=true: its report says that it did not finish: {"code":4}`,
		"\uFEFF\n":                              "unfinished=false: not JSON",
		"Scanning...\n{}":                       "unfinished=false: not JSON",
	} {
		if got := said(t, read, output, rules); !strings.HasPrefix(got, want) {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
}

func TestJSONGivesCostEvenOfAFailureAndNeverInventsIt(t *testing.T) {
	read, err := format.JSON(format.Fields{
		Findings: ".found[]?", Path: ".p", Line: ".l", Cost: ".usd", Failure: ".error", Read: ".read", Skipped: ".skipped", Stages: ".stages",
	})
	if err != nil {
		t.Fatal(err)
	}
	for output, want := range map[string]string{
		`{"usd": 0.0125} {"usd": "1", "read": ["./a"], "skipped": "b", "stages": ["s"]}`: "1012500 [a] 1 [s] <nil>",
		`{"usd": 0.5, "error": "refused"}`:                                               "500000 [] 0 [] its report says that it did not finish: refused",
		`{"cost": 0.5}`:                                                                  "0 [] 0 [] json.cost gives no amount",
	} {
		r, err := read(t.Context(), format.Raw{Report: []byte(output), Root: "/w"})
		if got := fmt.Sprint(r.Cost, r.Read, len(r.Skipped), r.Stages, err); got != want {
			t.Errorf("%s: got %q, want %q", output, got, want)
		}
	}
}

func TestJSONCombinesAStreamOfEventsAndTellsAModelsFailure(t *testing.T) {
	read, err := format.JSON(format.Fields{Combine: "map(select(.done)) | .[-1:]", ModelFailure: ".refusal", Findings: ".found", Path: ".p", Line: ".l"})
	if err != nil {
		t.Fatal(err)
	}
	for output, want := range map[string]string{
		`{"done": true, "refusal": "no"} {"done": true, "found": [{"p": "a", "l": 1}]} {}`: "1 false <nil>",
		`{"done": true, "found": [], "refusal": "no"}`:                                     "0 true model failure: no",
		`{"found": []}`: "0 false json.combine gives no document",
	} {
		r, err := read(t.Context(), format.Raw{Report: []byte(output), Root: "/w"})
		if got := fmt.Sprint(len(r.Findings), errors.Is(err, format.ErrModel), err); got != want {
			t.Errorf("%s: got %q, want %q", output, got, want)
		}
	}
}

func TestAFailureInAnotherLanguageLeavesTheChangeScanned(t *testing.T) {
	for language, want := range map[string]string{"HTML": "; 0 unparsed", "Python": "unfinished=true"} {
		log := `{"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "t"}}, "results": [], "properties": {"coverage": [
			{"isSupported": false, "lang": "` + language + `", "files": 1, "type": "FAILED_PARSING"}]}}]}`
		if got := said(t, format.SARIF, log, nil); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q", language, got)
		}
	}
}
