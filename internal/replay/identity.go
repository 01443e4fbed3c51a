package replay

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/process"
	"github.com/assaybench/assay/internal/replay/format"
	"github.com/assaybench/assay/internal/replay/preset"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// maxCoveredFiles bounds the rule and fact files of one arm.
const maxCoveredFiles = 50_000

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

type fileState struct {
	size     int64
	modified time.Time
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
		Ruleset: a.spec.Ruleset,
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
	return in, nil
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
			config.Packages = append(config.Packages, filepath.Base(info))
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

// coverArgs spells arguments with the digest of each file in place of its directory.
func (in *instrument) coverArgs(args []argument) (words []string, _ error) {
	for _, arg := range args {
		word := arg.text
		if arg.path != "" {
			sum, err := in.cover(arg.path)
			if err != nil {
				return nil, err
			}
			word += filepath.Base(arg.path) + " " + sum.String()
		}
		words = append(words, fmt.Sprintf("%q", word))
	}
	return words, nil
}

// ownFiles returns the paths that the user wrote in the command.
func (in *instrument) ownFiles() []string {
	var paths []string
	if strings.Contains(in.spec.Command[0], "/") && !filepath.IsAbs(in.spec.Command[0]) || len(in.tool.Interpreters) > 0 {
		paths = append(paths, in.tool.Path)
	}
	for _, arg := range slices.Concat(in.args, in.versionArgs, in.prepareArgs) {
		if arg.path != "" {
			paths = append(paths, arg.path)
		}
	}
	return paths
}

// OwnPaths returns the files and directories that the arm's user named as part of it. It leaves out its mounts.
func (a *Arm) OwnPaths() []string {
	paths := slices.Clone(a.rulePaths)
	if a.fn == nil && strings.Contains(a.spec.Command[0], "/") {
		paths = append(paths, a.abs(a.spec.Command[0]))
	}
	for _, path := range a.spec.Files {
		paths = append(paths, a.abs(path))
	}
	if a.spec.Canary != nil && a.spec.Canary.Fixture != "" {
		paths = append(paths, a.abs(a.spec.Canary.Fixture))
	}
	if step := a.spec.Prepare; step != nil && strings.Contains(step.Command[0], "/") {
		paths = append(paths, a.abs(step.Command[0]))
	}
	for _, arg := range slices.Concat(a.args, a.prepareArgs) {
		if arg.path != "" {
			paths = append(paths, arg.path)
		}
	}
	return paths
}

// siblings returns the modules that an ad hoc command's scripts may import.
func (in *instrument) siblings() []string {
	var found []string
	for _, path := range in.ownFiles() {
		dir, extension := filepath.Dir(path), filepath.Ext(path)
		if !in.adHoc || process.Shared(dir) || !slices.Contains([]string{".py", ".js", ".mjs", ".cjs", ".rb"}, extension) {
			continue
		}
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if entry.Type().IsRegular() && filepath.Ext(entry.Name()) == extension {
				found = append(found, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return sorted(found)
}

// nodePackage returns the manifest, and so the version, of the npm package that holds a program.
func nodePackage(program string) []string {
	for dir := filepath.Dir(process.Resolve(program)); strings.Contains(dir, "/node_modules/"); dir = filepath.Dir(dir) {
		if path := filepath.Join(dir, "package.json"); process.Resolve(path) != "" {
			return []string{path}
		}
	}
	return nil
}

// reach returns what the sandbox must show.
func (in *instrument) reach(files []string) []string {
	paths := slices.Concat(in.tool.Installation(), in.setup.Mounts, files, in.ownFiles())
	for _, path := range in.spec.Mounts {
		paths = append(paths, in.abs(path))
	}
	if in.reader.Inspect == nil {
		paths = append(paths, in.tool.Neighbours()...)
	}
	for _, path := range in.ownFiles() {
		if dir := filepath.Dir(path); in.adHoc && !process.Shared(dir) {
			paths = append(paths, dir)
		}
	}
	return paths
}

// cover returns the digest of a file, or of the names and contents under a directory.
func (in *instrument) cover(root string) (digest.Digest, error) {
	info, err := os.Stat(root)
	if err != nil {
		return "", err
	}
	if !info.IsDir() {
		return in.coverFile(root)
	}
	listing := sha256.New()
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "__pycache__", ".assay"}, entry.Name()):
			return fs.SkipDir
		case len(in.covered) > maxCoveredFiles:
			return fmt.Errorf("it holds more than %d files; list it under mounts if it is not part of the arm's identity", maxCoveredFiles)
		}
		path := filepath.Join(root, name)
		if info, _ := os.Stat(path); info == nil || !info.Mode().IsRegular() {
			target, _ := os.Readlink(path)
			fmt.Fprintf(listing, "%q %q\n", name, target)
			return nil
		}
		sum, err := in.coverFile(path)
		fmt.Fprintf(listing, "%q %s\n", name, sum)
		return err
	})
	if err != nil {
		return "", fmt.Errorf("%s: %w", root, err)
	}
	return digest.NewDigest(digest.SHA256, listing), nil
}

func (in *instrument) coverFile(path string) (digest.Digest, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	in.covered[path] = fileState{info.Size(), info.ModTime()}
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return "", err
	}
	return digest.NewDigest(digest.SHA256, sum), nil
}

// unchanged notices cheaply that a file was edited after it was measured.
func (in *instrument) unchanged() error {
	for _, path := range slices.Sorted(maps.Keys(in.covered)) {
		info, err := os.Stat(path)
		if was := in.covered[path]; err != nil || info.Size() != was.size || !info.ModTime().Equal(was.modified) {
			return fmt.Errorf("%w: %s changed while the arm ran; every file that an arm's command names is part of its identity", ErrIdentity, path)
		}
	}
	return nil
}

func sorted[T cmp.Ordered](values []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}
