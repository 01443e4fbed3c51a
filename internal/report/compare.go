package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// A Side is one arm of one result.
type Side struct {
	Input
	// Arm is empty for the primary arm.
	Arm string
}

// A Comparison sets two arms side by side, case by case (ROLL-8).
type Comparison struct {
	scoring.Comparison
	before, after side
	// Omitted are the scopes that only one of two arms of a result claims.
	Omitted []scoring.Scope
}

type side struct {
	Report
	arm int
}

func (s Side) resolve() (side, error) {
	arm := 0
	if s.Arm != "" {
		arm = s.armNamed(s.Arm)
	}
	if arm < 0 {
		names := joinEach(s.Record.Arms, ", ", func(a manifest.ArmResult) string { return a.Name })
		return side{}, fmt.Errorf("the result %s has no arm %q; it has %s", s.Digest, s.Arm, names)
	}
	return side{Full(s.Input), arm}, nil
}

func (s side) card() scoring.Scorecard { return s.private.Record.Arms[s.arm].Scorecard }

// Compare refuses, with [scoring.ErrNotComparable], results whose baselines
// differ in anything but the arms (MEAS-6).
func Compare(before, after Side) (c Comparison, err error) {
	if c.before, err = before.resolve(); err != nil {
		return Comparison{}, err
	}
	if c.after, err = after.resolve(); err != nil {
		return Comparison{}, err
	}
	was, is := c.before.card(), c.after.card()
	if before.Digest == after.Digest {
		if c.before.arm == c.after.arm {
			return Comparison{}, fmt.Errorf("both sides are the arm %q of one result; name another arm or another result", c.before.armName(c.before.arm))
		}
		c.Omitted = slices.Concat(onlyIn(was, is), onlyIn(is, was))
		was, is = without(was, c.Omitted), without(is, c.Omitted)
	}
	changes := baselineChanges(before.Input, after.Input)
	if lost, added := onlyIn(was, is), onlyIn(is, was); len(lost)+len(added) > 0 {
		changes = append(changes, fmt.Sprintf("the scopes (only before: %s; only after: %s)", scopesText(lost), scopesText(added)))
	}
	if len(changes) > 0 {
		return Comparison{}, fmt.Errorf("%w, since the baseline changed:\n  %s\n%s", scoring.ErrNotComparable, strings.Join(changes, "\n  "), wayToCompare(before.Input))
	}
	if len(was.Scopes) == 0 {
		return Comparison{}, fmt.Errorf("%w: the arms have no scope in common", scoring.ErrNotComparable)
	}
	c.Comparison, err = scoring.Compare(was, is)
	return c, err
}

// wayToCompare leads somewhere for every grade, though a spent admission can never be run again.
func wayToCompare(before Input) string {
	advice := "to run a detector on the first result's cases and settings, and see which answers differ: assay result reproduce " + before.Digest.String() + " --arm ARM"
	if before.Record.Grade != manifest.Admission {
		advice += "\nfor a test of which is better, measure both arms with the same population and settings"
	}
	return advice
}

func onlyIn(card, other scoring.Scorecard) []scoring.Scope {
	var scopes []scoring.Scope
	for _, score := range card.Scopes {
		if _, shared := other.Scope(score.Scope); !shared {
			scopes = append(scopes, score.Scope)
		}
	}
	return scopes
}

func without(card scoring.Scorecard, scopes []scoring.Scope) scoring.Scorecard {
	card.Scopes = slices.DeleteFunc(slices.Clone(card.Scopes), func(s scoring.ScopeScore) bool { return slices.Contains(scopes, s.Scope) })
	return card
}

func scopesText(scopes []scoring.Scope) string {
	return cmp.Or(joinEach(scopes, ", ", scoring.Scope.String), "none")
}

func baselineChanges(before, after Input) []string {
	var changes []string
	changed := func(what, was, is string) {
		if was != is {
			changes = append(changes, fmt.Sprintf("%s, from %s to %s", what, was, is))
		}
	}
	entries := func(what string, keys []string) {
		if len(keys) > 0 {
			changes = append(changes, fmt.Sprintf("%s, for %s", what, some(keys, 8)))
		}
	}
	was, is := before.Registration.Method, after.Registration.Method
	was.Vocabulary, is.Vocabulary = before.vocabulary(), after.vocabulary()
	changed("the grade", string(before.Record.Grade), string(after.Record.Grade))
	changed("the population", before.Record.Population.String(), after.Record.Population.String())
	changed("the version of Assay's rules", fmt.Sprint(max(before.Registration.Rules, 1)), fmt.Sprint(max(after.Registration.Rules, 1)))
	changed("the presentation", string(before.presentation()), string(after.presentation()))
	changed("the match rule", string(cmp.Or(was.Match, "first-location")), string(cmp.Or(is.Match, "first-location")))
	changed("the most families to a finding", fmt.Sprint(was.Vocabulary.MaxFamilies), fmt.Sprint(is.Vocabulary.MaxFamilies))
	entries("the reading of lists of CWEs", slices.Concat(
		differingKeys(was.Vocabulary.Consequences, is.Vocabulary.Consequences), differingKeys(was.Vocabulary.Together, is.Vocabulary.Together)))
	entries("the family vocabulary", differingKeys(was.Vocabulary.Families, is.Vocabulary.Families))
	entries("the shared rule table", differingKeys(was.Vocabulary.Rules, is.Vocabulary.Rules))
	changed("the attribution rule", string(before.attribution()), string(after.attribution()))
	entries("the thresholds", differingKeys(thresholds(before.Registration.Bars), thresholds(after.Registration.Bars)))
	mapping := map[bool]string{false: "hits by location", true: "hits that need a judgment"}
	changed("the outcome mapping", mapping[was.RequireJudgment], mapping[is.RequireJudgment])
	return changes
}

// differingKeys compares two maps of sets.
func differingKeys[K ~string, V cmp.Ordered](a, b map[K][]V) []string {
	set := func(values []V) []V { return slices.Compact(slices.Sorted(slices.Values(values))) }
	differing := map[K]bool{}
	for _, key := range slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)) {
		x, inA := a[key]
		y, inB := b[key]
		if inA != inB || !slices.Equal(set(x), set(y)) {
			differing[key] = true
		}
	}
	return keys(differing)
}

func thresholds(bars []scoring.Bar) map[string][]string {
	out := map[string][]string{}
	for _, bar := range bars {
		rules := []string{fmt.Sprint(bar.MinPairs, bar.MinPushes, bar.MaxWidth)}
		for _, gate := range bar.Gates {
			rules = append(rules, gate.String())
		}
		out[bar.String()] = rules
	}
	return out
}

// Current reports whether both results may be cited today.
func (c Comparison) Current() bool {
	return c.before.private.Standing.Current() && c.after.private.Standing.Current()
}
