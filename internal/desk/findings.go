package desk

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/custody"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// RetiresBaseline is what a person must be told before calling a finding on an ordinary push real.
const RetiresBaseline = "Calling a finding on an ordinary push real retires every baseline of this population, and cannot be undone. " +
	"Its results stay on record, but can no longer be cited."

// idDigits is enough that a detector cannot hide one finding behind the id of another.
const idDigits = 32

// A Kind says why a finding is put before a judge.
type Kind string

// The kinds of finding.
const (
	Hit         Kind = "hit"
	NearMiss    Kind = "near-miss"
	RaisedAgain Kind = "raised-again"
	OnFixed     Kind = "on-fixed"
	FalseAlarm  Kind = "false-alarm"
)

// A Finding is one that a person can judge.
type Finding struct {
	// ID is the same in every rescoring of a run.
	ID      string          `json:"id"`
	Kind    Kind            `json:"kind"`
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

func (f Finding) judgment(call scoring.Call) scoring.Judgment {
	return scoring.Judgment{Case: f.Case, Role: f.Role, Scope: f.Scope, Finding: f.Finding.Key(), Call: call}
}

func (f Finding) retires(call scoring.Call) bool {
	return f.Role == scoring.Ordinary && call == scoring.Real
}

// A Docket is a result opened for judging.
type Docket struct {
	Engine  *assay.Engine
	Store   *store.Store
	Mirrors population.Mirrors
	Result  *assay.Result
}

// Findings lists the hits, near misses, findings on fixed cases and false alarms of every arm.
func (d Docket) Findings(ctx context.Context) ([]Finding, error) {
	state, err := custody.NewLedger(d.Store).Read(ctx)
	if err != nil {
		return nil, err
	}
	findings := []Finding{}
	for _, arm := range d.Result.Record.Arms {
		if arm.Arm.IsZero() {
			continue // a combination is judged through its contributors
		}
		calls := d.callsOn(arm, state)
		for _, f := range findingsOf(arm) {
			f.Call = cmp.Or(calls[f.judgment("")], f.Call)
			findings = append(findings, f)
		}
	}
	return findings, nil
}

func (d Docket) callsOn(arm manifest.ArmResult, state *custody.State) map[scoring.Judgment]scoring.Call {
	calls := map[scoring.Judgment]scoring.Call{}
	for _, judged := range state.Judgments {
		review := judged.Statement.Review
		if judged.Registration == d.Result.Record.Registration.Digest && slices.Contains(arm.Observations, store.Ref[manifest.Observation]{Digest: review.Subject}) {
			subject := *review.Judgment
			subject.Call = ""
			calls[subject] = review.Judgment.Call
		}
	}
	return calls
}

func findingsOf(arm manifest.ArmResult) (findings []Finding) {
	for _, score := range arm.Scorecard.Scopes {
		add := func(kind Kind, id string, role scoring.Role, groups []scoring.Group) {
			for _, group := range groups {
				f := Finding{Kind: kind, Arm: arm.Name, Case: id, Role: role, Scope: score.Scope, Finding: group.Finding, Rolls: group.Rolls, Call: group.Call}
				f.ID = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q %q %d", f.Arm, id, role, f.Scope, f.Finding.Rule, f.Finding.Path, f.Finding.Line)))[:idDigits]
				for _, call := range []scoring.Call{scoring.Confirm, scoring.Overturn, scoring.Credit, scoring.Real, scoring.Duplicate, scoring.Noise} {
					if f.judgment(call).Validate() == nil {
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

// Finding returns the only finding whose id starts so.
func (d Docket) Finding(ctx context.Context, id string) (Finding, error) {
	findings, err := d.Findings(ctx)
	if err != nil {
		return Finding{}, err
	}
	const shortest = 6
	findings = slices.DeleteFunc(findings, func(f Finding) bool { return !strings.HasPrefix(f.ID, strings.ToLower(id)) })
	if len(findings) != 1 || len(id) < shortest {
		return Finding{}, fmt.Errorf("%q does not name one finding; give %d or more digits of an id that assay review findings --json lists", id, shortest)
	}
	return findings[0], nil
}

// ErrRetires is the refusal of a call that would retire a baseline unawares.
var ErrRetires = errors.New("this call retires the baseline")

// Judge signs a call. One that retires the baseline needs mayRetire.
func (d Docket) Judge(ctx context.Context, key ssh.Signer, f Finding, call scoring.Call, note string, mayRetire bool) error {
	if !slices.Contains(f.Calls, call) {
		return fmt.Errorf("a finding on the %s case takes one of the calls %s, not %q", f.Role, join(f.Calls, ", "), call)
	}
	if f.retires(call) && !mayRetire {
		return ErrRetires
	}
	return d.Engine.Judge(ctx, d.Result, f.Arm, key, f.judgment(call), note)
}

// Reviewer returns the person who owns key, or says why their calls would be refused.
func (d Docket) Reviewer(ctx context.Context, key ssh.PublicKey) (manifest.Person, error) {
	state, err := custody.NewLedger(d.Store).Read(ctx)
	if err != nil {
		return manifest.Person{}, err
	}
	_, c, err := state.Baseline(d.Result.Record.Registration.Digest)
	if err != nil {
		return manifest.Person{}, err
	}
	return c.Reviewer(key)
}

// FindPush returns the ordinary push with this id, or the only one whose commit starts so.
func FindPush(draw manifest.Population, id string) (manifest.Ordinary, error) {
	const shortestCommit = 7
	var matches []manifest.Ordinary
	for _, push := range draw.Ordinary {
		if push.ID() == id || len(id) >= shortestCommit && strings.HasPrefix(string(push.Commit), strings.ToLower(id)) {
			matches = append(matches, push)
		}
	}
	if len(matches) != 1 {
		return manifest.Ordinary{}, fmt.Errorf("%d pushes of the draw match %q; assay review pushes lists their ids", len(matches), id)
	}
	return matches[0], nil
}
