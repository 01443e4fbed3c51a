package evaluate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// CheckRegistration refuses a registration that could not be scored, so that no population is spent on it.
func CheckRegistration(r manifest.Registration, arms []manifest.Arm) error {
	if r.Grade != manifest.Draft && r.Grade != manifest.Development && r.Grade != manifest.Admission || (r.Grade == manifest.Draft) != r.Manifest.IsZero() {
		return fmt.Errorf("the grade %q does not fit this population; a draft is given by digest, and a named population is run as development or admission", r.Grade)
	}
	return CheckTerms(r, arms)
}

// CheckTerms is the part of [CheckRegistration] that does not depend on the population.
func CheckTerms(r manifest.Registration, arms []manifest.Arm) error {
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
		return ledger.Refuse("an admission must declare the scopes it claims, each with its thresholds")
	}
	families := familiesOf(r.Method, primary)
	for i, bar := range r.Bars {
		if err := bar.Validate(); err != nil {
			return err
		}
		switch {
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
