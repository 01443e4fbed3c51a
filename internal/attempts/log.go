package attempts

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// An Entry is the raw output of one run of an arm. A log holds one on each line, in JSON.
//
// A file-by-file arm runs on a batch of files, each of which may serve several cases. The entry
// of such a run has a Batch and no Case. Each case has another, with its Paths and no output.
type Entry struct {
	Canary  bool                     `json:"canary,omitempty"`
	Case    store.Ref[manifest.Case] `json:"case,omitzero"`
	Roll    int                      `json:"roll,omitempty"`
	Attempt int                      `json:"attempt,omitempty"`
	// Base is set where the arm was given the case's base tree.
	Base bool `json:"base,omitempty"`
	// Batch lists the neutral names that the arm was given, and Paths has a case's real path for each of its own.
	Batch  []string          `json:"batch,omitempty"`
	Paths  map[string]string `json:"paths,omitempty"`
	Report string            `json:"report,omitempty"`
	Stderr string            `json:"stderr,omitempty"`
}

// CaseNames says what a reader calls each case.
type CaseNames map[store.Ref[manifest.Case]]string

// WriteLogs writes the raw output on the job's cases that has not yet expired.
// The text is the tool's: private, and not safe for a terminal.
func (j Job) WriteLogs(ctx context.Context, w io.Writer, arm string, names CaseNames) error {
	entries, plainText, err := j.readLogs(ctx)
	if err != nil {
		return err
	}
	if len(j.Cases) != 1 {
		if _, err := w.Write(plainText); err != nil {
			return err
		}
	}
	return WriteEntries(w, entries, arm, j.Cases, names)
}

// readLogs returns apart the logs that were written as plain text, under rules 1.
func (j Job) readLogs(ctx context.Context) (entries []Entry, plainText []byte, _ error) {
	names, err := j.Read(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, session := range slices.Sorted(maps.Keys(names.usages)) {
		records := names.usages[session]
		for _, number := range slices.Sorted(maps.Keys(records)) {
			u, err := records[number].read(ctx, j.Store)
			if err != nil {
				return nil, nil, err
			}
			if u.Log == "" {
				continue
			}
			log, err := j.Store.GetTransient(ctx, u.Log)
			if err != nil && !errors.Is(err, store.ErrNotFound) {
				return nil, nil, err
			}
			if !bytes.HasPrefix(log, []byte("{")) {
				plainText = append(plainText, log...)
				continue
			}
			more, err := ParseLog(log)
			if err != nil {
				return nil, nil, fmt.Errorf("%w: the log %s: %w", store.ErrCorrupt, u.Log, err)
			}
			entries = append(entries, more...)
		}
	}
	return entries, plainText, nil
}

// ParseLog returns the entries of a log.
func ParseLog(log []byte) (entries []Entry, _ error) {
	for line := range bytes.Lines(log) {
		var entry Entry
		if err := json.Unmarshal(line, &entry); err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// WriteEntries writes the entries about some cases, for a person. A file in a batch is
// shown as CASE/PATH, since two cases may have one path; if there is one case, its own are shown as PATH.
func WriteEntries(w io.Writer, entries []Entry, arm string, cases []store.Ref[manifest.Case], names CaseNames) error {
	wanted, alone := map[store.Ref[manifest.Case]]bool{}, len(cases) == 1
	for _, c := range cases {
		wanted[c] = true
	}
	shownAs, own := names.files(entries, wanted, alone)
	for _, e := range entries {
		var heading string
		var renames []string
		switch {
		case e.Canary && !alone:
			heading = "its canary"
		case wanted[e.Case] && e.Report+e.Stderr != "":
			heading = fmt.Sprintf("%s, roll %d, attempt %d", names.of(e), e.Roll, e.Attempt)
		case !e.Canary && slices.ContainsFunc(e.Batch, func(neutral string) bool { return own[neutral] }):
			heading = fmt.Sprintf("a batch of %d, roll %d, with:", len(e.Batch), e.Roll)
			for _, neutral := range e.Batch {
				if renames = append(renames, neutral, cmp.Or(shownAs[neutral], neutral)); own[neutral] {
					heading += "\n    " + shownAs[neutral]
				}
			}
		default:
			continue
		}
		text := fmt.Sprintf("=== %s on %s\n", arm, heading)
		for _, stream := range [][2]string{{"report", e.Report}, {"standard error", e.Stderr}} {
			if stream[1] != "" {
				text += fmt.Sprintf("--- %s\n%s\n", stream[0], strings.NewReplacer(renames...).Replace(strings.TrimSuffix(stream[1], "\n")))
			}
		}
		if _, err := io.WriteString(w, text); err != nil {
			return err
		}
	}
	return nil
}

func (names CaseNames) of(e Entry) string {
	name := cmp.Or(names[e.Case], e.Case.String())
	if e.Base {
		return name + "/base"
	}
	return name
}

// files returns what to show for each neutral name, and which of them belong to a wanted case.
func (names CaseNames) files(entries []Entry, wanted map[store.Ref[manifest.Case]]bool, alone bool) (shownAs map[string]string, own map[string]bool) {
	shownAs, own = map[string]string{}, map[string]bool{}
	for _, e := range entries {
		for neutral, path := range e.Paths {
			if !own[neutral] {
				shownAs[neutral], own[neutral] = names.of(e)+"/"+path, wanted[e.Case]
			}
			if alone && wanted[e.Case] && !e.Base {
				shownAs[neutral] = path
			}
		}
	}
	return shownAs, own
}
