package sarif_test

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/scoring/sarif"
)

// workspace makes a tree in which each file has lines of five characters in six bytes.
func workspace(t testing.TB) string {
	t.Helper()
	root := t.TempDir()
	for _, name := range []string{"pkg/a.py", "pkg/b.py", "my pkg/é.py", "100%.py", "a%20b.py", "c#.py"} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(strings.Repeat("é= 1\n", 20)), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

// read reads a log of one run with the given members, in which {ROOT} stands for root.
func read(t *testing.T, root string, members ...string) sarif.Log {
	t.Helper()
	log, err := sarif.Read([]byte(strings.ReplaceAll(document(members...), "{ROOT}", filepath.ToSlash(root))), root)
	if err != nil {
		t.Fatal(err)
	}
	return log
}

func document(members ...string) string {
	return `{"version":"2.1.0","runs":[` + object(members...) + `]}`
}

func object(members ...string) string {
	return "{" + strings.Trim(strings.Join(members, ","), ",") + "}"
}

func results(list ...string) string { return `"results":[` + strings.Join(list, ",") + `]` }

func located(artifact, region string) string {
	return `"locations":[{"physicalLocation":{"artifactLocation":{` + artifact + `},"region":{` + region + `}}}]`
}

var inA = located(`"uri":"pkg/a.py"`, `"startLine":7`)

func equal[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// places lists where a log's findings are, and then whether it is incomplete.
func places(log sarif.Log) string {
	var list []string
	for _, f := range log.Findings {
		list = append(list, fmt.Sprintf("%s:%d", f.Path, f.Line))
	}
	if !log.Complete {
		list = append(list, "incomplete")
	}
	return strings.Join(list, " ")
}

func TestPaths(t *testing.T) {
	root := workspace(t)
	bases := func(list string) string { return `"originalUriBaseIds":{` + list + `}` }
	const lost = "incomplete"
	for name, tc := range map[string]struct{ artifact, run, want string }{
		"dots":                  {`"uri":"./pkg/../pkg//a.py"`, "", "pkg/a.py:7"},
		"encoded file URI":      {`"uri":"file://{ROOT}/my%20pkg/%C3%A9.py"`, "", "my pkg/é.py:7"},
		"unencoded":             {`"uri":"my pkg/é.py"`, "", "my pkg/é.py:7"},
		"one slash":             {`"uri":"FILE:{ROOT}/pkg/a.py"`, "", "pkg/a.py:7"},
		"localhost":             {`"uri":"file://localhost{ROOT}/pkg/a.py"`, "", "pkg/a.py:7"},
		"relative file URI":     {`"uri":"file://./pkg/a.py"`, "", "pkg/a.py:7"},
		"directory as the host": {`"uri":"file://pkg/a.py"`, "", "pkg/a.py:7"},
		"absolute path":         {`"uri":"{ROOT}/pkg/a.py"`, "", "pkg/a.py:7"},
		"slash for the root":    {`"uri":"/pkg/a.py","uriBaseId":"%SRCROOT%"`, "", "pkg/a.py:7"},
		"backslashes":           {`"uri":".\\pkg\\a.py"`, "", "pkg/a.py:7"},
		"encoded backslash":     {`"uri":"pkg%5Ca.py"`, "", "pkg/a.py:7"},
		"bare percent":          {`"uri":"100%.py"`, "", "100%.py:7"},
		"literal escape":        {`"uri":"a%20b.py"`, "", "a%20b.py:7"},
		"literal hash":          {`"uri":"c#.py"`, "", "c#.py:7"},
		"fragment":              {`"uri":"pkg/a.py#L7"`, "", "pkg/a.py:7"},
		"plus is not a space":   {`"uri":"c++/a%20b.py"`, "", "c++/a b.py:7"},
		"undefined base":        {`"uri":"pkg/a.py","uriBaseId":"%SRCROOT%"`, "", "pkg/a.py:7"},
		"chain of bases":        {`"uri":"a.py","uriBaseId":"P"`, bases(`"P":{"uri":"pkg/","uriBaseId":"R"},"R":{"uri":"file://{ROOT}"}`), "pkg/a.py:7"},
		"base with no address":  {`"uri":"a.py","uriBaseId":"P"`, bases(`"P":{"uri":"pkg/","uriBaseId":"R"},"R":{}`), "pkg/a.py:7"},
		"absolute beats a base": {`"uri":"file://{ROOT}/pkg/a.py","uriBaseId":"P"`, bases(`"P":{"uri":"file:///usr/"}`), "pkg/a.py:7"},
		"root on a CI machine":  {`"uri":"pkg/a.py","uriBaseId":"%SRCROOT%"`, bases(`"SRCROOT":{"uri":"file:///ci/job/"}`), "pkg/a.py:7"},
		"made on Windows":       {`"uri":"c:\\Job\\pkg\\a.py"`, `"invocations":[{"workingDirectory":{"uri":"file:///C%3A/job"}}]`, "pkg/a.py:7"},
		"by index":              {`"index":1`, `"artifacts":[{},{"location":{"uri":"a.py","uriBaseId":"P"}}],` + bases(`"P":{"uri":"pkg/"}`), "pkg/a.py:7"},
		"name beats index":      {`"uri":"pkg/b.py","index":0`, `"artifacts":[{"location":{"uri":"pkg/a.py"}}]`, "pkg/b.py:7"},
		"index out of range":    {`"index":1`, `"artifacts":[{"location":{"uri":"pkg/a.py"}}]`, lost},
		"no index":              {`"index":-1`, `"artifacts":[{"location":{"uri":"pkg/a.py"}}]`, lost},
		"loop of bases":         {`"uri":"a.py","uriBaseId":"P"`, bases(`"P":{"uri":"pkg/","uriBaseId":"P"}`), lost},
		"library base":          {`"uri":"pkg/a.py","uriBaseId":"LIB"`, bases(`"LIB":{"uri":"file:///usr/lib/"}`), lost},
		"above the root":        {`"uri":"pkg/%2E%2E/../a.py"`, "", lost},
		"beside the root":       {`"uri":"file://{ROOT}2/pkg/a.py"`, "", lost},
		"the root itself":       {`"uri":"."`, "", lost},
		"not a file":            {`"uri":"https://example.invalid/pkg/a.py"`, "", lost},
		"not UTF-8":             {`"uri":"%E9.py"`, "", lost},
	} {
		equal(t, name, tc.want, places(read(t, root, results(object(located(tc.artifact, `"startLine":7`))), tc.run)))
	}
}

func TestRoots(t *testing.T) {
	root := workspace(t)
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(root, link); err != nil {
		t.Skip(err)
	}
	t.Chdir(root)
	for _, tc := range []struct{ root, uri, want string }{
		{link, "file://" + root + "/pkg/a.py", "pkg/a.py:7"},
		{".", "file://" + root + "/pkg/a.py", "pkg/a.py:7"},
		{`C:\Work\`, "file:///c:/work/pkg/a.py", "pkg/a.py:7"},
		{"", "file:///ci/pkg/a.py", "/ci/pkg/a.py:7"},
	} {
		equal(t, tc.root, tc.want, places(read(t, tc.root, results(object(located(`"uri":"`+tc.uri+`"`, `"startLine":7`))))))
	}
}

func TestLines(t *testing.T) {
	root := workspace(t)
	for region, want := range map[string]string{
		``:                             "pkg/a.py:0",
		`"startLine":"7"`:              "pkg/a.py:7",
		`"startLine":7.0`:              "pkg/a.py:7",
		`"startLine":7,"charOffset":0`: "pkg/a.py:7",
		`"charOffset":30`:              "pkg/a.py:7",
		`"byteOffset":30`:              "pkg/a.py:6",
		`"charOffset":101`:             "incomplete",
		`"startLine":"seven"`:          "incomplete",
	} {
		equal(t, region, want, places(read(t, root, results(object(located(`"uri":"pkg/a.py"`, region))))))
	}
}

func TestRulesAndWeaknesses(t *testing.T) {
	rules := func(list string) string { return `"tool":{"driver":{"rules":[` + list + `]}}` }
	const (
		sql  = `{"id":"sql","guid":"AB-1","properties":{"tags":["CWE-89: SQL Injection","OWASP-A03:2021"]}}`
		path = `{"id":"path","properties":{"tags":["external/cwe/cwe-023","external/cwe/cwe-022"]}}`
		pack = `"tool":{"driver":{"rules":[` + sql + `]},"extensions":[{"name":"lib"},{"name":"pack","guid":"p","rules":[` + path + `]}]}`
		cwe  = `"taxonomies":[{"name":"OWASP","taxa":[{"id":"5"}]},{"name":"CWE","guid":"c","taxa":[{"id":"78","guid":"t"}]}]`
	)
	for name, tc := range map[string]struct{ result, run, want string }{
		"by id":                 {`"ruleId":"path"`, rules(sql + "," + path), "path [22 23]"},
		"by index":              {`"ruleIndex":1`, rules(sql + "," + path), "path [22 23]"},
		"by guid":               {`"rule":{"guid":"ab-1"}`, rules(path + "," + sql), "sql [89]"},
		"stale index":           {`"ruleId":"path","ruleIndex":0`, rules(sql + "," + path), "path [22 23]"},
		"hierarchical id":       {`"ruleId":"sql/format"`, rules(sql), "sql/format [89]"},
		"a prefix is not":       {`"ruleId":"sqlite","ruleIndex":0`, rules(sql), "sqlite []"},
		"no rule":               {`"ruleIndex":-1`, rules(sql), " []"},
		"extension by index":    {`"rule":{"index":0,"toolComponent":{"index":1}}`, pack, "path [22 23]"},
		"extension by guid":     {`"rule":{"index":0,"toolComponent":{"guid":"P"}}`, pack, "path [22 23]"},
		"extension unnamed":     {`"ruleId":"path"`, pack, "path [22 23]"},
		"Snyk's property":       {`"ruleId":"r"`, rules(`{"id":"r","properties":{"cwe":["CWE-79","CWE-80"]}}`), "r [79 80]"},
		"on the result":         {`"ruleId":"sql","properties":{"CWE":564,"tags":["cwe-89"]}`, rules(sql), "sql [89 564]"},
		"nested tags":           {`"ruleId":"r"`, rules(`{"id":"r","properties":{"tags":[[["CWE-611: XXE"],{"id":"CWE-776"}],"security",null]}}`), "r [611 776]"},
		"numbers in one word":   {`"ruleId":"r","properties":{"cwe":"79, 80"}`, "", "r [79 80]"},
		"unlisted relationship": {`"ruleId":"r"`, rules(`{"id":"r","defaultConfiguration":"on","relationships":{"target":{"id":"CWE-23"},"kinds":"equal"}}`), "r [23]"},
		"other numbers":         {`"ruleId":"r","properties":{"tags":["22","cwe-top-25","acwe-1"],"note":"CWE-1"}`, "", "r []"},
		"in the id":             {`"ruleId":"CWE-502"`, "", "CWE-502 [502]"},
		"taxon by index":        {`"ruleId":"r","taxa":[{"index":0,"toolComponent":{"index":1}},{"index":0,"toolComponent":{"index":0}}]`, cwe, "r [78]"},
		"taxon by guid":         {`"ruleId":"r","taxa":[{"guid":"t","toolComponent":{"guid":"c"}}]`, cwe, "r [78]"},
		"relationships": {`"ruleId":"r"`, rules(`{"id":"r","relationships":[{"target":{"id":"22","toolComponent":{"name":"CWE"}}},
			{"target":{"id":"CWE-23"},"kinds":["superset"]},{"target":{"id":"CWE-89"},"kinds":["disjoint"]},
			{"target":{"id":"5","toolComponent":{"name":"OWASP"}}}]}`), "r [22 23]"},
	} {
		f := read(t, ".", results(object(tc.result, inA)), tc.run).Findings[0]
		equal(t, name, tc.want, fmt.Sprint(f.Rule, " ", f.CWEs))
	}
}

func TestWhichResultsAreFindings(t *testing.T) {
	for result, want := range map[string]int{
		`"kind":"fail"`: 1, `"kind":"review"`: 1, `"kind":"open"`: 1, `"level":"note"`: 1, `"baselineState":"unchanged"`: 1,
		`"suppressions":[{"kind":"inSource"}]`: 1, `"message":"bare","properties":[]`: 1,
		`"kind":"pass"`: 0, `"kind":"notApplicable"`: 0, `"kind":"informational"`: 0, `"baselineState":"absent"`: 0,
	} {
		log := read(t, ".", results(object(result, inA)))
		equal(t, result, [2]int{want, 0}, [2]int{len(log.Findings), len(log.Problems)})
	}
	second := `{"locations":[{"logicalLocations":[]},{"physicalLocation":{"artifactLocation":{"uri":"b.py"}}},{"physicalLocation":{"artifactLocation":{"uri":"c.py"}}}]}`
	equal(t, "one finding per result", "b.py:0 d.py:0", places(read(t, ".", results(second, `{"analysisTarget":{"uri":"d.py"}}`))))
}

func TestUnreadableResultsAreCountedAndNeverClean(t *testing.T) {
	bad := []string{`{"ruleId":"r"}`, `null`, `"text"`, `{"locations":7}`}
	log := read(t, ".", results(append(bad, object(inA))...))
	equal(t, "beside a finding", "pkg/a.py:7", places(log))
	equal(t, "unparsed", 4, log.Unparsed)
	equal(t, "alone", []sarif.Problem{{Message: "no result could be read, of 4; the first: result 1: it names no file"}}, read(t, ".", results(bad...)).Problems)
}

func TestWorkLeftUndoneIsNeverComplete(t *testing.T) {
	root := workspace(t)
	invoked := func(members ...string) string { return results() + `,"invocations":[` + object(members...) + `]` }
	notified := func(members ...string) string {
		return invoked(`"executionSuccessful":true,"toolExecutionNotifications":[` + object(members...) + `]`)
	}
	says := func(text string) string { return `"message":{"text":"` + text + `"}` }
	// Each is the files, of pkg/a.py and pkg/b.py, for which the log is complete.
	const neither, onlyB, both = "", "b", "ab"
	for name, tc := range map[string]struct{ run, want string }{
		"nothing found":            {results(), both},
		"no results":               {``, neither},
		"null results":             {`"results":null`, neither},
		"results elsewhere":        {results() + `,"externalPropertyFileReferences":{"results":[{}]}`, neither},
		"failed":                   {invoked(`"executionSuccessful":false`), neither},
		"killed":                   {invoked(`"executionSuccessful":true,"exitSignalName":"SIGKILL"`), neither},
		"did not start":            {invoked(`"processStartFailureMessage":"no such file"`), neither},
		"error":                    {notified(`"level":"error"`, says("bad rule")), neither},
		"exception":                {notified(`"exception":{"kind":"IOError"}`), neither},
		"error in a file":          {notified(`"level":"error"`, inA), onlyB},
		"error in a folder":        {notified(`"level":"error"`, located(`"uri":"pkg/"`, ``)), neither},
		"error by default":         {notified(`"descriptor":{"index":0}`, inA) + `,"tool":{"driver":{"notifications":[{"id":"N","defaultConfiguration":{"level":"error"}}]}}`, onlyB},
		"failed, with a file":      {invoked(`"executionSuccessful":false,"toolExecutionNotifications":[` + object(`"level":"error"`, inA) + `]`), neither},
		"ESLint":                   {invoked(`"executionSuccessful":false,"toolConfigurationNotifications":[` + object(`"level":"error","descriptor":{"id":"ESL0999"}`, inA) + `]`), onlyB},
		"ruff":                     {results(object(`"ruleId":"invalid-syntax"`, inA)), onlyB},
		"older ruff":               {results(object(`"ruleId":null`, says("SyntaxError: Expected a name"), inA)), onlyB},
		"Semgrep syntax":           {notified(`"level":"warning"`, says(`Syntax error at line pkg/a.py:3:\n x`)), onlyB},
		"Semgrep timeout":          {notified(`"level":"warning"`, says(`Timeout when running r on pkg/a.py:\n `)), onlyB},
		"Semgrep, no file":         {notified(`"level":"warning"`, says(`Syntax error at line 3:4: x`)), neither},
		"CodeQL":                   {notified(`"descriptor":{"id":"py/diagnostics/extraction-warnings"}`, inA), onlyB},
		"Snyk":                     {results() + `,"properties":{"coverage":[{"type":"FAILED_PARSING","files":1,"lang":"Python"}]}`, neither},
		"skipped, in a note":       {notified(`"level":"note"`, says("file is too large"), inA), onlyB},
		"SpotBugs":                 {invoked(`"executionSuccessful":true,"exitCode":1,"exitSignalName":"BUGS FOUND"`), both},
		"a clean exit by name":     {invoked(`"exitCode":0,"exitSignalName":"SUCCESS","exitSignalNumber":"none"`), both},
		"a bad exit by name":       {invoked(`"executionSuccessful":true,"exitSignalName":"MISSING CLASS"`), neither},
		"exception as an object":   {notified(`"exception":{"message":{"text":"no"},"stack":"x"}`, inA), onlyB},
		"exception as text":        {notified(`"exception":"no","message":["a","b"],"descriptor":"N"`, inA), onlyB},
		"no exception":             {notified(`"exception":null`, inA), both},
		"one invocation, unlisted": {results() + `,"invocations":{"workingDirectory":"/ci","toolExecutionNotifications":` + object(`"level":"error"`, inA) + `}`, onlyB},
		"Semgrep gave up":          {notified(`"level":"warning"`, says(`Too many matches when running r on pkg/a.py:\n `)), onlyB},
		"Semgrep, a new kind":      {notified(`"level":"warning"`, says(`Unheard of when running r on pkg/a.py:\n `)), onlyB},
		"harmless warning":         {notified(`"level":"warning"`, says("option --fast is deprecated"), inA), both},
		"harmless note":            {notified(`"level":"note"`, says("skipping the update check")), both},
		"negative cost":            {results() + `,"properties":{"assay/cost":-1}`, neither},
		"stages not a list":        {results() + `,"properties":{"assay/stages":"scan"}`, neither},
	} {
		log, got := read(t, root, tc.run), ""
		for _, file := range []string{"a", "b"} {
			if log.CompleteFor("pkg/" + file + ".py") {
				got += file
			}
		}
		equal(t, name, tc.want, got)
		equal(t, name+": complete", tc.want == both, log.Complete)
		equal(t, name+": findings", 0, len(log.Findings))
	}
	for _, runs := range []string{`null`, `[]`, `[{"results":[]},{}]`} {
		if log, err := sarif.Read([]byte(`{"runs":`+runs+`}`), root); err != nil || log.Complete {
			t.Errorf("runs %s: complete is %v, error %v", runs, log.Complete, err)
		}
	}
}

var wholeLog = `{"version": "2.1.0", "runs": [
 {"tool": {"driver": {"name": "prüfer", "semanticVersion": "1.2.3"}}, "artifacts": [{"location": {"uri": "pkg/b.py"}}],
  "results": [], "properties": {"assay/cost": 0.25, "assay/stages": ["scan"]}, "invocations": [{"properties": {"assay/cost": 0.25}}]},
 {"results": [` + object(`"ruleId":"r","message":{"text":"é"}`, located(`"uri":"pkg/a.py"`, `"startLine":7,"endLine":9`)) + `],
  "invocations": [{"properties": {"assay/cost": 1e-6, "assay/stages": ["scan", "judge"]}, "toolExecutionNotifications": [` +
	object(`"descriptor":{"id":"py/diagnostics/successfully-extracted-files"}`, inA) + `]}]}]}`

func TestEncodingsGiveTheSameLog(t *testing.T) {
	want := sarif.Log{
		Complete: true, Findings: []scoring.Finding{{Rule: "r", Path: "pkg/a.py", Line: 7, EndLine: 9, CWEs: []scoring.CWE{}, Message: "é"}},
		Problems: []sarif.Problem{}, Artifacts: []string{"pkg/a.py", "pkg/b.py"},
		Tool: "prüfer", Version: "1.2.3", Stages: []string{"judge", "scan"}, Cost: 250_001,
	}
	powerShell, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+strings.ReplaceAll(wholeLog, "\n", "\r\n"))))
	for name, data := range map[string][]byte{"plain": []byte(wholeLog), "mark": []byte("\ufeff" + wholeLog), "PowerShell": powerShell} {
		got, err := sarif.Read(data, ".")
		if err != nil {
			t.Fatal(name, err)
		}
		equal(t, name, want, got)
	}
}

func TestWhatIsNotSARIFIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"\r\n":                       "wrote nothing",
		wholeLog[:60]:                "cut short",
		"Scanning...\n" + wholeLog:   "line 1",
		wholeLog + wholeLog:          "something follows",
		`{"results":[],"errors":[]}`: `no "runs"`,
		strings.ReplaceAll(wholeLog, "a.py", "\xe9.py"): "save the file as UTF-8",
		`null`:                           `no "runs"`,
		`[]`:                             "the log cannot be a JSON array",
		`{"runs":[{"results":{}}]}`:      "cannot be a JSON object",
		`{"version":"1.0.0","runs":[]}`:  `"1.0.0" is not supported`,
		strings.Repeat(`{"a":`, 100_000): "max depth",
	} {
		if _, err := sarif.Read([]byte(text), "."); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want an error with %q", text, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	root := workspace(f)
	f.Add([]byte(wholeLog))
	f.Add([]byte(document(results(object(located(`"uri":"../a.py","uriBaseId":"P"`, `"charOffset":9`))), `"originalUriBaseIds":{"P":{"uri":"pkg/x/"}}`)))
	f.Fuzz(func(t *testing.T, data []byte) {
		log, _ := sarif.Read(data, root)
		for _, finding := range log.Findings {
			if !filepath.IsLocal(finding.Path) || finding.Line < 0 {
				t.Errorf("%+v is not a place under the root", finding)
			}
		}
	})
}
