package suite_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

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
