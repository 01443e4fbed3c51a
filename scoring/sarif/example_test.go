package sarif_test

import (
	"fmt"
	"log"

	"github.com/assaybench/assay/scoring/sarif"
)

func ExampleRead() {
	const output = `{"version": "2.1.0", "runs": [{
	  "tool": {"driver": {"name": "scanner", "rules": [{"id": "shell", "properties": {"tags": ["external/cwe/cwe-078"]}}]}},
	  "results": [{"ruleId": "shell", "locations": [{"physicalLocation":
	    {"artifactLocation": {"uri": "./app.py"}, "region": {"startLine": 7}}}]}],
	  "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": [{"level": "error",
	    "message": {"text": "cannot parse"}, "locations": [{"physicalLocation": {"artifactLocation": {"uri": "old.py"}}}]}]}]
	}]}`
	scan, err := sarif.Read([]byte(output), ".")
	if err != nil {
		log.Fatal(err)
	}
	for _, finding := range scan.Findings {
		fmt.Println(finding.Path, finding.Line, finding.CWEs)
	}
	fmt.Println(scan.Problems, scan.Complete, scan.CompleteFor("app.py"))
	// Output:
	// app.py 7 [78]
	// [old.py: cannot parse] false true
}
