package custody

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	"github.com/opencontainers/go-digest"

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
		if c.Terms != nil {
			if facts.Terms, err = k.termsOf(ctx, facts.Registration); err != nil {
				return nil, err
			}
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

func (k Custodian) termsOf(ctx context.Context, registration digest.Digest) (digest.Digest, error) {
	r, err := store.Get(ctx, k.Store(), store.Ref[manifest.Registration]{Digest: registration})
	if err != nil {
		return "", err
	}
	terms, err := store.RefOf(k.Store(), ledger.TermsOf(r))
	return terms.Digest, err
}

// Agreed refuses an admission plan that is not the one its owner signed, and names what differs.
func (k Custodian) Agreed(ctx context.Context, name string, now manifest.Registration, arms []manifest.Arm) error {
	state, err := k.Read(ctx)
	if err != nil || now.Grade != manifest.Admission || state.Collections[name] == nil || state.Collections[name].Terms == nil {
		return err
	}
	signed := state.Collections[name].Terms
	terms, err := store.RefOf(k.Store(), ledger.TermsOf(now))
	if err != nil || terms.Digest == signed.Subject {
		return err
	}
	changed, err := k.changesSince(ctx, signed.Subject, now, arms)
	if err != nil {
		return err
	}
	return ledger.Refuse("this is not what %s signed for %s: it differs in %s; use the owner's own files, or have the owner sign these", signed.Reviewer.Principal, name, changed)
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
		return ledger.Refuse("%s has no registration; run assay population register FILE", c.Name)
	}
	changed, err := k.changesSince(ctx, c.Registration, now, arms)
	if err != nil {
		return err
	}
	refusal := ledger.Refuse("since its registration for %s, %s changed; restore what was registered", c.Name, changed)
	if spent := c.Unspent(); spent != nil {
		return fmt.Errorf("%w; %w", refusal, spent)
	}
	return refusal
}

// changesSince names the parts in which a plan differs from a stored registration, or from terms.
func (k Custodian) changesSince(ctx context.Context, stored digest.Digest, now manifest.Registration, arms []manifest.Arm) (string, error) {
	was, err := store.Get(ctx, k.Store(), store.Ref[manifest.Registration]{Digest: stored})
	if err != nil {
		return "", err
	}
	changed, err := k.changedArms(ctx, was.Arms, arms)
	if err != nil {
		return "", err
	}
	for _, part := range []struct {
		name string
		same bool
	}{
		{"the scopes or thresholds", reflect.DeepEqual(was.Bars, now.Bars)},
		{"the method", k.sameRecord(manifest.Registration{Method: was.Method}, manifest.Registration{Method: now.Method})},
		{"the presentation", was.Presentation == now.Presentation},
		{"the replay policy", was.Replay == now.Replay && was.Trial == now.Trial},
		{"the primary arm or the combinations", was.Primary == now.Primary && reflect.DeepEqual(was.Combinations, now.Combinations)},
		{"the detector's source tree", was.Source == now.Source},
		{"the guard's exceptions", was.Exceptions == now.Exceptions},
	} {
		if !part.same {
			changed = append(changed, part.name)
		}
	}
	return strings.Join(changed, " and "), nil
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
