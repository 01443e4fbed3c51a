package population_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/assaybench/assay/internal/input/table"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/population/syntax"
)

// The OpenSSF CVE Benchmark's contributors labelled the line of each defect. This
// measures how many of those lines no site holds, and keeps the manual's figure true.
func TestHowManyLabelledLinesFallOutsideEverySite(t *testing.T) {
	const labels = "../../shared/corpus/weaknesses.tsv"
	mirrors := population.Mirrors{Dir: os.Getenv("ASSAY_MIRRORS")}
	if _, err := os.Stat(labels); errors.Is(err, fs.ErrNotExist) || mirrors.Dir == "" {
		t.Skip("it needs the labelled lines, and their repositories in ASSAY_MIRRORS")
	}
	var columns []table.Column
	for _, name := range []string{"id", "repository", "commit", "path", "line", "line_changed"} {
		columns = append(columns, table.Column{Name: name, Required: true})
	}
	rows, err := table.Read(labels, columns...)
	if err != nil {
		t.Fatal(err)
	}
	outside := 0
	for _, row := range rows {
		line, err := strconv.Atoi(row.Get("line"))
		if err != nil {
			t.Fatal(err)
		}
		sites := sitesOfRow(t, mirrors, row)
		if slices.ContainsFunc(sites, func(s manifest.ProposedSite) bool { return s.Site.Contains(row.Get("path"), line) }) {
			continue
		}
		outside++
		t.Logf("%s: %s:%d is in none of %d sites", row.Get("id"), row.Get("path"), line, len(sites))
		if row.Get("line_changed") == "yes" && len(sites) > 0 {
			t.Errorf("%s: the fix changed that line", row.Get("id"))
		}
	}
	manual, err := os.ReadFile("../docs/validity.md")
	if figure := fmt.Sprintf("%d of the %d labelled lines", outside, len(rows)); err != nil || !strings.Contains(string(manual), figure) {
		t.Errorf("docs/validity.md should say %q (error: %v)", figure, err)
	}
}

func sitesOfRow(t *testing.T, mirrors population.Mirrors, row table.Row) []manifest.ProposedSite {
	t.Helper()
	id := manifest.RepositoryID(strings.ToLower(strings.TrimPrefix(row.Get("repository"), "https://")))
	sites, err := population.Sites(t.Context(), syntax.New(), mirrorOrSkip(t, mirrors, id), row.Get("commit"))
	if err != nil {
		t.Fatal(err)
	}
	return sites
}

func mirrorOrSkip(t *testing.T, mirrors population.Mirrors, id manifest.RepositoryID) string {
	t.Helper()
	dir, err := mirrors.Locate(t.Context(), manifest.Repository{ID: id})
	if err != nil {
		t.Skip(err)
	}
	return dir
}
