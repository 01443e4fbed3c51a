package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/manifest"
)

// How many results and drafts status lists, unless it is asked for all.
const (
	latestResults = 10
	latestDrafts  = 5
)

// latest prints the heading of a list, and returns what to put under it, newest first.
func latest[T any](p page, title string, items []T, most int, all bool) []T {
	items = slices.Clone(items)
	slices.Reverse(items)
	if !all && len(items) > most {
		p.line("%s, the latest %d of %d (--all lists the rest):", title, most, len(items))
		return items[:most]
	}
	if len(items) > 0 {
		p.line("%s, newest first:", title)
	}
	return items
}

func (p page) results(results []assay.ResultStatus, all bool) {
	for _, result := range latest(p, "Results", results, latestResults, all) {
		about := strings.Join(result.Arms, ", ")
		if result.Trial != "" {
			about += fmt.Sprintf(", trial %q", result.Trial)
		}
		if !result.Current {
			about += ", no longer current"
		}
		p.line("  %s\t%s\t%s %s\t%s", abbreviated(result.Digest), minute(result.At), result.Grade, cmp.Or(result.Population, abbreviated(result.Draft)), about)
		if result.Grade != manifest.Admission {
			if len(result.Statuses) > 0 {
				p.line("  \t\t\t  %s", conclusions(result.Statuses))
			}
			continue
		}
		for _, scope := range slices.Sorted(maps.Keys(result.Statuses)) {
			p.line("  \t\t\t  %s  %s", scope, result.Statuses[scope])
		}
	}
}

// conclusions counts the scopes that came to each.
func conclusions(statuses map[string]manifest.Status) string {
	counts := map[manifest.Status]int{}
	for _, status := range statuses {
		counts[status]++
	}
	var parts []string
	for _, status := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%s in %s", status, plain.Count(counts[status], "scope")))
	}
	return strings.Join(parts, ", ")
}

func (p page) drafts(drafts []assay.DraftStatus, all bool) {
	for _, draft := range latest(p, "Drafts", drafts, latestDrafts, all) {
		size := ""
		if draft.Fixes > 0 {
			size = fmt.Sprintf("%s, %s, ", plain.Count(draft.Fixes, "fix"), plain.Count(draft.Pushes, "push"))
		}
		p.line("  %s\t%s\t%s%s", abbreviated(draft.Digest), minute(draft.At), size, plain.Count(draft.Results, "result"))
	}
}

func abbreviated(d digest.Digest) string {
	_, digits, _ := strings.Cut(d.String(), ":")
	return fmt.Sprintf("%.12s", digits)
}

// minute shortens a time in RFC 3339. A ledger's times are its writers' word, so any other text stands as it is.
func minute(at string) string {
	parsed, err := time.Parse(time.RFC3339, at)
	if err != nil {
		return at
	}
	return parsed.UTC().Format("2006-01-02 15:04 UTC")
}
