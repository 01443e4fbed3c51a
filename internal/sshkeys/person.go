package sshkeys

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/crypto/ssh"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// A Person is someone known by a principal, a key or both.
type Person struct {
	Principal string
	Key       ssh.PublicKey
}

// SamePerson reports whether a and b share a key or a principal, directly or through any
// chain of roster lines. Principals are compared whatever their case, accents, punctuation,
// display name or +tag. Someone with neither cannot be told apart from anyone.
func (r Roster) SamePerson(a, b Person) bool {
	own, other := marks(a.Key, a.Principal), marks(b.Key, b.Principal)
	if len(own) == 0 || len(other) == 0 {
		return true
	}
	lines := map[string][][]string{}
	for _, signer := range r.signers {
		line := marks(signer.key, signer.principals...)
		for _, mark := range line {
			lines[mark] = append(lines[mark], line)
		}
	}
	for queue := own; len(queue) > 0; queue = queue[1:] {
		if slices.Contains(other, queue[0]) {
			return true
		}
		queue = append(queue, slices.Concat(lines[queue[0]]...)...)
		delete(lines, queue[0])
	}
	return false
}

func marks(key ssh.PublicKey, principals ...string) []string {
	var all []string
	if certificate, ok := key.(*ssh.Certificate); ok {
		key = certificate.Key
	}
	if key != nil {
		all = append(all, keyMark(key))
	}
	for _, principal := range principals {
		if folded := fold(principal); folded != "" {
			all = append(all, folded)
		}
	}
	return all
}

// keyMark holds a colon, which no folded principal does.
func keyMark(key ssh.PublicKey) string { return ssh.FingerprintSHA256(key) }

// fold errs towards calling two names the same, which can only refuse a review.
func fold(principal string) string {
	principal = cases.Fold().String(norm.NFKD.String(principal))
	if _, address, ok := strings.Cut(principal, "<"); ok && strings.Contains(address, "@") {
		principal, _, _ = strings.Cut(address, ">")
	}
	local, domain, isAddress := strings.Cut(strings.TrimPrefix(strings.TrimSpace(principal), "mailto:"), "@")
	if untagged, _, _ := strings.Cut(local, "+"); isAddress && untagged != "" {
		local = untagged
	}
	if local == "" {
		return alphanumeric(domain) // "@name"
	}
	return strings.TrimSuffix(alphanumeric(local)+"@"+alphanumeric(domain), "@")
}

func alphanumeric(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, s)
}

// Others counts the different people on the roster who are not the given one.
func (r Roster) Others(person Person) int {
	people := []Person{person}
	for _, signer := range r.signers {
		other := Person{Principal: signer.principals[0], Key: signer.key}
		if !slices.ContainsFunc(people, func(known Person) bool { return r.SamePerson(known, other) }) {
			people = append(people, other)
		}
	}
	return len(people) - 1
}

// Shares returns the name of someone on other who is also on r.
func (r Roster) Shares(other Roster) (string, bool) {
	both := Roster{slices.Concat(r.signers, other.signers)}
	for _, theirs := range other.signers {
		if slices.ContainsFunc(r.signers, func(ours allowedSigner) bool { return both.SamePerson(Person{Key: ours.key}, Person{Key: theirs.key}) }) {
			return theirs.principals[0], true
		}
	}
	return "", false
}
