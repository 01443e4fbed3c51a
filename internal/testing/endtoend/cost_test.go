package endtoend_test

import (
	"context"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assaybench/assay/internal/synth"
	"github.com/assaybench/assay/internal/testing/testenv"
)

const mediumCases = 440

// tryMediumWorld is a run of 440 cases from four repositories. The arm takes one at a time, which makes the most writes.
func tryMediumWorld() []string {
	return []string{"try", "--advisories", mediumWorld().AdvisoryDir, "--arm", "arm.toml", "--json"}
}

var mediumWorld = sync.OnceValue(func() synth.World {
	return must(synth.Generate(context.Background(), scratch, synth.Plan{
		Owner: "medium", FixesPerRepository: 5, Scopes: []synth.ScopePlan{{Scope: queries, Fixes: mediumCases / 22, Blatant: 10}},
	}))
})

func (m *machine) storeSize() (files int, bytes int64) {
	check(filepath.WalkDir(filepath.Join(m.dir, ".assay"), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files, bytes = files+1, bytes+must(entry.Info()).Size()
		}
		return err
	}))
	return files, bytes
}

func TestADraftTakesLittleRoomAndAPruneGivesItBack(t *testing.T) {
	m := newSteeredMachine(t)
	wantEqual(t, "completed", m.run(0, tryMediumWorld()...).document().Completed, mediumCases)
	files, bytes := m.storeSize()
	if t.Logf("%d files, %d bytes", files, bytes); files > mediumCases/10 || bytes > mediumCases*2000 {
		t.Error("that is more than a file for ten cases, or 2 KB a case")
	}
	wantWords(t, m.run(0, "store", "prune").stdout.String(), "no draft or trial to drop")
	wantWords(t, m.run(2, "store", "prune", "--older-than", "30").stderr.String(), "as 30d")
	wantWords(t, m.run(0, "store", "prune", "--older-than", "0").stdout.String(), "draft", "result", "detector", "add --yes")
	_, shown := m.storeSize()
	wantEqual(t, "bytes after only looking", shown, bytes)
	wantWords(t, m.run(0, "store", "prune", "--older-than", "0", "--yes").stdout.String(), "freed")
	if _, left := m.storeSize(); left > bytes/10 {
		t.Errorf("%d of %d bytes are left", left, bytes)
	}
	m.run(0, "verify")
}

func TestAPruneIsRefusedDuringARunButNotAfterItsKill(t *testing.T) {
	m := newSteeredMachine(t)
	prune := []string{"store", "prune", "--older-than", "0", "--yes"}
	m.pauseAfter(3)
	run := m.command(onSmallWorld("try", "--arm", "arm.toml", "--workers", "1")...).start()
	run.awaitPause()
	wantWords(t, m.run(2, prune...).stderr.String(), "another command has the store open")
	run.kill()
	run.wait(killed)
	m.unpause()
	wantWords(t, m.run(0, prune...).stdout.String(), "unfinished run")
	m.run(0, "verify")
}

// A distance is a proxy that logs the requests to a server, and can delay each.
type distance struct {
	mu       sync.Mutex
	requests []string
	delay    atomic.Int64
}

func (d *distance) to(t *testing.T, server testenv.S3) testenv.S3 {
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(server.Endpoint)))
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		d.mu.Lock()
		d.requests = append(d.requests, r.Method+" "+r.URL.RequestURI())
		d.mu.Unlock()
		time.Sleep(time.Duration(d.delay.Load()))
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	server.Endpoint = front.URL
	return server
}

func (d *distance) take() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	requests := d.requests
	d.requests = nil
	return requests
}

func testRequestsToS3(t *testing.T, server testenv.S3) {
	var far distance
	server, address := far.to(t, server), "ASSAY_STORE=s3://"+server.Bucket+"/requests"
	m, auditor := newSteeredMachine(t, append(server.Env(server.Owner), address)...), newMachine(t, append(server.Env(server.Auditor), address)...)
	try := tryMediumWorld()
	result := m.run(0, try...).document().Result
	t.Logf("the first try: %d requests", len(far.take()))
	far.delay.Store(int64(30 * time.Millisecond))
	for _, command := range [][]string{{"verify", result}, {"verify"}, try} {
		began := time.Now()
		m.run(0, command...)
		requests := far.take()
		if t.Logf("%.40q: %d requests, %s", command[:min(2, len(command))], len(requests), time.Since(began)); len(requests) > 100 {
			t.Errorf("that is over 100:\n%s", strings.Join(requests, "\n"))
		}
	}
	wantWords(t, auditor.run(1, "doctor", "--arm", filepath.Join(m.dir, "none")).stdout.String(), "nothing can be run in it", "read-only")
	m.run(0, "store", "prune", "--older-than", "0", "--yes")
	auditor.run(0, "verify")
}
