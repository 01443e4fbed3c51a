package syntax

import (
	"context"
	"errors"
	"go/ast"
	goparser "go/parser"
	"go/scanner"
	"go/token"
	"go/types"

	"github.com/assaybench/assay/population"
)

// Go's own parser is exact, and as recent as the toolchain that built Assay.
func init() { grammars["go"] = []grammar{outlineGo} }

// A goFile collects the outline of one file.
type goFile struct {
	*token.File
	draft
}

func outlineGo(ctx context.Context, _ *recentTrees, source []byte) (population.Outline, error) {
	files := token.NewFileSet()
	tree, err := goparser.ParseFile(files, "", source, goparser.ParseComments|goparser.SkipObjectResolution)
	f := goFile{File: files.File(tree.FileStart), draft: draft{source: source}}
	if faults, ok := errors.AsType[scanner.ErrorList](err); ok {
		// The parser may misread all that follows a fault.
		f.outline.Errors = []population.Span{{Start: faults[0].Pos.Offset, End: len(source)}}
	} else if err != nil {
		return population.Outline{}, err
	}
	if tree.Package.IsValid() {
		// The package clause can be neither a site nor cut.
		f.outline.Comments = append(f.outline.Comments, f.between(tree.Package, tree.Name.End()))
	}
	for _, group := range tree.Comments {
		for _, comment := range group.List {
			f.outline.Comments = append(f.outline.Comments, f.span(comment))
		}
	}
	for _, declaration := range tree.Decls {
		f.declare(declaration)
	}
	f.outline.Tokens = func(context.Context, []population.Span) ([]population.Token, error) { return goTokens(source), nil }
	return f.outline, ctx.Err()
}

func (f *goFile) between(start, end token.Pos) population.Span {
	return population.Span{Start: f.Offset(start), End: max(f.Offset(start), f.Offset(end))}
}

func (f *goFile) span(n ast.Node) population.Span { return f.between(n.Pos(), n.End()) }

func (f *goFile) define(name string, n ast.Node) {
	f.outline.Functions = append(f.outline.Functions, population.Function{Name: bounded(name), Span: f.span(n)})
}

func (f *goFile) declare(declaration ast.Decl) {
	switch d := declaration.(type) {
	case *ast.FuncDecl:
		f.list(population.Statement{Span: f.span(d)})
		f.define(receiverOf(d)+d.Name.Name, d)
	case *ast.GenDecl:
		f.list(population.Statement{Span: f.span(d), Import: d.Tok == token.IMPORT})
		for _, spec := range d.Specs {
			var holder ast.Node = d
			if d.Lparen.IsValid() {
				holder = spec
				f.list(population.Statement{Span: f.span(spec), Import: d.Tok == token.IMPORT, Block: f.between(d.Lparen+1, d.Rparen)})
			}
			if variables, ok := spec.(*ast.ValueSpec); ok {
				f.variables(variables, holder)
			}
		}
	}
}

// receiverOf returns "Type." for a method, with no star or type parameters.
func receiverOf(d *ast.FuncDecl) (prefix string) {
	if d.Recv == nil || len(d.Recv.List) == 0 {
		return ""
	}
	for n := range ast.Preorder(d.Recv.List[0].Type) {
		if name, ok := n.(*ast.Ident); ok {
			return name.Name + "."
		}
	}
	return ""
}

// variables names the function literals that no function encloses after the variables that hold them.
func (f *goFile) variables(spec *ast.ValueSpec, holder ast.Node) {
	for i, value := range spec.Values {
		name := spec.Names[min(i, len(spec.Names)-1)].Name
		if _, isFunction := value.(*ast.FuncLit); isFunction && len(spec.Values) == 1 {
			f.define(name, holder)
		} else {
			f.literalsIn(name, value)
		}
	}
}

// literalsIn adds the keys that lead to a literal to its name, as in "serveCommand.Run".
func (f *goFile) literalsIn(name string, value ast.Expr) {
	ast.Inspect(value, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			f.define(name, n)
		case *ast.KeyValueExpr:
			name := bounded(name + "." + unquote(types.ExprString(n.Key)))
			if _, isFunction := n.Value.(*ast.FuncLit); !isFunction {
				f.literalsIn(name, n.Value)
				break
			}
			f.list(population.Statement{Span: f.span(n)})
			f.define(name, n)
		default:
			return true
		}
		return false
	})
}

// goTokens spells source as its tokens, less the commas and semicolons before closing brackets.
func goTokens(source []byte) []population.Token {
	file := token.NewFileSet().AddFile("", -1, len(source))
	var s scanner.Scanner
	s.Init(file, source, nil, 0)
	var tokens []population.Token
	for last := token.ILLEGAL; ; {
		at, kind, text := s.Scan()
		if kind == token.EOF {
			return tokens
		}
		if closes := kind == token.RPAREN || kind == token.RBRACE || kind == token.RBRACK; closes && (last == token.COMMA || last == token.SEMICOLON) {
			tokens = tokens[:len(tokens)-1]
		}
		if last = kind; !kind.IsLiteral() {
			text = kind.String()
		}
		start := file.Offset(at)
		tokens = append(tokens, population.Token{Span: population.Span{Start: start, End: start + len(text)}, Text: text})
	}
}
