package evaluate

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// A Rerun holds a fresh run against what one arm of a result said.
type Rerun struct {
	Baseline *Baseline
	// Arm is an index of the baseline's arms.
	Arm int
	// Rules are those of the detector that is run afresh, which need not be that arm.
	Rules map[string][]scoring.Family
	// Store has the fresh cases and observations.
	Store *store.Store
	// Current says that the ledger began the population under rules 2, so that none of its cases can pass for an older one.
	Current bool

	// twins has the fresh case for each slot whose case git bears out. A released case is salted, so their digests may differ.
	twins map[caseName]store.Ref[manifest.Case]
	// trusted counts the cases that today's sourcing cannot make, since they are from rules 1.
	trusted int
}

// Compared is the outcome of a [Rerun].
type Compared struct {
	Identical, Unanswered int
	Differences           []Difference
	Recorded, Reproduced  scoring.Rates
	Caveats               []string
}

// A Difference is one roll that was not reproduced.
type Difference struct {
	ID   string
	Role scoring.Role
	Roll int
	How  string
}

func (r *Rerun) scopes() []scoring.Scope { return r.Baseline.Scopes(r.Baseline.Arms[r.Arm]) }

// lost reports whether the result's own run could not read a slot's commit.
func (r *Rerun) lost(slot Slot) bool {
	_, lost := r.Baseline.unavailable[slot.ID]
	return lost
}

// Outline returns the part of the population that the arm was run on.
func (r *Rerun) Outline() manifest.Population {
	needed := map[string]bool{}
	for _, slot := range r.Baseline.Slots(r.scopes()) {
		needed[slot.ID] = !r.lost(slot)
	}
	outline := r.Baseline.Population
	outline.Positives = slices.DeleteFunc(slices.Clone(outline.Positives), func(p manifest.Positive) bool { return !needed[p.ID] })
	outline.Ordinary = slices.DeleteFunc(slices.Clone(outline.Ordinary), func(o manifest.Ordinary) bool { return !needed[o.ID()] })
	used := map[manifest.RepositoryID]bool{}
	for _, positive := range outline.Positives {
		used[positive.Repository] = true
	}
	for _, push := range outline.Ordinary {
		used[push.Repository] = true
	}
	outline.Repositories = slices.DeleteFunc(slices.Clone(outline.Repositories), func(r manifest.Repository) bool { return !used[r.ID] })
	return outline
}

// Match holds each recorded case against the one that was derived again, and returns those to run.
func (r *Rerun) Match(ctx context.Context, derived manifest.Population) (cases []store.Ref[manifest.Case], _ error) {
	fresh := map[caseName]store.Ref[manifest.Case]{}
	labels := map[string][]scoring.Label{}
	for _, positive := range r.Baseline.Population.Positives {
		labels[positive.ID] = positive.Labels
	}
	for _, positive := range derived.Positives {
		// Reviewers choose their own sites, but a draft's follow from the commit.
		if r.Baseline.Population.Grade == manifest.Draft && !slices.EqualFunc(positive.Labels, labels[positive.ID], sameSites) {
			continue
		}
		fresh[caseName{positive.ID, scoring.Vulnerable}], fresh[caseName{positive.ID, scoring.Fixed}] = positive.Vulnerable, positive.Fixed
	}
	for _, push := range derived.Ordinary {
		fresh[caseName{push.ID(), scoring.Ordinary}] = push.Case
	}
	r.twins = map[caseName]store.Ref[manifest.Case]{}
	batch := r.Store.Batch()
	for _, slot := range r.Baseline.Slots(r.scopes()) {
		if r.lost(slot) {
			continue
		}
		name := caseName{slot.ID, slot.Role}
		recorded, err := r.Baseline.Case(ctx, slot.Case)
		if err != nil {
			return nil, err
		}
		unsalted, err := store.Add(batch, *recorded)
		if err != nil {
			return nil, err
		}
		if unsalted != fresh[name] && (r.Current || len(recorded.Cuts) > 0) {
			continue
		}
		if unsalted != fresh[name] && !r.equalButForCuts(ctx, *recorded, fresh[name]) {
			r.trusted++
		}
		r.twins[name], cases = unsalted, append(cases, unsalted)
	}
	return cases, batch.Commit(ctx)
}

func sameSites(a, b scoring.Label) bool { return fmt.Sprint(a) == fmt.Sprint(b) }

func (r *Rerun) equalButForCuts(ctx context.Context, recorded manifest.Case, ref store.Ref[manifest.Case]) bool {
	derived, err := store.Get(ctx, r.Store, ref)
	derived.Cuts, derived.Added, derived.Removed = nil, 0, 0
	return err == nil && reflect.DeepEqual(derived, recorded)
}

