package licence

import (
	"regexp"
	"slices"
	"strings"

	"github.com/google/licensecheck"
)

// permissive lists, by SPDX id, the licences that ask for no more than credit.
var permissive = []string{
	"0BSD", "Apache-2.0", "BSD-2-Clause", "BSD-2-Clause-Views", "BSD-3-Clause", "BSL-1.0", "BlueOak-1.0.0", "CC0-1.0",
	"HPND", "ISC", "MIT", "MIT-0", "MIT-CMU", "Unlicense", "Zlib",
}

const (
	maxStrayWords = 40
	headerLines   = 60
)

var (
	copyrightLine = regexp.MustCompile(`(?i)^\W*(?:copyright\W*(?:c\W+)?(?:\d{4}|\[?yyyy)|copyright\s*:?\s*(?:\(c\)|©)|\(c\)\s*\d{4}|©|spdx-filecopyrighttext:)`)
	// otherTerms are words that no permissive licence holds.
	otherTerms = regexp.MustCompile(`(?i)\b(?:[al]?gpl(?:v?\d)?|general public licen[sc]e|mozilla public|eclipse public|[me]pl-\d|sspl|busl|` +
		`business source|elastic licen[sc]e|commons clause|polyform|cc[- ]by|proprietary|confidential|unlicensed|see licen[sc]e in)\b`)
	// conditions are words with which a line beside a licence may add to it or take from it.
	conditions = regexp.MustCompile(`(?i)\b(?:not|no|never|cannot|only|except\w*|unless|but|must|shall|may|prohibit\w*|forbid\w*|restrict\w*|` +
		`\w*commercial\w*|requires?d?|permission|conditions?|subject to|excluding|portions?|parts?|third|evil|purposes?|pay|fees?)\b`)
	spdxTag       = regexp.MustCompile(`(?i)SPDX-Licen[sc]e-Identifier:[ \t]*([^\r\n]*)`)
	licensedUnder = regexp.MustCompile(`(?i)\b(?:licen[sc]ed|released|distributed) under\b.*\n?.*|@licen[sc]e[ \t]+\w.*|(?m:^[\s#*/:]*licen[sc]e:[ \t]+\w.*)`)
	licenceLine   = regexp.MustCompile(`(?i)licen[sc]e[^\n]*(?:\{[^}]*\})?`)
	word          = regexp.MustCompile(`\pL+`)
)

// identify returns the id of the permissive licence that a licence file holds, if it holds nothing else.
func identify(text string) (string, bool) {
	if otherTerms.MatchString(text) {
		return "", false
	}
	// Holders' names are checked here and cut out, so that a long list of them is not stray text.
	var body strings.Builder
	for line := range strings.Lines(text) {
		if copyrightLine.MatchString(line) {
			if conditions.MatchString(line) {
				return "", false
			}
			line = "Copyright\n"
		}
		body.WriteString(line)
	}
	terms := body.String()
	var id, stray string
	end := 0
	for _, match := range licensecheck.Scan([]byte(terms)).Match {
		if match.IsURL && (id == "" || id == match.ID) {
			continue // A link is not the text that must go with a copy.
		}
		if id != "" && id != match.ID {
			return "", false
		}
		id, stray, end = match.ID, stray+terms[end:max(end, match.Start)]+preamble(terms[match.Start:match.End]), match.End
	}
	stray += terms[end:]
	return id, slices.Contains(permissive, id) && !conditions.MatchString(stray) && len(word.FindAllString(stray, maxStrayWords+1)) <= maxStrayWords
}

var grantStart = regexp.MustCompile(`(?i)permission\s+(?:is\s+hereby|to\s+use)|redistribution\s+and\s+use|licensed\s+under|apache\s+license|this\s+(?:software\s+is\s+provided|is\s+free)`)

// preamble returns the start of a match that is not the licence's own text. The scanner
// includes whatever follows the word "copyright" there, which could hide a condition.
func preamble(matched string) string {
	if start := grantStart.FindStringIndex(matched); start != nil {
		return "\n" + matched[:start[0]] + "\n"
	}
	if first, _, _ := strings.Cut(matched, "\n"); strings.Contains(strings.ToLower(first), "copyright") {
		return matched
	}
	return "\n"
}

// agrees reports whether a source file says nothing against the licence id.
func agrees(source, id string) bool {
	for _, tag := range spdxTag.FindAllStringSubmatch(source, -1) {
		if !strings.EqualFold(strings.Trim(tag[1], " \t*/#<>-\"'()"), id) {
			return false
		}
	}
	top := header(source)
	if otherTerms.MatchString(top) {
		return false
	}
	family, _, _ := strings.Cut(strings.ToLower(id), "-")
	for _, statement := range licensedUnder.FindAllString(top, -1) {
		if !strings.Contains(strings.ToLower(statement), family) && !strings.Contains(strings.ToLower(top), family+" licen") {
			return false
		}
	}
	return !slices.ContainsFunc(licensecheck.Scan([]byte(source)).Match, func(match licensecheck.Match) bool { return match.ID != id })
}

// declaresOtherTerms reports whether package metadata names a licence that is not permissive.
func declaresOtherTerms(metadata string) bool {
	return slices.ContainsFunc(licenceLine.FindAllString(metadata, -1), otherTerms.MatchString)
}

// copyrights returns the copyright lines at the top of a source file.
func copyrights(source string) []string {
	var lines []string
	for line := range strings.Lines(header(source)) {
		if copyrightLine.MatchString(line) {
			lines = append(lines, strings.Trim(line, " \t\r\n#*/!:\"'"))
		}
	}
	return lines
}

func header(source string) string {
	end, count := 0, 0
	for line := range strings.Lines(source) {
		if count++; count > headerLines {
			break
		}
		end += len(line)
	}
	return source[:min(end, 8<<10)]
}
