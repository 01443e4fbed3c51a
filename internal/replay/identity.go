package replay

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/process"
	"github.com/assaybench/assay/internal/replay/format"
	"github.com/assaybench/assay/internal/replay/preset"
	"github.com/assaybench/assay/internal/replay/workspace"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// An instrument is an arm as it is installed now.
type instrument struct {
	*Arm
	identity       manifest.Arm
	tool, preparer process.Tool
	setup          preset.Setup
	// covered holds each file that was measured, as it then stood.
	covered map[string]fileState
	// visible lists what the sandbox shows.
	visible []string
}

// A configuration is what [manifest.Arm.Configuration] is the digest of, as JSON.
// Fields are left out when empty, so that adding one changes no existing identity.
type configuration struct {
	Reader        string            `json:"preset,omitempty"`
	Args          []string          `json:"args,omitempty"`
	Files         []string          `json:"files,omitempty"`
	Packages      []string          `json:"packages,omitempty"`
	VersionOutput string            `json:"version_output,omitempty"`
	Text          []byte            `json:"text,omitempty"`
	ExitCodes     []int             `json:"exit_codes,omitempty"`
	FileByFile    bool              `json:"file_by_file,omitempty"`
	Inputs        []Input           `json:"inputs,omitempty"`
	Env           []string          `json:"env,omitempty"`
	Settings      map[string]string `json:"settings,omitempty"`
	Network       bool              `json:"network,omitempty"`
	Canary        *Canary           `json:"canary,omitempty"`
	Mounts        []string          `json:"mounts,omitempty"`
	Unsandboxed   bool              `json:"unsandboxed,omitempty"`
	Texts         map[string]string `json:"texts,omitempty"`
	Format        Format            `json:"format,omitempty"`
	Ignore        string            `json:"ignore,omitempty"`
	Stderr        bool              `json:"stderr,omitempty"`
	JSON          *format.Fields    `json:"json,omitempty"`
	Family        scoring.Family    `json:"family,omitempty"`
	Git           bool              `json:"git,omitempty"`
	Prepare       *configuration    `json:"prepare,omitempty"`
	Ruleset       *RulesetSpec      `json:"ruleset,omitempty"`
}

// Identify measures the arm afresh. If its tool is missing or broken, the error wraps [ErrInstrument].
func (a *Arm) Identify(ctx context.Context) (manifest.Arm, error) {
	in, err := a.measure(ctx, nil)
	if err != nil {
		return manifest.Arm{}, err
	}
	return in.identity, nil
}

func (a *Arm) measure(ctx context.Context, hide []string) (*instrument, error) {
	if err := workspace.Supported(); err != nil && a.fn == nil {
		return nil, fmt.Errorf("%w: %w", ErrInstrument, err)
	}
	if err := a.spec.check(); err != nil {
		return nil, fmt.Errorf("arm %s: %w", a.spec.Name, err)
	}
	if a.spec.Model == nil && a.mentions("{model}") {
		return nil, fmt.Errorf("arm %s needs a model: in an arm file, give a [model] table with its provider, and its name as version (docs/model-reviewers.md)", a.spec.Name)
	}
	in := &instrument{Arm: a, identity: a.declared(), covered: map[string]fileState{}}
	config := configuration{
		Reader: a.spec.Reader, ExitCodes: sorted(a.spec.ExitCodes), FileByFile: a.spec.FileByFile, Inputs: a.spec.Inputs,
		Env: sorted(a.spec.Env), Settings: a.spec.Settings, Network: a.spec.Network, Canary: a.canary,
		Mounts: sorted(a.spec.Mounts), Unsandboxed: a.spec.Sandbox != nil && !*a.spec.Sandbox,
		Texts: a.spec.Texts, Format: a.spec.Format, Ignore: a.spec.Ignore, JSON: a.spec.JSON, Family: a.spec.Family, Git: a.spec.Git,
		Ruleset: a.spec.Ruleset, Stderr: a.spec.Stderr,
	}
	if a.rules1 && a.spec.Preset == "eslint" {
		config.Text, config.Texts = []byte(a.spec.Texts["config.cjs"]), nil
	}
	if a.fn != nil {
		config.Text = a.fn.Configuration
	} else if err := in.measureCommand(ctx, &config, hide); err != nil {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if a.spec.Install != "" {
			err = fmt.Errorf("%w; to install it: %s", err, a.spec.Install)
		}
		return nil, fmt.Errorf("%w: arm %s: %w", ErrInstrument, a.spec.Name, err)
	}
	encoded, err := json.Marshal(config)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(encoded)
	in.identity.Configuration = digest.NewDigestFromBytes(digest.SHA256, sum[:])
	if !a.rules1 {
		in.identity.Parts, err = config.parts()
	}
	return in, err
}

