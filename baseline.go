package assay

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/internal/outcomes"
	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/internal/report"
	"github.com/assaybench/assay/manifest"
)

// ErrWorse reports that a detector got worse than its baseline.
var ErrWorse = errors.New("the detector is worse than its baseline")

// A Baseline names a file from [Result.SaveBaseline], and says how much worse a detector may get.
type Baseline struct {
	File string
	// LostHits is how many fixes that were hit may be missed, and NewAlarms how many false alarms may be added.
	// For a detector with rolls, a change must also be too large for chance, by the paired test.
	LostHits, NewAlarms int
	// Saving says that the run is for [Result.SaveBaseline], and needs no File. Like a check, it then
	// takes no stored answers of a detector that could have changed since, unless [Plan.Trial] names them.
	Saving bool
}

func (plan Plan) checkBaseline() error {
	switch b := plan.Baseline; {
	case b == Baseline{}:
		return nil
	case len(plan.Arms) > 1 && plan.Primary == "":
		return errors.New("a baseline holds one arm; run each arm apart, with a file of its own")
	case b == Baseline{Saving: true}:
		return nil
	case b.File == "" || b.LostHits < 0 || b.NewAlarms < 0:
		return errors.New("a tolerance is 0 or more, and needs a baseline file")
	}
	_, err := outcomes.Read(plan.Baseline.File)
	return err
}

// pinBaseline refuses a baseline that the run could not be checked against, before any case is run.
func (p *pinned) pinBaseline(plan Plan) error {
	p.distrustStoredAnswers(plan)
	b := plan.Baseline
	if b.File == "" {
		return nil
	}
	if p.registration.Grade == manifest.Admission {
		return ledger.Refuse("an admission is judged by its registered thresholds; leave out the baseline")
	}
	sheet, err := outcomes.Read(b.File)
	if err != nil {
		return err
	}
	if err = sheet.Fits(p.method()); err == nil && p.registration.Suite != nil {
		err = sheet.FitsCases(p.cases)
	}
	if err != nil {
		return fmt.Errorf("the baseline %s: %w", b.File, err)
	}
	p.baseline = &pinnedBaseline{b, sheet}
	return nil
}

func (p *pinned) method() outcomes.Method {
	method := outcomes.MethodOf(p.registration)
	method.Sample = p.sample
	return method
}

// distrustStoredAnswers gives a run for a baseline a trial of its own, if the store could hold an earlier detector's answers.
func (p *pinned) distrustStoredAnswers(plan Plan) {
	forBaseline := plan.Baseline.File != "" || plan.Baseline.Saving && plan.Trial == ""
	if forBaseline && p.registration.Grade != manifest.Admission && slices.ContainsFunc(p.arms, (*replay.Arm).CanChangeUnseen) {
		p.registration.Trial = "baseline " + rand.Text()
	}
}

type pinnedBaseline struct {
	Baseline
	sheet outcomes.Sheet
}

// gate gives the result of a run its own baseline, and checks that against the plan's, if it has one.
func (p *pinned) gate(r *Result) error {
	r.saved = new(r.unjudged[r.Primary().Name])
	r.saved.Method = p.method()
	b := p.baseline
	if b == nil {
		return nil
	}
	check, err := b.sheet.Check(*r.saved, outcomes.Tolerance{LostHits: b.LostHits, NewAlarms: b.NewAlarms})
	if err != nil {
		return fmt.Errorf("the baseline %s: %w", b.File, err)
	}
	r.check = &check
	return nil
}

// SaveBaseline writes what the primary arm did on each case to a small file, for [Plan.Baseline].
// It counts no judgment, and replaces no other kind of file. The result must be one that a run returned.
func (r *Result) SaveBaseline(file string) error {
	if r.saved == nil {
		return fmt.Errorf("%s was not written, since a stored result does not say all that a baseline needs; run its plan with Baseline.Saving", file)
	}
	if left := r.Primary().Work.Deferred; left > 0 {
		return fmt.Errorf("%w: %s was not written, since %d rolls were never tried; run again with a larger budget", ErrInstrument, file, left)
	}
	err := r.saved.Write(file)
	if errors.Is(err, outcomes.ErrNothingKnown) {
		return fmt.Errorf("%w: %w", cmp.Or(r.impairment(), ErrInsufficient), err)
	}
	return err
}

func (r *Result) impairment() error {
	if r.Primary().Work.Impaired() {
		return ErrInstrument
	}
	return nil
}

// CheckBaseline returns nil if the run that gave this result had a [Plan.Baseline], and passed it. The error
// names the cases. It wraps [ErrWorse], or [ErrInstrument] if cases that did not complete leave that open.
func (r *Result) CheckBaseline() error {
	switch {
	case r.check == nil:
		return errors.New("nothing was checked; set Plan.Baseline for the run")
	case r.check.Verdict == outcomes.Worse:
		return fmt.Errorf("%w\n%s", ErrWorse, report.CheckText(*r.check))
	case r.check.Verdict == outcomes.Undecided:
		return fmt.Errorf("%w: the baseline could not be checked\n%s", ErrInstrument, r) // The summary says why cases failed.
	}
	return nil
}

// BaselineSummary returns the outcome of [Result.CheckBaseline] in Markdown, for the summary of a CI job.
// It is empty if the run had no baseline.
func (r *Result) BaselineSummary() string {
	if r.check == nil {
		return ""
	}
	return report.CheckMarkdown(*r.check)
}
