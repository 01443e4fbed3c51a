package assay

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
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
	// Calls are those that the role allows.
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
		calls := map[scoring.Judgment]scoring.Call{}
		for _, judged := range state.Judgments {
			review := judged.Statement.Review
			if judged.Registration == result.Record.Registration.Digest && slices.Contains(arm.Observations, store.Ref[manifest.Observation]{Digest: review.Subject}) {
				subject := *review.Judgment
				subject.Call = ""
				calls[subject] = review.Judgment.Call
			}
		}
		for _, f := range findingsOf(arm) {
			f.Call = cmp.Or(calls[f.Judgment("")], f.Call)
			findings = append(findings, f)
		}
	}
	return findings, nil
}

// idDigits is enough that a detector cannot hide one finding behind the id of another.
const idDigits = 32

func findingsOf(arm manifest.ArmResult) (findings []Finding) {
	for _, score := range arm.Scorecard.Scopes {
		add := func(kind FindingKind, id string, role scoring.Role, groups []scoring.Group) {
			for _, group := range groups {
				f := Finding{Kind: kind, Arm: arm.Name, Case: id, Role: role, Scope: score.Scope, Finding: group.Finding, Rolls: group.Rolls, Call: group.Call}
				f.ID = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q %q %d", f.Arm, id, role, f.Scope, f.Finding.Rule, f.Finding.Path, f.Finding.Line)))[:idDigits]
				for _, call := range []scoring.Call{scoring.Confirm, scoring.Overturn, scoring.Credit, scoring.Real, scoring.Duplicate, scoring.Noise} {
					if f.Judgment(call).Validate() == nil {
						f.Calls = append(f.Calls, call)
					}
				}
				findings = append(findings, f)
			}
		}
		for _, pair := range score.Pairs {
			kind := Hit
			if pair.Miss != "" {
				kind = NearMiss
			}
			add(kind, pair.ID, scoring.Vulnerable, pair.Findings)
			add(RaisedAgain, pair.ID, scoring.Fixed, pair.RaisedAgain)
			add(OnFixed, pair.ID, scoring.Fixed, pair.OnFixed)
		}
		for _, push := range score.Pushes {
			add(FalseAlarm, push.ID, scoring.Ordinary, push.Findings)
		}
	}
	return findings
}
