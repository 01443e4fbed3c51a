package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/store"
)

// measureScale finds how the store behaves when it is large or fragmented.
func measureScale(ctx context.Context, r *run) error {
	if r.quick {
		return nil
	}
	for _, measure := range []func(context.Context, *run) error{measureMillion, measureCommits, measureClaims, measureBlobs} {
		if err := measure(ctx, r); err != nil {
			return err
		}
	}
	return nil
}

// fillStore writes reports to a new store, some at a time, and returns their digests.
func fillStore(ctx context.Context, dir string, commits, each int) ([]digest.Digest, error) {
	s, err := openStore(ctx, dir)
	if err != nil {
		return nil, err
	}
	a, g := &assayStore{Store: s}, newGenerator()
	for i := 0; err == nil && i < commits; i++ {
		err = a.write(ctx, g.reports(each))
	}
	return a.digests, errors.Join(err, s.Close())
}

func measureMillion(ctx context.Context, r *run) error {
	dir := filepath.Join(r.dir, "million")
	digests, err := fillStore(ctx, dir, 10, batchSize)
	if err != nil {
		return err
	}
	var worst probed
	for i := 0; i < len(digests); i += batchSize { // one object from each commit
		p, err := probe{Dir: dir, Read: digests[i]}.start(ctx)
		if err != nil {
			return err
		}
		worst = probed{max(worst.Elapsed, p.Elapsed), max(worst.PeakMiB, p.PeakMiB)}
	}
	r.figure("million_open_and_read_worst_ms", worst.Elapsed.Seconds()*1e3)
	r.figure("million_open_and_read_peak_mib", worst.PeakMiB)
	return nil
}

func measureCommits(ctx context.Context, r *run) error {
	const objects = 10_000
	taken, stores := samples{}, map[string]*assayStore{}
	for name, commits := range map[string]int{"one": 1, "many": objects} {
		dir, a := filepath.Join(r.dir, name), &assayStore{}
		err := taken.take("write_"+name, objects, func() (err error) {
			a.digests, err = fillStore(ctx, dir, commits, objects/commits)
			return err
		})
		if err != nil {
			return err
		}
		if a.Store, err = openStore(ctx, dir); err != nil {
			return err
		}
		defer a.Close()
		stores[name] = a
	}
	for range 5 {
		for name, a := range stores {
			if err := taken.take(name, readCount, func() error { return readAtRandom(ctx, a, objects) }); err != nil {
				return err
			}
		}
	}
	r.figure("single_commit_ms", median(taken["write_many"]).wall.Seconds()*1e3)
	r.figure("single_commits_read_slowdown_x", median(taken["many"]).wall.Seconds()/median(taken["one"]).wall.Seconds())
	return nil
}

func measureClaims(ctx context.Context, r *run) error {
	const claims = 5_000
	dir, reports := filepath.Join(r.dir, "claims"), newGenerator().reports(claims)
	claiming, err := timed(func() error {
		s, err := openStore(ctx, dir)
		if err != nil {
			return err
		}
		for i := 0; err == nil && i < claims; i++ {
			_, err = store.Claim(ctx, s, fmt.Sprint("run/", i), reports[i])
		}
		return errors.Join(err, s.Close())
	})
	if err != nil {
		return err
	}
	listing, err := timed(func() error {
		s, err := openStore(ctx, dir)
		if err != nil {
			return err
		}
		_, err = s.Names(ctx, "run/")
		return errors.Join(err, s.Close())
	})
	r.figure("claim_ms", claiming.per(claims).wall.Seconds()*1e3)
	r.figure("list_name_us", listing.per(claims).wall.Seconds()*1e6)
	return err
}

func measureBlobs(ctx context.Context, r *run) error {
	for _, size := range []int64{256, 2048} {
		p, err := probe{Dir: filepath.Join(r.dir, fmt.Sprint("blob", size)), BlobMiB: size}.start(ctx)
		if err != nil {
			return err
		}
		r.figure(fmt.Sprintf("blob_%d_mib_write_and_read_s", size), p.Elapsed.Seconds())
		r.figure(fmt.Sprintf("blob_%d_mib_peak_mib", size), p.PeakMiB)
	}
	return nil
}

// probeVariable carries a probe to a new process of this program.
const probeVariable = "ASSAY_BENCH_PROBE"

// A probe is work done in a process of its own, so that its memory can be measured.
type probe struct {
	Dir     string
	Read    digest.Digest
	BlobMiB int64
}

type probed struct {
	Elapsed time.Duration
	PeakMiB float64
}

func (p probe) start(ctx context.Context) (result probed, err error) {
	self, err := os.Executable()
	if err != nil {
		return result, err
	}
	job, _ := json.Marshal(p)
	command := exec.CommandContext(ctx, self)
	command.Env, command.Stderr = append(os.Environ(), probeVariable+"="+string(job)), os.Stderr
	output, err := command.Output()
	if err == nil {
		err = json.Unmarshal(output, &result)
	}
	return result, err
}

func serveProbe(ctx context.Context, job string) error {
	var p probe
	if err := json.Unmarshal([]byte(job), &p); err != nil {
		return err
	}
	t, err := timed(func() error { return p.work(ctx) })
	if err != nil {
		return err
	}
	peak, err := peakMiB()
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(probed{t.wall, peak})
}

func (p probe) work(ctx context.Context) error {
	s, err := openStore(ctx, p.Dir)
	if err != nil {
		return err
	}
	defer s.Close()
	if p.Read != "" {
		_, err := store.Get(ctx, s, store.Ref[report]{Digest: p.Read})
		return err
	}
	ref, err := s.PutBlob(ctx, io.LimitReader(rand.NewChaCha8([32]byte{}), p.BlobMiB<<20))
	if err != nil {
		return err
	}
	return s.GetBlob(ctx, io.Discard, ref)
}

// peakMiB does not use getrusage, whose peak a child inherits from its parent.
func peakMiB() (float64, error) {
	status, err := os.ReadFile("/proc/self/status")
	found := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)
	if found == nil {
		return 0, errors.Join(errors.New("peak memory can be measured only on Linux; use --quick"), err)
	}
	kib, err := strconv.ParseFloat(string(found[1]), 64)
	return kib / 1024, err
}
