// Package plain keeps text that others wrote from acting as anything but text.
package plain

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text makes s safe to print within one line of a terminal. Control characters,
// line breaks, invisible formatting and invalid UTF-8 are shown as Go escapes.
func Text(s string) string { return escape(s, "") }

// Lines is [Text] for a passage such as a diff: it keeps tabs and line breaks.
func Lines(s string) string { return escape(strings.ReplaceAll(s, "\r\n", "\n"), "\t\n") }

// Cell is [Text] for a spreadsheet: what would be read as a formula gains a
// leading apostrophe. Quoting for CSV is still the writer's job.
func Cell(s string) string {
	s = Text(s)
	first, _ := utf8.DecodeRuneInString(strings.TrimSpace(s))
	if strings.ContainsRune("=+-@＝＋－＠", first) {
		return "'" + s
	}
	return s
}

func escape(s, keep string) string {
	var out strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, s[0])
		case unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) && !strings.ContainsRune(keep, r):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			out.WriteRune(r)
		}
		s = s[size:]
	}
	return out.String()
}
