package population

import "context"

// A Language is a grammar that source is read with.
type Language string

// Some of the languages. JavaScript includes JSX. Any other is named as its ecosystem is.
const (
	Python     Language = "python"
	JavaScript Language = "javascript"
	TypeScript Language = "typescript"
	TSX        Language = "tsx"
)

// A Parser finds the functions and comments in source. Package syntax provides one.
type Parser interface {
	// Parse outlines UTF-8 source whose lines end in a line feed. Bad syntax is
	// reported in the outline, not as an error. It is called concurrently, and
	// must always give the same answer for the same source.
	Parse(ctx context.Context, language Language, source []byte) (Outline, error)
}

// An Outline is what a [Parser] found in one file.
type Outline struct {
	// Functions are those that can be sites. Any two are nested or apart.
	Functions []Function
	// Comments are the parts that are not code.
	Comments []Span
	// Errors are the parts that the grammar does not accept. An empty one also marks
	// syntax that was understood, but that the language has since dropped.
	Errors []Span
}

// A Function is a function with its decorators and the declaration that names it.
type Function struct {
	// Name is dotted, as in "Class.method". It need not be unique.
	Name string
	Span Span
}

// A Span is the bytes from Start up to, but not including, End.
type Span struct{ Start, End int }
