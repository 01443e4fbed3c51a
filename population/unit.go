package population

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/scoring"
)

// A file is one revision of a source file.
type file struct {
	path    string
	dialect *lang.Dialect
	text    string
	// units has the module first, then the functions in the order they start. It is set by parse.
	units []*unit
	// damaged are the runs of lines in which the parser lost its way.
	damaged []scoring.Lines
	// faulty is set if any of the file is not in the language as it is today.
	faulty bool
}

// A unit is a function or the module, with the code that lies in it and in no function within it.
type unit struct {
	file     *file
	name     string
	span     Span
	extent   scoring.Lines
	children []*unit
	// code has a line's text without comments, and numbers has its place in the file.
	code    []string
	numbers []int
	// stretches has, for each line of code, the number of children that come before it.
	stretches []int

	// twin is the same unit on the other side of a push, and edited indexes the code that the twin lacks.
	twin   *unit
	edited []int
}

func (f *file) parse(ctx context.Context, parser Parser) error {
	outline, err := parser.Parse(ctx, Language(f.dialect.Grammar), []byte(f.text))
	if err != nil {
		return fmt.Errorf("parsing %q: %w", f.path, err)
	}
	r := unitReader{code: withoutComments(f.text, outline.Comments), keepIndent: f.dialect.IndentMatters}
	for i := range len(f.text) {
		if f.text[i] == '\n' {
			r.lineEnds = append(r.lineEnds, i)
		}
	}
	f.nest(outline.Functions)
	for _, u := range slices.Backward(f.units) {
		r.fill(u)
	}
	f.units[0].extent = scoring.Lines{Start: 1, End: max(1, r.lineOf(len(f.text)-1))}
	f.faulty = len(outline.Errors) > 0
	for _, span := range outline.Errors {
		// A fault within one line leaves the functions around it as they are.
		if lines := (scoring.Lines{Start: r.lineOf(span.Start), End: r.lineOf(span.End - 1)}); lines.End > lines.Start {
			f.damaged = append(f.damaged, lines)
		}
	}
	return nil
}

// nest arranges functions under the module and under each other.
func (f *file) nest(functions []Function) {
	functions = slices.Clone(functions)
	slices.SortStableFunc(functions, func(a, b Function) int {
		return cmp.Or(cmp.Compare(a.Span.Start, b.Span.Start), cmp.Compare(b.Span.End, a.Span.End))
	})
	f.units = []*unit{{file: f, name: scoring.Module, span: Span{End: len(f.text)}}}
	open := slices.Clone(f.units)
	for _, function := range functions {
		for len(open) > 1 && open[len(open)-1].span.End <= function.Span.Start {
			open = open[:len(open)-1]
		}
		parent := open[len(open)-1]
		span := Span{Start: max(0, function.Span.Start), End: min(function.Span.End, parent.span.End)}
		if span.Start >= span.End {
			continue
		}
		u := &unit{file: f, name: function.Name, span: span}
		parent.children, f.units, open = append(parent.children, u), append(f.units, u), append(open, u)
	}
}

// blanked stands for a byte of a comment. Decoded source never holds it.
const blanked = "\x00"

func withoutComments(text string, comments []Span) string {
	code := []byte(text)
	for _, span := range comments {
		for i := max(0, span.Start); i < min(span.End, len(code)); i++ {
			if code[i] != '\n' {
				code[i] = blanked[0]
			}
		}
	}
	return string(code)
}

// dropBlanked removes a line's comments, and the spaces that set each apart.
func dropBlanked(line string) string {
	var code strings.Builder
	for {
		before, after, found := strings.Cut(line, blanked)
		if !found {
			return code.String() + before
		}
		line = strings.TrimLeft(after, blanked+" \t")
		if line != "" && strings.IndexByte(",;)]", line[0]) >= 0 {
			before = strings.TrimRight(before, " \t")
		}
		code.WriteString(before)
	}
}

// A unitReader deals a file's code out to its units.
type unitReader struct {
	code       string
	lineEnds   []int
	keepIndent bool
}

func (r unitReader) lineOf(offset int) int { return 1 + sort.SearchInts(r.lineEnds, offset) }

