package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/internal/suite"
	"github.com/assaybench/assay/internal/testing/gittest"
)

// A world is two made-up projects, two made-up data sets about them, and a recipe.
type world struct {
	t                     *testing.T
	mirrors, store        string
	small, large, records *gittest.Repo
	recipe                map[string]string
}

const settings = `edition = 3
max_sites = 2
[full]
pushes = 2
sample = 5
sample_seed = "test"
preferred = ["xss/python"]
[quick]
pushes = 1
scopes = ["path-traversal/python"]
[[source]]
id = "records"
credit = "Made up for a test"
repository = "github.com/made-up/records"
commit = %q
licence = "CC0-1.0"
files = ["fixes/*/*.csv"]
[[source]]
id = "lists"
credit = "Made up for a test"
repository = "github.com/made-up/lists"
commit = %q
licence = "CC0-1.0"
files = ["links.json"]
pyvul = true
`

// project makes a repository with a file for each id, a fix of each, and then ordinary pushes. The fix of WIDE changes three functions.
func (w *world) project(name string, ids ...string) (repo *gittest.Repo, fixes map[string]git.ID, tip git.ID) {
	code := func(id, value string) (text string) {
		for i := range 1 + 2*strings.Count(id, "WIDE") {
			text += fmt.Sprintf("def f%d(x):\n    return use(%s, %q)\n\n", i, value, id)
		}
		return text
	}
	first := gittest.Files{}
	changes := []gittest.Change{{Message: "Begin", Files: first}}
	for _, id := range ids {
		first[id+".py"] = code(id, "x")
		changes = append(changes, gittest.Change{Message: "Check the input", Files: gittest.Files{id + ".py": code(id, "checked(x)")}})
	}
	for i := range 14 {
		changes = append(changes, gittest.Change{Message: "Count further", Files: gittest.Files{"count.py": code(name, fmt.Sprint(i))}})
	}
	repo, fixes = w.repository(name), map[string]git.ID{}
	commits := repo.Commits(changes...)
	for i, id := range ids {
		fixes[id] = commits[i+1]
	}
	return repo, fixes, commits[len(commits)-1]
}

func (w *world) repository(name string) *gittest.Repo {
	return gittest.NewAt(w.t, filepath.Join(w.mirrors, "made-up", name))
}

func newWorld(t *testing.T) *world {
	w := &world{t: t, mirrors: t.TempDir(), store: filepath.Join(t.TempDir(), "store")}
	small, inSmall, smallTip := w.project("small", "STATED", "LISTED", "LABELLED", "MISREAD", "FALSE", "BARE", "TWO", "WIDE", "UNWANTED")
	large, inLarge, largeTip := w.project("large", "X1", "X2", "X3", "X4", "X5", "OVER")
	_, inOther, _ := w.project("unlisted", "OTHER")
	table := "id,repository,commit,cwe,path,line\n"
	add := func(name string, fixes map[string]git.ID, cwes map[string]string) {
		for id, rest := range cwes {
			table += fmt.Sprintf("%s,https://github.com/made-up/%s,%s,%s\n", id, name, fixes[id], rest)
		}
	}
	add("small", inSmall, map[string]string{
		"STATED": "22,STATED.py,2", "LABELLED": ",,", "MISREAD": "22,,", "FALSE": "22,,", "BARE": ",,", "TWO": `"22, 89",,`, "WIDE": "22,,", "UNWANTED": "22,,",
	})
	add("large", inLarge, map[string]string{"X1": "79,,", "X2": "79,,", "X3": "79,,", "X4": "79,,", "X5": "79,,", "OVER": "89,,"})
	add("unlisted", inOther, map[string]string{"OTHER": "22,,"})
	w.small, w.large, w.records = small, large, w.repository("records")
	records := w.records.Commit("Publish", gittest.Files{"fixes/all/table.csv": table, "fixes/not-matched.csv": "\x00", "README.md": "Made up."})
	lists := w.repository("lists").Commit("Publish", gittest.Files{"links.json": fmt.Sprintf(`{"CWE-22": [
		{"id": "LISTED", "src_links": ["https://github.com/made-up/small/issues/1", "https://github.com/made-up/small/commit/%s#diff-1"]},
		{"id": "STATED", "src_links": []}], "unknown": [{"id": "BARE", "src_links": []}]}`, inSmall["LISTED"])})
	w.recipe = map[string]string{
		"recipe.toml":      fmt.Sprintf(settings, records, lists),
		"repositories.csv": fmt.Sprintf("repository,tip,suite\ngithub.com/made-up/small,%s,quick\ngithub.com/made-up/large,%s,full\n", smallTip, largeTip),
		"labels.csv":       "# A comment.\nid,family,note\nLABELLED,path-traversal,\nUNWANTED,,it is other work\n",
		"readings.csv": "id,verdict,family,note\nSTATED,holds,,\nLISTED,holds,,\nLABELLED,holds,,\nMISREAD,wrong-family,ssrf,it guards an address\n" +
			"FALSE,dropped,,it fixes nothing\nX1,holds,,\nX2,holds,,\nX3,holds,,\nX4,holds,,\nX5,dropped,,it fixes nothing\n",
	}
	return w
}

