package evaluate

import (
	"context"
	"fmt"
	"slices"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

type roll struct {
	of     store.Ref[manifest.Case]
	number int
}

// Observed is what one arm said, by case and roll.
type Observed struct {
	listed  []store.Ref[manifest.Observation]
	rolls   int
	refs    map[roll]store.Ref[manifest.Observation]
	records map[digest.Digest]manifest.Observation
	// shed marks the records whose findings were too many to keep in memory.
	shed map[digest.Digest]bool
	bare []bareAnswer
	tags tags
	from *Baseline
}

// maxHeldBytes is roughly the most memory that one arm's findings are kept in. The rest are read again when needed.
const maxHeldBytes = 32 << 20

func weight(o manifest.Observation) (bytes int) {
	for _, findings := range [][]scoring.Finding{o.Findings, o.BaseFindings} {
		for i := range findings {
			bytes += 250 + len(findings[i].Message) + 100*len(findings[i].Also)
		}
	}
	return bytes
}

// Observed reads an arm's observations, and refuses any set from which a best try could be picked.
func (b *Baseline) Observed(ctx context.Context, arm store.Ref[manifest.Arm], refs []store.Ref[manifest.Observation]) (Observed, error) {
	if last, ok := b.observed.Load(arm); ok && slices.Equal(last.(Observed).listed, refs) {
		return last.(Observed), nil
	}
	observed := Observed{
		listed: slices.Clone(refs), rolls: b.Registration.Method.Rolls, from: b, shed: map[digest.Digest]bool{}, tags: newTags(),
		refs: make(map[roll]store.Ref[manifest.Observation], len(refs)), records: make(map[digest.Digest]manifest.Observation, len(refs)),
	}
	held := 0
	for i, ref := range refs {
		record, err := b.observation(ctx, ref)
		if err != nil {
			return observed, err
		}
		if observed.bare, err = b.noteBare(observed.bare, ref, record); err != nil {
			return observed, err
		}
		observed.tags.note(record.Findings)
		if size := weight(record); held+size <= maxHeldBytes {
			held += size
		} else {
			record.Findings, record.BaseFindings, observed.shed[ref.Digest] = nil, nil, true
		}
		key := roll{record.Case, record.Roll - manifest.FirstRoll}
		if _, twice := observed.refs[key]; twice || record.Arm != arm || key.number < 0 || key.number >= observed.rolls {
			return observed, fmt.Errorf("%w: the observation %s repeats a roll, or is not of this run", store.ErrCorrupt, refs[i])
		}
		observed.refs[key], observed.records[refs[i].Digest] = refs[i], record
	}
	b.observed.Store(arm, observed)
	return observed, nil
}

// Of returns the observations of a case, in the order of their rolls.
func (o Observed) Of(c store.Ref[manifest.Case]) []store.Ref[manifest.Observation] {
	var refs []store.Ref[manifest.Observation]
	for number := range o.rolls {
		if ref, ok := o.refs[roll{c, number}]; ok {
			refs = append(refs, ref)
		}
	}
	return refs
}

// Has reports whether an observation is one of these.
func (o Observed) Has(observation digest.Digest) bool {
	_, ok := o.records[observation]
	return ok
}

// Record returns one of the observations, or a zero one for any other.
func (o Observed) Record(ctx context.Context, ref store.Ref[manifest.Observation]) (manifest.Observation, error) {
	if o.shed[ref.Digest] {
		return o.from.observation(ctx, ref)
	}
	return o.records[ref.Digest], nil
}

func (o Observed) forScoring(ctx context.Context, c store.Ref[manifest.Case]) ([]scoring.Observation, error) {
	rolls := make([]scoring.Observation, o.rolls)
	for number := range rolls {
		record, err := o.Record(ctx, o.refs[roll{c, number}])
		if err != nil {
			return nil, err
		}
		rolls[number].Unparsed = record.Unparsed
		if record.State == manifest.Completed {
			rolls[number] = scoring.Observation{Completed: true, Findings: record.Findings, BaseFindings: record.BaseFindings, Unparsed: record.Unparsed}
		}
	}
	return rolls, nil
}

// evidence returns the cases of the scopes, with nothing yet said of them.
func (b *Baseline) evidence(ctx context.Context, scopes []scoring.Scope) (scoring.Evidence, error) {
	var evidence scoring.Evidence
	needed := map[string]bool{}
	for _, slot := range b.Slots(scopes) {
		needed[slot.ID] = true
	}
	for _, positive := range b.Population.Positives {
		if !needed[positive.ID] {
			continue
		}
		vulnerable, err := b.Case(ctx, positive.Vulnerable)
		if err != nil {
			return evidence, err
		}
		evidence.Pairs = append(evidence.Pairs, scoring.Pair{
			ID: positive.ID, Repository: string(positive.Repository), FixedOn: positive.FixedOn, Labels: positive.Labels, Stated: positive.Stated,
			Changes: vulnerable.Changes,
		})
	}
	for _, push := range b.Population.Ordinary {
		if !needed[push.ID()] {
			continue
		}
		ordinary, err := b.Case(ctx, push.Case)
		if err != nil {
			return evidence, err
		}
		evidence.Pushes = append(evidence.Pushes, scoring.Push{
			ID: push.ID(), Repository: string(push.Repository), Ecosystem: push.Ecosystem, Changes: ordinary.Changes,
		})
	}
	return evidence, nil
}

// work accounts for every roll that an arm owed.
func (b *Baseline) work(arm manifest.Arm, observed Observed) manifest.Work {
	slots := b.Slots(b.Scopes(arm))
	work := manifest.Work{
		OutOfScope: 2*len(b.Population.Positives) + len(b.Population.Ordinary) - len(slots),
		Reads:      map[manifest.ReadEvidence]int{},
		Isolation:  map[manifest.Isolation]int{},
	}
	for _, record := range observed.records {
		work.Cost += record.Cost
	}
	for _, slot := range slots {
		for number := range observed.rolls {
			record, tried := observed.records[observed.refs[roll{slot.Case, number}].Digest]
			switch why, lost := b.unavailable[slot.ID]; {
			case lost:
				work.Failures = append(work.Failures, manifest.Failure{ID: slot.ID, Role: slot.Role, Roll: manifest.FirstRoll + number, State: manifest.InstrumentFailure, Reason: why})
			case !tried || record.State == manifest.Deferred:
				work.Deferred++
			case record.State == manifest.Completed:
				work.Completed++
				work.Reads[record.Reads]++
				work.Isolation[record.Isolation]++
			default:
				work.Failures = append(work.Failures, manifest.Failure{ID: slot.ID, Role: slot.Role, Roll: record.Roll, State: record.State, Reason: record.Reason})
			}
		}
	}
	return work
}

// Proven returns the ids of the pairs that the proofs demonstrate, and the proofs that do so.
func Proven(ctx context.Context, s *store.Store, cases manifest.Population, refs []store.Ref[manifest.Proof]) ([]string, []store.Ref[manifest.Proof], error) {
	proofs, err := getAll(ctx, s, refs)
	if err != nil {
		return nil, nil, err
	}
	var pairs []string
	var used []store.Ref[manifest.Proof]
	for _, positive := range cases.Positives {
		for i, proof := range proofs {
			if proof.Demonstrated() && proof.Repository == positive.Repository && proof.Commit == positive.Commit {
				pairs, used = append(pairs, positive.ID), append(used, refs[i])
				break
			}
		}
	}
	return pairs, used, nil
}

// Sighting returns the first observation in which an arm of a result reported the finding that a judgment is about.
func (b *Baseline) Sighting(ctx context.Context, result manifest.Result, name string, judgment scoring.Judgment) (digest.Digest, error) {
	i := slices.IndexFunc(result.Arms, func(arm manifest.ArmResult) bool { return arm.Name == name && !arm.Arm.IsZero() })
	if i < 0 {
		return "", fmt.Errorf("the result has no arm %q; judge a combination through its contributors", name)
	}
	observed, err := b.Observed(ctx, result.Arms[i].Arm, result.Arms[i].Observations)
	if err != nil {
		return "", err
	}
	for _, slot := range b.Slots([]scoring.Scope{judgment.Scope}) {
		if slot.ID != judgment.Case || slot.Role != judgment.Role {
			continue
		}
		for _, ref := range observed.Of(slot.Case) {
			record, err := observed.Record(ctx, ref)
			if err != nil {
				return "", err
			}
			if slices.ContainsFunc(record.Findings, func(f scoring.Finding) bool { return f.Key() == judgment.Finding }) {
				return ref.Digest, nil
			}
		}
	}
	key := judgment.Finding
	return "", fmt.Errorf("%s did not report %s at %s:%d on the %s case of %s in %s", name, key.Rule, key.Path, key.Line, judgment.Role, judgment.Case, judgment.Scope)
}
