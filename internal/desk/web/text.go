package web

import (
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"

	"github.com/assaybench/assay/internal/lang"
)

// A piece is text of one style. Pages are built from pieces and never from markup, so the template escapes everything.
type piece struct{ Class, Text string }

// unseen is the class of a character that would be invisible, or would reorder its neighbours.
const unseen = "unseen"

func reveal(text string) []piece {
	return appendRevealed(nil, "", strings.ReplaceAll(text, "\r\n", "\n"))
}

func appendRevealed(pieces []piece, class, text string) []piece {
	start := 0
	flush := func(end int) {
		if end > start {
			pieces = append(pieces, piece{class, text[start:end]})
		}
	}
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRuneInString(text[at:])
		if name := nameIfUnseen(r, text[at:at+size]); name != "" {
			flush(at)
			pieces, start = append(pieces, piece{unseen, name}), at+size
		}
		at += size
	}
	flush(len(text))
	return pieces
}

func nameIfUnseen(r rune, encoded string) string {
	switch {
	case r == ' ' || r == '\t' || r == '\n':
		return ""
	case r == utf8.RuneError && len(encoded) == 1:
		return fmt.Sprintf("0x%02X", encoded[0])
	case unicode.In(r, unicode.Cc, unicode.Cf, unicode.Z, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point):
		return fmt.Sprintf("%U", r)
	}
	return ""
}

// A painter colours the code of one page. Lexers can be slow on odd input, so past its deadline code stays plain.
type painter struct{ deadline time.Time }

func newPainter() painter { return painter{time.Now().Add(3 * time.Second)} }

// paint returns the pieces of each line. Together they always spell that line exactly.
func (p painter) paint(path string, lines []string) [][]piece {
	painted := make([][]piece, len(lines)+1)
	rest, n := strings.Join(lines, "\n")+"\n", 0
	take := func(class string, size int) {
		for part := range strings.Lines(rest[:size]) {
			text, ended := strings.CutSuffix(part, "\n")
			if painted[n] = append(painted[n], piece{class, text}); ended {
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
