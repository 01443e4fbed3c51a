package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/outcomes"
	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// answers say in sentences what the result shows: of its gates, in each language, by family, and against the controls.
func (r Report) answers() (blocks []block) {
	if len(r.summary.Scopes) == 0 {
		return []block{answer{notMeasured + ":", "no detector has a scope among these cases."}}
	}
	all := []answer{r.gatesAnswer()}
	for _, k := range r.summary.ByEcosystem {
		all = append(all, r.languageAnswer(k))
	}
	for _, a := range append(all, r.familiesAnswer(), r.controlsAnswer()) {
		if a.Headline != "" {
			blocks = append(blocks, a)
		}
	}
	return blocks
}

func (r Report) gatesAnswer() answer {
	var sentences []string
	for _, conclusion := range []struct {
		status manifest.Status
		format string
	}{
		{manifest.Go, "%s qualifies in %s."},
		{manifest.GatesMet, "%s meets its thresholds in %s, on evidence that cannot qualify it."},
		{manifest.NoGo, "%s misses its thresholds in %s."},
		{manifest.Insufficient, "The cases are too few to judge %s in %s."},
	} {
		var scopes []string
		for _, s := range r.summary.Arms[0].Scores {
			if r.status(s) == string(conclusion.status) {
				scopes = append(scopes, r.scope(s.Scope).String())
			}
		}
		if len(scopes) > 0 {
			sentences = append(sentences, fmt.Sprintf(conclusion.format, r.nameOf(ownArm(0)), series(scopes)))
		}
	}
	if len(sentences) == 0 {
		return answer{}
	}
	return answer{sentences[0], strings.Join(sentences[1:], " ")}
}

func (r Report) languageAnswer(k Ranking) answer {
	in, detectors := "In "+r.language(k.Scopes[0]), k.detectors()
	own := detectors[max(slices.IndexFunc(detectors, func(p Place) bool { return p.Beside == nil }), 0)]
	switch race := k.Race; {
	case race != nil && (own.Contender == race.First.Contender || own.Contender == race.Rival.Contender):
		return r.raceAnswer(in, *race)
	case race != nil && race.First.is(outcomes.Published):
		return r.outsiderAnswer(in, own, *race)
	case race != nil:
		a := r.raceAnswer(in, *race)
		a.Detail += " " + r.record(own, "")
		return a
	case !slices.ContainsFunc(detectors, func(p Place) bool { return p.Recall.Measured() }):
		return answer{in + ", recall is " + notMeasured + ".", "No detector completed a vulnerable case."}
	case own.Recall.CountsOnly():
		return answer{in + ", the cases are too few to tell.", r.records(detectors)}
	}
	return r.soleAnswer(in, detectors)
}

func (r Report) raceAnswer(in string, race Race) answer {
	first, rival := r.titleOf(race.First.Contender), r.titleOf(race.Rival.Contender)
	subject := first
	if race.Clear {
		subject = "It"
	}
	a := answer{Detail: fmt.Sprintf("%s %s and %s. Against %s, it %s and %s.", subject, findsText(race.First.Recall), flagsText(race.First.FalseAlarms, scoredFamilies), rival,
		race.Hits.sentence("vulnerability", "finds"), race.Alarms.sentence("false alarm", "raises"))}
	switch {
	case race.Clear:
		a.Headline = fmt.Sprintf("%s, %s leads.", in, first)
	case race.First.Recall.Bounds().High+race.Rival.Recall.Bounds().High == 0:
		a.Headline = fmt.Sprintf("%s, neither %s nor %s finds anything.", in, first, rival)
	case race.Open && race.won():
		a.Headline = fmt.Sprintf("%s, too many cases did not complete to tell %s from %s.", in, first, rival)
	case race.traded() && race.Hits.higher():
		a.Headline = fmt.Sprintf("%s, %s finds more, and %s is quieter.", in, first, rival)
	case race.traded():
		a.Headline = fmt.Sprintf("%s, %s is quieter, and %s finds more.", in, first, rival)
	case race.won() && race.Hits.More < race.Hits.Fewer:
		a.Headline = fmt.Sprintf("%s, %s is quieter, and %s may find more.", in, first, rival)
	case race.won() && race.Alarms.Compared < fewestCompared:
		a.Headline = fmt.Sprintf("%s, %s finds more than %s, and false alarms could not be compared.", in, first, rival)
	default:
		a.Headline = fmt.Sprintf("%s, the cases are too few to say whether %s or %s is better.", in, first, rival)
	}
	return a
}