// fill sets a unit's code and extent. Its children have been filled.
func (r unitReader) fill(u *unit) {
	from := u.span.Start
	for i, child := range u.children {
		r.take(u, i, from, child.span.Start)
		from = child.span.End
	}
	r.take(u, len(u.children), from, u.span.End)
	// A parser may count the comments after a function as part of it.
	u.extent.Start = r.lineOf(u.span.Start)
	u.extent.End = u.extent.Start
	if n := len(u.numbers); n > 0 {
		u.extent.End = u.numbers[n-1]
	}
	if n := len(u.children); n > 0 {
		u.extent.End = max(u.extent.End, u.children[n-1].extent.End)
	}
}

func (r unitReader) take(u *unit, stretch, from, to int) {
	for i, line := range strings.Split(r.code[from:to], "\n") {
		line = strings.TrimRight(dropBlanked(line), " \t\f")
		if !r.keepIndent {
			line = strings.TrimLeft(line, " \t\f")
		}
		// The comma or bracket that follows a function is not worth calling the parent's code.
		if afterChild := i == 0 && from > u.span.Start; line == "" || afterChild && strings.Trim(line, ",;) ") == "" {
			continue
		}
		u.code, u.numbers, u.stretches = append(u.code, line), append(u.numbers, r.lineOf(from)+i), append(u.stretches, stretch)
	}
}

func (u *unit) isModule() bool { return u == u.file.units[0] }

// site returns the unit's lines, except those that hold only functions within it.
// Of a module it returns only the stretches that the push changed.
func (u *unit) site() scoring.Site {
	site := scoring.Site{Path: strings.ToValidUTF8(u.file.path, "\ufffd"), Function: u.name, StartLine: u.extent.Start, EndLine: u.extent.End}
	if u.isModule() && len(u.code) > 0 {
		return narrowed(site, u.changedStretches())
	}
	for _, child := range u.children {
		lines := child.extent
		if _, shared := slices.BinarySearch(u.numbers, lines.Start); shared {
			lines.Start++
		}
		if _, shared := slices.BinarySearch(u.numbers, lines.End); shared {
			lines.End--
		}
		if lines.Start <= lines.End {
			site.Except = appendLines(site.Except, lines)
		}
	}
	return site
}

// appendLines adds a range to ascending ranges, and joins those that touch.
func appendLines(ranges []scoring.Lines, lines scoring.Lines) []scoring.Lines {
	if n := len(ranges); n > 0 && lines.Start <= ranges[n-1].End+1 {
		ranges[n-1].End = max(ranges[n-1].End, lines.End)
		return ranges
	}
	return append(ranges, lines)
}

// changed reports whether a push added, altered or removed code in the unit. A function
// that gains or loses an inner function has changed; a module that does has not.
func (u *unit) changed() bool {
	if len(u.edited) > 0 {
		return true
	}
	if u.twin == nil {
		return false
	}
	return len(u.twin.edited) > 0 || !u.isModule() && len(u.twin.newChildren()) > 0
}

func (u *unit) newChildren() []*unit {
	return slices.DeleteFunc(slices.Clone(u.children), func(child *unit) bool { return child.twin != nil })
}

// matchUnits finds each unit's twin, by name and then by likeness, and the code that differs.
func matchUnits(before, after []*unit) {
	join := func(a, b *unit) {
		a.twin, b.twin = b, a
		a.edited, b.edited = diffLines(a.code, b.code)
		if a.isModule() && b.isModule() {
			placeEdits(a, b)
		}
	}
	code := func(u *unit) []string { return u.code }
	// Twins that did not change go first, so that they cannot be taken for a namesake that did.
	for _, key := range []func(*unit) string{
		func(u *unit) string { return u.name + blanked + strings.Join(u.code, "\n") },
		func(u *unit) string { return u.name },
	} {
		others := groupBy(unmatched(after), key)
		for key, units := range groupBy(unmatched(before), key) {
			restBefore, restAfter := pairAlike(units, others[key], 0, code, join)
			for i := range min(len(restBefore), len(restAfter)) {
				join(restBefore[i], restAfter[i])
			}
		}
	}
	pairAlike(unmatched(before), unmatched(after), renameLikeness, code, join)
	for _, u := range unmatched(slices.Concat(before, after)) {
		for i := range u.code {
			u.edited = append(u.edited, i)
		}
	}
}

func unmatched(units []*unit) []*unit {
	return slices.DeleteFunc(slices.Clone(units), func(u *unit) bool { return u.twin != nil })
}

func groupBy[T any, K comparable](items []T, key func(T) K) map[K][]T {
	groups := map[K][]T{}
	for _, item := range items {
		groups[key(item)] = append(groups[key(item)], item)
	}
	return groups
}
