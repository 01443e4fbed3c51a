package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/assaybench/assay/store"
)

const (
	batchSize = 100_000
	// quickSlowSize keeps oras-go and git within the minute. Times are compared per object.
	quickSlowSize = 10_000
	readCount     = 20_000
)

// samples gathers timings per object, by the name of what was timed.
type samples map[string][]timing

func (s samples) take(name string, objects int, work func() error) error {
	t, err := timed(work)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	s[name] = append(s[name], t.per(objects))
	return nil
}

type entrant struct {
	name    string
	open    func(ctx context.Context, dir string) (contender, error)
	reports []report
}

// measureStore writes, reads and verifies the same reports with each contender
// in turn, for several rounds, and compares the medians.
func measureStore(ctx context.Context, r *run) error {
	reports := newGenerator().reports(batchSize)
	rounds, forSlow := 3, reports
	if r.quick {
		rounds, forSlow = 1, reports[:quickSlowSize]
	}
	entrants := []entrant{
		{"assay", openAssay, reports},
		{"bbolt", openBolt, reports},
		{"sqlite", openSQLite, reports},
		{"oras", openORAS, forSlow},
	}
	taken := samples{}
	for range rounds {
		for _, e := range entrants {
			if err := e.compete(ctx, r, taken); err != nil {
				return err
			}
		}
		entrants = entrants[:3] // a round of oras-go takes longer than all the rest together
	}
	if err := measureGit(ctx, r, forSlow, taken); err != nil {
		return err
	}
	m := map[string]timing{}
	for name, timings := range taken {
		m[name] = median(timings)
		r.figure(name+"_wall_us", m[name].wall.Seconds()*1e6)
		r.figure(name+"_cpu_us", m[name].cpu.Seconds()*1e6)
	}
	r.ratio("write_vs_database", faster(m["write_bbolt"], m["write_sqlite"]), m["write_assay"])
	r.ratio("write_vs_oras", m["write_oras"], m["write_assay"])
	r.ratio("read_vs_best", faster(m["read_bbolt"], m["read_sqlite"], m["read_oras"]), m["read_assay"])
	r.ratio("verify_vs_floor", m["verify_floor"], m["verify_assay"])
	r.ratio("verify_vs_git", m["verify_git"], m["verify_assay"])
	return nil
}

// repeats is how often a read or a verification is timed on one written store.
const repeats = 3

func (e entrant) compete(ctx context.Context, r *run, taken samples) error {
	dir, err := os.MkdirTemp(r.dir, e.name)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	c, err := e.open(ctx, dir)
	if err != nil {
		return err
	}
	defer c.Close()
	syscall.Sync() // so that nobody pays for another's dirty pages
	if err := taken.take("write_"+e.name, len(e.reports), func() error { return c.write(ctx, e.reports) }); err != nil {
		return err
	}
	size, err := sizeOnDisk(dir)
	if err != nil {
		return err
	}
	r.figure("size_"+e.name+"_bytes", float64(size)/float64(len(e.reports)))
	if err := spotCheck(ctx, c, e.reports); err != nil {
		return fmt.Errorf("%s: %w", e.name, err)
	}
	for range repeats {
		if err := taken.take("read_"+e.name, readCount, func() error { return readAtRandom(ctx, c, len(e.reports)) }); err != nil {
			return err
		}
	}
	if a, ok := c.(*assayStore); ok {
		return measureVerify(ctx, a, dir, taken)
	}
	return ctx.Err()
}

func measureVerify(ctx context.Context, a *assayStore, dir string, taken samples) error {
	floor, err := newFloor(dir)
	for i := 0; err == nil && i < repeats; i++ {
		err = errors.Join(
			taken.take("verify_floor", len(a.digests), floor.check),
			taken.take("verify_assay", len(a.digests), func() error { return verifyWhole(ctx, a.Store, len(a.digests)) }))
	}
	return err
}

// spotCheck makes sure that a contender really returns what it was given.
func spotCheck(ctx context.Context, c contender, reports []report) error {
	for i := 0; i < len(reports); i += len(reports) / 100 {
		want, _ := canonical.Marshal(reports[i])
		if got, err := c.read(ctx, i); err != nil || !bytes.HasSuffix(got, want) {
			return errors.Join(fmt.Errorf("report %d did not read back", i), err)
		}
	}
	return nil
}

func readAtRandom(ctx context.Context, c contender, stored int) error {
	for range readCount {
		if _, err := c.read(ctx, rand.IntN(stored)); err != nil {
			return err
		}
	}
	return nil
}

func verifyWhole(ctx context.Context, s *store.Store, objects int) error {
	verified, err := s.Verify(ctx, store.VerifyOptions{})
	if err == nil && verified.Objects != objects {
		err = fmt.Errorf("verified %d objects of %d", verified.Objects, objects)
	}
	return err
}

func sizeOnDisk(dir string) (size int64, err error) {
	err = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size += 512 * info.Sys().(*syscall.Stat_t).Blocks
		}
		return err
	})
	return size, err
}

func measureGit(ctx context.Context, r *run, reports []report, taken samples) error {
	var stream bytes.Buffer
	total := 0
	for _, report := range reports {
		data, _ := canonical.Marshal(report)
		fmt.Fprintf(&stream, "blob\ndata %d\n%s\n", len(data), data)
		total += len(data)
	}
	r.figure("size_plain_bytes", float64(total)/float64(len(reports)))
	git := func(input []byte, args ...string) error {
		command := exec.CommandContext(ctx, "git", args...)
		command.Dir, command.Stdin = r.dir, bytes.NewReader(input)
		command.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
		if output, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("git %s: %w: %s", args[0], err, output)
		}
		return nil
	}
	// One pack without deltas is the layout that git checks fastest.
	if err := errors.Join(git(nil, "init", "--quiet", "--bare"), git(stream.Bytes(), "fast-import", "--quiet", "--depth=0")); err != nil {
		return err
	}
	for range repeats {
		err := taken.take("verify_git", len(reports), func() error { return git(nil, "fsck", "--no-dangling", "--no-progress") })
		if err != nil {
			return err
		}
	}
	return nil
}
