package proof

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A StaticEvaluator judges a patch by its diff alone.
type StaticEvaluator struct {
	// Each substring must be in the lines that the diff adds, or removes.
	// Context lines, headers and the commit message do not count.
	RequiredAdded   []string `toml:"required_added"`
	RequiredRemoved []string `toml:"required_removed"`
}

// An Evaluation says which of an evaluator's substrings a diff has, in their order.
type Evaluation struct {
	Added, Removed []bool
}

// Accepted reports whether the diff has every substring of both lists.
func (e Evaluation) Accepted() bool {
	all := slices.Concat(e.Added, e.Removed)
	return len(all) > 0 && !slices.Contains(all, false)
}

// String returns the score, as in "1/1 added, 0/1 removed: rejected".
func (e Evaluation) String() string {
	verdict := "rejected"
	if e.Accepted() {
		verdict = "accepted"
	}
	return fmt.Sprintf("%s added, %s removed: %s", share(e.Added), share(e.Removed), verdict)
}

func share(found []bool) string {
	count := 0
	for _, ok := range found {
		if ok {
			count++
		}
	}
	return fmt.Sprintf("%d/%d", count, len(found))
}

// Evaluate reads a unified diff.
func (e StaticEvaluator) Evaluate(diff []byte) (Evaluation, error) {
	if err := e.validate(); err != nil {
		return Evaluation{}, err
	}
	changed, err := changedLines(string(diff))
	if err != nil {
		return Evaluation{}, err
	}
	return Evaluation{Added: find(e.RequiredAdded, changed.added), Removed: find(e.RequiredRemoved, changed.removed)}, nil
}

func (e StaticEvaluator) validate() error {
	all := slices.Concat(e.RequiredAdded, e.RequiredRemoved)
	if len(all) == 0 {
		return errors.New("required_added and required_removed are both empty, so every patch would be accepted")
	}
	if slices.ContainsFunc(all, func(s string) bool { return strings.TrimSpace(s) == "" }) {
		return errors.New("a required substring is blank, so it would match any patch")
	}
	return nil
}

func find(substrings, lines []string) []bool {
	text := strings.Join(lines, "\n")
	var found []bool
	for _, substring := range substrings {
		found = append(found, strings.Contains(text, substring))
	}
	return found
}

var hunkHeader = regexp.MustCompile(`^@@ -\d+(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@`)

type changes struct{ added, removed []string }

// changedLines follows each hunk's line counts, since a removed line that
// begins with "--" looks just like a file header.
func changedLines(diff string) (changes, error) {
	var changed changes
	var oldLeft, newLeft, number int
	for line := range strings.Lines(diff) {
		number++
		line = strings.TrimRight(line, "\r\n")
		switch {
		case oldLeft == 0 && newLeft == 0:
			if header := hunkHeader.FindStringSubmatch(line); header != nil {
				oldLeft, newLeft = hunkLength(header[1]), hunkLength(header[2])
			}
		case strings.HasPrefix(line, `\`):
		case strings.HasPrefix(line, "+") && newLeft > 0:
			changed.added = append(changed.added, line[1:])
			newLeft--
		case strings.HasPrefix(line, "-") && oldLeft > 0:
			changed.removed = append(changed.removed, line[1:])
			oldLeft--
		case (line == "" || line[0] == ' ') && oldLeft > 0 && newLeft > 0:
			oldLeft--
			newLeft--
		default:
			return changes{}, fmt.Errorf("line %d does not fit its hunk's header; make the diff again with git diff", number)
		}
	}
	if oldLeft > 0 || newLeft > 0 {
		return changes{}, errors.New("the diff ends in the middle of a hunk; make it again with git diff")
	}
	if len(changed.added)+len(changed.removed) == 0 {
		return changes{}, errors.New("it is not a unified diff, or changes no line; make one with git diff --no-color")
	}
	return changed, nil
}

func hunkLength(digits string) int {
	length, err := strconv.Atoi(digits)
	if err != nil {
		return 1 // a header leaves out a length of one
	}
	return length
}
