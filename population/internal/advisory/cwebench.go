package advisory

import (
	"errors"
	"strconv"
	"strings"

	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/internal/input/table"
	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/manifest"
)

const cweBenchSource = "CWE-Bench-Java"

// cweBenchTables are told apart by their headers, and all of their columns are required.
var cweBenchTables = []struct {
	columns []string
	read    func(*statement, table.Row) error
}{
	{[]string{"project_slug", "cve_id", "cwe_id", "github_url", "advisory_id", "fix_commit_ids"}, (*statement).readBenchProject},
	{[]string{"project_slug", "cve_id", "github_username", "github_repository_name", "commit", "file", "class", "method", "method_start", "method_end"}, (*statement).readBenchMethod},
	{[]string{"project_slug", "jdk_version"}, nil}, // how to build each project
}

// parseCWEBench reports false for a table that is not one of the data set's.
func parseCWEBench(name string, text []byte) (found content, ok bool, err error) {
	for _, kind := range cweBenchTables {
		var columns []table.Column
		for _, heading := range kind.columns {
			columns = append(columns, table.Column{Name: heading, Required: true})
		}
		if !table.HasHeader(text, columns...) {
			continue
		}
		if kind.read == nil {
			return content{}, true, &foreignError{name, "this table names no fix; give project_info.csv and fix_info.csv"}
		}
		rows, err := table.Parse(name, text, columns...)
		for _, row := range rows {
			s := statement{place: row.Place(), Advisory: manifest.Advisory{ID: row.Get("cve_id"), Ecosystem: parseEcosystem("Maven")}}
			if err := errors.Join(checkID(s.ID), kind.read(&s, row)); err != nil {
				return content{}, true, row.Errorf("%w", err)
			}
			found.statements = append(found.statements, s)
		}
		return found, true, err
	}
	return content{}, false, nil
}

// readBenchProject reads a row of project_info.csv, whose commits make one fix together.
func (s *statement) readBenchProject(row table.Row) (err error) {
	s.addAliases(row.Get("advisory_id"))
	s.Fixes, err = benchFixes(row.Get("github_url"), row.Get("fix_commit_ids"))
	return errors.Join(err, s.addCWEs(row.Get("cwe_id")))
}

// readBenchMethod reads a row of fix_info.csv. That file also has CVEs that project_info.csv lacks.
func (s *statement) readBenchMethod(row table.Row) (err error) {
	s.spareFixes, err = benchFixes("github.com/"+row.Get("github_username")+"/"+row.Get("github_repository_name"), row.Get("commit"))
	// The lines are those that the method has once it is fixed.
	place := manifest.StatedPlace{Source: cweBenchSource, Path: row.Get("file"), Commit: commitOrNone(row.Get("commit"))}
	place.Line, _ = strconv.Atoi(row.Get("method_start"))
	place.EndLine, _ = strconv.Atoi(row.Get("method_end"))
	if method := row.Get("method"); method != "" {
		place.Function = strings.TrimPrefix(row.Get("class")+"."+method, ".")
	}
	if place.Function == "" && place.Line < 1 || lang.IsTest(place.Path) {
		return err
	}
	return errors.Join(err, s.state(place))
}

// benchFixes passes over a tag, which one cell has in place of a commit.
func benchFixes(address, commits string) (fixes []manifest.Fix, err error) {
	repository, err := census.Identify(address)
	if err == nil {
		err = checkNotMangled(commits)
	}
	for _, text := range splitCommits(commits) {
		if commit, ok := parseCommit(text); ok {
			fixes = append(fixes, manifest.Fix{Repository: repository, Commit: commit, Part: true})
		}
	}
	return fixes, err
}
