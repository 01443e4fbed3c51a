package report

import (
	"fmt"
	"strings"

	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

const notGated = "not-gated"

// lapse says why the result is no longer current. It is empty for one that is.
func (s Standing) lapse() string {
	switch {
	case s.Withdrawn:
		return "withdrawn"
	case s.Retired:
		return "retired"
	case !s.Superseded.IsZero():
		return "superseded"
	}
	return ""
}

// status is what a scope may be cited for today. A lapse replaces the recorded
// conclusion, so that nothing that looks for GO finds a stale one (RES-5).
func (r Report) status(s Score) string {
	if lapse := r.summary.Standing.lapse(); lapse != "" {
		return lapse
	}
	if s.Status == noTerm {
		return notGated
	}
	return s.Status.String()
}

func (r Report) statusCell(s Score) cell {
	status := r.status(s)
	tones := map[manifest.Status]tone{manifest.Go: good, manifest.GatesMet: good, manifest.NoGo: bad, manifest.Insufficient: caution}
	c := cell{Text: status, Style: badge, Tone: tones[manifest.Status(status)]}
	if r.summary.Standing.lapse() != "" && s.Status != noTerm {
		c.Notes = append(c.Notes, "was "+s.Status.String())
	}
	if len(s.FailedGates) > 0 {
		c.Notes = append(c.Notes, "failed gates: "+joinEach(s.FailedGates, ", ", Term.String))
	}
	return c
}

func (r Report) statusText(s Score) string { return r.statusCell(s).inline("; ") }

// reasons explain a conclusion. The recorded ones are text, so a shareable
// report works them out again from the counts.
func (r Report) reasons(arm int, s Score) []string {
	if r.private != nil {
		return append([]string{}, decisionFor(r.private.Record.Arms[arm], r.scope(s.Scope)).Verdict.Reasons...)
	}
	scope, reasons := r.summary.Scopes[s.Scope], []string{}
	bar := scoring.Bar{Scope: r.scope(s.Scope), MinPairs: scope.MinPairs, MinPushes: scope.MinPushes, MaxWidth: scope.MaxWidth}
	for _, gate := range scope.Gates {
		bar.Gates = append(bar.Gates, gate.gate())
	}
	switch s.Status {
	case termOf(manifest.NoGo):
		for _, gate := range bar.Gates {
			if rate := s.Rate(gate.Measure); !gate.Passes(rate) {
				reasons = append(reasons, fmt.Sprintf("%s is not met by %s", gate, rate))
			}
		}
	case termOf(manifest.Insufficient):
		reasons = append(reasons, bar.Feasibility(scope.Pairs, scope.Pushes).Reasons...)
		if r.summary.Pilot && r.summary.Grade == termOf(manifest.Admission) {
			reasons = append(reasons, "the population is only a pilot")
		}
	}
	return reasons
}

// notices are what a reader must know before any figure.
func (r Report) notices() []block {
	s := r.summary
	var why manifest.Standing
	if r.private != nil {
		why = r.private.Standing
	}
	var out []block
	lapsed := func(label, text, reason string) {
		if reason != "" {
			text += " Reason: " + clip(reason)
		}
		out = append(out, notice{label, text, bad})
	}
	if s.Standing.Withdrawn {
		lapsed("Withdrawn", "The population was withdrawn. This result is not current evidence.", why.Withdrawn)
	}
	if s.Standing.Retired {
		lapsed("Retired", "The baseline was retired. This result is not current evidence.", why.Retired)
	}
	if !s.Standing.Superseded.IsZero() {
		lapsed("Superseded", "This result is not current evidence. Later judgments gave "+s.Standing.Superseded.String(), "")
	}
	if s.Synthetic {
		out = append(out, notice{"Synthetic", "The cases or their reviews were made up. They are no evidence, and give no GO.", caution})
	}
	out = append(out, notice{s.Grade.String(), meaning(gradeMeanings, s.Grade), neutral})
	if s.Pilot && s.Grade != termOf(manifest.Draft) {
		out = append(out, notice{"Pilot", "A full population has 40 fixes, two families and each ecosystem that its policy names. This one falls short.", caution})
	}
	return append(out, r.impairment()...)
}

func (r Report) impairment() []block {
	var losses []string
	for i, arm := range r.summary.Arms {
		unit := "roll"
		if arm.Rolls <= 1 {
			unit = "case"
		}
		if lost := total(arm.Work.Failed) + arm.Work.Deferred; lost > 0 {
			losses = append(losses, fmt.Sprintf("%s did not complete %d of %s", r.armName(i), lost, plain.Count(lost+arm.Work.Completed, unit)))
		}
	}
	if len(losses) == 0 {
		return nil
	}
	return []block{notice{"Impaired", strings.Join(losses, "; ") + ". They widen the rates into bounds and never count as clean.", bad}}
}

func (r Report) matchingRule() string {
	m := r.summary.Method
	rule := fmt.Sprintf("%s: a finding counts if it %s. A hit is one of the right family inside a labelled site",
		m.Attribution, meaning(attributionMeanings, m.Attribution))
	if m.RequireJudgment {
		rule += ", confirmed by a judgment."
	} else {
		rule += ", by location only unless judged."
	}
	return strings.TrimSpace(rule + " " + meaning(matchMeanings, m.Match))
}

func (r Report) eligibility(s Score) string {
	switch {
	case s.MayBlock:
		return "may advise and block"
	case s.MayAdvise:
		return "may advise; blocking needs a proof for every hit"
	case s.Status == termOf(manifest.Go) && r.summary.Standing.lapse() == "" && !r.summary.Standing.ReleaseReviewed:
		return "not eligible until the release is reviewed"
	}
	return "not eligible"
}

func (r Report) verifyCommand() command { return command("assay verify " + r.summary.Result.String()) }
