package advisory

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/assaybench/assay/internal/input/textfile"
	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/scoring"
)

var (
	namedCWE = regexp.MustCompile(`(?:\bcwe[\s_:#\p{Pd}−]*|cwe\.mitre\.org/data/definitions/)(\d+(?:\s*/\s*\d+\b)*)`)
	// bareCWEs are numbers alone, or with a title after them.
	bareCWEs     = regexp.MustCompile(`^(\d+(?:[\s/]+\d+)*)\s*(?:[:(\p{Pd}]\s*\pL.*|\s+cwe.*)?$`)
	cweSeparator = regexp.MustCompile(`[,;|&+\n]|\band\b`)
	wholeDecimal = regexp.MustCompile(`^(\d+)[.,]0+$`)
	thousands    = regexp.MustCompile(`^1[,.\s\x{a0}\x{202f}']\d{3}$`)
	digits       = regexp.MustCompile(`\d+`)
	familyName   = regexp.MustCompile(`^[a-z][a-z0-9]*(-[a-z0-9]+)*$`)

	placeholders = []string{"", "-", "–", "—", "?", "n/a", "#n/a", "na", "nan", "none", "null", "tbd", "unknown", "nvd-cwe-noinfo", "nvd-cwe-other", "cwe-nvd-other", "cwe-noinfo", "cwe-other", "cwe-unknown"}
	// unscoped are the ecosystems of advisories that say only where the code is kept.
	unscoped = []string{"git", "github", "generic"}
)

// isPlaceholder spots the ways of writing that there is no value.
func isPlaceholder(text string) bool { return slices.Contains(placeholders, strings.ToLower(text)) }

// parseCWEs reads one or more CWEs, with or without prefixes and titles.
func parseCWEs(text string) ([]scoring.CWE, error) {
	text = strings.TrimSpace(strings.Trim(text, `[]'"`))
	if isPlaceholder(text) {
		return nil, nil
	}
	if thousands.MatchString(text) {
		return nil, fmt.Errorf("%q could be one CWE or two; write each as CWE-NUMBER", text)
	}
	text = wholeDecimal.ReplaceAllString(text, "$1")
	var numbers []string
	for _, item := range cweSeparator.Split(strings.ToLower(text), -1) {
		item = strings.Trim(strings.TrimSpace(item), `'"`)
		matches := append(bareCWEs.FindAllStringSubmatch(item, 1), namedCWE.FindAllStringSubmatch(item, -1)...)
		// A title need not decode, but a number must not be lost to the dash or space beside it.
		if err := textfile.CheckDecoded("a CWE", item); err != nil && len(matches) == 0 && digits.MatchString(item) {
			return nil, err
		}
		for _, match := range matches {
			numbers = append(numbers, digits.FindAllString(match[1], -1)...)
		}
	}
	var cwes []scoring.CWE
	for _, number := range numbers {
		// The bound also catches a date that a spreadsheet has turned into a day count.
		if n, err := strconv.Atoi(number); err == nil && 0 < n && n < 10_000 {
			cwes = append(cwes, scoring.CWE(n))
		}
	}
	if len(cwes) == 0 || len(cwes) < len(numbers) {
		return nil, fmt.Errorf("%.60q is not a CWE; write it as CWE-22 or 22", text)
	}
	return cwes, nil
}

// parseFamilies reads a list such as "Path Traversal; xss".
func parseFamilies(text string) ([]scoring.Family, error) {
	var families []scoring.Family
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(",;|/\n", r) }) {
		words := strings.FieldsFunc(strings.ToLower(item), func(r rune) bool { return unicode.IsSpace(r) || r == '_' })
		name := strings.Join(words, "-")
		if isPlaceholder(name) {
			continue
		}
		if !familyName.MatchString(name) {
			return nil, fmt.Errorf("%.60q is not the name of a family, such as path-traversal", item)
		}
		families = append(families, scoring.Family(name))
	}
	return families, nil
}

func parseEcosystem(text string) scoring.Ecosystem {
	text, _, _ = strings.Cut(strings.ToLower(norm.NFKC.String(text)), ":") // "Debian:12"
	text = strings.Trim(text, " \t\r\n.,")
	if language := lang.Named(text); language != nil {
		return language.Ecosystem
	}
	if slices.Contains(unscoped, text) {
		return ""
	}
	return scoring.Ecosystem(text)
}

// settleEcosystem prefers a scored ecosystem to those that repackage it. Two at once settle nothing.
func settleEcosystem(named []scoring.Ecosystem) scoring.Ecosystem {
	named = slices.DeleteFunc(slices.Clone(named), func(e scoring.Ecosystem) bool { return e == "" })
	scored := slices.DeleteFunc(lang.Ecosystems(), func(e scoring.Ecosystem) bool { return !slices.Contains(named, e) })
	switch {
	case len(scored) > 1, len(named) == 0:
		return ""
	case len(scored) == 1:
		return scored[0]
	}
	return slices.Min(named)
}
