package suite_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/suite"
	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/population/syntax"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

func TestAReleasedSuiteNeverChanges(t *testing.T) {
	var sums strings.Builder
	for _, file := range must(filepath.Glob("locks/*.toml")) {
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(must(os.ReadFile(file))), filepath.Base(file))
	}
	if released := string(must(os.ReadFile("locks/SHA256SUMS"))); released != sums.String() {
		t.Errorf("the locks are\n%sand those released were\n%sA correction is a new edition, with a line of its own.", &sums, released)
	}
	for _, lock := range must(suite.Shipped()) {
		if got := must(suite.Open(lock.Title())); got.Population != lock.Population || must(suite.Open(lock.Name)).Edition < lock.Edition {
			t.Errorf("%s is not found by its names", lock.Title())
		}
	}
}

func TestEveryShippedLabelSaysWhereItCameFrom(t *testing.T) {
	for _, lock := range must(suite.Shipped()) {
		for _, source := range lock.Sources {
			if source.ID != suite.ModelLabelled && (source.Credit == "" || source.Commit == "" || source.Licence == "") {
				t.Errorf("%s: the source %+v lacks its credit, commit or licence", lock.Title(), source)
			}
		}
		for _, r := range lock.Repositories {
			for _, fix := range r.Fixes {
				if fix.FixFrom == "" || fix.FamilyFrom == "" || len(fix.Stated) > 0 && len(fix.StatedBy) == 0 {
					t.Errorf("%s: %s does not credit all its labels", lock.Title(), fix.ID)
				}
				for _, family := range fix.Families {
					if _, known := scoring.DefaultVocabulary().Families[family]; !known {
						t.Errorf("%s: %s has the unknown family %q", lock.Title(), fix.ID, family)
					}
				}
			}
		}
	}
}

// traits counts what the manual promises of a suite.
func traits(lock suite.Lock) map[string]int {
	counts := map[string]int{}
	whole := must(lock.Select(manifest.SuiteFilter{}))
	for _, fix := range whole.Positives {
		counts["fixes"]++
		counts[string(fix.Labels[0].Scope.Ecosystem)]++
		if len(fix.Stated) > 0 {
			counts["fixes with stated lines"]++
		}
		if fix.FixedOn >= "2025" {
			counts["fixes since 2025"]++
		}
	}
	for _, scope := range whole.Counts().Scopes {
		if scope.Pairs >= 30 {
			counts["scopes with 30 pairs"]++
		}
	}
	pushes := len(whole.Ordinary)
	for _, short := range whole.ShortHistories {
		pushes += short.Wanted - short.Drawn
	}
	counts["pushes a fix, where history allows"] = pushes / len(whole.Positives)
	return counts
}

func TestTheShippedSuitesAreAsLargeAsPromised(t *testing.T) {
	for name, least := range map[string]map[string]int{
		"quick": {"fixes": 100, "python": 1, "javascript": 1, "go": 1, "java": 1},
		"full": {
			"fixes": 600, "pushes a fix, where history allows": 20, "python": 100, "javascript": 100, "go": 100, "java": 50,
			"scopes with 30 pairs": 8, "fixes with stated lines": 200, "fixes since 2025": 60,
		},
	} {
		t.Run(name, func(t *testing.T) {
			lock, err := suite.Open(name)
			if err != nil {
				t.Fatal(err)
			}
			has := traits(lock)
			for trait, want := range least {
				if has[trait] < want {
					t.Errorf("%s: %d, want %d or more", trait, has[trait], want)
				}
			}
		})
	}
	if listed := must(assay.Suites()); len(listed) != len(must(suite.Shipped())) {
		t.Errorf("only these are listed: %v", listed)
	}
}

// TestShippedSuitesGiveTheirDigests needs each suite's repositories in ASSAY_MIRRORS.
func TestShippedSuitesGiveTheirDigests(t *testing.T) {
	testenv.Slow(t)
	mirrors := population.Mirrors{Dir: os.Getenv("ASSAY_MIRRORS")}
	for _, lock := range must(suite.Shipped()) {
		whole := must(lock.Select(manifest.SuiteFilter{}))
		derive := func(t *testing.T, from population.Mirrors) {
			s := must(store.Open(t.Context(), store.Memory(), store.Options{}))
			ref, err := lock.Derive(t.Context(), population.Builder{Store: s, Mirrors: from, Parser: syntax.New()}, whole)
			if err != nil {
				t.Fatal(err)
			}
			if ref.Digest != lock.Population {
				t.Errorf("got %s, want %s; unavailable: %v", ref, lock.Population, must(store.Get(t.Context(), s, ref)).Unavailable)
			}
		}
		t.Run(lock.Title(), func(t *testing.T) {
			if mirrors.Dir == "" || slices.ContainsFunc(whole.Repositories, func(r manifest.Repository) bool {
				_, err := mirrors.Locate(t.Context(), r)
				return err != nil
			}) {
				t.Skip("its repositories are not all in ASSAY_MIRRORS")
			}
			t.Run("mirrors", func(t *testing.T) { derive(t, mirrors) })
			if lock.Name != "quick" {
				return
			}
			t.Run("fetched", func(t *testing.T) {
				server, cache := serve(t, mirrors)
				derive(t, cache)
				t.Logf("%d bytes in %d requests", server.Sent.Load(), server.Requests.Load())
				if server.Sent.Load() >= 500e6 {
					t.Error("the download is 500 MB or more")
				}
			})
		})
	}
}
