package report

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// Summarize keeps the figures of a result and drops all its text.
func Summarize(in Input) Summary {
	counts, scopes := in.Population.Counts(), in.scopes()
	s := Summary{
		Result:       digestOf(in.Digest),
		Registration: digestOf(in.Record.Registration.Digest),
		Population:   in.population(),
		Part:         digestOf(in.Record.Population.Digest),
		Freeze:       digestOf(in.Record.Freeze.Digest),
		Manifest:     digestOf(in.Registration.Manifest.Digest),
		Source:       digestOf(in.Registration.Source),
		Grade:        termOf(in.Record.Grade),
		Synthetic:    in.Record.Synthetic || in.Population.Synthetic,
		Pilot:        len(counts.Shortfalls()) > 0,
		Standing: Standing{
			Withdrawn: in.Standing.Withdrawn != "", Retired: in.Standing.Retired != "",
			Superseded: digestOf(in.Standing.Superseded), Release: digestOf(in.Standing.Release),
			ReleaseReviewed: in.Standing.ReleaseReviewed,
			Unsigned:        in.hasCaveat("UNSIGNED"), Unwitnessed: in.hasCaveat("UNWITNESSED"),
		},
		Method: in.method(),
		Run:    in.run(),
		Funnel: in.funnel(counts),
	}
	for _, scope := range scopes {
		s.Scopes = append(s.Scopes, in.scope(scope, counts))
	}
	for i := range in.Record.Arms {
		s.Arms = append(s.Arms, in.arm(i, scopes))
	}
	s.ByEcosystem, s.ByScope = in.rankings(s.Arms)
	s.RankedUnjudged = in.Standings != nil && in.RanksUnjudged()
	for _, earlier := range in.Record.Earlier {
		outcomes := countBy(slices.Collect(maps.Values(earlier.Statuses)), func(s manifest.Status) manifest.Status { return s })
		s.Earlier = append(s.Earlier, Attempt{digestOf(earlier.Registration), digestOf(earlier.Result), outcomes})
	}
	return s
}

func (in Input) hasCaveat(label string) bool {
	return slices.ContainsFunc(in.Standing.Caveats, func(caveat string) bool { return strings.HasPrefix(caveat, label+":") })
}

// scopesOf includes the scopes that were decided without being run.
func scopesOf(arms ...manifest.ArmResult) []scoring.Scope {
	var scopes []scoring.Scope
	for _, arm := range arms {
		for _, score := range arm.Scorecard.Scopes {
			scopes = append(scopes, score.Scope)
		}
		for _, decision := range arm.Decisions {
			scopes = append(scopes, decision.Verdict.Scope)
		}
	}
	slices.SortFunc(scopes, scoring.Scope.Compare)
	return slices.Compact(scopes)
}

func (in Input) scopes() []scoring.Scope { return scopesOf(in.Record.Arms...) }

func (in Input) vocabulary() scoring.Vocabulary {
	v := in.Registration.Method.Vocabulary
	if len(v.Families) == 0 {
		return v.WithDefaults()
	}
	return v
}

func (in Input) attribution() scoring.Attribution {
	if rule := in.Registration.Method.Attribution; rule != "" {
		return rule
	}
	return scoring.InChangedFunction
}

func (in Input) presentation() manifest.Presentation {
	return cmp.Or(in.Registration.Presentation, manifest.Undone)
}

func (in Input) method() Method {
	method, replay := in.Registration.Method, in.Registration.Replay
	return Method{
		Attribution: termOf(in.attribution()), Rolls: max(method.Rolls, replay.Rolls, 1), RequireJudgment: method.RequireJudgment,
		Match: termOf(method.Match), Presentation: termOf(in.presentation()), MaxFamilies: in.vocabulary().MaxFamilies,
		Attempts: replay.Attempts, TimeoutSeconds: replay.TimeoutSeconds, CanaryEvery: replay.CanaryEvery,
		BudgetSeconds: replay.BudgetSeconds, BudgetCost: int64(replay.BudgetCost),
		Families: len(in.vocabulary().Families), Rules: len(method.Vocabulary.Rules),
		Judgments: len(in.Record.Judgments), Proofs: len(in.Record.Proofs),
	}
}

