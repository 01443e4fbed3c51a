package population

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// A partsQuestion asks what some commits, oldest first, changed together.
type partsQuestion struct {
	Edition    int                   `json:"edition"`
	Repository manifest.RepositoryID `json:"repository"`
	Tip        manifest.GitID        `json:"tip"`
	Parts      []manifest.GitID      `json:"parts"`
}

func (partsQuestion) Kind() store.Kind { return store.Kind{Name: "parts-question", Version: 1} }

// joinParts puts one fix in the place of the commits that are known to be its parts.
func (b *Builder) joinParts(ctx context.Context, leads []*lead) error {
	leads = slices.DeleteFunc(slices.Clone(leads), func(l *lead) bool { return len(l.series()) == 0 })
	if len(leads) == 0 {
		return nil
	}
	return b.inParallel(ctx, "joining commits", len(leads), func(ctx context.Context, i int) error {
		for _, series := range leads[i].series() {
			if err := b.join(ctx, leads[i], series); err != nil {
				return fmt.Errorf("joining the commits of %s: %w", leads[i].advisory.ID, err)
			}
		}
		return nil
	})
}

// series returns the runs of commits that are one piece of work, each oldest first.
func (l *lead) series() [][]*foundFix {
	// A part may have no site of its own, as when it only adds the helper that the next one calls.
	parts := slices.DeleteFunc(slices.Clone(l.fixes), func(fix *foundFix) bool { return fix.Obstacle != nil && fix.Obstacle.Reason != manifest.NoSites })
	slices.SortStableFunc(parts, func(a, b *foundFix) int { return cmp.Or(a.Place-b.Place, a.Beyond-b.Beyond) })
	var all [][]*foundFix
	for _, fix := range parts {
		if i := slices.IndexFunc(all, func(series []*foundFix) bool { return fix.continues(series[len(series)-1]) }); i >= 0 {
			all[i] = append(all[i], fix)
		} else {
			all = append(all, []*foundFix{fix})
		}
	}
	return slices.DeleteFunc(all, func(series []*foundFix) bool { return len(series) < 2 })
}

// continues reports whether f is the next part of a fix: a source says so, or it comes
// soon after on the same branch, either as the very next commit or with both speaking of security.
func (f *foundFix) continues(last *foundFix) bool {
	if f.repository.ID != last.repository.ID || f.Landed != last.Landed || !last.precedes(f) {
		return false
	}
	return f.named.Part && last.named.Part || !last.farFrom(f) && (f.Parent == last.Commit || f.claimsFix && last.claimsFix)
}

func (b *Builder) join(ctx context.Context, l *lead, series []*foundFix) error {
	whole := *series[0]
	q := partsQuestion{Edition: edition, Repository: whole.repository.ID, Tip: whole.repository.Tip}
	for _, part := range series {
		q.Parts = append(q.Parts, part.Commit)
	}
	record, err := memoized(ctx, b.Store, q, func(*store.Batch) (fixRecord, bool, error) {
		record, err := b.examineParts(ctx, whole, q.Parts)
		return record.settled(err)
	})
	switch o := asObstacle(err); {
	case o != nil: // One part alone would be another case than the one that a better mirror gives.
		for _, part := range series {
			part.Obstacle = o
		}
	case err != nil:
		return err
	case record.Obstacle == nil && len(record.Parts) > 1:
		whole.fixRecord = record
		for _, part := range series {
			if slices.Contains(record.Parts, part.Commit) {
				whole.partPatches = append(whole.partPatches, part.PatchID)
				l.fixes = slices.DeleteFunc(l.fixes, func(fix *foundFix) bool { return fix == part })
			}
		}
		l.fixes = append(l.fixes, &whole)
	}
	return nil
}

