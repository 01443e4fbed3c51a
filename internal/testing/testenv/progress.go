package testenv

import "regexp"

var progressLine = regexp.MustCompile(`(?m)^assay: (still working|[^:\n]+: (\d+ of \d+|[\d.]+ \w+ so far)).*\n`)

// WithoutProgress returns the command's messages less the lines of progress, which only a slow machine prints.
func WithoutProgress(stderr string) string { return progressLine.ReplaceAllString(stderr, "") }
