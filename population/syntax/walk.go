package syntax

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"sync"

	sitter "github.com/smacker/go-tree-sitter"

	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/population/internal/nesting"
)

// A treeGrammar is a tree-sitter language, and the rules that outline its trees.
type treeGrammar struct {
	language func() *sitter.Language
	visit    visitor
	// literals are the kinds of node in which spaces matter.
	literals []string
	// spelt renames the kinds of node that a formatter may swap. One that it may add or drop has no name.
	spelt map[string]string
}

// A visitor outlines one node, and reports whether anything within it may belong in
// the outline too. Most expressions hold nothing that does, and visiting a node costs
// more than parsing it.
type visitor func(*walk, node) (descend bool)

// idleParsers have never been cancelled, which would leave a mark on one.
var idleParsers = sync.Pool{New: func() any { return sitter.NewParser() }}

// parse makes a revision's tree. It takes over the unchanged parts of its base's, unless there are
// faults: how tree-sitter recovers from those depends on what it had before.
func (g treeGrammar) parse(ctx context.Context, r *revision) (*sitter.Tree, error) {
	if len(r.source) < shortestKept {
		// Making a parser and watching for cancellation would cost half as much again as so short a text.
		p := idleParsers.Get().(*sitter.Parser)
		defer idleParsers.Put(p)
		p.SetLanguage(g.language())
		return p.ParseCtx(context.WithoutCancel(ctx), nil, r.source)
	}
	p := sitter.NewParser()
	defer p.Close()
	p.SetLanguage(g.language())
	if edited := r.edited; edited != nil {
		defer edited.Close()
		tree, err := p.ParseCtx(ctx, edited, r.source)
		if err != nil || !tree.RootNode().HasError() {
			return tree, err
		}
		tree.Close()
		r.base = nil
	}
	return p.ParseCtx(ctx, nil, r.source)
}

func (g treeGrammar) outline(ctx context.Context, recent *recentTrees, source []byte) (population.Outline, error) {
	r := recent.nearest(g, source)
	tree, err := g.parse(ctx, r)
	if err != nil {
		return population.Outline{}, err
	}
	defer tree.Close()
	w := walk{draft: draft{source: source}, revision: r, kinds: kindsOf(g.language())}
	w.reserve()
	if err := w.run(ctx, tree.RootNode(), g.visit); err != nil {
		return population.Outline{}, err
	}
	recent.keep(r, tree, w.outline, w.interiors)
	outline := w.outline
	outline.Tokens = func(ctx context.Context, wanted []population.Span) ([]population.Token, error) {
		return g.tokens(ctx, recent, source, outline.Comments, wanted)
	}
	return outline, nil
}

// A node is a syntax node that knows its place. Tree-sitter finds a parent by
// searching from the root, which is too slow to do for every function.
type node struct {
	*sitter.Node
	kind   string
	parent *node
	// scope is the dotted name that things defined here are qualified with.
	scope string
	// inFunction is whether the node lies in a function that can be a site.
	inFunction bool
	// whole is set for such a function and for a statement: nothing within one is outlined by what lies around it.
	whole bool
	// extent spares a call into C each time that it is asked for.
	extent population.Span
	// knownSetting is shared by the interiors of its children.
	knownSetting *setting
}

func (n node) span() population.Span { return n.extent }

func spanOf(n *sitter.Node) population.Span {
	return population.Span{Start: int(n.StartByte()), End: int(n.EndByte())}
}

// is reports whether the node is its parent's child of the given field.
func (n node) is(field string) bool {
	child := n.parent.ChildByFieldName(field)
	return child != nil && child.Equal(n.Node)
}

// A walk visits a tree once, and collects its outline.
type walk struct {
	draft
	kinds []string
	// current is the node being visited. What a visit sets on it, its children inherit.
	current *node

	revision  *revision
	interiors []interior
}

