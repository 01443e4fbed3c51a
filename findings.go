package assay

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// A FindingKind says what scoring made of a finding.
type FindingKind string

// The kinds of finding: two on a vulnerable case, two on a fixed case, and one on an ordinary push.
const (
	Hit         FindingKind = "hit"
	NearMiss    FindingKind = "near-miss"
	RaisedAgain FindingKind = "raised-again"
	OnFixed     FindingKind = "on-fixed"
	FalseAlarm  FindingKind = "false-alarm"
)

// A Finding is what one arm reported on one case, as a person can judge it.
type Finding struct {
	// ID is the same in every rescoring of a run.
	ID      string          `json:"id"`
	Kind    FindingKind     `json:"kind"`
	Arm     string          `json:"arm"`
	Case    string          `json:"case"`
	Role    scoring.Role    `json:"role"`
	Scope   scoring.Scope   `json:"scope"`
	Finding scoring.Finding `json:"finding"`
	Rolls   int             `json:"rolls"`
	// Call is the latest on record, even if the result was scored before it.
	Call scoring.Call `json:"call,omitempty"`
	// Judge is the principal who signed that call, and Note what they wrote with it.
	Judge string `json:"judge,omitempty"`
	Note  string `json:"note,omitempty"`
	// Calls are those that apply. Confirm is among them only for a finding that matches without any call.
	Calls []scoring.Call `json:"calls"`
}

// Judgment returns a call on the finding, for [Engine.Judge].
func (f Finding) Judgment(call scoring.Call) scoring.Judgment {
	return scoring.Judgment{Case: f.Case, Role: f.Role, Scope: f.Scope, Finding: f.Finding.Key(), Call: call}
}

// Findings lists the hits, near misses, findings on fixed cases and false alarms of every arm of a result.
func (e *Engine) Findings(ctx context.Context, result *Result) ([]Finding, error) {
	state, err := e.ledger.Read(ctx)
	if err != nil {
		return nil, err
	}
	findings := []Finding{}
	for _, arm := range result.Record.Arms {
		if arm.Arm.IsZero() {
			continue // a combination is judged through its contributors
		}
		standing := standingJudgments(state, result.Record.Registration.Digest, arm)
		for _, f := range findingsOf(arm, result.Registration.Method) {
			if review := standing[f.Judgment("")]; review != nil {
				f.Call, f.Judge, f.Note = review.Judgment.Call, review.Reviewer.Principal, review.Note
			}
			findings = append(findings, f)
		}
	}
	return findings, nil
}

// standingJudgments returns the latest review of each of an arm's findings, by its judgment less the call.
func standingJudgments(state *ledger.State, registration digest.Digest, arm manifest.ArmResult) map[scoring.Judgment]*manifest.Review {
	observed := map[digest.Digest]bool{}
	for _, ref := range arm.Observations {
		observed[ref.Digest] = true
	}
	standing := map[scoring.Judgment]*manifest.Review{}
	for _, judged := range state.Judgments {
		review := judged.Statement.Review
		if !observed[review.Subject] {
			continue
		}
		// Runs under one review policy share their judgments.
		if judged.Registration == registration || state.Corrected(registration, *review).Digest == judged.Statement.Digest {
			subject := *review.Judgment
			subject.Call = ""
			standing[subject] = review
		}
	}
	return standing
}

// idDigits is enough that a detector cannot hide one finding behind the id of another.
const idDigits = 32

func findingsOf(arm manifest.ArmResult, method scoring.Method) (findings []Finding) {
	for _, score := range arm.Scorecard.Scopes {
		add := func(kind FindingKind, id string, role scoring.Role, matched bool, groups []scoring.Group) {
			for _, group := range groups {
				f := Finding{Kind: kind, Arm: arm.Name, Case: id, Role: role, Scope: score.Scope, Finding: group.Finding, Rolls: group.Rolls, Call: group.Call}
				f.ID = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q %q %d", f.Arm, id, role, f.Scope, f.Finding.Rule, f.Finding.Path, f.Finding.Line)))[:idDigits]
				if kind == Hit && group.Call == scoring.Overturn {
					f.Kind = NearMiss // though another finding hit
				}
				f.Calls = callsOn(kind, matched, group.Call)
				findings = append(findings, f)
			}
		}
		for _, pair := range score.Pairs {
			// A pair is undecided while a match awaits its judgment, or a roll is missing.
			awaitsJudgment := pair.Miss == "" && method.RequireJudgment && answeredEveryRoll(arm.Work, pair.ID)
			kind := NearMiss
			if pair.Hits > 0 || pair.Miss == "" && method.RequireJudgment {
				kind = Hit
			}
			add(kind, pair.ID, scoring.Vulnerable, pair.Hits > 0 || awaitsJudgment || pair.Miss == scoring.Overturned, pair.Findings)
			add(RaisedAgain, pair.ID, scoring.Fixed, true, pair.RaisedAgain)
			add(OnFixed, pair.ID, scoring.Fixed, false, pair.OnFixed)
		}
		for _, push := range score.Pushes {
			add(FalseAlarm, push.ID, scoring.Ordinary, false, push.Findings)
		}
	}
	return findings
}

func answeredEveryRoll(work manifest.Work, pair string) bool {
	return work.Deferred == 0 && !slices.ContainsFunc(work.Failures, func(f manifest.Failure) bool { return f.ID == pair && f.Role == scoring.Vulnerable })
}

// callsOn returns the calls that do what they say. The call that a finding was scored under can hide whether
// it matches by itself. It is then offered credit and overturn, whose effects do not depend on that.
func callsOn(kind FindingKind, matched bool, scoredUnder scoring.Call) []scoring.Call {
	switch {
	case kind == FalseAlarm:
		return []scoring.Call{scoring.Real, scoring.Duplicate, scoring.Noise}
	case kind == OnFixed && scoredUnder != scoring.Overturn:
		return []scoring.Call{scoring.Credit, scoring.Real, scoring.Duplicate, scoring.Noise}
	case matched && scoredUnder != scoring.Credit:
		return []scoring.Call{scoring.Confirm, scoring.Overturn}
	}
	return []scoring.Call{scoring.Credit, scoring.Overturn}
}