var (
	assayRelease = regexp.MustCompile(`^v?(\d{1,4})\.(\d{1,4})\.(\d{1,4})$`)
	goRelease    = regexp.MustCompile(`\bgo(\d{1,4})\.(\d{1,4})(?:\.(\d{1,4}))?\b`)
)

func releaseIn(pattern *regexp.Regexp, text string) Release {
	match := pattern.FindStringSubmatch(text)
	if match == nil {
		return Release{}
	}
	part := func(i int) uint16 {
		n, _ := strconv.ParseUint(match[i], 10, 16) // a part left out is zero
		return uint16(n)
	}
	return Release{part(1), part(2), part(3)}
}

func unixSeconds(layout, text string) int64 {
	t, err := time.Parse(layout, text)
	if err != nil {
		return 0
	}
	return t.Unix()
}

func (in Input) run() *Run {
	receipt := in.Receipt
	if receipt.Result.Digest == "" {
		return nil
	}
	run := &Run{
		Started: unixSeconds(time.RFC3339, receipt.Started), Finished: unixSeconds(time.RFC3339, receipt.Finished),
		Assay: releaseIn(assayRelease, receipt.Assay), Go: releaseIn(goRelease, receipt.Environment),
		LedgerLength: receipt.Ledger.Length, Ledger: digestOf(receipt.Ledger.Digest),
	}
	for _, field := range strings.Fields(receipt.Environment) {
		if system, processor, ok := strings.Cut(field, "/"); ok {
			run.System, run.Processor = termOf(system), termOf(processor)
		}
	}
	return run
}

func (in Input) scope(scope scoring.Scope, counts manifest.Counts) Scope {
	out := Scope{
		Family: termOf(scope.Family), Ecosystem: termOf(scope.Ecosystem), CWEs: in.vocabulary().Families[scope.Family],
		Pairs: counts.Pairs(scope), Pushes: counts.Ordinary[scope.Ecosystem], Gates: []Gate{},
	}
	for _, bar := range in.Registration.Bars {
		if bar.Scope != scope {
			continue
		}
		out.MinPairs, out.MinPushes, out.MaxWidth = bar.MinPairs, bar.MinPushes, bar.MaxWidth
		for _, gate := range bar.Gates {
			out.Gates = append(out.Gates, Gate{termOf(gate.Measure), gate.Threshold, gate.PointEstimate})
		}
	}
	return out
}

func (in Input) armNamed(name string) int {
	return slices.IndexFunc(in.Record.Arms, func(arm manifest.ArmResult) bool { return arm.Name == name })
}

func (in Input) arm(i int, scopes []scoring.Scope) Arm {
	result := in.Record.Arms[i]
	identity, card := in.Identities[result.Name], result.Scorecard
	arm := Arm{
		Identity: digestOf(result.Arm.Digest), Program: digestOf(identity.Program), Configuration: digestOf(identity.Configuration),
		UsesModel: identity.Model != nil, ShipsAsRolls: card.ShipsAsRolls, Rolls: max(card.Rolls, 1),
		TrainingCutoff: unixSeconds(time.DateOnly, string(card.TrainingCutoff)),
		Work:           in.work(result), Coverage: card.Coverage, Overall: card.Overall, Unscored: in.Unjudged[result.Name].UnscoredPushes(),
	}
	for _, control := range result.Controls {
		arm.Controls = append(arm.Controls, Control{termOf(control.Name), control.Rates})
	}
	for _, combination := range in.Registration.Combinations {
		if combination.Name != result.Name {
			continue
		}
		arm.Combines = termOf(combination.Rule)
		for _, name := range combination.Of {
			if place := in.armNamed(name); place >= 0 {
				arm.Of = append(arm.Of, place)
			}
		}
	}
	for _, scope := range scopesOf(result) {
		scored, _ := card.Scope(scope) // a scope that was not run has no rates
		score := scoreOf(scored, arm.Rolls)
		score.Scope = slices.Index(scopes, scope)
		score.NoRule = in.lacksRule(in.completeRules(result.Name), scope.Family, score.Recall, score.FalseAlarms)
		verdict := decisionFor(result, scope)
		score.Status = termOf(verdict.Status)
		for _, gate := range verdict.Verdict.FailedGates {
			score.FailedGates = append(score.FailedGates, termOf(gate))
		}
		for _, eligible := range in.Standing.Eligibility {
			if i == 0 && eligible.Scope == scope && in.Standing.Current() {
				score.MayAdvise, score.MayBlock = true, eligible.MayBlock
			}
		}
		arm.Scores = append(arm.Scores, score)
	}
	return arm
}

