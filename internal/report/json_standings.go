package report

import (
	"slices"

	"github.com/assaybench/assay/internal/outcomes"
	"github.com/assaybench/assay/scoring"
)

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
		repeated := repeatsIn(t)
		distinct := t.Without(repeated).Rows
		for _, row := range t.Rows {
			// A preset that the run repeats has the run's rank, and pushes no other row down.
			place := distinct[slices.IndexFunc(distinct, func(r outcomes.Row) bool { return r.Arm == row.Arm && (r.Kind == row.Kind || repeated(row)) })]
			rank := rankDocument{row.Arm, row.Kind, row.Version, row.Rules, row.Command, place.Best, place.Worst, row.Recall, row.FalseAlarms, nil, nil}
			if row.Against != nil {
				rank.RecallTest, rank.FalseAlarmsTest = test(row.Against.Recall), test(row.Against.FalseAlarms)
			}
			d.Rows = append(d.Rows, rank)
		}
		documents = append(documents, d)
	}
	return documents
}
