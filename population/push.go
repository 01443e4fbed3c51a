package population

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// Limits on what is read of one commit.
const (
	maxSourceBytes = 2 << 20
	maxPushBytes   = 32 << 20
	maxEdits       = 5000
)

// A push is what a commit did to its first parent, less its changes to tests, docs and changelogs.
type push struct {
	repo   *git.Repo
	parent git.ID
	time   time.Time
	edits  []git.Change
	// own are the edits to files that are neither vendored nor, by their names, generated.
	own []git.Change
	// files are the changes to source. They are set by readSource.
	files []fileChange
}

// A fileChange is a source file on both sides of a push. A side where it does not exist is nil.
type fileChange struct{ before, after *file }

func (c fileChange) either() *file {
	if c.after != nil {
		return c.after
	}
	return c.before
}

func (c fileChange) ecosystem() scoring.Ecosystem { return c.either().dialect.Ecosystem }

func (c fileChange) sides() []*file {
	return slices.DeleteFunc([]*file{c.before, c.after}, func(f *file) bool { return f == nil })
}

func (f *file) source() string {
	if f == nil {
		return ""
	}
	return f.text
}

func (f *file) lines() []string { return splitLines(f.source()) }

func (f *file) allUnits() []*unit {
	if f == nil {
		return nil
	}
	return f.units
}

// openPush reads which paths a commit changed. It reads no file.
func openPush(ctx context.Context, repo *git.Repo, commit git.Commit) (*push, error) {
	if len(commit.Parents) == 0 {
		return nil, excludef(manifest.RootCommit, "the commit has no parent to compare it with")
	}
	parent, err := repo.Commit(ctx, commit.Parents[0])
	if err != nil {
		return nil, err
	}
	changes, err := repo.Diff(ctx, parent.Tree, commit.Tree)
	if err != nil {
		return nil, err
	}
	p := &push{repo: repo, parent: commit.Parents[0], time: commit.Time}
	paths := classifier{repo: repo, trees: []git.ID{parent.Tree, commit.Tree}, listings: map[string][]string{}}
	var held []git.Change
	for _, change := range changes {
		class, err := paths.classify(ctx, change.Path)
		if err != nil {
			return nil, err
		}
		if class == withheld {
			held = append(held, change)
			continue
		}
		if p.edits = append(p.edits, change); len(p.edits) > maxEdits {
			return nil, excludef(manifest.TooLarge, "the commit changes more than %d files", maxEdits)
		}
		if class == product {
			p.own = append(p.own, change)
		}
	}
	p.edits = append(p.edits, inTheWay(held, p.edits)...)
	slices.SortFunc(p.edits, func(a, b git.Change) int { return strings.Compare(a.Path, b.Path) })
	return p, nil
}

// inTheWay returns the withheld changes that must be made all the same, because
// a file takes the place of a directory or the other way round.
func inTheWay(held, kept []git.Change) []git.Change {
	files, directories := map[string]bool{}, map[string]bool{}
	for _, change := range kept {
		files[change.Path] = true
		for _, dir := range directoriesOf(change.Path) {
			directories[dir] = true
		}
	}
	return slices.DeleteFunc(held, func(change git.Change) bool {
		return !directories[change.Path] && !slices.ContainsFunc(directoriesOf(change.Path), func(dir string) bool { return files[dir] })
	})
}

func directoriesOf(file string) []string {
	var dirs []string
	for i := range len(file) {
		if file[i] == '/' {
			dirs = append(dirs, file[:i])
		}
	}
	return dirs
}

// readSource reads the changed source of one ecosystem, or of all if it is empty, and pairs renamed files.
func (p *push) readSource(ctx context.Context, ecosystem scoring.Ecosystem, maxFiles int) error {
	var removed, added []*file
	size := 0
	for _, edit := range p.own {
		change, err := p.readChange(ctx, edit, ecosystem)
		if err != nil {
			return err
		}
		switch {
		case change.before != nil && change.after != nil:
			p.files = append(p.files, change)
		case change.before != nil:
			removed = append(removed, change.before)
		case change.after != nil:
			added = append(added, change.after)
		}
		for _, f := range change.sides() {
			size += len(f.text)
		}
		if len(p.files)+max(len(removed), len(added)) > maxFiles || size > maxPushBytes {
			return excludef(manifest.TooLarge, "the commit changes more than %d source files or %d MiB of source", maxFiles, maxPushBytes>>20)
		}
	}
	p.pairRenames(removed, added)
	p.dropBuilt()
	slices.SortFunc(p.files, func(a, b fileChange) int { return strings.Compare(a.either().path, b.either().path) })
	return nil
}

func (p *push) pairRenames(removed, added []*file) {
	// A fix can rewrite most of a small file. Pairing strangers costs little, since their functions then find no twins.
	const least = renameLikeness / 2
	ecosystemOf := func(f *file) scoring.Ecosystem { return f.dialect.Ecosystem }
	removedIn, addedIn := groupBy(removed, ecosystemOf), groupBy(added, ecosystemOf)
	for _, ecosystem := range lang.Ecosystems() {
		removed, added := pairAlike(removedIn[ecosystem], addedIn[ecosystem], least, (*file).lines, func(before, after *file) {
			p.files = append(p.files, fileChange{before, after})
		})
		for _, f := range removed {
			p.files = append(p.files, fileChange{before: f})
		}
		for _, f := range added {
			p.files = append(p.files, fileChange{after: f})
		}
	}
}

// readChange reads both sides of an edit. It returns neither unless the edit changes the text of the project's own source.
func (p *push) readChange(ctx context.Context, edit git.Change, ecosystem scoring.Ecosystem) (fileChange, error) {
	if edit.Old.ID == edit.New.ID {
		return fileChange{}, nil
	}
	before, err := readFile(ctx, p.repo, edit.Path, edit.Old, ecosystem)
	if err != nil {
		return fileChange{}, err
	}
	after, err := readFile(ctx, p.repo, edit.Path, edit.New, ecosystem)
	if err != nil {
		return fileChange{}, err
	}
	change := fileChange{before, after}
	if slices.ContainsFunc(change.sides(), (*file).looksDerived) {
		return fileChange{}, nil
	}
	return change, nil
}

// size counts the source lines that the push adds and removes.
func (p *push) size() int {
	removed, added := countEdits(p.files)
	return removed + added
}

type lineCounts struct{ removed, added int }

func countEdits(files []fileChange) (removed, added int) {
	for _, change := range files {
		f := change.either()
		if f.counted == nil {
			gone, come := diffLines(change.before.lines(), change.after.lines())
			f.counted = &lineCounts{len(gone), len(come)}
		}
		removed, added = removed+f.counted.removed, added+f.counted.added
	}
	return removed, added
}

// compare parses the source that was read, and finds the code that changed.
func (p *push) compare(ctx context.Context, parser Parser) error {
	for _, change := range p.files {
		if err := change.compare(ctx, parser); err != nil {
			return err
		}
	}
	for _, files := range groupBy(p.files, fileChange.ecosystem) {
		markChanges(files)
	}
	return nil
}

func (c fileChange) parse(ctx context.Context, parser Parser) error {
	for _, f := range c.sides() {
		if err := f.parse(ctx, parser); err != nil {
			return err
		}
	}
	return nil
}

func (c fileChange) compare(ctx context.Context, parser Parser) error {
	if err := c.parse(ctx, parser); err != nil {
		return err
	}
	matchUnits(c.before, c.after)
	return c.forgiveCosmetics(ctx)
}
