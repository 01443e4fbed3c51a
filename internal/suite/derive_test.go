package suite_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/suite"
	"github.com/assaybench/assay/internal/testing/gittest"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

func python(body string) string { return "def handle(request):\n    " + body + "\n" }

// awkward makes a repository whose commits change large files, and whose second fix is in two parts.
// It returns the mirrors, the advisories and the large files.
func awkward(t *testing.T) (repo *gittest.Repo, mirrors, advisories string, large []string) {
	mirrors = t.TempDir()
	repo = gittest.NewAt(t, filepath.Join(mirrors, "team", "app.git"))
	big := func(word string) string {
		content := strings.Repeat(word+"\n", 4<<20/len(word))
		large = append(large, repo.GitInput(content, "hash-object", "--stdin"))
		return content
	}
	const pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 90000000\n"
	repo.Commit("Start", gittest.Files{"a.py": python("run(request)"), "b.py": python("query(request)"), "c.py": python("return 0"), "model.bin": pointer})
	repo.Commit("Count", gittest.Files{"c.py": python("return 1"), "data.csv": big("one"), "bin/tool": gittest.Executable(big("two"))})
	repo.Commit("Count on", gittest.Files{"c.py": python("return 2")})
	whole := repo.Commit("Quote", gittest.Files{"a.py": python("run(quote(request))"), "data.csv": big("three"), "model.bin": pointer + "\n"})
	first := repo.Commit("Bind", gittest.Files{"b.py": python("query(bind(request))")})
	second := repo.Commit("Bind more", gittest.Files{"b.py": python("query(bind(str(request)))")})
	advisories = filepath.Join(t.TempDir(), "fixes.csv")
	check(os.WriteFile(advisories, fmt.Appendf(nil, `id,repository,commit,family,summary,path,line
A-1,https://%[1]s/team/app,%[2]s,command-injection,A private remark,a.py,2
A-2,https://%[1]s/team/app,%[3]s,sql-injection,,,
A-2,https://%[1]s/team/app,%[4]s,sql-injection,,,
A-3,https://%[1]s/team/app,%[2]s,command-injection,,,
A-4,https://%[1]s/team/lost,%[2]s,xss,,,
`, host, whole, first, second), 0o600))
	return repo, mirrors, advisories, large
}

func TestALockGivesItsDraftFromAnyCopy(t *testing.T) {
	repo, mirrors, advisories, large := awkward(t)
	s := save(t, mirrors, 2, advisories)
	if p := s.draft.Population; len(p.Positives) != 2 || len(p.Positives[0].Stated) != 1 || len(p.Positives[1].Parts) != 2 ||
		len(p.Ordinary) != 2 || len(p.ShortHistories) != 1 || len(p.Excluded) != 1 {
		t.Fatalf("the draft lacks a trait that this test is about: %+v", p)
	}
	if text := string(must(os.ReadFile(s.file))); strings.Contains(text, "private remark") || strings.Contains(text, "(request") {
		t.Errorf("the lock holds advisory text or code:\n%s", text)
	}
	repo.Commit("Move on", gittest.Files{"c.py": python("return 3")})

	t.Run("a whole repository that has moved on", func(t *testing.T) {
		s.mustBeGivenBy(t, must(newUser(t, s.mirrors).Measure(t.Context(), reading(s.file))))
	})
	t.Run("fetched commits", func(t *testing.T) {
		_, cache := serve(t, s.mirrors)
		s.mustBeGivenBy(t, must(newUser(t, cache).Measure(t.Context(), reading(s.file))))
		fetched := must(suite.Mirrors(cache).Locate(t.Context(), s.draft.Population.Repositories[0]))
		for _, id := range large {
			if holds(t, fetched, id) {
				t.Errorf("the large file %s was fetched", id)
			}
		}
	})
	t.Run("a mirror without large files", func(t *testing.T) {
		partial := population.Mirrors{Dir: t.TempDir()}
		dir := filepath.Join(partial.Dir, "team+app")
		repo.Git("clone", "--quiet", "--bare", "--filter=blob:limit=4m", "--upload-pack=git -c uploadpack.allowFilter=true upload-pack", "file://"+repo.Dir, dir)
		if holds(t, dir, large[0]) {
			t.Fatal("the mirror has a large file")
		}
		s.mustBeGivenBy(t, must(newUser(t, partial).Measure(t.Context(), reading(s.file))))
	})
	t.Run("a store with another hash", func(t *testing.T) {
		result := must(newUser(t, s.mirrors, store.Options{Algorithm: digest.SHA256}).Measure(t.Context(), reading(s.file)))
		if result.Registration.Suite.Population != s.draft.Record.Population.Digest || result.Primary().Work.Completed != 6 {
			t.Errorf("got %+v after %+v", result.Registration.Suite, result.Primary().Work)
		}
	})
}

