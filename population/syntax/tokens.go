package syntax

import (
	"context"
	"slices"
	"strings"

	sitter "github.com/smacker/go-tree-sitter"

	"github.com/assaybench/assay/population"
)

// separators say nothing that the tree does not.
var separators = []string{",", ";", "(", ")", "{", "}"}

// tokens spells a tree as its leaves, with the start and end of each node that is more than layout.
func (g treeGrammar) tokens(ctx context.Context, recent *recentTrees, source []byte, comments, wanted []population.Span) ([]population.Token, error) {
	tree, err := g.parse(ctx, recent.nearest(g, source))
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	isComment := map[population.Span]bool{}
	for _, span := range comments {
		isComment[span] = true
	}
	wanted = slices.SortedFunc(slices.Values(wanted), func(a, b population.Span) int { return a.Start - b.Start })
	cursor := sitter.NewTreeCursor(tree.RootNode())
	defer cursor.Close()
	var tokens, ends []population.Token
	emit := func(token population.Token) {
		if token.Text != "" {
			tokens = append(tokens, token)
		}
	}
	for {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		n := cursor.CurrentNode()
		kind, span := n.Type(), spanOf(n)
		name, renamed := g.spelt[kind]
		if !renamed {
			name = kind
		}
		// Nodes come in the order that they start.
		for len(wanted) > 0 && wanted[0].End < span.Start {
			wanted = wanted[1:]
		}
		switch text := source[span.Start:span.End]; {
		case isComment[span], len(wanted) == 0, span.End < wanted[0].Start:
		case n.IsNamed() && slices.Contains(g.literals, kind):
			emit(population.Token{Span: span, Text: requoted(string(text))})
		case cursor.GoToFirstChild():
			emit(population.Token{Span: span, Text: name})
			ends = append(ends, population.Token{Span: span, Text: name})
			continue
		case name != "" && !slices.Contains(separators, kind):
			emit(population.Token{Span: span, Text: "=" + strings.Join(strings.Fields(string(text)), " ")})
		}
		for !cursor.GoToNextSibling() {
			if !cursor.GoToParent() {
				return tokens, nil
			}
			if end := ends[len(ends)-1]; end.Text != "" {
				emit(population.Token{Span: end.Span, Text: "/"})
			}
			ends = ends[:len(ends)-1]
		}
	}
}

var unescapeQuotes = strings.NewReplacer(`\\`, `\\`, `\'`, `'`, `\"`, `"`)

// requoted spells a literal the same way whichever quotes it has.
func requoted(literal string) string {
	open := strings.IndexAny(literal, "'\"`/")
	if open < 0 || literal[open] == '`' || literal[open] == '/' {
		return literal
	}
	quote := literal[open : open+1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(literal[open:], triple) {
		quote = triple
	}
	return literal[:open] + `"` + unescapeQuotes.Replace(strings.TrimSuffix(literal[open+len(quote):], quote))
}