// outsiderAnswer opens on the reader's own detector, where the race for first place is among others.
func (r Report) outsiderAnswer(in string, own Place, race Race) answer {
	first, others := r.titleOf(race.First.Contender), r.raceAnswer("Of the others", race).Headline
	a := answer{in + ", " + r.record(own, scoredFamilies), others}
	lead := race.First.Beside
	if lead == nil || own.NoRule || !hasRate(own.Recall) || own.Recall.Unknown+own.FalseAlarms.Unknown > 0 {
		return a
	}
	a.Detail = fmt.Sprintf("Against it, %s %s and %s. %s", first, lead.Hits.sentence("vulnerability", "finds"), lead.Alarms.sentence("false alarm", "raises"), others)
	if lead.wonOutright() {
		a.Headline = fmt.Sprintf("%s, %s trails %s.", in, r.titleOf(own.Contender), first)
		a.Detail = fmt.Sprintf("It %s and %s. %s", findsText(own.Recall), flagsText(own.FalseAlarms, scoredFamilies), a.Detail)
	}
	return a
}

// soleAnswer is for a language in which at most one detector has a rate to compare.
func (r Report) soleAnswer(in string, detectors []Place) answer {
	i := slices.IndexFunc(detectors, func(p Place) bool { return hasRate(p.Recall) && !p.NoRule })
	if i < 0 {
		return answer{in + ", nothing was found.", r.records(detectors)}
	}
	p := detectors[i]
	a := answer{
		fmt.Sprintf("%s, %s %s.", in, r.titleOf(p.Contender), findsText(p.Recall)),
		fmt.Sprintf("On more such cases that would likely be %s. It %s.", spanText(p.Recall.Interval(), "%"), flagsText(p.FalseAlarms, scoredFamilies)),
	}
	for _, other := range slices.Delete(detectors, i, i+1) {
		a.Detail += " " + r.record(other, "")
	}
	return a
}

// scoredFamilies follows the first false alarms that an answer gives.
const scoredFamilies = " in scored families"

func (r Report) records(places []Place) string {
	sentences, families := []string{}, scoredFamilies
	for _, p := range places {
		if sentences = append(sentences, r.record(p, families)); !p.NoRule && p.FalseAlarms.Measured() {
			families = ""
		}
	}
	return strings.Join(sentences, " ")
}

// record is a sentence with a detector's two rates.
func (r Report) record(p Place, families string) string {
	if p.NoRule {
		return r.titleOf(p.Contender) + " has no rule for these kinds of defect."
	}
	return fmt.Sprintf("%s %s and %s.", r.titleOf(p.Contender), findsText(p.Recall), flagsText(p.FalseAlarms, families))
}

func findsText(recall scoring.Rate) string {
	defects := plain.Count(recall.Of, "known vulnerability")
	switch {
	case !recall.Measured():
		return "completed no vulnerable case"
	case recall.Rolls > 1 && recall.CountsOnly():
		return fmt.Sprintf("hits in %s on %s", countsText(recall), defects)
	case recall.Rolls > 1:
		return fmt.Sprintf("finds on average %s of %s", rateText(scoring.Recall, recall), defects)
	case recall.CountsOnly():
		return fmt.Sprintf("finds %s of %s", countSpan(recall, " to "), defects)
	}
	return fmt.Sprintf("finds %s of %s (%s)", countSpan(recall, " to "), defects, rateText(scoring.Recall, recall))
}

func flagsText(alarms scoring.Rate, families string) string {
	switch {
	case !alarms.Measured():
		return "was not measured on ordinary commits"
	case alarms.CountsOnly():
		return "flags " + countsText(alarms) + " ordinary commits" + families
	}
	return "flags " + spanText(alarms.Bounds(), " in 100 ordinary commits") + families
}

