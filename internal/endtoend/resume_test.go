package endtoend_test

import (
	"testing"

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
