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
	"syscall"
	"time"

	"github.com/assaybench/assay/internal/process"
	"github.com/assaybench/assay/internal/replay/workspace"
	"github.com/assaybench/assay/manifest"
)

// The names of what lies beside the trees in a bench.
const (
	diffFile    = "change.diff"
	changedFile = "changed.txt"
	configFile  = "config.cjs"
	outputFile  = "output.sarif"
	homeDir     = "home"
)

// states names the endings of a program that did not exit by itself.
var states = map[process.Ending]manifest.State{
	process.NotStarted: manifest.InstrumentFailure, process.Signalled: manifest.InstrumentFailure,
	process.TimedOut: manifest.TimedOut, process.Stalled: manifest.Stalled, process.Exhausted: manifest.ResourceExhausted,
}

func (b *bench) runCommand(ctx context.Context, s scene) (scan, error) {
	command, err := b.prepare(ctx, s)
	if err != nil {
		return scan{}, err
	}
	var diff []string
	if slices.Contains(b.spec.Inputs, Diff) {
		diff = append(diff, b.path(diffFile))
	}
	watched := b.watch(s, diff...)
	ran, err := process.Run(ctx, command)
	if err != nil {
		return scan{}, err
	}
	result := scan{read: b.reads(s), reads: manifest.ReadsObserved, stdout: ran.Stdout, stderr: ran.Stderr}
	if ran.Ending != process.Exited {
		result.failure = failure{states[ran.Ending], ran.Reason}
		return result, nil
	}
	if b.mentions("{output}") {
		result.stdout = readOutput(b.path(outputFile), command.Limits.Output)
	}
	result.Report, result.failure = b.parse(result.stdout, command.Limits.Output)
	switch {
	case slices.Contains(b.spec.ExitCodes, ran.Status):
	case ran.Status == modelStatus && b.spec.Model != nil:
		result.failure = failure{manifest.ModelFailure, "the program said that its model failed"}
	default:
		result.failure = broken("the program exited with status %d, which is not among its exit_codes %v", ran.Status, b.spec.ExitCodes)
	}
	if !watched {
		b.trustReport(&result)
	}
	return result, nil
}

// prepare lays out everything that the command is given.
func (b *bench) prepare(ctx context.Context, s scene) (process.Command, error) {
	if err := b.lay(ctx, s); err != nil {
		return process.Command{}, err
	}
	env, files := b.environment(b.path(homeDir)), map[string][]byte{}
	if b.setup.Config != nil {
		files[configFile] = b.setup.Config
	}
	for _, input := range b.spec.Inputs {
		switch input {
		case BaseTree:
			env = append(env, "ASSAY_BASE="+b.base.Path())
		case ChangedList:
			env = append(env, "ASSAY_CHANGED="+b.path(changedFile))
			files[changedFile] = []byte(strings.Join(append(slices.Clone(s.changed), ""), "\n"))
		case Diff:
			text, err := workspace.Diff(ctx, s.base, s.head)
			if err != nil {
				return process.Command{}, err
			}
			env, files[diffFile] = append(env, "ASSAY_DIFF="+b.path(diffFile)), text
		}
	}
	for name, content := range files {
		if err := os.WriteFile(b.path(name), content, 0o600); err != nil {
			return process.Command{}, err
		}
	}
	placeholders := strings.NewReplacer("{head}", b.head.Path(), "{base}", b.base.Path(), "{diff}", b.path(diffFile),
		"{output}", b.path(outputFile), "{config}", b.path(configFile))
	return process.Command{
		Args: expand(b.tool.Path, b.args, s.changed, placeholders),
		Dir:  b.head.Path(), Temp: b.path(homeDir), Env: env, Sandbox: b.sandbox,
		Limits: process.Limits{
			Timeout: time.Duration(b.policy.TimeoutSeconds) * time.Second,
			Stall:   time.Duration(b.policy.StallSeconds) * time.Second,
			Memory:  int64(b.policy.MemoryMiB) << 20,
			Output:  int64(cmp.Or(b.policy.OutputMiB, 64)) << 20,
		},
	}, os.Mkdir(b.path(homeDir), 0o700)
}

