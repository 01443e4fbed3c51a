package testenv

import (
	"cmp"
	"flag"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
)

const insideVariable = "ASSAY_TEST_LOOPBACK_ONLY"

// LoopbackOnly confines a top-level test to a network namespace that has only loopback, as an ordinary user with
// a private home and a cleared environment. It reports whether this is that run; if not, it has run the test there.
func LoopbackOnly(t *testing.T) (inside bool) {
	t.Helper()
	if os.Getenv(insideVariable) != "" {
		devices, err := net.Interfaces()
		if err != nil {
			t.Fatal(err)
		}
		for _, device := range devices {
			if device.Flags&net.FlagUp != 0 && device.Flags&net.FlagLoopback == 0 {
				t.Fatalf("%s is set, but %s is up", insideVariable, device.Name)
			}
		}
		return true
	}
	Slow(t)
	t.Parallel()
	required := os.Getenv("ASSAY_REQUIRE_TOOLS")
	bwrap := Tool(t, "bwrap")
	confine := func(args ...string) *exec.Cmd {
		flags := []string{"--unshare-user", "--unshare-net", "--uid", "1000", "--gid", "1000", "--die-with-parent", "--dev-bind", "/", "/", "--"}
		command := exec.CommandContext(t.Context(), bwrap, append(flags, args...)...)
		command.Env = []string{insideVariable + "=1", "HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), "ASSAY_REQUIRE_TOOLS=" + required}
		if mirrors := os.Getenv("ASSAY_MIRRORS"); mirrors != "" {
			command.Env = append(command.Env, "ASSAY_MIRRORS="+mirrors)
		}
		return command
	}
	if output, err := confine("true").CombinedOutput(); err != nil && required == "" {
		t.Skipf("there is no network namespace here: %v: %s", err, output)
	}
	_, subtests, _ := strings.Cut(flag.Lookup("test.run").Value.String(), "/")
	output, err := confine(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$/"+cmp.Or(subtests, ".")).CombinedOutput()
	switch {
	case err == nil && strings.Contains(string(output), "--- SKIP"):
		t.Skipf("%s", output)
	case err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()):
		t.Fatalf("%v\n%s", err, output)
	}
	t.Logf("%s", output)
	return false
}
