//go:build linux

package population_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/assaybench/assay/internal/testing/gittest"
	"github.com/assaybench/assay/population"
)

// BenchmarkSourcing sources and draws for one fix at the end of a long history. One
// commit in a hundred changes the fix's file, all of whose past must be followed.
func BenchmarkSourcing(b *testing.B) {
	for _, commits := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint("commits=", commits), func(b *testing.B) {
			w := newWorld(b)
			w.policy = population.DefaultDrawPolicy()
			repo := w.repository("shop")
			const batch = 5000
			for start := 0; start < commits; start += batch {
				changes := make([]gittest.Change, batch)
				for i := range changes {
					n := start + i
					path := fmt.Sprintf("pkg%d/module%d.py", n%20, n/20%25)
					if n%100 == 0 {
						path = "app.py"
					}
					changes[i] = gittest.Change{Message: "Change", Files: files{path: strings.Replace(twoFunctions, "return 1", fmt.Sprint("return ", n), 1)}}
				}
				repo.Commits(changes...)
			}
			advisory := traversal("A", "shop", repo.Commit("Fix", files{"app.py": confined}))
			before, _, _ := resourcesUsed(b)
			for b.Loop() {
				w.forget()
				if p := w.draft(advisory); len(p.Ordinary) != w.policy.OrdinaryPerPositive {
					b.Fatalf("drew %d pushes: %v", len(p.Ordinary), fates(p))
				}
			}
			after, ownPeak, gitPeak := resourcesUsed(b)
			b.ReportMetric((after-before).Seconds()/float64(b.N), "cpu-s/op")
			b.ReportMetric(ownPeak, "peak-MiB")
			b.ReportMetric(gitPeak, "git-peak-MiB")
		})
	}
}

// resourcesUsed returns the processor time of this process and its children so far, and the
// peak memory of this process and of its largest child. The peaks include making the repository.
func resourcesUsed(b *testing.B) (cpu time.Duration, ownMiB, childMiB float64) {
	var peaks [2]float64
	for i, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		if err := syscall.Getrusage(who, &usage); err != nil {
			b.Fatal(err)
		}
		cpu += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		peaks[i] = float64(usage.Maxrss) / 1024
	}
	return cpu, peaks[0], peaks[1]
}
