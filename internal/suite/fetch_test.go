package suite_test

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/internal/suite"
	"github.com/assaybench/assay/internal/testing/gittest"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/scoring"
)

func holds(t *testing.T, dir, blob string) bool {
	repo := must(git.Open(t.Context(), dir))
	defer repo.Close()
	_, err := repo.Blob(t.Context(), git.ID(blob))
	return err == nil
}

func cached(cache population.Mirrors, id manifest.RepositoryID) string {
	return filepath.Join(suite.Mirrors(cache).Cache, string(id)+".git")
}

func TestOnlyTheCommitsThatAreNeededAreFetchedAndOnlyOnce(t *testing.T) {
	s, _ := threeRepositories(t)
	server, cache := serve(t, s.mirrors)
	u := newUser(t, cache)
	result := must(u.Measure(t.Context(), reading(s.file, scoring.Go)))
	if _, err := os.Stat(cached(cache, s.repositoryOf(pythonSQL))); err == nil || result.Primary().Work.Completed != 4 {
		t.Errorf("an arm for Go fetched Python: %t; its work is %+v", err == nil, result.Primary().Work)
	}
	repository := result.Population.Repositories[0]
	whole, fetched := must(git.Open(t.Context(), must(s.mirrors.Locate(t.Context(), repository)))), must(git.Open(t.Context(), cached(cache, repository.ID)))
	defer whole.Close()
	defer fetched.Close()
	history, held := must(whole.Ancestry(t.Context(), git.ID(repository.Tip))), 0
	for id := range history {
		if _, err := fetched.Commit(t.Context(), id); err == nil {
			held++
		}
	}
	if held > 6 || len(history) < 12 {
		t.Errorf("three commits and their parents brought %d of %d", held, len(history))
	}

	s.mustBeGivenBy(t, must(u.Measure(t.Context(), reading(s.file))))
	before := server.Requests.Load()
	colleague := newUser(t, cache)
	result = must(colleague.Measure(t.Context(), reading(s.file)))
	s.mustBeGivenBy(t, result)
	c := must(result.Case(result.Population.Positives[0].ID, ""))
	must(colleague.Checkout(t.Context(), result, c, assay.CheckoutOptions{Head: filepath.Join(t.TempDir(), "head")}))
	must(colleague.Patch(t.Context(), result, result.Population.Positives[0].Vulnerable))
	if more := server.Requests.Load() - before; more > 0 {
		t.Errorf("a kept cache made %d more requests", more)
	}
}

func TestAnInterruptedFetchKeepsWhatArrived(t *testing.T) {
	s, _ := threeRepositories(t)
	server, cache := serve(t, s.mirrors)
	last := s.repositoryOf(goCommands)
	isItsPack := func(r *http.Request, piece []byte) bool {
		return strings.Contains(r.URL.Path, string(last)) && strings.Contains(string(piece), "packfile")
	}
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	others, reached := make(chan struct{}), make(chan struct{})
	server.Tap.Store(new(func(r *http.Request, piece []byte) bool {
		if !isItsPack(r, piece) {
			return true
		}
		close(reached)
		<-others
		interrupt()
		return false
	}))
	outline := must(must(suite.Read(s.file)).Select(manifest.SuiteFilter{}))
	_, err := suite.Fetch(ctx, population.Builder{Mirrors: cache, Progress: func(_ string, done, total int) {
		if done == total-1 {
			close(others)
		}
	}}, outline)
	if <-reached; !errors.Is(err, context.Canceled) {
		t.Fatalf("the interrupted fetch gives %v", err)
	}

	var broken, strangers atomic.Int64
	server.Tap.Store(new(func(r *http.Request, piece []byte) bool {
		if !strings.Contains(r.URL.Path, string(last)) {
			strangers.Add(1)
		}
		return !isItsPack(r, piece) || broken.Add(1) > 1
	}))
	s.mustBeGivenBy(t, must(newUser(t, cache).Measure(t.Context(), reading(s.file))))
	if strangers.Load() > 0 || broken.Load() != 2 {
		t.Errorf("%d answers were about what had arrived, and the pack that broke once was sent %d times", strangers.Load(), broken.Load())
	}
	if left := must(os.ReadDir(filepath.Dir(cached(cache, last)))); len(left) != 3 {
		t.Errorf("the cache holds %v", left)
	}
}

