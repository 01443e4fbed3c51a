package scoringtest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/lang"
)

// A meaning is what a label's keyword says of a line.
type meaning struct {
	vulnerable bool
	// excused marks a fault that is known.
	excused bool
	// family is set where the label's names must be families.
	family bool
}

var keywords = map[string]meaning{
	"want":           {vulnerable: true, family: true},
	"todowant":       {vulnerable: true, family: true, excused: true},
	"ruleid":         {vulnerable: true},
	"todoruleid":     {vulnerable: true, excused: true},
	"ok":             {},
	"todook":         {excused: true},
	"deepruleid":     {vulnerable: true, excused: true},
	"proruleid":      {vulnerable: true, excused: true},
	"deeptodoruleid": {vulnerable: true, excused: true},
	"protodoruleid":  {vulnerable: true, excused: true},
	"deepok":         {excused: true},
	"prook":          {excused: true},
	"deeptodook":     {excused: true},
	"protodook":      {excused: true},
}

// A place is a line of a file. Line 0 is the whole file.
type place struct {
	path string
	line int
}

func (p place) String() string {
	if p.line == 0 {
		return p.path
	}
	return fmt.Sprintf("%s:%d", p.path, p.line)
}

// A label is what is expected of one family or rule in one place.
type label struct {
	meaning
	place
	name string
}

// A remark is a comment that has the shape of a label but no keyword.
type remark struct {
	place
	word  string
	colon bool
	names []string
}

// A doubt is a comment that starts with "ok:" and goes on as no label does. People write those too.
type doubt struct {
	place
	opener, text string
}

const (
	opener   = `(?:#+|//+|\{?/\*+|\(\*+|<!--|\{#|--)\s*`
	closer   = `\s*(?:\*/\}?|\*\)|-->|#\})?\s*$`
	oneName  = `\w(?:[\w./@-]*\w)?`
	nameList = `(` + oneName + `(?:\s*,\s*` + oneName + `)*)`
)

var (
	// Semgrep lets a second keyword, for its other engines, follow the first.
	labelShape = regexp.MustCompile(`(?:^|\s)\s*` + opener + `([A-Za-z][\w-]*(?: [A-Za-z]+)??)(\s*:\s*|\s+)(?:(?:deep|pro)\w+:\s*)*` + nameList + closer)
	labelStart = regexp.MustCompile(`(?:^|\s)(` + opener + `)([a-z]+)\s*:`)
	// These keywords are not found in code, as "ok:" is, so any sign before one is taken to start a comment.
	strayLabel = regexp.MustCompile(`([#/*;%!])\s*(ruleid|todoruleid|todook|todowant)\s*:`)
)

// A fixture is a file with its labels taken out.
type fixture struct {
	text    string
	labels  []label
	remarks []remark
	doubts  []doubt
}

func parseFixture(path, text string) (fixture, error) {
	var f fixture
	var stripped strings.Builder
	var waiting []label
	here := place{path: path}
	for line := range strings.Lines(text) {
		here.line++
		content := strings.TrimRight(line, "\r\n")
		code, labels, err := f.splitLine(here, content)
		if err != nil {
			return fixture{}, fmt.Errorf("%s: %w", here, err)
		}
		stripped.WriteString(code + line[len(content):])
		waiting = append(waiting, labels...)
		if strings.TrimSpace(code) == "" {
			continue
		}
		for _, l := range waiting {
			l.place = here
			f.labels = append(f.labels, l)
		}
		waiting = nil
	}
	if len(waiting) > 0 {
		return fixture{}, fmt.Errorf("%s: no code follows this label; put it above the line it is about", waiting[0].place)
	}
	f.text = stripped.String()
	return f, nil
}

