package advisory

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/assaybench/assay/manifest"
)

const vulndbSource = "Go vulnerability database"

// A vulndbReport is the YAML from which the Go vulnerability database makes an OSV record.
// Only the report has a CWE, and tells the symbols that hold the defect from those that call them.
type vulndbReport struct {
	ID, Summary, Description string
	Withdrawn                scalar
	CVEs, GHSAs              []string
	CVEMetadata              struct{ ID, CWE string } `json:"cve_metadata"`
	// References have one key each, which is their type.
	References []map[string]string
	Modules    []struct {
		Module   string
		Versions []event
		FixLinks []string `json:"fix_links"`
		Packages []struct {
			Package string
			Symbols []string
		}
	}
}

func (r vulndbReport) statement() (statement, error) {
	osv := record{
		ID: r.ID, Summary: r.Summary, Details: r.Description, Withdrawn: r.Withdrawn,
		Aliases: slices.Concat(r.CVEs, r.GHSAs, []string{r.CVEMetadata.ID}),
	}
	for _, typed := range r.References {
		for kind, link := range typed {
			osv.References = append(osv.References, reference{kind, link})
		}
	}
	var stated []manifest.StatedPlace
	for _, module := range r.Modules {
		a := affected{Ranges: []versionRange{{Type: "SEMVER", Events: module.Versions}}}
		a.Package.Ecosystem, a.Package.Name = "Go", module.Module
		osv.Affected = append(osv.Affected, a)
		for _, link := range module.FixLinks {
			osv.References = append(osv.References, reference{"FIX", link})
		}
		for _, p := range module.Packages {
			stated = append(stated, statedSymbols(p.Package, p.Symbols)...)
		}
	}
	s, err := osv.statement()
	s.Stated, s.versioned = stated, false
	return s, errors.Join(err, s.addCWEs(r.CVEMetadata.CWE))
}

// symbols returns those that the database's OSV records list: the ones that hold the defect, and their callers.
func (a affected) symbols() (stated []manifest.StatedPlace) {
	var specific struct {
		Imports []struct {
			Path    string
			Symbols []string
		}
	}
	_ = json.Unmarshal(a.EcosystemSpecific, &specific) // Another database's shape states nothing.
	for _, imported := range specific.Imports {
		stated = append(stated, statedSymbols(imported.Path, imported.Symbols)...)
	}
	return stated
}

func statedSymbols(importPath string, symbols []string) (stated []manifest.StatedPlace) {
	for _, symbol := range symbols {
		stated = append(stated, manifest.StatedPlace{Source: vulndbSource, Package: importPath, Function: symbol})
	}
	return stated
}

var (
	reviewLink    = regexp.MustCompile(`^https?://(go\.dev/cl|golang\.org/cl|go-review\.[a-z.]+/c)/`)
	projectModule = regexp.MustCompile(`^golang\.org/x/([a-z0-9]+)(/|$)`)
	pseudoVersion = regexp.MustCompile(`[-.]\d{14}-([0-9a-f]{12})$`)
)

const projectHost, projectMirror = "go.googlesource.com/", "github.com/golang/"

// reviewedFixes finds the commit behind a link to a code review, which names none. Where the Go
// project made no release for a fix, it gives the fix's own pseudo-version as the fixed one.
func (r record) reviewedFixes(linked []manifest.Fix) (fixes []manifest.Fix) {
	if !slices.ContainsFunc(r.References, func(ref reference) bool { return ref.kind() == "FIX" && reviewLink.MatchString(ref.URL) }) {
		return nil
	}
	for _, a := range r.Affected {
		module := projectModule.FindStringSubmatch(a.Package.Name)
		if module == nil || slices.ContainsFunc(linked, func(fix manifest.Fix) bool { return strings.HasSuffix(string(fix.Repository), "/"+module[1]) }) {
			continue
		}
		for _, versions := range a.Ranges {
			for _, event := range versions.Events {
				if version := pseudoVersion.FindStringSubmatch(string(event.Fixed)); version != nil {
					fixes = append(fixes, manifest.Fix{Repository: manifest.RepositoryID(projectHost + module[1]), Commit: version[1]})
				}
			}
		}
	}
	return fixes
}

// withProjectMirror adds the other name of one of the Go project's repositories, so that it is
// found among a user's mirrors and reserved under both.
func withProjectMirror(fix manifest.Fix) manifest.Fix {
	if name, ok := strings.CutPrefix(string(fix.Repository), projectHost); ok && !strings.Contains(name, "/") {
		fix.FormerNames = append(slices.Clip(fix.FormerNames), manifest.RepositoryID(projectMirror+name))
	}
	return fix
}
