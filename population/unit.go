package population

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population/internal/nesting"
	"github.com/assaybench/assay/scoring"
)

// A file is one revision of a source file.
type file struct {
	path    string
	dialect *lang.Dialect
	text    string
	// counted is set by countEdits, on one side of a change, for both.
	counted *lineCounts

	// The rest is set by parse.
	outline Outline
	// code is the text with its comments blanked, and lineEnds has the place of each line feed.
	code     string
	lineEnds []int
	// units has the whole file first, then its functions and statements in the order they start.
	units []*unit
	// damaged are the runs of lines in which the parser lost its way.
	damaged []scoring.Lines
	// faulty is set if any of the file is not in the language as it is today.
	faulty bool
}

// A unit is a function, a statement outside every function, or a whole file.
// Its code is what lies in it and in no unit within it.
type unit struct {
	file *file
	// name is [scoring.Module] for all but a function.
	name     string
	isImport bool
	span     Span
	extent   scoring.Lines
	parent   *unit
	children []*unit
	// code has a line's text without comments, and numbers has its place in the file.
	code    []string
	numbers []int
	// knownGist saves working out [unit.gist] again.
	knownGist string

	// twin is the same unit on the other side of a push, and edited indexes the code that the twin lacks.
	twin   *unit
	edited []int
	// moved is set for a statement that the push put in another order or block.
	moved bool
	// changed is set if the push counts as changing the unit: see [markChanges].
	changed bool
	// inserted are the statements that the push put next to it, if that is why.
	inserted []*unit
}

func (f *file) outlineWith(ctx context.Context, parser Parser) (Outline, error) {
	outline, err := parser.Parse(ctx, Language(f.dialect.Grammar), []byte(f.text))
	if errors.Is(err, nesting.ErrTooDeep) {
		return Outline{}, excludef(manifest.TooLarge, "%q nests or chains its syntax more than %d deep", f.path, nesting.Limit)
	} else if err != nil {
		return Outline{}, fmt.Errorf("parsing %q: %w", f.path, err)
	}
	return outline, nil
}

func (f *file) parse(ctx context.Context, parser Parser) (err error) {
	if f.outline, err = f.outlineWith(ctx, parser); err != nil {
		return err
	}
	f.code, f.lineEnds, f.damaged = withoutComments(f.text, f.outline.Comments), make([]int, 0, strings.Count(f.text, "\n")), nil
	end := 0
	for line := range strings.Lines(f.text) {
		if end += len(line); strings.HasSuffix(line, "\n") {
			f.lineEnds = append(f.lineEnds, end-1)
		}
	}
	f.nest(f.outlinedUnits())
	room := len(f.lineEnds) + len(f.units)
	code, numbers := make([]string, 0, room), make([]int, 0, room)
	for _, u := range slices.Backward(f.units) {
		// Each unit's lines follow the last one's, in the same memory.
		u.code, u.numbers = code, numbers
		u.fill()
		code, numbers = u.code[len(u.code):], u.numbers[len(u.numbers):]
		u.code, u.numbers = slices.Clip(u.code), slices.Clip(u.numbers)
	}
	f.units[0].extent = scoring.Lines{Start: 1, End: f.lineOf(len(f.text) - 1)}
	f.faulty = len(f.outline.Errors) > 0
	for _, span := range f.outline.Errors {
		// A fault within one line leaves the functions around it as they are.
		if lines := f.linesOf(span); lines.End > lines.Start {
			f.damaged = append(f.damaged, lines)
		}
	}
	return nil
}

func (f *file) lineOf(offset int) int { return 1 + sort.SearchInts(f.lineEnds, offset) }

func (f *file) linesOf(span Span) scoring.Lines {
	return scoring.Lines{Start: f.lineOf(span.Start), End: f.lineOf(span.End - 1)}
}

// An outlined is what an outline says of a unit. Most statements lie in functions, and never become one.
type outlined struct {
	name     string
	isImport bool
	span     Span
}

// outlinedUnits returns the functions, and the statements that are more than a function, the outer first.
func (f *file) outlinedUnits() []outlined {
	functions := make([]outlined, len(f.outline.Functions))
	ends := make(map[int]int, len(functions))
	for i, function := range f.outline.Functions {
		span := f.within(function.Span)
		functions[i], ends[span.Start] = outlined{name: function.Name, span: span}, max(ends[span.Start], span.End)
	}
	units := make([]outlined, 0, len(f.outline.Statements)+len(functions))
	for _, statement := range f.outline.Statements {
		span := f.within(statement.Span)
		// Both lists come nearly in order, and sorting is quick if they are joined so.
		for len(functions) > 0 && functions[0].span.Start < span.Start {
			units, functions = append(units, functions[0]), functions[1:]
		}
		if end, shared := ends[span.Start]; !shared || end < span.End && !isPadding(f.code[end:span.End], ",;") {
			units = append(units, outlined{name: scoring.Module, isImport: statement.Import, span: span})
		}
	}
	units = append(units, functions...)
	slices.SortStableFunc(units, func(a, b outlined) int { return outerFirst(a.span, b.span) })
	return units
}

