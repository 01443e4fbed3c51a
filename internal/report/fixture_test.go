package report_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/report"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

var (
	traversal = scoring.Scope{Family: "path-traversal", Ecosystem: scoring.Python}
	injection = scoring.Scope{Family: "sql-injection", Ecosystem: scoring.Python}
	xss       = scoring.Scope{Family: "xss", Ecosystem: scoring.JavaScript}
	redos     = scoring.Scope{Family: "redos", Ecosystem: scoring.JavaScript}

	families = scoring.DefaultVocabulary().Families
	site     = scoring.Site{Path: "app/views.py", Function: "serve", StartLine: 10, EndLine: 20}
)

func ref[T store.Object](name string) store.Ref[T] {
	return store.Ref[T]{Digest: digest.FromString(name)}
}

// A detector says what it finds in pair or push number i.
type detector struct {
	name   string
	rolls  int
	cutoff scoring.Date
	finds  func(scope scoring.Scope, i, roll int) bool
	alarms func(i int) bool
	fails  func(i int) bool
	// alarmIn gives the family of a false alarm, if that is not path traversal.
	alarmIn func(i int) scoring.Family
}

var (
	shipped = detector{
		name: "shipped", rolls: 1,
		finds:  func(scope scoring.Scope, i, _ int) bool { return scope == traversal && i != 0 || i%2 == 1 },
		alarms: func(i int) bool { return i%50 == 0 },
		fails:  func(int) bool { return false },
	}
	experimental = detector{
		name: "experimental", rolls: 3, cutoff: "2024-06-30",
		finds:  func(_ scoring.Scope, i, roll int) bool { return i < 10 || roll > 0 },
		alarms: func(i int) bool { return i%25 == 3 },
		fails:  func(i int) bool { return i%100 == 7 },
	}
)

// world has 24, 17 and 2 pairs in three scopes, 200 pushes in each ecosystem,
// and a fourth scope that is registered and has no pair.
func world(t testing.TB, detectors ...detector) report.Input {
	t.Helper()
	return worldOf(t, population(), detectors...)
}

func worldOf(t testing.TB, cases manifest.Population, detectors ...detector) report.Input {
	t.Helper()
	in := report.Input{
		Digest: digest.FromString("result of " + detectors[0].name),
		Record: manifest.Result{
			Registration: ref[manifest.Registration]("registration"), Population: ref[manifest.Population]("population"),
			Freeze: ref[manifest.Freeze]("freeze"), Grade: manifest.Development,
		},
		Registration: manifest.Registration{Replay: manifest.ReplayPolicy{Rolls: 1, Attempts: 3, TimeoutSeconds: 120}},
		Population:   cases,
		Receipt: manifest.Receipt{
			Result: ref[manifest.Result]("result"), Started: "2026-03-01T10:00:00Z", Finished: "2026-03-01T10:04:00Z",
			Assay: "v1.2.3", Environment: "go1.26.8 linux/amd64", Efforts: map[string]manifest.Effort{},
		},
		Identities: map[string]manifest.Arm{},
		Sourcing:   &manifest.Sourcing{Policy: manifest.DrawPolicy{Seed: "seed"}, Candidates: make([]store.Ref[manifest.Candidate], 45)},
	}
	for i, positive := range in.Population.Positives {
		in.Population.Positives[i].Advisories = []string{positive.ID}
		in.Sourcing.Advisories = append(in.Sourcing.Advisories, manifest.Advisory{ID: positive.ID})
	}
	for _, excluded := range in.Population.Excluded {
		in.Sourcing.Advisories = append(in.Sourcing.Advisories, manifest.Advisory{ID: excluded.ID})
	}
	for _, scope := range []scoring.Scope{traversal, injection, xss, redos} {
		in.Registration.Bars = append(in.Registration.Bars, scoring.Bar{Scope: scope, Gates: []scoring.Gate{
			{Measure: scoring.Recall, Threshold: scoring.Ratio{Num: 7, Den: 10}},
			{Measure: scoring.FalseAlarms, Threshold: scoring.Ratio{Num: 2, Den: 25}},
		}})
	}
	for _, d := range detectors {
		in.Record.Arms = append(in.Record.Arms, d.run(t, in))
		identity := manifest.Arm{Name: d.name, Version: "4.5.6", Program: digest.FromString(d.name), Configuration: digest.FromString("configuration")}
		if d.cutoff != "" {
			identity.Model = &manifest.Model{Provider: "local", Version: "model-7", TrainingCutoff: d.cutoff}
		}
		in.Identities[d.name] = identity
		in.Receipt.Efforts[d.name] = manifest.Effort{RuntimeMillis: 93_000, Retried: []manifest.Attempt{{State: manifest.Abandoned, Reason: "killed on the way"}}}
	}
	return in
}

