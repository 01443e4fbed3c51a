package population

import (
	"bytes"
	"path"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var languagesByExtension = map[string]Language{
	".py": Python, ".pyw": Python, ".wsgi": Python,
	".js": JavaScript, ".jsx": JavaScript, ".mjs": JavaScript, ".cjs": JavaScript,
	".ts": TypeScript, ".mts": TypeScript, ".cts": TypeScript, ".tsx": TSX,
}

// mayBeScript reports whether a file's first line, not its name, would give its language.
func mayBeScript(file string) bool {
	ext := path.Ext(file)
	return ext == "" || ext == ".cgi" || ext == ".fcgi"
}

var interpreters = map[string]Language{
	"python": Python, "pypy": Python, "node": JavaScript, "nodejs": JavaScript, "bun": TypeScript,
	"deno": TypeScript, "ts-node": TypeScript, "tsx": TypeScript,
}

// languageOf returns a file's language, or "" if it is not source that Assay reads.
func languageOf(file, text string) Language {
	language := languagesByExtension[strings.ToLower(path.Ext(file))]
	// Qt keeps translations in XML files named .ts.
	if language == TypeScript && (strings.HasPrefix(text, "<?xml") || strings.HasPrefix(text, "<!DOCTYPE")) {
		return ""
	}
	first, _, _ := strings.Cut(text, "\n")
	if command, ok := strings.CutPrefix(first, "#!"); ok && mayBeScript(file) {
		for word := range strings.FieldsSeq(command) {
			if language, ok := interpreters[strings.TrimRight(path.Base(word), "0123456789.")]; ok {
				return language
			}
		}
	}
	return language
}

var lineEndings = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "\u2400")

// decodeSource returns a file as UTF-8 with line feeds, numbered as Python and JavaScript
// number its lines. Bytes that are not UTF-8 are read as Latin-1, which keeps distinct
// bytes distinct. It reports false for a binary file.
func decodeSource(content []byte) (string, bool) {
	content = bytes.TrimPrefix(content, []byte("\ufeff"))
	if decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content); err == nil {
		content = decoded
	}
	if utf8.Valid(content) {
		return lineEndings.Replace(string(content)), true
	}
	if bytes.IndexByte(content, 0) >= 0 {
		return "", false
	}
	var text strings.Builder
	for len(content) > 0 {
		r, size := utf8.DecodeRune(content)
		if size == 1 {
			r = rune(content[0])
		}
		text.WriteRune(r)
		content = content[size:]
	}
	return lineEndings.Replace(text.String()), true
}

func splitLines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}
