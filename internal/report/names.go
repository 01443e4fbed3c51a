package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/assaybench/assay/internal/outcomes"
	"github.com/assaybench/assay/scoring"
)

// Names are what users called their arms and families, by place in a
// [Summary]. A name can say whose code or which customer a run was about, so a
// shareable report numbers whatever it was not given a name for.
type Names struct {
	arms   map[int]armName
	scopes map[int]scoring.Scope
	// presets are the detectors whose outcomes come with Assay. Their names are Assay's own, so they are always shown.
	presets []presetName
}

type presetName struct{ name, version, rules, command string }

type armName struct{ name, version, model string }

// Publish returns the names listed and no others. The name of an arm brings
// its version and its model with it.
func Publish(in Input, chosen []string) (Names, error) {
	unused := slices.Clone(chosen)
	names := in.names(func(name string) bool {
		unused = slices.DeleteFunc(unused, func(s string) bool { return s == name })
		return slices.Contains(chosen, name)
	})
	if len(unused) > 0 {
		return Names{}, fmt.Errorf("cannot publish the name %q: the result has no such arm or family", unused[0])
	}
	return names, nil
}

func (in Input) names(keep func(string) bool) Names {
	names := Names{arms: map[int]armName{}, scopes: map[int]scoring.Scope{}}
	for _, preset := range in.presets() {
		names.presets = append(names.presets, presetName{preset.Arm, preset.Version, preset.Rules, preset.Command})
	}
	for i, arm := range in.Record.Arms {
		if !keep(arm.Name) {
			continue
		}
		identity := in.Identities[arm.Name]
		name := armName{name: arm.Name, version: identity.Version}
		if identity.Model != nil {
			name.model = identity.Model.Provider + " " + identity.Model.Version
		}
		names.arms[i] = name
	}
	for i, scope := range in.scopes() {
		var kept scoring.Scope
		if keep(string(scope.Family)) {
			kept.Family = scope.Family
		}
		if keep(string(scope.Ecosystem)) {
			kept.Ecosystem = scope.Ecosystem
		}
		names.scopes[i] = kept
	}
	return names
}

func (r Report) armName(i int) string {
	return cmp.Or(r.names.arms[i].name, fmt.Sprintf("arm %d", i+1))
}

func (r Report) nameOf(who Contender) string {
	switch {
	case who.is(outcomes.Measured):
		return clip(r.armName(who.Index))
	case who.is(outcomes.Control):
		return who.Control.String()
	case who.Index < len(r.names.presets):
		return r.names.presets[who.Index].name
	}
	return fmt.Sprintf("preset %d", who.Index+1)
}

// titleOf tells a published preset or a control from an arm of the same name.
func (r Report) titleOf(who Contender) string {
	if who.is(outcomes.Measured) {
		return r.nameOf(who)
	}
	return fmt.Sprintf("%s (%s)", r.nameOf(who), who.Kind)
}

// language is the name of a scope's ecosystem, as a sentence has it.
func (r Report) language(scope int) string {
	ecosystem := r.scope(scope).Ecosystem
	return cmp.Or(languageNames[ecosystem], clip(string(ecosystem)))
}

func (r Report) scope(i int) scoring.Scope {
	given, known := r.names.scopes[i], r.summary.Scopes[i]
	family := known.Family.String()
	if known.Family == otherTerm {
		family = fmt.Sprintf("unnamed-%d", i+1)
	}
	return scoring.Scope{
		Family:    cmp.Or(given.Family, scoring.Family(family)),
		Ecosystem: cmp.Or(given.Ecosystem, scoring.Ecosystem(known.Ecosystem.String())),
	}
}
