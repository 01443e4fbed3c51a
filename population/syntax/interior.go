package syntax

import (
	"slices"
	"sort"

	sitter "github.com/smacker/go-tree-sitter"

	"github.com/assaybench/assay/population"
)

// An interior is the part of an outline that came from within a function or a statement. It depends
// only on that node's lines, kind and scope, so a later revision with the same need not walk it again.
type interior struct {
	span        population.Span
	kind, scope string
	inFunction  bool
	// among is nil for all but a statement of a block.
	among    *setting
	from, to mark
}

// A setting is all that the outline of a block's statements takes from around them, but for the block's span.
type setting struct {
	kind, owner, scope string
	inFunction         bool
}

func (n *node) setting() *setting {
	if n.knownSetting == nil && holdsStatements(n.kind) {
		n.knownSetting = &setting{n.kind, n.parent.kind, n.scope, n.inFunction}
	}
	return n.knownSetting
}

// A mark is how much of each list a walk has collected.
type mark struct{ functions, statements, comments, errors, interiors int }

func (w *walk) mark() mark {
	o := &w.outline
	return mark{len(o.Functions), len(o.Statements), len(o.Comments), len(o.Errors), len(w.interiors)}
}

func (m mark) rebased(from, to mark) mark {
	return mark{
		m.functions - from.functions + to.functions, m.statements - from.statements + to.statements,
		m.comments - from.comments + to.comments, m.errors - from.errors + to.errors, m.interiors - from.interiors + to.interiors,
	}
}

// reserve makes room for a little more than the revision's base had.
func (w *walk) reserve() {
	if base, o := w.revision.base, &w.outline; base != nil {
		o.Functions, o.Statements, o.Comments = roomFor(base.outline.Functions), roomFor(base.outline.Statements), roomFor(base.outline.Comments)
		w.interiors = roomFor(base.interiors)
	}
}

func roomFor[T any](items []T) []T { return slices.Grow([]T(nil), len(items)*9/8) }

// recall copies a node's interior from the revision's base, and reports whether that had it.
// It also copies the unchanged statements that follow, and leaves the cursor on the last.
func (w *walk) recall(n *node, cursor *sitter.TreeCursor) bool {
	base, hunks, span := w.revision.base, w.revision.hunks, n.span()
	if base == nil {
		return false
	}
	next := sort.Search(len(hunks), func(i int) bool { return hunks[i].NewEnd > span.Start })
	if next < len(hunks) && hunks[next].NewStart < span.End {
		return false
	}
	shift := 0
	if next > 0 {
		shift = hunks[next-1].NewEnd - hunks[next-1].OldEnd
	}
	moved := func(s population.Span) population.Span {
		return population.Span{Start: s.Start + shift, End: s.End + shift}
	}
	i, found := slices.BinarySearchFunc(base.interiors, span.Start-shift, func(known interior, start int) int { return known.span.Start - start })
	if !found {
		return false
	}
	known, here := base.interiors[i], w.mark()
	if moved(known.span) != span || known.kind != n.kind || known.scope != n.scope || known.inFunction != n.inFunction {
		return false
	}
	from, to, o := known.from, known.to, &w.outline
	if among := n.parent.setting(); among != nil && known.among != nil && *among == *known.among {
		end, last := n.parent.span().End, i
		if next < len(hunks) {
			end = min(end, hunks[next].NewStart)
		}
		for j := to.interiors; j < len(base.interiors) && base.interiors[j].span.End+shift <= end; j = base.interiors[j].to.interiors {
			last = j
		}
		if last > i && w.skipTo(moved(base.interiors[last].span), base.interiors[last].kind, cursor) {
			to = base.interiors[last].to
		}
	}
	for _, f := range base.outline.Functions[from.functions:to.functions] {
		o.Functions = append(o.Functions, population.Function{Name: f.Name, Span: moved(f.Span)})
	}
	for _, s := range base.outline.Statements[from.statements:to.statements] {
		switch s.Span = moved(s.Span); {
		case s.Block == population.Span{}:
		case s.Block.Start <= known.span.Start && s.Block.End > known.span.End:
			s.Block = n.parent.span()
		default:
			s.Block = moved(s.Block)
		}
		o.Statements = append(o.Statements, s)
	}
	for _, s := range base.outline.Comments[from.comments:to.comments] {
		o.Comments = append(o.Comments, moved(s))
	}
	for _, s := range base.outline.Errors[from.errors:to.errors] {
		o.Errors = append(o.Errors, moved(s))
	}
	for _, inner := range base.interiors[from.interiors:to.interiors] {
		inner.span, inner.from, inner.to = moved(inner.span), inner.from.rebased(from, here), inner.to.rebased(from, here)
		w.interiors = append(w.interiors, inner)
	}
	w.interiors[here.interiors].among = n.parent.setting()
	return true
}

// skipTo moves the cursor on to a sibling of the current node, if there is one of that span and kind.
func (w *walk) skipTo(span population.Span, kind string, cursor *sitter.TreeCursor) bool {
	probe, within := sitter.NewTreeCursor(w.current.parent.Node), narrow(span.Start+1)
	defer probe.Close()
	if probe.GoToFirstChildForByte(within) < 0 {
		return false
	}
	if found := probe.CurrentNode(); spanOf(found) != span || w.kind(found.Symbol()) != kind {
		return false
	}
	cursor.GoToParent()
	cursor.GoToFirstChildForByte(within)
	return true
}