func (w *walk) run(ctx context.Context, root *sitter.Node, visit visitor) error {
	cursor := sitter.NewTreeCursor(root)
	defer cursor.Close()
	damaged := root.HasError()
	parent := &node{Node: root, extent: spanOf(root)}
	// open indexes the interiors that are around the current node.
	var open []int
	var nodes []*node
	for depth := 0; ; {
		if err := ctx.Err(); err != nil {
			return err
		}
		// Only its ancestors are ever asked about, so a node takes the place of the last at its depth.
		if depth == len(nodes) {
			nodes = append(nodes, new(node))
		}
		n := nodes[depth]
		*n = node{Node: cursor.CurrentNode(), parent: parent, scope: parent.scope, inFunction: parent.inFunction}
		n.kind, w.current = w.kind(n.Symbol()), n
		n.whole = holdsStatements(parent.kind)
		if n.kind != "" || damaged {
			n.extent = spanOf(n.Node)
		}
		if w.note(n, damaged, visit) && (!n.whole || !w.recall(n, cursor)) && cursor.GoToFirstChild() {
			if depth++; depth > nesting.Limit {
				return nesting.ErrTooDeep
			}
			if parent = n; n.whole {
				open = append(open, len(w.interiors))
				w.interiors = append(w.interiors, interior{span: n.span(), kind: n.kind, scope: n.scope, inFunction: n.inFunction, among: n.parent.setting(), from: w.mark()})
			}
			continue
		}
		for !cursor.GoToNextSibling() {
			if !cursor.GoToParent() {
				return nil
			}
			if parent.whole {
				w.interiors[open[len(open)-1]].to, open = w.mark(), open[:len(open)-1]
			}
			parent, depth = parent.parent, depth-1
		}
	}
}

// note adds a node to the outline, and reports whether its children are wanted.
func (w *walk) note(n *node, damaged bool, visit visitor) (descend bool) {
	switch {
	case strings.HasSuffix(n.kind, "comment"):
		w.outline.Comments = append(w.outline.Comments, n.span())
	case damaged && (n.kind == "ERROR" || n.IsMissing()):
		w.outline.Errors = append(w.outline.Errors, n.span())
	case n.kind != "":
		descend = visit(w, *n)
	}
	return descend || damaged && n.HasError()
}

func holdsStatements(kind string) bool {
	return kind == "program" || kind == "module" || kind == "block" || kind == "statement_block"
}

// knownKinds has each language's [kindsOf].
var knownKinds sync.Map

// kindsOf names each symbol. Keywords get no name, since "class" and "function" are also kinds of node.
func kindsOf(language *sitter.Language) []string {
	if kinds, known := knownKinds.Load(*language); known {
		return kinds.([]string)
	}
	kinds := make([]string, language.SymbolCount())
	for symbol := range sitter.Symbol(len(kinds)) { //nolint:gosec // Symbols number them all.
		if language.SymbolType(symbol) == sitter.SymbolTypeRegular {
			kinds[symbol] = language.SymbolName(symbol)
		}
	}
	knownKinds.Store(*language, kinds)
	return kinds
}

func (w *walk) kind(symbol sitter.Symbol) string {
	if int(symbol) >= len(w.kinds) {
		return "ERROR" // Its symbol is the same in every language, and the highest.
	}
	return w.kinds[symbol]
}

// mentions reports whether a node's text holds any of the markers.
func (w *walk) mentions(n node, markers ...string) bool {
	// A long node is not searched, or deep nesting would take quadratic time.
	const longestSearched = 4096
	text := w.source[n.span().Start:n.span().End]
	return len(text) > longestSearched || slices.ContainsFunc(markers, func(marker string) bool { return bytes.Contains(text, []byte(marker)) })
}

// enter qualifies whatever the current node defines with name.
func (w *walk) enter(name string) {
	if name == "" {
		return
	}
	if w.current.scope != "" {
		name = w.current.scope + "." + name
	}
	w.current.scope = bounded(name)
}

// define records the current node as a function.
func (w *walk) define(name string, span population.Span) {
	w.enter(name)
	w.current.inFunction, w.current.whole = true, true
	w.outline.Functions = append(w.outline.Functions, population.Function{Name: w.current.scope, Span: span})
}

// field returns the text of a node's field on one line, or "" if it has none.
func (w *walk) field(n *sitter.Node, name string) string {
	return w.text(n.ChildByFieldName(name))
}

func (w *walk) text(n *sitter.Node) string {
	if n == nil {
		return ""
	}
	text := w.source[n.StartByte():min(n.EndByte(), n.StartByte()+maxName)]
	return strings.Join(strings.Fields(strings.ToValidUTF8(string(text), "")), " ")
}
