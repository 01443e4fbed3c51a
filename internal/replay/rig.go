package replay

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/assaybench/assay/internal/attempts"
	"github.com/assaybench/assay/internal/process"
	"github.com/assaybench/assay/internal/replay/workspace"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// A rig is an instrument that has been checked against a job and is ready to run.
type rig struct {
	*instrument
	policy  manifest.ReplayPolicy
	scratch *workspace.Scratch
	sandbox *process.Sandbox
	// prepareSandbox has the network.
	prepareSandbox *process.Sandbox
	isolation      manifest.Isolation
	scrub          scrubber
	// rules holds the file that {ruleset} names, for each ecosystem.
	rules map[scoring.Ecosystem][]byte
	// blind turns off the watching of reads, for file systems that do not report them.
	blind   bool
	benches atomic.Int64
	// spent is the cost that the arm has reported, over cases and canaries alike.
	spent atomic.Int64
	// onALine and onNoLine count the findings whose file has their line, and the others that have no further place.
	onALine, onNoLine atomic.Int64

	mu      sync.Mutex
	checked time.Time
}

func newRig(ctx context.Context, job Job) (*rig, error) {
	if job.Arm == nil {
		return nil, errors.New("no arm was given")
	}
	if err := attempts.CheckPolicy(job.Policy); err != nil {
		return nil, err
	}
	in, err := job.Arm.measure(ctx, job.Hide)
	if err != nil {
		return nil, err
	}
	if err := checkIdentity(ctx, job, in.identity); err != nil {
		return nil, err
	}
	r := &rig{instrument: in, policy: job.Policy, scrub: newScrubber(in.spec.secrets(), in.setup.PrepareEnv...)}
	r.sandbox, err = in.newSandbox(job.Hide, in.spec.Network)
	if err == nil && in.spec.Prepare != nil {
		r.prepareSandbox, err = in.newSandbox(job.Hide, true)
	}
	switch {
	case err != nil && job.Policy.RequireIsolation:
		return nil, fmt.Errorf("%w: the policy requires isolation for %s, but %w", ErrInstrument, in.spec.Name, err)
	case in.fn != nil:
		r.isolation = manifest.InProcess
	case err != nil:
		r.isolation = manifest.ProcessGroup
	case in.spec.Network || in.spec.Prepare != nil:
		r.isolation = manifest.NetworkedSandbox
	default:
		r.isolation = manifest.Sandbox
	}
	if err := r.checkMachine(job); err != nil {
		return nil, err
	}
	if r.rules, err = Rulesets(ctx, job); err != nil {
		return nil, fmt.Errorf("%w: arm %s: %w", ErrInstrument, in.spec.Name, err)
	}
	parent := workspace.ScratchParent()
	if in.spec.Model != nil {
		parent = os.TempDir() // An agent's own sandbox hides /dev/shm, and beside a model's time the disk's is nothing.
	}
	if r.scratch, err = workspace.NewScratch(parent, process.EndUsers); err != nil {
		return nil, err
	}
	return r, nil
}

// checkIdentity lets only a probe go without an identity to check against.
func checkIdentity(ctx context.Context, job Job, now manifest.Arm) error {
	if job.Identity.IsZero() {
		return nil
	}
	ref, err := store.RefOf(job.Store, now)
	if err != nil || ref == job.Identity {
		return err
	}
	changes := []string{"its identity differs"}
	if was, err := store.Get(ctx, job.Store, job.Identity); err == nil {
		changes = now.Differences(was)
	}
	return fmt.Errorf("%w: %s is not the arm that was registered: %s", ErrIdentity, now.Name, strings.Join(changes, "; "))
}

// wantsWholeTree reports whether each case has to be written to disk in full.
func (r *rig) wantsWholeTree() bool { return r.fn == nil && !r.spec.FileByFile }

// stillSame looks for an edit to the arm's files. An arm with many is looked at once a second.
func (r *rig) stillSame() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.covered) > 200 && time.Since(r.checked) < time.Second {
		return nil
	}
	if err := r.unchanged(); err != nil {
		return err
	}
	r.checked = time.Now()
	return nil
}
