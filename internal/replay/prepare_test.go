package replay_test

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/manifest"
)

func preparing(script string) replay.Spec {
	return replay.Spec{
		Format: replay.Lines, Settings: map[string]string{"MODULES": "{deps}/m"},
		Prepare: &replay.PrepareSpec{Command: []string{"bash", "-c", script}, Env: []string{"TEST_PROXY"}, Settings: map[string]string{"KEPT": "{cache}"}},
	}
}

func TestOnlyThePrepareStepHasTheNetworkAndEachCaseItsOwnDependencies(t *testing.T) {
	testenv.Slow(t)
	needSandbox(t)
	testenv.Tool(t, "bash")
	t.Setenv("TEST_PROXY", "hunter2")
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	connect := fmt.Sprintf(": </dev/tcp/127.0.0.1/%d", listener.Addr().(*net.TCPAddr).Port)
	f := numbered(t, 3)
	f.useScript(`readall; echo "app.py:1:" $(cat "$MODULES"/n*; cat other.py; ls "$ASSAY_DEPS"/../ | grep cache; echo $TEST_PROXY; touch "$MODULES/x" && echo wrote; bash -c '`+connect+`' && echo reached)
echo "app.py:1: runs $(wc -l <"$MODULES/runs")"`,
		preparing(connect+` && [ -n "$TEST_PROXY" ] && mkdir "$MODULES" && cut -d'#' -f2 app.py >"$MODULES/n$$" && echo >>"$KEPT/runs" && cp "$KEPT/runs" "$MODULES" && echo edited >other.py`))
	runs := map[string]bool{}
	for i, o := range f.run() {
		if len(o.Findings) != 2 || o.Findings[0].Message != fmt.Sprint(i, " pass") || o.Isolation != manifest.NetworkedSandbox {
			t.Fatalf("got %+v", o)
		}
		runs[o.Findings[1].Message] = true
	}
	if !runs["runs 3"] {
		t.Errorf("the cache did not last from case to case: %v", runs)
	}
}

func TestAPrepareStepIsPartOfTheIdentityAndItsFailureIsTheCases(t *testing.T) {
	testenv.Slow(t)
	testenv.Tool(t, "bash")
	t.Setenv("TEST_PROXY", "hunter2")
	f := numbered(t, 2)
	f.useScript("readall", preparing("true"))
	before := f.Identity
	if f.useScript("readall", preparing(`grep -q 0 app.py || { echo "no route to $TEST_PROXY" >&2; exit 4; }`)); f.Identity == before {
		t.Error("another prepare step gave the same identity")
	}
	if got := f.run(); got[0].State != manifest.Completed || got[1].Reason != "its prepare step failed: exit status 4" || len(f.collect().Retried) != 2 {
		t.Errorf("got %+v", got)
	}
	var log strings.Builder
	if err := f.WriteLogs(t.Context(), &log, "arm", nil); err != nil || !strings.Contains(log.String(), "no route to $TEST_PROXY") {
		t.Errorf("the log is %q (%v)", &log, err)
	}
}
