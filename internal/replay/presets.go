package replay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/input/tomlfile"
	"github.com/assaybench/assay/internal/replay/format"
	"github.com/assaybench/assay/internal/replay/preset"
)

// adopt lays the arm's own settings over those of its preset, and returns the preset's arguments.
func (a *Arm) adopt() ([]string, error) {
	own, name := a.spec, strings.ToLower(a.spec.Preset)
	p, ok := preset.Lookup(name)
	if !ok {
		return nil, fmt.Errorf("there is no preset %q; the presets are %s", name, strings.Join(preset.Names(), ", "))
	}
	s, err := tomlfile.Decode[Spec]("the preset "+name, p.Text)
	if err != nil {
		return nil, err
	}
	for _, ecosystem := range own.Ecosystems {
		if len(s.Ecosystems) > 0 && !slices.Contains(s.Ecosystems, ecosystem) {
			return nil, fmt.Errorf("the preset %s reads only %v", name, s.Ecosystems)
		}
	}
	if len(own.Stages) > 0 && len(s.Stages) == 0 {
		return nil, fmt.Errorf("the preset %s reports no stages", name)
	}
	if rest, ok := cutWords(s.VersionCommand, s.Command); ok && len(own.Command) > 0 {
		s.VersionCommand = slices.Concat(own.Command, rest)
	}
	if own.JSON != nil && s.JSON != nil && *own.JSON == (format.Fields{Cost: own.JSON.Cost}) {
		s.JSON.Cost, own.JSON = own.JSON.Cost, nil // Prices are the user's to give.
	}
	a.ownRules, a.spec = own.Rules, Spec{
		Preset: name, Name: cmp.Or(own.Name, s.Name), Install: cmp.Or(own.Install, s.Install), Version: cmp.Or(own.Version, s.Version),
		Command: either(own.Command, s.Command), Args: own.Args, VersionCommand: either(own.VersionCommand, s.VersionCommand),
		Ecosystems: either(own.Ecosystems, s.Ecosystems), Stages: either(own.Stages, s.Stages), ExitCodes: either(own.ExitCodes, s.ExitCodes),
		Rules: merged(s.Rules, own.Rules), Settings: merged(s.Settings, own.Settings), Texts: merged(s.Texts, own.Texts),
		Inputs: slices.Concat(s.Inputs, own.Inputs), Env: slices.Concat(s.Env, own.Env), Files: own.Files, Mounts: own.Mounts,
		FileByFile: own.FileByFile || s.FileByFile, Git: own.Git || s.Git, Network: own.Network || s.Network,
		Format: cmp.Or(own.Format, s.Format), Ignore: cmp.Or(own.Ignore, s.Ignore), JSON: cmp.Or(own.JSON, s.JSON),
		Reader: cmp.Or(own.Reader, s.Reader), Family: cmp.Or(own.Family, s.Family), Prepare: cmp.Or(own.Prepare, s.Prepare),
		Sandbox: cmp.Or(own.Sandbox, s.Sandbox), Canary: cmp.Or(own.Canary, s.Canary), Model: cmp.Or(own.Model, s.Model),
		Ruleset: cmp.Or(own.Ruleset, s.Ruleset), Stderr: own.Stderr || s.Stderr,
	}
	return s.Args, nil
}

// around puts a preset's arguments around the user's own, which go before the "--" that ends its options.
func around(presetArgs []string, args []argument, afterCommand int) []argument {
	end := slices.Index(presetArgs, "--")
	if end < 0 {
		end = len(presetArgs)
	}
	return slices.Concat(args[:afterCommand], literals(presetArgs[:end]), args[afterCommand:], literals(presetArgs[end:]))
}

func cutWords(words, prefix []string) ([]string, bool) {
	if len(words) < len(prefix) || !slices.Equal(words[:len(prefix)], prefix) {
		return nil, false
	}
	return words[len(prefix):], true
}

func either[T any](own, preset []T) []T {
	if len(own) > 0 {
		return own
	}
	return preset
}

func merged[V any](under, over map[string]V) map[string]V {
	all := map[string]V{}
	maps.Copy(all, under)
	maps.Copy(all, over)
	return all
}

// UnderRules1 returns the arm as the first release knew it, for an admission that was registered then.
// It has that release's identity and rule table, keeps one location of a finding, and tries every failure again.
func (a *Arm) UnderRules1() *Arm {
	old := *a
	old.rules1 = true
	if rules, ok := preset.Rules1(a.spec.Preset); ok {
		old.spec.Rules = merged(rules, a.ownRules)
	}
	return &old
}
