package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/manifest"
)

// population returns the digest by which a result's cases are known: that of the whole suite, if they are from one.
func (in Input) population() Digest {
	if suite := in.Registration.Suite; suite != nil {
		return digestOf(suite.Population)
	}
	return digestOf(in.Record.Population.Digest)
}

// addPopulation gives the digest that other commands take. That of a whole suite need not be in the store.
func (r Report) addPopulation(f *facts, label string) {
	f.digest(label, r.summary.Part)
	if r.summary.Population != r.summary.Part {
		f.digest("Whole suite", r.summary.Population)
	}
}

type suiteDocument struct {
	manifest.Suite
	// Part is the stored population that was run. It is the suite's if that ran whole.
	Part        Digest               `json:"part"`
	Unavailable []manifest.Exclusion `json:"unavailable"`
}

func (r Report) suiteDocument() *suiteDocument {
	if r.private == nil || r.private.Registration.Suite == nil {
		return nil
	}
	return &suiteDocument{*r.private.Registration.Suite, r.summary.Part, list(r.private.Population.Unavailable)}
}

// suiteFacts say which suite the cases are from, and who labelled them.
func (r Report) suiteFacts() (out facts) {
	suite := r.suiteDocument()
	if suite == nil {
		return nil
	}
	title := fmt.Sprintf("%s@%d", suite.Name, suite.Edition)
	if taken := r.summary.Funnel.Positives; taken < suite.Fixes {
		title += fmt.Sprintf(", %d of its %s", taken, plain.Count(suite.Fixes, "fix"))
	}
	if suite.Filter.NoModelLabels {
		title += ", without those that are model-labelled"
	}
	out.add("Suite", title)
	credit := func(what string, labelled func(manifest.SuiteSource) []string) {
		var shares []string
		for _, source := range suite.Sources {
			if n := len(labelled(source)); n > 0 {
				shares = append(shares, fmt.Sprintf("%s (%d)", clip(cmp.Or(source.ID, source.Credit)), n))
			}
		}
		if len(shares) > 0 {
			out.add(what, strings.Join(shares, ", "))
		}
	}
	credit("Families", func(s manifest.SuiteSource) []string { return s.Families })
	credit("Stated lines", func(s manifest.SuiteSource) []string { return s.Lines })
	return out
}