// declared returns the part of the identity that needs no measuring.
func (a *Arm) declared() manifest.Arm {
	identity := manifest.Arm{
		Name: strings.ToValidUTF8(a.spec.Name, "\uFFFD"), Version: a.spec.Version,
		Ecosystems: sorted(a.spec.Ecosystems), Stages: sorted(a.spec.Stages), HeadOnly: a.headOnly() && !a.rules1,
	}
	if len(a.spec.Rules) > 0 {
		identity.Rules = map[string][]scoring.Family{}
	}
	for rule, families := range a.spec.Rules {
		identity.Rules[rule] = append([]scoring.Family{}, sorted(families)...)
	}
	if model := a.spec.Model; model != nil {
		identity.Model = &manifest.Model{Provider: model.Provider, Version: model.Version}
		if model.TrainingCutoff.Year != 0 {
			identity.Model.TrainingCutoff = scoring.Date(model.TrainingCutoff.String())
		}
	}
	return identity
}

func (in *instrument) measureCommand(ctx context.Context, config *configuration, hide []string) (err error) {
	if in.tool, err = process.Find(ctx, in.spec.Command[0], in.baseDir); err != nil {
		return err
	}
	if in.identity.Program, err = in.coverFile(in.tool.Path); err != nil {
		return err
	}
	if inspect := in.reader.Inspect; inspect != nil {
		if in.setup, err = inspect(ctx, preset.Installation{Tool: in.tool, Rules1: in.rules1}); err != nil {
			return err
		}
	} else {
		for _, info := range in.tool.Packages() {
			if name := filepath.Base(info); in.rules1 || !installer.MatchString(name) {
				config.Packages = append(config.Packages, name)
			}
		}
		slices.Sort(config.Packages)
	}
	files := slices.Concat(in.setup.Code, in.rulePaths, in.siblings(), nodePackage(in.tool.Path))
	for _, path := range in.spec.Files {
		files = append(files, in.abs(path))
	}
	for _, path := range files {
		sum, err := in.cover(path)
		if err != nil {
			return err
		}
		config.Files = append(config.Files, filepath.Base(path)+" "+sum.String())
	}
	if config.Args, err = in.coverArgs(in.args); err != nil {
		return err
	}
	in.visible = in.reach(files)
	if config.Prepare, err = in.measurePrepare(ctx); err != nil {
		return fmt.Errorf("its prepare step: %w", err)
	}
	if in.spec.Git {
		git, err := process.Find(ctx, "git", in.baseDir)
		if err != nil {
			return err
		}
		in.visible = append(in.visible, git.Installation()...)
	}
	if config.VersionOutput, err = in.askVersion(ctx, hide); err != nil {
		return err
	}
	config.VersionOutput = in.withoutPlaces(config.VersionOutput)
	slices.Sort(config.Files)
	config.Packages = append(config.Packages, in.setup.Versions...)
	firstLine, _, _ := strings.Cut(config.VersionOutput, "\n")
	version := cmp.Or(in.spec.Version, clip(firstLine, 100), "unversioned")
	in.identity.Version = strings.Join(append([]string{version}, in.setup.Versions...), ", ")
	if set := in.spec.Ruleset; set != nil {
		in.identity.Version += ", " + set.String()
	}
	return nil
}

// installer matches the packages that come with some environments and not with others, and that only install the rest.
var installer = regexp.MustCompile(`^(pip|setuptools|uv|wheel)-`)

// withoutPlaces takes out of a tool's words where it and its arm file are.
func (in *instrument) withoutPlaces(text string) string {
	if in.rules1 {
		return text
	}
	text = process.WithoutDirectory(text, process.Home(in.tool.Path), "{home}")
	for _, path := range in.ownFiles() {
		text = process.WithoutDirectory(text, filepath.Dir(path), ".")
	}
	return process.WithoutDirectory(text, in.baseDir, ".")
}

func (in *instrument) measurePrepare(ctx context.Context) (_ *configuration, err error) {
	step := in.spec.Prepare
	if step == nil {
		return nil, nil
	}
	if in.preparer, err = process.Find(ctx, step.Command[0], in.baseDir); err != nil {
		return nil, err
	}
	in.visible = append(in.visible, in.preparer.Installation()...)
	program, err := in.coverFile(in.preparer.Path)
	if err != nil {
		return nil, err
	}
	args, err := in.coverArgs(in.prepareArgs)
	return &configuration{Args: args, Files: []string{program.String()}, Env: sorted(step.Env), Settings: step.Settings}, err
}

func sorted[T cmp.Ordered](values []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}
