package replay

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assaybench/assay/internal/process"
	"github.com/assaybench/assay/internal/replay/format"
	"github.com/assaybench/assay/internal/replay/workspace"
	"github.com/assaybench/assay/manifest"
)

// The names of what lies beside the trees in a bench.
const (
	diffFile    = "change.diff"
	changedFile = "changed.txt"
	textsDir    = "texts"
	outputStem  = "output."
	homeDir     = "home"
)

// modelStatus is the exit status by which a command says that its model failed: EX_UNAVAILABLE of sysexits.h.
const modelStatus = 69

// states names the endings of a program that did not exit by itself.
var states = map[process.Ending]manifest.State{
	process.NotStarted: manifest.InstrumentFailure, process.Signalled: manifest.InstrumentFailure,
	process.TimedOut: manifest.TimedOut, process.Stalled: manifest.Stalled, process.Exhausted: manifest.ResourceExhausted,
}

func (b *bench) runCommand(ctx context.Context, s scene) (result scan, err error) {
	if b.spec.Prepare != nil {
		if result, err = b.runPrepare(ctx, s); err != nil || result.failed() {
			return result, err
		}
		s.laid = false
	}
	command, err := b.furnish(ctx, s)
	if err != nil {
		return scan{}, err
	}
	var diff []string
	if slices.Contains(b.spec.Inputs, Diff) {
		diff = append(diff, b.path(diffFile))
	}
	unwatched := b.watch(s, diff...)
	ran, err := process.Run(ctx, command)
	if err != nil {
		return scan{}, err
	}
	result = scan{read: b.reads(s), reads: manifest.ReadsObserved, stdout: ran.Stdout, stderr: slices.Concat(result.stderr, ran.Stderr)}
	if ran.Ending != process.Exited {
		result.failure = failure{state: states[ran.Ending], reason: ran.Reason}
		return result, nil
	}
	if b.mentions("{output}") {
		result.stdout = readOutput(b.outputFile(), command.Limits.Output)
	}
	result.Report, result.failure = b.parse(ctx, format.Raw{
		Report: result.stdout, Stdout: ran.Stdout, Stderr: ran.Stderr, StderrCut: ran.StderrCut, Status: ran.Status, Changed: s.changed, Root: b.head.Path(),
	})
	switch {
	case slices.Contains(b.spec.ExitCodes, ran.Status) || result.state == manifest.ModelFailure:
	case ran.Status == modelStatus && b.spec.Model != nil:
		result.failure = failure{state: manifest.ModelFailure, reason: "the program said that its model failed"}
	default:
		result.failure = broken("the program exited with status %d, which is not among its exit_codes %v", ran.Status, b.spec.ExitCodes)
	}
	if unwatched != nil {
		b.trustReport(&result, unwatched)
	}
	return result, ctx.Err()
}

// furnish lays out everything that the command is given.
func (b *bench) furnish(ctx context.Context, s scene) (_ process.Command, err error) {
	if err := b.lay(ctx, s); err != nil {
		return process.Command{}, err
	}
	if b.spec.Git {
		if b.objects, err = workspace.MakeRepository(ctx, b.head.Path(), s.base, s.head, s.changed); err != nil {
			return process.Command{}, err
		}
	}
	own := b.ownPlaces()
	c := process.Command{
		Args: expand(b.tool.Path, b.args, s.changed, b.placeholders(own)), Env: b.environment(b.path(homeDir), own),
		Dir: b.head.Path(), Temp: b.path(homeDir), Sandbox: b.sandbox, Limits: b.limits(),
	}
	if b.spec.Prepare != nil {
		c.Env, c.Read = append(c.Env, "ASSAY_DEPS="+b.depsDir()), []string{b.depsDir()}
	}
	for _, input := range b.spec.Inputs {
		var text []byte
		switch input {
		case BaseTree:
			c.Env = append(c.Env, "ASSAY_BASE="+b.base.Path())
		case ChangedList:
			c.Env = append(c.Env, "ASSAY_CHANGED="+b.path(changedFile))
			err = os.WriteFile(b.path(changedFile), []byte(strings.Join(append(slices.Clone(s.changed), ""), "\n")), 0o600)
		case Diff:
			c.Env = append(c.Env, "ASSAY_DIFF="+b.path(diffFile))
			if text, err = workspace.Diff(ctx, s.base, s.head); err == nil {
				err = os.WriteFile(b.path(diffFile), text, 0o600)
			}
		}
		if err != nil {
			return process.Command{}, err
		}
	}
	return c, cmp.Or(b.writeTexts(), b.writeRules(s.ecosystem), os.Mkdir(b.path(homeDir), 0o700))
}

func (b *bench) writeTexts() (err error) {
	for name, text := range b.spec.Texts {
		err = cmp.Or(err, os.MkdirAll(b.path(textsDir), 0o700), os.WriteFile(filepath.Join(b.path(textsDir), name), []byte(text), 0o600))
	}
	return err
}

// ownPlaces pairs the placeholders that the arm itself declares with their paths. Settings may hold these too.
func (b *bench) ownPlaces() (pairs []string) {
	for name := range b.spec.Texts {
		pairs = append(pairs, placeholderOf(name), filepath.Join(b.path(textsDir), name))
	}
	if b.rules != nil {
		pairs = append(pairs, "{ruleset}", b.path(rulesFile))
	}
	if b.spec.Prepare != nil {
		pairs = append(pairs, "{deps}", b.depsDir())
	}
	if b.spec.Model != nil {
		pairs = append(pairs, "{model}", b.spec.Model.Version)
	}
	return pairs
}