func population() manifest.Population {
	var p manifest.Population
	repository := func(e scoring.Ecosystem, i int) manifest.RepositoryID {
		return manifest.RepositoryID(fmt.Sprintf("forge.invalid/%s/app%d", e, i%10))
	}
	commit := func(i int) manifest.GitID { return manifest.GitID(digest.FromString(fmt.Sprint(i)).Encoded()[:40]) }
	for s, scope := range []scoring.Scope{traversal, injection, xss} {
		for i := range []int{24, 17, 2}[s] {
			p.Positives = append(p.Positives, manifest.Positive{
				ID: fmt.Sprintf("FIX-%s-%02d", scope.Family, i), Repository: repository(scope.Ecosystem, i), Commit: commit(-i),
				FixedOn: scoring.Date(fmt.Sprintf("%d-01-15", 2023+i%4)),
				Labels:  []scoring.Label{{Scope: scope, Sites: []scoring.Site{site}, FixedSites: []scoring.Site{site}}},
			})
		}
	}
	for _, e := range []scoring.Ecosystem{scoring.Python, scoring.JavaScript} {
		for i := range 200 {
			p.Ordinary = append(p.Ordinary, manifest.Ordinary{Repository: repository(e, i), Commit: commit(i), Ecosystem: e})
		}
		for i := range 10 {
			p.Repositories = append(p.Repositories, manifest.Repository{ID: repository(e, i)})
		}
	}
	for i := range 9 {
		reason := []manifest.Reason{manifest.NoFixCommit, manifest.NoFixCommit, manifest.HistoryTooShort}[i%3]
		p.Excluded = append(p.Excluded, manifest.Exclusion{ID: fmt.Sprint("ADVISORY-", i), Reason: reason, Detail: fmt.Sprint("detail ", i)})
	}
	return p
}

func finding(scope scoring.Scope, line int) []scoring.Finding {
	return []scoring.Finding{{Rule: "rule-" + string(scope.Family), Path: site.Path, Line: line, CWEs: families[scope.Family][:1], Message: "untrusted input reaches a sink"}}
}

