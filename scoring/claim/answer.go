package claim

import (
	"fmt"
	"slices"
	"strings"
)

// An Answer is a person's reply to one question. It is missing when it is
// blank or a placeholder such as "TODO". Some questions may be set aside with a
// reason; see [NotApplicable].
type Answer string

// NotApplicable sets a question aside. In a file, write "n/a: " and the reason.
func NotApplicable(reason string) Answer { return Answer("n/a: " + reason) }

const punctuation = " \t\r\n.,:;!?-–—_*…()[]<>"

func (a Answer) folded() string {
	return strings.Trim(strings.ToLower(strings.Join(strings.Fields(string(a)), " ")), punctuation)
}

func (a Answer) blank() bool {
	text := a.folded()
	return slices.Contains([]string{"", "todo", "tbd", "tbc", "fixme", "xxx", "unknown"}, text) ||
		strings.HasPrefix(text, "todo:")
}

// denial reports whether the answer says only that there is no such thing.
func (a Answer) denial() bool {
	return slices.Contains([]string{"no", "none", "nobody", "no one", "false"}, a.folded())
}

// setAside reports whether the answer says that the question does not apply, and why.
func (a Answer) setAside() (reason Answer, ok bool) {
	for _, prefix := range []string{"n/a", "not applicable", "na"} {
		rest, found := strings.CutPrefix(a.folded(), prefix)
		if found && (rest == "" || strings.TrimLeft(rest, punctuation) != rest) {
			return Answer(rest), true
		}
	}
	return "", false
}

func (a Answer) given() bool {
	_, aside := a.setAside()
	return !a.blank() && !aside && !a.denial()
}

// A Gap is one thing that a document lacks or contradicts.
type Gap struct {
	// Field is the key in the file, such as "run.prompt" or "result[2].origin".
	// Tables in a list count from 1.
	Field   string `json:"field"`
	Problem string `json:"problem"`
}

// String returns the gap as "field: problem".
func (g Gap) String() string { return g.Field + ": " + g.Problem }

type gaps []Gap

func (g *gaps) add(field, format string, args ...any) {
	*g = append(*g, Gap{Field: field, Problem: fmt.Sprintf(format, args...)})
}

// under adds the gaps of a nested table.
func (g *gaps) under(table string, nested []Gap) {
	for _, gap := range nested {
		g.add(table+"."+gap.Field, "%s", gap.Problem)
	}
}

// require is for a question that always applies.
func (g *gaps) require(field string, a Answer, what string) {
	if !a.given() {
		g.add(field, "give %s", what)
	}
}

// requireOrSetAside is for a question that may not apply.
func (g *gaps) requireOrSetAside(field string, a Answer, what string) {
	if reason, aside := a.setAside(); !a.given() && (!aside || reason.blank()) {
		g.add(field, `give %s, or "n/a: " and the reason`, what)
	}
}

// requireOrNone is for a question to which "none" is an answer.
func (g *gaps) requireOrNone(field string, a Answer, what string) {
	if !a.given() && !a.denial() {
		g.add(field, `give %s, or "none"`, what)
	}
}

func nth(table string, index int) string { return fmt.Sprintf("%s[%d]", table, index+1) }