func (b *bench) placeholders(own []string) *strings.Replacer {
	return strings.NewReplacer(append([]string{"{head}", b.head.Path(), "{base}", b.base.Path(), "{diff}", b.path(diffFile), "{output}", b.outputFile()}, own...)...)
}

// outputFile has the format's extension, by which some tools choose what to write.
func (b *bench) outputFile() string { return b.path(outputStem + string(cmp.Or(b.spec.Format, SARIF))) }

func (b *bench) limits() process.Limits {
	return process.Limits{
		Timeout: time.Duration(b.policy.TimeoutSeconds) * time.Second,
		Stall:   time.Duration(b.policy.StallSeconds) * time.Second,
		Memory:  int64(b.policy.MemoryMiB) << 20,
		Output:  int64(cmp.Or(b.policy.OutputMiB, 64)) << 20,
	}
}

func (in *instrument) environment(home string, places []string) []string {
	env := []string{"HOME=" + home, "PATH=" + strings.Join(in.tool.SearchPath, ":"), "LANG=C.UTF-8", "TZ=UTC", "PYTHONHASHSEED=0", "PYTHONDONTWRITEBYTECODE=1"}
	if in.tool.UserBase != "" {
		env = append(env, "PYTHONUSERBASE="+in.tool.UserBase)
	}
	if slices.Contains(in.spec.Command, "-m") || slices.Contains(in.spec.Command, "-c") {
		// Python would otherwise import the repository's modules in place of the tool's.
		env = append(env, "PYTHONSAFEPATH=1")
	}
	return slices.Concat(env, in.setup.Env, variables(in.spec.Settings, in.spec.Env, places))
}

// variables returns settings with their placeholders replaced, and the passed variables that are set.
func variables(settings map[string]string, passed, places []string) (env []string) {
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		env = append(env, name+"="+strings.NewReplacer(places...).Replace(settings[name]))
	}
	for _, name := range passed {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// readOutput reads at most one byte past limit. It follows no link, since the
// program could point one at a file that the sandbox hides from it.
func readOutput(path string, limit int64) []byte {
	file, err := process.OpenOutput(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	data, _ := io.ReadAll(io.LimitReader(file, limit+1))
	return data
}

func (b *bench) parse(ctx context.Context, raw format.Raw) (Report, failure) {
	// Only lines can be empty, and only if the file that was asked for is there.
	mayBeEmpty := b.spec.Format == Lines && (raw.Report != nil || !b.mentions("{output}"))
	switch limit := b.limits(); {
	case int64(len(raw.Report)) > limit.Output:
		return Report{}, failure{state: manifest.ResourceExhausted, reason: process.TooMuchOutput(limit.Output)}
	case len(bytes.TrimSpace(raw.Report)) == 0 && !mayBeEmpty:
		why := broken("the program wrote no report")
		if slices.Contains(b.spec.ExitCodes, raw.Status) && len(raw.Stderr) == 0 { // It seems to think that it is done.
			why.cause = inFormat
			if b.spec.Format == JSON {
				why.reason += "; a clean scan must print a document too, so ask it for one list of findings and not a stream"
			}
		}
		return Report{}, why
	case b.spec.Stderr && raw.StderrCut:
		return Report{}, failure{state: manifest.ResourceExhausted, reason: "it wrote more to standard error than the 1 MiB that is read"}
	case b.spec.Stderr:
		raw.Report = slices.Concat(raw.Report, []byte("\n"), raw.Stderr)
	}
	ctx, cancel := context.WithTimeout(ctx, b.limits().Timeout)
	defer cancel()
	switch report, err := b.read(ctx, raw); {
	case err == nil:
		return report, failure{}
	case errors.Is(err, format.ErrModel):
		return report, failure{state: manifest.ModelFailure, reason: err.Error()}
	case errors.Is(err, format.ErrUnfinished):
		return report, broken("%v", err)
	default:
		return report, broken("its report cannot be read: %v", err).because(inFormat)
	}
}

// askVersion runs the version command, if there is one, as the arm itself would be run.
func (in *instrument) askVersion(ctx context.Context, hide []string) (_ string, err error) {
	if len(in.spec.VersionCommand) == 0 {
		return "", nil
	}
	tool := in.tool
	if in.spec.VersionCommand[0] != in.spec.Command[0] {
		if tool, err = process.Find(ctx, in.spec.VersionCommand[0], in.baseDir); err != nil {
			return "", err
		}
		in.visible = append(in.visible, tool.Installation()...)
	}
	scratch, err := workspace.NewScratch(workspace.ScratchParent(), process.EndUsers)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, scratch.Close()) }()
	home := filepath.Join(scratch.Path, "version", homeDir)
	if err := os.MkdirAll(home, 0o700); err != nil {
		return "", err
	}
	sandbox, _ := in.newSandbox(hide, in.spec.Network)
	ran, err := process.Run(ctx, process.Command{
		Args: expand(tool.Path, in.versionArgs, nil, strings.NewReplacer()),
		Dir:  home, Temp: home, Env: in.environment(home, []string{"{deps}", home}), Sandbox: sandbox,
		Limits: process.Limits{Timeout: 2 * time.Minute, Output: 1 << 20},
	})
	if err != nil {
		return "", err
	}
	scrub := newScrubber(in.spec.Env)
	if err := ran.Err(); err != nil {
		return "", fmt.Errorf("asking for its version failed: %w%s%s", err, scrub.excerpt(ran.Stderr), in.advice(failure{}, sandbox != nil))
	}
	output := strings.TrimSpace(cmp.Or(string(ran.Stdout), string(ran.Stderr)))
	return scrub.text(strings.NewReplacer(scratch.Path, "", tool.Path, filepath.Base(tool.Path)).Replace(output)), nil
}
