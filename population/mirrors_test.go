package population_test

import (
	"encoding/pem"
	"errors"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/internal/testing/gittest"
	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
)

func TestMirrorsAreFoundInEveryLayout(t *testing.T) {
	t.Parallel()
	shop := manifest.Repository{ID: "forge.invalid/acme/shop", FormerNames: []manifest.RepositoryID{"forge.invalid/old/store"}}
	for _, layout := range []string{
		"acme/shop", "acme/shop/.git", "acme/shop.git", "acme+shop", "acme+shop/repo", "acme+shop/work/.git", "acme/shop/repo",
		"Acme/Shop.git", "ACME+Shop", "forge.invalid/acme/shop", "old+store",
	} {
		root := t.TempDir()
		want := gittest.NewAt(t, filepath.Join(root, layout)).Dir
		if got, err := (population.Mirrors{Dir: root}).Locate(t.Context(), shop); got != want {
			t.Errorf("%s: got %q, %v", layout, got, err)
		}
	}
}

func TestAMirrorIsNeverGuessed(t *testing.T) {
	t.Parallel()
	outer := gittest.New(t).Dir
	root := filepath.Join(outer, "mirrors")
	for _, dir := range []string{"acme+twice/a", "acme+twice/b", "../acme/outside"} {
		gittest.NewAt(t, filepath.Join(root, dir))
	}
	if err := os.MkdirAll(filepath.Join(root, "acme", "empty"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"acme/absent", "acme/empty", "acme/twice", "../acme/outside"} {
		dir, err := population.Mirrors{Dir: root}.Locate(t.Context(), manifest.Repository{ID: manifest.RepositoryID("forge.invalid/" + name)})
		if !errors.Is(err, population.ErrUnavailable) {
			t.Errorf("%s: got %q, %v", name, dir, err)
		}
	}
}

// serveOverHTTPS serves a directory of repositories on loopback, and returns the host.
func serveOverHTTPS(t *testing.T, root string) string {
	server := httptest.NewTLSServer(&cgi.Handler{
		Path: testenv.Tool(t, "git"), Args: []string{"http-backend"}, Stderr: t.Output(),
		Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"},
	})
	t.Cleanup(server.Close)
	authority := filepath.Join(t.TempDir(), "authority.pem")
	if err := os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GIT_SSL_CAINFO", authority)
	t.Setenv("no_proxy", "*")
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	return strings.TrimPrefix(server.URL, "https://")
}

func TestWithoutMirrorsRepositoriesAreClonedAndKeptUpToDate(t *testing.T) {
	w := newWorld(t)
	repo := w.repository("shop")
	w.features(repo, 6)
	host, cache := serveOverHTTPS(t, w.builder.Mirrors.Dir), t.TempDir()
	w.builder.Mirrors = population.Mirrors{Cache: cache}
	served := func(id, name string, commit git.ID) manifest.Advisory {
		advisory := traversal(id, name, commit)
		advisory.Fixes[0].Repository = manifest.RepositoryID(host + "/acme/" + name)
		return advisory
	}
	first := served("A", "shop", repo.Commit("Fix", files{"app.py": confined}))
	if got := fates(w.draft(first, served("X", "absent", "abcdef0"))); got["A"] != "kept" || got["X"] != manifest.RepositoryUnavailable {
		t.Fatalf("got %v", got)
	}
	if left, err := os.ReadDir(filepath.Join(cache, host, "acme")); err != nil || len(left) != 1 || left[0].Name() != "shop.git" {
		t.Errorf("the cache holds %v, %v", left, err)
	}

	newer := repo.Commit("Fix", files{"app.py": confined + "x = 1\n"})
	repo.Branch("topic", newer)
	proposed := repo.Commit("Fix", files{"app.py": confined + "x = 2\n"})
	repo.Git("update-ref", "refs/pull/1/head", string(proposed))
	repo.Git("update-ref", "-d", "refs/heads/topic")
	if got := fates(w.draft(served("B", "shop", newer[:8]), served("C", "shop", proposed))); got["B"] != "kept" || got["C"] != "kept" {
		t.Errorf("fixes made since the clone: %v", got)
	}

	t.Setenv("GIT_SSL_CAINFO", filepath.Join(cache, "no-authority.pem"))
	unfetched := served("D", "shop", repo.Commit("Fix", files{"app.py": confined + "x = 3\n"}))
	excluded := w.draft(first, unfetched, served("Y", "other", "abcdef0")).Excluded
	if len(excluded) != 2 || !strings.Contains(excluded[0].Detail, "http.sslCAInfo") || !strings.Contains(excluded[1].Detail, "http.sslCAInfo") {
		t.Errorf("a failed fetch and a failed clone do not both say what would work: %v", excluded)
	}
}
