package replay_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// A victim is the job that a test's child process runs until it is killed.
type victim struct {
	Store, Repo, Arm string
	Cases            []store.Ref[manifest.Case]
}

func TestResumingAfterAKillGivesTheSameDigestsAndCleansUp(t *testing.T) {
	testenv.Slow(t)
	onlyOnLinux(t)
	if encoded := os.Getenv("TEST_VICTIM"); encoded != "" {
		var v victim
		if err := json.Unmarshal([]byte(encoded), &v); err != nil {
			t.Fatal(err)
		}
		f := openFixture(t, v.Store, v.Repo)
		f.Cases, f.OneShot = v.Cases, true
		f.use(must(replay.Load(v.Arm)))
		f.run()
		return
	}
	f, unbroken, dir, scratch := numbered(t, 5), numbered(t, 5), t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", scratch)
	write(t, dir+"/arm.toml", "command = ['./detect.sh']\nsandbox = false\n")
	write(t, dir+"/detect.sh", scriptPrelude+`state=$(dirname "$0"); echo >>"$state/calls"
if [ "$(wc -l <"$state/calls")" -eq 3 ]; then sleep 60 & echo $! >"$state/new"; mv "$state/new" "$state/child"; wait; fi
report "$(finding app.py "$(cat app.py)")"`)

	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "TEST_VICTIM="+string(must(json.Marshal(victim{f.storeDir, f.repoDir, dir + "/arm.toml", f.Cases}))))
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	for waited := 0; waited < 3000 && len(must(filepath.Glob(dir+"/child"))) == 0; waited++ {
		time.Sleep(20 * time.Millisecond)
	}
	_ = child.Process.Kill()
	_ = child.Wait()
	if len(must(filepath.Glob(scratch+"/assay-scratch-*"))) != 1 {
		t.Fatal("the killed run left no scratch to clean up")
	}

	for _, f := range []*fixture{f, unbroken} {
		f.OneShot = true
		f.use(must(replay.Load(dir + "/arm.toml")))
		f.run()
	}
	if diff := cmp.Diff(unbroken.collect().Observations, f.collect().Observations); diff != "" {
		t.Error(diff)
	}
	if retried := f.collect().Retried; len(retried) != 1 || retried[0].State != manifest.Abandoned {
		t.Errorf("retried %+v", retried)
	}
	if left := must(filepath.Glob(scratch + "/assay-scratch-*")); len(left) > 0 || !gone(t, dir+"/child") {
		t.Errorf("scratch %q or a child of the killed run is left", left)
	}
}
