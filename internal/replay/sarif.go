package replay

import (
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring/sarif"
)

// modelStatus is the exit status by which a command says that its model failed: EX_UNAVAILABLE of sysexits.h.
const modelStatus = 69

func readSARIF(output []byte, root string) (Report, failure) {
	log, err := sarif.Read(output, root)
	if err != nil {
		return Report{}, broken("its report cannot be read: %v", err)
	}
	report := Report{
		Findings: log.Findings, Read: log.Artifacts, Skipped: map[string]string{},
		Stages: log.Stages, Unparsed: log.Unparsed, Cost: manifest.Cost(log.Cost),
	}
	for _, problem := range log.Problems {
		if problem.Path == "" {
			return report, broken("its report says that it did not finish: %s", problem.Message)
		}
		if _, known := report.Skipped[problem.Path]; !known {
			report.Skipped[problem.Path] = problem.Message
		}
	}
	return report, failure{}
}
