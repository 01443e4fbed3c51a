package evaluate

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// Stored results are verified by working their controls out again, so
// what is in this file changes only with a new version of the rules.

const (
	controlRule = "control"
	smallDiff   = 20
)

var controls = []struct {
	name    manifest.Control
	answers func(shownCase) scoring.Observation
}{
	{manifest.EveryFunction, func(c shownCase) scoring.Observation { return flagging(c.functions()) }},
	{manifest.FirstLine, shownCase.firstLines},
	{manifest.RandomFunction, shownCase.randomFunction},
	{manifest.ShrinkingDiff, bySize(func(added, removed int) bool { return removed > added })},
	{manifest.SmallDiff, bySize(func(added, removed int) bool { return added+removed <= smallDiff })},
}

// A shownCase is a case as the run presents it.
type shownCase struct {
	*manifest.Case
	caseName
	fresh bool
}

type caseName struct {
	id   string
	role scoring.Role
}

func (c shownCase) functions() (sites []scoring.Site) {
	for _, change := range c.Changes {
		sites = append(sites, change.Functions...)
	}
	return sites
}

// flagging reports each site from the first line that is its own to its last.
func flagging(sites []scoring.Site) scoring.Observation {
	said := scoring.Observation{Completed: true}
	for _, site := range sites {
		line := site.StartLine
		for line < site.EndLine && !site.Contains(site.Path, line) {
			line++
		}
		said.Findings = append(said.Findings, scoring.Finding{Rule: controlRule, Path: site.Path, Line: line, EndLine: site.EndLine})
	}
	return said
}

func (c shownCase) firstLines() scoring.Observation {
	said := scoring.Observation{Completed: true}
	for _, change := range c.Changes {
		if c.fresh && !slices.ContainsFunc(c.Cuts, func(cut manifest.Cut) bool { return cut.Path == change.Path }) {
			continue
		}
		said.Findings = append(said.Findings, scoring.Finding{Rule: controlRule, Path: change.Path, Line: 1})
		if change.BasePath != "" {
			said.BaseFindings = append(said.BaseFindings, scoring.Finding{Rule: controlRule, Path: change.BasePath, Line: 1})
		}
	}
	return said
}

func (c shownCase) randomFunction() scoring.Observation {
	sites := c.functions()
	if len(sites) == 0 {
		return flagging(nil)
	}
	sum := sha256.Sum256([]byte(string(c.role) + " " + c.id))
	i := binary.BigEndian.Uint64(sum[:]) % uint64(len(sites))
	return flagging(sites[i : i+1])
}

func bySize(suspects func(added, removed int) bool) func(shownCase) scoring.Observation {
	return func(c shownCase) scoring.Observation {
		// A case made under rules 1 does not say how large its diff is.
		if len(c.Cuts) == 0 {
			return scoring.Observation{}
		}
		if !suspects(c.size()) {
			return flagging(nil)
		}
		return flagging(c.functions())
	}
}

func (c shownCase) size() (added, removed int) {
	if !c.fresh {
		return c.Added, c.Removed
	}
	for _, cut := range c.Cuts {
		for _, lines := range cut.Lines {
			added += lines.End - lines.Start + 1
		}
	}
	return added, 0
}

// controls returns the overall rates of each control in the scopes of a scorecard.
func (b *Baseline) controls(ctx context.Context, card scoring.Scorecard) (results []manifest.ControlResult, _ error) {
	err := b.Controls(ctx, []scoring.Scorecard{card}, func(name manifest.Control, scored scoring.Scorecard) {
		results = append(results, manifest.ControlResult{Name: name, Rates: scored.Overall})
	})
	return results, err
}

// Controls scores each control in the scopes of some scorecards of the registration, and lists no findings.
func (b *Baseline) Controls(ctx context.Context, cards []scoring.Scorecard, each func(manifest.Control, scoring.Scorecard)) error {
	method := scoring.Method{Attribution: b.Registration.Method.Attribution, Overall: true, ListBytes: 1}
	// With families of its own the vocabulary has no limit, so one finding may have them all.
	method.Vocabulary = scoring.Vocabulary{Families: map[scoring.Family][]scoring.CWE{}, Rules: map[string][]scoring.Family{}}
	for _, card := range cards {
		for _, score := range card.Scopes {
			method.Scopes = append(method.Scopes, score.Scope)
			method.Vocabulary.Families[score.Family] = nil
			method.Vocabulary.Rules[controlRule] = append(method.Vocabulary.Rules[controlRule], score.Family)
		}
	}
	if !b.hasControls() || len(method.Scopes) == 0 {
		return nil
	}
	method.Scopes = slices.Compact(slices.SortedFunc(slices.Values(method.Scopes), scoring.Scope.Compare))
	evidence, err := b.evidence(ctx, method.Scopes)
	if err != nil {
		return err
	}
	shown, err := b.shown(ctx, method.Scopes)
	if err != nil {
		return err
	}
	for _, control := range controls {
		evidence.Load = func(id string, role scoring.Role) []scoring.Observation {
			if _, lost := b.unavailable[id]; lost {
				return []scoring.Observation{{}}
			}
			return []scoring.Observation{control.answers(shown[caseName{id, role}])}
		}
		scored, err := scoring.Score(method, evidence)
		if err != nil {
			return err
		}
		each(control.name, scored)
	}
	return nil
}

// hasControls reports whether results have controls and an overall row, which rules 1 did not know.
func (b *Baseline) hasControls() bool { return b.Registration.Rules >= 2 }

func (b *Baseline) shown(ctx context.Context, scopes []scoring.Scope) (map[caseName]shownCase, error) {
	shown := map[caseName]shownCase{}
	for _, slot := range b.Slots(scopes) {
		c, err := b.Case(ctx, slot.Case)
		if err != nil {
			return nil, err
		}
		name := caseName{slot.ID, slot.Role}
		shown[name] = shownCase{c, name, b.Registration.Presentation == manifest.Fresh}
	}
	return shown, nil
}
