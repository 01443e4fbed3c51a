// Package replay runs an arm over cases and records what it said.
//
// Each roll of each case has write-once names in the store: one for the start of
// each attempt, one for each attempt that failed, and one for the answer that
// counts. Resuming and sharding are nothing more than reading those names again,
// so they need no coordinator, and nobody can choose among several answers.
package replay

import (
	"context"
	"errors"
	"fmt"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// Errors that a caller acts on.
var (
	// ErrInstrument reports an arm that cannot be used at all: its tool is
	// missing, it failed its probe, or it lacks the isolation that the policy requires.
	ErrInstrument = errors.New("instrument failure")
	// ErrIdentity reports an arm that is not the one in Job.Identity.
	ErrIdentity = errors.New("the arm has changed")
	// ErrModel is wrapped by a Go arm whose model failed, as opposed to its own code.
	ErrModel = errors.New("model failure")
)

// A Job is one arm over one set of cases.
type Job struct {
	// Store may be an unsealing view.
	Store *store.Store
	// Run is the digest of whatever fixes Policy and NeedBase, such as a
	// registration. Jobs with the same Run and Identity share their answers.
	Run      digest.Digest
	Arm      *Arm
	Identity store.Ref[manifest.Arm]
	Policy   manifest.ReplayPolicy
	// Cases may repeat. Those outside the arm's ecosystems are ignored.
	Cases []store.Ref[manifest.Case]
	// NeedBase also runs the arm on each base tree.
	NeedBase bool
	// OneShot makes the cap on attempts and the budgets hold across restarts, and
	// the last failure final. Otherwise each call of Run has a fresh allowance.
	OneShot bool
	// Locate returns the directory of a repository. It may be called concurrently.
	Locate func(context.Context, manifest.RepositoryID) (string, error)
	// Hide lists paths that the sandbox never shows: the store, keys and mirrors.
	Hide  []string
	Shard Shard
	// Workers is how many runs of the arm may overlap. Zero means one for each processor.
	Workers int
	// Progress counts rolls of cases. Calls do not overlap.
	Progress func(done, total int)
}

// A Shard is part Index, from 0, of Count parts of a job. The zero Shard is the whole.
type Shard struct{ Index, Count int }

// DefaultPolicy returns the policy of a run whose user has set none.
func DefaultPolicy() manifest.ReplayPolicy {
	return manifest.ReplayPolicy{
		Rolls: 1, Attempts: 3, TimeoutSeconds: 600, StallSeconds: 300, MemoryMiB: 8192, OutputMiB: 64,
		CanaryEvery: 20, RetentionDays: 30,
	}
}

// CheckPolicy returns an error for a policy that no job can run under.
func CheckPolicy(p manifest.ReplayPolicy) error {
	const year = 366 * 24 * 60 * 60
	for _, setting := range []struct {
		name               string
		value, least, most int
	}{
		{"rolls", p.Rolls, 1, 1000},
		{"attempts", p.Attempts, 1, 100},
		{"timeout_seconds", p.TimeoutSeconds, 1, year},
		{"stall_seconds", p.StallSeconds, 0, year},
		{"budget_seconds", p.BudgetSeconds, 0, year},
		{"memory_mib", p.MemoryMiB, 0, 1 << 30},
		{"output_mib", p.OutputMiB, 0, 256},
		{"canary_every", p.CanaryEvery, 0, 1_000_000},
		{"retention_days", p.RetentionDays, 0, 36_600},
	} {
		if setting.value < setting.least || setting.value > setting.most {
			return fmt.Errorf("%s is %d, and must be between %d and %d", setting.name, setting.value, setting.least, setting.most)
		}
	}
	if p.BudgetCost < 0 {
		return errors.New("budget_cost must not be negative")
	}
	return nil
}
