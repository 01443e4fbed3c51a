package acceptance_test

import (
	"flag"
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/internal/custody"
	"github.com/assaybench/assay/internal/demo"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// machine drives an engine beside the simplest model of one admission population.
type machine struct {
	*rig
	// registration indexes thresholds, and is -1 if there is none.
	registration int
	retired      map[int]bool
	notes        int

	approved, stale, contaminated, parked, copied  bool
	spent, closed, demoted, withdrawn, releaseSeen bool
	abandoned                                      bool
	// drops counts the pushes dropped, and dropped says that the latest freeze had one of them.
	drops   int
	dropped bool
	// call is the latest on every hit, and counted is the one that the result has.
	call, counted scoring.Call
}

var thresholds = []string{"0.5", "0.4"}

func planAt(i int) assay.Plan {
	plan := admission("first")
	plan.Method.RequireJudgment = true
	plan.Bars = []scoring.Bar{recallBar(caught, thresholds[i])}
	return plan
}

var (
	registeredForJudgment = stage(registered, func(r *rig) { must(r.Register(r.ctx, planAt(0), true)) })
	awaitingJudgment      = stage(registeredForJudgment, func(r *rig) { must(r.Admit(r.ctx, planAt(0))) })
)

func (m *machine) open() bool { return !m.spent && !m.demoted && !m.withdrawn && !m.abandoned }

func (m *machine) admissible(i int) bool {
	return m.open() && !m.stale && !m.parked && !m.copied && !m.retired[i] && !m.dropped
}

// ended reports whether something has ended the baseline of the spend.
func (m *machine) ended() bool {
	return m.withdrawn || m.demoted || m.dropped || m.retired[m.registration]
}

func (m *machine) note() string {
	m.notes++
	return fmt.Sprint("note ", m.notes)
}

// expect fails unless the engine allowed the step exactly if the model does.
func expect(t *rapid.T, allowed bool, err error) bool {
	if allowed != (err == nil) {
		t.Fatalf("the model allows it: %v; the engine says: %v", allowed, err)
	}
	return allowed
}

func (m *machine) register(t *rapid.T) {
	i, replace := rapid.IntRange(0, 1).Draw(t, "plan"), rapid.Bool().Draw(t, "replace")
	if expect(t, m.admissible(i) && (replace || m.registration < 0 || m.registration == i), errorOf(m.owner.Register(m.ctx, planAt(i), replace))) {
		m.registration = i
	}
}

func (m *machine) spend(t *rapid.T) {
	i := m.plan(t)
	if expect(t, m.admissible(i) && m.registration == i && m.approved && !m.contaminated, errorOf(m.Spend(m.ctx, planAt(i)))) {
		m.spent = true
	}
}

// plan is mostly the registered one, so that sequences get past the spend.
func (m *machine) plan(t *rapid.T) int {
	if m.registration >= 0 && rapid.IntRange(0, 3).Draw(t, "keep to the registration") > 0 {
		return m.registration
	}
	return rapid.IntRange(0, 1).Draw(t, "plan")
}

func (m *machine) finish(t *rapid.T) {
	i := m.plan(t)
	run, err := m.Resume(m.ctx, planAt(i))
	if expect(t, m.spent && m.registration == i && !m.demoted && !m.copied, err) {
		check(run.Replay(m.ctx, assay.Shard{}))
		must(run.Close(m.ctx))
		m.closed = true
	}
}

func (m *machine) approveManifest(t *rapid.T) {
	reject := rapid.IntRange(0, 4).Draw(t, "approve") == 4
	approval := assay.Approval{Topic: manifest.TopicManifest, Subject: m.population("first").Frozen.Digest, Reject: reject, Note: m.note()}
	if expect(t, m.open(), m.owner.Approve(m.ctx, "first", reviewer, approval)) {
		m.approved = !reject
	}
}

func (m *machine) approveRelease(t *rapid.T) {
	approval := assay.Approval{Topic: manifest.TopicRelease, Subject: m.population("first").Release, Note: m.note()}
	if expect(t, m.closed && !m.withdrawn && m.call == m.counted, m.owner.Approve(m.ctx, "first", reviewer, approval)) {
		m.releaseSeen = true
	}
}

func (m *machine) judge(t *rapid.T) {
	if !m.closed || m.demoted {
		t.Skip("there may be no finding to judge")
	}
	m.call = rapid.SampledFrom([]scoring.Call{scoring.Confirm, scoring.Overturn}).Draw(t, "call")
	m.judgeHits(m.result("first"), m.call)
}

func (m *machine) rescore(t *rapid.T) {
	if !m.closed {
		t.Skip("there is no result")
	}
	before := m.population("first").Result
	after, err := m.owner.Rescore(m.ctx, before)
	if m.call == m.counted && (err != nil || after.Digest == before) {
		return // the calls are the same, though it may not be too late to cite newer statements of them
	}
	if expect(t, !m.releaseSeen, err) {
		m.counted = m.call
	}
}

func (m *machine) drop(t *rapid.T) {
	desk, err := m.Desk(m.ctx, "first")
	if !expect(t, !m.abandoned, err) {
		return
	}
	status := m.population("first")
	cases := must(store.Get(m.ctx, custody.Unsealing(m.store, custodian), status.Frozen.Manifest.Population))
	if m.drops++; expect(t, !m.withdrawn, desk.Drop(m.ctx, reviewer, cases.Ordinary[m.drops], m.note())) {
		m.stale, m.dropped = true, true
	}
}

func (m *machine) reviewAgain(t *rapid.T) {
	if m.abandoned {
		t.Skip("its desk cannot be opened")
	}
	desk, dossiers := m.desk("first")
	verdict := demo.Confirm(dossiers[0])
	verdict.Note = m.note()
	expect(t, false, desk.Review(m.ctx, producer, verdict))
	if expect(t, m.open(), desk.Review(m.ctx, reviewer, verdict)) {
		m.stale = true
	}
}

func (m *machine) freeze(t *rapid.T) {
	if m.contaminated && m.open() {
		t.Skip("it would become a pilot, which this model does not describe")
	}
	if expect(t, m.open(), errorOf(m.Freeze(m.ctx, "first"))) && m.stale {
		m.stale, m.dropped, m.approved, m.registration, m.retired = false, false, false, -1, map[int]bool{}
	}
}

// mishap is one step in seven kinds, so that most sequences still reach a spend.
func (m *machine) mishap(t *rapid.T) {
	switch rapid.SampledFrom([]string{"contaminate", "withdraw", "demote", "retire", "drop", "abandon", "copy"}).Draw(t, "mishap") {
	case "contaminate":
		check(m.owner.Reserve(m.ctx, census.Of(census.Tuning, "", manifest.Repository{ID: fullWorld().Repositories[0]})))
		m.contaminated = true
	case "withdraw":
		if expect(t, !m.withdrawn && !m.abandoned, m.owner.Withdraw(m.ctx, "first", reviewer, "leaked", "second")) {
			m.withdrawn = true
		}
	case "drop":
		m.drop(t)
	case "abandon":
		expect(t, false, m.owner.Abandon(m.ctx, "first", reviewer, m.note()))
		if expect(t, m.open(), m.owner.Abandon(m.ctx, "first", producer, m.note())) {
			m.abandoned = true
		}
	case "demote":
		if expect(t, (!m.closed || m.demoted) && !m.abandoned, m.Demote(m.ctx, "first", "to debug")) {
			m.demoted, m.closed = true, m.spent
		}
	case "retire":
		if expect(t, m.registration >= 0, m.owner.Retire(m.ctx, m.population("first").Registration, reviewer, m.note())) {
			m.retired[m.registration] = true
		}
	case "copy":
		m.rig, m.copied = m.copyTo(store.Memory(), "elsewhere"), true
	}
}

func (m *machine) togglePark(t *rapid.T) {
	expect(t, m.parked, m.owner.Unpark(m.ctx, "example", second, m.note()))
	if m.parked = !m.parked; m.parked {
		check(m.owner.Park(m.ctx, "example", second, m.note(), ""))
	}
}

func (m *machine) invariants(t *rapid.T) {
	status := m.population("first")
	if spends := m.count("spent"); spends > 1 || (spends == 1) != m.spent {
		t.Fatalf("%d spends, and the model has spent: %v", spends, m.spent)
	}
	if _, err := store.Get(m.ctx, m.store, status.Frozen.Manifest.Freeze); (err == nil) != (m.closed || m.demoted) {
		t.Fatalf("reading the freeze without a key at the stage %s: %v", status.Stage, err)
	}
	if m.closed != (status.Result != "") {
		t.Fatalf("the result is %q, and the model has closed: %v", status.Result, m.closed)
	}
	qualified := m.closed && len(m.result("first").Standing.Eligibility) > 0
	if want := m.releaseSeen && !m.ended() && m.counted == scoring.Confirm && m.call == m.counted; qualified != want {
		t.Fatalf("the arm is qualified: %v, want %v", qualified, want)
	}
	if m.closed && (m.result("first").Primary().Decisions[0].Status == manifest.Go) != (m.counted == scoring.Confirm) {
		t.Fatalf("the result is %s, after the call %q was counted", statuses(m.result("first").Primary()), m.counted)
	}
}

func TestNoSequenceOfOperationsBreaksARule(t *testing.T) {
	full(t)
	given := map[string]bool{}
	flag.Visit(func(f *flag.Flag) { given[f.Name] = true })
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "30", "rapid.steps": "20", "rapid.nofailfile": "true"} {
		if !given[name] {
			check(flag.Set(name, value))
		}
	}
	reached := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		m := &machine{rig: frozen(), registration: -1, retired: map[int]bool{}}
		switch rapid.IntRange(0, 4).Draw(t, "start") {
		case 0, 1:
			m.rig, m.registration, m.approved, m.spent, m.closed = awaitingJudgment(), 0, true, true, true
		case 2, 3:
			m.rig, m.registration, m.approved = registeredForJudgment(), 0, true
		}
		t.Repeat(map[string]func(*rapid.T){
			"": m.invariants, "admit": m.spend, "admit again": m.spend, "close": m.finish, "close again": m.finish,
			"endorse manifest": m.approveManifest, "endorse release": m.approveRelease, "freeze": m.freeze,
			"mishap": m.mishap, "park": m.togglePark, "register": m.register, "review": m.reviewAgain,
			"judge": m.judge, "judge again": m.judge, "rescore": m.rescore, "rescore again": m.rescore,
		})
		reached[m.population("first").Stage]++
		must(m.owner.Verify(m.ctx, nil))
	})
	t.Log("sequences by their last stage:", reached)
	if reached["released"]+reached["complete"] == 0 {
		t.Error("no sequence got as far as a result")
	}
}