func TestCasesThatDifferFromTheLockAreRefused(t *testing.T) {
	t.Parallel()
	s, _ := threeRepositories(t)
	original := must(os.ReadFile(s.file))
	fix, push := s.draft.Population.Positives[0], s.draft.Population.Ordinary[0]
	own := func(l *suite.Lock, id manifest.RepositoryID) *suite.Repository {
		return &l.Repositories[slices.IndexFunc(l.Repositories, func(r suite.Repository) bool { return r.ID == id })]
	}
	for name, test := range map[string]struct {
		change func(*suite.Lock)
		says   string
	}{
		"a family":       {func(l *suite.Lock) { own(l, fix.Repository).Fixes[0].Families = []scoring.Family{"xss"} }, fix.ID + " has the check"},
		"a push's check": {func(l *suite.Lock) { own(l, push.Repository).Pushes[push.Ecosystem][push.Commit] = "00000000" }, push.ID() + " has the check"},
		"a root commit":  {func(l *suite.Lock) { r := own(l, fix.Repository); r.Fixes[0].Commit = r.Roots[0] }, fix.ID + " gives no case"},
		"a lost push":    {func(l *suite.Lock) { delete(own(l, push.Repository).Pushes[push.Ecosystem], push.Commit) }, "and pins " + s.draft.Record.Population.String()},
	} {
		t.Run(name, func(t *testing.T) {
			check(os.WriteFile(s.file, original, 0o600))
			s.rewrite(test.change)
			_, err := newUser(t, s.mirrors).Measure(t.Context(), reading(s.file))
			mustSay(t, err, "ours@1", test.says)
		})
	}
}

func TestFiltersTakeAPartAndNameTheWhole(t *testing.T) {
	t.Parallel()
	s, _ := threeRepositories(t)
	s.rewrite(func(l *suite.Lock) {
		l.Sources = []suite.Source{{ID: "people", Credit: "Some people", Licence: "MIT"}}
		for _, r := range l.Repositories {
			if r.Fixes[0].FamilyFrom = "people"; r.Fixes[0].Ecosystem == scoring.Go {
				r.Fixes[0].FamilyFrom = suite.ModelLabelled
			}
		}
	})
	u := newUser(t, s.mirrors)
	for name, test := range map[string]struct {
		reads  []scoring.Ecosystem
		filter manifest.SuiteFilter
		sample int
		fixes  int
		says   string
	}{
		"all":               {fixes: 3, says: "people (2), model-labelled (1)"},
		"what an arm reads": {reads: []scoring.Ecosystem{scoring.Go}, fixes: 1, says: "ours@1, 1 of its 3 fixes"},
		"an ecosystem":      {filter: manifest.SuiteFilter{Ecosystems: []scoring.Ecosystem{scoring.Python}}, fixes: 2, says: "people (2)"},
		"a family":          {filter: manifest.SuiteFilter{Families: []scoring.Family{pythonSQL.Family}}, fixes: 1, says: pythonSQL.String()},
		"people's labels":   {filter: manifest.SuiteFilter{NoModelLabels: true}, fixes: 2, says: "without those that are model-labelled"},
		"a sample":          {sample: 2, fixes: 2, says: "2 of its 3 fixes"},
	} {
		t.Run(name, func(t *testing.T) {
			plan := reading(s.file, test.reads...)
			plan.Filter, plan.Sample = test.filter, test.sample
			result := must(u.Measure(t.Context(), plan))
			var document struct{ Population digest.Digest }
			check(json.Unmarshal(must(json.Marshal(result)), &document))
			if p := result.Population; len(p.Positives) != test.fixes || len(p.Ordinary) != 2*test.fixes || document.Population != s.draft.Record.Population.Digest {
				t.Errorf("ran %d fixes and %d pushes of %s", len(p.Positives), len(p.Ordinary), document.Population)
			}
			for _, push := range result.Population.Ordinary {
				if !slices.Contains(s.draft.Population.Ordinary, push) {
					t.Errorf("%s is not as it is in the whole", push.ID())
				}
			}
			if !strings.Contains(result.String(), test.says) {
				t.Errorf("the summary does not say %q:\n%s", test.says, result)
			}

			part := saved{s.mirrors, result, filepath.Join(t.TempDir(), "part.toml")}
			check(os.WriteFile(part.file, must(u.SuiteFile(t.Context(), result, "part")), 0o600))
			again := must(u.Measure(t.Context(), reading(part.file)))
			part.mustBeGivenBy(t, again)
			if got, want := fmt.Sprint(again.Registration.Suite.Sources), fmt.Sprint(result.Registration.Suite.Sources); got != want {
				t.Errorf("saved again, the credit is %s, not %s", got, want)
			}
		})
	}
}

func TestWhatCannotBeRunOnASuiteIsRefused(t *testing.T) {
	t.Parallel()
	s, _ := threeRepositories(t)
	u := newUser(t, s.mirrors)
	for says, change := range map[string]func(*assay.Plan){
		`"ruby"; it has go, python`:    func(p *assay.Plan) { p.Filter.Ecosystems = []scoring.Ecosystem{"ruby"} },
		`"xss"; it has command-inject`: func(p *assay.Plan) { p.Filter.Families = []scoring.Family{"xss"} },
		"passes all the filters": func(p *assay.Plan) {
			p.Filter = manifest.SuiteFilter{Ecosystems: []scoring.Ecosystem{scoring.Go}, Families: []scoring.Family{pythonSQL.Family}}
		},
		"no arm reads":                  func(p *assay.Plan) { *p = reading(s.file, scoring.Java) },
		"can never be held out":         func(p *assay.Plan) { p.Grade = manifest.Development },
		"both a suite and a population": func(p *assay.Plan) { p.Population = "other" },
		"names no suite":                func(p *assay.Plan) { p.Suite, p.Filter.NoModelLabels = "", true },
		"assay suite list":              func(p *assay.Plan) { p.Suite = "quack" },
	} {
		plan := reading(s.file)
		change(&plan)
		_, err := u.Measure(t.Context(), plan)
		mustSay(t, err, says)
	}
	plan := reading(s.file)
	plan.Grade = manifest.Admission
	if _, err := u.Measure(t.Context(), plan); !errors.Is(err, assay.ErrRefused) {
		t.Errorf("an admission on a suite gives %v", err)
	}
}
