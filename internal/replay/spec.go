package replay

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/assaybench/assay/internal/input/tomlfile"
	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/internal/replay/format"
	"github.com/assaybench/assay/internal/replay/preset"
	"github.com/assaybench/assay/scoring"
)

// A Spec describes an arm: one [[arm]] table of a registration, or a whole arm file.
// docs/arms.md explains each field.
type Spec struct {
	Name           string   `toml:"name"`
	Preset         string   `toml:"preset"`
	Install        string   `toml:"install"`
	Command        []string `toml:"command"`
	Args           []string `toml:"args"`
	Version        string   `toml:"version"`
	VersionCommand []string `toml:"version_command"`

	Format Format         `toml:"format"`
	Ignore string         `toml:"ignore"`
	Stderr bool           `toml:"stderr"`
	JSON   *format.Fields `toml:"json"`
	Reader string         `toml:"reader"`

	Family     scoring.Family              `toml:"family"`
	Ecosystems []scoring.Ecosystem         `toml:"ecosystems"`
	Rules      map[string][]scoring.Family `toml:"rules"`
	Stages     []string                    `toml:"stages"`
	ExitCodes  []int                       `toml:"exit_codes"`
	FileByFile bool                        `toml:"file_by_file"`
	Inputs     []Input                     `toml:"inputs"`
	Git        bool                        `toml:"git"`

	Files    []string          `toml:"files"`
	Texts    map[string]string `toml:"texts"`
	Mounts   []string          `toml:"mounts"`
	Env      []string          `toml:"env"`
	Settings map[string]string `toml:"settings"`
	Network  bool              `toml:"network"`
	Sandbox  *bool             `toml:"sandbox"`

	Ruleset *RulesetSpec `toml:"ruleset"`
	Prepare *PrepareSpec `toml:"prepare"`
	Canary  *CanarySpec  `toml:"canary"`
	Model   *ModelSpec   `toml:"model"`
}

// A Format is the kind of output that a command writes.
type Format string

// The formats. The zero Format is SARIF.
const (
	SARIF Format = "sarif"
	Lines Format = "lines"
	JSON  Format = "json"
)

// A PrepareSpec is a command that fetches a case's dependencies. It has the
// network, the arm's environment, and further variables of its own.
type PrepareSpec struct {
	Command  []string          `toml:"command"`
	Env      []string          `toml:"env"`
	Settings map[string]string `toml:"settings"`
}

// A CanarySpec gives source in which the arm must report a finding: a Fixture on disk, or the texts of Files.
// Rule, Path and Line narrow which finding will do.
type CanarySpec struct {
	Fixture string            `toml:"fixture"`
	Files   map[string]string `toml:"files"`
	Rule    string            `toml:"rule"`
	Path    string            `toml:"path"`
	Line    int               `toml:"line"`
}

// A ModelSpec names the language model behind an arm.
type ModelSpec struct {
	Provider       string         `toml:"provider"`
	Version        string         `toml:"version"`
	TrainingCutoff toml.LocalDate `toml:"training_cutoff"`
}

// An Input is something that a command may ask for besides the head tree.
type Input string

// The inputs.
const (
	BaseTree    Input = "base"
	Diff        Input = "diff"
	ChangedList Input = "changed"
)

// Load returns the preset with a name, or else the arm that a TOML file describes.
func Load(presetOrFile string) (*Arm, error) {
	if _, ok := preset.Lookup(strings.ToLower(presetOrFile)); ok {
		return New(Spec{Preset: presetOrFile}, "")
	}
	return LoadFile(presetOrFile)
}

// LoadFile returns the arm that a TOML file describes.
func LoadFile(path string) (*Arm, error) {
	spec, err := tomlfile.Read[Spec](path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("%s is neither an arm file nor a preset (%s)", path, strings.Join(preset.Names(), ", "))
	}
	if err != nil {
		return nil, err
	}
	if spec.Name == "" && spec.Preset == "" {
		spec.Name = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	}
	arm, err := New(spec, filepath.Dir(path))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return arm, nil
}

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

