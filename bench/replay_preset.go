package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"

	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// A rival is a preset's program, run on a whole checkout as a script would run it.
type rival struct {
	preset string
	// args is given the file of the preset's rules for the push, if it has any.
	args func(p push, rules string) []string
	read func(output []byte) (verdict, error)
}

// A verdict lists a tool's findings, and the files that it gave up on.
type verdict struct {
	findings []scoring.Finding
	failed   []string
}

var bandit = rival{
	preset: "bandit",
	args: func(push, string) []string {
		return []string{"--quiet", "--recursive", "--format", "json", "--ignore-nosec", "--ini", os.DevNull, "--exclude", "./.git/", "."}
	},
	read: func(output []byte) (v verdict, err error) {
		var report struct {
			Errors  []struct{ Filename string }
			Results []struct {
				Filename string
				Rule     string `json:"test_id"`
				Line     int    `json:"line_number"`
			}
		}
		err = json.Unmarshal(output, &report)
		for _, problem := range report.Errors {
			v.failed = append(v.failed, problem.Filename)
		}
		for _, result := range report.Results {
			v.findings = append(v.findings, scoring.Finding{Path: result.Filename, Line: result.Line, Rule: result.Rule})
		}
		return v, err
	},
}

// Semgrep gets the preset's file of rules, every core, and its usual list of files to ignore. Naming the changed files keeps them in.
var semgrep = rival{
	preset: "semgrep",
	args: func(p push, rules string) []string {
		args := []string{
			"scan", "--config", rules, "--no-rewrite-rule-ids", "--metrics=off", "--disable-version-check",
			"--disable-nosem", "--timeout=30", "--json", "--quiet", "--", ".",
		}
		for _, change := range p.Changes {
			args = append(args, change.Path)
		}
		return args
	},
	read: func(output []byte) (v verdict, err error) {
		var report struct {
			Errors  []struct{ Path string }
			Results []struct {
				Path  string
				Rule  string `json:"check_id"`
				Start struct{ Line int }
			}
		}
		err = json.Unmarshal(output, &report)
		for _, problem := range report.Errors {
			v.failed = append(v.failed, problem.Path)
		}
		for _, result := range report.Results {
			v.findings = append(v.findings, scoring.Finding{Path: result.Path, Line: result.Start.Line, Rule: result.Rule})
		}
		return v, err
	},
}

// measure compares the preset with its program run on each checkout, and fails if they disagree.
func (v rival) measure(ctx context.Context, r *run) error {
	name := v.preset
	if _, err := exec.LookPath(name); r.quick || err != nil || *draftResult == "" {
		fmt.Fprintf(os.Stderr, "%s: not measured; it needs %[1]s on PATH, --draft, and a run without --quick\n", name)
		return nil //nolint:nilerr // The suite is optional.
	}
	arm, err := replay.Load(name)
	if err != nil {
		return err
	}
	samples, err := r.samplesFor(ctx, arm)
	if err != nil {
		return err
	}
	rulesets, err := replay.Rulesets(ctx, replay.Job{Arm: arm, Locate: locate})
	rulesOf := func(e scoring.Ecosystem) string { return filepath.Join(r.dir, string(e)+".json") }
	for ecosystem, rules := range rulesets {
		err = errors.Join(err, os.WriteFile(rulesOf(ecosystem), rules, 0o600))
	}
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
			cmd := exec.CommandContext(ctx, name, v.args(p, rulesOf(p.Ecosystem))...)
			cmd.Dir = dir
			output, runErr := cmd.Output()
			if said, err := v.read(output); err != nil {
				return errors.Join(runErr, err)
			} else if err := said.agrees(p, o); err != nil {
				differences = append(differences, err)
			}
			fmt.Fprintf(os.Stderr, "%s: %d of %d checkouts, %d differ\n", name, done, len(observations), len(differences))
			return ctx.Err()
		})
	})
	if err := errors.Join(append(differences, err)...); err != nil {
		return err
	}
	r.ratio(name+"_vs_checkout", peer, ours)
	r.figure(name+"_pushes", float64(len(observations)))
	r.figure(name+"_unparsed_pushes", float64(unparsed))
	r.figure(name+"_identical_findings", float64(findings))
	r.figure(name+"_checkout_seconds", peer.wall.Seconds())
	r.figure(name+"_preset_seconds", ours.wall.Seconds())
	// Bubblewrap does not pass on the processor time of what it ran.
	if observations[0].Isolation == manifest.ProcessGroup {
		r.Ratios[name+"_cpu_vs_checkout"] = rounded(peer.cpu.Seconds() / ours.cpu.Seconds())
		r.figure(name+"_checkout_cpu_seconds", peer.cpu.Seconds())
		r.figure(name+"_preset_cpu_seconds", ours.cpu.Seconds())
	}
	return nil
}

// samplesFor returns the cases that an arm reads.
func (r *run) samplesFor(ctx context.Context, arm *replay.Arm) ([]sample, error) {
	identity, err := arm.Identify(ctx)
	if err != nil {
		return nil, err
	}
	samples, err := r.samples(ctx, arm.Name())
	for i := range samples {
		samples[i].pushes = slices.DeleteFunc(samples[i].pushes, func(p push) bool {
			return len(identity.Ecosystems) > 0 && !slices.Contains(identity.Ecosystems, p.Ecosystem)
		})
	}
	if err == nil && countPushes(samples) == 0 {
		err = errors.New("the draft has no case that it reads")
	}
	return samples, err
}

// agrees compares what a tool said of a push's changed files with an observation.
func (v verdict) agrees(p push, o manifest.Observation) error {
	changed := func(name string) bool {
		return slices.ContainsFunc(p.Changes, func(c scoring.Change) bool { return c.Path == path.Clean(name) })
	}
	describe := func(findings []scoring.Finding) (lines []string) {
		for _, f := range findings {
			if changed(f.Path) {
				lines = append(lines, fmt.Sprint(path.Clean(f.Path), ":", f.Line, " ", f.Rule))
			}
		}
		return slices.Sorted(slices.Values(lines))
	}
	want, got, parsed := describe(v.findings), describe(o.Findings), !slices.ContainsFunc(v.failed, changed)
	if parsed != (o.State == manifest.Completed) || parsed && !slices.Equal(want, got) {
		return fmt.Errorf("at %s the checkout gives %q, and the preset %q (%s %s)", p.checkout, want, got, o.State, o.Reason)
	}
	return nil
}