// within keeps a parser's span to the text.
func (f *file) within(span Span) Span {
	start := min(max(0, span.Start), len(f.text))
	return Span{Start: start, End: min(max(start, span.End), len(f.text))}
}

// isPadding reports whether code holds only spaces, comments and the given marks.
func isPadding(code, marks string) bool {
	for strings.HasPrefix(code, longBlank) {
		code = code[len(longBlank):]
	}
	for _, b := range []byte(code) {
		if b != blanked[0] && b != '\n' && !isSpace(rune(b)) && strings.IndexByte(marks, b) < 0 {
			return false
		}
	}
	return true
}

func isSpace(r rune) bool { return r == ' ' || r == '\t' || r == '\f' }

func outerFirst(a, b Span) int {
	if a.Start != b.Start {
		return cmp.Compare(a.Start, b.Start)
	}
	return cmp.Compare(b.End, a.End)
}

// nest arranges units under the file and under each other. A statement in a function is just that function's code.
func (f *file) nest(units []outlined) {
	parent := &unit{file: f, name: scoring.Module, span: Span{End: len(f.text)}}
	f.units = []*unit{parent}
	for _, o := range units {
		for parent.parent != nil && parent.span.End <= o.span.Start {
			parent = parent.parent
		}
		if o.span.End = min(o.span.End, parent.span.End); o.span.Start >= o.span.End || o.name == scoring.Module && !parent.isModule() {
			continue
		}
		u := &unit{file: f, name: o.name, isImport: o.isImport, span: o.span, parent: parent}
		parent.children, f.units = append(parent.children, u), append(f.units, u)
		parent = u
	}
}

// blanked stands for a byte of a comment. Decoded source never holds it.
const blanked = "\x00"

// longBlank lets a comment be passed over in strides.
const longBlank = "\x00\x00\x00\x00\x00\x00\x00\x00"

func withoutComments(text string, comments []Span) string {
	code := []byte(text)
	for _, span := range comments {
		if start, end := max(0, span.Start), min(span.End, len(code)); start < end {
			for line := range bytes.SplitSeq(code[start:end], []byte{'\n'}) {
				clear(line)
			}
		}
	}
	return string(code)
}

// dropBlanked removes a line's comments, and the spaces that set each apart.
func dropBlanked(line string) string {
	if !strings.Contains(line, blanked) {
		return line
	}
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

// fill sets a unit's code and extent. Its children have been filled.
func (u *unit) fill() {
	from := u.span.Start
	for _, child := range u.children {
		u.take(from, child.span.Start)
		from = child.span.End
	}
	u.take(from, u.span.End)
	// A parser may count the comments after a function as part of it.
	u.extent.Start = u.file.lineOf(u.span.Start)
	u.extent.End = u.extent.Start
	if n := len(u.numbers); n > 0 {
		u.extent.End = u.numbers[n-1]
	}
	if n := len(u.children); n > 0 {
		u.extent.End = max(u.extent.End, u.children[n-1].extent.End)
	}
}

func (u *unit) take(from, to int) {
	for number, start := u.file.lineOf(from), from; start < to; number++ {
		end := to
		if number <= len(u.file.lineEnds) {
			end = min(to, u.file.lineEnds[number-1])
		}
		line, afterChild := u.file.code[start:end], start == from && from > u.span.Start
		start = end + 1
		// The comma or bracket that follows a unit is not worth calling the parent's code, nor is a stray semicolon.
		if isPadding(line, ";") || afterChild && isPadding(line, ",;)") {
			continue
		}
		line = strings.TrimRightFunc(dropBlanked(line), isSpace)
		for !u.file.dialect.IndentMatters && line != "" && isSpace(rune(line[0])) {
			line = line[1:]
		}
		u.code, u.numbers = append(u.code, line), append(u.numbers, number)
	}
}

// isModule reports whether the unit lies outside every function.
func (u *unit) isModule() bool { return u.name == scoring.Module }

func (u *unit) isStatement() bool { return u.isModule() && u.parent != nil }

func (f *file) functions() []*unit {
	return slices.DeleteFunc(slices.Clone(f.allUnits()), (*unit).isModule)
}

// site returns the unit's lines, except those that hold only units within it.
func (u *unit) site() scoring.Site {
	site := scoring.Site{Path: strings.ToValidUTF8(u.file.path, "\ufffd"), Function: u.name, StartLine: u.extent.Start, EndLine: u.extent.End}
	if u.isModule() && len(u.children) > 0 && len(u.code) > 0 {
		// The comments between a class's members are theirs, not the class's, and its last bracket holds no defect.
		last := len(u.code) - 1
		for last > 0 && u.numbers[last] > u.numbers[last-1]+1 && isPadding(u.code[last], "})];") {
			last--
		}
		site.StartLine, site.EndLine = u.numbers[0], u.numbers[last]
		for i, number := range u.numbers[1 : last+1] {
			if number > u.numbers[i]+1 {
				site.Except = append(site.Except, scoring.Lines{Start: u.numbers[i] + 1, End: number - 1})
			}
		}
		return site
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

func groupBy[T any, K comparable](items []T, key func(T) K) map[K][]T {
	groups := map[K][]T{}
	for _, item := range items {
		groups[key(item)] = append(groups[key(item)], item)
	}
	return groups
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
