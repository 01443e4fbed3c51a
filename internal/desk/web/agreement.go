package web

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/desk"
	"github.com/assaybench/assay/manifest"
)

// stateOf tells nothing of others' reviews until the reviewer has signed, since they would sway this one.
func stateOf(d assay.Dossier, reviewer manifest.Person) string {
	switch own, done := desk.ReviewBy(d, reviewer); {
	case d.Exclusion.Reason == manifest.Reserved:
		return "reserved"
	case !done:
		return ""
	case disputeOver(d, reviewer) != nil:
		return disputed
	case len(own.Fix.Labels) == 0:
		return "left-out"
	case len(d.Labels) == 0:
		return pending
	}
	return "confirmed"
}

type opinion struct{ Reviewer, Words string }

// disputeOver returns every review of a fix, the reviewer's own first, if theirs and another would give it different labels.
func disputeOver(d assay.Dossier, reviewer manifest.Person) []opinion {
	own, done := desk.ReviewBy(d, reviewer)
	differs := func(other manifest.Review) bool {
		return other.Fix != nil && len(other.Fix.Labels)+len(own.Fix.Labels) > 0 && !reflect.DeepEqual(other.Fix.Labels, own.Fix.Labels)
	}
	if !done || !slices.ContainsFunc(d.Reviews, differs) {
		return nil
	}
	opinions := []opinion{{"You", inWords(own)}}
	for _, review := range d.Reviews {
		if review.Fix != nil && review.Reviewer != own.Reviewer {
			opinions = append(opinions, opinion{review.Reviewer.Principal, inWords(review)})
		}
	}
	return opinions
}

// inWords puts the review of a fix on one line.
func inWords(review manifest.Review) string {
	fix := review.Fix
	parts := []string{fmt.Sprintf("%s, %s, %s", fix.ParentHasDefect, fix.FixRemovesIt, fix.Reachable)}
	if fix.Confirms() {
		parts = append(parts, "through "+fix.EntryPoint)
	}
	if fix.Confirms() && len(fix.Labels) == 0 {
		parts = append(parts, "ecosystem "+desk.Unsettled)
	}
	for _, label := range fix.Labels {
		var sites []string
		for _, site := range label.Sites {
			sites = append(sites, fmt.Sprintf("%s (line %d)", site.Function, site.StartLine))
		}
		parts = append(parts, fmt.Sprintf("%s in %s", label.Scope, strings.Join(sites, ", ")))
	}
	if review.Note != "" {
		parts = append(parts, "“"+review.Note+"”")
	}
	return strings.Join(parts, " · ")
}
