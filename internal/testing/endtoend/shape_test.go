package endtoend_test

import (
	"encoding/json"
	"fmt"
	"math"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// wantShape checks stdout against a JSON template. An object may have more fields.
// A list must not be empty, and each item must match the template's one.
func wantShape(t *testing.T, p *process, template string) {
	t.Helper()
	var got, want any
	check(json.Unmarshal([]byte(template), &want))
	if err := json.Unmarshal(p.stdout.Bytes(), &got); err != nil {
		t.Fatalf("%q: stdout is not one JSON document: %v\n%s", p.cmd.Args[1:], err, &p.stdout)
	}
	for _, fault := range mismatches("", got, want) {
		t.Errorf("%q: %s", p.cmd.Args[1:], fault)
	}
}

func mismatches(at string, got, want any) (faults []string) {
	switch want := want.(type) {
	case map[string]any:
		object, _ := got.(map[string]any)
		for key, shape := range want {
			faults = append(faults, mismatches(at+"."+key, object[key], shape)...)
		}
	case []any:
		list, _ := got.([]any)
		if len(list) == 0 {
			return []string{fmt.Sprintf("%s is %v, want a list with items", at, got)}
		}
		for _, item := range list {
			faults = append(faults, mismatches(at+"[]", item, want[0])...)
		}
	default:
		if !matches(got, want) {
			return []string{fmt.Sprintf("%s is %v, want %v", at, got, want)}
		}
	}
	return faults
}

var digestPattern = regexp.MustCompile(`^(blake3|sha256):[0-9a-f]{64}$`)

// matches compares a value with a literal, or with a kind that is written in capitals.
func matches(got, want any) bool {
	text, _ := got.(string)
	number, isNumber := got.(float64)
	switch want {
	case "TEXT":
		return text != ""
	case "DIGEST":
		return digestPattern.MatchString(text)
	case "COUNT":
		return isNumber && number >= 0 && number == math.Trunc(number)
	case "FRACTION":
		return isNumber && number >= 0 && number <= 1
	case "RATE":
		return mismatches("", got, map[string]any{
			"count": "COUNT", "of": "COUNT", "unknown": "COUNT", "rolls": "COUNT", "low": "FRACTION", "high": "FRACTION",
		}) == nil
	}
	return got == want
}

func TestTryVerifyAndReportKeepTheirShapes(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.write("more.csv", "id,repository,commit,cwe\nLOST-1,https://synthetic.invalid/small/absent,"+strings.Repeat("a", 40)+",CWE-89\n")
	try := m.run(0, onSmallWorld("try", "--advisories", "more.csv", "--json", "--", "sh", detector, "{changed}")...)
	wantShape(t, try, `{"grade": "draft", "result": "DIGEST", "completed": 24, "failed": 0, "excluded": [{"id": "LOST-1", "reason": "TEXT"}],
		"scopes": [{"family": "sql-injection", "ecosystem": "python", "recall": "RATE", "false_alarms": "RATE", "precision": "RATE", "pair_correctness": "RATE"}]}`)
	wantShape(t, try, `{"scopes": [{"recall": {"count": 3, "of": 4, "unknown": 0, "rolls": 1}, "false_alarms": {"of": 16}}]}`)

	result := try.document().Result
	wantShape(t, m.run(0, "verify", result, "--json"), `{"ok": true, "objects": "COUNT", "sealed_unchecked": 0, "recomputed": true}`)
	wantShape(t, m.run(1, "verify", "blake3:"+strings.Repeat("0", 64), "--json"), `{"ok": false, "objects": "COUNT", "sealed_unchecked": "COUNT", "recomputed": false}`)
	page := strings.TrimSpace(m.run(0, "report", "--format", "html", result).stdout.String())
	if !strings.HasPrefix(strings.ToLower(page), "<!doctype html>") || !strings.HasSuffix(page, "</html>") {
		t.Errorf("stdout is not the page alone:\n%s", page)
	}
}

func TestCommandsThatNeedNoStoreKeepTheirShapes(t *testing.T) {
	t.Parallel()
	m, advisory := newMachine(t), smallWorld().Advisories[0]
	fix := advisory.Fixes[0]
	m.write("app.py", "query()\n")
	m.write("truth.csv", "path,cwe,vulnerable\na.py,89,true\nb.py,89,true\napp.py,89,true\nd.py,89,false\ne.py,89,false\nf.py,89,false\n")
	m.write("found.sarif", `{"version": "2.1.0", "runs": [{
		"tool": {"driver": {"name": "detector", "rules": [{"id": "query", "properties": {"tags": ["external/cwe/cwe-89"]}}]}},
		"artifacts": [{"location": {"uri": "a.py"}}, {"location": {"uri": "b.py"}}, {"location": {"uri": "app.py"}},
			{"location": {"uri": "d.py"}}, {"location": {"uri": "e.py"}}, {"location": {"uri": "f.py"}}],
		"results": [{"ruleId": "query", "message": {"text": "built query"},
			"locations": [{"physicalLocation": {"artifactLocation": {"uri": "app.py"}, "region": {"startLine": 1}}}]}]}]}`)
	for _, use := range []struct {
		args  []string
		shape string
	}{
		{
			[]string{"score", "--truth", "truth.csv", "--findings", "found.sarif"},
			`{"scopes": [{"family": "sql-injection", "recall": "RATE", "false_alarms": "RATE"}]}`,
		},
		{
			[]string{"inspect", "fix", "--repo", filepath.Join(smallWorld().Mirrors, "small", path.Base(string(fix.Repository))+".git"), fix.Commit},
			`{"sites": [{"path": "TEXT", "function": "TEXT", "start_line": "COUNT", "end_line": "COUNT"}]}`,
		},
		{
			[]string{"inspect", "sarif", "--root", ".", "found.sarif"},
			`{"complete": true, "findings": [{"rule": "query", "path": "app.py", "line": 1, "cwes": [89]}]}`,
		},
		{
			[]string{"inspect", "advisory", filepath.Join(smallWorld().AdvisoryDir, advisory.ID+".json")},
			fmt.Sprintf(`{"advisories": [{"id": %q, "cwes": [89], "fixes": [{"repository": %q, "commit": %q}]}]}`, advisory.ID, fix.Repository, fix.Commit),
		},
		{
			[]string{"inspect", "repository", "git@synthetic.invalid:Small/Almanac.git"},
			`{"identity": "synthetic.invalid/small/almanac"}`,
		},
	} {
		wantShape(t, m.run(0, append(use.args, "--json")...), use.shape)
	}
	wantEqual(t, "stores made", len(must(filepath.Glob(filepath.Join(m.dir, ".assay")))), 0)
}

func TestAnErrorIsOneJSONDocumentToo(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	for _, args := range [][]string{
		{"--json", "verify"},
		{"--json", "try", "--advisories", "absent.csv", "--", "true"},
		{"--json", "try", "--no-such-flag"},
		{"try", "--no-such-flag", "--json"},
		{"no-such-command", "--json"},
	} {
		p := m.run(2, args...)
		wantShape(t, p, `{"error": "TEXT"}`)
		wantWords(t, p.stderr.String(), "assay: ")
	}
}
