package custody

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// CheckRegistration refuses a registration that could not be scored, so that no population is spent on it.
func CheckRegistration(r manifest.Registration, arms []manifest.Arm) error {
	if r.Grade != manifest.Draft && r.Grade != manifest.Development && r.Grade != manifest.Admission || (r.Grade == manifest.Draft) != r.Manifest.IsZero() {
		return fmt.Errorf("the grade %q does not fit this population; a draft is given by digest, and a named population is run as development or admission", r.Grade)
	}
	for _, arm := range arms {
		if err := arm.Method(r.Method).Validate(); err != nil {
			return fmt.Errorf("the method of %s: %w", arm.Name, err)
		}
	}
	readers, err := readersByName(r, arms)
	if err != nil {
		return err
	}
	primary, ok := readers[r.Primary]
	if !ok {
		return fmt.Errorf("the primary arm %q is neither an arm nor a combination", r.Primary)
	}
	return checkBars(r, primary)
}

// readersByName returns the arms behind each name in a registration.
func readersByName(r manifest.Registration, arms []manifest.Arm) (map[string][]manifest.Arm, error) {
	readers := map[string][]manifest.Arm{}
	for _, arm := range arms {
		if readers[arm.Name] != nil {
			return nil, fmt.Errorf("two arms are named %q; give each its own name", arm.Name)
		}
		readers[arm.Name] = []manifest.Arm{arm}
	}
	for _, combination := range r.Combinations {
		distinct := slices.Compact(slices.Sorted(slices.Values(combination.Of)))
		if combination.Name == "" || readers[combination.Name] != nil || len(distinct) < 2 || len(distinct) < len(combination.Of) {
			return nil, fmt.Errorf("the combination %q needs a name of its own and two or more different arms", combination.Name)
		}
		if combination.Rule != scoring.AnyOf && combination.Rule != scoring.AllOf {
			return nil, fmt.Errorf("the rule of the combination %q is %q or %q", combination.Name, scoring.AnyOf, scoring.AllOf)
		}
		for _, name := range combination.Of {
			i := slices.IndexFunc(arms, func(arm manifest.Arm) bool { return arm.Name == name })
			if i < 0 {
				return nil, fmt.Errorf("the combination %q names %q, which is not an arm", combination.Name, name)
			}
			readers[combination.Name] = append(readers[combination.Name], arms[i])
		}
	}
	return readers, nil
}

func checkBars(r manifest.Registration, primary []manifest.Arm) error {
	if r.Grade == manifest.Admission && len(r.Bars) == 0 {
		return Refuse("an admission must declare the scopes it claims, each with its thresholds")
	}
	families := familiesOf(r.Method, primary)
	for i, bar := range r.Bars {
		if err := bar.Validate(); err != nil {
			return err
		}
		switch {
		case bar.Ecosystem != scoring.Python && bar.Ecosystem != scoring.JavaScript:
			return fmt.Errorf("the ecosystem of the scope %s must be %s or %s, which includes TypeScript", bar.Scope, scoring.Python, scoring.JavaScript)
		case !slices.Contains(families, bar.Family):
			return fmt.Errorf("no finding can belong to the scope %s; use one of the families %v, or define it under [families]", bar.Scope, families)
		case i > 0 && r.Bars[i-1].Scope == bar.Scope:
			return fmt.Errorf("the scope %s is claimed twice", bar.Scope)
		case !slices.ContainsFunc(primary, func(arm manifest.Arm) bool { return arm.Reads(bar.Ecosystem) }):
			return fmt.Errorf("%s claims %s but does not read %s", r.Primary, bar.Scope, bar.Ecosystem)
		}
	}
	return nil
}

// familiesOf returns every family that a finding of one of the arms could have.
func familiesOf(method scoring.Method, arms []manifest.Arm) []scoring.Family {
	families := slices.Collect(maps.Keys(method.Vocabulary.Families))
	for _, arm := range arms {
		for _, ofRule := range arm.Method(method).Vocabulary.Rules {
			families = append(families, ofRule...)
		}
	}
	slices.Sort(families)
	return slices.Compact(families)
}