// examineParts returns the record of a whole fix, which stands in history where its first part does.
func (b *Builder) examineParts(ctx context.Context, first foundFix, parts []manifest.GitID) (fixRecord, error) {
	local := &localCopy{mirrors: b.Mirrors, repository: first.repository}
	defer local.close()
	repo, err := local.open(ctx)
	if err != nil {
		return fixRecord{}, err
	}
	p, joined, err := readParts(ctx, repo, b.Parser, parts)
	if err != nil {
		return fixRecord{}, err
	}
	record := first.fixRecord
	record.Obstacle, record.Parts, record.Commit, record.Time = nil, joined, joined[len(joined)-1], p.time.Unix()
	return record.withChange(ctx, p)
}

// readParts reads commits as one push onto the parent of the first, and returns those that it holds. It passes over
// a commit that did not find its source as that parent and the earlier parts left it, since it would bring in others' work.
func readParts(ctx context.Context, repo *git.Repo, parser Parser, parts []manifest.GitID) (whole *push, joined []manifest.GitID, err error) {
	var base git.Commit
	edits, own := map[string]git.Change{}, map[string]bool{}
	for _, id := range parts {
		part, err := readPush(ctx, repo, git.ID(id), "")
		if err != nil {
			return nil, nil, err
		}
		if whole == nil {
			whole = &push{repo: repo, parent: part.parent}
			if base, err = repo.Commit(ctx, part.parent); err != nil {
				return nil, nil, err
			}
		}
		combined, fits, err := part.onTopOf(ctx, base.Tree, edits)
		if err != nil {
			return nil, nil, err
		}
		if !fits {
			continue
		}
		edits, joined, whole.time = combined, append(joined, id), part.time
		for _, edit := range part.own {
			own[edit.Path] = true
		}
	}
	for _, edit := range slices.SortedFunc(maps.Values(edits), func(a, b git.Change) int { return strings.Compare(a.Path, b.Path) }) {
		if edit.Old == edit.New {
			continue
		}
		if whole.edits = append(whole.edits, edit); own[edit.Path] {
			whole.own = append(whole.own, edit)
		}
	}
	if err := whole.readSource(ctx, "", maxFixFiles); err != nil {
		return nil, nil, err
	}
	return whole, joined, whole.compareAsFix(ctx, parser)
}

// onTopOf adds the push's edits to those already made to a tree, and reports whether its source files were as it expects.
func (p *push) onTopOf(ctx context.Context, tree git.ID, earlier map[string]git.Change) (edits map[string]git.Change, fits bool, err error) {
	source := map[string]bool{}
	for _, change := range p.files {
		for _, f := range change.sides() {
			source[f.path] = true
		}
	}
	edits = maps.Clone(earlier)
	for _, edit := range p.edits {
		sofar, edited := edits[edit.Path]
		if !edited {
			version, err := versionAt(ctx, p.repo, tree, edit.Path)
			if err != nil {
				return nil, false, err
			}
			sofar = git.Change{Path: edit.Path, Old: version, New: version}
		}
		if sofar.New != edit.Old && source[edit.Path] {
			return nil, false, nil
		}
		sofar.New = edit.New
		edits[edit.Path] = sofar
	}
	return edits, true, nil
}

// versionAt returns what a tree holds at a path, which is nothing if that is a directory.
func versionAt(ctx context.Context, repo *git.Repo, tree git.ID, name string) (git.Version, error) {
	entry, err := repo.Lookup(ctx, tree, name)
	if err != nil || entry.Mode == git.ModeTree {
		return git.Version{}, err
	}
	return git.Version{Mode: entry.Mode, ID: entry.ID}, nil
}

// readPush reads the source that a commit changed in one ecosystem, or in all if it is empty. It parses nothing.
func readPush(ctx context.Context, repo *git.Repo, id git.ID, ecosystem scoring.Ecosystem) (*push, error) {
	commit, err := repo.Commit(ctx, id)
	if err != nil {
		return nil, err
	}
	p, err := openPush(ctx, repo, commit)
	if err != nil {
		return nil, err
	}
	return p, p.readSource(ctx, ecosystem, maxFixFiles)
}
