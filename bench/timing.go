package main

import (
	"cmp"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// A timing is how long some work took, by the clock and in processor time.
type timing struct{ wall, cpu time.Duration }

// timed measures work, including any child process that it waits for.
func timed(work func() error) (timing, error) {
	runtime.GC()
	start, spent := time.Now(), cpuTime()
	err := work()
	return timing{time.Since(start), cpuTime() - spent}, err
}

func cpuTime() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage) // it fails only on a bad argument
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}

func (t timing) per(count int) timing {
	return timing{t.wall / time.Duration(count), t.cpu / time.Duration(count)}
}

func (t timing) less(part timing) timing { return timing{t.wall - part.wall, t.cpu - part.cpu} }

func byWall(a, b timing) int { return cmp.Compare(a.wall, b.wall) }

func median(timings []timing) timing {
	return slices.SortedFunc(slices.Values(timings), byWall)[len(timings)/2]
}

func faster(timings ...timing) timing { return slices.MinFunc(timings, byWall) }
