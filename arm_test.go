package assay_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/manifest"
)

func TestAnArmThatCannotWorkIsRefusedWhenItIsMade(t *testing.T) {
	refusal := func(_ assay.Arm, err error) error { return err }
	var detector assay.DetectorFunc
	for want, err := range map[string]error{
		"the presets are bandit, ":  refusal(assay.Preset("pylint")),
		"or a command":              refusal(assay.Command()),
		"neither an arm file":       refusal(assay.LoadArm("no-such.toml")),
		"a name, a version":         refusal(assay.NewArm("mine", "", detector, assay.ArmOptions{})),
		"is not a date":             refusal(assay.NewArm("mine", "1", detector, assay.ArmOptions{Model: &manifest.Model{TrainingCutoff: "June"}})),
		"the fixture has no Python": refusal(assay.NewArm("mine", "1", detector, assay.ArmOptions{Canary: fstest.MapFS{"notes.txt": {}}})),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
