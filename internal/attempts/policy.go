package attempts

import (
	"errors"
	"fmt"

	"github.com/assaybench/assay/manifest"
)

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
