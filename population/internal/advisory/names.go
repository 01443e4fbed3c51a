package advisory

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/assaybench/assay/internal/input/textfile"
)

const maxIDLength = 200

var (
	// wellKnownID finds a CVE however its dashes were typed, and a GHSA.
	wellKnownID = regexp.MustCompile(`(?i)\bcve[\p{Pd}−_ ](\d{4})[\p{Pd}−_ ](\d{4,})\b|\bghsa(?:-[0-9a-z]{4}){3}\b`)
	// datedID is the shape of most other databases' ids.
	datedID = regexp.MustCompile(`\b[A-Z]+-\d{4}-\d+\b`)
)

func checkID(id string) error {
	switch {
	case id == "":
		return errors.New(`the record has no "id"; add one`)
	case len(id) > maxIDLength || strings.ContainsFunc(id, unicode.IsControl):
		return fmt.Errorf("an id has no control characters and at most %d bytes", maxIDLength)
	}
	return textfile.CheckDecoded("the id", id)
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// wellKnownIDs returns the CVEs and GHSAs in some text, as their databases spell them.
func wellKnownIDs(text string) (ids []string) {
	for _, match := range wellKnownID.FindAllStringSubmatch(text, -1) {
		if match[1] != "" {
			ids = append(ids, "CVE-"+match[1]+"-"+match[2])
		} else {
			ids = append(ids, "GHSA"+strings.ToLower(match[0][len("GHSA"):]))
		}
	}
	return ids
}

// unlink returns the id in a link to an advisory's page, and any other text as it is.
func unlink(text string) string {
	if host, _, isLink := strings.Cut(text, "/"); !isLink || !strings.ContainsAny(host, ".:") {
		return text
	}
	if ids := append(wellKnownIDs(text), datedID.FindAllString(text, 1)...); len(ids) > 0 {
		return ids[0]
	}
	return text
}

// listedNames reads a cell of ids. It drops words such as "pending", which would join unrelated rows.
func listedNames(text string) []string {
	names := wellKnownIDs(text)
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(",;|\n", r) }) {
		if wellKnownID.MatchString(item) && !datedID.MatchString(wellKnownID.ReplaceAllString(item, "")) {
			continue // The rest is its link, or a remark.
		}
		for word := range strings.FieldsSeq(wellKnownID.ReplaceAllString(item, "")) {
			names = append(names, unlink(strings.Trim(word, listMarks)))
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		isID := digits.MatchString(name) || strings.HasPrefix(strings.ToLower(name), "ghsa-")
		return !isID || strings.HasSuffix(strings.ToLower(name), "xxxx")
	})
}
