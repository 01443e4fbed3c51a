//go:build cgo

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/synth"
	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

const key = "synthetic-key-0123456789"

var builtQuery = regexp.MustCompile(`^(\d+): .*\.execute\((f["']|(\w+|"[^"]*") \+ )`)

// review stands in for a model: it flags each query that is built in place.
func review(question string) string {
	var findings []string
	var path string
	for line := range strings.SplitSeq(question, "\n") {
		if name, ok := strings.CutPrefix(line, "FILE "); ok {
			path = name
		} else if match := builtQuery.FindStringSubmatch(line); match != nil {
			findings = append(findings, fmt.Sprintf(`{"path": %q, "line": %s, "cwe": "CWE-89", "reason": "built"}`, path, match[1]))
		}
	}
	return "```json\n{\"findings\": [" + strings.Join(findings, ", ") + "]}\n```"
}

// promptTokens is more than any synthetic case has.
const promptTokens = 3000

func reply(w http.ResponseWriter, content, finish string) {
	replyHaving(w, content, finish, &usage{promptTokens, 10})
}

func replyHaving(w http.ResponseWriter, content, finish string, used *usage) {
	_ = json.NewEncoder(w).Encode(completion{[]choice{{message{"assistant", content}, finish}}, used}) // the client reports a lost reply
}

// A fault answers a request in place of the model, or returns false to let it through.
type fault func(w http.ResponseWriter, number int, question string) bool

// A bench is a store and a loopback endpoint.
type bench struct {
	store string
	env   map[string]string

	mu       sync.Mutex
	fault    fault
	requests int
}

// world is three synthetic fixes, which every test reads and none changes.
var world synth.World

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "llm-reviewer-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	world, err = synth.Generate(context.Background(), dir, synth.Plan{Scopes: []synth.ScopePlan{
		{Scope: scoring.Scope{Family: synth.SQLInjection, Ecosystem: scoring.Python}, Fixes: 3, Blatant: 3},
	}})
	if err != nil {
		panic(err)
	}
	m.Run()
}

func newBench(t *testing.T, f fault) *bench {
	t.Helper()
	b := &bench{store: t.TempDir(), fault: f}
	server := httptest.NewServer(b)
	t.Cleanup(server.Close)
	b.env = map[string]string{"LLM_URL": server.URL + "/v1/", "LLM_MODEL": "synthetic-1", "LLM_KEY": key, "LLM_INPUT_PRICE": "2", "LLM_OUTPUT_PRICE": "10"}
	return b
}

func (b *bench) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var asked request
	if json.NewDecoder(r.Body).Decode(&asked) != nil || r.URL.Path != "/v1/chat/completions" ||
		r.Header.Get("Authorization") != "Bearer "+key || asked.Model != "synthetic-1" {
		http.Error(w, "bad request", http.StatusBadRequest)
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.requests++
	if question := asked.Messages[1].Content; b.fault == nil || !b.fault(w, b.requests, question) {
		reply(w, review(question), "stop")
	}
}

func (b *bench) run(t *testing.T, flags ...string) (*assay.Result, error) {
	args := append([]string{"-store", b.store, "-mirrors", world.Mirrors, "-workers", "1", "-rolls", "1"}, flags...)
	return run(t.Context(), append(args, world.AdvisoryDir), func(name string) string { return b.env[name] }, io.Discard)
}

