package web

import (
	"cmp"
	"context"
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
func Fixes(ctx context.Context, opened *assay.Desk, brief desk.Brief, seat Seat) (Queue, error) {
	if brief.Closed != nil {
		return Queue{}, brief.Closed
	}
	reviewer, err := opened.Reviewer(ctx, seat.Key.PublicKey())
	if err != nil {
		return Queue{}, err
	}
	q, err := queueOf("fix", brief, reviewer, seat)
	if err != nil {
		return q, err
	}
	q.list = (&candidates{q, opened, brief, seat.Key}).list
	_, err = q.read(ctx)
	return q, err
}

type candidates struct {
	queue Queue
	desk  *assay.Desk
	brief desk.Brief
	key   ssh.Signer
}

func (c *candidates) list(ctx context.Context) (listing, error) {
	freeze, err := c.brief.Freeze(ctx)
	if err != nil {
		return listing{}, err
	}
	dossiers, err := c.desk.Dossiers(ctx)
	l := listing{progress: progressOf(c.brief.Goal.Progress(dossiers, c.queue.reviewer)), notice: staleNotice(c.brief, freeze)}
	for _, d := range dossiers {
		l.entries = append(l.entries, fix{c, d, freeze}.entry())
	}
	return l, err
}

func staleNotice(brief desk.Brief, freeze desk.Freeze) string {
	if !freeze.Stale || brief.Closed != nil {
		return ""
	}
	return "The freeze of " + brief.Name + " is stale: the population has changed since. Its custodian must make it again, with: assay population freeze " + brief.Name
}

type fix struct {
	*candidates
	assay.Dossier
	freeze desk.Freeze
}

func (f fix) entry() entry {
	c := f.Candidate
	e := entry{
		ID: f.Digest.Encoded(), Title: c.ID, Details: []string{headline(c)}, State: stateOf(f.Dossier, f.queue.reviewer),
		name: c.ID, answers: formOfProposal(c), show: f.show, sign: f.sign,
		code: func(context.Context) (place, error) { return f.parent(), nil },
	}
	if own, done := desk.ReviewBy(f.Dossier, f.queue.reviewer); done {
		e.answers, e.signed = formOfReview(c, own), inWords(own)
	}
	return e
}

func (f fix) parent() place {
	return place{f.Candidate.Repository, manifest.Tree{Commit: f.Candidate.Parent}}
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
	Patch     []changedFile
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
	// Dispute is empty unless the reviewer has signed, and someone disagrees.
	Dispute []opinion
	// Frozen says that signing would make a current freeze stale.
	Frozen bool
}

type siteView struct {
	manifest.ProposedSite
	Number string
	Code   highlight.Code
	Spot   spot
}

type group struct {
	Number int
	Family scoring.Family
	Ticked []string
}

func (f fix) show(ctx context.Context, p *page, form url.Values) error {
	c, colour := f.Candidate, newColourer(ctx, f.queue.library, f.parent())
	_, reviewed := desk.ReviewBy(f.Dossier, f.queue.reviewer)
	view := &fixView{
		Candidate: c, Digest: f.Digest, Summary: headline(c), Patch: colour.patch(c.Patch, before), Questions: desk.Questions, Stated: desk.StatedIn(c),
		Form: form, FamilyChoices: desk.FamiliesFor(c), Reviewed: reviewed, Reserved: f.Exclusion.Reason == manifest.Reserved,
		Dispute: disputeOver(f.Dossier, f.queue.reviewer), Frozen: f.freeze.Made && !f.freeze.Stale,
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
	var changes []highlight.Code
	for _, file := range view.Patch {
		changes = append(changes, file.Code)
	}
	for i, site := range c.Sites {
		source := colour.excerpt(site.Site.Path, site.SourceLine, site.Source, highlight.MarksOf(changes, site.Site.Path))
		view.Sites = append(view.Sites, siteView{site, strconv.Itoa(i + 1), source, spot{site.Site.Path, site.Site.StartLine}})
	}
	var shown []string
	for _, d := range desk.AdviceOn(f.Dossier) {
		view.Advice, shown = append(view.Advice, f.Advice[d]), append(shown, d.String())
	}
	form.Set(adviceField, strings.Join(shown, " "))
	for i, choice := range append(choicesIn(form), desk.Choice{}) {
		view.Groups = append(view.Groups, group{i, scoring.Family(choice.Family), strings.Fields(choice.Sites)})
	}
	p.Fix = view
	return colour.close()
}

func (f fix) sign(ctx context.Context, form url.Values) (string, error) {
	if wrong := faultsInFix(f.Candidate, form); wrong != nil {
		return "", wrong
	}
	verdict, err := desk.ParseVerdict(f.Dossier, form.Get, choicesIn(form)...)
	if err != nil {
		return "", err
	}
	if len(verdict.Sites) == 0 && verdict.Note == "" { // a verdict is read from more spellings than the form offers
		return "", faults{{"note", unexplained}}
	}
	if err := f.desk.Review(ctx, f.key, verdict); err != nil {
		return "", err
	}
	done := "Signed " + f.Candidate.ID + " as confirmed."
	if len(verdict.Sites) == 0 {
		done = "Signed " + f.Candidate.ID + " as left out."
	}
	return done + f.aftermath(ctx), nil
}

// aftermath says what a review just signed did beyond itself. If that cannot be read, the next page gives the error.
func (f fix) aftermath(ctx context.Context) (words string) {
	dossiers, _ := f.desk.Dossiers(ctx)
	if now, err := desk.Find(dossiers, f.Candidate.ID); err == nil && disputeOver(now, f.queue.reviewer) != nil {
		words += " Another reviewer disagrees, so a freeze would leave it out."
	}
	if now, _ := f.brief.Freeze(ctx); now.Stale && !f.freeze.Stale {
		words += " That made the freeze stale."
	}
	return words
}
