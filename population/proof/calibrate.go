package proof

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/manifest"
)

// evaluatorVersion changes whenever the same plan and patch could be judged differently.
const evaluatorVersion = "1"

// Calibrate tries a plan's reference and decoy. An evaluator that gets either
// wrong is no error: it gives a calibration that is not [manifest.Calibration.Sound].
func Calibrate(ctx context.Context, plan Plan) (manifest.Calibration, error) {
	if err := plan.validate(); err != nil {
		return manifest.Calibration{}, err
	}
	plan.TimeoutSeconds = cmp.Or(plan.TimeoutSeconds, int(defaultTimeout/time.Second))
	repo, err := git.Open(ctx, plan.Repository)
	if err != nil {
		return manifest.Calibration{}, err
	}
	defer repo.Close()
	commit, err := repo.Resolve(ctx, plan.Commit)
	if err != nil {
		return manifest.Calibration{}, fmt.Errorf("the plan's repository, %s: %w", plan.Repository, err)
	}

	m := matrix{repo: repo, commit: commit, timeout: time.Duration(plan.TimeoutSeconds) * time.Second}
	reference, err := plan.try(ctx, m, plan.Reference)
	if err != nil {
		return manifest.Calibration{}, err
	}
	decoy, err := plan.try(ctx, m, plan.Decoy)
	if err != nil {
		return manifest.Calibration{}, err
	}
	return manifest.Calibration{
		Evaluator: plan.Evaluator,
		Version:   evaluatorVersion,
		Mode:      plan.Mode,
		Plan: manifest.CalibrationPlan{
			Commit:          manifest.GitID(commit),
			RequiredAdded:   plan.RequiredAdded,
			RequiredRemoved: plan.RequiredRemoved,
			Rows:            plan.Rows,
			TimeoutSeconds:  plan.TimeoutSeconds,
		},
		Reference: reference,
		Decoy:     decoy,
	}, nil
}

func (p Plan) try(ctx context.Context, m matrix, patchFile string) (manifest.Trial, error) {
	patch, err := readPatch(patchFile)
	if err != nil {
		return manifest.Trial{}, err
	}
	trial := manifest.Trial{Patch: sha256Of(patch)}
	if p.Mode == manifest.StaticPatch {
		evaluation, err := p.Evaluate(patch)
		if err != nil {
			return manifest.Trial{}, fmt.Errorf("%s: %w", patchFile, err)
		}
		trial.Added, trial.Removed = evaluation.Added, evaluation.Removed
	}
	for _, row := range p.Rows {
		behaviour, err := m.run(ctx, patch, row)
		if err != nil {
			return manifest.Trial{}, fmt.Errorf("%s: row %q: %w", patchFile, row.Name, err)
		}
		trial.Rows = append(trial.Rows, behaviour)
	}
	return trial, nil
}

func sha256Of(content []byte) digest.Digest {
	sum := sha256.Sum256(content)
	return digest.NewDigestFromBytes(digest.SHA256, sum[:])
}
