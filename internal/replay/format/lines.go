package format

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/assaybench/assay/internal/input/textfile"
	"github.com/assaybench/assay/scoring"
)

var (
	// findingLine also takes a column after the line, and a range of lines. It stops before the text, which may be long.
	findingLine = regexp.MustCompile(`^\s*(.+?):(\d{1,9})(?:-(\d{1,9}))?:(?:\d+:)?\s*`)
	colour      = regexp.MustCompile("\x1b\\[[0-9;]*[mK]")
	// crash is what Python, Node.js and Java write as they exit with 1, which is also how many tools say that they found something.
	crash = regexp.MustCompile(`(?m)^(Traceback \(most recent call last\):|Node\.js v\d|Exception in thread "main")`)
)

// Lines returns the Reader of "path:line: text". It passes over the lines that match
// ignore. A finding's rule is the first word of its text that rules lists.
func Lines(ignore string, rules map[string][]scoring.Family) (Reader, error) {
	ignored, err := regexp.Compile(ignore)
	if err != nil {
		return nil, fmt.Errorf("ignore: %w", err)
	}
	passedOver := func(line string) bool { return line == "" || ignore != "" && ignored.MatchString(line) }
	return func(_ context.Context, raw Raw) (report Report, _ error) {
		text, err := textfile.Decode(raw.Report)
		if err != nil {
			return report, err
		}
		var stray string
		for line := range strings.Lines(colour.ReplaceAllString(string(text), "")) {
			line = strings.TrimRightFunc(line, unicode.IsSpace)
			switch match := findingLine.FindStringSubmatch(line); {
			case passedOver(line):
			case match != nil:
				said := line[len(match[0]):]
				finding := scoring.Finding{Path: raw.Relative(match[1]), Message: said, Rule: ruleIn(said, rules), CWEs: CWEsIn(said)}
				finding.Line, _ = strconv.Atoi(match[2])
				finding.EndLine, _ = strconv.Atoi(match[3])
				report.Findings = append(report.Findings, finding)
			default:
				if report.Unparsed++; stray == "" {
					stray = line
				}
			}
		}
		switch misplaced := findingIn(raw.Stderr, raw, passedOver); {
		case raw.Status != 0 && crash.Match(raw.Stderr):
			return report, fmt.Errorf("%w: the program crashed, and exited with status %d", ErrUnfinished, raw.Status)
		case len(report.Findings) > 0:
		case misplaced != "":
			return report, fmt.Errorf("standard error has what looks like a finding; set stderr = true to read it, or ignore to pass it over: %s", misplaced)
		case stray != "":
			return report, fmt.Errorf(`a line is not "path:line: text", and ignore does not match it: %s`, stray)
		case raw.Status != 0 && len(raw.Stderr) > 0:
			// grep exits with 1 when it finds nothing, and a script does when it crashes. Only the script says why.
			return report, fmt.Errorf("%w: it has no finding, and the program exited with status %d after writing to standard error", ErrUnfinished, raw.Status)
		}
		return report, nil
	}, nil
}

// findingIn returns the first line of an output that reads as a finding in a changed file, and is not passed over.
func findingIn(output []byte, raw Raw, passedOver func(line string) bool) string {
	for line := range strings.Lines(colour.ReplaceAllString(string(output), "")) {
		line = strings.TrimRightFunc(line, unicode.IsSpace)
		if match := findingLine.FindStringSubmatch(line); match != nil && !passedOver(line) && slices.Contains(raw.Changed, raw.Relative(match[1])) {
			return line
		}
	}
	return ""
}

func ruleIn(text string, rules map[string][]scoring.Family) string {
	for word := range strings.FieldsSeq(text) {
		word = strings.Trim(word, "[]():,.")
		if _, listed := rules[word]; listed {
			return word
		}
	}
	return ""
}
