package web

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/assaybench/assay/internal/desk"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

func sitesField(group int) string { return fmt.Sprint("sites", group) }

// formOfProposal ticks a site only if it is the only one, so that choosing among several is the reviewer's act.
func formOfProposal(c manifest.Candidate) url.Values {
	form := url.Values{"ecosystem": {string(c.Ecosystem)}}
	for i, family := range c.Families {
		if form.Add("family", string(family)); len(c.Sites) == 1 {
			form.Add(sitesField(i), "1")
		}
	}
	return form
}

func formOfReview(c manifest.Candidate, review manifest.Review) url.Values {
	form := formOfProposal(c)
	if review.Fix.Confirms() {
		form = url.Values{"ecosystem": {desk.Unsettled}}
	}
	for i, answer := range []manifest.Answer{review.Fix.ParentHasDefect, review.Fix.FixRemovesIt, review.Fix.Reachable} {
		form.Set(desk.Questions[i].Field, string(answer))
	}
	form.Set("entry_point", review.Fix.EntryPoint)
	form.Set("note", review.Note)
	for i, label := range review.Fix.Labels {
		form.Set("ecosystem", string(label.Scope.Ecosystem))
		form.Add("family", string(label.Scope.Family))
		for n, proposed := range c.Sites {
			if slices.ContainsFunc(label.Sites, func(site scoring.Site) bool {
				return site.Path == proposed.Site.Path && site.Function == proposed.Site.Function && site.StartLine == proposed.Site.StartLine
			}) {
				form.Add(sitesField(i), strconv.Itoa(n+1))
			}
		}
	}
	return form
}

// choicesIn leaves out only a group with neither a family nor a site, so that half a choice is reported.
func choicesIn(form url.Values) (choices []desk.Choice) {
	for i, family := range form["family"] {
		if choice := (desk.Choice{Family: family, Sites: strings.Join(form[sitesField(i)], " ")}); choice != (desk.Choice{}) {
			choices = append(choices, choice)
		}
	}
	return choices
}

const unexplained = "Say in the note why the fix is left out."

// faultsInFix finds all that a reviewer has left undone. The engine still has the last word.
func faultsInFix(c manifest.Candidate, form url.Values) (wrong faults) {
	rejects := false
	for _, question := range desk.Questions {
		answer := manifest.Answer(form.Get(question.Field))
		wrong.addIf(answer == "", question.Field, "Answer “"+question.Text+"”")
		rejects = rejects || answer == manifest.No || answer == manifest.Unsure
	}
	ecosystem := form.Get("ecosystem")
	if !rejects {
		wrong.addIf(form.Get("entry_point") == "", "entry", "Name the entry point: type it, or pick its line in the repository.")
		wrong.addIf(ecosystem == "", "ecosystem", "Choose the ecosystem.")
	}
	if rejects || ecosystem == desk.Unsettled {
		wrong.addIf(form.Get("note") == "", "note", unexplained)
		return wrong
	}
	choices := choicesIn(form)
	wrong.addIf(len(choices) == 0, "family0", "Choose a family, and tick the sites that hold the defect.")
	for i, choice := range choices {
		field := fmt.Sprint("family", i)
		wrong.addIf(choice.Family == "", field, "Choose a family for the ticked sites, or untick them.")
		wrong.addIf(choice.Sites == "", field, "Tick the sites that hold the "+choice.Family+", or set that family to none.")
		for n, site := range c.Sites {
			ticked := slices.Contains(strings.Fields(choice.Sites), strconv.Itoa(n+1))
			wrong.addIf(ticked && ecosystem != "" && ecosystem != string(site.Ecosystem), "ecosystem",
				fmt.Sprintf("Site %d is %s code, but the ecosystem is set to %s.", n+1, site.Ecosystem, ecosystem))
		}
	}
	return wrong
}
