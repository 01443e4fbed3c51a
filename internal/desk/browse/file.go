package browse

import (
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/internal/input/textfile"
	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/population"
)

const maxFileBytes = 4 << 20

// Unreadable is the reason why a path has no text to show.
type Unreadable string

func (u Unreadable) Error() string { return string(u) }

const (
	absent    Unreadable = "there is no such file at this commit"
	submodule Unreadable = "it is a submodule, whose files are in another repository"
	binary    Unreadable = "it is not text"
	tooLarge  Unreadable = "it is larger than 4 MiB"
	notCloned Unreadable = "your clone lacks its content"
)

// Text returns a file's text, with lines numbered as a site's are. A symbolic link gives its target.
func (s *Snapshot) Text(ctx context.Context, path string) (string, error) {
	version, edited := s.edits[path]
	if !edited {
		entry, err := s.repo.Lookup(ctx, s.root, path)
		if err != nil {
			return "", err
		}
		version = git.Version{Mode: entry.Mode, ID: entry.ID}
	}
	switch version.Mode {
	case 0, git.ModeTree:
		return "", absent
	case git.ModeSubmodule:
		return "", submodule
	}
	return decode(s.repo.SmallBlob(ctx, version.ID, maxFileBytes))
}

func decode(content []byte, err error) (string, error) {
	switch {
	case errors.Is(err, git.ErrTooLarge):
		return "", tooLarge
	case errors.Is(err, git.ErrMissing):
		return "", notCloned
	case err != nil:
		return "", err
	}
	content, _, err = transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), runes.ReplaceIllFormed()), content)
	text := string(textfile.UnixLines(content))
	if err != nil || strings.Contains(text, "\x00") && strings.Contains(text, "\ufffd") {
		return "", binary
	}
	return text, nil
}

// A Function is a dotted name, as in "Class.method", and the lines that define it.
type Function struct {
	Name        string
	First, Last int
}

// An Outline holds the functions and comments of a file.
type Outline struct {
	functions []Function
	comments  []population.Span
}

// Outline parses a file. One in no language that Assay reads has no functions.
func (s *Snapshot) Outline(ctx context.Context, path, text string) (Outline, error) {
	dialect := lang.OfFile(path, text)
	if dialect == nil {
		return Outline{}, nil
	}
	source := []byte(text)
	parsed, err := s.parser.Parse(ctx, population.Language(dialect.Grammar), source)
	outline := Outline{comments: parsed.Comments}
	for _, f := range parsed.Functions {
		outline.functions = append(outline.functions, Function{f.Name, textfile.Line(source, f.Span.Start), textfile.Line(source, f.Span.End-1)})
	}
	return outline, err
}

// At returns the innermost function around a line, which has no name if there is none.
func (o Outline) At(line int) (inner Function) {
	for _, f := range o.functions {
		if f.First <= line && line <= f.Last && f.First > inner.First {
			inner = f
		}
	}
	return inner
}

func (o Outline) inComment(offset int) bool {
	return slices.ContainsFunc(o.comments, func(span population.Span) bool { return span.Start <= offset && offset < span.End })
}

var (
	identifier = regexp.MustCompile(`^[\pL_$][\pL\pN_$]*$`)
	// unspoken are the parts of a function's name that its callers do not write.
	unspoken = []string{"__init__", "__call__", "constructor", "prototype", "module", "exports", "default"}
)

// Words returns what other code would call a function of the given file: its own name and then, since
// a method may be called without being named, its owner's. Code with no name goes by that of its module.
func (f Function) Words(file string) []string {
	words := slices.DeleteFunc(strings.Split(f.Name, "."), func(part string) bool {
		return !identifier.MatchString(part) || slices.Contains(unspoken, part)
	})
	if slices.Reverse(words); len(words) > 0 {
		return slices.Compact(words[:min(len(words), 2)])
	}
	module := strings.TrimSuffix(path.Base(file), path.Ext(file))
	if dir := path.Dir(file); dir != "." && (module == "index" || lang.IsPackageFile(path.Base(file))) {
		module = path.Base(dir)
	}
	return []string{module}
}
