package main

import (
	"context"
	"strconv"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/manifest"
)

func (a *app) estimate(ctx context.Context, s *session, plan assay.Plan) error {
	estimates, err := s.engine.Estimate(ctx, plan)
	if err != nil {
		return err
	}
	return emit(a, map[string][]assay.Estimate{"estimates": estimates}, func(p page) {
		for _, e := range estimates {
			p.line("%s", e.Arm)
			p.line("  Rolls of cases\t%d, of which %d are answered", e.Rolls, e.Answered)
			if e.Unavailable > 0 {
				p.line("  NOT COUNTED\tthe cases of %s that cannot be read", plain.Count(e.Unavailable, "commit"))
			}
			p.line("  Calls left\t%d, and up to %d on its probe and canaries", e.Calls, e.Checks)
			p.line("  Changed source\t%d bytes", e.SourceBytes)
			if e.DiffBytes > 0 {
				p.line("  Diffs\t%d bytes", e.DiffBytes)
			}
			if e.Cost > 0 {
				p.line("  Cost left\tabout %s, at the mean of the answers so far", costText(e.Cost))
			}
		}
		p.line("No case was run. Retries, the detector's own prompt and other files that it reads come on top.")
	})
}

func costText(cost manifest.Cost) string { return strconv.FormatFloat(float64(cost)/1e6, 'f', -1, 64) }
