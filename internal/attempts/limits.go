package attempts

import (
	"cmp"

	"github.com/assaybench/assay/manifest"
)

// limits are those that a session held each attempt to. Zero sets none.
type limits struct {
	TimeoutSeconds int `json:"timeout_seconds"`
	StallSeconds   int `json:"stall_seconds"`
	MemoryMiB      int `json:"memory_mib"`
	OutputMiB      int `json:"output_mib"`
}

func limitsOf(p manifest.ReplayPolicy) limits {
	return limits{p.TimeoutSeconds, p.StallSeconds, p.MemoryMiB, cmp.Or(p.OutputMiB, DefaultPolicy().OutputMiB)}
}

// within reports whether all that ends under these limits would also end under the others.
func (l limits) within(others limits) bool {
	atMost := func(own, other int) bool { return other == 0 || own != 0 && own <= other }
	return atMost(l.TimeoutSeconds, others.TimeoutSeconds) && atMost(l.StallSeconds, others.StallSeconds) &&
		atMost(l.MemoryMiB, others.MemoryMiB) && atMost(l.OutputMiB, others.OutputMiB)
}
