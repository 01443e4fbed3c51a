package compat_test

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"
	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/compat"
	"github.com/assaybench/assay/internal/outcomes"
	"github.com/assaybench/assay/internal/suite"
	"github.com/assaybench/assay/store"
)

// must and check are for set-up, where an error means that nothing can be tested.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func folders(t *testing.T) []string {
	found := must(filepath.Glob("testdata/v[0-9]*"))
	if len(found) == 0 {
		t.Fatal("there is no golden folder")
	}
	return found
}

// openStore opens a copy, so that no test can change the golden store.
func openStore(t *testing.T, folder string) *store.Store {
	dir := t.TempDir()
	check(os.CopyFS(dir, os.DirFS(filepath.Join(folder, compat.StoreDir))))
	s := must(store.Open(t.Context(), must(store.Dir(dir)), store.Options{MustExist: true}))
	t.Cleanup(func() { check(s.Close()) })
	return s
}

func keyOf(folder string) []age.Identity {
	return must(age.ParseIdentities(bytes.NewReader(must(os.ReadFile(filepath.Join(folder, compat.KeyFile))))))
}

// wantAudit verifies without the key, and then with it, which leaves sealed only what a proof withholds.
func wantAudit(t *testing.T, folder string, s *store.Store, want compat.Audit, withheld int, roots ...digest.Digest) {
	t.Helper()
	for _, identities := range [][]age.Identity{nil, keyOf(folder)} {
		found, err := must(assay.Open(t.Context(), assay.Config{Store: s, Identities: identities})).Verify(t.Context(), roots, must(store.ParseHead(want.Ledger)))
		if err != nil {
			t.Fatal(err)
		}
		got := compat.Audit{Objects: found.Objects, Sealed: found.SealedUnchecked, Recomputed: found.Results, Ledger: found.Ledger.String()}
		if got != want {
			t.Errorf("with %d keys:\n got %+v\nwant %+v", len(identities), got, want)
		}
		want.Sealed = withheld
	}
}

func TestEveryGoldenStoreVerifiesAndRecomputes(t *testing.T) {
	for _, folder := range folders(t) {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			pins, s := must(compat.ReadPins(folder)), openStore(t, folder)
			if pins.Store.Sealed == 0 || len(pins.Results) == 0 || pins.Store.Recomputed != len(pins.Results) {
				t.Fatalf("the pins show too little: %+v", pins)
			}
			wantAudit(t, folder, s, pins.Store, 0)
			engine := must(assay.Open(t.Context(), assay.Config{Store: s}))
			for name, result := range pins.Results {
				if err := engine.Report(t.Context(), io.Discard, result, assay.ReportOptions{Full: true}); err != nil {
					t.Errorf("reporting the %s result: %v", name, err)
				}
			}
		})
	}
}

func TestEveryGoldenBundleVerifiesAndRecomputes(t *testing.T) {
	for _, folder := range folders(t) {
		for name, pins := range must(compat.ReadPins(folder)).Bundles {
			t.Run(filepath.Base(folder)+"/"+name, func(t *testing.T) {
				s, roots, err := store.OpenBundle(t.Context(), filepath.Join(folder, name))
				if err != nil {
					t.Fatal(err)
				}
				defer s.Close()
				if roots[0].Digest != pins.Root {
					t.Errorf("its root is %s, want %s", roots[0], pins.Root)
				}
				withheld := 0
				if name == "proof.bundle" {
					withheld = pins.Sealed
				}
				wantAudit(t, folder, s, pins.Audit, withheld, pins.Root)
			})
		}
	}
}

func TestEveryGoldenSuiteAndBaselineStillFitsItsResult(t *testing.T) {
	for _, folder := range folders(t)[1:] {
		engine := must(assay.Open(t.Context(), assay.Config{Store: openStore(t, folder)}))
		result := must(engine.Result(t.Context(), must(compat.ReadPins(folder)).Results["suite"]))
		if lock, err := suite.Read(filepath.Join(folder, compat.SuiteFile)); err != nil || lock.Population != result.Registration.Suite.Population {
			t.Errorf("the suite of %s is of %s: %v", folder, lock.Population, err)
		}
		today := outcomes.Of(result.Primary().Name, result.Primary().Scorecard)
		today.Method = outcomes.MethodOf(result.Registration)
		if gate, err := must(outcomes.Read(filepath.Join(folder, compat.BaselineFile))).Check(today, outcomes.Tolerance{}); err != nil || gate.Verdict != outcomes.Passed {
			t.Errorf("against the baseline of %s: %q, %v", folder, gate.Faults, err)
		}
	}
}

type laterResult struct{}

func (laterResult) Kind() store.Kind { return store.Kind{Name: "result", Version: 1000} }

func TestAResultFromALaterReleaseIsNotPassedUnchecked(t *testing.T) {
	s := must(store.Open(t.Context(), store.Memory(), store.Options{}))
	later := must(store.Put(t.Context(), s, laterResult{}))
	_, err := must(assay.Open(t.Context(), assay.Config{Store: s})).Verify(t.Context(), []digest.Digest{later.Digest})
	if err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("got %v, want advice to upgrade", err)
	}
}
