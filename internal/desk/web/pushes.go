package web

import (
	"context"
	"net/url"
	"slices"

	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/highlight"
	"github.com/assaybench/assay/manifest"
)

// Pushes is the queue of the ordinary pushes that a freeze would now draw. Only dropping one is signed.
func Pushes(ctx context.Context, engine *assay.Engine, opened *assay.Desk, name string, key ssh.Signer) (Queue, error) {
	reviewer, err := opened.Reviewer(ctx, key.PublicKey())
	if err != nil {
		return Queue{}, err
	}
	d := &drawn{engine: engine, desk: opened, name: name, key: key}
	_, err = d.list(ctx)
	return Queue{noun: "push", subject: name, reviewer: reviewer, afterwards: "assay population freeze " + name, list: d.list}, err
}

type drawn struct {
	engine *assay.Engine
	desk   *assay.Desk
	name   string
	key    ssh.Signer

	// draw reads every repository, so it is made again only when status has changed.
	draw   *manifest.Population
	status assay.PopulationStatus
}

func (d *drawn) list(ctx context.Context) (l listing, _ error) {
	all, err := d.engine.Status(ctx)
	if err != nil {
		return l, err
	}
	status := all.Populations[slices.IndexFunc(all.Populations, func(p assay.PopulationStatus) bool { return p.Name == d.name })]
	if d.draw == nil || status.Reviews != d.status.Reviews {
		draw, err := d.desk.Draw(ctx)
		if err != nil {
			return l, err
		}
		d.draw = &draw
	}
	d.status = status
	for _, push := range d.draw.Ordinary {
		p := ordinary{d, push}
		l.entries = append(l.entries, entry{ID: push.Case.Digest.Encoded(), Group: string(push.Repository), Title: p.short(), show: p.show, sign: p.sign})
	}
	return l, nil
}

type ordinary struct {
	*drawn
	push manifest.Ordinary
}

func (o ordinary) short() string { return string(o.push.Commit[:12]) }

type pushView struct {
	manifest.Ordinary
	Change  []highlight.Code
	Warning string
	Form    url.Values
}

func (o ordinary) show(ctx context.Context, p *page, form url.Values) error {
	patch, err := o.desk.Patch(ctx, *o.draw, o.push.Case)
	if err != nil {
		return err
	}
	p.Push = &pushView{Ordinary: o.push, Change: newPainter().Patch(patch, nil), Form: form}
	if o.status.Frozen != nil {
		p.Push.Warning = "The population is frozen. Dropping a push retires that freeze and every baseline on it, and cannot be undone."
	}
	return nil
}

func (o ordinary) sign(ctx context.Context, form url.Values) (string, error) {
	if o.status.Frozen != nil && !form.Has("retire") {
		return "", errUnticked
	}
	return "Dropped " + o.short() + ".", o.desk.Drop(ctx, o.key, o.push, form.Get("note"))
}
