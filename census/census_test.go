package census_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

const (
	mill  = "github.com/north/mill"
	barn  = "github.com/south/barn"
	silo  = "github.com/east/silo"
	well  = "github.com/west/well"
	rootA = "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa1"
)

func named(id manifest.RepositoryID) manifest.Repository { return manifest.Repository{ID: id} }

// reserved also checks that the marks, on which holds rest, agree with Why.
func reserved(t *testing.T, c census.Census, repository manifest.Repository) bool {
	t.Helper()
	why, is := c.Why(repository)
	marked := slices.ContainsFunc(c.Entries, func(entry census.Entry) bool {
		return entry.Use != census.Listed && slices.Contains(c.Marks(repository), string(entry.Repository))
	})
	if marked != is {
		t.Errorf("%s: Why says %v (%s), the marks %v", repository.ID, is, why, marked)
	}
	return is
}

func TestEveryUseReserves(t *testing.T) {
	for _, use := range []census.Use{census.Selection, census.Tuning, census.Mining, census.Development, census.Spent, "", "from-a-later-version"} {
		c := census.Of(use, "", named(mill)).With(census.Of(census.Listed, "", named(mill)))
		if !reserved(t, c, named(mill)) || reserved(t, c, named(mill+"s")) {
			t.Errorf("the use %q does not reserve exactly its repository", use)
		}
	}
}

func TestListingIsNotUse(t *testing.T) {
	c := census.Of(census.Listed, "", manifest.Repository{ID: mill, FormerNames: []manifest.RepositoryID{barn}})
	if reserved(t, c, named(mill)) || reserved(t, c, named(barn)) {
		t.Error("a repository that was only listed is reserved")
	}
}

func TestRelationsCarryReservationBothWays(t *testing.T) {
	for _, kind := range []census.RelationKind{census.Alias, census.Rename, census.Redirect, census.Fork} {
		relations := census.Census{Relations: []census.Relation{{From: mill, To: barn, Kind: kind}, {From: silo, To: barn, Kind: kind}, {From: barn, To: mill, Kind: kind}}}
		for _, ends := range [][2]manifest.RepositoryID{{mill, silo}, {silo, mill}} {
			c := relations.With(census.Of(census.Tuning, "", named(ends[0])))
			if !reserved(t, c, named(ends[1])) || reserved(t, c, named(well)) {
				t.Errorf("%s: using %s must reserve %s and not %s", kind, ends[0], ends[1], well)
			}
		}
	}
}

func TestWhyFollowsRootsAndFormerNames(t *testing.T) {
	c := census.Of(census.Listed, "", manifest.Repository{ID: barn, Roots: []manifest.GitID{rootA}}).
		With(census.Of(census.Mining, "", manifest.Repository{ID: mill, FormerNames: []manifest.RepositoryID{barn}}))
	why, _ := c.Why(manifest.Repository{ID: silo, Roots: []manifest.GitID{rootA}})
	want := census.Explanation{
		Chain: []string{silo + " has the root commit " + rootA, barn + " has the root commit " + rootA, barn + " was renamed to " + mill},
		Entry: census.Entry{Repository: mill, Use: census.Mining},
	}
	if diff := cmp.Diff(want, why); diff != "" {
		t.Error(diff)
	}
	if !reserved(t, c, manifest.Repository{ID: well, FormerNames: []manifest.RepositoryID{barn}}) {
		t.Error("a repository's own former name was not followed")
	}
}

func TestACensusIsASet(t *testing.T) {
	a := census.Of(census.Tuning, "", named(mill), manifest.Repository{ID: barn, Roots: []manifest.GitID{"2", "1"}})
	b := census.Of(census.Tuning, "", manifest.Repository{ID: barn, Roots: []manifest.GitID{"1", "2", "1"}}, named(silo))
	s, err := store.Open(t.Context(), store.Memory(), store.Options{})
	if err != nil {
		t.Fatal(err)
	}
	ab, err := store.Put(t.Context(), s, a.With(b))
	if ba, _ := store.RefOf(s, b.With(a).With(b)); err != nil || ab != ba {
		t.Errorf("the order of union changes the digest: %s, %s, %v", ab, ba, err)
	}
	if diff := cmp.Diff(census.Of(census.Tuning, "", named(silo)), a.Lacks(b)); diff != "" || !a.With(b).Lacks(b).IsEmpty() {
		t.Errorf("Lacks is not the difference:\n%s", diff)
	}
}

func save(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func saveOne(t *testing.T, content string) string {
	t.Helper()
	return filepath.Join(save(t, map[string]string{"list": content}), "list")
}

func TestReadList(t *testing.T) {
	plain := census.Of(census.Tuning, "", named(barn)).With(census.Of(census.Tuning, "rule 3", named(mill)))
	rich := census.Census{
		Entries:   []census.Entry{{Repository: mill, Roots: []manifest.GitID{rootA}, Use: census.Listed}},
		Relations: []census.Relation{{From: mill, To: silo, Kind: census.Fork}, {From: barn, To: mill, Kind: census.Rename}},
	}
	for text, want := range map[string]census.Census{
		"\ufeff# repositories\r\nhttps://" + mill + "#readme  # rule 3\r\n\r\n- git@github.com:South/Barn\r\n": plain,
		"Used so far\nRepo;Notes\n" + mill + ";rule 3\n" + barn + ";\n":                                        plain,
		`["` + barn + `", {"html_url": "https://` + mill + `", "note": "rule 3", "stars": 4}]`:                 plain,
		"repository,use,roots,old name,fork of\n" + mill + ",Listed," + rootA + "," + barn + "," + silo:        rich,
		`{"entries": [{"repository": "` + mill + `", "use": "listed", "roots": ["` + rootA + `"]}], "relations": [
			{"from": "` + barn + `", "to": "` + mill + `", "kind": "rename"}, {"from": "` + mill + `", "to": "` + silo + `", "kind": "fork"}]}`: rich,
	} {
		got, err := census.ReadList(saveOne(t, text), census.Tuning)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", text, err, diff)
		}
	}
}

func TestReadListDropsNothingInSilence(t *testing.T) {
	for text, want := range map[string]string{
		"":                                        "lists no repository",
		mill + "\nsouth/barn\n":                   "list:2",
		mill + "\nrepository\n" + barn:            "list:1: a repository comes before the header",
		"repository,use\n" + mill + ",lsited":     "list:2: \"lsited\" is not a use",
		"repository,roots\n" + mill + ",abcdef1":  "not a full commit id",
		"from,to\n" + mill + "," + barn:           "is not a relation",
		`{"repos": [], "more": ["` + mill + `"]}`: `cannot read the key "more"`,
		`["` + mill + `", {"name": "barn"}]`:      "entry 2: no repository",
		"[\"" + mill + "\",\n]":                   "list:2: not valid JSON",
	} {
		if _, err := census.ReadList(saveOne(t, text), census.Tuning); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
