package assay

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/assaybench/assay/internal/config"
	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// LoadPlan reads a plan from a TOML file, such as the registration that
// "assay population init" writes. The file's paths are relative to itself.
func LoadPlan(path string) (Plan, error) {
	file, err := config.ReadPlan(path)
	if err != nil {
		return Plan{}, err
	}
	if file.Population == "" || file.Grade == "" || len(file.Arms) == 0 {
		return Plan{}, fmt.Errorf("%s: a registration needs population, grade and an [[arm]]; assay population init writes one to start from", path)
	}
	if !slices.Contains([]manifest.Grade{manifest.Draft, manifest.Development, manifest.Admission}, file.Grade) {
		return Plan{}, fmt.Errorf("%s: %q is not a grade; write draft, development or admission", path, file.Grade)
	}
	plan := Plan{
		Population: file.Population, Grade: file.Grade, Primary: file.Primary, Trial: file.Trial, Presentation: file.Method.Presentation,
		Sample: int(file.Sample), SampleSeed: file.SampleSeed,
		Source: beside(path, file.Source), Exceptions: beside(path, file.Exceptions), Replay: file.Replay.Policy(),
		Method: scoring.Method{
			Vocabulary: scoring.DefaultVocabulary(), Attribution: file.Method.Attribution,
			RequireJudgment: file.Method.RequireJudgment, ShipsAsRolls: file.Method.ShipsAsRolls,
		},
	}
	maps.Copy(plan.Method.Vocabulary.Families, file.Families)
	for i, spec := range file.Arms {
		arm, err := replay.New(spec, filepath.Dir(path))
		if err != nil {
			return plan, fmt.Errorf("%s: [[arm]] %d: %w", path, i+1, err)
		}
		plan.Arms = append(plan.Arms, Arm{arm})
	}
	for _, combination := range file.Combinations {
		plan.Combinations = append(plan.Combinations, manifest.Combination(combination))
	}
	plan.Bars, err = file.Bars(path)
	return plan, err
}

// LoadPolicy reads a policy from a TOML file, such as the one that
// "assay population init" writes, and the roster that it names.
func LoadPolicy(path string) (Policy, error) {
	file, err := config.ReadPolicy(path)
	if err != nil {
		return Policy{}, err
	}
	if file.Name == "" || file.Grade == "" || file.Review.Roster == "" {
		return Policy{}, fmt.Errorf("%s: a policy needs name, grade and review.roster; assay population init writes one to start from", path)
	}
	roster, err := config.ReadRoster(beside(path, file.Review.Roster))
	if err != nil {
		return Policy{}, fmt.Errorf("%s: review.roster: %w", path, err)
	}
	ecosystems, err := config.NeededEcosystems(file.Ecosystems)
	if err != nil {
		return Policy{}, fmt.Errorf("%s: %w", path, err)
	}
	parties, err := file.Parties(beside(path, file.Owners))
	if err != nil {
		return Policy{}, fmt.Errorf("%s: %w", path, err)
	}
	return Policy{
		Name: file.Name, Grade: file.Grade, Roster: roster, Reviewers: int(file.Review.Reviewers),
		Evaluators: file.Evaluators, Keyholders: file.Keyholders, Ecosystems: ecosystems, Parties: parties,
		Draw: manifest.DrawPolicy{
			Seed: file.Draw.Seed, OrdinaryPerPositive: int(file.Draw.OrdinaryPerPositive), MaxFiles: int(file.Draw.MaxFiles),
			MaxLines: int(file.Draw.MaxLines), MaxPositivesPerRepository: int(file.Draw.MaxPositivesPerRepository),
		},
	}, nil
}

// beside resolves a path that a file gives relative to itself.
func beside(file, path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(file), path)
}
