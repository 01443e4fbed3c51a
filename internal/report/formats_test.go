package report_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/assaybench/assay/internal/report"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

func TestJSONOfARun(t *testing.T) {
	in := world(t, experimental, shipped)
	data, err := json.Marshal(report.Full(in))
	if err != nil {
		t.Fatal(err)
	}
	type scope struct {
		Family, Ecosystem, Status string
		FailedGates               []string `json:"failed_gates"`
		Recall                    scoring.Rate
		Pairs                     []scoring.PairOutcome
	}
	var got struct {
		Grade, Result, Population string
		Scopes                    []scope
		Completed, Failed         int
		Failures                  []manifest.Failure
		Excluded                  []manifest.Exclusion
		OtherArms                 []struct{ Arm string } `json:"other_arms"`
		Standing                  struct{ Current bool }
	}
	if err := json.Unmarshal(data, &got); err != nil {
		t.Fatal(err)
	}
	want := got
	want.Grade, want.Result, want.Population = "development", in.Digest.String(), in.Record.Population.String()
	want.Completed, want.Failed, want.Failures, want.Excluded = 1446, 12, in.Record.Arms[0].Work.Failures, in.Population.Excluded
	want.OtherArms, want.Standing.Current = []struct{ Arm string }{{"shipped"}}, true
	want.Scopes = []scope{
		{"redos", "javascript", "insufficient", []string{}, scoring.Rate{}, nil},
		{"xss", "javascript", "insufficient", []string{}, scoring.Rate{Count: 6, Of: 2, Rolls: 3}, nil},
		{"path-traversal", "python", "NO-GO", []string{"recall", "false_alarms"}, scoring.Rate{Count: 58, Of: 24, Rolls: 3}, nil},
		{"sql-injection", "python", "NO-GO", []string{"recall"}, scoring.Rate{Count: 44, Of: 17, Rolls: 3}, nil},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestJSONHasNoNull(t *testing.T) {
	empty := report.Input{Record: manifest.Result{Arms: []manifest.ArmResult{{}}}}
	for _, in := range []report.Input{empty, dead(t), admitted(world(t, shipped, experimental))} {
		for _, r := range []report.Report{report.Full(in), shareable(in)} {
			summary, err := json.Marshal(r)
			if got := string(summary) + write(t, r, "json"); err != nil || strings.Contains(got, "null") {
				t.Errorf("%v: %s", err, got)
			}
		}
	}
	says(t, write(t, report.Full(empty), "json"), `"scopes": []`, `"excluded": []`, `"failures": []`, `"other_arms": []`)
}

func TestJUnitPassesOnlyWhatMetItsGates(t *testing.T) {
	withdrawn, ungated := admitted(world(t, shipped)), world(t, shipped)
	withdrawn.Standing.Withdrawn = hostile
	ungated.Record.Arms[0].Decisions = nil
	scopeless := dead(t)
	scopeless.Record.Arms = []manifest.ArmResult{{Name: hostile}}
	for name, test := range map[string]struct {
		in   report.Input
		want string
	}{
		"gated":        {world(t, shipped), "error error passed failure"},
		"impaired":     {world(t, experimental), "error error failure failure error"},
		"withdrawn":    {withdrawn, "error error error error"},
		"without gate": {ungated, "skipped skipped skipped"},
		"not measured": {dead(t), "error error"},
		"no scope":     {scopeless, "error"},
	} {
		var suites struct {
			Failures int `xml:"failures,attr"`
			Errors   int `xml:"errors,attr"`
			Cases    []struct {
				Children []struct{ XMLName xml.Name } `xml:",any"`
			} `xml:"testsuite>testcase"`
		}
		if err := xml.Unmarshal([]byte(write(t, report.Full(test.in), "junit")), &suites); err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, c := range suites.Cases {
			got = append(got, strings.Replace(c.Children[0].XMLName.Local, "system-out", "passed", 1))
		}
		if strings.Join(got, " ") != test.want || suites.Failures != strings.Count(test.want, "failure") || suites.Errors != strings.Count(test.want, "error") {
			t.Errorf("%s: got %v with %d failures and %d errors, want %s", name, got, suites.Failures, suites.Errors, test.want)
		}
	}
}

func TestCSVHasARowForEachRate(t *testing.T) {
	in := world(t, shipped)
	got := write(t, report.Full(in), "csv")
	says(t, got, in.Digest.String()+",development,false,current,shipped,true,sql-injection,python,NO-GO,recall,8,17,0,1,0.470588,0.470588,0.261651,0.690368,", ",lower limit >= 70%,true")
	if rows, err := csv.NewReader(strings.NewReader(got)).ReadAll(); err != nil || len(rows) != 1+4*4 {
		t.Errorf("got %d rows: %v", len(rows), err)
	}
}

func TestCSVHoldsNoFormula(t *testing.T) {
	for _, formula := range []string{`=HYPERLINK("x","y")`, "+1", "-1", "@SUM(A1)", "\t=1", " =1", "a\r=1", "a;=1+1;"} {
		for _, separator := range []rune{',', ';', '\t'} { // a spreadsheet splits by its own locale
			reader := csv.NewReader(strings.NewReader(write(t, report.Full(planted(formula)), "csv")))
			reader.Comma, reader.LazyQuotes, reader.FieldsPerRecord = separator, true, -1
			rows, err := reader.ReadAll()
			if err != nil {
				t.Fatal(err)
			}
			for _, row := range rows {
				for _, cell := range row {
					if regexp.MustCompile(`^\s*[-=+@]|\r`).MatchString(cell) {
						t.Errorf("%q gave the cell %q", formula, cell)
					}
				}
			}
		}
	}
}

func TestMarkdownKeepsTextAsText(t *testing.T) {
	render := func(in report.Input) string {
		var out bytes.Buffer
		markdown := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
		if err := markdown.Convert([]byte(write(t, report.Full(in), "markdown")), &out); err != nil {
			t.Fatal(err)
		}
		return out.String()
	}
	// Code spans are how links are defused, so they may differ.
	structure := func(page string) []string {
		return regexp.MustCompile(`<[^>]*>`).FindAllString(strings.NewReplacer("<code>", "", "</code>", "").Replace(page), -1)
	}
	want := structure(render(planted("plain")))
	for _, text := range []string{
		hostile, "a | b", `a \| b`, "# title", "1. item", "12) item", "- item", "> quote", "---", "===", "```", "~~~", "    code", "**b** _i_ ~~s~~", "a_b_c_ _d", "![i](x.png)",
		"www.forge.invalid", "https://forge.invalid/a|b`c", "someone@forge.invalid", "<b>", "&lt;", `end\`, "[ ] task", "[x]: y", "x.y+z@forge.invalid`", "a@b c@d", "[1%, 2%](x)", "[1%, 2%]: x",
	} {
		if diff := cmp.Diff(want, structure(render(planted(text)))); diff != "" {
			t.Errorf("%q changed the page:\n%s", text, diff)
		}
	}
	says(t, render(planted("a_b *c* &lt; [d](e) |")), "<td>a_b *c* &amp;lt; [d](e) |</td>")
}
