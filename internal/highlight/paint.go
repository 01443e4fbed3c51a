// Package highlight lays out files and patches as rows of coloured text, for a page's template to draw.
package highlight

import (
	"regexp"
	"strings"
	"time"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"

	"github.com/assaybench/assay/internal/lang"
)

// A Painter colours the code of one page. Lexers can be slow on odd input, so past its deadline code stays plain.
type Painter struct{ deadline time.Time }

// NewPainter returns a painter that colours for so long.
func NewPainter(budget time.Duration) Painter { return Painter{time.Now().Add(budget)} }

// paint returns the pieces of each line. Together they always spell that line exactly.
func (p Painter) paint(path string, lines []string) [][]Piece {
	painted := make([][]Piece, len(lines)+1)
	rest, n := strings.Join(lines, "\n")+"\n", 0
	take := func(class string, size int) {
		for part := range strings.Lines(rest[:size]) {
			text, ended := strings.CutSuffix(part, "\n")
			if painted[n] = append(painted[n], Piece{class, text}); ended {
				n++
			}
		}
		rest = rest[size:]
	}
	next := tokens(path, rest)
	for token := next(); token != chroma.EOF && strings.HasPrefix(rest, token.Value) && time.Now().Before(p.deadline); token = next() {
		take(classOf(token.Type), len(token.Value))
	}
	take("", len(rest))
	return painted[:len(lines)]
}

// paintFrom paints lines that start at line first of their file, and so perhaps inside a comment or a string.
func (p Painter) paintFrom(path string, first int, lines []string) [][]Piece {
	if first > 1 {
		if opener := openAtStart(path, lines); opener != "" {
			return p.paint(path, append([]string{opener}, lines...))[1:]
		}
	}
	return p.paint(path, lines)
}

// openAtStart guesses which docstring or block comment is open where some lines of a file begin.
func openAtStart(path string, lines []string) string {
	text := strings.Join(lines, "\n")
	if dialect := lang.OfFile(path, text); dialect == nil {
		return ""
	} else if dialect.Highlighter != "python" {
		if before, _, closed := strings.Cut(text, "*/"); closed && !strings.Contains(before, "/*") && !strings.ContainsAny(lastLine(before), `"'`+"`/") {
			return "/*"
		}
		return ""
	}
	quotes := tripleQuote.FindStringIndex(text)
	if quotes == nil {
		return ""
	}
	before := text[:quotes[0]]
	rest, _, _ := strings.Cut(text[quotes[1]:], "\n")
	if strings.TrimSpace(rest) != "" || beforeString.MatchString(before) {
		return ""
	}
	return text[quotes[0]:quotes[1]]
}

var (
	tripleQuote = regexp.MustCompile(`"""|'''`)
	// beforeString matches text after which a string would open.
	beforeString = regexp.MustCompile(`(?i)([:=(\[,+]|\breturn)\s*[rbfu]{0,2}$`)
)

func lastLine(text string) string { return text[strings.LastIndex(text, "\n")+1:] }

// lexerByExtension serves the files of a patch that are not source.
var lexerByExtension = map[string]string{
	"json": "json", "toml": "toml", "yaml": "yaml", "yml": "yaml", "html": "html", "sh": "bash",
}

func tokens(path, text string) chroma.Iterator {
	name := lexerByExtension[strings.ToLower(path[strings.LastIndex(path, ".")+1:])]
	if dialect := lang.OfFile(path, text); dialect != nil {
		name = dialect.Highlighter
	}
	if name != "" {
		// The default options would turn a lone carriage return into a line break, and so hide it.
		if next, err := lexers.Get(name).Tokenise(&chroma.TokeniseOptions{State: "root"}, text); err == nil {
			return next
		}
	}
	return chroma.Literator()
}

func classOf(token chroma.TokenType) string {
	switch {
	case token.InCategory(chroma.Keyword), token == chroma.OperatorWord:
		return "keyword"
	case token.InCategory(chroma.Comment):
		return "comment"
	case token == chroma.LiteralStringInterpol, token.InSubCategory(chroma.LiteralNumber):
		return "number"
	case token.InSubCategory(chroma.LiteralString):
		return "string"
	case token == chroma.NameFunction, token == chroma.NameClass, token == chroma.NameDecorator, token == chroma.NameBuiltin:
		return "name"
	}
	return ""
}
