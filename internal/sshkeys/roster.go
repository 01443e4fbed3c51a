package sshkeys

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/crypto/ssh"
)

const maxRosterSize = 1 << 20

// ErrNobody reports a roster that is blank, or all comments.
var ErrNobody = errors.New("lists nobody")

// A Roster is a parsed allowed_signers file. The zero value trusts nobody.
type Roster struct{ signers []allowedSigner }

type allowedSigner struct {
	principals []string
	key        ssh.PublicKey
	// namespaces is nil if the key may sign in any.
	namespaces []pattern
}

type pattern struct {
	glob    *regexp.Regexp
	negated bool
}

var (
	principalsField = regexp.MustCompile(`^(?:"([^"]*)"|([^\s"]+))\s+(.+)$`)
	namespacesValue = regexp.MustCompile(`^(?i:namespaces)="([^"\\]*)"$`)
)

// ParseRoster reads an allowed_signers file, which errors call name. It honours the
// namespaces option. It refuses what it could not check the same way on every day and
// machine (valid-after, valid-before), and what does not tie one key to one named
// person (cert-authority, patterns as principals).
func ParseRoster(name string, allowedSigners []byte) (Roster, error) {
	if len(allowedSigners) > maxRosterSize {
		return Roster{}, fmt.Errorf("%s: too large: the limit is %d MiB", name, maxRosterSize>>20)
	}
	lines, err := rosterLines(string(allowedSigners))
	if err != nil {
		return Roster{}, fmt.Errorf("%s: %w", name, err)
	}
	var roster Roster
	for i, line := range lines {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		signer, err := parseSignerLine(line)
		if err != nil {
			return Roster{}, fmt.Errorf("%s:%d: %w", name, i+1, err)
		}
		roster.signers = append(roster.signers, signer)
	}
	if len(roster.signers) == 0 {
		return Roster{}, fmt.Errorf("%s %w; write a line for each signer: PRINCIPAL KEY-TYPE KEY", name, ErrNobody)
	}
	return roster, nil
}

func parseSignerLine(line string) (allowedSigner, error) {
	errShape := errors.New("write the line as PRINCIPAL KEY-TYPE KEY: a name or address, then the content of a .pub file")
	fields := principalsField.FindStringSubmatch(line)
	if fields == nil {
		return allowedSigner{}, errShape
	}
	key, _, options, _, err := ssh.ParseAuthorizedKey([]byte(fields[3]))
	if err != nil {
		return allowedSigner{}, errShape
	}
	signer := allowedSigner{key: key, principals: strings.Split(fields[1]+fields[2], ",")}
	for _, principal := range signer.principals {
		if fold(principal) == "" || strings.ContainsAny(principal, "*?") || principal[0] == '!' {
			return allowedSigner{}, fmt.Errorf("the principal %q names no one person; write each signer's own name", principal)
		}
	}
	for _, option := range options {
		value := namespacesValue.FindStringSubmatch(option)
		if value == nil || signer.namespaces != nil {
			option, _, _ = strings.Cut(option, "=")
			return allowedSigner{}, fmt.Errorf(`the option %q is not supported here; a line may have one namespaces="…" and no other`, option)
		}
		signer.namespaces = parsePatterns(value[1])
	}
	return signer, checkKey(key)
}

// WithoutComments returns an allowed_signers file with only the principals, options and key of each line.
// It leaves a file that does not parse as it is, for [ParseRoster] to explain.
func WithoutComments(allowedSigners string) string {
	if _, err := ParseRoster("", []byte(allowedSigners)); err != nil {
		return allowedSigners
	}
	lines, _ := rosterLines(allowedSigners)
	var bare strings.Builder
	for _, line := range lines {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		rest := principalsField.FindStringSubmatch(line)[3]
		key, _, options, _, _ := ssh.ParseAuthorizedKey([]byte(rest))
		fields := append([]string{strings.TrimSpace(strings.TrimSuffix(line, rest))}, options...)
		fmt.Fprintf(&bare, "%s %s", strings.Join(fields, " "), ssh.MarshalAuthorizedKey(key))
	}
	return bare.String()
}

// parsePatterns reads a pattern list as ssh_config(5) defines it.
func parsePatterns(list string) []pattern {
	var patterns []pattern
	for text := range strings.SplitSeq(list, ",") {
		text, negated := strings.CutPrefix(text, "!")
		expression := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(text))
		patterns = append(patterns, pattern{glob: regexp.MustCompile("(?s)^" + expression + "$"), negated: negated})
	}
	return patterns
}

func (s allowedSigner) maySign(namespace string) bool {
	allowed := s.namespaces == nil
	for _, p := range s.namespaces {
		if p.glob.MatchString(namespace) {
			if p.negated {
				return false
			}
			allowed = true
		}
	}
	return allowed
}

// Principal returns the first name under which the roster lets key sign in namespace.
func (r Roster) Principal(key ssh.PublicKey, namespace string) (string, bool) {
	for _, signer := range r.signers {
		if key != nil && keyMark(signer.key) == keyMark(key) && signer.maySign(namespace) {
			return signer.principals[0], true
		}
	}
	return "", false
}

// Principals returns every name on the roster.
func (r Roster) Principals() []string {
	var names []string
	for _, signer := range r.signers {
		names = append(names, signer.principals...)
	}
	return names
}
