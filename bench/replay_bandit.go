package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"slices"

	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// measureBandit compares the bandit preset with bandit run on each checkout, and fails if they disagree.
func measureBandit(ctx context.Context, r *run) error {
	if _, err := exec.LookPath("bandit"); r.quick || err != nil || *draftResult == "" {
		fmt.Fprintln(os.Stderr, "bandit: not measured; it needs bandit on PATH, --draft, and a run without --quick")
		return nil //nolint:nilerr // The suite is optional.
	}
	samples, err := r.samples(ctx, "bandit")
	if err != nil {
		return err
	}
	for i := range samples {
		samples[i].pushes = slices.DeleteFunc(samples[i].pushes, func(p push) bool { return p.Ecosystem != scoring.Python })
	}
	if countPushes(samples) == 0 {
		return errors.New("the draft has no Python case")
	}
	arm, err := replay.Load("bandit")
	if err != nil {
		return err
	}
	ours, observations, err := replayAll(ctx, r.dir, samples, arm)
	if err != nil {
		return err
	}
	var done, findings, unparsed int
	var differences []error
	peer, err := timed(func() error {
		return eachWorktree(ctx, r.dir, samples, func(dir string, p push) error {
			o := observations[done]
			done, findings = done+1, findings+len(o.Findings)
			if o.State != manifest.Completed {
				unparsed++
			}
			if err := agree(ctx, dir, p, o); err != nil {
				differences = append(differences, err)
			}
			fmt.Fprintf(os.Stderr, "bandit: %d of %d checkouts, %d differ\n", done, len(observations), len(differences))
			return ctx.Err()
		})
	})
	if err := errors.Join(append(differences, err)...); err != nil {
		return err
	}
	r.ratio("bandit_vs_checkout", peer, ours)
	r.figure("bandit_pushes", float64(len(observations)))
	r.figure("bandit_unparsed_pushes", float64(unparsed))
	r.figure("bandit_identical_findings", float64(findings))
	r.figure("bandit_checkout_seconds", peer.wall.Seconds())
	r.figure("bandit_preset_seconds", ours.wall.Seconds())
	// Bubblewrap does not pass on the processor time of what it ran.
	if observations[0].Isolation == manifest.ProcessGroup {
		r.Ratios["bandit_cpu_vs_checkout"] = rounded(peer.cpu.Seconds() / ours.cpu.Seconds())
		r.figure("bandit_checkout_cpu_seconds", peer.cpu.Seconds())
		r.figure("bandit_preset_cpu_seconds", ours.cpu.Seconds())
	}
	return nil
}

// agree runs bandit on a whole checkout, and compares what it says of the changed files with an observation.
func agree(ctx context.Context, dir string, p push, o manifest.Observation) error {
	cmd := exec.CommandContext(ctx, "bandit", "--quiet", "--recursive", "--format", "json", "--ignore-nosec", "--ini", os.DevNull, "--exclude", "./.git/", ".")
	cmd.Dir = dir
	output, runErr := cmd.Output()
	var report struct {
		Errors  []struct{ Filename string }
		Results []struct {
			Filename string
			Rule     string `json:"test_id"`
			Line     int    `json:"line_number"`
		}
	}
	if err := json.Unmarshal(output, &report); err != nil {
		return fmt.Errorf("bandit (%w): %w", runErr, err)
	}
	changed := func(name string) bool {
		return slices.ContainsFunc(p.Changes, func(c scoring.Change) bool { return c.Path == path.Clean(name) })
	}
	parsed := !slices.ContainsFunc(report.Errors, func(e struct{ Filename string }) bool { return changed(e.Filename) })
	var want, got []string
	for _, result := range report.Results {
		if parsed && changed(result.Filename) {
			want = append(want, fmt.Sprint(path.Clean(result.Filename), ":", result.Line, " ", result.Rule))
		}
	}
	for _, finding := range o.Findings {
		got = append(got, fmt.Sprint(finding.Path, ":", finding.Line, " ", finding.Rule))
	}
	slices.Sort(want)
	slices.Sort(got)
	if parsed != (o.State == manifest.Completed) || !slices.Equal(want, got) {
		return fmt.Errorf("at %s the checkout gives %q, and the preset %q (%s)", p.checkout, want, got, o.State)
	}
	return nil
}
