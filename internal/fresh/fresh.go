// Package fresh makes the base of a case's fresh presentation out of its head.
// It needs no parser: sourcing has already worked out which lines to cut.
package fresh

import (
	"bytes"
	"fmt"

	"github.com/assaybench/assay/scoring"
)

// Base returns a file without the lines of its cut, which ascend. Every other byte is kept, and so is
// a byte order mark. Lines end at LF, CRLF or CR, in UTF-16 if the mark says so.
func Base(head []byte, cut []scoring.Lines) ([]byte, error) {
	mark, lines := split(head)
	kept, next := [][]byte{mark}, 1
	for _, run := range cut {
		if run.Start < next || run.End < run.Start || run.End > len(lines) {
			return nil, fmt.Errorf("lines %d to %d cannot be cut, in order, from a file of %d", run.Start, run.End, len(lines))
		}
		kept, next = append(kept, lines[next-1:run.Start-1]...), run.End+1
	}
	return bytes.Join(append(kept, lines[next-1:]...), nil), nil
}

// An encoding is how a file that starts with a mark spells the ends of its lines.
type encoding struct{ mark, cr, lf string }

var encodings = []encoding{{"\xff\xfe", "\r\x00", "\n\x00"}, {"\xfe\xff", "\x00\r", "\x00\n"}, {"\ufeff", "\r", "\n"}, {"", "\r", "\n"}}

// split returns a file's byte order mark, and its lines with their ends.
func split(content []byte) (mark []byte, lines [][]byte) {
	var e encoding
	at := func(i int, text string) bool { return bytes.HasPrefix(content[i:], []byte(text)) }
	for _, e = range encodings {
		if at(0, e.mark) {
			break
		}
	}
	start, width := len(e.mark), len(e.lf)
	for i := start; i < len(content); i += width {
		if at(i, e.lf) || at(i, e.cr) && !at(i+width, e.lf) {
			lines, start = append(lines, content[start:i+width]), i+width
		}
	}
	if start < len(content) {
		lines = append(lines, content[start:])
	}
	return content[:len(e.mark)], lines
}
