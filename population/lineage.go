package population

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// A place is a function of a file, by name.
type place struct{ path, function string }

// A tracer follows labelled functions back through renames and moves. It serves
// only to keep commits out of the ordinary draw, and never makes a label.
type tracer struct {
	*revisionReader
	parser Parser
	// found holds every name that the functions have had.
	found map[place]bool
}

// traceFix follows the labelled sites of a fix, both along the fix's own branch and along the first-parent line.
func (t *tracer) traceFix(ctx context.Context, h *history, fix, parent git.ID, sites []scoring.Site) error {
	byPath := groupBy(sites, func(s scoring.Site) string { return s.Path })
	for _, name := range slices.Sorted(maps.Keys(byPath)) {
		functions := map[string]bool{}
		for _, site := range byPath[name] {
			functions[site.Function] = true
		}
		if err := t.trace(ctx, parent, name, maps.Clone(functions)); err != nil {
			return err
		}
		if last := h.lastWithout(fix); last != parent {
			name, err := t.step(ctx, parent, last, name, functions)
			if err == nil && name != "" {
				err = t.trace(ctx, last, name, functions)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// trace follows functions of one file back from a commit.
func (t *tracer) trace(ctx context.Context, from git.ID, name string, functions map[string]bool) error {
	t.note(name, functions)
	commits, err := t.touches.touching(ctx, t.repo, from, name)
	if err != nil {
		return err
	}
	for i, id := range commits {
		if i%readAhead == 0 {
			t.readAhead(ctx, commits[i:])
		}
		commit, err := t.commit(ctx, id)
		if err != nil || len(commit.Parents) == 0 {
			return err
		}
		parent := commit.Parents[0]
		earlier, err := t.step(ctx, id, parent, name, functions)
		if err != nil || earlier == "" {
			return err
		}
		if earlier != name {
			return t.trace(ctx, parent, earlier, functions)
		}
		t.note(name, functions)
	}
	return nil
}

func (t *tracer) note(name string, functions map[string]bool) {
	for function := range functions {
		t.found[place{name, function}] = true
	}
}

// step follows a file from one commit to another. It returns the file's name there,
// or "" if it has none, and adds the names that its functions have there.
func (t *tracer) step(ctx context.Context, from, to git.ID, name string, functions map[string]bool) (string, error) {
	hereVersion, fromTree, err := t.versionAt(ctx, from, name)
	if err != nil {
		return "", err
	}
	thereVersion, toTree, err := t.versionAt(ctx, to, name)
	if err != nil {
		return "", err
	}
	change := git.Change{Path: name, Old: thereVersion, New: hereVersion}
	if gained, known := t.gained[change]; known && !mayHaveArrived(functions, gained) {
		return name, nil
	}
	later, err := t.read(ctx, name, hereVersion)
	if err != nil || later.dialect == nil {
		return name, err
	}
	earlier, err := t.read(ctx, name, thereVersion)
	if err != nil {
		return "", err
	}
	if earlier.dialect != nil {
		if t.gained[change] = gainedWords(earlier.text, later.text); !mayHaveArrived(functions, t.gained[change]) {
			return name, nil
		}
	}
	here, there := later.file(), earlier.file()
	if there == nil {
		if there, err = t.renamed(ctx, here, fromTree, toTree); err != nil {
			return "", err
		}
		if there != nil && !mayHaveArrived(functions, gainedWords([]byte(there.text), later.text)) {
			return there.path, nil
		}
	}
	if there != nil {
		if kept, err := t.keepsNames(ctx, here, there, functions); err != nil || kept {
			return there.path, unlessTooLarge(err)
		}
	}
	if err := t.matchFunctions(ctx, fileChange{before: there, after: here}); err != nil {
		return name, unlessTooLarge(err)
	}
	arrived := map[string]bool{}
	for _, u := range here.functions() {
		if functions[u.name] && u.twin == nil {
			arrived[shortName(u.name)] = true
		} else if functions[u.name] {
			functions[u.twin.name] = true
		}
	}
	if err := t.traceMoves(ctx, from, to, arrived); err != nil || there == nil {
		return "", err
	}
	return there.path, nil
}

// keepsNames reports whether one revision has as many functions of each name as another, so that all their twins are namesakes.
func (t *tracer) keepsNames(ctx context.Context, here, there *file, functions map[string]bool) (bool, error) {
	surplus := map[string]int{}
	for side, f := range []*file{here, there} {
		outline, err := f.outlineWith(ctx, t.parser)
		if err != nil {
			return false, err
		}
		for _, function := range outline.Functions {
			if functions[function.Name] {
				surplus[function.Name] += 1 - 2*side
			}
		}
		if len(surplus) == 0 {
			break // There is no name to keep.
		}
	}
	return !slices.ContainsFunc(slices.Collect(maps.Values(surplus)), func(n int) bool { return n > 0 }), nil
}

// matchFunctions is the part of [fileChange.compare] that gives functions their twins.
func (t *tracer) matchFunctions(ctx context.Context, change fileChange) error {
	if err := change.parse(ctx, t.parser); err != nil {
		return err
	}
	matchFunctions(change.before.functions(), change.after.functions())
	return nil
}

// traceMoves follows functions that a commit took out of other files.
func (t *tracer) traceMoves(ctx context.Context, id, parent git.ID, shortNames map[string]bool) error {
	if len(shortNames) == 0 {
		return nil
	}
	commit, err := t.repo.Commit(ctx, id)
	if err != nil || len(commit.Parents) == 0 || commit.Parents[0] != parent {
		return err
	}
	p, err := openPush(ctx, t.repo, commit)
	if err == nil {
		err = p.readSource(ctx, t.ecosystem, maxFixFiles)
	}
	if err != nil {
		return unlessTooLarge(err)
	}
	for _, change := range p.files {
		if change.before == nil || !mayHaveArrived(shortNames, gainedWords([]byte(change.after.source()), []byte(change.before.text))) {
			continue
		}
		if err := t.matchFunctions(ctx, change); unlessTooLarge(err) != nil {
			return err
		} else if err != nil {
			continue
		}
		for _, u := range unmatched(change.before.functions()) {
			if shortNames[shortName(u.name)] && !t.found[place{u.file.path, u.name}] {
				if err := t.trace(ctx, parent, u.file.path, map[string]bool{u.name: true}); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func unlessTooLarge(err error) error {
	if o := asObstacle(err); o != nil && o.Reason == manifest.TooLarge {
		return nil
	}
	return err
}

// renamed returns the file most like f among those that only the other tree has, or nil.
func (t *tracer) renamed(ctx context.Context, f *file, tree, other git.ID) (*file, error) {
	asked := renaming{treePath{tree, f.path}, other}
	if was, known := t.renames[asked]; known {
		return readFile(ctx, t.repo, was.Path, was.New, t.ecosystem)
	}
	changes, err := t.repo.Diff(ctx, tree, other)
	if err != nil {
		return nil, unlessTooLarge(err)
	}
	// When a whole directory moves, the file that keeps its name must be among those that are read.
	distance := func(c git.Change) int {
		return 2 - count(path.Base(c.Path) == path.Base(f.path)) - count(path.Ext(c.Path) == path.Ext(f.path))
	}
	changes = slices.DeleteFunc(changes, func(c git.Change) bool { return c.Old.ID != "" })
	slices.SortStableFunc(changes, func(a, b git.Change) int { return cmp.Compare(distance(a), distance(b)) })
	var best *file
	var was git.Change
	lines, most := bagOf(f.lines()), renameLikeness-1
	for _, change := range changes[:min(len(changes), maxFixFiles)] {
		rival, err := readFile(ctx, t.repo, change.Path, change.New, t.ecosystem)
		if err := unlessTooLarge(err); err != nil {
			return nil, err
		}
		if likeness := lines.likeness(bagOf(rival.lines())); likeness > most {
			best, was, most = rival, change, likeness
		}
	}
	t.renames[asked] = was
	return best, nil
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}
