package table

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

const maxColumns = 16384

// A scanner splits text into records. encoding/csv cannot serve: its strict mode
// refuses the quotes and padding people type, and its lazy mode lets one unclosed
// quote swallow the rest of the file in silence.
type scanner struct {
	rest      string
	separator byte
	line      int
	width     int // of the last record, with its trailing empty cells
}

func newScanner(text string, separator byte, line int) *scanner {
	return &scanner{rest: text, separator: separator, line: line}
}

// more skips empty lines and comments, and reports whether a record follows.
func (s *scanner) more() bool {
	for s.rest != "" && (s.rest[0] == '#' || s.rest[0] == '\n') {
		_, s.rest, _ = strings.Cut(s.rest, "\n")
		s.line++
	}
	return s.rest != ""
}

// next returns a record without its trailing empty cells.
func (s *scanner) next() ([]string, error) {
	var cells []string
	for ended := false; !ended; {
		cell, err := s.cell()
		if err != nil {
			return nil, err
		}
		if cells = append(cells, Trim(cell)); len(cells) > maxColumns {
			return nil, fmt.Errorf("the row has more than %d cells", maxColumns)
		}
		ended = s.rest == "" || s.rest[0] == '\n'
		s.rest = s.rest[min(1, len(s.rest)):]
	}
	s.line++
	s.width = len(cells)
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells, nil
}

// cell reads up to the next separator or line end.
func (s *scanner) cell() (string, error) {
	start := strings.TrimLeft(s.rest, " ")
	// ="007" is how an export stops a spreadsheet from reading text as a number.
	body, quoted := strings.CutPrefix(strings.TrimPrefix(start, "="), `"`)
	if !quoted {
		return s.bare(), nil
	}
	end := closingQuote(body)
	if end < 0 {
		return "", errors.New("a double quote is never closed; close or remove it")
	}
	after := strings.TrimLeft(body[end+1:], " ")
	breaks := strings.Count(body[:end], "\n")
	if after != "" && after[0] != s.separator && after[0] != '\n' {
		if breaks > 0 {
			return "", errors.New("a double quote is not closed at the end of its cell; close or remove it")
		}
		return s.bare(), nil // The cell merely starts with a quotation.
	}
	s.rest, s.line = after, s.line+breaks
	return strings.ReplaceAll(body[:end], `""`, `"`), nil
}

func (s *scanner) bare() string {
	end := 0
	for end < len(s.rest) && s.rest[end] != s.separator && s.rest[end] != '\n' {
		end++
	}
	cell := s.rest[:end]
	s.rest = s.rest[end:]
	return cell
}

func closingQuote(body string) int {
	for i := 0; i < len(body); i++ {
		if body[i] != '"' {
			continue
		}
		if !strings.HasPrefix(body[i:], `""`) {
			return i
		}
		i++
	}
	return -1
}

// Trim removes the space and invisible characters that pasting leaves around a value.
func Trim(s string) string {
	return strings.TrimFunc(s, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
}
