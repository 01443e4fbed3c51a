package endtoend_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/manifest"
)

func TestTryResumesToTheSameResultWithoutRedoingCases(t *testing.T) {
	t.Parallel()
	// With one worker, exactly one case is under way at each stop.
	try := onSmallWorld("try", "--arm", "arm.toml", "--workers", "1", "--json")
	undisturbed := newSteeredMachine(t).run(0, try...).document()
	wantEqual(t, "hits", undisturbed.Scopes[0].Recall.Count, smallHits)

	for _, way := range []struct {
		name   string
		stop   func(*process)
		status int
	}{
		{"Ctrl-C", (*process).pressCtrlC, 130},
		{"SIGTERM", (*process).terminate, 130},
		{"kill -9", (*process).kill, killed},
	} {
		t.Run(way.name, func(t *testing.T) {
			t.Parallel()
			m, stops := newSteeredMachine(t), []int{5, 17}
			for _, cases := range stops {
				m.pauseAfter(cases)
				p := m.command(try...).start()
				p.awaitPause()
				way.stop(p)
				if p.wait(way.status); way.status != killed {
					wantWords(t, p.document().Error, "interrupted", "again to resume")
					wantEqual(t, "scratch files after an orderly stop", len(m.scratchFiles("*")), 0)
				}
			}
			m.unpause()
			resumed := m.run(0, try...).document()
			wantEqual(t, "result", resumed.Result, undisturbed.Result)
			wantEqual(t, "runs of the detector", m.calls(), smallCases+len(stops))
			wantEqual(t, "attempts shown as lost", len(resumed.Retried), len(stops))
			for _, attempt := range resumed.Retried {
				wantEqual(t, "state of a lost attempt", attempt.State, manifest.Abandoned)
			}
			wantEqual(t, "workspaces left", len(m.scratchFiles("assay-scratch-*")), 0)
			m.verify(resumed.Result)

			wantEqual(t, "result of a finished run", m.run(0, try...).document().Result, undisturbed.Result)
			wantEqual(t, "runs of the detector by a finished run", m.calls(), smallCases+len(stops))
		})
	}
}

// interruptingGit stands in for git. Once it has been started as often as the file "limit" says,
// it presses Ctrl-C, once, though two may start together. Git's processes may then die before assay has seen the signal.
const interruptingGit = `#!/bin/sh
echo >>"%[1]s/calls"
if [ "$(wc -l <"%[1]s/calls")" -ge "$(cat "%[1]s/limit")" ] && mkdir "%[1]s/pressed" 2>/dev/null; then kill -INT 0; fi
exec "%[2]s" "$@"
`

func TestCtrlCWhileReadingHistoryChangesNoDecision(t *testing.T) {
	t.Parallel()
	git, try := testenv.Tool(t, "git"), tryDetector("--workers", "1", "--json")
	run := func(t *testing.T, limit int) (*machine, *process) {
		m := newMachine(t)
		check(os.WriteFile(filepath.Join(m.dir, "git"), fmt.Appendf(nil, interruptingGit, m.control, git), 0o700))
		m.env = append(m.env, "PATH="+m.dir+string(filepath.ListSeparator)+os.Getenv("PATH"))
		m.pauseAfter(limit)
		return m, m.command(try...).start()
	}
	counter, undisturbed := run(t, math.MaxInt32)
	want := undisturbed.wait(0).document().Result
	if counter.calls() == 0 {
		t.Fatal("the stand-in for git never ran")
	}
	for limit := 2; limit < counter.calls(); limit += 3 {
		t.Run(fmt.Sprint("at git process ", limit), func(t *testing.T) {
			m, stopped := run(t, limit)
			if <-stopped.exited; m.calls() < limit {
				stopped.wait(0)
				t.Skip("this run needed fewer git processes, since one is added only when the others are busy")
			}
			stopped.wait(130)
			wantEqual(t, "result", m.run(0, try...).document().Result, want)
		})
	}
}
