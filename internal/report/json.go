package report

import (
	"bytes"
	"encoding/json"
	"time"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// document is the JSON form. The primary arm is at the top level. A list is
// never null, and one that a shareable report withholds is absent, not empty.
type document struct {
	Grade        Term   `json:"grade"`
	Synthetic    bool   `json:"synthetic"`
	Shareable    bool   `json:"shareable"`
	Result       Digest `json:"result"`
	Population   Digest `json:"population"`
	Registration Digest `json:"registration"`
	Freeze       Digest `json:"freeze,omitzero"`
	Manifest     Digest `json:"manifest,omitzero"`
	armDocument
	Suite     *suiteDocument       `json:"suite,omitempty"`
	Excluded  []manifest.Exclusion `json:"excluded,omitzero"`
	OtherArms []armDocument        `json:"other_arms"`
	Standing  standingDocument     `json:"standing"`
	Earlier   []attemptDocument    `json:"earlier_attempts"`
	Method    Method               `json:"method"`
	Cases     Funnel               `json:"cases"`
	// Funnel is absent if the sourcing is sealed.
	Funnel         *funnelDocument        `json:"funnel,omitempty"`
	ShortHistories []shortHistoryDocument `json:"short_histories"`
	Notes          []string               `json:"notes"`
	Run            *runDocument           `json:"run,omitempty"`
	Baseline       *checkDocument         `json:"baseline,omitempty"`
	Standings      *standingsDocument     `json:"standings,omitempty"`
	// Limitations are in the report, and not in the summary of a run.
	Limitations []string `json:"limitations,omitempty"`
}

type armDocument struct {
	Arm           string          `json:"arm"`
	Version       string          `json:"version,omitempty"`
	Model         string          `json:"model,omitempty"`
	Identity      Digest          `json:"identity,omitzero"`
	Program       Digest          `json:"program,omitzero"`
	Configuration Digest          `json:"configuration,omitzero"`
	Combines      string          `json:"combines,omitempty"`
	Scopes        []scopeDocument `json:"scopes"`
	// Overall, Controls and Against are absent under rules 1.
	Overall   scoring.Rates `json:"overall,omitzero"`
	Controls  []Control     `json:"controls,omitempty"`
	Against   *contest      `json:"against_controls,omitempty"`
	Completed int           `json:"completed"`
	// Reused is in the summary of a run, for its primary arm.
	Reused     *int               `json:"reused,omitempty"`
	Failed     int                `json:"failed"`
	Unlisted   int                `json:"unlisted_findings,omitempty"`
	Deferred   int                `json:"deferred"`
	Failures   []manifest.Failure `json:"failures,omitzero"`
	Retried    []manifest.Attempt `json:"retried,omitzero"`
	Work       Work               `json:"work"`
	CostPerHit int64              `json:"cost_per_hit_millionths,omitempty"`
	Coverage   scoring.Coverage   `json:"coverage"`
}

type scopeDocument struct {
	scoring.Scope
	Status string `json:"status"`
	Score
	Gates   []Gate                `json:"gates"`
	Reasons []string              `json:"reasons"`
	Pairs   []scoring.PairOutcome `json:"pairs,omitzero"`
	Pushes  []scoring.PushOutcome `json:"pushes,omitzero"`
}

type standingDocument struct {
	Current         bool   `json:"current"`
	Withdrawn       string `json:"withdrawn,omitempty"`
	Retired         string `json:"retired,omitempty"`
	Superseded      Digest `json:"superseded,omitzero"`
	Release         Digest `json:"release,omitzero"`
	ReleaseReviewed bool   `json:"release_reviewed"`
}

type attemptDocument struct {
	Attempt
	Population string                     `json:"population,omitempty"`
	Statuses   map[string]manifest.Status `json:"statuses,omitempty"`
}

type runDocument struct {
	Started     string `json:"started"`
	Finished    string `json:"finished"`
	Assay       string `json:"assay"`
	Environment string `json:"environment"`
}

// MarshalJSON returns the summary of a run: the JSON report without its cases.
func (r Report) MarshalJSON() ([]byte, error) { return json.Marshal(r.document(false)) }

func (r Report) writeJSON(w *bytes.Buffer) error {
	d := r.document(true)
	d.Limitations = r.limitations()
	if run := r.summary.Run; run != nil {
		assay, environment := r.software()
		d.Run = &runDocument{timeText(time.RFC3339, run.Started), timeText(time.RFC3339, run.Finished), assay, environment}
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(d)
}

func list[T any](items []T) []T { return append([]T{}, items...) }

func (r Report) document(withCases bool) document {
	s := r.summary
	d := document{
		Grade: s.Grade, Synthetic: s.Synthetic, Shareable: r.private == nil,
		Result: s.Result, Population: s.Population, Registration: s.Registration, Freeze: s.Freeze, Manifest: s.Manifest,
		armDocument: armDocument{Scopes: []scopeDocument{}}, OtherArms: []armDocument{}, Earlier: []attemptDocument{},
		Standing: r.standingDocument(), Method: s.Method, Cases: s.Funnel,
		Funnel: r.funnelDocument(), ShortHistories: r.shortHistoryDocuments(), Notes: r.notes(), Suite: r.suiteDocument(),
	}
	for i := range s.Arms {
		if arm := r.armDocument(i, withCases); i == 0 {
			d.armDocument = arm
		} else {
			d.OtherArms = append(d.OtherArms, arm)
		}
	}
	for i, attempt := range s.Earlier {
		earlier := attemptDocument{Attempt: attempt}
		if r.private != nil {
			earlier.Population, earlier.Statuses = r.private.Record.Earlier[i].Population, r.private.Record.Earlier[i].Statuses
		}
		d.Earlier = append(d.Earlier, earlier)
	}
	if r.private != nil {
		d.Excluded, d.Baseline = list(r.private.Population.Excluded), newCheckDocument(r.private.Check)
		d.Standings = newStandingsDocument(r.private.Standings)
	}
	return d
}

func (r Report) standingDocument() standingDocument {
	s := r.summary.Standing
	d := standingDocument{Current: s.lapse() == "", Superseded: s.Superseded, Release: s.Release, ReleaseReviewed: s.ReleaseReviewed}
	if s.Withdrawn {
		d.Withdrawn = withheld
	}
	if s.Retired {
		d.Retired = withheld
	}
	if r.private != nil {
		d.Withdrawn, d.Retired = r.private.Standing.Withdrawn, r.private.Standing.Retired
	}
	return d
}

func (r Report) armDocument(i int, withCases bool) armDocument {
	arm, name := r.summary.Arms[i], r.names.arms[i]
	d := armDocument{
		Arm: r.armName(i), Version: name.version, Model: name.model,
		Identity: arm.Identity, Program: arm.Program, Configuration: arm.Configuration,
		Scopes: []scopeDocument{}, Completed: arm.Work.Completed, Failed: total(arm.Work.Failed), Deferred: arm.Work.Deferred,
		Work: arm.Work, CostPerHit: arm.costPerHit(), Coverage: arm.Coverage, Overall: arm.Overall, Controls: arm.Controls,
	}
	if len(arm.Controls) > 0 {
		d.Against = new(arm.contest())
	}
	if arm.Combines != noTerm {
		d.Combines = r.combination(arm)
	}
	for _, s := range arm.Scores {
		scope := scopeDocument{
			Scope: r.scope(s.Scope), Status: r.status(s), Score: s,
			Gates: r.summary.Scopes[s.Scope].Gates, Reasons: r.reasons(i, s),
		}
		if withCases && r.private != nil {
			scored, _ := r.private.Record.Arms[i].Scorecard.Scope(scope.Scope)
			scope.Pairs, scope.Pushes = list(scored.Pairs), list(scored.Pushes)
		}
		d.Scopes = append(d.Scopes, scope)
	}
	if r.private != nil {
		result := r.private.Record.Arms[i]
		d.Failures, d.Retried = list(result.Work.Failures), list(r.private.Receipt.Efforts[result.Name].Retried)
		if d.Unlisted = result.Scorecard.Unlisted; i == 0 && !withCases {
			d.Reused = &r.private.Reused
		}
	}
	return d
}
