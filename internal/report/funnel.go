package report

import (
	"fmt"
	"strings"

	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/manifest"
)

func (in Input) funnel(counts manifest.Counts) Funnel {
	funnel := Funnel{
		Positives: counts.Positives, Ordinary: len(in.Population.Ordinary),
		Repositories: len(in.Population.Repositories), Excluded: byCount(counts.Excluded),
	}
	for _, short := range in.Population.ShortHistories {
		funnel.Short = append(funnel.Short, ShortHistory{short.Wanted, short.Drawn})
	}
	if in.Sourcing != nil {
		fates := in.Population.Funnel(*in.Sourcing)
		// A draft that came from a suite's file knows only the candidates that it kept.
		if funnel.Advisories = new(fates.Advisories); len(in.Sourcing.Candidates) >= counts.Positives {
			funnel.Candidates = new(len(in.Sourcing.Candidates))
		}
		funnel.Fates = &Fates{fates.Kept, len(fates.Merged), byCount(fates.Excluded)}
	}
	return funnel
}

// casesFacts say how many cases there are, what became of the advisories, and where pushes ran short.
func (r Report) casesFacts() facts {
	out, f := r.suiteFacts(), r.summary.Funnel
	out.add("Cases", r.casesText())
	if f.Fates != nil && f.Fates.Kept != *f.Advisories {
		out.add("Advisories", fmt.Sprintf("%d read: %d kept, %d merged into those, %d left out", *f.Advisories, f.Fates.Kept, f.Fates.Merged, total(f.Fates.Excluded)))
	}
	if short := r.shortHistories(); short != "" {
		out.add("History", short)
	}
	return out
}

func (r Report) casesText() string {
	f := r.summary.Funnel
	return fmt.Sprintf("%s and %s from %s", plain.Count(f.Positives, "fix"), plain.Count(f.Ordinary, "ordinary push"), plain.Count(f.Repositories, "repository"))
}

func (r Report) shortHistories() string {
	short := r.summary.Funnel.Short
	if len(short) == 0 {
		return ""
	}
	var wanted, drawn int
	for _, s := range short {
		wanted, drawn = wanted+s.Wanted, drawn+s.Drawn
	}
	return fmt.Sprintf("too short in %s, which gave %d of the %s asked for. The fixes are kept, so false alarms lean on the longer histories.",
		plain.Count(len(short), "repository"), drawn, plain.Count(wanted, "push"))
}

// funnel accounts for each advisory or, if the sourcing is sealed, for all that was left out.
func (r Report) funnel() table {
	f := r.summary.Funnel
	t := table{Title: "From advisories to cases", Columns: []column{{Title: "Step"}, {Title: "Count", Holds: numbers}, {Title: "Share", Holds: graphics}}}
	widest, excluded := max(f.Positives, 1), f.Excluded
	if f.Fates == nil {
		t.add(text("Advisories read"), text(notMeasured), cell{})
	} else {
		widest, excluded = max(widest, *f.Advisories), f.Fates.Excluded
		t.add(text("Advisories read"), number(*f.Advisories), barCell(*f.Advisories, widest, neutral))
		t.add(cell{Text: "Merged: another advisory has the same fix", Style: quiet}, number(f.Fates.Merged), barCell(f.Fates.Merged, widest, neutral))
	}
	for _, reason := range excluded {
		name := cell{Text: "Left out: " + reason.Kind.String(), Style: quiet}
		if why := meaning(reasonMeanings, reason.Kind); why != "" {
			name.Text += " (" + why + ")"
		}
		t.add(name, number(reason.Count), barCell(reason.Count, widest, caution))
	}
	t.add(text("Fixes kept as pairs"), number(f.Positives), barCell(f.Positives, widest, neutral))
	t.add(text("Ordinary pushes drawn"), number(f.Ordinary), cell{})
	t.add(text("Cases: two for each pair, one for each push"), number(2*f.Positives+f.Ordinary), cell{})
	return t
}

func (r Report) funnelDetails() []block {
	var blocks []block
	if short := r.shortHistories(); short != "" {
		blocks = append(blocks, paragraph("History was "+short))
	}
	if r.private == nil {
		return blocks
	}
	listed := func(t table) {
		if len(t.Rows) > 0 {
			blocks = append(blocks, fold{fmt.Sprintf("Each %s (%d)", strings.ToLower(t.Title), len(t.Rows)), []block{t}})
		}
	}
	short := table{Title: "Short history", Columns: []column{{Title: "Repository"}, {Title: "Ecosystem"}, {Title: "Asked for", Holds: numbers}, {Title: "Drawn", Holds: numbers}}}
	for _, s := range r.private.Population.ShortHistories {
		short.add(cell{Text: clip(string(s.Repository)), Style: code}, text(clip(string(s.Ecosystem))), number(s.Wanted), number(s.Drawn))
	}
	listed(short)
	excluded := table{Title: "Exclusion", Columns: []column{{Title: "Left out"}, {Title: "Reason"}, {Title: "Detail"}}}
	for _, e := range r.private.Population.Excluded {
		excluded.add(cell{Text: shortID(e.ID), Style: code}, text(string(e.Reason)), text(clip(e.Detail)))
	}
	listed(excluded)
	return blocks
}

// funnelDocument is a [manifest.Funnel] whose merged advisories a shareable report can withhold.
type funnelDocument struct {
	Advisories  int               `json:"advisories"`
	Kept        int               `json:"kept"`
	MergedCount int               `json:"merged_count"`
	Merged      map[string]string `json:"merged,omitzero"`
	Excluded    map[string]int    `json:"excluded"`
}

func (r Report) funnelDocument() *funnelDocument {
	f := r.summary.Funnel
	if f.Fates == nil {
		return nil
	}
	d := &funnelDocument{Advisories: *f.Advisories, Kept: f.Fates.Kept, MergedCount: f.Fates.Merged, Excluded: map[string]int{}}
	for _, reason := range f.Fates.Excluded {
		d.Excluded[reason.Kind.String()] = reason.Count
	}
	if r.private != nil {
		d.Merged = r.private.Population.Funnel(*r.private.Sourcing).Merged
	}
	return d
}

type shortHistoryDocument struct {
	Repository manifest.RepositoryID `json:"repository,omitempty"`
	ShortHistory
}

func (r Report) shortHistoryDocuments() []shortHistoryDocument {
	documents := []shortHistoryDocument{}
	for i, short := range r.summary.Funnel.Short {
		if documents = append(documents, shortHistoryDocument{ShortHistory: short}); r.private != nil {
			documents[i].Repository = r.private.Population.ShortHistories[i].Repository
		}
	}
	return documents
}
