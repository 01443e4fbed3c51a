package custody

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// Register records a registration, unless it is in force already.
func (k Custodian) Register(ctx context.Context, facts ledger.Registered, replace bool) (err error) {
	if facts.Grade == manifest.Admission {
		if facts.Store, err = k.Store().ID(ctx); err != nil {
			return err
		}
	}
	_, err = k.Append(ctx, func(state *ledger.State) (*ledger.Event, error) {
		c := state.Collections[facts.Collection]
		if facts.Grade != manifest.Admission {
			if _, known := state.Registrations[facts.Registration]; known {
				return nil, state.Allows(ledger.Event{Registered: &facts})
			}
			return &ledger.Event{Registered: &facts}, nil
		}
		if c.Registration == facts.Registration {
			return nil, state.Admissible(c, facts)
		}
		if replace {
			facts.Replaces = c.Registration
		}
		return &ledger.Event{Registered: &facts}, nil
	})
	return err
}

// InForce refuses an admission plan that is not the registered one, and names what has changed.
func (k Custodian) InForce(ctx context.Context, c *ledger.Collection, ref store.Ref[manifest.Registration], now manifest.Registration, arms []manifest.Arm) error {
	switch c.Registration {
	case ref.Digest:
		return nil
	case "":
		if err := c.Changeable(); err != nil {
			return err
		}
		return ledger.Refuse("%s has no registration; run assay population register", c.Name)
	}
	was, err := store.Get(ctx, k.Store(), store.Ref[manifest.Registration]{Digest: c.Registration})
	if err != nil {
		return err
	}
	changed, err := k.changedArms(ctx, was.Arms, arms)
	if err != nil {
		return err
	}
	for _, part := range []struct {
		name string
		same bool
	}{
		{"the scopes or thresholds", reflect.DeepEqual(was.Bars, now.Bars)},
		{"the method", k.sameRecord(manifest.Registration{Method: was.Method}, manifest.Registration{Method: now.Method})},
		{"the replay policy", was.Replay == now.Replay && was.Trial == now.Trial},
		{"the primary arm or the combinations", was.Primary == now.Primary && reflect.DeepEqual(was.Combinations, now.Combinations)},
		{"the detector's source tree", was.Source == now.Source},
		{"the guard's exceptions", was.Exceptions == now.Exceptions},
	} {
		if !part.same {
			changed = append(changed, part.name)
		}
	}
	refusal := ledger.Refuse("since its registration for %s, %s changed; restore what was registered", c.Name, strings.Join(changed, " and "))
	if spent := c.Unspent(); spent != nil {
		return fmt.Errorf("%w; %w", refusal, spent)
	}
	return refusal
}

// sameRecord compares by encoding, in which a nil and an empty map are one.
func (k Custodian) sameRecord(a, b manifest.Registration) bool {
	refA, errA := store.RefOf(k.Store(), a)
	refB, errB := store.RefOf(k.Store(), b)
	return errA == nil && errB == nil && refA == refB
}

func (k Custodian) changedArms(ctx context.Context, registered []store.Ref[manifest.Arm], arms []manifest.Arm) ([]string, error) {
	if len(registered) != len(arms) {
		return []string{"the number of arms"}, nil
	}
	var changed []string
	for i, now := range arms {
		ref, err := store.RefOf(k.Store(), now)
		if err != nil {
			return nil, err
		}
		was, err := store.Get(ctx, k.Store(), registered[i])
		if err != nil {
			return nil, err
		}
		if ref != registered[i] {
			changed = append(changed, "the arm "+was.Name+" ("+strings.Join(now.Differences(was), "; ")+")")
		}
	}
	return changed, nil
}