// Compare holds the fresh observations against those of the result.
func (r *Rerun) Compare(ctx context.Context, result manifest.Result, observations []store.Ref[manifest.Observation]) (c Compared, _ error) {
	b, arm := r.Baseline, r.Baseline.Registration.Arms[r.Arm]
	was, err := b.Observed(ctx, arm, ObservationsOf(result)[arm])
	if err != nil {
		return c, err
	}
	fresh := map[roll]store.Ref[manifest.Observation]{}
	for _, ref := range observations {
		o, err := store.Get(ctx, r.Store, ref)
		if err != nil {
			return c, err
		}
		fresh[roll{o.Case, o.Roll - manifest.FirstRoll}] = ref
	}
	recorded := func(slot Slot, number int) (manifest.Observation, error) {
		return was.Record(ctx, was.refs[roll{slot.Case, number}])
	}
	reproduced := func(slot Slot, number int) (manifest.Observation, error) {
		if ref, ok := fresh[roll{r.twins[caseName{slot.ID, slot.Role}], number}]; ok {
			return store.Get(ctx, r.Store, ref)
		}
		return manifest.Observation{}, nil
	}
	if err := r.compareAnswers(&c, recorded, reproduced); err != nil {
		return c, err
	}
	if r.trusted > 0 {
		c.Caveats = append(c.Caveats, "UNCHECKED: today's sourcing does not give "+plain.Count(r.trusted, "case")+" from rules 1, so the detector was run on what is recorded.")
	}
	if c.Recorded, err = r.rates(ctx, recorded, r.Baseline.Arms[r.Arm].Rules); err != nil {
		return c, err
	}
	c.Reproduced, err = r.rates(ctx, reproduced, r.Rules)
	return c, err
}

// An answers function returns a zero observation for a roll that was not tried.
type answers func(slot Slot, number int) (manifest.Observation, error)

func (r *Rerun) compareAnswers(c *Compared, recorded, reproduced answers) error {
	for _, slot := range r.Baseline.Slots(r.scopes()) {
		_, derived := r.twins[caseName{slot.ID, slot.Role}]
		for number := range r.Baseline.Registration.Method.Rolls {
			was, err := recorded(slot, number)
			if err != nil {
				return err
			}
			is, err := reproduced(slot, number)
			if err != nil {
				return err
			}
			var how string
			switch {
			case !derived && !r.lost(slot):
				how = "its commit does not give the case or the sites that are recorded"
			case was.State == "" || was.State == manifest.Deferred || was.State != manifest.Completed && is.State != manifest.Completed:
				c.Unanswered++
				continue
			default:
				how = difference(was, is)
			}
			if how == "" {
				c.Identical++
			} else {
				c.Differences = append(c.Differences, Difference{slot.ID, slot.Role, number + manifest.FirstRoll, how})
			}
		}
	}
	return nil
}

func difference(was, is manifest.Observation) string {
	switch {
	case is.State == "":
		return "it was not run again, since the detector does not read its language"
	case was.State != is.State:
		return fmt.Sprintf("it was recorded as %s, and is now %s", was.State, is.State)
	}
	was, is = Bare(was), Bare(is)
	if how := differingFinding(was.Findings, is.Findings); how != "" {
		return how
	}
	if how := differingFinding(was.BaseFindings, is.BaseFindings); how != "" {
		return "in its base, " + how
	}
	return ""
}

// differingFinding names one finding that only one side has. Their order is left out of account, since messages decide it.
func differingFinding(was, is []scoring.Finding) string {
	surplus := map[string]int{}
	for sign, findings := range map[int][]scoring.Finding{1: was, -1: is} {
		for _, f := range findings {
			surplus[fmt.Sprintf("%#v", f)] += sign
		}
	}
	for _, f := range slices.Concat(was, is) {
		if n := surplus[fmt.Sprintf("%#v", f)]; n > 0 {
			return fmt.Sprintf("%s at %s:%d was not found again as recorded", f.Rule, f.Path, f.Line)
		} else if n < 0 {
			return fmt.Sprintf("%s at %s:%d is new", f.Rule, f.Path, f.Line)
		}
	}
	return ""
}

func (r *Rerun) rates(ctx context.Context, answer answers, rules map[string][]scoring.Family) (scoring.Rates, error) {
	b := r.Baseline
	evidence, err := b.evidence(ctx, r.scopes())
	if err != nil {
		return scoring.Rates{}, err
	}
	slots := map[caseName]Slot{}
	for _, slot := range b.Slots(r.scopes()) {
		slots[caseName{slot.ID, slot.Role}] = slot
	}
	var unread error
	evidence.Load = func(id string, role scoring.Role) []scoring.Observation {
		rolls := make([]scoring.Observation, b.Registration.Method.Rolls)
		for number := 0; number < len(rolls) && unread == nil; number++ {
			var o manifest.Observation
			o, unread = answer(slots[caseName{id, role}], number)
			rolls[number] = scoring.Observation{Completed: o.State == manifest.Completed, Findings: o.Findings, BaseFindings: o.BaseFindings}
		}
		return rolls
	}
	arm := b.Arms[r.Arm]
	arm.Rules = rules
	method := b.method(arm)
	method.Overall, method.RequireJudgment, method.ListBytes = true, false, 1
	card, err := scoring.Score(method, evidence)
	if err == nil {
		err = unread
	}
	return card.Overall, err
}
