package report

import (
	"fmt"

	"github.com/assaybench/assay/internal/plain"
)

// unclassified warns of each arm that reported findings and none of a family. Its rates
// are all zero, most often because its rules carry no CWE, and read as if it had found nothing.
func (r Report) unclassified() []block {
	var out []block
	for i, arm := range r.summary.Arms {
		if c := arm.Coverage; arm.Combines == noTerm && c.Findings > 0 && c.Unmapped == c.Findings {
			out = append(out, notice{"No family", fmt.Sprintf(
				"%s reported %s and none has a family, so none counts toward any rate. If its rules carry no CWE, use a preset, or give their families under [rules] in an arm file.",
				r.armName(i), plain.Count(c.Findings, "finding")), caution})
		}
	}
	return out
}
