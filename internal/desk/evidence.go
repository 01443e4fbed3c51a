package desk

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/internal/input/textfile"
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
	content, err := d.headFile(ctx, c, f.Finding.Path)
	evidence.Source = around(string(textfile.UnixLines(content)), f.Finding.Line)
	return evidence, err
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
	candidate, err := store.Get(ctx, d.Store, positive.Candidate)
	evidence.Advisories = candidate.Advisories
	return evidence, ref, err
}

// headFile returns nothing for a path that is no file of the case's head, since a detector may name any.
func (d Docket) headFile(ctx context.Context, c manifest.Case, path string) ([]byte, error) {
	const mostBytes = 4 << 20
	dir, err := d.Mirrors.Locate(ctx, d.Result.Population.Repository(c.Repository))
	if err != nil {
		return nil, err
	}
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer repo.Close()
	commit, err := repo.Commit(ctx, git.ID(c.Head.Commit))
	if err != nil {
		return nil, err
	}
	entry, err := repo.Lookup(ctx, commit.Tree, path)
	if err != nil {
		return nil, err
	}
	for _, edit := range c.Head.Edits {
		if string(edit.Path) == path {
			entry.Mode, entry.ID = git.Mode(edit.Mode), git.ID(edit.Blob)
		}
	}
	if entry.ID == "" || entry.Mode == git.ModeTree || entry.Mode == git.ModeSubmodule {
		return nil, nil
	}
	content, err := repo.SmallBlob(ctx, entry.ID, mostBytes)
	if errors.Is(err, git.ErrTooLarge) {
		return nil, nil
	}
	return content, err
}

func around(text string, line int) Excerpt {
	const before, after = 15, 8
	all := Lines(strings.TrimPrefix(text, "\uFEFF"))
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
