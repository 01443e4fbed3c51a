package web

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/desk"
	"github.com/assaybench/assay/internal/desk/unsigned"
	"github.com/assaybench/assay/internal/highlight"
	"github.com/assaybench/assay/scoring"
)

type kindOfFinding struct {
	kind             assay.FindingKind
	Group, Situation string
}

// kindsOfFinding is in the order of the queue, so that a judge answers one question many times running.
var kindsOfFinding = []kindOfFinding{
	{assay.Hit, "Hits", "It is taken for the labelled defect of the vulnerable case. Is it flagged for the right reason?"},
	{assay.NearMiss, "Near misses", "It does not count as a hit on the vulnerable case. Is it the defect all the same?"},
	{assay.RaisedAgain, "Raised again", "It is taken for the defect after the fix, which fails the pair. Is it the same defect?"},
	{assay.OnFixed, "On fixed cases", "It is on a fixed case, and is not charged as a false alarm. What is it?"},
	{assay.FalseAlarm, "On ordinary pushes", "It is on an ordinary push, and counts as a false alarm. What is it?"},
}

func rankOf(f assay.Finding) int {
	return slices.IndexFunc(kindsOfFinding, func(k kindOfFinding) bool { return k.kind == f.Kind })
}

var keyOfCall = map[scoring.Call]string{
	scoring.Confirm: "c", scoring.Overturn: "o", scoring.Credit: "t", scoring.Real: "r", scoring.Duplicate: "d", scoring.Noise: "n",
}

// Findings is the queue of a result's findings. It refuses a key whose calls would not count.
func Findings(ctx context.Context, docket desk.Docket, seat Seat) (Queue, error) {
	reviewer, err := docket.Reviewer(ctx, seat.Key.PublicKey())
	if err != nil {
		return Queue{}, err
	}
	list := func(ctx context.Context) (l listing, _ error) {
		all, err := docket.Engine.Findings(ctx, docket.Result)
		slices.SortStableFunc(all, func(a, b assay.Finding) int { return cmp.Compare(rankOf(a), rankOf(b)) })
		for _, f := range all {
			l.entries = append(l.entries, judgment{f, docket, seat.Key}.entry())
		}
		return l, err
	}
	// A result's cases are open, so nothing is sealed. Its registration is that of each rescoring too.
	box, err := unsigned.Open(seat.Unsigned, "finding"+docket.Result.Record.Registration.Digest.String()+reviewer.Key, nil)
	short := docket.Result.Digest.Encoded()[:12]
	return Queue{
		noun: "finding", subject: "result " + short, reviewer: reviewer, afterwards: cmp.Or(seat.Afterwards, "assay result rescore "+short),
		box: box, library: docket.Library, list: list,
	}, err
}

type judgment struct {
	finding assay.Finding
	docket  desk.Docket
	key     ssh.Signer
}

func (j judgment) entry() entry {
	f := j.finding
	e := entry{
		ID: f.ID, Group: kindsOfFinding[rankOf(f)].Group, Title: f.Finding.Rule, State: string(f.Call),
		Details: []string{f.Arm + " on " + caseName(f), fmt.Sprintf("%s:%d", f.Finding.Path, f.Finding.Line)},
		name:    f.ID, answers: url.Values{"note": {f.Note}}, show: j.show, sign: j.sign, code: j.head,
	}
	if slices.Contains(f.Calls, f.Call) {
		e.answers.Set("call", string(f.Call))
	}
	if e.signed = string(f.Call); f.Judge != "" {
		e.signed += ", by " + f.Judge
	}
	if f.Note != "" {
		e.signed += " · “" + f.Note + "”"
	}
	return e
}

// caseName cuts the id of a push down to its repository's last name and the start of its commit.
func caseName(f assay.Finding) string {
	if repository, commit, ok := strings.Cut(f.Case, "@"); ok && f.Role == scoring.Ordinary {
		return fmt.Sprintf("%s@%.7s", path.Base(repository), commit)
	}
	return f.Case
}

func (j judgment) head(ctx context.Context) (place, error) {
	c, err := j.docket.Case(ctx, j.finding)
	return place{c.Repository, c.Head}, err
}

type findingView struct {
	assay.Finding
	desk.Evidence
	Situation string
	Flagged   highlight.Code
	Change    []changedFile
	Choices   []callChoice
	// Warning is set if one of the calls retires the baseline.
	Warning string
	Form    url.Values
}

type callChoice struct {
	desk.CallChoice
	Key string
}

func (j judgment) show(ctx context.Context, p *page, form url.Values) error {
	f := j.finding
	evidence, err := j.docket.Evidence(ctx, f)
	if err != nil {
		return err
	}
	head, err := j.head(ctx)
	if err != nil {
		return err
	}
	flagged := map[int]string{}
	for line := f.Finding.Line; line <= min(max(f.Finding.Line, f.Finding.EndLine), f.Finding.Line+100); line++ {
		flagged[line] = highlight.Marked
	}
	colour := newColourer(ctx, j.docket.Library, head)
	p.Finding = &findingView{
		Finding: f, Evidence: evidence, Situation: kindsOfFinding[rankOf(f)].Situation, Form: form,
		Flagged: colour.excerpt(f.Finding.Path, evidence.Source.First, evidence.Source.Text, flagged), Change: colour.patch(evidence.Patch, after),
	}
	for _, choice := range j.docket.Choices(f) {
		p.Finding.Choices = append(p.Finding.Choices, callChoice{choice, keyOfCall[choice.Call]})
	}
	if f.Role == scoring.Ordinary {
		p.Finding.Warning = desk.RetiresBaseline
	}
	return colour.close()
}

func (j judgment) sign(ctx context.Context, form url.Values) (string, error) {
	f, call := j.finding, scoring.Call(form.Get("call"))
	var wrong faults
	wrong.addIf(call == "", "call", "Choose a call.")
	wrong.addIf(f.Role == scoring.Ordinary && call == scoring.Real && !form.Has(retireField), retireField, unticked)
	if wrong != nil {
		return "", wrong
	}
	err := j.docket.Judge(ctx, j.key, f, call, form.Get("note"), form.Has(retireField))
	return fmt.Sprintf("Signed %s at %s:%d as %s.", f.Finding.Rule, f.Finding.Path, f.Finding.Line, call), err
}

const unticked = "This retires the baseline. Tick the box to go ahead."
