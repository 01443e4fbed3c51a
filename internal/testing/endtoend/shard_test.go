package endtoend_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/assaybench/assay/internal/testing/testenv"
)

const shards = 3

func shard(index int, replay []string) []string {
	return append(slices.Clone(replay), "--shard", fmt.Sprintf("%d/%d", index, shards))
}

func TestShardsOnS3(t *testing.T) {
	server := testenv.Seaweed(t)
	server.Setenv(t, server.Owner)
	t.Run("requests", func(t *testing.T) {
		t.Parallel()
		testRequestsToS3(t, server)
	})
	for prefix, test := range map[string]func(t *testing.T, address string, env []string){
		"draft": testShardedDraft, "rivals": testRivalShards, "admission": testShardedAdmission,
	} {
		t.Run(prefix, func(t *testing.T) {
			t.Parallel()
			address := "s3://" + server.Bucket + "/" + prefix
			test(t, address, append(server.Env(server.Owner), "ASSAY_STORE="+address))
		})
	}
}

// sourceDraft puts the small world in a machine's store, and returns the command that replays it.
func (m *machine) sourceDraft() []string {
	population := m.run(0, onSmallWorld("source", "--json")...).document().Population
	return []string{"replay", "--population", population, "--arm", "arm.toml", "--workers", "1", "--json"}
}

func resultOnOneMachine(t *testing.T) string {
	return newSteeredMachine(t).run(0, onSmallWorld("try", "--arm", "arm.toml", "--json")...).document().Result
}

// replayThroughDisaster starts every shard on a machine of its own. Mid-run it kills one and deletes the
// scratch of all. It returns how many cases the detector started, once a new machine has run the lost shard.
func replayThroughDisaster(t *testing.T, env, replay []string, cases int, newNode func(*testing.T, ...string) *machine) (calls int) {
	const victim = 1
	var running []*process
	for index := range shards {
		node := newNode(t, env...)
		node.pauseAfter(3)
		running = append(running, node.command(shard(index, replay)...).start())
	}
	for _, p := range running {
		p.awaitPause()
	}
	running[victim].kill()
	running[victim].wait(killed)
	for _, p := range running {
		if len(p.scratchFiles("*")) == 0 {
			t.Fatal("there is no scratch to delete")
		}
		for _, path := range p.scratchFiles("*") {
			check(os.RemoveAll(path))
		}
		p.unpause()
	}
	calls = running[victim].calls()
	running[victim] = newNode(t, env...).command(shard(victim, replay)...).start()

	completed := 0
	for _, p := range running {
		d := p.wait(0).document()
		wantEqual(t, "registration", d.Registration, running[0].document().Registration)
		wantEqual(t, "result of a shard", d.Result, "")
		completed, calls = completed+d.Completed, calls+p.calls()
	}
	wantEqual(t, "cases completed by all shards", completed, cases)
	return calls
}

func testShardedDraft(t *testing.T, _ string, env []string) {
	replay := newMachine(t, env...).sourceDraft()
	calls := replayThroughDisaster(t, env, replay, smallCases, newSteeredMachine)
	wantEqual(t, "runs of the detector, with one lost in each shard", calls, smallCases+shards)

	last := newSteeredMachine(t, env...)
	d := last.run(0, replay...).document()
	wantEqual(t, "result", d.Result, resultOnOneMachine(t))
	wantEqual(t, "completed, failed and retried", [3]int{d.Completed, d.Failed, len(d.Retried)}, [3]int{smallCases, 0, shards})
	wantEqual(t, "runs of the detector while scoring", last.calls(), 0)
	last.verify(d.Result)
}

// testRivalShards runs one shard twice at once, as a batch system may.
func testRivalShards(t *testing.T, _ string, env []string) {
	replay := newMachine(t, env...).sourceDraft()
	slow, rival := newSteeredMachine(t, env...), newSteeredMachine(t, env...)
	const cases, answered = smallCases / shards, 2
	slow.pauseAfter(answered)
	stuck := slow.command(shard(0, replay)...).start()
	stuck.awaitPause()
	wantEqual(t, "completed by the rival", rival.run(0, shard(0, replay)...).document().Completed, cases)
	wantEqual(t, "runs of the rival's detector", rival.calls(), cases-answered)
	slow.unpause()
	wantEqual(t, "completed by both", stuck.wait(0).document().Completed, cases)
	// The paused case is one. The clock decides how many more the slow one starts before it looks for rivals again.
	answeredTwice := slow.calls() - answered

	// The closing run also does the work of shards that never ran.
	d := rival.run(0, replay...).document()
	wantEqual(t, "result", d.Result, resultOnOneMachine(t))
	wantEqual(t, "completed and retried", [2]int{d.Completed, len(d.Retried)}, [2]int{smallCases, answeredTwice})
	rival.verify(d.Result)
}

func TestAShardSaysHowItsOwnWorkEnded(t *testing.T) {
	t.Parallel()
	m := newSteeredMachine(t)
	replay := m.sourceDraft()
	wantShape(t, m.run(0, shard(0, replay)...), `{"shard": 0, "shards": 3, "registration": "DIGEST", "completed": 8, "failed": 0, "deferred": 0}`)

	m.steer("broken", "")
	wantShape(t, m.run(4, shard(1, replay)...), `{"shard": 1, "completed": 0, "failed": 8, "deferred": 0}`)
	wantWords(t, m.run(4, append(shard(1, replay), "--json=false")...).stdout.String(), "Shard 1/3: 0 completed, 8 failed")
	wantShape(t, m.run(0, shard(0, replay)...), `{"completed": 8, "failed": 0}`)
	m.mend()

	wantWords(t, m.run(4, append(shard(2, replay), "--mirrors", t.TempDir())...).document().Error, "instrument failure", "has no mirror")
	check(os.Remove(m.tmp))
	wantWords(t, m.run(4, shard(2, replay)...).document().Error, "instrument failure", "can be resumed", "TMPDIR")
	check(os.Mkdir(m.tmp, 0o700))
	wantShape(t, m.run(0, append(replay, "--shard", "0/100")...), `{"completed": 0, "failed": 0, "deferred": 0}`)
	wantEqual(t, "result", m.run(0, replay...).document().Result, resultOnOneMachine(t))
}

func TestAMistypedShardRunsNothing(t *testing.T) {
	t.Parallel()
	m := newSteeredMachine(t)
	replay := m.sourceDraft()
	for _, text := range []string{"", "/3", "1", "3/3", "-1/3", "0/0", "$(JOB_COMPLETION_INDEX)/3", "9000000000000000000/9000000000000000001"} {
		if d := m.run(2, append(replay, "--shard="+text)...).document(); !strings.Contains(d.Error, "shard") {
			t.Errorf("--shard=%s: %s", text, d.Error)
		}
	}
	wantEqual(t, "runs of the detector", m.calls(), 0)
}
