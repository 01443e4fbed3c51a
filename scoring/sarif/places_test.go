package sarif_test

import (
	"fmt"
	"testing"

	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/scoring/sarif"
)

func physical(uri string, line int) string {
	return fmt.Sprintf(`{"physicalLocation":{"artifactLocation":{"uri":%q},"region":{"startLine":%d}}}`, uri, line)
}

func TestEveryLocationAndStepIsKept(t *testing.T) {
	log := read(t, workspace(t), `"threadFlowLocations":[{"location":`+physical("shared.py", 4)+`}]`, results(object(
		`"locations":[`+physical("/usr/lib/x.py", 1)+","+physical("a.py", 3)+","+physical("b.py", 15)+","+physical("a.py", 3)+`]`,
		`"relatedLocations":[`+physical("related.py", 2)+`]`,
		`"codeFlows":[{"threadFlows":[{"locations":[{"location":`+physical("form.py", 9)+`},{"index":0},{"location":`+physical("b.py", 15)+`},{}]}]}]`,
	), object(inA, `"codeFlows":"none"`)))
	equal(t, "findings", "a.py:3 pkg/a.py:7", places(log))
	equal(t, "further places", []scoring.Location{
		{Path: "b.py", Line: 15}, {Path: "form.py", Line: 9, Flow: true}, {Path: "shared.py", Line: 4, Flow: true},
	}, log.Findings[0].Also)
}

func TestArtifactsThatAreOnlyCited(t *testing.T) {
	const listed = `"artifacts":[{"location":{"uri":"b.py"}}]`
	inB := physical("b.py", 1)
	for name, tc := range map[string]struct {
		run   string
		cited bool
	}{
		"not at all":      {listed + "," + results(object(inA)), false},
		"by a flow":       {listed + "," + results(object(inA, `"codeFlows":[{"threadFlows":[{"locations":[{"location":`+inB+`}]}]}]`)), true},
		"as related":      {listed + "," + results(object(inA, `"relatedLocations":[{"physicalLocation":{"artifactLocation":{"index":0}}}]`)), true},
		"by a stack":      {listed + "," + results(object(inA, `"stacks":[{"frames":[{"location":`+inB+`}]}]`)), true},
		"by a fix":        {listed + "," + results(object(inA, `"fixes":[{"artifactChanges":[{"artifactLocation":{"uri":"b.py"}}]}]`)), true},
		"by what is gone": {listed + "," + results(object(`"baselineState":"absent","locations":[`+inB+`]`)), true},
		"by a warning":    {listed + "," + results() + `,"invocations":[{"toolExecutionNotifications":[{"locations":[` + inB + `]}]}]`, true},
		"by its role":     {`"artifacts":[{"location":"b.py","roles":["tracedFile"]}],` + results(), true},
		"and as a target": {`"artifacts":[{"location":{"uri":"b.py"},"roles":["analysisTarget"]}],` + results(`{"locations":[`+inB+`]}`), false},
	} {
		log := read(t, ".", tc.run)
		equal(t, name, []string{"b.py"}, log.Artifacts)
		equal(t, name, tc.cited, len(log.Cited) == 1)
	}
}

func TestAFailureInOneLanguageSparesTheOthers(t *testing.T) {
	for language, want := range map[string]string{
		"HTML": "a.html", ".html": "a.html", "Python": "a.py bin/run", "TypeScript": "a.js bin/run", ".jsx": "a.js bin/run", "": "a.py a.js a.html bin/run",
	} {
		log, doubted := read(t, ".", results(), `"properties":{"coverage":[{"type":"FAILED_PARSING","files":1,"lang":"`+language+`"}]}`), []string{}
		for _, file := range []string{"a.py", "a.js", "a.html", "bin/run"} {
			if !log.CompleteFor(file) {
				doubted = append(doubted, file)
			}
		}
		equal(t, language, "["+want+"] false", fmt.Sprint(doubted, log.Complete))
	}
}

func TestAToolMayGiveItsOwnVersion(t *testing.T) {
	for _, tc := range []struct{ tool, version, want string }{
		{"ast-grep", "0.41.0", "0.41.0"}, {"ast-grep", "1.0.0", "1.0.0"}, {"other", "3.14.2", "3.14.2"}, {"other", "2.0.0", ""}, {"", "0.4", ""},
	} {
		log, err := sarif.Read(fmt.Appendf(nil, `{"version":%q,"runs":[{"tool":{"driver":{"name":%q}},%s}]}`, tc.version, tc.tool, results(object(inA))), ".")
		if log.Version != tc.want || (err == nil) != (len(log.Findings) == 1) || (err == nil) != (tc.want != "") {
			t.Errorf("%v: got %+v, %v", tc, log, err)
		}
	}
}
