package manifest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Differences says, for people, in what an arm differs from the one it was expected to be. It is empty if they are the same.
func (a Arm) Differences(expected Arm) []string {
	var found []string
	note := func(differs bool, format string, args ...any) {
		if differs {
			found = append(found, fmt.Sprintf(format, args...))
		}
	}
	note(a.Name != expected.Name, "its name is %q, not %q", a.Name, expected.Name)
	note(a.Version != expected.Version, "its version is %q, not %q", a.Version, expected.Version)
	note(a.Program != expected.Program, "its program has other bytes")
	parts := a.differingParts(expected)
	note(len(parts) == 0 && a.Configuration != expected.Configuration, "its arguments, settings, packages or the files that it names differ")
	const most = 8
	found = append(found, parts[:min(len(parts), most)]...)
	note(len(parts) > most, "so do %d more of its parts", len(parts)-most)
	note(!slices.Equal(a.Ecosystems, expected.Ecosystems), "its ecosystems are %v, not %v", a.Ecosystems, expected.Ecosystems)
	note(!maps.EqualFunc(a.Rules, expected.Rules, slices.Equal), "its table of rules differs")
	note(!slices.Equal(a.Stages, expected.Stages), "its stages are %v, not %v", a.Stages, expected.Stages)
	note(a.HeadOnly != expected.HeadOnly, "only one of them is shown a base or a diff")
	note((a.Model == nil) != (expected.Model == nil) || a.Model != nil && *a.Model != *expected.Model, "its model differs")
	return found
}

func (a Arm) differingParts(expected Arm) (found []string) {
	if len(a.Parts) == 0 || len(expected.Parts) == 0 {
		return nil
	}
	all := maps.Clone(a.Parts)
	maps.Copy(all, expected.Parts)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		switch is, was := a.Parts[name], expected.Parts[name]; {
		case is == was:
		case was == "":
			found = append(found, "it has gained "+name)
		case is == "":
			found = append(found, "it lacks "+name)
		case strings.HasPrefix(is, "#") || strings.HasPrefix(was, "#"):
			found = append(found, "it differs in "+name)
		default:
			found = append(found, fmt.Sprintf("%s is %q, not %q", name, is, was))
		}
	}
	return found
}
