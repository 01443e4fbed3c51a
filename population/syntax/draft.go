package syntax

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/assaybench/assay/population"
)

// A draft is an outline in the making.
type draft struct {
	source  []byte
	outline population.Outline
}

// list records a statement, with the comma or semicolon that follows it on its line.
func (d *draft) list(s population.Statement) {
	if rest := bytes.TrimLeft(d.source[s.Span.End:], " \t"); len(rest) > 0 && (rest[0] == ',' || rest[0] == ';') {
		s.Span.End = len(d.source) - len(rest) + 1
	}
	d.outline.Statements = append(d.outline.Statements, s)
}

// maxName bounds a name, which otherwise grows with the depth of nesting.
const maxName = 300

func bounded(name string) string { return strings.ToValidUTF8(name[max(0, len(name)-maxName):], "") }

func unquote(name string) string { return cmp.Or(strings.Trim(name, "\"'`"), name) }
