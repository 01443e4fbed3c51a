package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
)

func TestOnARealServer(t *testing.T) {
	l := newLab(t)
	t.Run("takeover", l.testTakeover)
	t.Run("failure", l.testFailure)
	t.Run("outside", l.testPlanOutside)
}

// Each test has a queue and a workflow of its own, under its own name.
func (l *lab) worker(t *testing.T, run, control string, env ...string) *process {
	cmd := inRun(run, control, l.command(l.example, "worker", "-address", l.address, "-queue", t.Name(), "-assay", l.assay, "-plans", run))
	cmd.Env = append(cmd.Env, env...)
	return start(t, cmd)
}

func (l *lab) workflow(t *testing.T, args ...string) *process {
	return start(t, l.command(l.example, append([]string{"run", "-address", l.address, "-queue", t.Name(), "-id", t.Name()}, args...)...))
}

// history returns every event, and their bytes as the server sends them: payloads, failures and causes included.
func (l *lab) history(t *testing.T) (events []*history.HistoryEvent, all string) {
	for iterator := l.client.GetWorkflowHistory(t.Context(), t.Name(), "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); iterator.HasNext(); {
		event := must(iterator.Next())
		events, all = append(events, event), all+string(must(event.Marshal()))
	}
	return events, all
}

func wantWords(t *testing.T, where, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is missing from %s: %q", word, where, text)
		}
	}
}

func wantNothingPrivate(t *testing.T, history string) {
	t.Helper()
	for _, word := range []string{"planted", "synthetic.invalid", "command-injection", "vulnerable", "system("} {
		if strings.Contains(strings.ToLower(history), word) {
			t.Errorf("%q is in the history: %q", word, history)
		}
	}
}

func (l *lab) testTakeover(t *testing.T) {
	alone := l.newRun(t)
	single := start(t, inRun(alone, t.TempDir(), l.command(l.assay, "replay", "--json", filepath.Join(alone, "plan.toml")))).waitImpaired(t)
	wantWords(t, "what assay prints", single.stdout.String(), advisory, sourceText, "command-injection", "vulnerable", "system(")
	want := Outcome{Status: exitImpaired}
	check(json.Unmarshal(single.stdout.Bytes(), &want))

	run, control := l.newRun(t), t.TempDir()
	write(filepath.Join(control, "hold"), "")
	doomed, workflow := l.worker(t, run, control), l.workflow(t, "-takeover", "10s", "plan.toml")
	doomed.await(t, "the third case", func() bool { _, err := os.Stat(filepath.Join(control, "held")); return err == nil })
	doomed.kill()
	check(os.Remove(filepath.Join(control, "hold")))
	heir := l.worker(t, run, control)

	var got Outcome
	check(json.Unmarshal(workflow.waitImpaired(t).stdout.Bytes(), &got))
	if got != want || got.Result == "" || got.Completed != cases-1 || got.Failed != 1 {
		t.Errorf("got %+v, and on one machine %+v", got, want)
	}
	// Beyond one run for each case: the case under way at the kill, and at most two more tries at the one that fails.
	if calls := bytes.Count(must(os.ReadFile(filepath.Join(control, "calls"))), []byte("\n")); calls > cases+3 {
		t.Errorf("the detector ran %d times for %d cases", calls, cases)
	}

	events, all := l.history(t)
	takenOver, completed := false, 0
	for _, event := range events {
		started := event.GetActivityTaskStartedEventAttributes()
		timeout := started.GetLastFailure().GetTimeoutFailureInfo().GetTimeoutType()
		takenOver = takenOver || timeout == enums.TIMEOUT_TYPE_HEARTBEAT && strings.HasPrefix(started.GetIdentity(), fmt.Sprint(heir.Process.Pid, "@"))
		if event.GetEventType() == enums.EVENT_TYPE_ACTIVITY_TASK_COMPLETED {
			completed++
		}
	}
	if !takenOver || completed != 4 {
		t.Errorf("taken over: %v; %d activities completed, want three shards and the close", takenOver, completed)
	}
	wantWords(t, "the history", all, "plan.toml", string(got.Result))
	wantNothingPrivate(t, all)
}

func (l *lab) testFailure(t *testing.T) {
	worker := l.worker(t, l.newRun(t), t.TempDir(), "ASSAY_MIRRORS="+t.TempDir())
	workflow := l.workflow(t, "-shards", "2", "-attempts", "2", "plan.toml").waitImpaired(t)
	if workflow.stdout.Len() > 0 {
		t.Errorf("a run that failed printed an outcome: %s", &workflow.stdout)
	}
	worker.kill()
	wantWords(t, "the worker's log", worker.stderr.String(), repository)
	_, all := l.history(t)
	wantWords(t, "the history", all, "assay stopped short (exit status 4)")
	wantNothingPrivate(t, all)
}

func (l *lab) testPlanOutside(t *testing.T) {
	run := l.newRun(t)
	l.worker(t, run, t.TempDir())
	refused := l.workflow(t, filepath.Join(l.newRun(t), "plan.toml")).waitImpaired(t)
	wantWords(t, "the error", refused.stderr.String(), "outside the worker's directory of plans")
}

func TestOnlyADigestPassesForOne(t *testing.T) {
	var outcome Outcome
	if err := json.Unmarshal([]byte(`{"result": "`+sourceText+`"}`), &outcome); err == nil || strings.Contains(err.Error(), sourceText) {
		t.Errorf("got %+v and the error %v", outcome, err)
	}
}
