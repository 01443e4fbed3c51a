package replay

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/assaybench/assay/internal/plain"
)

// shortestSecret keeps a value such as "1" from being struck out of every message.
const shortestSecret = 4

// maxMessage bounds a stored message or reason, in bytes.
const maxMessage = 2000

// A scrubber strikes out the values of an arm's environment variables.
type scrubber struct{ secrets *strings.Replacer }

func newScrubber(names []string) scrubber {
	type spelling struct{ text, name string }
	var spellings []spelling
	for _, name := range names {
		value := os.Getenv(name)
		quoted, _ := json.Marshal(value)
		for _, text := range []string{
			value, strings.TrimSpace(value), string(quoted[1 : len(quoted)-1]), strings.ReplaceAll(value, "/", `\/`),
			strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(value),
			url.QueryEscape(value), url.PathEscape(value), base64.RawStdEncoding.EncodeToString([]byte(value)),
		} {
			if len(value) >= shortestSecret && len(text) >= shortestSecret {
				spellings = append(spellings, spelling{text, name})
			}
		}
	}
	// One value may begin with another.
	slices.SortStableFunc(spellings, func(a, b spelling) int { return cmp.Compare(len(b.text), len(a.text)) })
	var pairs []string
	for _, s := range spellings {
		pairs = append(pairs, s.text, "$"+s.name)
	}
	return scrubber{strings.NewReplacer(pairs...)}
}

func (s scrubber) text(text string) string {
	return strings.ToValidUTF8(s.secrets.Replace(text), "\uFFFD")
}

// excerpt quotes the end of a program's standard error, for a terminal.
func (s scrubber) excerpt(stderr []byte) string {
	lines := strings.Split(strings.TrimSpace(s.text(string(stderr))), "\n")
	var quoted strings.Builder
	for _, line := range lines[max(0, len(lines)-8):] {
		if line != "" {
			quoted.WriteString("\n  | " + plain.Text(clip(line, 300)))
		}
	}
	return quoted.String()
}

// volatile matches what differs between two runs that went alike: a time, an
// address in memory, and the local end of a connection.
var volatile = regexp.MustCompile(`\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d(:\d\d([.,]\d+)?)?(Z|[+-]\d\d:?\d\d)?|\b0x[0-9a-f]{9,16}\b|:\d{4,5}->`)

// tidy makes an arm's words fit to store: the same on every run, and free of secrets.
func (b *bench) tidy(text string) string {
	if text == "" {
		return ""
	}
	text = b.scrub.text(text)
	for _, prefix := range []string{"file://" + b.head.Path() + "/", b.head.Path() + "/", b.dir + "/"} {
		text = strings.ReplaceAll(text, prefix, "")
	}
	if strings.Contains(text, b.scratch.Path) {
		text = regexp.MustCompile(regexp.QuoteMeta(b.scratch.Path)+`(/w\d+)?`).ReplaceAllString(text, ".")
	}
	return clip(volatile.ReplaceAllString(text, "…"), maxMessage)
}

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit] + "…"
}
