package acceptance_test

import (
	"strings"
	"testing"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/demo"
	"github.com/assaybench/assay/internal/synth"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

func TestAnArmThatReadsOnlyGoEarnsItsGOOnAGoAndJavaPopulation(t *testing.T) {
	full(t)
	inGo, inJava := scoring.Scope{Family: synth.PathTraversal, Ecosystem: scoring.Go}, scoring.Scope{Family: synth.SQLInjection, Ecosystem: scoring.Java}
	world := generate("compiled", synth.ScopePlan{Scope: inGo, Fixes: 4, Blatant: 4}, synth.ScopePlan{Scope: inJava, Fixes: 36})()
	r, p := empty(), policy("first")
	p.Ecosystems = []scoring.Ecosystem{"Maven", scoring.Go}
	r.review(p, world)
	counts := must(r.Freeze(r.ctx, "first")).Manifest.Counts
	wantEqual(t, "shortfalls", len(counts.Shortfalls()), 0)
	wantEqual(t, "Java pushes", counts.Ordinary[scoring.Java], 720)
	r.approve("first", manifest.TopicManifest)

	plan := admission("first")
	plan.Arms = []assay.Arm{must(assay.NewArm("analyzer", "1", demo.Detector, assay.ArmOptions{Ecosystems: []scoring.Ecosystem{scoring.Go}}))}
	plan.Bars = []scoring.Bar{recallBar(inGo, "0.5")}
	result := r.admit(plan)
	wantEqual(t, "conclusion", statuses(result.Primary()), "path-traversal=GO[]")
	wantEqual(t, "cases run, all of them Go", result.Primary().Work.Completed, 4*22)
	r.approve("first", manifest.TopicRelease)
	wantEqual(t, "eligible scopes", len(r.result("first").Standing.Eligibility), 1)
	wantEqual(t, "results recomputed", must(r.owner.Verify(r.ctx, nil)).Results, 1)
	r.wantCaveats(t, nil)
}

func TestAPopulationNeedsEachEcosystemThatItsPolicyNames(t *testing.T) {
	r, p := empty(), development("dev")
	for words, ecosystems := range map[string][]scoring.Ecosystem{"two or more": {scoring.Go, "golang"}, `"cobol" is not one`: {scoring.Go, "cobol"}} {
		p.Ecosystems = ecosystems
		wantError(t, errorOf(r.Source(r.ctx, p, producer, smallWorld().AdvisoryDir)), nil, words)
	}
	p.Ecosystems = []scoring.Ecosystem{scoring.JavaScript, scoring.Java}
	r.review(p, smallWorld())
	shortfalls := must(r.Freeze(r.ctx, "dev")).Manifest.Counts.Shortfalls()
	wantEqual(t, "after too few positives and families", strings.Join(shortfalls[2:], "; "), "no java cases")
	p.Ecosystems = []scoring.Ecosystem{scoring.JavaScript, scoring.Go}
	wantError(t, errorOf(r.Source(r.ctx, p, producer, smallWorld().AdvisoryDir)), assay.ErrRefused, "policy")
}