func (s Spec) check() error {
	for _, ecosystem := range s.Ecosystems {
		if lang.Of(ecosystem) == nil {
			return fmt.Errorf("ecosystems: %q is not %s", ecosystem, lang.Choices())
		}
	}
	for _, input := range s.Inputs {
		if input != BaseTree && input != Diff && input != ChangedList {
			return fmt.Errorf(`inputs: %q is not "base", "diff" or "changed"`, input)
		}
		if s.FileByFile && input != ChangedList {
			return fmt.Errorf("an arm that works file by file cannot have the %s as an input", input)
		}
	}
	if s.FileByFile && (s.Git || s.Prepare != nil) {
		return errors.New("an arm that works file by file sees no whole tree, so it can have neither git nor [prepare]")
	}
	names := slices.Concat(s.secrets(), slices.Sorted(maps.Keys(s.Settings)))
	if s.Prepare != nil {
		if names = append(names, slices.Sorted(maps.Keys(s.Prepare.Settings))...); len(s.Prepare.Command) == 0 || s.Prepare.Command[0] == "" {
			return errors.New(`[prepare] needs a command, as in command = ["go", "mod", "download"]`)
		}
	}
	for i, name := range names {
		if !variableName.MatchString(name) { // It may be NAME=secret, so it is not quoted.
			return fmt.Errorf("env and settings: entry %d is not the name of a variable; env lists names only, and fixed values go under [settings]", i+1)
		}
		if name == "HOME" || name == "TMPDIR" {
			return fmt.Errorf("env and settings: %s is always a private, empty directory", name)
		}
	}
	for _, code := range s.ExitCodes {
		if code < 0 || code > 255 {
			return fmt.Errorf("exit_codes: %d is not between 0 and 255", code)
		}
	}
	if s.Model != nil && (s.Model.Provider == "" || s.Model.Version == "") {
		return errors.New("model: give both provider and version")
	}
	return s.checkTexts()
}

// secrets returns the variables whose values must never be stored.
func (s Spec) secrets() []string {
	if s.Prepare == nil {
		return s.Env
	}
	return slices.Concat(s.Env, s.Prepare.Env)
}

var textName = regexp.MustCompile(`^[A-Za-z][\w-]*(\.[\w.]+)?$`)

// placeholderOf returns what stands for the path of one of the Texts.
func placeholderOf(name string) string {
	stem, _, _ := strings.Cut(name, ".")
	return "{" + stem + "}"
}

func (s Spec) checkTexts() error {
	taken := []string{"{head}", "{base}", "{diff}", "{changed}", "{output}", "{model}", "{deps}", "{cache}", "{directories}", "{ruleset}"}
	for _, name := range slices.Sorted(maps.Keys(s.Texts)) {
		if !textName.MatchString(name) {
			return fmt.Errorf(`texts: %q is not a plain file name, such as "rules.yaml"`, name)
		}
		if slices.Contains(taken, placeholderOf(name)) {
			return fmt.Errorf("texts: %s already means something else, so give %q another name", placeholderOf(name), name)
		}
		taken = append(taken, placeholderOf(name))
	}
	return nil
}

// newReader returns the reader of the spec's format.
func (s Spec) newReader() (format.Reader, error) {
	switch {
	case !slices.Contains([]Format{"", SARIF, Lines, JSON}, s.Format):
		return nil, fmt.Errorf(`format: %q is not "sarif", "lines" or "json"`, s.Format)
	case s.Format != JSON && s.JSON != nil:
		return nil, errors.New(`a [json] table needs format = "json"`)
	case s.Format != Lines && s.Ignore != "":
		return nil, errors.New(`ignore needs format = "lines"`)
	case s.Format != Lines && s.Stderr:
		return nil, errors.New(`stderr needs format = "lines"`)
	case s.Format == Lines:
		return format.Lines(s.Ignore, s.Rules)
	case s.Format == JSON:
		return format.JSON(*cmp.Or(s.JSON, &format.Fields{}))
	}
	return format.SARIF, nil
}
