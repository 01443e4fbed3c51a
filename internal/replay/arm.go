package replay

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/process"
	"github.com/assaybench/assay/internal/replay/preset"
	"github.com/assaybench/assay/scoring"
)

// An Arm is one detector in one configuration. It does not change once made.
type Arm struct {
	spec    Spec
	baseDir string
	// args and versionArgs follow the program of the command and of the version command.
	args, versionArgs []argument
	// adHoc is set for a command typed by a user, who has had no chance to declare anything.
	adHoc  bool
	preset *preset.Preset
	canary *Canary
	fn     *Func
}

// New returns the arm that spec describes. Its relative paths start at baseDir.
func New(spec Spec, baseDir string) (*Arm, error) {
	baseDir, err := filepath.Abs(baseDir)
	if err != nil {
		return nil, err
	}
	arm := &Arm{spec: spec, baseDir: baseDir}
	if spec.Preset != "" {
		if err := arm.adopt(strings.ToLower(spec.Preset)); err != nil {
			return nil, err
		}
	}
	if len(arm.spec.Command) == 0 || arm.spec.Command[0] == "" {
		return nil, fmt.Errorf(`an arm needs a preset (%s) or a command, as in command = ["tool", "--sarif"]`, strings.Join(preset.Names(), ", "))
	}
	arm.args = arm.arguments(slices.Concat(arm.spec.Command, spec.Args))
	if arm.preset != nil {
		// The user's own arguments go before the "--" that ends the preset's.
		end := len(arm.preset.Args) - 2
		arm.args = slices.Insert(arm.args, len(arm.spec.Command)-1, literals(arm.preset.Args[:end])...)
		arm.args = append(arm.args, literals(arm.preset.Args[end:])...)
	}
	arm.versionArgs = arm.arguments(arm.spec.VersionCommand)
	arm.spec.Inputs = arm.inputs()
	arm.spec.Name = cmp.Or(arm.spec.Name, arm.defaultName())
	if len(arm.spec.ExitCodes) == 0 {
		arm.spec.ExitCodes = []int{0, 1}
	}
	if err := arm.spec.check(); err != nil {
		return nil, err
	}
	for _, path := range slices.Concat(spec.Files, spec.Mounts) {
		if process.Resolve(arm.abs(path)) == "" {
			return nil, fmt.Errorf("files and mounts: %s does not exist", arm.abs(path))
		}
	}
	if spec.Canary != nil {
		if arm.canary, err = readCanary(*spec.Canary, arm.abs(spec.Canary.Fixture)); err != nil {
			return nil, fmt.Errorf("canary: %w", err)
		}
	}
	return arm, nil
}

// FromCommand returns an arm for a command as a user typed it in the working directory.
// Unlike an arm from [New], it may use the files that lie beside its scripts.
func FromCommand(argv []string) (*Arm, error) {
	arm, err := New(Spec{Command: argv}, "")
	if err != nil {
		return nil, err
	}
	arm.adHoc = true
	return arm, nil
}

// Name returns the arm's name.
func (a *Arm) Name() string { return a.spec.Name }

// isolable returns the reason, if any, why the arm never runs in a sandbox.
func (a *Arm) isolable() error {
	if a.fn != nil {
		return errors.New("an arm written in Go runs inside this process")
	}
	if a.spec.Sandbox != nil && !*a.spec.Sandbox {
		return errors.New("the arm sets sandbox = false")
	}
	return nil
}

func (a *Arm) adopt(name string) error {
	p, ok := preset.Lookup(name)
	if !ok {
		return fmt.Errorf("there is no preset %q; the presets are %s", name, strings.Join(preset.Names(), ", "))
	}
	if len(a.spec.Stages) > 0 || slices.ContainsFunc(a.spec.Ecosystems, func(e scoring.Ecosystem) bool { return e != p.Ecosystem }) {
		return fmt.Errorf("the preset %s reads only %s and reports no stages", name, p.Ecosystem)
	}
	rules := maps.Clone(p.Rules)
	maps.Copy(rules, a.spec.Rules)
	a.preset, a.spec.Preset, a.spec.Rules = &p, name, rules
	a.spec.Ecosystems, a.spec.FileByFile = []scoring.Ecosystem{p.Ecosystem}, true
	if len(a.spec.Command) == 0 {
		a.spec.Command = []string{name}
	}
	if len(a.spec.VersionCommand) == 0 {
		a.spec.VersionCommand = append(slices.Clone(a.spec.Command), "--version")
	}
	a.canary = &Canary{Files: map[string][]byte{"main" + p.CanaryExtension: []byte(p.Canary)}, Rule: p.CanaryRule}
	return nil
}

// defaultName prefers a script's name to its interpreter's.
func (a *Arm) defaultName() string {
	if a.spec.Preset != "" {
		return a.spec.Preset
	}
	if isInterpreter(a.spec.Command[0]) && len(a.args) > 0 && a.args[0].path != "" {
		return filepath.Base(a.args[0].path)
	}
	return filepath.Base(a.spec.Command[0])
}

// inputs adds to the declared inputs those that a placeholder asks for.
func (a *Arm) inputs() []Input {
	inputs := slices.Clone(a.spec.Inputs)
	for _, input := range []Input{BaseTree, Diff} {
		if a.mentions("{" + string(input) + "}") {
			inputs = append(inputs, input)
		}
	}
	slices.Sort(inputs)
	return slices.Compact(inputs)
}

func (a *Arm) mentions(placeholder string) bool {
	return slices.ContainsFunc(a.args, func(arg argument) bool { return !arg.isCode() && strings.Contains(arg.text, placeholder) })
}

func (a *Arm) abs(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(a.baseDir, path)
}
