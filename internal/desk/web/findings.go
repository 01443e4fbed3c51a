package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/desk"
	"github.com/assaybench/assay/internal/highlight"
	"github.com/assaybench/assay/scoring"
)

type kindOfFinding struct {
	kind             assay.FindingKind
	Group, Situation string
}

// kindsOfFinding is in the order of the queue, so that a judge answers one question many times running.
var kindsOfFinding = []kindOfFinding{
	{assay.Hit, "Hits", "It is in a labelled site of the vulnerable case. Is it the defect, flagged for the right reason?"},
	{assay.NearMiss, "Near misses", "It does not count as a hit on the vulnerable case. Is it the defect all the same?"},
	{assay.RaisedAgain, "Raised again", "It is at the labelled site after the fix, which fails the pair. Is it the same defect?"},
	{assay.OnFixed, "On fixed cases", "It is on a fixed case, and is not charged as a false alarm. What is it?"},
	{assay.FalseAlarm, "On ordinary pushes", "It is on an ordinary push, and counts as a false alarm. What is it?"},
}

func placeOf(f assay.Finding) int {
	return slices.IndexFunc(kindsOfFinding, func(k kindOfFinding) bool { return k.kind == f.Kind })
}

type callChoice struct {
	Call         scoring.Call
	Key, Meaning string
}

var callChoices = []callChoice{
	{scoring.Confirm, "c", "It matched, and it is the labelled defect."},
	{scoring.Overturn, "o", "It is not the labelled defect, whatever its place."},
	{scoring.Credit, "t", "It did not match, yet it is the labelled defect."},
	{scoring.Real, "r", "A real defect that no label names."},
	{scoring.Duplicate, "d", "It repeats another finding."},
	{scoring.Noise, "n", "No defect."},
}

// Findings is the queue of a result's findings. It refuses a key whose calls would not count.
func Findings(ctx context.Context, docket desk.Docket, key ssh.Signer) (Queue, error) {
	reviewer, err := docket.Reviewer(ctx, key.PublicKey())
	list := func(ctx context.Context) (l listing, _ error) {
		all, err := docket.Engine.Findings(ctx, docket.Result)
		slices.SortStableFunc(all, func(a, b assay.Finding) int { return cmp.Compare(placeOf(a), placeOf(b)) })
		for _, f := range all {
			j := judgment{f, docket, key}
			l.entries = append(l.entries, entry{
				ID: f.ID, Group: kindsOfFinding[placeOf(f)].Group, Title: f.Finding.Rule, Detail: fmt.Sprintf("%s:%d", f.Finding.Path, f.Finding.Line),
				State: string(f.Call), show: j.show, sign: j.sign,
			})
		}
		return l, err
	}
	short := docket.Result.Digest.Encoded()[:12]
	return Queue{noun: "finding", subject: "result " + short, reviewer: reviewer, afterwards: "assay result rescore " + short, list: list}, err
}

type judgment struct {
	finding assay.Finding
	docket  desk.Docket
	key     ssh.Signer
}

type findingView struct {
	assay.Finding
	desk.Evidence
	Situation string
	Flagged   highlight.Code
	Change    []highlight.Code
	Choices   []callChoice
	// Warning is set if one of the calls retires the baseline.
	Warning string
	Form    url.Values
}

func (j judgment) show(ctx context.Context, p *page, form url.Values) error {
	f, paint := j.finding, newPainter()
	evidence, err := j.docket.Evidence(ctx, f)
	if err != nil {
		return err
	}
	if form == nil {
		form = url.Values{"call": {string(f.Call)}}
	}
	flagged := map[int]string{}
	for line := f.Finding.Line; line <= min(max(f.Finding.Line, f.Finding.EndLine), f.Finding.Line+100); line++ {
		flagged[line] = highlight.Marked
	}
	p.Finding = &findingView{
		Finding: f, Evidence: evidence, Situation: kindsOfFinding[placeOf(f)].Situation, Form: form,
		Flagged: paint.Excerpt(f.Finding.Path, evidence.Source.First, evidence.Source.Text, flagged), Change: paint.Patch(evidence.Patch, nil),
		Choices: slices.DeleteFunc(slices.Clone(callChoices), func(c callChoice) bool { return !slices.Contains(f.Calls, c.Call) }),
	}
	if f.Role == scoring.Ordinary {
		p.Finding.Warning = desk.RetiresBaseline
	}
	return nil
}

func (j judgment) sign(ctx context.Context, form url.Values) (string, error) {
	err := j.docket.Judge(ctx, j.key, j.finding, scoring.Call(form.Get("call")), form.Get("note"), form.Has("retire"))
	if errors.Is(err, desk.ErrRetires) {
		err = errUnticked
	}
	return fmt.Sprintf("Signed %s at %s:%d as %s.", j.finding.Finding.Rule, j.finding.Finding.Path, j.finding.Finding.Line, form.Get("call")), err
}

var errUnticked = errors.New("this retires the baseline; tick the box to go ahead")
