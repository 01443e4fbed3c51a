package acceptance_test

import (
	"path"
	"slices"
	"testing"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

func TestWhatWasSourcedAndReviewedUnderRules1CanStillBeFrozen(t *testing.T) {
	const mirrored = "hollyhock"
	r := underRules1(t)
	before := r.population("first").Frozen
	wantEqual(t, "the manifest, frozen again", must(r.Freeze(r.ctx, "first")).Digest, before.Digest)

	// With a push dropped, no stored answer serves, and its repository is drawn by today's code.
	desk, _ := r.desk("first")
	pushes := must(desk.Draw(r.ctx)).Ordinary
	dropped := pushes[slices.IndexFunc(pushes, func(o manifest.Ordinary) bool { return path.Base(string(o.Repository)) == mirrored })]
	check(desk.Drop(r.ctx, reviewer, dropped, "it holds a defect"))
	after := must(r.Freeze(r.ctx, "first"))
	wantEqual(t, "positives", after.Manifest.Counts.Positives, before.Manifest.Counts.Positives)
	wantEqual(t, "the push is drawn", slices.ContainsFunc(must(desk.Draw(r.ctx)).Ordinary, func(o manifest.Ordinary) bool { return o.ID() == dropped.ID() }), false)

	r.approve("first", manifest.TopicManifest)
	result := r.admit(planUnderRules1())
	wantEqual(t, "failures", len(result.Primary().Work.Failures), 0)
	wantEqual(t, "results recomputed", must(r.owner.Verify(r.ctx, nil)).Results, 1)
}

func TestSpellingOutTheDefaultEcosystemsChangesNoDigest(t *testing.T) {
	r, p := developed(), development("dev")
	before := r.population("dev").Frozen.Digest
	p.Ecosystems = []scoring.Ecosystem{scoring.Python, "npm"}
	must(r.Source(r.ctx, p, producer, advisoriesOf(smallWorld())...))
	wantEqual(t, "manifest", must(r.Freeze(r.ctx, "dev")).Digest, before)
}
