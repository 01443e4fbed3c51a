package acceptance_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"filippo.io/age"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/store"
)

// childVariable makes the test binary admit "first" in the directory it names, instead of testing.
const childVariable = "ASSAY_ACCEPTANCE_CHILD"

const (
	childWon   = 0
	childLost  = 3
	childBroke = 4
)

// fatal ends the process, with no chance to clean up, just before or just after one of its writes.
type fatal struct {
	store.Backend
	// left counts down by two for each write.
	left *atomic.Int64
}

func (f fatal) Create(ctx context.Context, key string, data []byte) error {
	f.tick()
	defer f.tick()
	return f.Backend.Create(ctx, key, data)
}

func (f fatal) tick() {
	if f.left.Add(-1) == 0 {
		check(must(os.FindProcess(os.Getpid())).Kill())
		select {}
	}
}

// child takes the scratch directory, the key, the step to crash in and the countdown.
func child() int {
	scratch, custodian = os.Args[1], must(age.ParseX25519Identity(os.Args[2]))
	step, countdown := os.Args[3], int64(must(strconv.Atoi(os.Args[4])))
	cleanSource = func() string { return scratch + "/detector" }
	backend := fatal{must(store.Dir(os.Getenv(childVariable))), new(atomic.Int64)}
	r := rigOn(homed{backend, "home"})
	fmt.Println("ready")
	must(io.ReadAll(os.Stdin)) // the starting gun

	backend.left.Store(countdown)
	var err error
	if step == "spend" {
		_, err = r.Spend(r.ctx, admission("first"))
	} else {
		_, err = must(r.Resume(r.ctx, admission("first"))).Close(r.ctx)
	}
	switch {
	case err == nil:
		return childWon
	case errors.Is(err, assay.ErrSpent):
		return childLost
	}
	fmt.Fprintln(os.Stderr, err)
	return childBroke
}

func childCommand(dir, step string, countdown int) *exec.Cmd {
	command := exec.Command(must(os.Executable()), scratch, custodian.String(), step, strconv.Itoa(countdown))
	command.Env, command.Stderr = append(os.Environ(), childVariable+"="+dir), os.Stderr
	return command
}

func (r *rig) onDisk(t *testing.T) (*rig, string) {
	dir := t.TempDir()
	return r.copyTo(must(store.Dir(dir)), "home"), dir
}

func TestOfThirtyTwoRacingProcessesOneSpends(t *testing.T) {
	full(t)
	r, dir := registered().onDisk(t)
	var racers []*exec.Cmd
	var guns []io.Closer
	for range 32 {
		racer := childCommand(dir, "spend", 0)
		gun, ready := must(racer.StdinPipe()), must(racer.StdoutPipe())
		check(racer.Start())
		must(io.ReadFull(ready, make([]byte, len("ready\n"))))
		racers, guns = append(racers, racer), append(guns, gun)
	}
	for _, gun := range guns {
		check(gun.Close())
	}
	exits := map[int]int{}
	for _, racer := range racers {
		_ = racer.Wait() // the exit status is the answer
		exits[racer.ProcessState.ExitCode()]++
	}
	wantEqual(t, "winners", exits[childWon], 1)
	wantEqual(t, "told that it is spent", exits[childLost], 31)
	wantEqual(t, "spends", r.count("spent"), 1)
}

// crashAtEachWrite runs a step with ever longer countdowns until it survives, and inspects what each crash left.
func crashAtEachWrite(t *testing.T, from *rig, step string, inspect func(*rig)) {
	for countdown := 1; ; countdown++ {
		r, dir := from.onDisk(t)
		command := childCommand(dir, step, countdown)
		if err := command.Run(); err == nil {
			return
		} else if !strings.Contains(err.Error(), "killed") {
			t.Fatalf("crash %d: %v", countdown, err)
		}
		inspect(r)
	}
}

func TestAKillDuringTheSpendLeavesItUnspentAndSealedOrSpent(t *testing.T) {
	full(t)
	stages := map[string]int{}
	crashAtEachWrite(t, registered(), "spend", func(r *rig) {
		stage := r.population("first").Stage
		stages[stage]++
		if found := leaked(r.visible()); len(found) > 0 {
			t.Errorf("at the stage %s the store shows %q", stage, found)
		}
		if _, err := r.Spend(r.ctx, admission("first")); (stage == "spent") != errors.Is(err, assay.ErrSpent) || stage != "spent" && err != nil {
			t.Errorf("spending at the stage %s: %v", stage, err)
		}
		wantEqual(t, "spends", r.count("spent"), 1)
	})
	if len(stages) != 2 || stages["registered"] == 0 || stages["spent"] == 0 {
		t.Errorf("the crashes left the stages %v, want both registered and spent", stages)
	}
}

func TestAKillDuringTheReleaseResumesToTheSameResult(t *testing.T) {
	full(t)
	replayed, want := registered(), admitted().result("first").Digest
	check(must(replayed.Spend(replayed.ctx, admission("first"))).Replay(replayed.ctx, assay.Shard{}))
	crashes := 0
	crashAtEachWrite(t, replayed, "close", func(r *rig) {
		crashes++
		wantEqual(t, "result", must(must(r.Resume(r.ctx, admission("first"))).Close(r.ctx)).Digest, want)
		wantEqual(t, "results on record", r.count("scored"), 1)
	})
	wantEqual(t, "it crashed at all", crashes > 0, true)
}
