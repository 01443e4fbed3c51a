package main

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestALogHearsOfLongWorkEveryTenSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		p := newProgress(&log)
		stop := p.run()
		p.working()
		time.Sleep(15 * time.Second)

		p.update("replaying \x1b[2J", 100, 400) // The first hundred were reused, and say nothing of the pace.
		p.update("replaying \x1b[2J", 110, 400)
		done := p.waitingForRepository("example.test/a/b")
		time.Sleep(10 * time.Second)
		done()

		p.update("scoring", 0, 1)
		time.Sleep(10 * time.Second)
		p.clear()
		time.Sleep(time.Minute)
		stop()

		want := []string{
			"assay: still working after 10 s",
			`assay: replaying \x1b[2J: 110 of 400, about 2 min left; waiting for example.test/a/b (5 s)`,
			"assay: scoring: 5 s so far",
			"",
		}
		if diff := cmp.Diff(want, strings.Split(log.String(), "\n")); diff != "" {
			t.Error(diff)
		}
	})
}

func TestAStalledServerIsNamedHoweverManyRepositoriesWaitForIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		p := newProgress(&log)
		stop := p.run()
		for _, what := range []string{"a", "a", "b", "s3://bucket", "c", "d"} {
			if isS3(what) {
				defer p.waitingForServer(what)()
			} else {
				defer p.waitingForRepository(what)()
			}
			time.Sleep(time.Second)
		}
		time.Sleep(5 * time.Second)
		stop()

		if diff := cmp.Diff("assay: still working; waiting for s3://bucket (7 s), a (10 s), b (8 s)\n", log.String()); diff != "" {
			t.Error(diff)
		}
	})
}
