package sarif

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/assaybench/assay/scoring"
)

// unreadRule matches the rules under which ruff, flake8, pylint and CodeQL
// report, as if it were a result, a file that they could not read or parse.
var unreadRule = regexp.MustCompile(`(?i)^(invalid-syntax|io-error|E902|E999|E0001|([a-z]+/)?(syntax|parse|parsing)-error)$`)

func (r *reader) readResults(run *run, files *locator) {
	switch {
	case len(run.ExternalPropertyFileReferences.Results) > 0:
		r.problem("", "the run keeps results in other files; ask the tool for one self-contained log")
	case run.Results == nil:
		r.problem("", "the run has no list of results, so the tool did not analyse anything")
	}
	rules := newCatalogue(run)
	for i, raw := range run.Results {
		if err := r.readResult(raw, rules, files); err != nil {
			r.log.Unparsed++
			if r.firstUnparsed == nil {
				r.firstUnparsed = fmt.Errorf("result %d: %w", i+1, err)
			}
		}
	}
}

func (r *reader) readResult(raw json.RawMessage, rules *catalogue, files *locator) error {
	var res result
	if err := json.Unmarshal(raw, &res); err != nil {
		return fmt.Errorf("it is malformed: %w", err)
	}
	files.cite(raw, &res)
	if res.Kind.is("pass") || res.Kind.is("notApplicable") || res.Kind.is("informational") || res.BaselineState.is("absent") {
		return nil
	}
	places, err := files.places(&res)
	finding := scoring.Finding{Message: string(res.Message), Path: places[0].Path, Line: places[0].Line, EndLine: places[0].EndLine}
	finding.Rule, finding.CWEs = rules.describe(&res)
	if unreadRule.MatchString(finding.Rule) || finding.Rule == "" && strings.HasPrefix(finding.Message, "SyntaxError") {
		for _, place := range places {
			if !place.Flow {
				r.problem(place.Path, "the tool could not parse it: "+finding.Message)
			}
		}
		return nil
	}
	if err != nil {
		return err
	}
	if len(places) > 1 {
		finding.Also = places[1:]
	}
	r.log.Findings = append(r.log.Findings, finding)
	return nil
}
