package report

import (
	"math"
	"slices"

	"github.com/assaybench/assay/internal/outcomes"
	"github.com/assaybench/assay/manifest"
)

func (r Report) verdict() []block {
	blocks := slices.Concat(r.answers(), r.warnings(), r.chart(), r.grids(math.MaxInt), r.publishedRecord())
	if r.isGated() {
		blocks = append(blocks, paragraph("GO is given only to the first detector of a real admission, one scope at a time. "+
			"The most that other evidence can show is gates-met, which qualifies nothing."))
	}
	if r.summary.Grade == termOf(manifest.Admission) {
		var eligible facts
		for _, s := range r.summary.Arms[0].Scores {
			eligible.add(r.scope(s.Scope).String(), r.eligibility(s))
		}
		blocks = append(blocks, heading("Eligibility of "+r.armName(0)), eligible)
	}
	var words facts
	for _, word := range wordsUsed {
		words.add(word[0], word[1])
	}
	return append(append(blocks, r.earlierAttempts()...), fold{"The words of this report", []block{words}})
}

// publishedRecord says what each published preset ran, and how to run it again.
func (r Report) publishedRecord() []block {
	var published facts
	for i, preset := range r.names.presets {
		// One that has no column of its own was repeated by the run, so its name would give away an unnamed arm's.
		if r.private == nil && !slices.ContainsFunc(r.summary.ByEcosystem, func(k Ranking) bool {
			_, placed := k.place(Contender{Kind: termOf(outcomes.Published), Index: i})
			return placed
		}) {
			continue
		}
		published = append(published, fact{preset.name, text(preset.version+"; "+preset.rules, preset.command)})
	}
	switch {
	case len(published) > 0:
		return []block{heading("Published with Assay, on the same cases. One that this run repeats to the case is shown once."), published}
	case r.suiteDocument() != nil:
		return []block{paragraph("No published detector ran on these cases by this method.")}
	}
	return nil
}
