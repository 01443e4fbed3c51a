package desk

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/desk/browse"
	"github.com/assaybench/assay/internal/suite"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// An Excerpt is some lines of a file, from line First on.
type Excerpt struct {
	First int    `json:"first_line"`
	Text  string `json:"text"`
}

// Evidence is what a judge needs beside a finding.
type Evidence struct {
	// Patch is the change that the arm was shown.
	Patch string `json:"patch"`
	// Source surrounds the flagged line. It is empty if the file is too large, or has no such line.
	Source Excerpt `json:"source,omitzero"`
	// Advisories and Sites describe the labelled defect. An ordinary push has neither.
	Advisories []manifest.Advisory `json:"advisories,omitempty"`
	Sites      []scoring.Site      `json:"sites,omitempty"`
}

// Evidence reads what surrounds a finding from its repository.
func (d Docket) Evidence(ctx context.Context, f assay.Finding) (Evidence, error) {
	evidence, ref, err := d.caseOf(ctx, f)
	if err != nil {
		return evidence, err
	}
	if evidence.Patch, err = d.Engine.Patch(ctx, d.Result, ref); err != nil {
		return evidence, err
	}
	c, err := store.Get(ctx, d.Store, ref)
	if err != nil {
		return evidence, err
	}
	head, err := d.Library.Open(ctx, c.Repository, c.Head)
	if err != nil {
		return evidence, err
	}
	defer head.Close()
	text, err := head.Text(ctx, f.Finding.Path)
	if _, unreadable := errors.AsType[browse.Unreadable](err); unreadable {
		return evidence, nil // a detector may name any path
	}
	evidence.Source = around(text, f.Finding.Line)
	return evidence, err
}

// Case returns the case on which a finding was raised.
func (d Docket) Case(ctx context.Context, f assay.Finding) (manifest.Case, error) {
	_, ref, err := d.caseOf(ctx, f)
	if err != nil {
		return manifest.Case{}, err
	}
	return store.Get(ctx, d.Store, ref)
}

func (d Docket) caseOf(ctx context.Context, f assay.Finding) (evidence Evidence, ref store.Ref[manifest.Case], err error) {
	if f.Role == scoring.Ordinary {
		push, err := FindPush(d.Result.Population, f.Case)
		return evidence, push.Case, err
	}
	var positive manifest.Positive
	for _, p := range d.Result.Population.Positives {
		if p.ID == f.Case {
			positive = p
		}
	}
	var label scoring.Label
	for _, l := range positive.Labels {
		if l.Scope == f.Scope {
			label = l
		}
	}
	if ref, evidence.Sites = positive.Vulnerable, label.Sites; f.Role == scoring.Fixed {
		ref, evidence.Sites = positive.Fixed, label.FixedSites
	}
	evidence.Advisories, err = d.advisoriesOf(ctx, positive)
	return evidence, ref, err
}

// advisoriesOf looks in a draft's sourcing for the text, since its candidates have only the ids.
func (d Docket) advisoriesOf(ctx context.Context, positive manifest.Positive) ([]manifest.Advisory, error) {
	if d.Result.Population.Grade != manifest.Draft {
		candidate, err := store.Get(ctx, d.Store, positive.Candidate)
		return candidate.Advisories, err
	}
	sourcing, err := suite.Origin(ctx, d.Store, d.Result.Record.Population, d.Result.Population)
	return slices.DeleteFunc(slices.Clone(sourcing.Advisories), func(a manifest.Advisory) bool { return !slices.Contains(positive.Advisories, a.ID) }), err
}

func around(text string, line int) Excerpt {
	const before, after = 15, 8
	all := Lines(text)
	if len(all) == 0 || line > len(all) {
		return Excerpt{}
	}
	first := max(1, line-before)
	return Excerpt{first, strings.Join(all[first-1:min(len(all), line+after)], "\n") + "\n"}
}

// Print writes the evidence for a terminal.
func (e Evidence) Print(w io.Writer) {
	printAdvisories(w, e.Advisories)
	for _, site := range e.Sites {
		heading(w, "Labelled site: %s", siteName(site))
	}
	heading(w, "The change that the arm was shown")
	Quote(w, e.Patch)
	if e.Source.Text != "" {
		heading(w, "Around the flagged line")
		e.Source.Print(w)
	}
	say(w, "")
}