func (b *bench) result(t *testing.T, flags ...string) *assay.Result {
	t.Helper()
	result, err := b.run(t, flags...)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func isCanary(question string) bool { return strings.Contains(question, "FILE canary/") }

const cases = 3 * 22

func TestRollsCostAndCutoff(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	asked := map[string]int{}
	// The model overlooks every defect the second time that it is asked.
	b := newBench(t, func(w http.ResponseWriter, _ int, question string) bool {
		if asked[question]++; asked[question] != 2 || isCanary(question) {
			return false
		}
		reply(w, `{"findings": []}`, "stop")
		return true
	})
	b.env["LLM_TRAINING_CUTOFF"] = "1999-12-31"
	result := b.result(t, "-rolls", "3")

	score, work := result.Scopes()[0], result.Primary().Work
	if score.OneRoll != (scoring.Rate{Count: 6, Of: 3, Rolls: 3}) || score.AnyRoll.Count != 3 || score.AllRolls.Count != 0 {
		t.Errorf("one roll %v, any %v, all %v", score.OneRoll, score.AnyRoll, score.AllRolls)
	}
	if score.AfterCutoff != score.Recall || score.BeforeCutoff.Measured() {
		t.Errorf("before the cut-off %v, after it %v", score.BeforeCutoff, score.AfterCutoff)
	}
	const each = promptTokens*2 + 10*10
	if work.Completed != 3*cases || work.Cost < 3*cases*each || work.Cost > manifest.Cost(b.requests*each) || exitStatus(result, nil) != 0 {
		t.Errorf("after %d requests, work = %+v", b.requests, work)
	}
}

func TestEndpointFailsMidRun(t *testing.T) {
	testenv.Slow(t)
	always := func(answer func(http.ResponseWriter)) fault {
		return func(w http.ResponseWriter, number int, _ string) bool {
			if number > 30 {
				answer(w)
			}
			return number > 30
		}
	}
	// The canaries stay healthy, so only the arm itself can notice these.
	onCases := func(content, finish string) fault {
		return func(w http.ResponseWriter, number int, question string) bool {
			return !isCanary(question) && always(func(w http.ResponseWriter) { reply(w, content, finish) })(w, number, question)
		}
	}
	tests := []struct {
		name  string
		fault fault
		state manifest.State
	}{
		{"drops connections", always(func(http.ResponseWriter) { panic(http.ErrAbortHandler) }), manifest.InstrumentFailure},
		{"refuses the key", always(func(w http.ResponseWriter) { http.Error(w, "bad key "+key, http.StatusUnauthorized) }), manifest.InstrumentFailure},
		{"throttles for good", always(throttle), manifest.InstrumentFailure},
		{"serves a web page", always(func(w http.ResponseWriter) { fmt.Fprint(w, "<html>") }), manifest.InstrumentFailure},
		{"finds nothing in anything", always(func(w http.ResponseWriter) { reply(w, `{"findings": []}`, "stop") }), manifest.InstrumentFailure},
		{"answers in prose", onCases("Looks good to me!", "stop"), manifest.ModelFailure},
		{"answers another object", onCases(`{"ok": true}`, "stop"), manifest.ModelFailure},
		{"invents a file", onCases(`{"findings": [{"path": "x.py", "line": 1, "cwe": 89}]}`, "stop"), manifest.ModelFailure},
		{"runs out of tokens", onCases(`{"findings": []}`, "length"), manifest.ModelFailure},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			result := newBench(t, test.fault).result(t)
			score, work := result.Scopes()[0], result.Primary().Work
			if work.Completed == 0 || work.Completed >= 30 || len(work.Failures) == 0 || exitStatus(result, nil) != 4 {
				t.Fatalf("only cases from before the fault may complete: %+v", work)
			}
			for _, failure := range work.Failures {
				if failure.State != test.state || strings.Contains(failure.Reason, key) {
					t.Fatalf("failure = %+v, want a %s that does not quote the key", failure, test.state)
				}
			}
			if score.Recall.Count+score.Recall.Unknown != 3 || score.FalseAlarms.Unknown < 30 {
				t.Errorf("a failed case was read as clean: recall %v, false alarms %v", score.Recall, score.FalseAlarms)
			}
		})
	}
}

func TestAnAnswerCountsOnlyIfTheWholePromptWasRead(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("12: total = price(item) + 1\n", 400) // about 4,400 tokens
	for _, test := range []struct {
		name, question, finish string
		used                   *usage
		window                 uint32
		counts                 bool
	}{
		{"all of it was read", long, "stop", &usage{4400, 9}, 0, true},
		{"the model ended with eos", long, "eos", &usage{4400, 9}, 8192, true},
		{"the model ended with eos_token", long, "eos_token", &usage{4400, 9}, 0, true},
		{"it was cut to half of the window", long, "stop", &usage{2050, 9}, 0, false},
		{"it was just too long, and was cut to half", long[:len(long)*2/3], "stop", &usage{2050, 9}, 0, false},
		{"it happens to take half of a window", long[:len(long)/3], "stop", &usage{2050, 9}, 0, true},
		{"it was cut to the window", long, "stop", &usage{4096, 9}, 0, false},
		{"it was cut to a window that is known", long, "stop", &usage{3995, 9}, 4000, false},
		{"it is a power of two within a window that is known", long, "stop", &usage{4096, 9}, 16384, true},
		{"there is no count", long, "stop", nil, 0, false},
		{"there is no count, but room", long, "stop", nil, 32768, true},
		{"there is no count of a short one", "1: x = 1", "stop", nil, 0, true},
	} {
		b := newBench(t, func(w http.ResponseWriter, _ int, _ string) bool {
			replyHaving(w, `{"findings": []}`, test.finish, test.used)
			return true
		})
		b.env["LLM_INPUT_PRICE"], b.env["LLM_OUTPUT_PRICE"], b.env["LLM_CONTEXT_TOKENS"] = "", "", fmt.Sprint(test.window)
		c, err := newChat(func(name string) string { return b.env[name] })
		if err != nil {
			t.Fatal(err)
		}
		if _, _, err := c.ask(t.Context(), prompt, test.question); (err == nil) != test.counts {
			t.Errorf("when %s: %v", test.name, err)
		}
	}
}

