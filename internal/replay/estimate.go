package replay

import (
	"context"
	"errors"
	"fmt"

	"github.com/assaybench/assay/internal/attempts"
	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/internal/replay/workspace"
	"github.com/assaybench/assay/manifest"
)

// Demand is what a job has yet to ask of its arm, if nothing fails.
type Demand struct {
	Rolls, Answered int
	// Calls counts the runs on cases. A file-by-file arm makes that many at most.
	Calls int
	// Checks is the most runs on the probe and on canaries.
	Checks                 int
	SourceBytes, DiffBytes int64
	// Spent is what the answered rolls cost.
	Spent manifest.Cost
}

// Estimate reads the cases that have no answer yet. It runs nothing.
func Estimate(ctx context.Context, job Job) (Demand, error) {
	tasks, err := job.Tasks(ctx)
	if err != nil {
		return Demand{}, err
	}
	names, err := job.Read(ctx)
	if err != nil {
		return Demand{}, err
	}
	d := Demand{Rolls: len(tasks)}
	var left [][]task
	for _, t := range tasks {
		if !names.Of(t.Slot).Answered() {
			if len(left) == 0 || left[len(left)-1][0].Push.Repository != t.Push.Repository {
				left = append(left, nil)
			}
			left[len(left)-1] = append(left[len(left)-1], t)
			continue
		}
		answer, err := names.Answer(ctx, t.Slot)
		if err != nil {
			return Demand{}, err
		}
		d.Answered, d.Spent = d.Answered+1, d.Spent+answer.Cost
	}
	for i, inRepository := range left {
		if err := d.add(ctx, job, inRepository); err != nil {
			return Demand{}, fmt.Errorf("reading the cases of %s: %w", inRepository[0].Push.Repository, err)
		}
		job.Progress(i+1, len(left))
	}
	d.Checks = job.checks(d)
	return d, nil
}

// add counts the tasks of one repository.
func (d *Demand) add(ctx context.Context, job Job, tasks []attempts.Task) error {
	source, err := job.openRepository(ctx, tasks[0].Push.Repository)
	if err != nil {
		return err
	}
	defer source.Close()
	type inRoll struct {
		name string
		roll int
	}
	sent := map[inRoll]bool{}
	for _, t := range tasks {
		forward, backward, err := job.scenesOf(ctx, source, t.Push)
		scenes := []scene{forward}
		if job.NeedBase {
			scenes = append(scenes, backward)
		}
		for i := 0; i < len(scenes) && err == nil; i++ {
			err = d.addScene(ctx, scenes[i], job.Arm.spec.FileByFile, func(name string) bool {
				defer func() { sent[inRoll{name, t.Roll}] = true }()
				return !sent[inRoll{name, t.Roll}]
			})
		}
		// A case that cannot be written fails with no call.
		if err != nil && !errors.Is(err, workspace.ErrUnusable) {
			return err
		}
	}
	return nil
}

func (d *Demand) addScene(ctx context.Context, s scene, fileByFile bool, isNew func(name string) bool) error {
	calls := 0
	for _, path := range s.changed {
		if id, _ := s.head.ID(path); fileByFile && !isNew(neutralName(id, path, s.ecosystem)) {
			continue
		}
		content, err := s.head.Read(ctx, path)
		if err != nil {
			return err
		}
		calls, d.SourceBytes = 1, d.SourceBytes+int64(len(content))
	}
	if d.Calls += calls; calls == 0 || fileByFile {
		return nil
	}
	diff, err := workspace.Diff(ctx, s.base, s.head)
	d.DiffBytes += int64(len(diff))
	return err
}

// checks bounds the runs that are on no case: the probe, and each worker's canaries before, among and after its cases.
func (j Job) checks(d Demand) (runs int) {
	left := d.Rolls - d.Answered
	if left == 0 {
		return 0
	}
	if runs = 1; j.Arm.canary == nil {
		if runs = len(j.Arm.spec.Ecosystems); runs == 0 {
			runs = len(lang.All())
		}
	}
	if d.Answered > 0 {
		runs = 0
	}
	if j.Arm.guardedUnder(j.Policy) {
		runs += 2*min(j.Workers, left) + left/j.Policy.CanaryEvery
	}
	return runs
}