// generate runs the program on the recipe, with one replacement in one of its files.
func (w *world) generate(file, old, replacement string, args ...string) (out, printed string, err error) {
	dir, out := w.t.TempDir(), w.t.TempDir()
	for name, text := range w.recipe {
		if name == file {
			text = strings.Replace(text, old, replacement, 1)
		}
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			w.t.Fatal(err)
		}
	}
	var stdout strings.Builder
	err = run(w.t.Context(), append([]string{"-recipe", dir, "-mirrors", w.mirrors, "-out", out}, args...), &stdout)
	return out, stdout.String(), err
}

func (w *world) locks() (full, quick suite.Lock, printed string) {
	w.t.Helper()
	out, printed, err := w.generate("", "", "")
	if err != nil {
		w.t.Fatal(err)
	}
	if full, err = suite.Read(filepath.Join(out, "full-3.toml")); err != nil {
		w.t.Fatal(err)
	}
	if quick, err = suite.Read(filepath.Join(out, "quick-3.toml")); err != nil {
		w.t.Fatal(err)
	}
	return full, quick, printed
}

func credits(lock suite.Lock) map[string]string {
	all := map[string]string{}
	for _, r := range lock.Repositories {
		for _, f := range r.Fixes {
			all[f.ID] = fmt.Sprintf("fix from %s, %s from %s, lines from %s", f.FixFrom, f.Families, f.FamilyFrom, f.StatedBy)
		}
	}
	return all
}

func pushes(lock suite.Lock) (all []string) {
	for _, r := range lock.Repositories {
		for commit, check := range r.Pushes["python"] {
			all = append(all, fmt.Sprint(commit, check))
		}
	}
	return all
}

func TestTheRecipeDecidesTheSuitesAndEachLabelIsCredited(t *testing.T) {
	t.Parallel()
	full, quick, printed := newWorld(t).locks()
	want := map[string]string{
		"STATED":   "fix from records, [path-traversal] from records, lines from [records]",
		"LISTED":   "fix from lists, [path-traversal] from lists, lines from []",
		"LABELLED": "fix from records, [path-traversal] from model-labelled, lines from []",
	}
	if diff := gocmp.Diff(want, credits(quick)); diff != "" {
		t.Errorf("quick (-want +got):\n%s", diff)
	}
	want["MISREAD"] = "fix from records, [ssrf] from model-labelled, lines from []"
	for _, id := range []string{"X1", "X2", "X3", "X4"} {
		want[id] = "fix from records, [xss] from records, lines from []"
	}
	if diff := gocmp.Diff(want, credits(full)); diff != "" {
		t.Errorf("full (-want +got):\n%s", diff)
	}
	inFull, inQuick := pushes(full), pushes(quick)
	if len(inFull) != 16 || len(inQuick) != 3 || slices.ContainsFunc(inQuick, func(push string) bool { return !slices.Contains(inFull, push) }) {
		t.Errorf("want 3 of full's 16 pushes in quick; got %v and %v", inFull, inQuick)
	}
	for _, line := range []string{"wrong in quick: 2 of 5 ", "wrong in quick, model-labelled families: 0 of 1 ", "wrong in sample: 1 of 5 "} {
		if !strings.Contains(printed, line) {
			t.Errorf("want %q in:\n%s", line, printed)
		}
	}
}

func TestTheLocksAreTheSameAfterTheRepositoriesMoveOn(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	full, quick, _ := w.locks()
	w.records.Commit("Withdraw everything", gittest.Files{"fixes/all/table.csv": gittest.Removed})
	for i, repo := range []*gittest.Repo{w.small, w.large} {
		repo.Commit("Count again", gittest.Files{"count.py": fmt.Sprintf("def g():\n    return %d\n", i)})
	}
	laterFull, laterQuick, _ := w.locks()
	if diff := gocmp.Diff([]suite.Lock{full, quick}, []suite.Lock{laterFull, laterQuick}); diff != "" {
		t.Errorf("(-before +after):\n%s", diff)
	}
}

