package assay

import "github.com/assaybench/assay/internal/report"

// String returns the summary that the command prints at the end of a run: the
// grade, each arm's rates and conclusions, what failed or was left out, and the
// digests. It names cases and reasons; [Engine.Report] has a form to publish.
func (r *Result) String() string { return report.Full(r.reportInput()).String() }

// MarshalJSON returns the document that the command prints under --json, with
// the primary arm at its top level. Lists are never null. The outcome of each
// case is left to [Engine.Report].
func (r *Result) MarshalJSON() ([]byte, error) { return report.Full(r.reportInput()).MarshalJSON() }

func (r *Result) reportInput() report.Input {
	return report.Input{
		Digest: r.Digest, Record: r.Record, Registration: r.Registration,
		Population: r.Population, Receipt: r.Receipt, Standing: r.Standing,
	}
}
