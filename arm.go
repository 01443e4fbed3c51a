package assay

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/internal/replay/preset"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// An Arm is one detector in one configuration. Make one with [Preset], [Command],
// [LoadArm] or [NewArm]; the zero Arm is not usable.
type Arm struct{ replay *replay.Arm }

// Presets returns the arm file of each preset, by name. An edited copy works with [LoadArm].
func Presets() map[string]string {
	files := map[string]string{}
	for _, name := range preset.Names() {
		p, _ := preset.Lookup(name)
		files[name] = string(p.Text)
	}
	return files
}

// Preset returns the arm for one of the [Presets], such as "bandit", "eslint" or "ruff".
// The tool must be on PATH when the arm runs.
func Preset(name string) (Arm, error) {
	arm, err := replay.New(replay.Spec{Preset: name}, "")
	return Arm{arm}, err
}

// Command returns the arm that runs a program in each workspace, with no shell.
// The program writes SARIF to its standard output and exits with 0 or 1.
// A relative path to one of your own files starts at the current directory.
func Command(argv ...string) (Arm, error) {
	arm, err := replay.FromCommand(slices.Clone(argv))
	return Arm{arm}, err
}

// LoadArm returns the arm that a TOML arm file describes, or the preset with that name.
func LoadArm(file string) (Arm, error) {
	arm, err := replay.Load(file)
	return Arm{arm}, err
}

// ArmOptions describe a [Detector]. All are optional, and all are part of the arm's identity.
type ArmOptions struct {
	// Configuration is whatever else decides the detector's answers, such as its
	// prompt or rule set. Only its digest is stored.
	Configuration []byte
	// Ecosystems are those that the detector can read. Empty means all.
	Ecosystems []scoring.Ecosystem
	// Rules maps rule ids to families. A rule that is not listed is classed by its findings' CWEs.
	Rules map[string][]scoring.Family
	// Stages must all appear in a [Report] for it to count.
	Stages []string
	// FileByFile declares that the findings in a file depend only on its content
	// and extension. The detector is then given batches of changed files under
	// neutral names, and each distinct file only once in a roll.
	FileByFile bool
	// Model names the language model that the detector asks, if any.
	Model *manifest.Model
	// SecretEnv names environment variables whose values are struck out of all that is stored.
	SecretEnv []string
	// Canary holds source in which the detector must report a finding, before the
	// first case and between cases. CanaryFinding's Rule, Path and Line, where set, say which.
	Canary        fs.FS
	CanaryFinding scoring.Finding
}

// NewArm returns the arm that calls a detector in this process. Assay cannot measure
// Go code, so change the version whenever the detector's behaviour changes.
func NewArm(name, version string, detector Detector, options ArmOptions) (Arm, error) {
	if name == "" || version == "" || detector == nil {
		return Arm{}, errors.New("an arm needs a name, a version and a detector")
	}
	fn := replay.Func{
		Spec: replay.Spec{
			Name: name, Version: version, FileByFile: options.FileByFile, Rules: maps.Clone(options.Rules),
			Ecosystems: slices.Clone(options.Ecosystems), Stages: slices.Clone(options.Stages), Env: slices.Clone(options.SecretEnv),
		},
		Configuration: slices.Clone(options.Configuration),
		Detect: func(ctx context.Context, view *replay.View) (replay.Report, error) {
			report, err := detector.Detect(ctx, Workspace{
				Head: view.Head, Base: view.Base, Changed: view.Changed, Ecosystem: view.Ecosystem, view: view,
			})
			return replay.Report(report), err
		},
	}
	if model := options.Model; model != nil {
		fn.Spec.Model = &replay.ModelSpec{Provider: model.Provider, Version: model.Version}
		if day := model.TrainingCutoff; day != "" && fn.Spec.Model.TrainingCutoff.UnmarshalText([]byte(day)) != nil {
			return Arm{}, fmt.Errorf("the training cut-off %q of %s is not a date such as 2025-01-31", day, name)
		}
	}
	if options.Canary != nil {
		var err error
		if fn.Canary, err = replay.NewCanary(options.Canary, options.CanaryFinding); err != nil {
			return Arm{}, fmt.Errorf("the canary of %s: %w", name, err)
		}
	}
	return Arm{replay.FromFunc(fn)}, nil
}

// Name returns the arm's name.
func (a Arm) Name() string {
	if a.replay == nil {
		return ""
	}
	return a.replay.Name()
}

// Identify measures the arm as a registration would pin it. If its tool is
// missing, the error wraps [ErrInstrument].
func (a Arm) Identify(ctx context.Context) (manifest.Arm, error) {
	if a.replay == nil {
		return manifest.Arm{}, errors.New("the arm is empty; make one with Preset, Command, LoadArm or NewArm")
	}
	return a.replay.Identify(ctx)
}
