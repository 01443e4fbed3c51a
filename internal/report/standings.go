package report

import (
	"fmt"
	"slices"

	"github.com/assaybench/assay/internal/outcomes"
	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/scoring"
)

const standingsKey = "A rank goes by recall less false alarms, over the scopes that the table's arm claims, and is a range where unknown cases leave it open. " +
	"Each p is from the exact McNemar test on the same cases; above 0.05, the difference may be chance."

// standings has a table for each ecosystem. Of the controls it shows the best.
func (r Report) standings() []block {
	if r.private == nil || r.private.Standings == nil {
		return nil
	}
	blocks := []block{heading("Standings")}
	var published facts
	for _, t := range r.private.Standings.Ecosystems {
		blocks = append(blocks, standingsTable(t))
		for _, row := range t.Rows {
			if row.Kind == outcomes.Published && !slices.ContainsFunc(published, func(f fact) bool { return f.Name == entrantName(row) }) {
				published = append(published, fact{entrantName(row), text(row.Version+"; "+row.Rules, row.Command)})
			}
		}
	}
	if len(published) == 0 {
		return append(blocks, paragraph("No published detector ran on these cases by this method. "+standingsKey))
	}
	return append(blocks, paragraph(standingsKey), published)
}

func standingsTable(t outcomes.Table) table {
	first := t.Rows[slices.IndexFunc(t.Rows, func(row outcomes.Row) bool { return row.Against == nil })]
	out := table{Title: "Standings", Columns: []column{{Title: "Rank"}, {}, {Title: "Recall"}, {Title: "False alarms"}, {Title: "Beside it, " + clip(first.Arm) + " has"}}}
	out.group(text(fmt.Sprintf("%s: %s in %s, %s", t.Ecosystem, plain.Count(first.Recall.Of, "fix"), plain.Count(len(t.Scopes), "family"), plain.Count(first.FalseAlarms.Of, "push"))))
	controlShown := false
	for _, row := range t.Rows {
		if row.Kind == outcomes.Control && controlShown {
			continue
		}
		controlShown = controlShown || row.Kind == outcomes.Control
		out.add(text(rankText(row)), text(entrantName(row)), text(shortRate(scoring.Recall, row.Recall)), text(shortRate(scoring.FalseAlarms, row.FalseAlarms)), againstCell(row.Against))
	}
	return out
}

func entrantName(row outcomes.Row) string {
	if row.Kind == outcomes.Measured {
		return clip(row.Arm)
	}
	return fmt.Sprintf("%s (%s)", row.Arm, row.Kind)
}

func rankText(row outcomes.Row) string {
	switch row.Best {
	case 0:
		return absent
	case row.Worst:
		return fmt.Sprint(row.Best)
	}
	return fmt.Sprintf("%d–%d", row.Best, row.Worst)
}

func againstCell(against *scoring.ScopeComparison) cell {
	if against == nil {
		return text("")
	}
	moved := func(s scoring.Shift, what string) string {
		if s.Compared() < fewestCompared {
			return what + ": too few to compare"
		}
		return fmt.Sprintf("%s +%d −%d, p = %.2g", what, len(s.Gained), len(s.Lost), s.P())
	}
	return text(moved(against.Recall, "hits"), moved(against.FalseAlarms, "alarms"))
}

type standingsDocument struct {
	Ecosystems []rankingDocument `json:"ecosystems"`
	Scopes     []rankingDocument `json:"scopes"`
}

type rankingDocument struct {
	Ecosystem scoring.Ecosystem `json:"ecosystem"`
	Families  []scoring.Family  `json:"families"`
	Rows      []rankDocument    `json:"rows"`
}

type rankDocument struct {
	Arm         string        `json:"arm"`
	Kind        outcomes.Kind `json:"kind"`
	Version     string        `json:"version,omitempty"`
	Rules       string        `json:"rules,omitempty"`
	Command     string        `json:"command,omitempty"`
	Best        int           `json:"best_rank,omitempty"`
	Worst       int           `json:"worst_rank,omitempty"`
	Recall      scoring.Rate  `json:"recall"`
	FalseAlarms scoring.Rate  `json:"false_alarms"`
	// These count the cases that only the table's arm flagged, and that only this row's did.
	RecallTest      *testDocument `json:"recall_test,omitempty"`
	FalseAlarmsTest *testDocument `json:"false_alarms_test,omitempty"`
}

type testDocument struct {
	Gained int     `json:"gained"`
	Lost   int     `json:"lost"`
	P      float64 `json:"p"`
}

func newStandingsDocument(s *outcomes.Standings) *standingsDocument {
	if s == nil {
		return nil
	}
	return &standingsDocument{rankingDocuments(s.Ecosystems), rankingDocuments(s.Scopes)}
}

func rankingDocuments(tables []outcomes.Table) []rankingDocument {
	test := func(s scoring.Shift) *testDocument {
		if s.Compared() < fewestCompared {
			return nil
		}
		return &testDocument{len(s.Gained), len(s.Lost), s.P()}
	}
	documents := []rankingDocument{}
	for _, t := range tables {
		d := rankingDocument{Ecosystem: t.Ecosystem}
		for _, scope := range t.Scopes {
			d.Families = append(d.Families, scope.Family)
		}
		for _, row := range t.Rows {
			rank := rankDocument{row.Arm, row.Kind, row.Version, row.Rules, row.Command, row.Best, row.Worst, row.Recall, row.FalseAlarms, nil, nil}
			if row.Against != nil {
				rank.RecallTest, rank.FalseAlarmsTest = test(row.Against.Recall), test(row.Against.FalseAlarms)
			}
			d.Rows = append(d.Rows, rank)
		}
		documents = append(documents, d)
	}
	return documents
}
