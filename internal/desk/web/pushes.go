package web

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/desk"
	"github.com/assaybench/assay/internal/desk/unsigned"
	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/manifest"
)

// Pushes is the queue of the ordinary pushes that a freeze would now draw. Only dropping
// one is signed. That one was read is kept with the reviewer's unsigned answers.
func Pushes(ctx context.Context, engine *assay.Engine, opened *assay.Desk, brief desk.Brief, seat Seat) (Queue, error) {
	reviewer, err := opened.Reviewer(ctx, seat.Key.PublicKey())
	if err != nil {
		return Queue{}, err
	}
	q, err := queueOf("push", brief, reviewer, seat)
	if err != nil {
		return q, err
	}
	q.list = (&drawn{queue: q, engine: engine, desk: opened, brief: brief, key: seat.Key}).list
	_, err = q.read(ctx)
	return q, err
}

type drawn struct {
	queue  Queue
	engine *assay.Engine
	desk   *assay.Desk
	brief  desk.Brief
	key    ssh.Signer

	// draw reads every repository, so it is made again only when status has changed.
	draw    *manifest.Population
	commits map[manifest.GitID]git.Commit
	status  assay.PopulationStatus
}

func (d *drawn) list(ctx context.Context) (l listing, _ error) {
	all, err := d.engine.Status(ctx)
	if err != nil {
		return l, err
	}
	status := all.Populations[slices.IndexFunc(all.Populations, func(p assay.PopulationStatus) bool { return p.Name == d.brief.Name })]
	if d.draw == nil || status.Reviews != d.status.Reviews {
		if err := d.redraw(ctx); err != nil {
			return l, err
		}
	}
	d.status = status
	for _, push := range d.draw.Ordinary {
		e, err := ordinary{d, push, d.commits[push.Commit]}.entry()
		if err != nil {
			return l, err
		}
		l.entries = append(l.entries, e)
	}
	freeze, err := d.brief.Freeze(ctx)
	l.notice = staleNotice(d.brief, freeze)
	return l, err
}

func (d *drawn) redraw(ctx context.Context) error {
	draw, err := d.desk.Draw(ctx)
	if err != nil {
		return err
	}
	wanted, commits := map[manifest.RepositoryID][]manifest.GitID{}, map[manifest.GitID]git.Commit{}
	for _, push := range draw.Ordinary {
		wanted[push.Repository] = append(wanted[push.Repository], push.Commit)
	}
	for repository, ids := range wanted {
		read, err := d.queue.library.Commits(ctx, repository, ids...)
		if err != nil {
			return err
		}
		for i, id := range ids {
			commits[id] = read[i]
		}
	}
	d.draw, d.commits = &draw, commits
	return nil
}

type ordinary struct {
	*drawn
	push   manifest.Ordinary
	commit git.Commit
}

func (o ordinary) short() string { return string(o.push.Commit[:12]) }
func (o ordinary) date() string  { return o.commit.Time.Format(time.DateOnly) }

func (o ordinary) message() (subject, body string) {
	subject, body, _ = strings.Cut(strings.TrimSpace(o.commit.Message), "\n")
	return cmp.Or(strings.TrimSpace(subject), "(no message)"), strings.TrimSpace(body)
}

func (o ordinary) place() place {
	return place{o.push.Repository, manifest.Tree{Commit: o.push.Commit}}
}

// readSlot holds the day on which the push was marked as read.
func (o ordinary) readSlot() unsigned.Slot { return o.queue.box.Slot("read " + o.push.ID()) }

func (o ordinary) entry() (entry, error) {
	subject, _ := o.message()
	e := entry{
		ID: o.push.Case.Digest.Encoded(), Group: string(o.push.Repository), Title: subject, Details: []string{o.short() + " · " + o.date()},
		name: o.push.ID(), answers: url.Values{}, show: o.show, sign: o.sign,
		markRead: func() error { return o.queue.box.Put(o.readSlot(), time.Now().Format(time.DateOnly)) },
		code:     func(context.Context) (place, error) { return o.place(), nil },
	}
	readOn, err := o.queue.box.Get(o.readSlot())
	if readOn != "" {
		e.State = "read"
	}
	return e, err
}

type pushView struct {
	manifest.Ordinary
	Subject, Body, Date string
	Change              []changedFile
	ReadOn, Warning     string
	Form                url.Values
}

func (o ordinary) show(ctx context.Context, p *page, form url.Values) error {
	patch, err := o.desk.Patch(ctx, *o.draw, o.push.Case)
	if err != nil {
		return err
	}
	view := &pushView{Ordinary: o.push, Date: o.date(), Form: form}
	if view.ReadOn, err = o.queue.box.Get(o.readSlot()); err != nil {
		return err
	}
	if o.status.Frozen != nil {
		view.Warning = "The population is frozen. Dropping a push retires that freeze and every baseline on it, and cannot be undone."
	}
	colour := newColourer(ctx, o.queue.library, o.place())
	view.Subject, view.Body = o.message()
	view.Change, p.Push = colour.patch(patch, after), view
	return colour.close()
}

func (o ordinary) sign(ctx context.Context, form url.Values) (string, error) {
	var wrong faults
	wrong.addIf(form.Get("note") == "", "note", "Say what the defect is.")
	wrong.addIf(o.status.Frozen != nil && !form.Has(retireField), retireField, unticked)
	if wrong != nil {
		return "", wrong
	}
	return "Dropped " + o.short() + ".", o.desk.Drop(ctx, o.key, o.push, form.Get("note"))
}