func TestAFaultyRecipeIsNamedAndWritesNoLock(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	faults := map[string][3]string{
		"readings.csv has no row for LISTED":        {"readings.csv", "LISTED,holds,,\n", ""},
		"readings.csv has no row for X2":            {"readings.csv", "X2,holds,,\n", ""},
		"readings.csv has rows for OVER":            {"readings.csv", "X2,", "OVER,holds,,\nX2,"},
		"has two rows for X1":                       {"readings.csv", "X2,", "X1,"},
		`the verdict is "fine"`:                     {"readings.csv", "X2,holds", "X2,fine"},
		"needs a note":                              {"readings.csv", "it fixes nothing", ""},
		"labels.csv has rows for OTHER":             {"labels.csv", "UNWANTED,", "OTHER,xss,\nUNWANTED,"},
		`"traversal" is not a family`:               {"labels.csv", "path-traversal", "traversal"},
		"give UNWANTED a family":                    {"labels.csv", "it is other work", ""},
		"must start with the header":                {"labels.csv", "id,family", "id,cwe"},
		"clone --mirror https://github.com/made-up": {"repositories.csv", "made-up/large", "made-up/absent"},
		"no source names a fix there":               {"repositories.csv", "made-up/large", "made-up/lists"},
		`no file matches "fixes/*/*.tsv"`:           {"recipe.toml", "*.csv", "*.tsv"},
	}
	for _, want := range slices.Sorted(maps.Keys(faults)) {
		fault := faults[want]
		out, _, err := w.generate(fault[0], fault[1], fault[2], "-store", w.store)
		if written, _ := os.ReadDir(out); err == nil || !strings.Contains(err.Error(), want) || len(written) > 0 {
			t.Errorf("got %v and the files %v; want only an error with %q", err, written, want)
		}
	}
}

func TestTheWorksheetSaysWhyEachCandidateIsWhereItIs(t *testing.T) {
	t.Parallel()
	w, path := newWorld(t), filepath.Join(t.TempDir(), "worksheet.jsonl")
	if _, _, err := w.generate("readings.csv", "STATED,holds,,\n", "", "-worksheet", path); err == nil {
		t.Fatal("a fix of quick was not read, and there was no error")
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]place{}
	for line := range strings.Lines(string(text)) {
		var f fix
		if err := json.Unmarshal([]byte(line), &f); err != nil || !strings.Contains(f.Candidate.Patch, "checked(x)") {
			t.Fatalf("%v in a row, or no diff: %s", err, line)
		}
		got[f.Candidate.ID] = f.Place
	}
	want := map[string]place{
		"STATED": inQuick, "LISTED": inQuick, "LABELLED": inQuick, "MISREAD": inQuick, "FALSE": inQuick,
		"X1": inSample, "X2": inSample, "X3": inSample, "X4": inSample, "X5": inSample,
		"BARE": unlabelled, "TWO": unlabelled, "WIDE": tooWide, "UNWANTED": leftOut, "OVER": overCap,
	}
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTheShippedSuitesAgreeWithTheRecipe(t *testing.T) {
	r, err := readRecipe("recipe")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"quick", "full"} {
		lock, err := suite.Open(fmt.Sprintf("%s@%d", name, r.Edition))
		if err != nil {
			t.Fatal(err)
		}
		for _, repository := range lock.Repositories {
			if r.repositories[repository.ID].tip != repository.Tip {
				t.Errorf("%s: %s is not at the recipe's tip", name, repository.ID)
			}
			for _, f := range repository.Fixes {
				reading, read := r.readings[f.ID]
				label, labelled := r.labels[f.ID]
				switch chosen := cmp.Or(reading.family, label.family); {
				case name == "quick" && !read:
					t.Errorf("%s is in quick, and was not read", f.ID)
				case reading.verdict == dropped || labelled && label.family == "":
					t.Errorf("%s is in %s, and was left out", f.ID, name)
				case (chosen != "" || f.FamilyFrom == suite.ModelLabelled) && f.Families[0] != chosen:
					t.Errorf("%s has the family %s in %s, and %q in the tables", f.ID, f.Families[0], name, chosen)
				}
			}
		}
	}
}
