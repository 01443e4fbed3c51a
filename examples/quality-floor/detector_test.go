package floor

import (
	"testing"

	"github.com/assaybench/assay/scoring/scoringtest"
)

func TestQualityFloor(t *testing.T) {
	scoringtest.Run(t, scoringtest.Dir("testdata"), Detect, scoringtest.MinRecall(0.75))
}
