package browse

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/internal/lang"
)

// PageSize is the most lines, and the most paths, that one search returns.
const PageSize = 200

// A Query is literal text to look for.
type Query struct {
	Text string
	// Word asks for a whole word in its exact case. Otherwise, text with no capital matches any case.
	Word bool
	// Skip is how many lines earlier pages have shown.
	Skip int
}

// A Hit is a line that matched.
type Hit struct {
	Line int
	// Function is the one around the line, if any.
	Function string
	// Before and After are cut short on a long line.
	Before, Match, After string
	// Comment says that the match is in one.
	Comment bool

	offset int
}

// A FileHits is the hits in one file.
type FileHits struct {
	Path string
	Hits []Hit

	text string
}

// Found is one page of a search. Source comes first, then its tests, then the rest.
type Found struct {
	// Paths are those whose own names match. A search for a word has none.
	Paths []string
	Files []FileHits
	// TotalPaths and TotalLines count the matches of all pages.
	TotalPaths, TotalLines int
	// Unread are the paths that might hold the text and were not searched.
	Unread []string
}

// Search looks through every file of the snapshot.
func (s *Snapshot) Search(ctx context.Context, q Query) (found Found, err error) {
	m, err := newMatcher(q)
	if err != nil {
		return found, err
	}
	versions, err := s.versions(ctx)
	if err != nil {
		return found, err
	}
	var paths []string
	var blobs []git.ID
	for _, path := range inReadingOrder(versions) {
		if !q.Word && m.holds(path) {
			if found.TotalPaths++; found.TotalPaths <= PageSize {
				found.Paths = append(found.Paths, path)
			}
		}
		if version := versions[path]; version.Mode == git.ModeSubmodule {
			found.Unread = append(found.Unread, path)
		} else {
			paths, blobs = append(paths, path), append(blobs, version.ID)
		}
	}
	s.repo.EachBlob(ctx, blobs, maxFileBytes, func(_ git.ID, content []byte, fault error) bool {
		path := paths[0]
		paths = paths[1:]
		text, fault := decode(content, fault)
		switch reason, unreadable := errors.AsType[Unreadable](fault); {
		case !unreadable:
			found.add(path, text, m)
			err = fault
		case reason != binary:
			found.Unread = append(found.Unread, path)
		}
		return err == nil
	})
	if err != nil {
		return found, err
	}
	return found, s.placeHits(ctx, found.Files)
}

var testDirectory = regexp.MustCompile(`(^|/)(tests?|spec|__tests__)/`)

func inReadingOrder(versions map[string]git.Version) []string {
	const source, test, other = 0, 1, 2
	ranks := map[string]int{}
	for path := range versions {
		switch {
		case lang.OfPath(path) == nil:
			ranks[path] = other
		case lang.IsTest(path) || testDirectory.MatchString(path):
			ranks[path] = test
		default:
			ranks[path] = source
		}
	}
	return slices.SortedFunc(maps.Keys(ranks), func(a, b string) int { return cmp.Or(ranks[a]-ranks[b], strings.Compare(a, b)) })
}

func (f *Found) add(path, text string, m matcher) {
	if !m.holds(text) {
		return
	}
	file, number, end := FileHits{Path: path, text: text}, 0, 0
	for line := range strings.Lines(text) {
		number, end = number+1, end+len(line)
		hit, ok := m.in(strings.TrimSuffix(line, "\n"))
		if !ok {
			continue
		}
		if f.TotalLines++; m.Skip < f.TotalLines && f.TotalLines <= m.Skip+PageSize {
			hit.Line, hit.offset = number, end-len(line)+hit.offset
			file.Hits = append(file.Hits, hit)
		}
	}
	if len(file.Hits) > 0 {
		f.Files = append(f.Files, file)
	}
}

// placeHits finds the function and the comment that each hit is in.
func (s *Snapshot) placeHits(ctx context.Context, files []FileHits) error {
	const largestParsed = 256 << 10 // a bundle would hold up the whole search
	for _, file := range files {
		if len(file.text) > largestParsed {
			continue
		}
		outline, err := s.Outline(ctx, file.Path, file.text)
		if err != nil {
			return err
		}
		for i, hit := range file.Hits {
			file.Hits[i].Function, file.Hits[i].Comment = outline.At(hit.Line).Name, outline.inComment(hit.offset)
		}
	}
	return nil
}

type matcher struct {
	Query
	anyCase bool
	// pattern's one group is the match.
	pattern *regexp.Regexp
}

func newMatcher(q Query) (m matcher, err error) {
	const notWord = `[^\pL\pN_$]`
	m = matcher{Query: q, anyCase: !q.Word && q.Text == strings.ToLower(q.Text)}
	expression := "(" + regexp.QuoteMeta(q.Text) + ")"
	if q.Word {
		expression = "(?:^|" + notWord + ")" + expression + "(?:$|" + notWord + ")"
	} else if m.anyCase {
		expression = "(?i)" + expression
	}
	m.pattern, err = regexp.Compile(expression)
	return m, err
}

// holds is a quick test that any match passes.
func (m matcher) holds(text string) bool {
	if m.anyCase {
		text = strings.ToLower(text)
	}
	return strings.Contains(text, m.Text)
}

func (m matcher) in(line string) (Hit, bool) {
	if !m.holds(line) {
		return Hit{}, false
	}
	at := m.pattern.FindStringSubmatchIndex(line)
	if at == nil {
		return Hit{}, false
	}
	const context = 120
	hit := Hit{Before: strings.TrimLeft(line[:at[2]], " \t"), Match: line[at[2]:at[3]], After: line[at[3]:], offset: at[2]}
	if len(hit.Before) > context {
		hit.Before = "…" + strings.ToValidUTF8(hit.Before[len(hit.Before)-context:], "")
	}
	if len(hit.After) > context {
		hit.After = strings.ToValidUTF8(hit.After[:context], "") + "…"
	}
	return hit, true
}
