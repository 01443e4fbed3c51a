package population

import (
	"regexp"
	"slices"
	"strings"
)

// securityWords matches a message that names an advisory or speaks of a security fix.
// It errs towards matching, since for the most part that only makes the draw take another commit.
var securityWords = regexp.MustCompile(`(?i)(^|[^a-z0-9])(` +
	`(cve|cwe|pysec|osv|vu|zdi|nswg-eco|sonatype)[-_ #]?\d|(ghsa|snyk)-\w|hackerone|huntr|advisor(y|ies)|` +
	`security|insecure|vuln|exploit|attack|malicious|unsafe|saniti[sz]|injection|` +
	`(xss|csrf|xsrf|ssrf|xxe|re-?dos|d?dos|rce|sqli|ssti|lfi)([^a-z]|$)|cross[- ]site|denial[- ]of[- ]service|catastrophic|` +
	`(path|dir|directory)[-_ ]?traversal|(zip|tar)[-_ ]?slip|proto(type)?[-_ ]*pollution|open[- ]redirect|request smuggling|` +
	`(code|command) execution|arbitrary (code|command|file)|privilege escalation|auth\w* bypass)`)

const (
	versionNumber = `([\w@/.-]+[-@/ ])?v?\d+(\.\d+)+([-+.]?[a-z0-9]+)*`
	releaseWord   = `(releas(e|ed|ing)|bump(s|ed|ing)?|prepar(e|ed|ing)|prep|publish(ed)?|tag(ged|ging)?|cut|version|ver|build)`
	fillerWord    = `(chore|maven-release-plugin|the|a|to|for|of|and|new|next|final|patch|minor|major|number|update[ds]?|set|up|changelog|skip|ci)`
)

var (
	// releaseSubject matches a subject that says nothing but that a version is out, once its punctuation is gone.
	releaseSubject = regexp.MustCompile(`^((` + releaseWord + `|` + fillerWord + `) )*` +
		`(v?\d+(\.\d+)+([-+.]?[a-z0-9]+)*|` + releaseWord + `( ` + fillerWord + `)* ` + versionNumber + `|release|bump(ed)?( the)? version|version bump)` +
		`( (` + releaseWord + `|` + fillerWord + `|v?\d[\w.-]*))*$`)
	subjectPunctuation = regexp.MustCompile(`\(#\d+\)|:\w+:|[^\w@/.+-]+|\.$| -+ |->`)
	// revertedSubject matches the subject of another commit, as git revert quotes it.
	revertedSubject = regexp.MustCompile(`(?i)^revert ".*"`)
)

// announcesRelease reports whether a message's subject is that of a release, such as "Bump version to 1.2.3".
func announcesRelease(message string) bool {
	subject, _, _ := strings.Cut(strings.ToLower(message), "\n")
	return releaseSubject.MatchString(strings.Join(strings.Fields(subjectPunctuation.ReplaceAllString(subject, " ")), " "))
}

// ownWords leaves out what a revert quotes of the commit that it undoes.
func ownWords(message string) string { return revertedSubject.ReplaceAllString(message, "") }

// namesAny reports whether a message holds one of some advisories' ids.
func namesAny(message string, ids []string) bool {
	// A table may number its rows, and a message that holds "12" does not name row 12.
	const shortestID = 6
	message = strings.ToLower(message)
	return slices.ContainsFunc(ids, func(id string) bool { return len(id) >= shortestID && strings.Contains(message, strings.ToLower(id)) })
}
