package advisory_test

import (
	"strings"
	"testing"

	"github.com/assaybench/assay/manifest"
)

var cells = strings.NewReplacer("REPO", "https://"+mill, "FIX", fix, "BAD", other)

func TestTheVulnerableCommitIsNeverTakenForTheFix(t *testing.T) {
	for _, heading := range []string{
		"fix_commit", "Fixing Commit", "fix_commit_ids", "patch_commit_hash", "fixed_sha", "commit_after", "Commit (fix)", "postPatch commit",
		"fixed_by", "fix", "patch", "fix_url", "resolved_by", "repair commit", "after_fix_sha",
	} {
		for _, plain := range []string{"sha", "commit_id", "revision (vulnerable)"} {
			files{"a.csv": cells.Replace("id,repo," + plain + "," + heading + "\nT-1,REPO,BAD,FIX\nT-2,REPO,BAD,")}.expect(t, "T-1 "+mill+"@"+fix, "T-2")
		}
	}
	for _, table := range []string{"id,repo,commit (buggy),url\nT-1,REPO,BAD,REPO/commit/BAD", "id,repo,fix commit,url\nT-1,REPO,,REPO/commit/BAD"} {
		files{"a.csv": cells.Replace(table)}.expect(t, "T-1")
	}
}

func TestTablesOfOtherDataSets(t *testing.T) {
	for _, table := range []string{
		"cve,repo,commit,fix,patch,CWE Type\nCVE-2099-0001,REPO,FIX,yes,\"index abcdef1 100644\n@@ -1 +1 @@\",22",
		"cve,repo,commit,fixed_in,patch_url,cwe_name,cwe_list\nCVE-2099-0001,REPO,FIX,1.2,REPO/pull/3,Traversal,22",
		"cve,repo,commit,fixed,remediation,cwe\nCVE-2099-0001,REPO,FIX,20990101,it reverts abcdef1,22",
		"cve,repo,fix_commit,fix_commit_url,cwe\nCVE-2099-0001,REPO,['FIX'],REPO/pull/3,22",
		"cve_id,cwe_id,commit_id,project,ref_link\nCVE-2099-0001,22,FIX,mill,REPO/commit/FIX",
		"cve,cwe,commit,repo,where\nCVE-2099-0001,22,FIX,north/mill,REPO/commit/FIX",
		"cve,cwe,commit,url,codeLink\nCVE-2099-0001,22,FIX,https://example.org/vuln/detail/1,REPO/commit/FIX",
		"cve,cwe,commit,project,home\nCVE-2099-0001,22,FIX,Mill,REPO",
		"cve,cwe,repo,commit url\nCVE-2099-0001,22,mill,REPO/commit/FIX",
		"cve,cwe,references\nCVE-2099-0001,22,https://example.org/a REPO/commit/FIX",
		"id,cwe,commit\nhttps://example.org/show?name=cve-2099-0001,22,REPO/commit/FIX",
		"CVE Page,cwe,commit\n[CVE-2099-0001](https://example.org/CVE-2099-0001),22,REPO/commit/FIX",
		"cve,ghsa,cwe,commit\nCVE 2099–0001 (reserved),not assigned,22,REPO/commit/FIX",
	} {
		files{"a.csv": cells.Replace(table)}.expect(t, "CVE-2099-0001 [22] "+mill+"@"+fix)
	}
	files{"a.csv": cells.Replace("cve,commit\npending,REPO/commit/FIX\npending,REPO/commit/BAD")}.
		expect(t, mill+"@"+fix[:12]+" "+mill+"@"+fix, mill+"@"+other[:12]+" "+mill+"@"+other)
	files{"a.csv": cells.Replace("id,repo,fix commit 1,fix commit 2\nT-1,REPO,FIX,BAD")}.expect(t, "T-1 "+mill+"@"+fix+" "+mill+"@"+other)
}

func TestATableStatesLines(t *testing.T) {
	want := []manifest.StatedPlace{{Path: "app/a.py", Line: 7}, {Path: "app/a.py", Line: 20, EndLine: 24}}
	for _, table := range []string{
		"id,path,line\nT-1,app/a.py,7\nT-1,app/a.py,20-24\nT-1,app/a.py,7",
		"id,File,Lines\nT-1,.\\app\\a.py,\"[7, 20–24]\"",
		"id,path,start line,end line\nT-1,/app/a.py,7.0,7.0\nT-1,app/a.py,20,24",
		"id,cwe,path\nT-1,22,app/a.py:7\nT-1,22,app/a.py#L20-L24\nT-1,22,app/b.py",
	} {
		equal(t, table, want, files{"a.csv": table}.one(t).Stated)
	}
	for row, want := range map[string]string{
		",7": "a line and no path", "a.py,seven": "not a line", `a.py,"1,204"`: "one line or two", "\xe9.py,7": "save the file as UTF-8",
	} {
		if _, err := (files{"a.csv": "id,path,line\nT-1," + row}).read(t); err == nil || !strings.Contains(err.Error(), "a.csv:2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", row, err, want)
		}
	}
}
