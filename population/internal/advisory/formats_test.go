package advisory_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population/internal/advisory"
	"github.com/assaybench/assay/scoring"
)

// one reads the files as a directory, and expects one advisory.
func (f files) one(t *testing.T) manifest.Advisory {
	t.Helper()
	advisories, err := advisory.Read(func(error) {}, f.save(t))
	if err != nil || len(advisories) != 1 {
		t.Fatalf("%.300q: got %+v, %v", f, advisories, err)
	}
	return advisories[0]
}

func equal[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// registry is the ecosystem that a registry's name gives, whether or not Assay reads its language.
func registry(name string) scoring.Ecosystem {
	if language := lang.Named(name); language != nil {
		return language.Ecosystem
	}
	return scoring.Ecosystem(name)
}

func TestEveryLanguageIsKnownByEachOfItsNames(t *testing.T) {
	for _, language := range lang.All() {
		for _, name := range append([]string{language.Title}, language.Names...) {
			for _, input := range []files{
				{"a.json": osv("T-1", `"affected": [{"package": {"ecosystem": "`+name+`"}}]`)},
				{"a.csv": "id,language\nT-1," + name},
			} {
				equal(t, name, language.Ecosystem, input.one(t).Ecosystem)
			}
		}
	}
}

func TestOpenSSFRecord(t *testing.T) {
	equal(t, "advisory", manifest.Advisory{
		ID: "CVE-2099-0001", Summary: "Made up", CWEs: []scoring.CWE{79, 116}, Ecosystem: registry("npm"),
		Fixes:  []manifest.Fix{{Repository: mill, Commit: fix}},
		Stated: []manifest.StatedPlace{{Source: "OpenSSF CVE Benchmark", Path: "lib/a.js", Line: 7, Commit: other}},
	}, files{"package.json": `{"name": "benchmark"}`, "tsconfig.json": "{ // a comment\n}", "CVEs/a.json": `{
		"CVE": "CVE-2099-0001", "state": "PUBLISHED", "repository": "https://` + mill + `.git", "CWEs": ["CWE-079", "CWE-116"],
		"prePatch": {"commit": "` + other + `", "weaknesses": [{"location": {"file": "/lib/a.js", "line": 7}, "explanation": "Made up"}]},
		"postPatch": {"commit": "` + fix + `"}}`}.one(t))
}

func TestVulcaNReview(t *testing.T) {
	equal(t, "advisory", manifest.Advisory{
		ID: "NPM-12", Aliases: []string{"CVE-2099-0001"}, CWEs: []scoring.CWE{78}, Ecosystem: registry("npm"),
		Fixes: []manifest.Fix{{Repository: mill, Commit: fix}},
		Stated: []manifest.StatedPlace{
			{Source: "VulcaN", Path: "a.js", Line: 9, Text: "run(x)"}, {Source: "VulcaN", Path: "b.js", Line: 3, EndLine: 5, Text: "if (x) {}"},
		},
	}, files{"12/12.poc.zip": "damaged", "12/12.json": `{
		"advisory": {"id": 12, "cve": "CVE-2099-0001", "cwe": "CWE-20"}, "correct_cwe": [" CWE-78", "CWE-NVD-Other"],
		"patch": [{"url": ["https://` + mill + `/pull/2", "` + fixLink + ` "]}, {"url": "N/A"}, {"file_path": ""}],
		"vulnerability": {"vulnerability_location": [
			{"source": {"file": "a.js", "lineno": 1, "code": "x"}, "sink": {"file": "./a.js", "lineno": 9, "code": "run(x)"}},
			{"block": {"file": "b.js ", "start_lineno": "3", "end_lineno": 5, "code": "if (x) {}"}}]}}`}.one(t))
}

func TestCWEBenchTables(t *testing.T) {
	const methods = "project_slug,cve_id,github_username,github_repository_name,commit,file,class,class_start,class_end,method,method_start,method_end\n"
	tables := files{
		"build_info.csv": "project_slug,status,jdk_version\np,success,17\n",
		"project_info.csv": "id,project_slug,cve_id,cwe_id,github_url,advisory_id,buggy_commit_id,fix_commit_ids\n" +
			"1,p,CVE-2099-0001,CWE-022,https://" + mill + ",GHSA-1,abcdef1," + fix + ";" + other + "\n",
		"fix_info.csv": methods + "p,CVE-2099-0001,south,mill," + fix + ",Zip.java,Zip,1,90,unpack,8,10\n" +
			"p,CVE-2099-0001,south,mill,v1.4.2,Zip.java,Zip,1,90,,,\n",
	}
	equal(t, "advisory", manifest.Advisory{
		ID: "CVE-2099-0001", Aliases: []string{"GHSA-1"}, CWEs: []scoring.CWE{22}, Ecosystem: registry("maven"),
		Fixes:  []manifest.Fix{{Repository: mill, Commit: fix, Part: true}, {Repository: mill, Commit: other, Part: true}},
		Stated: []manifest.StatedPlace{{Source: "CWE-Bench-Java", Path: "Zip.java", Function: "Zip.unpack", Line: 8, EndLine: 10, Commit: fix}},
	}, tables.one(t))
	delete(tables, "project_info.csv")
	equal(t, "methods alone", []manifest.Fix{{Repository: moved, Commit: fix}}, tables.one(t).Fixes)
}

func TestVulnerabilityDatabaseReports(t *testing.T) {
	const version, source = "0.0.0-20990101000000-0123456789ab", "Go vulnerability database"
	record := osv("GO-2099-0001", `"modified": "2099-01-01T00:00:00Z"`, links("FIX", "https://go.dev/cl/1234567"),
		`"affected": [{"package": {"name": "golang.org/x/net", "ecosystem": "Go"}, "ranges": [{"type": "SEMVER", "events": [{"fixed": "`+version+`"}]}],
		"ecosystem_specific": {"imports": [{"path": "golang.org/x/net/a", "symbols": ["Serve", "conn.read"]}]}}]`)
	want := manifest.Advisory{
		ID: "GO-2099-0001", Summary: "s", CWEs: []scoring.CWE{}, Ecosystem: registry("go"),
		Fixes: []manifest.Fix{{Repository: "go.googlesource.com/net", Commit: fix[:12], FormerNames: []manifest.RepositoryID{"github.com/golang/net"}}},
		Stated: []manifest.StatedPlace{
			{Source: source, Package: "golang.org/x/net/a", Function: "Serve"}, {Source: source, Package: "golang.org/x/net/a", Function: "conn.read"},
		},
	}
	equal(t, "OSV alone", want, files{"a.json": record}.one(t))
	want.Aliases, want.CWEs, want.Stated = []string{"CVE-2099-0001"}, []scoring.CWE{400}, want.Stated[1:]
	equal(t, "with its report", want, files{
		"data/osv/a.json": record, "internal/testdata/a.json": "{", "internal/prompts/data/examples.csv": "a,b\n",
		"data/excluded/b.yaml": "id: GO-2099-0002\nexcluded: NOT_GO_CODE\nmodules:\n- module: a.org\n",
		"data/reports/a.yaml": `id: GO-2099-0001
modules:
- module: golang.org/x/net
  versions: [fixed: ` + version + `]
  packages: [{package: golang.org/x/net/a, symbols: [conn.read], derived_symbols: [Serve]}]
references: [fix: "https://go.dev/cl/1234567"]
cve_metadata: {id: CVE-2099-0001, cwe: "CWE 400: Uncontrolled Resource Consumption"}
`,
	}.one(t))
	for _, link := range []string{"https://" + mill + "/pull/3", "https://review.example.org/c/net/+/1234567"} {
		equal(t, link, 0, len(files{"a.json": strings.Replace(record, "https://go.dev/cl/1234567", link, 1)}.one(t).Fixes))
	}
}

func TestAFixedEventFromAVersionIsMarked(t *testing.T) {
	ranged := func(specific string) string {
		return strings.Replace(fixed, `"events"`, `"database_specific": `+specific+`, "events"`, 1)
	}
	const fromVersion = `{"source": "AFFECTED_FIELD", "extracted_events": [{"introduced": "0"}, {"fixed": "1.2.0"}]}`
	for specific, want := range map[string]bool{
		fromVersion: true, `{"versions": [{"fixed": "20990101"}]}`: true, `{"source": ["CPE_RANGE"]}`: true,
		`{"extracted_events": [{"source": "CPE_RANGE", "range": [{"fixed": "2.8"}]}]}`:                 true,
		`{"extracted_events": [{"range": [{"fixed": "2.8"}]}, {"range": [{"fixed": "` + fix + `"}]}]}`: false,
		`{"source": ["AFFECTED_FIELD", "REFERENCES"], "extracted_events": [{"last_affected": "1.1"}]}`: false,
		`{"source": "REFERENCES"}`: false, `{"versions": "all"}`: false,
	} {
		equal(t, specific, want, files{"a.json": osv("T-1", ranged(specific))}.one(t).Fixes[0].FromVersion)
	}
	for _, input := range []files{
		{"a.json": osv("T-1", ranged(fromVersion), links("WEB", fixLink))},
		{"a.json": osv("T-1", ranged(fromVersion)), "b.csv": "id,commit\nT-1," + fix[:9]},
	} {
		equal(t, "named outright too", []manifest.Fix{{Repository: mill, Commit: fix}}, input.one(t).Fixes)
	}
}

func TestOtherFormatsAreNamedAndNeverHalfRead(t *testing.T) {
	const nvd = `{"id": "CVE-2099-0001", "vulnStatus": "Analyzed", "references": [{"url": "u"}]}`
	for text, want := range map[string]string{
		nvd: "NVD's format", `{"vulnerabilities": [{"cve": ` + nvd + `}]}`: "NVD's format",
		`{"dataType": "CVE_RECORD", "cveMetadata": {}}`:                           "the CVE List's format",
		`[{"id": 7, "ghsa_id": "GHSA-1", "summary": "s", "vulnerabilities": []}]`: "GitHub's API's format",
		`{"id": "X-1", "summary": "s", "cwe": "CWE-22"}`:                          "not an OSV record",
		`{"results": [{"check_id": "a", "path": "b"}]}`:                           "holds no advisories",
	} {
		input := files{"a.json": text}
		_, named := input.read(t)
		_, found := advisory.Read(func(error) {}, input.save(t))
		if named == nil || found == nil || !strings.Contains(named.Error(), want) || !strings.Contains(found.Error(), want) {
			t.Errorf("%s: got %v and %v, want %q", text, named, found, want)
		}
	}
}

func TestWarningsSayWhatMayBeMissing(t *testing.T) {
	page, last := `{"vulns": [`+record+`], "next_page_token": "x"}`, `{"vulns": [`+record+`], "next_page_token": ""}`
	const stub = `{"results": [{"vulns": [{"id": "T-1", "modified": "2099-01-01T00:00:00Z"}]}, {}]}`
	for _, tc := range []struct {
		input files
		fixes int
		want  string
	}{
		{files{"a.json": page}, 1, `a.json has a "next_page_token"`},
		{files{"a.json": `{"next_page_token": "x"}`}, 0, "only one page"},
		{files{"a.json": `{"results": [` + page + "," + last + `]}`}, 1, "only one page"},
		{files{"flask.json": page, "django.json": last}, 1, "flask.json has"},
		{files{"p1.json": page, "p2.json": page, "p3.json": "{}"}, 1, ""},
		{files{"pages.jsonl": page + "\n" + last}, 1, ""},
		{files{"a.json": "{}", "b.json": `{"vulns": []}`}, 0, ""},
		{files{"a.json": stub}, 0, "only an id and a date are given for 1 record"},
		{files{"a.json": stub, "b.json": record}, 1, ""},
		{files{"a.json": record, "b.json": `{"cveMetadata": {}}`}, 1, "passed over 1 file"},
		{files{"a.csv": "commit,family\n" + fixLink + ",nonsense"}, 1, `a.csv:2: "nonsense" is not a built-in family`},
		{files{"a.csv": "commit,cwe,sequel\n" + fixLink + ",22," + other}, 1, `a.csv:2: the fixes are taken from the column "commit", but "sequel" names another`},
		{files{"a.csv": "commit,cwe,parent,copy,ticket\n" + fixLink + ",22," + other + "," + fix + ",20990101"}, 1, ""},
	} {
		got, fixes := "", 0
		advisories, err := advisory.Read(func(problem error) { got += problem.Error() }, tc.input.save(t))
		for _, a := range advisories {
			fixes += len(a.Fixes)
		}
		if err != nil || fixes != tc.fixes || !strings.Contains(got, tc.want) || (got == "") != (tc.want == "") {
			t.Errorf("%q: got %d fixes, %q, %v; want %d and %q", tc.input, fixes, got, err, tc.fixes, tc.want)
		}
	}
}
