package config

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"time"

	"github.com/assaybench/assay/internal/attempts"
	"github.com/assaybench/assay/internal/input/tomlfile"
	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// A PlanFile is a registration file as it is written.
type PlanFile struct {
	Population string         `toml:"population"`
	Grade      manifest.Grade `toml:"grade"`
	Sample     uint32         `toml:"sample"`
	SampleSeed string         `toml:"sample_seed"`
	Primary    string         `toml:"primary"`
	Source     string         `toml:"source"`
	Exceptions string         `toml:"exceptions"`
	Trial      string         `toml:"trial"`
	Method     struct {
		Attribution     scoring.Attribution   `toml:"attribution"`
		Presentation    manifest.Presentation `toml:"presentation"`
		RequireJudgment bool                  `toml:"require_judgment"`
		ShipsAsRolls    bool                  `toml:"ships_as_rolls"`
	} `toml:"method"`
	Families     map[scoring.Family][]scoring.CWE `toml:"families"`
	Replay       replayTable                      `toml:"replay"`
	Arms         []replay.Spec                    `toml:"arm"`
	Combinations []combinationTable               `toml:"combination"`
	Scopes       []scopeTable                     `toml:"scope"`
}

type combinationTable struct {
	Name string              `toml:"name"`
	Rule scoring.Combination `toml:"rule"`
	Of   []string            `toml:"of"`
}

type replayTable struct {
	Rolls            uint8   `toml:"rolls"`
	Attempts         uint8   `toml:"attempts"`
	Timeout          seconds `toml:"timeout"`
	Stall            seconds `toml:"stall"`
	MemoryMiB        uint32  `toml:"memory_mib"`
	OutputMiB        uint16  `toml:"output_mib"`
	RequireIsolation bool    `toml:"require_isolation"`
	CanaryEvery      uint32  `toml:"canary_every"`
	BudgetTime       seconds `toml:"budget_time"`
	BudgetCost       cost    `toml:"budget_cost"`
	RetentionDays    uint16  `toml:"retention_days"`
}

type scopeTable struct {
	Family          scoring.Family    `toml:"family"`
	Ecosystem       scoring.Ecosystem `toml:"ecosystem"`
	Recall          ratio             `toml:"recall"`
	FalseAlarms     ratio             `toml:"false_alarms"`
	Precision       ratio             `toml:"precision"`
	PairCorrectness ratio             `toml:"pair_correctness"`
	PointEstimate   []scoring.Measure `toml:"point_estimate"`
	MinPairs        uint32            `toml:"min_pairs"`
	MinPushes       uint32            `toml:"min_pushes"`
	MaxWidth        ratio             `toml:"max_width"`
}

// ReadPlan reads a registration file.
func ReadPlan(path string) (PlanFile, error) { return tomlfile.Read[PlanFile](path) }

// Bars returns the bar of each scope. path is for errors.
func (f PlanFile) Bars(path string) (bars []scoring.Bar, _ error) {
	for i, scope := range f.Scopes {
		bar, err := scope.bar()
		if err != nil {
			return nil, fmt.Errorf("%s: [[scope]] %d: %w", path, i+1, err)
		}
		bars = append(bars, bar)
	}
	return bars, nil
}

// Policy returns the table as a record holds it.
func (t replayTable) Policy() manifest.ReplayPolicy {
	return manifest.ReplayPolicy{
		Rolls: int(t.Rolls), Attempts: int(t.Attempts), TimeoutSeconds: t.Timeout.n, RequireIsolation: t.RequireIsolation,
		CanaryEvery: int(t.CanaryEvery), BudgetSeconds: t.BudgetTime.n, BudgetCost: t.BudgetCost.Cost, RetentionDays: int(t.RetentionDays),
		StallSeconds: t.Stall.n, MemoryMiB: int(t.MemoryMiB), OutputMiB: int(t.OutputMiB),
	}
}

// ReplayDefaults fills the zero fields of a replay policy.
func ReplayDefaults(policy manifest.ReplayPolicy) manifest.ReplayPolicy {
	defaults := attempts.DefaultPolicy()
	policy.Rolls = cmp.Or(policy.Rolls, defaults.Rolls)
	policy.Attempts = cmp.Or(policy.Attempts, defaults.Attempts)
	policy.TimeoutSeconds = cmp.Or(policy.TimeoutSeconds, defaults.TimeoutSeconds)
	policy.StallSeconds = cmp.Or(policy.StallSeconds, defaults.StallSeconds)
	policy.MemoryMiB = cmp.Or(policy.MemoryMiB, defaults.MemoryMiB)
	policy.OutputMiB = cmp.Or(policy.OutputMiB, defaults.OutputMiB)
	policy.CanaryEvery = cmp.Or(policy.CanaryEvery, defaults.CanaryEvery)
	policy.RetentionDays = cmp.Or(policy.RetentionDays, defaults.RetentionDays)
	return policy
}

func (t scopeTable) bar() (scoring.Bar, error) {
	bar := scoring.Bar{
		Scope:    scoring.Scope{Family: t.Family, Ecosystem: t.Ecosystem},
		MinPairs: int(t.MinPairs), MinPushes: int(t.MinPushes), MaxWidth: t.MaxWidth.Ratio,
	}
	thresholds := map[scoring.Measure]ratio{
		scoring.Recall: t.Recall, scoring.FalseAlarms: t.FalseAlarms, scoring.Precision: t.Precision, scoring.PairCorrectness: t.PairCorrectness,
	}
	for _, measure := range t.PointEstimate {
		if thresholds[measure].Den == 0 {
			return bar, fmt.Errorf("point_estimate names %q, which has no threshold here", measure)
		}
	}
	for _, measure := range scoring.Measures() {
		if threshold := thresholds[measure]; threshold.Den != 0 {
			bar.Gates = append(bar.Gates, scoring.Gate{Measure: measure, Threshold: threshold.Ratio, PointEstimate: slices.Contains(t.PointEstimate, measure)})
		}
	}
	return bar, bar.Validate()
}

// ratio reads the digits as written, so 0.9 is nine tenths and not the nearest float.
type ratio struct{ scoring.Ratio }

func (r *ratio) UnmarshalText(text []byte) (err error) {
	r.Ratio, err = scoring.ParseRatio(string(text))
	return err
}

type seconds struct{ n int }

func (s *seconds) UnmarshalText(text []byte) error {
	duration, err := time.ParseDuration(string(text))
	if err != nil || duration < 0 {
		return fmt.Errorf(`%q is not a length of time; write one like "90s" or "2h"`, text)
	}
	s.n = Seconds(duration)
	return nil
}

// Seconds rounds up, so that a short limit never becomes no limit.
func Seconds(duration time.Duration) int { return int((duration + time.Second - 1) / time.Second) }

type cost struct{ manifest.Cost }

func (c *cost) UnmarshalText(text []byte) (err error) {
	c.Cost, err = ParseCost(string(text))
	return err
}

// ParseCost reads an amount of currency such as "12.50".
func ParseCost(text string) (manifest.Cost, error) {
	if amount, ok := new(big.Rat).SetString(text); ok && amount.Sign() >= 0 {
		if amount.Mul(amount, big.NewRat(1e6, 1)); amount.IsInt() && amount.Num().IsInt64() {
			return manifest.Cost(amount.Num().Int64()), nil
		}
	}
	return 0, fmt.Errorf("%q is not a cost; write one like 12.50, with no currency sign", text)
}
