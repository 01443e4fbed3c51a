package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// An incident is a number of failures or exclusions that share a reason.
type incident struct {
	kind, reason string
	count        int
	// cases is empty in a shareable report.
	cases []string
}

// merge joins the incidents that share a reason, and puts the commonest first. One with no count is a single one.
func merge(each []incident) []incident {
	var groups []incident
	places := map[[2]string]int{}
	for _, one := range each {
		key := [2]string{one.kind, one.reason}
		place, seen := places[key]
		if !seen {
			place, places[key] = len(groups), len(groups)
			groups = append(groups, incident{kind: one.kind, reason: one.reason})
		}
		groups[place].count += max(one.count, 1)
		groups[place].cases = append(groups[place].cases, one.cases...)
	}
	slices.SortStableFunc(groups, func(a, b incident) int { return b.count - a.count })
	return groups
}

// mostExplained is as many reasons as are worth reading one by one at the end of a run.
const mostExplained = 4

var unanalysed = regexp.MustCompile(`^it could not analyse .+?: `)

// acrossFiles joins failures that differ only in the file at fault, if there are many.
func acrossFiles(groups []incident) []incident {
	if len(groups) <= mostExplained {
		return groups
	}
	for i := range groups {
		groups[i].reason = unanalysed.ReplaceAllString(groups[i].reason, "it could not analyse a changed file: ")
	}
	return merge(groups)
}

// withoutRepeats joins the retries whose reason was already given for a failure.
func withoutRepeats(retries, failures []incident) []incident {
	given := map[string]bool{}
	for _, failure := range failures {
		given[failure.reason] = true
	}
	for i, retry := range retries {
		if given[retry.reason] {
			retries[i].reason = "for the same reasons as the failures"
		}
	}
	return merge(retries)
}

func counted[K ~string](counts []TermCount, meanings map[K]string) []incident {
	var groups []incident
	for _, t := range counts {
		groups = append(groups, incident{kind: t.Kind.String(), reason: cmp.Or(meaning(meanings, t.Kind), withheld), count: t.Count})
	}
	return groups
}

func (r Report) failures(arm int) []incident {
	if r.private == nil {
		return counted(r.summary.Arms[arm].Work.Failed, stateMeanings)
	}
	var each []incident
	for _, f := range r.private.Record.Arms[arm].Work.Failures {
		name := shortID(f.ID) + " " + string(f.Role)
		if r.summary.Arms[arm].Rolls > 1 {
			name += fmt.Sprintf(" roll %d", f.Roll)
		}
		each = append(each, incident{kind: string(f.State), reason: cmp.Or(clip(f.Reason), stateMeanings[f.State]), cases: []string{name}})
	}
	return merge(each)
}

func (r Report) retries(arm int) []incident {
	if r.private == nil {
		return counted(r.summary.Arms[arm].Work.Retried, stateMeanings)
	}
	var each []incident
	for _, a := range r.private.Receipt.Efforts[r.private.Record.Arms[arm].Name].Retried {
		each = append(each, incident{kind: string(a.State), reason: cmp.Or(clip(a.Reason), stateMeanings[a.State])})
	}
	return merge(each)
}

func (r Report) exclusions() []incident {
	if r.private == nil {
		return counted(r.summary.Funnel.Excluded, reasonMeanings)
	}
	var each []incident
	for _, e := range r.private.Population.Excluded {
		reason := cmp.Or(clip(e.Detail), reasonMeanings[e.Reason])
		if countOf(r.summary.Funnel.Excluded, e.Reason) > mostExplained {
			reason = cmp.Or(reasonMeanings[e.Reason], reason)
		}
		each = append(each, incident{kind: string(e.Reason), reason: reason, cases: []string{shortID(e.ID)}})
	}
	return merge(each)
}

// shortID abbreviates the commit in the ID of a push, as git does.
func shortID(id string) string {
	const abbreviated = 12
	if at := strings.LastIndexByte(id, '@'); at >= 0 && len(id)-at > 40 && strings.Trim(id[at+1:], "0123456789abcdef") == "" {
		return id[:at+1+abbreviated]
	}
	return clip(id)
}
