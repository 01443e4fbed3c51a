package population

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// A statedQuestion asks for a candidate with the places that its advisories state.
type statedQuestion struct {
	Edition   int                `json:"edition"`
	Candidate manifest.Candidate `json:"candidate"`
}

func (statedQuestion) Kind() store.Kind { return store.Kind{Name: "stated-question", Version: 1} }

// placeStated sets each candidate's Stated. It comes last, since it must decide nothing else.
func (b *Builder) placeStated(ctx context.Context, candidates []manifest.Candidate, repositories []manifest.Repository) error {
	var stating []*manifest.Candidate
	for i, candidate := range candidates {
		if slices.ContainsFunc(candidate.Advisories, func(a manifest.Advisory) bool { return len(a.Stated) > 0 }) {
			stating = append(stating, &candidates[i])
		}
	}
	if len(stating) == 0 {
		return nil
	}
	byID := groupBy(repositories, func(r manifest.Repository) manifest.RepositoryID { return r.ID })
	return b.inParallel(ctx, "finding stated lines", len(stating), func(ctx context.Context, i int) error {
		candidate := *stating[i]
		answer, err := memoized(ctx, b.Store, statedQuestion{edition, candidate}, func(*store.Batch) (manifest.Candidate, bool, error) {
			return b.withStated(ctx, byID[candidate.Repository][0], candidate)
		})
		if err != nil && asObstacle(err) == nil {
			return fmt.Errorf("finding the stated lines of %s: %w", candidate.ID, err)
		}
		stating[i].Stated = answer.Stated
		return nil
	})
}

// withStated finds what it can. That is final unless the copy lacked something.
func (b *Builder) withStated(ctx context.Context, repository manifest.Repository, candidate manifest.Candidate) (_ manifest.Candidate, final bool, err error) {
	local := &localCopy{mirrors: b.Mirrors, repository: repository}
	defer local.close()
	repo, err := local.open(ctx)
	if err != nil {
		return candidate, false, err
	}
	parent, err := repo.Commit(ctx, git.ID(candidate.Parent))
	if err != nil {
		return candidate, false, err
	}
	f := placeFinder{local: local, parser: b.Parser, tree: parent.Tree, files: map[string]*file{}}
	for _, site := range candidate.Sites {
		f.changed = append(f.changed, site.Site.Path)
	}
	f.changed, final = sortedSet(f.changed), true
	for _, advisory := range candidate.Advisories {
		for _, stated := range advisory.Stated {
			found, err := f.find(ctx, stated)
			if o := asObstacle(err); o != nil {
				final = final && !o.transient()
			} else if err != nil {
				return candidate, false, err
			}
			candidate.Stated = append(candidate.Stated, found...)
		}
	}
	slices.SortFunc(candidate.Stated, compareSites)
	candidate.Stated = slices.CompactFunc(candidate.Stated, func(a, b scoring.Site) bool { return compareSites(a, b) == 0 })
	return candidate, final, nil
}

// A placeFinder looks for stated places in the source of a fix's parent.
type placeFinder struct {
	local  *localCopy
	parser Parser
	tree   git.ID
	// changed are the files that hold the fix's sites, and all are the tree's, once they are needed.
	changed, all []string
	files        map[string]*file
}

func (f *placeFinder) find(ctx context.Context, stated manifest.StatedPlace) ([]scoring.Site, error) {
	if stated.Function != "" && stated.Path == "" {
		return f.findSymbol(ctx, stated)
	}
	source, err := f.named(ctx, stated.Path)
	switch {
	case err != nil:
		return nil, err
	case stated.Function == "" && stated.Text != "":
		return f.findText(ctx, source, stated)
	case source == nil:
		return nil, nil
	case stated.Function != "":
		return f.findFunction(ctx, source, stated)
	}
	lines, found, err := f.carryOver(ctx, source, stated)
	if err != nil || !found {
		return nil, err
	}
	return f.siteOfLines(ctx, source, lines)
}

// read returns nil for a path that holds no source.
func (f *placeFinder) read(ctx context.Context, name string) (*file, error) {
	if source, ok := f.files[name]; ok {
		return source, nil
	}
	source, err := f.readIn(ctx, f.tree, name)
	if err == nil {
		f.files[name] = source
	}
	return source, err
}

func (f *placeFinder) readIn(ctx context.Context, tree git.ID, name string) (*file, error) {
	version, err := versionAt(ctx, f.local.repo, tree, name)
	if err != nil {
		return nil, err
	}
	return readFile(ctx, f.local.repo, name, version, "")
}

