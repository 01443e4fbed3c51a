package endtoend_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// A machine is a home, a scratch space and an environment that share nothing with any other's.
type machine struct {
	t       *testing.T
	program string
	// dir is the home and the working directory, tmp is TMPDIR, and control steers testdata/detector.sh.
	dir, tmp, control string
	env               []string
}

func newMachine(t *testing.T, env ...string) *machine {
	testenv.Slow(t)
	dependOnSources()
	m := &machine{t: t, program: binary(), dir: t.TempDir(), tmp: t.TempDir(), control: t.TempDir()}
	mirrors := filepath.Join(scratch, "mirrors")
	check(os.MkdirAll(mirrors, 0o755))
	m.env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + m.dir, "TMPDIR=" + m.tmp, "ASSAY_MIRRORS=" + mirrors}, env...)
	return m
}

// steeredArm describes testdata/detector.sh, in an arm file or a registration.
// A sandbox would keep it from its control directory.
const steeredArm = `name = "detector"
command = ["sh", "detector/detector.sh", "{changed}"]
ecosystems = ["python"]
env = ["CONTROL"]
sandbox = false
`

// newSteeredMachine returns a machine with its own copy of the detector, as the arm file arm.toml.
func newSteeredMachine(t *testing.T, env ...string) *machine {
	m := newMachine(t, env...)
	m.env = append(m.env, "CONTROL="+m.control)
	m.write("detector/detector.sh", string(must(os.ReadFile(detector))))
	m.write("arm.toml", steeredArm)
	return m
}

func (m *machine) write(name, text string) {
	path := filepath.Join(m.dir, name)
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	check(os.WriteFile(path, []byte(text), 0o600))
}

func (m *machine) steer(file, text string) {
	check(os.WriteFile(filepath.Join(m.control, file), []byte(text), 0o600))
}

func (m *machine) pauseAfter(cases int) { m.steer("limit", fmt.Sprint(cases)) }

func (m *machine) unpause() { check(os.Remove(filepath.Join(m.control, "limit"))) }

func (m *machine) mend() { check(os.Remove(filepath.Join(m.control, "broken"))) }

// calls counts the cases that the detector has started on this machine.
func (m *machine) calls() int {
	log, err := os.ReadFile(filepath.Join(m.control, "calls"))
	if !errors.Is(err, fs.ErrNotExist) {
		check(err)
	}
	return bytes.Count(log, []byte("\n"))
}

func (m *machine) scratchFiles(pattern string) []string {
	return must(filepath.Glob(filepath.Join(m.tmp, pattern)))
}

// A process is one run of assay.
type process struct {
	*machine
	cmd            *exec.Cmd
	stdout, stderr bytes.Buffer
	exited         chan struct{}
}

func (m *machine) command(args ...string) *process {
	p := &process{machine: m, cmd: exec.Command(m.program, args...), exited: make(chan struct{})}
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = m.dir, m.env, &p.stdout, &p.stderr
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // As a shell starts a job.
	return p
}

func (p *process) start() *process {
	check(p.cmd.Start())
	go func() {
		defer close(p.exited)
		_ = p.cmd.Wait() // Tests read the status from ProcessState.
	}()
	p.t.Cleanup(func() {
		_ = p.cmd.Process.Kill()
		<-p.exited
	})
	return p
}

// run runs assay to its end, which must be this exit status.
func (m *machine) run(status int, args ...string) *process {
	m.t.Helper()
	return m.command(args...).start().wait(status)
}

// killed is the status of a process that a signal ended.
const killed = -1

const patience = 5 * time.Minute

func (p *process) wait(status int) *process {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		_ = p.cmd.Process.Signal(syscall.SIGQUIT) // It prints where it hangs.
		<-p.exited
	}
	if got := p.cmd.ProcessState.ExitCode(); got != status {
		p.t.Fatalf("%q: exit status %d, want %d\n%s%s", p.cmd.Args[1:], got, status, &p.stdout, &p.stderr)
	}
	return p
}

// awaitPause returns once the detector has reached the limit of [machine.pauseAfter].
func (p *process) awaitPause() {
	p.t.Helper()
	deadline := time.After(patience)
	for os.Remove(filepath.Join(p.control, "paused")) != nil {
		select {
		case <-p.exited:
			p.t.Fatalf("%q ended before its detector paused\n%s%s", p.cmd.Args[1:], &p.stdout, &p.stderr)
		case <-deadline:
			p.t.Fatal("the detector never paused")
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// pressCtrlC signals as a terminal does: the whole job, git's processes included.
func (p *process) pressCtrlC() { check(syscall.Kill(-p.cmd.Process.Pid, syscall.SIGINT)) }

func (p *process) terminate() { check(p.cmd.Process.Signal(syscall.SIGTERM)) }

func (p *process) kill() { check(p.cmd.Process.Kill()) }

// A document has the fields that tests read, of every command's JSON.
type document struct {
	Grade                            manifest.Grade
	Population, Registration, Result string
	Scopes                           []struct {
		Recall          scoring.Rate
		FalseAlarms     scoring.Rate `json:"false_alarms"`
		Precision       scoring.Rate
		PairCorrectness scoring.Rate `json:"pair_correctness"`
	}
	Completed, Failed, Deferred int
	Failures                    []manifest.Failure
	Retried                     []manifest.Attempt
	Error                       string
	OK, Recomputed              bool
}

// document fails the test unless stdout is exactly one JSON document.
func (p *process) document() (d document) {
	p.t.Helper()
	if err := json.Unmarshal(p.stdout.Bytes(), &d); err != nil {
		p.t.Fatalf("%q: stdout is not one JSON document: %v\n%s", p.cmd.Args[1:], err, &p.stdout)
	}
	return d
}

// verify checks that the store is whole, and that a result follows from its observations.
func (m *machine) verify(result string) {
	m.t.Helper()
	for _, args := range [][]string{{"verify", "--json"}, {"verify", "--json", result}} {
		if p := m.run(0, args...); !p.document().OK || !p.document().Recomputed {
			m.t.Errorf("%q printed %s", args, &p.stdout)
		}
	}
}
