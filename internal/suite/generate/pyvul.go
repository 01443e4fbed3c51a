package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
)

var (
	numberedCWE  = regexp.MustCompile(`^CWE-\d+$`)
	githubCommit = regexp.MustCompile(`^https://github\.com/[^/]+/[^/]+/(pull/\d+/)?commits?/[0-9a-f]{7,40}\b`)
)

// pyvulTable turns PyVul's lists of GitHub advisories, one for each CWE, into a table of fixes.
// An advisory with no link to a commit keeps its row, since another source may name its fix.
func pyvulTable(published []byte) ([]byte, error) {
	var byCWE map[string][]struct {
		ID    string   `json:"id"`
		Links []string `json:"src_links"`
	}
	if err := json.Unmarshal(published, &byCWE); err != nil {
		return nil, err
	}
	rows := [][]string{{"id", "cwe", "ecosystem", "fix commit"}}
	for _, cwe := range slices.Sorted(maps.Keys(byCWE)) {
		for _, advisory := range byCWE[cwe] {
			row := []string{advisory.ID, numberedCWE.FindString(cwe), "python"}
			rows = append(rows, append(row, ""))
			for _, link := range advisory.Links {
				if commit := githubCommit.FindString(link); commit != "" {
					rows = append(rows, append(row, commit))
				}
			}
		}
	}
	var table bytes.Buffer
	err := csv.NewWriter(&table).WriteAll(rows)
	return table.Bytes(), err
}
