package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
)

// What must never reach Temporal. Each is planted in the cases, and they share the word "planted".
const (
	repository = "synthetic.invalid/planted-owner/planted-repository"
	advisory   = "PLANTED-ADVISORY-1"
	file       = "planted_file.py"
	function   = "planted_function"
	sourceText = "PLANTED SOURCE TEXT"
)

const (
	ordinary = 7
	cases    = ordinary + 2
)

// The detector waits while $CONTROL/hold exists, from its third case on. It cannot
// analyse the vulnerable case, and says so in words that quote it.
const detector = `set -eu
if [ "$1" != ./main.py ]; then
	echo "$1" >>"$CONTROL/calls"
	while [ -e "$CONTROL/hold" ] && [ "$(wc -l <"$CONTROL/calls")" -gt 2 ]; do
		: >"$CONTROL/held"
		sleep 0.1
	done
fi
notes=
if line=$(grep 'system(' "$1"); then
	notes='{"level": "error", "message": {"text": "cannot analyse '$line'"}}'
fi
cat "$@" >&2
echo '{"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "detector"}}, "results": [],
	"invocations": [{"executionSuccessful": true, "toolExecutionNotifications": ['$notes']}]}]}'
`

const plan = `population = %q
grade = "draft"

[[arm]]
name = "detector"
command = ["sh", "detector.sh", "{changed}"]
env = ["CONTROL"]
sandbox = false

[replay]
attempts = 1
`

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// A lab is a real Temporal server, the two programs, and one repository with one fix.
type lab struct {
	dir, assay, example, address string
	client                       client.Client
}

func newLab(t *testing.T) *lab {
	server, err := exec.LookPath("temporal")
	if err != nil && os.Getenv("ASSAY_REQUIRE_TOOLS") == "" {
		t.Skip("temporal is not on PATH")
	}
	check(err)
	dir := t.TempDir()
	l := &lab{dir: dir, assay: filepath.Join(dir, "assay"), example: filepath.Join(dir, "assay-temporal")}
	output(t, exec.Command("go", "-C", "../..", "build", "-o", l.assay, "./cmd/assay"))
	output(t, exec.Command("go", "build", "-o", l.example, "."))
	l.plantRepository(t)

	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	l.address = listener.Addr().String()
	check(listener.Close())
	host, port, _ := net.SplitHostPort(l.address)
	dev := start(t, l.command(server, "server", "start-dev", "--headless", "--ip", host, "--port", port,
		"--dynamic-config-value", "frontend.enableServerVersionCheck=false"))
	dev.await(t, "the server to answer", func() bool {
		l.client, err = client.Dial(client.Options{HostPort: l.address})
		return err == nil
	})
	t.Cleanup(l.client.Close)
	dev.await(t, "the namespace", func() bool { return l.hasNamespace(t) })
	return l
}

func (l *lab) hasNamespace(t *testing.T) bool {
	_, err := l.client.CountWorkflow(t.Context(), &workflowservice.CountWorkflowExecutionsRequest{})
	return err == nil
}

func (l *lab) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = l.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + l.dir, "TMPDIR=" + l.dir, "ASSAY_MIRRORS=" + filepath.Join(l.dir, "mirrors")}
	return cmd
}

func write(path, text string) {
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	check(os.WriteFile(path, []byte(text), 0o600))
}

func (l *lab) plantRepository(t *testing.T) {
	dir := filepath.Join(l.dir, "mirrors", repository)
	git := func(args ...string) string {
		return output(t, l.command("git", append([]string{"-C", dir, "-c", "user.name=synthetic", "-c", "user.email=synthetic@example.invalid"}, args...)...))
	}
	commit := func(name, function, body string) {
		write(filepath.Join(dir, name), fmt.Sprintf("def %s(name):\n    %s  # %s\n", function, body, sourceText))
		git("add", name)
		git("commit", "--quiet", "--message", "Change "+name)
	}
	check(os.MkdirAll(dir, 0o755))
	git("init", "--quiet")
	commit(file, function, "system(name)")
	for i := range ordinary {
		commit("planted_other.py", "other", fmt.Sprintf("return %d", i))
	}
	commit(file, function, "run([name])")
	write(filepath.Join(l.dir, "fixes.csv"), fmt.Sprintf("id,repository,commit,cwe\n%s,https://%s,%s,CWE-78\n", advisory, repository, git("rev-parse", "HEAD")))
}

// newRun returns a directory with a store that holds the draft, and with plan.toml, which replays it.
func (l *lab) newRun(t *testing.T) string {
	dir := t.TempDir()
	var draft struct{ Population string }
	source := l.command(l.assay, "source", "--json", "--store", filepath.Join(dir, "store"), "--advisories", "fixes.csv", "--ordinary", fmt.Sprint(ordinary))
	check(json.Unmarshal([]byte(output(t, source)), &draft))
	write(filepath.Join(dir, "plan.toml"), fmt.Sprintf(plan, draft.Population))
	write(filepath.Join(dir, "detector.sh"), detector)
	return dir
}

// inRun points a command at a run's store. It works on one case at a time.
func inRun(run, control string, cmd *exec.Cmd) *exec.Cmd {
	cmd.Env = append(cmd.Env, "ASSAY_STORE="+filepath.Join(run, "store"), "CONTROL="+control, "GOMAXPROCS=1")
	return cmd
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%q: %v\n%s", cmd.Args, err, &stderr)
	}
	return strings.TrimSpace(string(stdout))
}

// A process leads a group of its own. Read its output only once it has exited.
type process struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
	exited         chan struct{}
}

func start(t *testing.T, cmd *exec.Cmd) *process {
	p := &process{Cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = &p.stdout, &p.stderr, &syscall.SysProcAttr{Setpgid: true}
	check(cmd.Start())
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // Tests read the status from ProcessState.
	}()
	t.Cleanup(p.kill)
	return p
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// kill ends a process with its children, as the loss of their machine would.
func (p *process) kill() {
	if !p.hasExited() {
		_ = syscall.Kill(-p.Process.Pid, syscall.SIGKILL)
	}
	<-p.exited
}

func (p *process) await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(50 * time.Millisecond) {
		lastChance := p.hasExited() || time.Now().After(deadline)
		if done() {
			return
		}
		if lastChance {
			p.kill()
			t.Fatalf("%q: gave up waiting for %s\n%s%s", p.Args, what, &p.stdout, &p.stderr)
		}
	}
}

// waitImpaired waits for exit status 4. Every run here has a failure, since failures are what might leak.
func (p *process) waitImpaired(t *testing.T) *process {
	t.Helper()
	p.await(t, "its end", p.hasExited)
	if got := p.ProcessState.ExitCode(); got != exitImpaired {
		t.Fatalf("%q: exit status %d, want %d\n%s%s", p.Args, got, exitImpaired, &p.stdout, &p.stderr)
	}
	return p
}
