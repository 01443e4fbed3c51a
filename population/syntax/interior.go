package syntax

import (
	"slices"
	"sort"

	"github.com/assaybench/assay/population"
)

// An interior is the part of an outline that came from within a function or a statement. It depends
// only on that node's lines, kind and scope, so a later revision with the same need not walk it again.
type interior struct {
	span        population.Span
	kind, scope string
	inFunction  bool
	from, to    mark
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

// recall copies a node's interior from the revision's base, and reports whether that had it.
func (w *walk) recall(n *node) bool {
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
	for _, f := range base.outline.Functions[from.functions:to.functions] {
		o.Functions = append(o.Functions, population.Function{Name: f.Name, Span: moved(f.Span)})
	}
	for _, s := range base.outline.Statements[from.statements:to.statements] {
		if s.Span = moved(s.Span); s.Block != (population.Span{}) {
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
	return true
}
