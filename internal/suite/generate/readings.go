package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/suite"
	"github.com/assaybench/assay/scoring"
)

// errorRates count the fixes that a reading did not bear out, by what was read.
type errorRates map[string]scoring.Rate

// applyReadings corrects or drops the fixes that were read. Nothing takes a dropped fix's place,
// so the sample stays a sample of what was chosen. It refuses a table that is not of just those fixes.
func applyReadings(fixes []*fix, r recipe) (errorRates, error) {
	rates, unused := errorRates{}, maps.Clone(r.readings)
	var unread []string
	for _, f := range fixes {
		if f.Place != inQuick && f.Place != inSample {
			continue
		}
		reading, read := r.readings[f.Candidate.ID]
		if !read {
			unread = append(unread, f.Candidate.ID)
			continue
		}
		delete(unused, f.Candidate.ID)
		rates.add(f, reading.verdict != holds)
		switch reading.verdict {
		case holds:
		case dropped:
			f.Place = leftOut
		case wrongFamily:
			if f.setFamily(reading.family); !r.fitsQuick(f) {
				f.Place = inFull
			}
		}
	}
	switch {
	case len(unread) > 0:
		return nil, fmt.Errorf("readings.csv has no row for %s; -worksheet writes their diffs", list(slices.Values(unread)))
	case len(unused) > 0:
		return nil, fmt.Errorf("readings.csv has rows for %s, which are in neither quick nor the sample; move any correction to labels.csv", list(maps.Keys(unused)))
	}
	return rates, nil
}

func (e errorRates) add(f *fix, wrong bool) {
	origin := "families from a source"
	if f.FamilyFrom == suite.ModelLabelled {
		origin = "model-labelled families"
	}
	for _, group := range []string{string(f.Place), string(f.Place) + ", " + origin} {
		rate := e[group]
		rate.Of, rate.Rolls = rate.Of+1, 1
		if wrong {
			rate.Count++
		}
		e[group] = rate
	}
}

func (e errorRates) String() string {
	var text strings.Builder
	for _, group := range slices.Sorted(maps.Keys(e)) {
		fmt.Fprintf(&text, "wrong in %s: %d of %d %s\n", group, e[group].Count, e[group].Of, e[group].Interval())
	}
	return text.String()
}

// writeWorksheet writes what whoever labels or reads the fixes needs to see.
func writeWorksheet(path string, fixes []*fix) error {
	var text bytes.Buffer
	for _, f := range fixes {
		if err := json.NewEncoder(&text).Encode(f); err != nil {
			return err
		}
	}
	return os.WriteFile(path, text.Bytes(), 0o600)
}

func list(ids iter.Seq[string]) string { return strings.Join(slices.Sorted(ids), ", ") }
