package truth_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/scoring/truth"
)

type files map[string]string

// scan returns a log with findings written as "path:line:cwe", and any other members of its run.
func scan(findings string, members ...string) string {
	var results []string
	for finding := range strings.FieldsSeq(findings) {
		parts := strings.Split(finding, ":")
		results = append(results, fmt.Sprintf(`{"ruleId":"CWE-%s","locations":[{"physicalLocation":{"artifactLocation":{"uri":%q},"region":{"startLine":%s}}}]}`, parts[2], parts[0], parts[1]))
	}
	return `{"version":"2.1.0","runs":[{` + strings.Join(append(members, `"results":[`+strings.Join(results, ",")+`]`), ",") + `}]}`
}

const failed = `"invocations":[{"executionSuccessful":false}]`

func failedOn(path string) string {
	return `"invocations":[{"toolExecutionNotifications":[{"level":"error","locations":[{"physicalLocation":{"artifactLocation":{"uri":"` + path + `"}}}]}]}]`
}

func listing(paths ...string) string {
	return `"artifacts":[{"location":{"uri":"` + strings.Join(paths, `"}},{"location":{"uri":"`) + `"}}]`
}

func write(t testing.TB, contents files) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range contents {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func readText(t *testing.T, text string) (*truth.Truth, error) {
	return truth.Read(filepath.Join(write(t, files{"truth": text}), "truth"), scoring.Vocabulary{})
}

func score(t *testing.T, text string, logs files) truth.Result {
	t.Helper()
	expected, err := readText(t, text)
	if err != nil {
		t.Fatal(err)
	}
	result, err := expected.Score(write(t, logs), "")
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// summary gives each scope's measured recall, false alarms and pair correctness as "count+unknown/of".
func summary(result truth.Result) string {
	var scopes []string
	for _, scope := range result.Scopes {
		text := string(scope.Family)
		for _, r := range []scoring.Rate{scope.Recall, scope.FalseAlarms, scope.PairCorrectness} {
			if r.Of > 0 {
				text += strings.Replace(fmt.Sprintf(" %d+%d/%d", r.Count, r.Unknown, r.Of), "+0", "", 1)
			}
		}
		scopes = append(scopes, text)
	}
	return strings.Join(scopes, "; ")
}

func check(t *testing.T, text string, cases map[string]trial) {
	t.Helper()
	for name, tc := range cases {
		result := score(t, text, tc.logs)
		if got := summary(result); got != tc.want || result.Complete == strings.Contains(tc.want, "+") {
			t.Errorf("%s: got %q (complete: %v), want %q", name, got, result.Complete, tc.want)
		}
	}
}

type trial struct {
	logs files
	want string
}

const table = `id,path,line,end_line,family,vulnerable
one,app/a.py,10,20,sql-injection,true
one,app/b.py,5,,sql-injection,true
two,app/c.py,,,sql-injection,true
safe,app/a.py,30,40,sql-injection,false
`

func TestTable(t *testing.T) {
	check(t, table, map[string]trial{
		"either site hits once": {files{"x.sarif": scan("app/a.py:20:89 app/b.py:5:89")}, "sql-injection 1/2 0/1"},
		"whole file and clean":  {files{"x.sarif": scan("app/c.py:0:89 app/a.py:30:89")}, "sql-injection 1/2 1/1"},
		"wrong line or family":  {files{"x.sarif": scan("app/a.py:21:89 app/a.py:35:79 app/c.py:1:79")}, "sql-injection 0/2 0/1"},
		"absolute paths":        {files{"x.sarif": scan("/ci/app/a.py:10:89 /ci/app/b.py:1:89 /ci/tests/app/c.py:1:89")}, "sql-injection 1/2 0/1"},
		"another file, alike":   {files{"x.sarif": scan("app/a.py:10:89 tests/app/c.py:1:89")}, "sql-injection 1/2 0/1"},
		"two shards":            {files{"1.sarif": scan("app/a.py:10:89"), "2.json": scan("app/c.py:1:89"), "._1.sarif": "x"}, "sql-injection 2/2 0/1"},
	})
}

func TestIncompleteFindingsAreBoundedNeverClean(t *testing.T) {
	check(t, table, map[string]trial{
		"no logs":                 {files{"readme.txt": ""}, "sql-injection 0+2/2 0+1/1"},
		"failed after a hit":      {files{"x.sarif": scan("app/a.py:10:89", failed)}, "sql-injection 1+1/2 0+1/1"},
		"failed on one file":      {files{"x.sarif": scan("", failedOn("app/b.py"))}, "sql-injection 0+1/2 0/1"},
		"failed on a folder":      {files{"x.sarif": scan("", failedOn("app"))}, "sql-injection 0+2/2 0+1/1"},
		"failed on another file":  {files{"x.sarif": scan("", failedOn("setup.py"))}, "sql-injection 0/2 0/1"},
		"one shard is broken":     {files{"1.sarif": scan("app/c.py:1:89"), "2.sarif": "{"}, "sql-injection 1+1/2 0+1/1"},
		"scanned some files":      {files{"x.sarif": scan("", listing("app/a.py", "app/b.py"))}, "sql-injection 0+1/2 0/1"},
		"lists files with hits":   {files{"x.sarif": scan("app/a.py:10:89", listing("app/a.py"))}, "sql-injection 1/2 0/1"},
		"logs named by id":        {files{"one.sarif": scan(""), "safe/out.sarif": scan("")}, "sql-injection 0+1/2 0/1"},
		"logs named by path":      {files{"app/c.py.sarif": scan("")}, "sql-injection 0+1/2 0+1/1"},
		"a log of a foreign case": {files{"one.sarif": scan(""), "three.sarif": scan("")}, "sql-injection 0+1/2 0+1/1"},
		"run from a level below":  {files{"x.sarif": scan("a.py:10:89")}, "sql-injection 0+2/2 0+1/1"},
		"bandit on one folder":    {files{"x.sarif": scan("", `"properties":{"metrics":{"_totals":{"loc":9},"./app/c.py":{"loc":9}}}`)}, "sql-injection 0+1/2 0+1/1"},
		"run from a level above":  {files{"x.sarif": scan("src/app/a.py:10:89")}, "sql-injection 0+2/2 0+1/1"},
	})
}

func TestEveryLocationCountsAndNoFlowDoes(t *testing.T) {
	at := func(file string, line int) string {
		return fmt.Sprintf(`{"physicalLocation":{"artifactLocation":{"uri":%q},"region":{"startLine":%d}}}`, file, line)
	}
	log := func(result, members string) files {
		return files{"x.sarif": `{"runs":[{` + members + `,"results":[{"ruleId":"CWE-89",` + result + `}]}]}`}
	}
	flow := `"locations":[` + at("app/b.py", 5) + `],"codeFlows":[{"threadFlows":[{"locations":[{"location":` + at("app/a.py", 35) + `}]}]}]`
	check(t, table, map[string]trial{
		"three locations":                      {log(`"locations":[`+at("x.py", 1)+","+at("app/c.py", 1)+","+at("app/a.py", 35)+`]`, `"tool":{}`), "sql-injection 1/2 1/1"},
		"a flow, and the files that it passes": {log(flow, listing("app/a.py", "app/b.py")), "sql-injection 1/2 0/1"},
	})
}

func TestAFailureInAnotherLanguageLeavesNothingUnknown(t *testing.T) {
	failedIn := func(language string) files {
		return files{"x.sarif": scan("app/a.py:10:89", `"properties":{"coverage":[{"type":"FAILED_PARSING","files":1,"lang":"`+language+`"}]}`)}
	}
	check(t, table, map[string]trial{
		"HTML":   {failedIn("HTML"), "sql-injection 1/2 0/1"},
		"Python": {failedIn("Python"), "sql-injection 1+1/2 0+1/1"},
	})
}

func TestAFindingOfEveryFamilyScoresInNoneAndIsNoted(t *testing.T) {
	got := score(t, table, files{"x.sarif": strings.Replace(scan("app/a.py:10:89"), `"ruleId"`, `"properties":{"cwe":[22,89,502,918,798]},"ruleId"`, 1)})
	if summary(got) != "sql-injection 0/2 0/1" || got.Vague != 1 || got.Unmapped != 0 || !strings.Contains(strings.Join(got.Notes, ""), "count in none: 1") {
		t.Errorf("got %q, %+v", summary(got), got)
	}
}

func TestAListOfConsequencesNamesOneFamily(t *testing.T) {
	text := record("CVE-2099-0001", "a.js", `"CWE-078","CWE-088"`) + record("CVE-2099-0002", "a.js", `"CWE-078","CWE-079","CWE-094","CWE-400","CWE-915"`)
	check(t, text, map[string]trial{
		"a perfect detector of one": {files{"CVE-2099-0001.sarif": scan("a.js:7:78"), "CVE-2099-0002.sarif": scan("")}, "command-injection 1/1; prototype-pollution 0/1"},
	})
}

func TestResultNamesItsCases(t *testing.T) {
	got := score(t, table, files{"x.sarif": scan("app/a.py:12:1 app/a.py:31:89 app/a.py:31:89", failedOn("app/c.py"), `"tool":{"driver":{"name":"mine"}}`)})
	scope := got.Scopes[0]
	two, one := scoring.Rate{Of: 2, Rolls: 1}, scoring.Rate{Of: 1, Rolls: 1}
	scope.Rates, got.Scopes = scoring.Rates{}, nil
	if diff := cmp.Diff(truth.ScopeResult{
		Scope:  scoring.Scope{Family: "sql-injection", Ecosystem: scoring.Python},
		Missed: map[string]scoring.Miss{"one": scoring.AnotherFamilyHere}, Flagged: []string{"safe"}, Unknown: []string{"two"},
		FlagNothing: scoring.Rates{Recall: two, FalseAlarms: one},
		FlagEverything: scoring.Rates{
			Recall: scoring.Rate{Count: 2, Of: 2, Rolls: 1}, FalseAlarms: scoring.Rate{Count: 1, Of: 1, Rolls: 1},
			Precision: scoring.Rate{Count: 2, Of: 3, Rolls: 1, FewPairs: true},
		},
	}, scope) + cmp.Diff(truth.Result{
		Format: truth.Table, Tools: []string{"mine"}, Findings: 3, Duplicates: 1, Unmapped: 1, Excluded: []truth.Exclusion{},
		Notes: []string{
			"x.sarif: app/c.py: the tool reported an error",
			`missed cases were flagged as another family, or none, most often by "CWE-1" (1); if a rule does mean the defect, map it in a vocabulary`,
		},
	}, got); diff != "" {
		t.Error(diff)
	}
}

func TestRootSettlesWherePathsStart(t *testing.T) {
	root := filepath.Join(write(t, files{"src/app/a.py": "", "src/app/c.py": "", "src/c.py": "", "src/tests/app/a.py": ""}), "src")
	for _, test := range []struct{ name, findings, want, note string }{
		{"run from above the root", "src/app/a.py:10:89", "1/2 0/1", ""},
		{"another file under the root", "tests/app/a.py:10:89", "0/2 0/1", "no finding is in a case's file"},
		{"another file at the root", "c.py:1:89", "0/2 0/1", "no finding is in a case's file"},
		{"a start that is not under the root", "copy/app/a.py:10:89", "0+2/2 0+1/1", `without "copy/"`},
		{"run from below the root", "a.py:10:89", "0+2/2 0+1/1", `with "app/" before them`},
	} {
		expected, err := readText(t, table)
		if err != nil {
			t.Fatal(err)
		}
		result, err := expected.Score(write(t, files{"x.sarif": scan(test.findings)}), root)
		if got := summary(result); err != nil || got != "sql-injection "+test.want || !strings.Contains(strings.Join(result.Notes, "\n"), test.note) {
			t.Errorf("%s: got %q, %q, %v; want %q and a note with %q", test.name, got, result.Notes, err, test.want, test.note)
		}
	}
}

func TestTablesAsPeopleSaveThem(t *testing.T) {
	for _, text := range []string{
		"path,line,family,vulnerable\napp/a.py,10,sql-injection,true\n",
		"\ufeffOur cases\r\n\r\nFile;Start Line;CWE;Expected\r\n.\\app\\a.py;10.0;cwe-089;YES\r\n;;;\r\n",
		"path,line,cwe,vulnerable,remark\napp/a.py,10,CWE-89: Requ\xeate,true,\x93sure\x94\n",
		"path\tlines\tfamily\tvulnerable\napp/a.py\t9 – 11\tSQL Injection\t1\napp/a.py\t9-11\tCWE-89: SQL\tvulnerable\n",
	} {
		check(t, text, map[string]trial{text: {files{"x.sarif": scan("app/a.py:10:89")}, "sql-injection 1/1"}})
	}
	check(t, "path,cwe,vulnerable\na.js,20,true\nb.js,20;79,true\nb.py,79,true\n", map[string]trial{
		"ecosystems apart, and a weakness with no family": {files{"x.sarif": scan("a.js:1:20 b.js:1:79")}, "cwe-20 1/1; xss 1/1; xss 0/1"},
	})
}

const (
	owaspHeader = "# test name, category, real vulnerability, cwe, Benchmark version: 1.2, 2016-06-1\n"
	owaspRows   = "BenchmarkTest00001,pathtraver,true,22\nBenchmarkTest00002,pathtraver,false,22\nBenchmarkTest00003,hash,true,328\n"
)

func TestOWASPBenchmark(t *testing.T) {
	for _, text := range []string{owaspHeader + owaspRows, owaspRows, owaspHeader + "Results\n" + strings.ReplaceAll(owaspRows, ",", ";")} {
		check(t, text, map[string]trial{
			"one log": {
				files{"x.sarif": scan("/ci/src/BenchmarkTest00001.java:70:23 src/BenchmarkTest00002.java:9:328 src/BenchmarkTest000031.java:1:328")},
				"path-traversal 1/1 0/1; weak-hash 0/1",
			},
			"inner class": {files{"x.sarif": scan("BenchmarkTest00002$Test.class:0:22")}, "path-traversal 0/1 1/1; weak-hash 0/1"},
			"a log per test, two missing": {
				files{"out-BenchmarkTest00001.java.sarif": scan(""), "BenchmarkTest00009.sarif": scan("")},
				"path-traversal 0/1 0+1/1; weak-hash 0+1/1",
			},
		})
	}
}

func record(id, file string, cwes string) string {
	digit := id[len(id)-1:]
	return fmt.Sprintf(`{"CVE":%q,"state":"PUBLISHED","prePatch":{"commit":%q,"weaknesses":[{"location":{"file":%q,"line":7}}]},"postPatch":{"commit":%q},"CWEs":[%s]}`,
		id, strings.Repeat("a"+digit, 20), file, strings.Repeat("b"+digit, 20), cwes)
}

var records = []string{record("CVE-2099-0001", "index.js", `"CWE-079"`), record("CVE-2099-0002", "index.js", `"CWE-079"`), record("CVE-2099-0003", "lib/x.js", `"CWE-79","CWE-116"`)}

func TestOpenSSFBenchmark(t *testing.T) {
	hit := scan("index.js:7:79")
	check(t, "["+strings.Join(records, ",")+"]", map[string]trial{
		"named by CVE":      {files{"CVE-2099-0001.sarif": hit, "cve-2099-0002/out.sarif": scan("index.js:8:79")}, "xss 1+1/3"},
		"a foreign CVE":     {files{"CVE-2099-00011.sarif": scan("index.js:7:79 lib/x.js:7:79")}, "xss 0+3/3"},
		"fixed, and not":    {files{"CVE-2099-0001.prePatch.sarif": scan("index.js:7:79 index.js:90:79"), "CVE-2099-0001.postPatch.sarif": scan("index.js:95:79"), "CVE-2099-0002.sarif": hit, "fixed/CVE-2099-0002.sarif": scan("index.js:9:79"), "CVE-2099-0003.sarif": scan("")}, "xss 2/3 1/3"},
		"named by commit":   {files{"a1a1a1a1.sarif": hit, "b1b1b1b1.sarif": scan(""), "a2a2a2a2.sarif": hit}, "xss 2+1/3 1+2/3"},
		"one log of all":    {files{"all.sarif": scan("/w/CVE-2099-0001/prePatch/index.js:7:79 CVE-2099-0002/index.js:1:79")}, "xss 1+1/3"},
		"an ambiguous file": {files{"all.sarif": scan("index.js:7:79 lib/x.js:7:79")}, "xss 1+2/3"},
		"a failed log":      {files{"CVE-2099-0001.sarif": scan("", failed), "CVE-2099-0002.sarif": ""}, "xss 0+3/3"},
	})
	check(t, strings.Replace(record("CVE-2099-0001", "index.js", `"CWE-078","CWE-094"`), ":7", `:"7"`, 1), map[string]trial{
		"one record, two families": {files{"out.sarif": scan("/w/index.js:7:94")}, "code-injection 1/1; command-injection 0/1"},
	})
}

func TestOpenSSFPathsAndNotes(t *testing.T) {
	text := record("CVE-2099-0001", "/index.js", `"CWE-079"`) + records[1] + record("CVE-2099-0004", "a.js", "")
	hit := scan("/w/index.js:7:79")
	result := score(t, text, files{"CVE-2099-0001.sarif": hit, "CVE-2099-0002.sarif": hit, "CVE-2099-0004.sarif": scan("")})
	if diff := cmp.Diff([]string{"paths are taken to be relative to /w/"}, result.Notes); diff != "" || summary(result) != "xss 2/2" {
		t.Errorf("got %q; notes (-want +got):\n%s", summary(result), diff)
	}
}

func TestAbsoluteTruthUnderARootIsNotClean(t *testing.T) {
	root := write(t, files{"a.py": ""})
	expected, err := readText(t, "path,cwe,vulnerable\n"+filepath.Join(root, "a.py")+",89,true\n")
	if err != nil {
		t.Fatal(err)
	}
	if result, err := expected.Score(write(t, files{"x.sarif": scan("a.py:1:89")}), root); err != nil || result.Complete {
		t.Errorf("got %q, %v; want the case unknown", summary(result), err)
	}
}

func TestOpenSSFCheckout(t *testing.T) {
	dir := write(t, files{
		"package.json": "{}", "CVEs/1.json": records[0], "CVEs/again.json": records[0],
		"CVEs/2.json": strings.Replace(records[1], "PUBLISHED", "DRAFT", 1), "CVEs/4.json": record("CVE-2099-0004", "a.js", ""),
	})
	expected, err := truth.Read(dir, scoring.Vocabulary{})
	if err != nil {
		t.Fatal(err)
	}
	result, err := expected.Score(write(t, files{"CVE-2099-0001.sarif": scan("index.js:7:79")}), "")
	want := []truth.Exclusion{{ID: "CVE-2099-0002", Reason: `its state is "DRAFT", not PUBLISHED`}, {ID: "CVE-2099-0004", Reason: "it names no CWE"}}
	if diff := cmp.Diff(want, result.Excluded); err != nil || diff != "" || summary(result) != "xss 1/1" {
		t.Errorf("got %q, %v\n%s", summary(result), err, diff)
	}
}

func TestBadTruthNamesThePlaceAndTheCure(t *testing.T) {
	const header = "path,line,family,vulnerable\n"
	for text, want := range map[string]string{
		"":                                  "is empty",
		header:                              "has no cases",
		"path,family\na.py,xss\n":           "no column for vulnerable",
		"family,vulnerable\nxss,true\n":     "no column for path",
		header + ",1,xss,true\n":            "truth:2: the path is empty",
		header + "a.py,1,xss,\n":            "write true or false",
		header + "a.py,1,sqli,true\n":       `"sqli" is neither a CWE nor a family`,
		header + "a.py,1,,true\n":           "neither a family nor a cwe",
		header + "a.py,9-3,xss,true\n":      `"9-3" is not a line`,
		header + "a.py,1.000,xss,true\n":    `"1.000" is not a line`,
		header + "a,1,xss,y\na,1,xss,n\n":   "truth:3: \"a:1 [xss]\" is both vulnerable and clean",
		table + "two,app/c.py,,,xss,true\n": "give the cases different ids",
		owaspHeader + "T1,xss,true,high\n":  `"high" is not a CWE`,
		"path,cwe,vulnerable,origin\na,79,y,real\nb,79,y,synthetic\n": "never pooled",
		"// saved by hand\n" + records[0]:                             "truth:1: not an OpenSSF",
		scan(""):                                                      `it has no "CVE"`,
		records[0][:50]:                                               "unexpected EOF",
		records[0] + record("CVE-2099-0001", "b.js", `"CWE-79"`): "two records that differ",
		record("CVE-2099-0001", "", `"CWE-79"`):                  "needs a location",
	} {
		if _, err := readText(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", text, err, want)
		}
	}
}