func (d detector) run(t testing.TB, in report.Input) manifest.ArmResult {
	t.Helper()
	arm := manifest.ArmResult{Name: d.name, Arm: ref[manifest.Arm](d.name)}
	observe := func(findings []scoring.Finding) scoring.Observation {
		arm.Work.Completed++
		return scoring.Observation{Completed: true, Findings: findings}
	}
	changes := []scoring.Change{{Path: site.Path, Functions: []scoring.Site{site}}}
	var evidence scoring.Evidence
	seen := map[scoring.Scope]int{}
	for _, positive := range in.Population.Positives {
		scope := positive.Labels[0].Scope
		i := seen[scope]
		seen[scope]++
		pair := scoring.Pair{ID: positive.ID, Repository: string(positive.Repository), FixedOn: positive.FixedOn, Labels: positive.Labels, Changes: changes}
		for roll := range d.rolls {
			var vulnerable, fixed []scoring.Finding
			switch {
			case d.finds(scope, i, roll):
				vulnerable = finding(scope, 12)
			case i%6 == 2:
				vulnerable = finding(scope, 99)
			case i%6 == 4:
				vulnerable = finding(redos, 12)
			}
			if i%8 == 1 {
				fixed = vulnerable
			}
			pair.Vulnerable, pair.Fixed = append(pair.Vulnerable, observe(vulnerable)), append(pair.Fixed, observe(fixed))
		}
		evidence.Pairs = append(evidence.Pairs, pair)
	}
	for i, ordinary := range in.Population.Ordinary {
		push := scoring.Push{ID: ordinary.ID(), Repository: string(ordinary.Repository), Ecosystem: ordinary.Ecosystem, Changes: changes}
		for roll := range d.rolls {
			switch {
			case d.fails(i):
				arm.Work.Failures = append(arm.Work.Failures, manifest.Failure{ID: push.ID, Role: scoring.Ordinary, Roll: roll, State: manifest.TimedOut, Reason: "no answer in 120 s"})
			case d.alarms(i) && d.alarmIn != nil:
				push.Rolls = append(push.Rolls, observe(finding(scoring.Scope{Family: d.alarmIn(i)}, 15)))
			case d.alarms(i):
				push.Rolls = append(push.Rolls, observe(finding(traversal, 15)))
			default:
				push.Rolls = append(push.Rolls, observe(nil))
			}
		}
		evidence.Pushes = append(evidence.Pushes, push)
	}
	evidence.Demonstrated = []string{"FIX-path-traversal-01"}
	var err error
	if arm.Scorecard, err = scoring.Score(scoring.Method{Rolls: d.rolls, TrainingCutoff: d.cutoff}, evidence); err != nil {
		t.Fatal(err)
	}
	arm.Work.Reads = map[manifest.ReadEvidence]int{manifest.ReadsObserved: arm.Work.Completed}
	arm.Work.Isolation = map[manifest.Isolation]int{manifest.Sandbox: arm.Work.Completed}
	statuses := map[scoring.Outcome]manifest.Status{scoring.Met: manifest.GatesMet, scoring.Failed: manifest.NoGo, scoring.Insufficient: manifest.Insufficient}
	for _, bar := range in.Registration.Bars {
		score, _ := arm.Scorecard.Scope(bar.Scope)
		score.Scope = bar.Scope
		verdict := bar.Judge(score)
		arm.Decisions = append(arm.Decisions, manifest.Decision{Status: statuses[verdict.Outcome], Verdict: verdict})
	}
	return arm
}

// admitted turns a result into an admission with a GO, a reviewed release and an earlier attempt.
func admitted(in report.Input) report.Input {
	in.Record.Grade = manifest.Admission
	in.Record.Arms[0].Decisions[0].Status = manifest.Go
	in.Record.Earlier = []manifest.EarlierAttempt{{
		Population: "winter", Registration: digest.FromString("earlier registration"), Result: digest.FromString("earlier result"),
		Statuses: map[string]manifest.Status{traversal.String(): manifest.NoGo},
	}}
	in.Standing = manifest.Standing{Release: digest.FromString("release"), ReleaseReviewed: true, Eligibility: []manifest.Eligibility{{Scope: traversal}}}
	return in
}

// draft takes the gates off a result.
func draft(in report.Input) report.Input {
	in.Record.Grade, in.Registration.Bars = manifest.Draft, nil
	for i := range in.Record.Arms {
		in.Record.Arms[i].Decisions = nil
	}
	return in
}

func shareable(in report.Input) report.Report {
	return report.Shareable(report.Summarize(in), report.Names{})
}

func write(t testing.TB, r report.Report, format string) string {
	t.Helper()
	var out bytes.Buffer
	if err := r.Write(&out, format); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// says checks for phrases, whatever the spacing and line breaks.
func says(t *testing.T, text string, phrases ...string) {
	t.Helper()
	flat := strings.Join(strings.Fields(text), " ")
	for _, phrase := range phrases {
		if !strings.Contains(flat, phrase) {
			t.Errorf("missing %q in:\n%.3000s", phrase, text)
		}
	}
}
