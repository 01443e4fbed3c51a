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
type scrubber struct {
	secrets *strings.Replacer
	// starts also strikes out the start of a value, which is all that a parser's error may quote.
	starts *strings.Replacer
}

// The lengths of the starts of a value that are struck out.
const shortestStart, longestStart = 6, 100

// A spelling is one way to write the secret in a variable.
type spelling struct{ text, name string }

// login matches the user and password in an address. Tools hide the password, but a token may stand for the user.
// Either may hold an @, as an email address does.
var login = regexp.MustCompile(`(//[^/:\s]*)(:[^/\s]*)?@`)

// newScrubber takes the names of secret variables, and other variables as NAME=VALUE, in which only a login is secret.
func newScrubber(names []string, others ...string) scrubber {
	var spellings, starts []spelling
	others = slices.Clone(others)
	for _, name := range names {
		value := os.Getenv(name)
		others = append(others, name+"="+value)
		quoted, _ := json.Marshal(value)
		for _, text := range []string{
			value, strings.TrimSpace(value), string(quoted[1 : len(quoted)-1]), strings.ReplaceAll(value, "/", `\/`),
			strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(value),
			url.QueryEscape(value), url.PathEscape(value), base64.RawStdEncoding.EncodeToString([]byte(value)),
		} {
			if len(value) >= shortestSecret && len(text) >= shortestSecret {
				spellings = append(spellings, spelling{text, name})
			}
			for n := shortestStart; n < min(len(text), longestStart); n++ {
				starts = append(starts, spelling{text[:n], name})
			}
		}
	}
	for _, variable := range others {
		name, value, _ := strings.Cut(variable, "=")
		for _, match := range login.FindAllStringSubmatch(value, -1) {
			spellings = append(spellings, spelling{match[0], name}, spelling{match[1] + ":", name})
		}
	}
	return scrubber{striking(spellings), striking(slices.Concat(spellings, starts))}
}

func striking(spellings []spelling) *strings.Replacer {
	// One value may begin with another.
	slices.SortStableFunc(spellings, func(a, b spelling) int { return cmp.Compare(len(b.text), len(a.text)) })
	var pairs []string
	for _, s := range spellings {
		pairs = append(pairs, s.text, "$"+s.name)
	}
	return strings.NewReplacer(pairs...)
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
	// The search is slow, and a noisy detector says a great deal.
	if strings.Contains(text, "0x") || colonBeforeDigit.MatchString(text) {
		text = volatile.ReplaceAllString(text, "…")
	}
	return clip(text, maxMessage)
}

var colonBeforeDigit = regexp.MustCompile(`:\d`)

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit] + "…"
}
