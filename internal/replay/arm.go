package replay

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/process"
	"github.com/assaybench/assay/internal/replay/format"
	"github.com/assaybench/assay/internal/replay/preset"
	"github.com/assaybench/assay/scoring"
)

// An Arm is one detector in one configuration. It does not change once made.
type Arm struct {
	spec    Spec
	baseDir string
	// These follow the program of the command, of the version command and of the prepare step.
	args, versionArgs, prepareArgs []argument
	// adHoc is set for a command typed by a user, who has had no chance to declare anything.
	adHoc  bool
	reader preset.Reader
	read   format.Reader
	canary *Canary
	fn     *Func
	// ownRules are those that the user added to a preset's.
	ownRules map[string][]scoring.Family
	rules1   bool
	// rulePaths hold the user's own Semgrep rules.
	rulePaths []string
	// stock is set for a preset to which the user has added nothing that its identity leaves out.
	stock bool
}

// New returns the arm that spec describes. Its relative paths start at baseDir.
func New(spec Spec, baseDir string) (*Arm, error) {
	baseDir, err := filepath.Abs(baseDir)
	if err != nil {
		return nil, err
	}
	spec.Format = Format(strings.ToLower(string(spec.Format)))
	arm := &Arm{spec: spec, baseDir: baseDir}
	var presetArgs []string
	if spec.Preset != "" {
		if presetArgs, err = arm.adopt(); err != nil {
			return nil, err
		}
		arm.stock = arm.spec.Prepare == nil && len(spec.Command)+len(arm.spec.Env)+len(spec.Mounts) == 0 && !arm.spec.Network
	}
	if len(arm.spec.Command) == 0 || arm.spec.Command[0] == "" {
		return nil, fmt.Errorf(`an arm needs a preset (%s) or a command, as in command = ["tool", "--sarif"]`, strings.Join(preset.Names(), ", "))
	}
	if err := arm.chooseRules(spec); err != nil {
		return nil, err
	}
	arm.args = around(presetArgs, arm.arguments(slices.Concat(arm.spec.Command, arm.spec.Args)), len(arm.spec.Command)-1)
	arm.versionArgs = arm.arguments(arm.spec.VersionCommand)
	if step := arm.spec.Prepare; step != nil {
		arm.prepareArgs = arm.arguments(step.Command)
	}
	arm.spec.Inputs = arm.inputs()
	arm.spec.Name = cmp.Or(arm.spec.Name, arm.defaultName())
	if len(arm.spec.ExitCodes) == 0 {
		arm.spec.ExitCodes = []int{0, 1}
	}
	if err := cmp.Or(arm.spec.check(), arm.chooseReader()); err != nil {
		return nil, err
	}
	for _, path := range slices.Concat(spec.Files, spec.Mounts) {
		if process.Resolve(arm.abs(path)) == "" {
			return nil, fmt.Errorf("files and mounts: %s does not exist", arm.abs(path))
		}
	}
	if canary := arm.spec.Canary; canary != nil {
		if arm.canary, err = readCanary(*canary, arm.abs(canary.Fixture)); err != nil {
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

// IsBareCommand reports whether the arm is from [FromCommand].
func (a *Arm) IsBareCommand() bool { return a.adHoc }

// CanChangeUnseen reports whether the arm's answers can change while its identity does not. Any but a
// preset's can: by a file that it reads and does not name, or a package edited under the same version.
func (a *Arm) CanChangeUnseen() bool { return !a.stock }

// headOnly reports whether the arm has no way to see a base or a diff.
func (a *Arm) headOnly() bool {
	return a.spec.FileByFile || a.fn == nil && !a.spec.Git && !slices.Contains(a.spec.Inputs, BaseTree) && !slices.Contains(a.spec.Inputs, Diff)
}

// listsReads reports whether the arm's output can name a file in which it found nothing.
func (a *Arm) listsReads() bool {
	if a.reader.Read != nil {
		return !a.reader.ListsNoFiles
	}
	return a.spec.Format != Lines && (a.spec.JSON == nil || a.spec.JSON.Read != "")
}

// canaryRides reports whether the arm's canary is in each of its batches, so that it needs no runs of its own.
func (a *Arm) canaryRides() bool {
	return a.spec.FileByFile && a.spec.Canary != nil && a.spec.Canary.Fixture == ""
}

func (a *Arm) chooseReader() (err error) {
	var known bool
	if a.reader, known = preset.LookupReader(a.spec.Reader); !known && a.spec.Reader != "" {
		return fmt.Errorf("there is no reader %q; the readers are %s", a.spec.Reader, strings.Join(preset.ReaderNames(), ", "))
	}
	if a.read, err = a.spec.newReader(); err != nil || a.reader.Read == nil {
		return err
	}
	if a.read = a.reader.Read; a.spec.Format != "" {
		return fmt.Errorf("the reader %s reads the output, so the arm cannot also have a format", a.spec.Reader)
	}
	return nil
}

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

// defaultName prefers a script's name to its interpreter's.
func (a *Arm) defaultName() string {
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
