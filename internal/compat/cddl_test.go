package compat_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/fxamacker/cbor/v2"
)

// This file checks CBOR against the part of CDDL that docs/format.cddl uses. It refuses any other syntax.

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
	size    int
	pattern *regexp.Regexp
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
	prelude    = map[string]func(any) bool{
		"tstr": is[string], "bstr": is[[]byte], "bool": is[bool], "uint": is[uint64],
		"int":  func(v any) bool { return is[uint64](v) || is[int64](v) },
		"null": func(v any) bool { return v == nil },
	}
)

func is[T any](value any) bool {
	_, ok := value.(T)
	return ok
}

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
		if rules[name] != nil || prelude[name] != nil {
			panic("the rule " + name + " is defined twice")
		}
		p.expect("=")
		rules[name] = p.choice()
	}
	for _, name := range p.used {
		if rules[name] == nil && prelude[name] == nil {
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
		if t == "bstr" && p.accept(".size") {
			n.size = must(strconv.Atoi(p.next()))
		} else if t == "tstr" && p.accept(".regexp") {
			n.pattern = regexp.MustCompile("^(?:" + must(strconv.Unquote(p.next())) + ")$")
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
			e.key = &node{form: literal, value: p.next()}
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

func (s schema) check(n *node, value any) error {
	ok := false
	switch n = s.resolve(n); n.form {
	case named:
		ok = prelude[n.name](value) && (n.size == 0 || len(value.([]byte)) == n.size) && (n.pattern == nil || n.pattern.MatchString(value.(string)))
	case literal:
		ok = (is[string](value) || is[uint64](value)) && value == n.value
	case choice:
		ok = slices.ContainsFunc(n.parts, func(part *node) bool { return s.check(part, value) == nil })
	case tagged:
		tag, isTag := value.(cbor.Tag)
		ok = isTag && tag.Number == n.value && s.check(n.parts[0], tag.Content) == nil
	case arrayOf:
		if items, isArray := value.([]any); isArray {
			return s.checkArray(n.entries, items)
		}
	case mapOf:
		if fields, isMap := value.(map[any]any); isMap {
			return s.checkMap(n.entries, fields)
		}
	}
	if !ok {
		return fmt.Errorf("%.80s is not allowed here", fmt.Sprintf("%#v", value))
	}
	return nil
}

// checkArray relies on only the last entry being optional or repeated.
func (s schema) checkArray(entries []entry, items []any) error {
	last := entries[len(entries)-1]
	if missing := len(entries) - len(items); missing > 1 || missing == 1 && !last.optional() || missing < 0 && !last.repeats() {
		return fmt.Errorf("an array cannot have %d items here", len(items))
	}
	for i, item := range items {
		if err := s.check(entries[min(i, len(entries)-1)].value, item); err != nil {
			return fmt.Errorf("[%d]: %w", i, err)
		}
	}
	return nil
}

func (s schema) checkMap(entries []entry, fields map[any]any) error {
	matched := make([]bool, len(entries))
	for key, value := range fields {
		i := slices.IndexFunc(entries, func(e entry) bool { return s.allowsKey(e.key, key) })
		if i < 0 {
			return fmt.Errorf("the field %v is unknown", key)
		}
		if err := s.check(entries[i].value, value); err != nil {
			return fmt.Errorf("%v: %w", key, err)
		}
		matched[i] = true
	}
	for i, e := range entries {
		if !matched[i] && !e.optional() {
			return fmt.Errorf("the field %v is missing", e.key.value)
		}
	}
	return nil
}

func (s schema) allowsKey(n *node, key any) bool {
	if n.form == literal { // by far the commonest, and not worth an error for each miss
		return n.value == key
	}
	return s.check(n, key) == nil
}