// splitLine returns a line without its label, and notes a comment that may be a misspelt one.
func (f *fixture) splitLine(here place, line string) (code string, labels []label, err error) {
	code = line
	if match := labelShape.FindStringSubmatch(line); match != nil {
		word, colon := match[1], strings.Contains(match[2], ":")
		names := strings.Fields(strings.ReplaceAll(match[3], ",", " "))
		if meant, ok := keywords[word]; ok && colon {
			code = strings.TrimSuffix(line, match[0])
			for _, name := range names {
				labels = append(labels, label{meaning: meant, place: here, name: name})
			}
		} else {
			f.remarks = append(f.remarks, remark{place: here, word: word, colon: colon, names: names})
		}
	}
	for _, shape := range []*regexp.Regexp{labelStart, strayLabel} {
		start := shape.FindStringSubmatchIndex(code)
		if start == nil || insideString(code[:start[0]]) {
			continue
		}
		opener, word := strings.TrimSpace(code[start[2]:start[3]]), code[start[4]:start[5]]
		if _, isKeyword := keywords[word]; word == "ok" {
			f.doubts = append(f.doubts, doubt{here, opener, code[start[1]:]})
		} else if isKeyword {
			return "", nil, malformed(here.path, word, opener)
		}
	}
	return code, labels, nil
}

var closers = map[string]string{"#": "", "//": "", "--": "", "/*": " */", "{/*": " */}", "(*": " *)", "<!--": " -->", "{#": " #}"}

// malformed shows a label in the comment of the file's language or, failing that, in the kind it was found in.
func malformed(path, keyword, opener string) error {
	if dialect := lang.OfPath(path); dialect != nil {
		opener = dialect.Comment
	} else if _, known := closers[opener]; !known {
		opener = "#"
	}
	return fmt.Errorf("this looks like a label but is not one; write %q, alone in the last comment of the line, with a space or nothing before the comment",
		opener+" "+keyword+": NAME, NAME"+closers[opener])
}

// isProse reports whether what follows "ok:" is a person's remark: it does not start with
// one of the names, or with a slip for one, however its words are joined.
func isProse(text string, names map[string]bool) bool {
	start := ""
	for _, word := range strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return strings.ContainsRune(" \t,;:()", r) }) {
		start += squeeze.Replace(word)
		for name := range names {
			name = squeeze.Replace(strings.ToLower(name))
			if slips := min(2, len(name)/3); len(start) <= len(name)+slips && distance(start, name) <= slips {
				return false
			}
		}
	}
	return start != ""
}

var squeeze = strings.NewReplacer(" ", "", "-", "", "_", "", ".", "")

// insideString guesses from its quotes whether the start of a line leaves a string open.
func insideString(start string) bool {
	return strings.Count(start, `"`)%2 == 1 || strings.Count(start, "'")%2 == 1 || strings.Count(start, "`")%2 == 1
}

// misspelling returns the keyword that a remark was probably meant to have.
// Short keywords are near many words, so with those a familiar name must follow.
func (r remark) misspelling(familiar func(name string) bool) (keyword string, ok bool) {
	word := strings.ToLower(squeeze.Replace(r.word))
	best := 3
	for candidate := range keywords {
		if d := distance(word, candidate); d < best || d == best && candidate < keyword {
			best, keyword = d, candidate
		}
	}
	switch {
	case best > min(2, len(keyword)/2) || word == "todo":
		return "", false
	case slices.ContainsFunc(r.names, familiar):
		return keyword, r.colon || best == 0
	default:
		return keyword, r.colon && best <= 1 && len(keyword) > len("want")
	}
}

// distance counts the letters to add, drop, change or swap to turn a into b.
func distance(a, b string) int {
	cost := make([][]int, len(a)+1)
	for i := range cost {
		cost[i] = make([]int, len(b)+1)
		for j := range cost[i] {
			if i == 0 || j == 0 {
				cost[i][j] = i + j
				continue
			}
			cost[i][j] = 1 + min(cost[i-1][j], cost[i][j-1], cost[i-1][j-1])
			if a[i-1] == b[j-1] {
				cost[i][j] = cost[i-1][j-1]
			} else if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				cost[i][j] = min(cost[i][j], cost[i-2][j-2]+1)
			}
		}
	}
	return cost[len(a)][len(b)]
}