// Facts returns the event that records a registration, less what depends on the ledger.
func Facts(ref store.Ref[manifest.Registration], r manifest.Registration, arms []manifest.Arm, collection string) Registered {
	facts := Registered{
		Registration: ref.Digest, Grade: r.Grade, Collection: collection, Manifest: r.Manifest.Digest, Population: r.Population.Digest,
		Bars: r.Bars, Source: r.Source, Exceptions: r.Exceptions.Digest, Judged: r.Method.RequireJudgment,
	}
	for _, arm := range arms {
		facts.Arms = append(facts.Arms, MarkOf(arm))
	}
	for _, combination := range r.Combinations {
		facts.Arms = append(facts.Arms, ArmMark{Name: combination.Name})
	}
	return facts
}

// Register records a registration, unless it is in force already.
func (l *Ledger) Register(ctx context.Context, facts Registered, replace bool) (err error) {
	if facts.Grade == manifest.Admission {
		if facts.Store, err = l.store.ID(ctx); err != nil {
			return err
		}
	}
	_, err = l.Append(ctx, func(state *State) (*Event, error) {
		c := state.Collections[facts.Collection]
		if facts.Grade != manifest.Admission {
			if _, known := state.Registrations[facts.Registration]; known {
				return nil, facts.apply(state)
			}
			return &Event{Registered: &facts}, nil
		}
		if c.Registration == facts.Registration {
			return nil, state.admissible(c, facts)
		}
		if replace {
			facts.Replaces = c.Registration
		}
		return &Event{Registered: &facts}, nil
	})
	return err
}

// InForce refuses an admission plan that is not the registered one, and names what has changed.
func (s *State) InForce(ctx context.Context, c *Collection, ref store.Ref[manifest.Registration], now manifest.Registration, arms []manifest.Arm) error {
	switch c.Registration {
	case ref.Digest:
		return nil
	case "":
		if err := c.Changeable(); err != nil {
			return err
		}
		return Refuse("%s has no registration; run assay register", c.Name)
	}
	was, err := store.Get(ctx, s.store, store.Ref[manifest.Registration]{Digest: c.Registration})
	if err != nil {
		return err
	}
	changed, err := s.changedArms(ctx, was.Arms, arms)
	if err != nil {
		return err
	}
	for _, part := range []struct {
		name string
		same bool
	}{
		{"the scopes or thresholds", reflect.DeepEqual(was.Bars, now.Bars)},
		{"the method", s.sameRecord(manifest.Registration{Method: was.Method}, manifest.Registration{Method: now.Method})},
		{"the replay policy", was.Replay == now.Replay && was.Trial == now.Trial},
		{"the primary arm or the combinations", was.Primary == now.Primary && reflect.DeepEqual(was.Combinations, now.Combinations)},
		{"the detector's source tree", was.Source == now.Source},
		{"the guard's exceptions", was.Exceptions == now.Exceptions},
	} {
		if !part.same {
			changed = append(changed, part.name)
		}
	}
	refusal := Refuse("since its registration for %s, %s changed; restore what was registered", c.Name, strings.Join(changed, " and "))
	if spent := c.unspent(); spent != nil {
		return fmt.Errorf("%w; %w", refusal, spent)
	}
	return refusal
}

// sameRecord compares by encoding, in which a nil and an empty map are one.
func (s *State) sameRecord(a, b manifest.Registration) bool {
	refA, errA := store.RefOf(s.store, a)
	refB, errB := store.RefOf(s.store, b)
	return errA == nil && errB == nil && refA == refB
}

func (s *State) changedArms(ctx context.Context, registered []store.Ref[manifest.Arm], arms []manifest.Arm) ([]string, error) {
	if len(registered) != len(arms) {
		return []string{"the number of arms"}, nil
	}
	var changed []string
	for i, now := range arms {
		ref, err := store.RefOf(s.store, now)
		if err != nil {
			return nil, err
		}
		was, err := store.Get(ctx, s.store, registered[i])
		switch {
		case err != nil:
			return nil, err
		case ref == registered[i]:
		case was.Version != now.Version:
			changed = append(changed, "the version of "+was.Name)
		case was.Program != now.Program:
			changed = append(changed, "the program of "+was.Name)
		default:
			changed = append(changed, "the configuration of "+was.Name)
		}
	}
	return changed, nil
}