func TestWhatHasVanishedIsUnknownAndNamed(t *testing.T) {
	s, _ := threeRepositories(t)
	vanished := s.repositoryOf(pythonSQL)
	dir := must(s.mirrors.Locate(t.Context(), manifest.Repository{ID: vanished}))
	check(os.Rename(dir, dir+".away"))
	_, cache := serve(t, s.mirrors)
	users := []*user{newUser(t, cache), newUser(t, s.mirrors)}
	for _, u := range users {
		result := must(u.Measure(t.Context(), reading(s.file)))
		card, work := result.Primary().Scorecard, result.Primary().Work
		lost, _ := card.Scope(pythonSQL)
		kept, _ := card.Scope(pythonPaths)
		if lost.Recall.Of != 1 || lost.Recall.Unknown != 1 || kept.Recall.Count != 1 || kept.FalseAlarms.Of != 4 || kept.FalseAlarms.Unknown != 2 {
			t.Errorf("recall is %+v and %+v, and false alarms are %+v", lost.Recall, kept.Recall, kept.FalseAlarms)
		}
		if control := result.Primary().Controls[0].Rates; control.Recall.Unknown != 1 || control.FalseAlarms.Unknown != 2 {
			t.Errorf("a control knows of what was never read: %+v", control)
		}
		if work.Completed != 8 || len(work.Failures) != 4 || !strings.Contains(work.Failures[0].Reason, string(vanished)) ||
			!strings.Contains(strings.Join(u.warnings, ""), string(vanished)) {
			t.Errorf("the work is %+v, and the warnings are %q", work, u.warnings)
		}
		for _, format := range []assay.Format{"text", "json", "markdown", "csv", "junit", "html"} {
			var report strings.Builder
			if err := u.Report(t.Context(), &report, result.Digest, assay.ReportOptions{Format: format}); err != nil || report.Len() == 0 {
				t.Errorf("the %s report: %v", format, err)
			}
		}
		if _, err := u.Verify(t.Context(), nil); err != nil {
			t.Error(err)
		}
		_, err := u.SuiteFile(t.Context(), result, "holed")
		mustSay(t, err, string(vanished))
	}
	check(os.Rename(dir+".away", dir))
	for _, u := range users {
		s.mustBeGivenBy(t, must(u.Measure(t.Context(), reading(s.file))))
	}
}

func TestACommitThatIsGoneCostsOnlyItsOwnCase(t *testing.T) {
	s, _ := threeRepositories(t)
	gone := manifest.GitID(strings.Repeat("5", 40))
	s.rewrite(func(l *suite.Lock) {
		l.Repositories[0].Pushes[l.Repositories[0].Fixes[0].Ecosystem][gone] = "00000000"
	})
	_, cache := serve(t, s.mirrors)
	for _, mirrors := range []population.Mirrors{cache, s.mirrors} {
		work := must(newUser(t, mirrors).Measure(t.Context(), reading(s.file))).Primary().Work
		if work.Completed != 12 || len(work.Failures) != 1 || !strings.HasSuffix(work.Failures[0].ID, string(gone)) {
			t.Errorf("from %+v, the work is %+v", mirrors, work)
		}
	}
}

func TestALargeFileIsFetchedIfItIsSource(t *testing.T) {
	mirrors := population.Mirrors{Dir: t.TempDir()}
	repo := gittest.NewAt(t, filepath.Join(mirrors.Dir, "team", "app.git"))
	source, data := strings.Repeat("x = 1\n", 1<<20), strings.Repeat("1,2,3\n", 1<<20)
	repo.Commit("Start", gittest.Files{"table.py": source, "table.csv": data})
	commit := repo.Commit("Drop the table", gittest.Files{"table.py": gittest.Removed})
	_, cache := serve(t, mirrors)
	const id = host + "/team/app"
	outline := manifest.Population{Repositories: []manifest.Repository{{ID: id}}, Ordinary: []manifest.Ordinary{{Repository: id, Commit: manifest.GitID(commit)}}}
	if lost := must(suite.Fetch(t.Context(), population.Builder{Mirrors: cache}, outline)); len(lost) > 0 {
		t.Fatal(lost)
	}
	has := func(content string) bool {
		return holds(t, cached(cache, id), repo.GitInput(content, "hash-object", "--stdin"))
	}
	if !has(source) || has(data) {
		t.Errorf("the source was fetched: %t; the data: %t", has(source), has(data))
	}
}
