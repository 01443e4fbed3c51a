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

// A Parser finds the functions, statements and comments in source. Package syntax provides one.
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
	// Statements are what can be taken out of the file, in functions or outside them, and leave it parsing.
	// Any two are nested or apart, and so are a statement and a function. Without them,
	// the code outside functions is one site, and a case presents whole files as new.
	Statements []Statement
	// Comments are the parts that are not code.
	Comments []Span
	// Errors are the parts that the grammar does not accept. An empty one also marks
	// syntax that was understood, but that the language has since dropped.
	Errors []Span
	// Tokens spells the code so that two layouts of it come out alike, and no two programs do.
	// It may leave out what touches none of the wanted spans. If it is nil, reformatting code changes it.
	Tokens func(ctx context.Context, wanted []Span) ([]Token, error)
}

// A Statement is a statement, a declaration or a member of a class, with any separator that ends it.
type Statement struct {
	Span Span
	// Import is set if it only names what the file uses.
	Import bool
	// Block, unless it is empty, is the part of the file that holds the statement and cannot do without any.
	Block Span
}

// A Token is one element of the spelling of the code in a span.
type Token struct {
	Span Span
	Text string
}

// A Function is a function with its decorators and the declaration that names it.
type Function struct {
	// Name is dotted, as in "Class.method". It need not be unique.
	Name string
	Span Span
}

// A Span is the bytes from Start up to, but not including, End.
type Span struct{ Start, End int }
