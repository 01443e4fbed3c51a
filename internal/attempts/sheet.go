package attempts

import (
	"cmp"
	"context"
	"slices"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// A sheet is what one session did in a moment: either some attempts or a record of use.
// It is marked under the topic "replay/JOB/".
type sheet struct {
	Session string `json:"session"`
	// At is the writer's clock, in milliseconds since 1970. It orders the answers of rival sessions.
	At       int64  `json:"at"`
	Attempts []line `json:"attempts,omitempty"`
	Usage    *Usage `json:"usage,omitempty"`
	// Limits are those of the attempts.
	Limits limits `json:"limits,omitzero"`
	// Number is that of the record of use.
	Number int `json:"number,omitempty"`
}

// Kind implements [store.Object].
func (sheet) Kind() store.Kind { return store.Kind{Name: "replay-sheet", Version: 1} }

// A line says that an attempt has started and, if it has an observation, that it has ended.
type line struct {
	Case        store.Ref[manifest.Case] `json:"case"`
	Roll        int                      `json:"roll"`
	Attempt     int                      `json:"attempt"`
	Observation *store.Link              `json:"observation,omitempty"`
	Settles     bool                     `json:"settles,omitempty"`
}

func (l line) slot() Slot { return Slot{l.Case, l.Roll} }

// A markedSheet is a sheet with the link that it was found by.
type markedSheet struct {
	sheet
	link store.Link
}

// sheets returns, oldest first, those of the job's sheets that are not among seen, and adds them to it.
func (j Job) sheets(ctx context.Context, seen map[store.Link]bool) ([]markedSheet, error) {
	var sheets []markedSheet
	for link, err := range j.Store.Marked(ctx, j.prefix()) {
		if err != nil {
			return nil, err
		}
		if seen[link] {
			continue
		}
		found, err := follow[sheet](ctx, j.Store, link)
		if err != nil {
			return nil, err
		}
		sheets, seen[link] = append(sheets, markedSheet{found, link}), true
	}
	slices.SortFunc(sheets, func(a, b markedSheet) int {
		return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.link.Digest, b.link.Digest))
	})
	return sheets, nil
}

// usableSheets is [Job.sheets] without the attempts that had more time or room than this job allows.
func (j Job) usableSheets(ctx context.Context, seen map[store.Link]bool) ([]markedSheet, error) {
	sheets, err := j.sheets(ctx, seen)
	return slices.DeleteFunc(sheets, func(s markedSheet) bool { return s.Limits != limits{} && !s.Limits.within(limitsOf(j.Policy)) }), err
}

// fold takes in sheets, oldest first. It numbers the attempts anew, since rivals may have given two the same number.
func (s Snapshot) fold(sheets []markedSheet) {
	type asWritten struct {
		session string
		slot    Slot
		attempt int
	}
	numbers := map[asWritten]int{}
	for _, sheet := range sheets {
		if sheet.Usage != nil {
			s.usages[sheet.Session] = with(s.usages[sheet.Session], sheet.Number, part[Usage]{value: sheet.Usage})
		}
		began := part[start]{value: &start{sheet.Session}}
		for _, l := range sheet.Attempts {
			id, written := l.slot().id(), asWritten{sheet.Session, l.slot(), l.Attempt}
			h, number := s.slots[id], numbers[written]
			if number == 0 {
				h.Attempts++
				number, numbers[written], h.starts = h.Attempts, h.Attempts, with(h.starts, h.Attempts, began)
			}
			if l.Settles && !h.Answered() && l.Observation != nil {
				h.answer = *l.Observation
			} else if l.Observation != nil {
				h.failures = with(h.failures, number, *l.Observation)
			}
			s.slots[id] = h
		}
	}
}
