package report

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"strconv"
	"strings"

	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Skipped  int    `xml:"skipped,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	Properties []junitProperty `xml:"properties>property"`
	Cases      []junitCase     `xml:"testcase"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
}

func problem(parts ...string) *junitProblem {
	return &junitProblem{plain.Text(strings.Join(parts, "; "))}
}

func (c *junitCounts) count(test junitCase) {
	c.Tests++
	switch {
	case test.Failure != nil:
		c.Failures++
	case test.Error != nil:
		c.Errors++
	case test.Skipped != nil:
		c.Skipped++
	}
}

// writeJUnit writes a suite for each arm and a test for each scope. A test
// passes only if its gates were met by a result that is still current.
func (r Report) writeJUnit(w *bytes.Buffer) error {
	s := r.summary
	evidence := s.Grade.String()
	if s.Synthetic {
		evidence += ", synthetic"
	}
	all := junitSuites{junitCounts: junitCounts{Name: "assay (" + evidence + ")"}}
	for i := range s.Arms {
		suite := junitSuite{
			junitCounts: junitCounts{Name: plain.Text(r.armName(i)) + " (" + evidence + ")"},
			Properties: []junitProperty{
				{"result", s.Result.String()}, {"population", s.Population.String()}, {"grade", s.Grade.String()},
				{"synthetic", strconv.FormatBool(s.Synthetic)}, {"primary", strconv.FormatBool(i == 0)},
				{"presentation", s.Method.Presentation.String()},
			},
		}
		for _, m := range s.Arms[i].overallRates() {
			suite.Properties = append(suite.Properties, junitProperty{string(m.name), m.rate.String()})
		}
		if len(s.Arms[i].Controls) > 0 {
			suite.Properties = append(suite.Properties, junitProperty{"against_controls", plain.Text(r.contestText(i))})
		}
		if r.isFresh() {
			suite.Properties = append(suite.Properties, junitProperty{"note", upperBound})
		}
		for _, test := range r.junitCases(i) {
			test.Class = suite.Name
			suite.Cases = append(suite.Cases, test)
			suite.count(test)
			all.count(test)
		}
		all.Suites = append(all.Suites, suite)
	}
	w.WriteString(xml.Header)
	encoder := xml.NewEncoder(w)
	encoder.Indent("", "  ")
	if err := encoder.Encode(all); err != nil {
		return err
	}
	return w.WriteByte('\n')
}

func (r Report) junitCases(i int) []junitCase {
	arm := r.summary.Arms[i]
	var tests []junitCase
	for _, s := range arm.Scores {
		tests = append(tests, r.junitScope(i, s))
	}
	if len(tests) == 0 {
		tests = append(tests, junitCase{Name: "scopes", Error: problem(notMeasured + ": the arm has no scope among these cases")})
	}
	if total(arm.Work.Failed)+arm.Work.Deferred > 0 {
		tests = append(tests, junitCase{Name: "instrument", Error: problem(
			"failed rolls: "+termCountsText(arm.Work.Failed), fmt.Sprintf("deferred rolls: %d", arm.Work.Deferred))})
	}
	return tests
}

func (r Report) junitScope(arm int, s Score) junitCase {
	test := junitCase{
		Name:   plain.Text(r.scope(s.Scope).String()),
		Output: joinEach(scoring.Measures(), "; ", func(m scoring.Measure) string { return fmt.Sprintf("%s %s", m, s.Rate(m)) }),
	}
	if s.Stated.Of > 0 {
		test.Output += "; recall_at_stated_lines " + s.Stated.String()
	}
	why := append([]string{r.statusText(s)}, r.reasons(arm, s)...)
	// Most CI systems show a skipped test as a green build, so missing evidence is an error.
	switch status := manifest.Status(r.status(s)); {
	case r.summary.Standing.lapse() != "", status == manifest.Insufficient:
		test.Error = problem(why...)
	case !s.Recall.Measured() && !s.FalseAlarms.Measured():
		test.Error = problem(notMeasured)
	case status == manifest.Go, status == manifest.GatesMet:
	case status == notGated:
		test.Skipped = problem("the scope has no gate")
	default:
		test.Failure = problem(why...)
	}
	return test
}
