package assay

import (
	"cmp"
	"context"
	"fmt"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// presentation returns how a plan's changes are shown, where its cases allow either way.
func (plan Plan) presentation() (manifest.Presentation, error) {
	attribution := plan.Method.Attribution
	needsRealBase := attribution == scoring.OnChangedLine || attribution == scoring.NewSinceBase
	switch plan.Presentation {
	case "":
		if needsRealBase {
			return manifest.Undone, nil
		}
		return manifest.Fresh, nil
	case manifest.Fresh:
		if needsRealBase {
			return "", fmt.Errorf("the attribution %s means nothing under the fresh presentation, where all of a changed function is new; leave out one of the two", attribution)
		}
	case manifest.Undone:
	default:
		return "", fmt.Errorf("the presentation %q is neither fresh nor undone", plan.Presentation)
	}
	return plan.Presentation, nil
}

func (p *pinned) pinPresentation(plan Plan) error {
	presentation, err := plan.presentation()
	switch {
	case err != nil:
		return err
	case p.onlyUndone && plan.Presentation == manifest.Fresh:
		return fmt.Errorf("%s was begun by an earlier release, so its cases can only be presented undone; leave out the presentation, or build the population anew",
			cmp.Or(p.collection, "this draft"))
	case p.onlyUndone:
		presentation = manifest.Undone
	}
	if p.registration.Rules != 0 {
		p.registration.Presentation = presentation
	}
	return nil
}

// lacksFreshBases reports whether a draft was made under rules 1. Either all its cases have one, or none.
func (e *Engine) lacksFreshBases(ctx context.Context, draft manifest.Population) (bool, error) {
	if len(draft.Positives) == 0 {
		return false, nil
	}
	c, err := store.Get(ctx, e.store, draft.Positives[0].Vulnerable)
	return len(c.Cuts) == 0, err
}
