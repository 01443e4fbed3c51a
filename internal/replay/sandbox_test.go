package replay_test

import (
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assaybench/assay/internal/process"
	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/manifest"
)

func needSandbox(t *testing.T) {
	t.Helper()
	onlyOnLinux(t)
	testenv.Tool(t, "bwrap")
	if _, err := process.NewSandbox(process.Access{}); err != nil {
		t.Skip(err)
	}
}

func TestTheSandboxShowsOnlyWhatIsDeclared(t *testing.T) {
	needSandbox(t)
	f, outside, mounted := numbered(t, 1), t.TempDir(), t.TempDir()
	for _, path := range []string{outside + "/file", mounted + "/facts", mounted + "/key", mounted + "/store/labels"} {
		write(t, path, "text")
	}
	f.Hide = []string{mounted + "/key", mounted + "/store"}
	script := fmt.Sprintf(`readall
seen=$(for p in %[1]s/file %[2]s/facts %[2]s/key %[2]s/store/labels %[3]s/HEAD; do grep -q . $p && basename $p; done; touch %[2]s/new && echo wrote)
report "$(finding app.py "$(echo $seen)")"`, outside, mounted, f.repoDir)
	for sandboxed, want := range map[bool]string{true: "bubblewrap: facts", false: "process-group: file facts key labels HEAD wrote"} {
		f.useScript(fmt.Sprintf("# %t\n%s", sandboxed, script), replay.Spec{Mounts: []string{mounted}, Sandbox: &sandboxed})
		if o := f.run()[0]; string(o.Isolation)+": "+o.Findings[0].Message != want {
			t.Errorf("got %s: %s, want %s", o.Isolation, o.Findings[0].Message, want)
		}
	}
}

func TestTheSandboxHasNoNetworkUnlessDeclared(t *testing.T) {
	testenv.Slow(t)
	needSandbox(t)
	testenv.Tool(t, "bash")
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	script := fmt.Sprintf(`readall; bash -c ': </dev/tcp/127.0.0.1/%d' && said=reached; report "$(finding app.py "${said:-cut off}")"`, listener.Addr().(*net.TCPAddr).Port)
	for network, want := range map[bool]string{false: "bubblewrap: cut off", true: "bubblewrap-with-network: reached"} {
		f := numbered(t, 1)
		f.useScript(script, replay.Spec{Network: network})
		if o := f.run()[0]; string(o.Isolation)+": "+o.Findings[0].Message != want {
			t.Errorf("got %s: %s, want %s", o.Isolation, o.Findings[0].Message, want)
		}
	}
}

func TestAProbeThatFailsInTheSandboxSaysWhatToDeclare(t *testing.T) {
	needSandbox(t)
	f, facts := numbered(t, 1), filepath.Join(t.TempDir(), "facts")
	write(t, facts, "text")
	f.useScript("cat "+facts+" >/dev/null || exit 2; readall; report", replay.Spec{})
	if err := replay.Probe(t.Context(), f.Job); err == nil || !strings.Contains(err.Error(), "declare files, mounts") {
		t.Errorf("got %v", err)
	}
	t.Setenv("ASSAY_SANDBOX", "off")
	if err := replay.Probe(t.Context(), f.Job); err != nil {
		t.Error(err)
	}
}

func TestAPolicyCanRequireIsolation(t *testing.T) {
	f := numbered(t, 1)
	f.Policy.RequireIsolation = true
	for name, use := range map[string]func(){
		"a Go arm":  func() { f.useFunc(flagEval) },
		"opted out": func() { f.useScript("readall; report", replay.Spec{Sandbox: new(false)}) },
		"no bwrap":  func() { f.useScript("readall; report", replay.Spec{}) },
	} {
		t.Run(name, func(t *testing.T) {
			if use(); name == "no bwrap" {
				t.Setenv("PATH", t.TempDir())
			}
			if err := replay.Run(t.Context(), f.Job); !errors.Is(err, replay.ErrInstrument) || states(f.observations())[manifest.Completed] > 0 {
				t.Errorf("got %v", err)
			}
		})
	}
}
