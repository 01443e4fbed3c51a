package main

import (
	"fmt"
	"slices"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/manifest"
)

// printResult prints a result, and returns the exit status that goes with it.
func (a *app) printResult(result *assay.Result) error {
	a.progress.clear()
	a.printed = true
	var err error
	if a.json {
		err = writeJSON(a.stdout, result)
	} else {
		_, err = fmt.Fprint(a.stdout, result)
	}
	if code := resultStatus(result); err == nil && code != exitDone {
		return code
	}
	return err
}

func resultStatus(result *assay.Result) exitCode {
	decisions := result.Primary().Decisions
	some := func(status manifest.Status) bool {
		return slices.ContainsFunc(decisions, func(d manifest.Decision) bool { return d.Status == status })
	}
	admission := result.Record.Grade == manifest.Admission
	switch {
	// A gate that passed took every unknown roll as a miss, so a GO stands whatever else failed.
	case some(manifest.Go) && !some(manifest.NoGo) && !some(manifest.Insufficient) && result.Standing.Current():
		return exitDone
	case slices.ContainsFunc(result.Record.Arms, func(arm manifest.ArmResult) bool { return arm.Work.Impaired() }):
		return exitImpaired
	case some(manifest.NoGo):
		return exitFailed
	// To a script, 0 from an admission means GO, which synthetic evidence must never give.
	case some(manifest.Insufficient) || admission || len(result.Scopes()) == 0:
		return exitInsufficient
	}
	return exitDone
}
