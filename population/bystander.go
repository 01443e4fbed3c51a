package population

import (
	"context"
	"path"
	"slices"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/scoring"
)

// compareAsFix is compare, but gives a fix that only deletes or empties files
// an untouched one from nearby, for its fixed case to present.
func (p *push) compareAsFix(ctx context.Context, parser Parser) error {
	if err := p.compare(ctx, parser); err != nil {
		return err
	}
	for _, ecosystem := range lang.Ecosystems() {
		files := p.filesOf(ecosystem)
		hadSites := slices.ContainsFunc(files, func(c fileChange) bool { return len(c.before.changedUnits()) > 0 })
		if !hadSites || slices.ContainsFunc(files, func(c fileChange) bool { return c.after.hasCode() }) {
			continue
		}
		change, found, err := p.findBystander(ctx, parser, files[0].either().path, ecosystem)
		if err != nil {
			return err
		}
		if found {
			p.files = append(p.files, change)
			continue
		}
		// With no fixed code to show there is no pair, and so nothing is a site.
		for _, c := range files {
			for _, u := range c.before.allUnits() {
				u.changed = false
			}
		}
	}
	return nil
}

// findBystander searches the directories above a path, the nearest first, and then those below them.
func (p *push) findBystander(ctx context.Context, parser Parser, near string, ecosystem scoring.Ecosystem) (fileChange, bool, error) {
	const mostDirectories = 200
	parent, err := p.repo.Commit(ctx, p.parent)
	if err != nil {
		return fileChange{}, false, err
	}
	paths := classifier{repo: p.repo, trees: []git.ID{parent.Tree}, listings: map[string][]string{}}
	dirs := append([]string{""}, directoriesOf(near)...)
	slices.Reverse(dirs)
	for i := 0; i < min(len(dirs), mostDirectories); i++ {
		entries, err := paths.entries(ctx, parent.Tree, dirs[i])
		if err != nil {
			return fileChange{}, false, err
		}
		for _, entry := range entries {
			name := path.Join(dirs[i], entry.Name)
			if entry.Mode == git.ModeTree && !slices.Contains(dirs, name) {
				dirs = append(dirs, name)
			}
			if class, err := paths.classify(ctx, name); err != nil {
				return fileChange{}, false, err
			} else if class != product || slices.ContainsFunc(p.edits, func(c git.Change) bool { return c.Path == name }) {
				continue
			}
			f, err := readFile(ctx, p.repo, name, git.Version{Mode: entry.Mode, ID: entry.ID}, ecosystem)
			if err := unlessTooLarge(err); err != nil {
				return fileChange{}, false, err
			}
			if f == nil || f.looksDerived() {
				continue
			}
			change := fileChange{before: f, after: new(*f)}
			if err := change.compare(ctx, parser); err != nil || f.hasCode() && !f.faulty {
				return change, true, err
			}
		}
	}
	return fileChange{}, false, nil
}