func decisionFor(arm manifest.ArmResult, scope scoring.Scope) manifest.Decision {
	for _, decision := range arm.Decisions {
		if decision.Verdict.Scope == scope {
			return decision
		}
	}
	return manifest.Decision{}
}

func (in Input) work(arm manifest.ArmResult) Work {
	work := Work{
		Completed: arm.Work.Completed, Deferred: arm.Work.Deferred, OutOfScope: arm.Work.OutOfScope,
		Failed: countBy(arm.Work.Failures, func(f manifest.Failure) manifest.State { return f.State }),
		Reads:  byCount(arm.Work.Reads), Isolation: byCount(arm.Work.Isolation), Cost: int64(arm.Work.Cost),
	}
	if effort, ok := in.Receipt.Efforts[arm.Name]; ok {
		work.Retried = countBy(effort.Retried, func(a manifest.Attempt) manifest.State { return a.State })
		work.RuntimeMillis = &effort.RuntimeMillis
	}
	return work
}

func scoreOf(s scoring.ScopeScore, rolls int) Score {
	score := Score{
		Rates:     scoring.Rates{Recall: s.Recall, FalseAlarms: s.FalseAlarms, Precision: s.Precision, PairCorrectness: s.PairCorrectness},
		Clustered: []Clustered{}, FailedGates: []Term{}, FoundIn: make([]int, rolls+1),
		OneRoll: s.OneRoll, AnyRoll: s.AnyRoll, AllRolls: s.AllRolls, BeforeCutoff: s.BeforeCutoff, AfterCutoff: s.AfterCutoff,
		LocationOnly: s.LocationOnly, Judged: s.Judged, Demonstrated: s.Demonstrated, NotDemonstrated: s.NotDemonstrated,
		Misses: byCount(s.Misses()), FlagEverything: s.FlagEverything, FlagNothing: s.FlagNothing,
		Stated: s.Stated, StatedUnseen: s.StatedUnseen,
	}
	for _, m := range scoring.Measures() {
		if interval, ok := s.Clustered(m); ok && hasRate(s.Rate(m)) {
			score.Clustered = append(score.Clustered, Clustered{termOf(m), interval})
		}
	}
	routes := map[scoring.Route]int{}
	for _, pair := range s.Pairs {
		if pair.Route != "" {
			routes[pair.Route]++
		}
		if pair.BorneOut {
			score.BorneOut++
		}
		if pair.Hits == 0 && pair.Unknown > 0 {
			score.Undecided++
		} else {
			score.FoundIn[min(pair.Hits, rolls)]++
		}
		score.RaisedAgain += min(len(pair.RaisedAgain), 1)
		score.OnFixed += len(pair.OnFixed)
	}
	score.Routes = byCount(routes)
	for _, push := range s.Pushes {
		if push.Alarms > 0 {
			score.Alarmed++
		} else if push.Unknown > 0 {
			score.Undecided++
		}
	}
	return score
}
