package compat_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
)

// This file parses the part of CDDL that docs/format.cddl uses, to hold it against the Go types. It refuses any other syntax.

type form int

const (
	named form = iota
	literal
	choice
	arrayOf
	mapOf
	tagged
)

type node struct {
	form form
	name string
	// value is a literal's string or uint64, or a tag's number.
	value any
	// parts are a choice's alternatives, or a tag's content.
	parts   []*node
	entries []entry
}

type entry struct {
	// occurs is "", "?", "*" or "+".
	occurs     string
	key, value *node
}

func (e entry) optional() bool { return e.occurs == "?" || e.occurs == "*" }
func (e entry) repeats() bool  { return e.occurs == "*" || e.occurs == "+" }

type schema map[string]*node

var (
	token      = regexp.MustCompile(`;.*|"[^"\\]*"|#6\.[0-9]+|=>|\.?[a-z][a-z0-9_-]*|[0-9]+|\S`)
	identifier = regexp.MustCompile(`^[a-z]`)
	prelude    = []string{"tstr", "bstr", "bool", "uint", "int", "null"}
)

type parser struct {
	tokens []string
	used   []string
}

// parseSchema panics on a fault, which is always one in the schema's text.
func parseSchema(text string) schema {
	p := parser{tokens: slices.DeleteFunc(token.FindAllString(text, -1), func(t string) bool { return t[0] == ';' })}
	rules := schema{}
	for len(p.tokens) > 0 {
		name := p.next()
		if rules[name] != nil || slices.Contains(prelude, name) {
			panic("the rule " + name + " is defined twice")
		}
		p.expect("=")
		rules[name] = p.choice()
	}
	for _, name := range p.used {
		if rules[name] == nil && !slices.Contains(prelude, name) {
			panic("there is no rule " + name)
		}
	}
	return rules
}

func (p *parser) next() (t string) {
	t, p.tokens = p.tokens[0], p.tokens[1:]
	return t
}

func (p *parser) accept(t string) bool {
	found := len(p.tokens) > 0 && p.tokens[0] == t
	if found {
		p.next()
	}
	return found
}

func (p *parser) expect(t string) {
	if !p.accept(t) {
		panic(fmt.Sprintf("want %s at %v", t, p.tokens[:min(len(p.tokens), 8)]))
	}
}

func (p *parser) choice() *node {
	parts := []*node{p.single()}
	for p.accept("/") {
		parts = append(parts, p.single())
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return &node{form: choice, parts: parts}
}

func (p *parser) single() *node {
	switch t := p.next(); {
	case t == "[":
		return &node{form: arrayOf, entries: p.group("]")}
	case t == "{":
		return &node{form: mapOf, entries: p.group("}")}
	case t[0] == '"':
		return &node{form: literal, value: t[1 : len(t)-1]}
	case t[0] == '#':
		p.expect("(")
		defer p.expect(")")
		return &node{form: tagged, value: must(strconv.ParseUint(t[3:], 10, 64)), parts: []*node{p.choice()}}
	case !identifier.MatchString(t):
		return &node{form: literal, value: must(strconv.ParseUint(t, 10, 64))}
	default:
		n := &node{name: t}
		p.used = append(p.used, t)
		if p.accept(".size") || p.accept(".regexp") {
			p.next()
		}
		return n
	}
}

func (p *parser) group(end string) (entries []entry) {
	for !p.accept(end) {
		var e entry
		if slices.Contains([]string{"?", "*", "+"}, p.tokens[0]) {
			e.occurs = p.next()
		}
		if p.tokens[1] == ":" {
			if p.tokens[0][0] != '"' {
				panic("put the key " + p.tokens[0] + " in quotes")
			}
			e.key = p.single()
			p.next()
		}
		if e.value = p.choice(); p.accept("=>") {
			e.key, e.value = e.value, p.choice()
		}
		entries = append(entries, e)
		p.accept(",")
	}
	return entries
}

// resolve follows a name to its rule, unless it is one of the prelude's.
func (s schema) resolve(n *node) *node {
	for n.form == named && s[n.name] != nil {
		n = s[n.name]
	}
	return n
}

// allows reports whether a rule for text takes a word.
func (s schema) allows(n *node, word string) bool {
	n = s.resolve(n)
	return n.name == "tstr" || n.value == word || n.form == choice && slices.ContainsFunc(n.parts, func(part *node) bool { return s.allows(part, word) })
}
