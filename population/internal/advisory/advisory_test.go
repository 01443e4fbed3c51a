package advisory_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/internal/input/textfile"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population/internal/advisory"
	"github.com/assaybench/assay/scoring"
)

const (
	mill  = "github.com/north/mill"
	moved = "github.com/south/mill"
	fix   = "0123456789abcdef0123456789abcdef01234567"
	other = "fedcba9876543210fedcba9876543210fedcba98"
)

type files map[string]string

func (f files) save(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range f {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func (f files) zip(t *testing.T) string {
	t.Helper()
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for name, content := range f {
		member, err := w.Create(name)
		if err == nil {
			_, err = member.Write([]byte(content))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// read names each file, and checks that their order does not matter.
func (f files) read(t *testing.T) ([]manifest.Advisory, error) {
	t.Helper()
	dir := f.save(t)
	var paths []string
	for _, name := range slices.Sorted(maps.Keys(f)) {
		paths = append(paths, filepath.Join(dir, name))
	}
	advisories, err := advisory.Read(func(error) {}, paths...)
	slices.Reverse(paths)
	reversed, _ := advisory.Read(func(error) {}, paths...)
	if diff := cmp.Diff(advisories, reversed); diff != "" {
		t.Errorf("the order of files matters:\n%s", diff)
	}
	return advisories, err
}

// expect compares one line for each advisory: id, aliases, CWEs, families, ecosystem and fixes.
func (f files) expect(t *testing.T, want ...string) {
	t.Helper()
	advisories, err := f.read(t)
	var got []string
	for _, a := range advisories {
		line := fmt.Sprintf("%s %v %d %v %s", a.ID, a.Aliases, a.CWEs, a.Families, a.Ecosystem)
		for _, fix := range a.Fixes {
			line += fmt.Sprintf(" %s@%s %v", fix.Repository, fix.Commit, fix.FormerNames)
		}
		if a.Withdrawn {
			line += " withdrawn"
		}
		got = append(got, strings.Join(strings.Fields(strings.ReplaceAll(line, "[]", "")), " "))
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%.300q: %v\n%s", f, err, diff)
	}
}

func osv(id string, fields ...string) string {
	return "{" + strings.Join(append(fields, `"id": "`+id+`"`, `"summary": "s"`), ", ") + "}"
}

func events(list string) string {
	return `"affected": [{"ranges": [{"type": "GIT", "repo": "https://` + mill + `", "events": [` + list + `]}]}]`
}

func links(typesAndURLs ...string) string {
	var list []string
	for pair := range slices.Chunk(typesAndURLs, 2) {
		list = append(list, fmt.Sprintf(`{"type": %q, "url": %q}`, pair[0], pair[1]))
	}
	return `"references": [` + strings.Join(list, ",") + `]`
}

var (
	fixed      = events(`{"introduced": "0"}, {"fixed": "` + fix + `"}`)
	fixLink    = "https://" + mill + "/commit/" + fix
	record     = osv("T-1", fixed)
	recordYAML = "id: T-1\naffected:\n- ranges:\n  - {type: GIT, repo: 'https://" + mill + "', events: [fixed: " + fix + "]}\n"
)

func TestEveryContainerGivesTheSameAdvisory(t *testing.T) {
	tree := files{"a/b/T-1.JSON": record, "README.md": "#", "package.json": `{"name": "db"}`, ".ci/x.yaml": "[", "__MACOSX/a.json": "\x00"}
	for name, content := range (files{
		"array.json": "\ufeff[" + record + "]", "api.json": `{"vulns": [` + record + `], "next_page_token": "x"}`,
		"scan.json":  `{"results": [{}, {"packages": [{"vulnerabilities": [` + record + `]}]}]}`,
		"lines.json": record + "\r\n\r\n" + record, "sniffed": record, "sniffed.txt": recordYAML, "all": tree.zip(t),
		"two.yml":    "---\n" + recordYAML + "---\n" + recordYAML + "---\n",
		"merge.yaml": "x: &x {id: wrong, " + fixed + "}\n<<: *x\nid: T-1\n",
	}) {
		files{name: content}.expect(t, "T-1 "+mill+"@"+fix)
	}
	if got, err := advisory.Read(func(error) {}, tree.save(t)); err != nil || len(got) != 1 {
		t.Errorf("a directory: got %v, %v", got, err)
	}
}

func TestYAMLCommitsStayText(t *testing.T) {
	for _, commit := range []string{"0012345", "1234e56", "0b11011", strings.Repeat("1234567890", 4)} {
		files{"a.yaml": strings.ReplaceAll(recordYAML, fix, commit)}.expect(t, "T-1 "+mill+"@"+commit)
	}
}

func TestWhatIsNotAFix(t *testing.T) {
	for _, fields := range [][]string{
		{events(`{"introduced": "` + fix + `"}, {"last_affected": "` + other + `"}`), links("FIX", fixLink[:len(fixLink)-30])},
		{events(`{"limit": "` + fix + `"}`), links("WEB", fixLink)},
		{events(`{"fixed": "v1.2"}, {"fixed": 1.5}, {"fixed": "0000000000"}`)},
		{strings.Replace(fixed, "GIT", "ECOSYSTEM", 1)},
		{links("INTRODUCED", fixLink, "WEB", fixLink)},
		{links("EVIDENCE", fixLink, "DETECTION", fixLink, "REPORT", fixLink)},
		{links("WEB", "https://github.com/github/advisory-database/commit/"+fix)},
	} {
		files{"a.json": osv("T-1", fields...)}.expect(t, "T-1")
	}
	for _, page := range []string{
		"/blob/" + fix + "/a.py", "/tree/main/commit/" + fix, "/commits/" + fix + "/a.py", "/compare/" + other + "..." + fix,
		"/pull/1234567", "/commits/main", "/src/commit/" + fix + "/a.py", "/commit/" + fix + "0", "/issues/1?q=/commit/" + fix,
	} {
		files{"a.json": osv("T-1", links("FIX", "https://"+mill+page))}.expect(t, "T-1")
	}
}

func TestCommitLinks(t *testing.T) {
	for link, repository := range map[string]string{
		"https://www.github.com/North/Mill/commit/ID.patch":                   mill,
		"https://github.com/north/mill/pull/3/commits/ID?diff=split":          mill,
		"https://github.com/north/mill/commit/ID%23diff-1":                    mill,
		"https://github.com/north/src/commit/ID":                              "github.com/north/src",
		"https://gitlab.com/n/a/mill/commit/ID":                               "gitlab.com/n/a/mill",
		"https://gitlab.com/n/a/src/-/commit/ID":                              "gitlab.com/n/a/src",
		"https://gitlab.com/n/mill/-/merge_requests/4/diffs?commit_id=ID":     "gitlab.com/n/mill",
		"https://bitbucket.org/north/mill/commits/ID":                         "bitbucket.org/north/mill",
		"https://gitea.example.org/north/mill/pulls/2/commits/ID":             "gitea.example.org/north/mill",
		"https://git.example.org/pub/scm/mill.git/commit/src/a.c?h=dev&id=ID": "git.example.org/pub/scm/mill",
		"https://git.example.org/gitweb/?p=mill.git;a=commitdiff;h=ID":        "git.example.org/mill",
		"https://north.googlesource.com/mill/+/ID%5E%21/":                     "north.googlesource.com/mill",
	} {
		link = strings.Replace(link, "ID", fix, 1)
		files{"a.json": osv("T-1", links("WEB", link))}.expect(t, "T-1 "+repository+"@"+fix)
		files{"a.tsv": "id\tcommit\nT-1\t" + link}.expect(t, "T-1 "+repository+"@"+fix)
	}
	files{"a.json": osv("T-1", fixed, links("FIX", "https://"+mill+"/commit/"+fix[:8]))}.expect(t, "T-1 "+mill+"@"+fix)
}

func TestRecordsMerge(t *testing.T) {
	cwes := `"database_specific": {"cwe_ids": ["CWE-79", "NVD-CWE-noinfo"], "cwes": [{"cweId": "CWE-22"}, 23]}`
	packages := `"affected": [{"package": {"ecosystem": "Debian:12"}}, {"package": {"ecosystem": "npm"}}]`
	files{
		"a.json": osv("T-2", `"aliases": ["CVE-1"]`, fixed),
		"b.json": osv("T-1", `"aliases": ["cve-1"]`, `"related": ["T-4"]`, cwes, packages),
		"c.json": osv("T-0", `"aliases": ["T-2"]`, `"withdrawn": "2020-01-01T00:00:00Z"`, links("FIX", "https://"+mill+"/commit/"+other)),
		"d.json": osv("T-4", `"modified": "2020-01-01T00:00:00Z"`, fixed),
		"e.json": osv("T-4", `"modified": "2021-01-01T00:00:00Z"`, `"withdrawn": "2021-01-01T00:00:00Z"`),
	}.expect(t, "T-1 [CVE-1 T-0 T-2] [22 23 79] javascript "+mill+"@"+fix, "T-4 withdrawn")
}

func TestATableSuppliesWhatRecordsLack(t *testing.T) {
	for table, want := range map[string]string{
		"id,family,language\ncve-1,Path Traversal,TypeScript.":   "[path-traversal] javascript " + mill + "@" + fix,
		"CVE,Repository,CWE\nCVE-1," + moved + ",22":             "[22] " + moved + "@" + fix + " [" + mill + "]",
		"id,repository,commit\nT-1," + moved + "," + fix[:9]:     moved + "@" + fix + " [" + mill + "]",
		"id,repository,commit\nT-1," + moved + "," + other:       mill + "@" + fix + " " + moved + "@" + other,
		"id,commit\nT-1," + other:                                mill + "@" + fix + " " + mill + "@" + other,
		"id,repository,commit,cwe\nT-1," + mill + ",n/a,unknown": mill + "@" + fix,
	} {
		files{"a.json": osv("T-1", `"aliases": ["CVE-1"]`, fixed), "b.csv": table}.expect(t, "T-1 [CVE-1] "+want)
	}
}

func TestTables(t *testing.T) {
	line := func(weakness string) string { return mill + "@" + fix[:12] + " " + weakness + " " + mill + "@" + fix }
	for _, table := range []string{
		mill + ";" + fix + ";22\n", "Repo URL,CWE ID\n" + fixLink + ",22", "repository,sha,cwe\n" + fixLink + ",'" + fix[:12] + ",22",
		"url,commit,cwe\n" + mill + "," + fix + ",22", "repo,link,cwe\n" + mill + "," + fixLink + ",22",
		"url,commit,cwe\nhttps://example.org/advisory/1," + fixLink + ",22",
		"fix,cwe\n" + fixLink + ",22\n" + fixLink + ",22",
	} {
		files{"a.csv": table}.expect(t, line("[22]"))
	}
	for cell, want := range map[string]string{
		"cwe 022": "[22]", "CWE-22: Travers\xe9e": "[22]", "22.0": "[22]", "CWE–22: Traversal, version 2": "[22]", "22 - Path Traversal": "[22]",
		"https://cwe.mitre.org/data/definitions/22.html": "[22]", "23, 22": "[22 23]", "CWE-22/23": "[22 23]", "22 and CWE-23": "[22 23]",
		"['CWE-22', 'CWE-23']": "[22 23]", "['22', '23']": "[22 23]", "22 (traversal); 23 (relative)": "[22 23]", "SQL injection": "[sql-injection]",
	} {
		files{"a.tsv": "commit\tcwe\n" + fixLink + "\t" + cell}.expect(t, line(want))
	}
	got, err := files{"a.csv": "id,repository\nT-9," + mill}.read(t)
	if diff := cmp.Diff([]manifest.Advisory{{ID: "T-9", CWEs: []scoring.CWE{}, Fixes: []manifest.Fix{}}}, got); err != nil || diff != "" {
		t.Errorf("a row with no commit: %v\n%s", err, diff)
	}
}

func TestFaultsNameTheirPlaceAndCause(t *testing.T) {
	row := func(cells string) files { return files{"a.csv": "repository,commit,cwe\n" + cells} }
	twoRepositories := osv("T-1", fixed, links("FIX", "https://"+moved+"/commit/"+other))
	for want, input := range map[string]files{
		"a.json is empty":                                        {"a.json": " \n"},
		"a.json holds no advisories":                             {"a.json": "[]"},
		"a.json:2: the JSON is cut short":                        {"a.json": record + "\n" + record[:30]},
		"a.json:4: not valid JSON":                               {"a.json": record + "\n\n{\n,}"},
		"a.json:1: this is not an OSV":                           {"a.json": `{"version": "2.1.0", "runs": []}`},
		"a.json:1, entry 2: this is not":                         {"a.json": "[" + record + ", 5]"},
		`a.json:1: the record has no "id"`:                       {"a.json": "{" + fixed + "}"},
		`a JSON string at "affected"`:                            {"a.json": osv("T-1", `"affected": "all"`)},
		`a.yaml:5: the key "id" appears twice`:                   {"a.yaml": recordYAML + recordYAML},
		"remove the Markdown fence":                              {"a.yaml": "```yaml\n" + recordYAML + "```\n"},
		"line 1 has a no-break space":                            {"a.yaml": "id:\u00a0T-1\nsummary: a\n"},
		"save it as CSV":                                         {"a.xlsx": files{"[Content_Types].xml": ""}.zip(t)},
		"has been turned into a number":                          row(mill + ",4.5E+39,22"),
		`a.csv:2: "main" is not a commit id`:                     row(mill + ",main,22"),
		"a.csv:2: the row has no commit":                         row(mill + ",,22"),
		"a.csv:2: the row has no repository":                     row("," + fix + ",22"),
		"the commit column names another":                        row(fixLink + "," + other + ",22"),
		"is not one commit":                                      row(mill + ",https://me:SECRET@" + mill + "/pull/1,22"),
		`"bad input" is not a CWE`:                               row(mill + "," + fix + ",bad input"),
		"a CWE has a character that is not UTF-8":                row(mill + "," + fix + ",22;CWE\x9623"),
		"the id has a character that is not UTF-8":               {"a.json": osv("T\x961")},
		`a.csv:3: the columns "commit" and "fix" name different`: {"a.csv": "repo,commit,fix\n" + mill + "," + fix + "," + fix + "\n" + mill + "," + other + "," + fix},
		"could be one CWE or two":                                row(mill + "," + fix + `,"1,321"`),
		"a.csv:2: the row has 4 cells":                           row(mill + "," + fix + ",22,23"),
		"no record of T-1 settles":                               {"a.csv": "id,commit\nT-1," + fix},
		"it is unclear which":                                    {"a.json": twoRepositories, "b.csv": "id,repository\nT-1,github.com/a/b"},
		"keep one":                                               {"a.json": record, "b.csv": "id,repository\nT-1,github.com/a/b\nT-1," + moved},
		"a bare number cannot join":                              {"a.csv": "id,cwe\n1,22", "b.csv": "id,cwe\n1,79"},
	} {
		if _, err := input.read(t); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestBombsAreRefused(t *testing.T) {
	laughs, merges := "a0: &a0 [x, x]\n", "a0: &a0 {k: v}\n"
	for i := range 40 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
		merges += fmt.Sprintf("a%d: &a%[1]d {<<: [*a%d, *a%[2]d]}\n", i+1, i)
	}
	for name, content := range (files{
		"laughs.yaml": recordYAML + laughs, "merges.yaml": recordYAML + merges, "loop.yaml": recordYAML + "a: &a [*a]",
		"bomb.zip": files{"a.json": record + strings.Repeat(" ", 9<<20)}.zip(t),
	}) {
		if _, err := (files{name: content}).read(t); !errors.Is(err, textfile.ErrTooLarge) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAFileThatIsFarTooLargeIsRefusedByTheLimitOfItsOwnFormat(t *testing.T) {
	for name, limit := range map[string]string{"a.csv": " 64 MiB", "a.YAML": " 16 MiB", "a.json": " 256 MiB"} {
		path := filepath.Join(files{name: ""}.save(t), name)
		if err := os.Truncate(path, 300<<20); err != nil {
			t.Fatal(err)
		}
		if _, err := advisory.Read(func(error) {}, path); !errors.Is(err, textfile.ErrTooLarge) || !strings.Contains(err.Error(), limit) {
			t.Errorf("%s: got %v, want the limit of%s", name, err, limit)
		}
	}
}
