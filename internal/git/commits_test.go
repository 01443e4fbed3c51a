package git_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/internal/testing/gittest"
)

func TestFetchesShareADirectory(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			origin := gittest.NewAt(t, filepath.Join(t.TempDir(), "app"), "--object-format="+format)
			var commits []git.ID
			for _, word := range strings.Fields("one two three four five six") {
				commits = append(commits, origin.Commit(word, gittest.Files{"a": word}))
			}
			config := filepath.Join(t.TempDir(), "config")
			write(t, config, "[url \""+filepath.Dir(origin.Dir)+"/\"]\ninsteadOf = https://git.example.test/\n")
			t.Setenv("GIT_CONFIG_GLOBAL", config)
			t.Setenv("GIT_CONFIG_NOSYSTEM", "1")

			dir, absent := filepath.Join(t.TempDir(), "app.git"), git.ID(strings.Repeat("5", len(commits[0])))
			var fetches sync.WaitGroup
			for _, id := range []git.ID{commits[1], commits[5], commits[5]} {
				fetches.Go(func() {
					gone, err := git.FetchCommits(t.Context(), "https://git.example.test/app", dir, []git.ID{id, absent}, func(string) bool { return false })
					if err != nil || !slices.Equal(gone, []git.ID{absent}) {
						t.Errorf("gone are %v: %v", gone, err)
					}
				})
			}
			fetches.Wait()
			repo := must(git.Open(t.Context(), dir))
			defer repo.Close()
			for i, want := range []bool{true, true, false, false, true, true} {
				if _, err := repo.Commit(t.Context(), commits[i]); (err == nil) != want {
					t.Errorf("commit %d gives %v", i, err)
				}
			}
			if left := must(os.ReadDir(filepath.Dir(dir))); len(left) != 1 {
				t.Errorf("beside the copy lie %v", left)
			}
		})
	}
}