// sentence says by how much the one detector differs, and how sure that is.
func (d Difference) sentence(noun, verb string) string {
	_, nouns, _ := strings.Cut(plain.Count(2, noun), " ")
	var amount string
	switch net := d.More - d.Fewer; {
	case d.Compared < fewestCompared:
		return "has too few cases to compare " + nouns
	case d.Rolled:
		amount = fmt.Sprintf("%s more often and %d less often", plain.Count(d.More, noun), d.Fewer)
	case net > 0:
		amount = plain.Count(net, "more "+noun)
	case net < 0:
		amount = plain.Count(-net, "fewer "+noun)
	default:
		return fmt.Sprintf("%s as many %s", verb, nouns)
	}
	if d.P < significance {
		return fmt.Sprintf("%s %s (beyond chance, %s)", verb, amount, pText(d.P))
	}
	return fmt.Sprintf("%s %s (may be chance, %s)", verb, amount, pText(d.P))
}

func pText(p float64) string {
	if p < 0.001 {
		return "p < 0.001"
	}
	return fmt.Sprintf("p = %.2g", p)
}

// familiesAnswer names the scopes in which one detector leads or, with no rival, does best.
func (r Report) familiesAnswer() answer {
	const mostLeads = 4
	scopes := r.summary.ByScope
	if len(scopes) <= len(r.summary.ByEcosystem) {
		return answer{}
	}
	if !slices.ContainsFunc(scopes, func(k Ranking) bool { return len(k.detectors()) > 1 }) {
		return r.strengthsAnswer()
	}
	leads := slices.DeleteFunc(slices.Clone(scopes), func(k Ranking) bool { return k.Race == nil || !k.Race.Clear })
	if len(leads) == 0 {
		return answer{"No detector clearly leads in any one kind of defect.", "Each has too few cases, too close a result, or one detector alone with a rule for it."}
	}
	slices.SortStableFunc(leads, func(a, b Ranking) int {
		return cmp.Compare(math.Abs(b.Race.Hits.Share), math.Abs(a.Race.Hits.Share))
	})
	a := answer{fmt.Sprintf("By kind of defect, one detector clearly leads in %d of %d.", len(leads), len(scopes)), ""}
	a.Detail = joinEach(leads[:min(len(leads), mostLeads)], " ", func(k Ranking) string {
		gain := k.Race.Hits.sentence("vulnerability", "finds")
		if !k.Race.Hits.higher() {
			gain = k.Race.Alarms.sentence("false alarm", "raises")
		}
		return fmt.Sprintf("In %s, %s %s than %s.", r.scope(k.Scopes[0]), r.titleOf(k.Race.First.Contender), gain, r.titleOf(k.Race.Rival.Contender))
	})
	return a
}

func (r Report) strengthsAnswer() answer {
	var best *Ranking
	var unruled, few int
	for i, k := range r.summary.ByScope {
		switch p := k.detectors()[0]; {
		case p.NoRule:
			unruled++
		case !hasRate(p.Recall):
			few++
		case p.Recall.Count > 0 && (best == nil || p.Recall.Interval().Low > best.detectors()[0].Recall.Interval().Low):
			best = &r.summary.ByScope[i]
		}
	}
	if best == nil {
		return answer{}
	}
	p := best.detectors()[0]
	a := answer{fmt.Sprintf("The best showing is in %s.", r.scope(best.Scopes[0])), r.record(p, " in that family")}
	if unruled > 0 {
		a.Detail += fmt.Sprintf(" There is no rule for %s.", plain.Count(unruled, "other kind"))
	}
	if few > 0 {
		a.Detail += fmt.Sprintf(" The cases are too few for a rate in %s.", plain.Count(few, "other kind"))
	}
	return a
}

// controlsAnswer names the arms that beat the controls. One that does not has a caution.
func (r Report) controlsAnswer() answer {
	var names []string
	detail := "Controls know nothing of security: they flag every commit, or go by its size."
	for i, arm := range r.summary.Arms {
		if arm.contest().Lead != leadClear {
			continue
		}
		if names = append(names, r.nameOf(ownArm(i))); len(r.summary.Arms) == 1 {
			detail += " Overall " + arm.contestFigures() + "."
		}
	}
	switch len(names) {
	case 0:
		return answer{}
	case 1:
		return answer{names[0] + " beats the controls.", detail}
	}
	return answer{series(names) + " beat the controls.", detail}
}

func series(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}