func (in *instrument) environment(home string) []string {
	env := []string{"HOME=" + home, "PATH=" + strings.Join(in.tool.SearchPath, ":"), "LANG=C.UTF-8", "TZ=UTC", "PYTHONHASHSEED=0", "PYTHONDONTWRITEBYTECODE=1"}
	if in.tool.UserBase != "" {
		env = append(env, "PYTHONUSERBASE="+in.tool.UserBase)
	}
	if slices.Contains(in.spec.Command, "-m") || slices.Contains(in.spec.Command, "-c") {
		// Python would otherwise import the repository's modules in place of the tool's.
		env = append(env, "PYTHONSAFEPATH=1")
	}
	env = append(env, in.setup.Env...)
	for _, name := range slices.Sorted(maps.Keys(in.spec.Settings)) {
		env = append(env, name+"="+in.spec.Settings[name])
	}
	for _, name := range in.spec.Env {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// readOutput reads at most one byte past limit. It follows no link, since the
// program could point one at a file that the sandbox hides from it.
func readOutput(path string, limit int64) []byte {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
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

func (b *bench) parse(output []byte, limit int64) (Report, failure) {
	switch {
	case int64(len(output)) > limit:
		return Report{}, failure{manifest.ResourceExhausted, process.TooMuchOutput(limit)}
	case len(bytes.TrimSpace(output)) == 0:
		return Report{}, broken("the program wrote no report")
	case b.preset == nil:
		return readSARIF(output, b.head.Path())
	}
	said, err := b.preset.Read(output, b.head.Path())
	if err != nil {
		return Report{}, broken("the report of %s cannot be read: %v", b.spec.Preset, err)
	}
	return Report{Findings: said.Findings, Read: said.Read, Skipped: said.Skipped}, failure{}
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
	scratch, err := workspace.NewScratch(process.EndUsers)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, scratch.Close()) }()
	home := filepath.Join(scratch.Path, "version", homeDir)
	if err := os.MkdirAll(home, 0o700); err != nil {
		return "", err
	}
	sandbox, _ := in.newSandbox(hide)
	ran, err := process.Run(ctx, process.Command{
		Args: expand(tool.Path, in.versionArgs, nil, strings.NewReplacer()),
		Dir:  home, Temp: home, Env: in.environment(home), Sandbox: sandbox,
		Limits: process.Limits{Timeout: 2 * time.Minute, Output: 1 << 20},
	})
	if err != nil {
		return "", err
	}
	scrub := newScrubber(in.spec.Env)
	if err := ran.Err(); err != nil {
		return "", fmt.Errorf("asking for its version failed: %w%s%s", err, scrub.excerpt(ran.Stderr), in.sandboxHint(sandbox))
	}
	output := strings.TrimSpace(cmp.Or(string(ran.Stdout), string(ran.Stderr)))
	return scrub.text(strings.NewReplacer(scratch.Path, "", tool.Path, filepath.Base(tool.Path)).Replace(output)), nil
}

// newSandbox returns the arm's sandbox, or the reason why it has none.
func (in *instrument) newSandbox(hide []string) (*process.Sandbox, error) {
	if err := in.isolable(); err != nil {
		return nil, err
	}
	if os.Getenv("ASSAY_SANDBOX") == "off" {
		return nil, errors.New("ASSAY_SANDBOX is off")
	}
	return process.NewSandbox(process.Access{Read: in.visible, Hide: hide, Network: in.spec.Network})
}

func (in *instrument) sandboxHint(sandbox *process.Sandbox) string {
	switch {
	case in.fn != nil:
		return ""
	case sandbox == nil:
		return "\nAn arm gets only the environment variables that its arm file lists under env."
	}
	return "\nThe arm ran in a sandbox, where it can write only in its workspace and $TMPDIR, and sees only its own tool." +
		"\nIf it needs more, declare files, mounts, env or network = true in an arm file (docs/arms.md), or set ASSAY_SANDBOX=off."
}
