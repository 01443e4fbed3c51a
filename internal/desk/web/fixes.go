package web

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/opencontainers/go-digest"
	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/desk"
	"github.com/assaybench/assay/internal/highlight"
	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// Fixes is the queue of a population's candidates. It refuses a key whose reviews would not count.
func Fixes(ctx context.Context, opened *assay.Desk, name string, key ssh.Signer, goal desk.Goal) (Queue, error) {
	reviewer, err := opened.Reviewer(ctx, key.PublicKey())
	if err != nil {
		return Queue{}, err
	}
	list := func(ctx context.Context) (listing, error) {
		dossiers, err := opened.Dossiers(ctx)
		l := listing{progress: progressOf(goal.Progress(dossiers, reviewer))}
		for _, d := range dossiers {
			l.entries = append(l.entries, fix{d, opened, key, reviewer}.entry())
		}
		return l, err
	}
	_, err = list(ctx)
	return Queue{noun: "fix", subject: name, reviewer: reviewer, afterwards: "assay population freeze " + name, list: list}, err
}

type fix struct {
	assay.Dossier
	desk     *assay.Desk
	key      ssh.Signer
	reviewer manifest.Person
}

// entry gives the reviewer's own verdict only. Another's would sway it.
func (f fix) entry() entry {
	e := entry{ID: f.Digest.Encoded(), Title: f.Candidate.ID, Detail: headline(f.Candidate), show: f.show, sign: f.sign}
	switch own, done := desk.ReviewBy(f.Dossier, f.reviewer); {
	case f.Exclusion.Reason == manifest.Reserved:
		e.State = "reserved"
	case done && len(own.Fix.Labels) > 0:
		e.State = "confirmed"
	case done:
		e.State = "left-out"
	}
	return e
}

// headline makes do without a summary, which many advisories lack.
func headline(c manifest.Candidate) string {
	family, repository := "A fix", string(c.Repository)
	if len(c.Families) > 0 {
		family = string(c.Families[0])
	}
	return cmp.Or(desk.Summary(c), family+" in "+path.Base(repository))
}

type fixView struct {
	manifest.Candidate
	Digest    digest.Digest
	Summary   string
	Patch     []highlight.Code
	Sites     []siteView
	Stated    desk.Stated
	Advice    []manifest.Advice
	Questions [3]desk.Question
	// Form holds the answers so far, and Groups has one for each family with its sites.
	Form               url.Values
	Groups             []group
	FamilyChoices      []scoring.Family
	Ecosystems         []string
	Reserved, Reviewed bool
}

type siteView struct {
	manifest.ProposedSite
	Number string
	Code   highlight.Code
}

type group struct {
	Number int
	Family scoring.Family
	Ticked []string
}

func (f fix) show(_ context.Context, p *page, form url.Values) error {
	c, paint := f.Candidate, newPainter()
	own, reviewed := desk.ReviewBy(f.Dossier, f.reviewer)
	switch {
	case form != nil:
	case reviewed:
		form = formOfReview(c, own)
	default:
		form = formOfProposal(c)
	}
	view := &fixView{
		Candidate: c, Digest: f.Digest, Summary: headline(c), Patch: paint.Patch(c.Patch, nil), Questions: desk.Questions, Stated: desk.StatedIn(c),
		Form: form, FamilyChoices: desk.FamiliesFor(c), Reviewed: reviewed, Reserved: f.Exclusion.Reason == manifest.Reserved,
	}
	for _, ecosystem := range append(lang.Ecosystems(), desk.Unsettled) {
		view.Ecosystems = append(view.Ecosystems, string(ecosystem))
	}
	view.Advisories = slices.Clone(c.Advisories)
	for i, advisory := range view.Advisories {
		if advisory.Summary == view.Summary && advisory.Details != "" {
			view.Advisories[i].Summary = "" // it is the page's heading
		}
	}
	for i, site := range c.Sites {
		marks := highlight.MarksOf(view.Patch, site.Site.Path)
		source := paint.Excerpt(site.Site.Path, site.SourceLine, site.Source, marks)
		view.Sites = append(view.Sites, siteView{site, strconv.Itoa(i + 1), source})
	}
	var shown []string
	for _, d := range desk.AdviceOn(f.Dossier) {
		view.Advice, shown = append(view.Advice, f.Advice[d]), append(shown, d.String())
	}
	form.Set("advice", strings.Join(shown, " "))
	for i, choice := range append(choicesIn(form), desk.Choice{}) {
		view.Groups = append(view.Groups, group{i, scoring.Family(choice.Family), strings.Fields(choice.Sites)})
	}
	p.Fix = view
	return nil
}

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

func (f fix) sign(ctx context.Context, form url.Values) (string, error) {
	verdict, err := desk.ParseVerdict(f.Dossier, form.Get, choicesIn(form)...)
	if err != nil {
		return "", err
	}
	outcome := "confirmed"
	if len(verdict.Sites) == 0 {
		outcome = "left out"
	}
	return "Signed " + f.Candidate.ID + " as " + outcome + ".", f.desk.Review(ctx, f.key, verdict)
}
