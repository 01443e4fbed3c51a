package population

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

var lineEndings = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "\u2400")

// decodeSource returns a file as UTF-8 with line feeds, which may be the content itself. It reports
// false for a binary file, which holds both a zero and bytes that do not decode.
func decodeSource(content []byte) ([]byte, bool) {
	// Following a file's past reads gigabytes, nearly all of which need nothing done.
	if utf8.Valid(content) && !bytes.HasPrefix(content, []byte("\ufeff")) && bytes.IndexByte(content, '\r') < 0 && bytes.IndexByte(content, 0) < 0 {
		return content, true
	}
	text, _, err := transform.String(transform.Chain(unicode.BOMOverride(transform.Nop), runes.ReplaceIllFormed()), string(content))
	if err != nil || strings.Contains(text, "\x00") && strings.Contains(text, "\ufffd") {
		return nil, false
	}
	return []byte(lineEndings.Replace(text)), true
}

func splitLines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}