// named returns the file that a path means, which may start at a package within the repository.
// If the root has none, it takes the only one that the fix changed, or the only one there is.
func (f *placeFinder) named(ctx context.Context, name string) (*file, error) {
	name = strings.TrimPrefix(path.Clean("/"+strings.ReplaceAll(name, `\`, "/")), "/")
	endingSo := func(paths []string) []string {
		return slices.DeleteFunc(slices.Clone(paths), func(p string) bool { return !strings.HasSuffix("/"+p, "/"+name) })
	}
	if source, err := f.read(ctx, name); source != nil || err != nil {
		return source, err
	}
	matches := endingSo(f.changed)
	if len(matches) == 0 {
		if err := f.listAll(ctx); err != nil {
			return nil, err
		}
		matches = endingSo(f.all)
	}
	if len(matches) != 1 {
		return nil, nil
	}
	return f.read(ctx, matches[0])
}

func (f *placeFinder) listAll(ctx context.Context) error {
	if f.all != nil {
		return nil
	}
	changes, err := f.local.repo.Diff(ctx, "", f.tree)
	for _, change := range changes {
		f.all = append(f.all, change.Path)
	}
	return err
}

// carryOver returns stated lines as the parent numbers them, if it has any of them.
func (f *placeFinder) carryOver(ctx context.Context, source *file, stated manifest.StatedPlace) (lines scoring.Lines, found bool, err error) {
	counted := source
	if stated.Commit != "" {
		id, err := f.local.resolve(ctx, stated.Commit)
		if err != nil {
			return lines, false, cmp.Or(ctx.Err(), error(excludef(manifest.CommitNotFound, "the commit whose lines are stated cannot be read")))
		}
		commit, err := f.local.repo.Commit(ctx, id)
		if err != nil {
			return lines, false, err
		}
		if counted, err = f.readIn(ctx, commit.Tree, source.path); err != nil {
			return lines, false, err
		}
	}
	for _, r := range interleave(counted.lines(), source.lines()) {
		if number := r.before + 1; r.sign == ' ' && stated.Line <= number && number <= max(stated.Line, stated.EndLine) {
			lines.Start, lines.End = cmp.Or(lines.Start, r.after+1), r.after+1
		}
	}
	return lines, lines.Start > 0 && stated.Line > 0, nil
}

// findText finds lines by their code. A published package is often built from other
// files, so code that the named file lacks is looked for in those that the fix changed.
func (f *placeFinder) findText(ctx context.Context, source *file, stated manifest.StatedPlace) ([]scoring.Site, error) {
	// Shorter code, such as "return x;", may be anywhere.
	const shortestTelling = 12
	distance := func(l scoring.Lines) int { return max(l.Start-stated.Line, stated.Line-l.Start) }
	telling := len(withoutSpaces(stated.Text)) >= shortestTelling
	if copies := source.copiesOf(stated.Text); len(copies) > 0 {
		nearest := slices.MinFunc(copies, func(a, b scoring.Lines) int { return distance(a) - distance(b) })
		if telling || distance(nearest) == 0 {
			return f.siteOfLines(ctx, source, nearest)
		}
	}
	var sites []scoring.Site
	for _, name := range f.changed {
		other, err := f.read(ctx, name)
		if err != nil {
			return nil, err
		}
		for _, lines := range other.copiesOf(stated.Text) {
			site, err := f.siteOfLines(ctx, other, lines)
			if err != nil {
				return nil, err
			}
			sites = append(sites, site...)
		}
	}
	if !telling || len(sites) != 1 {
		return nil, nil
	}
	return sites, nil
}

// copiesOf returns each run of lines that holds some code, however it is spaced or wrapped.
func (f *file) copiesOf(code string) []scoring.Lines {
	var text strings.Builder
	var ends []int
	for _, line := range f.lines() {
		text.WriteString(withoutSpaces(line))
		ends = append(ends, text.Len())
	}
	lineOf := func(offset int) int { i, _ := slices.BinarySearch(ends, offset+1); return i + 1 }
	var copies []scoring.Lines
	code = withoutSpaces(code)
	for from := 0; code != ""; {
		i := strings.Index(text.String()[from:], code)
		if i < 0 {
			break
		}
		from += i + len(code)
		copies = append(copies, scoring.Lines{Start: lineOf(from - len(code)), End: lineOf(from - 1)})
	}
	return copies
}

func (f *placeFinder) unitsOf(ctx context.Context, source *file) ([]*unit, error) {
	if source.units == nil {
		if err := source.parse(ctx, f.parser); err != nil {
			return nil, err
		}
	}
	return source.units, nil
}

// siteOfLines names lines after the innermost function that holds them.
func (f *placeFinder) siteOfLines(ctx context.Context, source *file, lines scoring.Lines) ([]scoring.Site, error) {
	units, err := f.unitsOf(ctx, source)
	if err != nil {
		return nil, err
	}
	site := scoring.Site{Path: strings.ToValidUTF8(source.path, "\ufffd"), Function: scoring.Module, StartLine: lines.Start, EndLine: lines.End}
	for _, u := range units {
		if u.extent.Start <= lines.Start && lines.End <= u.extent.End {
			site.Function = u.name
		}
	}
	return []scoring.Site{site}, nil
}