func TestACutPromptIsNeverScoredAsClean(t *testing.T) {
	t.Parallel()
	result := newBench(t, func(w http.ResponseWriter, _ int, question string) bool {
		if !isCanary(question) {
			replyHaving(w, `{"findings": []}`, "stop", &usage{64, 5})
		}
		return !isCanary(question)
	}).result(t, "-sample", "1")
	if work := result.Primary().Work; work.Completed > 0 || len(work.Failures) != 22 || !strings.Contains(work.Failures[0].Reason, "cut the prompt") {
		t.Errorf("work = %+v", work)
	}
}

func throttle(w http.ResponseWriter) {
	w.Header().Set("Retry-After", "0")
	w.WriteHeader(http.StatusTooManyRequests)
}

func TestPassingThrottleCostsNoCase(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	result := newBench(t, func(w http.ResponseWriter, number int, _ string) bool {
		if number%maxRequests != 0 {
			throttle(w)
		}
		return number%maxRequests != 0
	}).result(t)
	if work := result.Primary().Work; work.Completed != cases || result.Scopes()[0].Recall.Count != 3 {
		t.Errorf("work = %+v, recall %v", work, result.Scopes()[0].Recall)
	}
}

func TestRunResumesOnceTheEndpointIsBack(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	b := newBench(t, func(w http.ResponseWriter, number int, _ string) bool {
		if number > 50 {
			w.WriteHeader(http.StatusInternalServerError)
		}
		return number > 50
	})
	kept := b.result(t).Primary().Work.Completed
	b.mu.Lock()
	b.fault, b.requests = nil, 0
	b.mu.Unlock()
	if work := b.result(t).Primary().Work; kept < 30 || work.Completed != cases || b.requests > cases-kept+10 {
		t.Errorf("%d cases were kept, then %d requests gave %+v", kept, b.requests, work)
	}
}

func TestFailedProbeSendsNoCase(t *testing.T) {
	t.Parallel()
	b := newBench(t, func(w http.ResponseWriter, _ int, question string) bool {
		if !isCanary(question) {
			t.Error("a case was sent")
		}
		reply(w, `{"findings": []}`, "stop")
		return true
	})
	if result, err := b.run(t); exitStatus(result, err) != 4 || b.requests == 0 {
		t.Errorf("after %d requests got %v, %v; want an instrument failure", b.requests, result, err)
	}
}

func TestBudgetEndsTheRun(t *testing.T) {
	t.Parallel()
	b := newBench(t, nil)
	result := b.result(t, "-budget", "0.122") // twenty requests
	if work := result.Primary().Work; !work.Impaired() || work.Completed == 0 || b.requests > 25 {
		t.Errorf("%d requests gave %+v", b.requests, work)
	}
}

func TestSettingsAreChecked(t *testing.T) {
	t.Parallel()
	b := newBench(t, nil)
	good := b.env
	for _, test := range []struct {
		env  map[string]string
		want string
	}{
		{map[string]string{"LLM_URL": ""}, "set LLM_URL"},
		{map[string]string{"LLM_MODEL": ""}, "set LLM_MODEL"},
		{map[string]string{"LLM_CONTEXT_TOKENS": "8k"}, "set LLM_CONTEXT_TOKENS"},
		{map[string]string{"LLM_OUTPUT_PRICE": ""}, "set both"},
		{map[string]string{"LLM_INPUT_PRICE": "NaN"}, "set both"},
		{map[string]string{"LLM_INPUT_PRICE": "", "LLM_OUTPUT_PRICE": ""}, "a budget needs"},
		{map[string]string{"LLM_TRAINING_CUTOFF": "last June"}, "last June"},
	} {
		b.env = maps.Clone(good)
		maps.Copy(b.env, test.env)
		if _, err := b.run(t, "-budget", "1"); err == nil || !strings.Contains(err.Error(), test.want) || b.requests > 0 {
			t.Errorf("with %v: error = %v, want %q before any request", test.env, err, test.want)
		}
	}
}
