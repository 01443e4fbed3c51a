package population

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// ErrDoubtfulSites accompanies sites that sourcing would not rely on, because a
// changed file does not parse or has a name that is not UTF-8.
var ErrDoubtfulSites = errors.New("these sites may be wrong")

// maxFixFiles bounds a fix. A commit beyond it is a release or a rewrite, and locates nothing.
const maxFixFiles = 200

// Sites returns the functions and statements that a commit changed, as they stood in its
// first parent. The commit is an id, a branch or a tag of the repository at repoDir.
// An error that wraps [ErrDoubtfulSites] comes with the sites all the same.
func Sites(ctx context.Context, parser Parser, repoDir, commit string) (sites []manifest.ProposedSite, err error) {
	repo, err := git.Open(ctx, repoDir)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, repo.Close()) }()
	id, err := repo.Resolve(ctx, commit)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; check the id, or fetch the commit", repoDir, err)
	}
	p, err := readFix(ctx, repo, parser, id)
	if errors.Is(err, git.ErrMissing) {
		return nil, fmt.Errorf("%s: %w; use a clone that is neither shallow nor partial", repoDir, err)
	} else if err != nil {
		return nil, fmt.Errorf("commit %s: %w", id, err)
	}
	if err := p.checkLegible(); err != nil {
		return p.sites(), fmt.Errorf("%w: %w", ErrDoubtfulSites, err)
	}
	return p.sites(), nil
}

// readFix reads and compares all the source that a commit changed.
func readFix(ctx context.Context, repo *git.Repo, parser Parser, id git.ID) (*push, error) {
	commit, err := repo.Commit(ctx, id)
	if err != nil {
		return nil, err
	}
	p, err := openPush(ctx, repo, commit)
	if err != nil {
		return nil, err
	}
	if err := p.readSource(ctx, "", maxFixFiles); err != nil {
		return nil, err
	}
	return p, p.compareAsFix(ctx, parser)
}

func (p *push) sites() []manifest.ProposedSite {
	var sites []manifest.ProposedSite
	arrivals := p.newFunctions()
	for _, change := range p.files {
		lines := change.before.lines()
		for _, u := range change.before.changedUnits() {
			shown := u.excerpt()
			sites = append(sites, manifest.ProposedSite{
				Site:       u.site(),
				Ecosystem:  u.file.dialect.Ecosystem,
				Fixed:      sitesOf(u.heirs(arrivals)),
				Source:     strings.Join(lines[shown.Start-1:shown.End], "\n") + "\n",
				SourceLine: shown.Start,
			})
		}
	}
	slices.SortStableFunc(sites, func(a, b manifest.ProposedSite) int { return strings.Compare(a.Site.Path, b.Site.Path) })
	return sites
}

// newFunctions returns the functions that the push added, by their short names.
func (p *push) newFunctions() map[string][]*unit {
	var added []*unit
	for _, change := range p.files {
		added = append(added, unmatched(change.after.functions())...)
	}
	// A name that many functions share does not say where one of them went.
	const maxNamesakes = 8
	byName := groupBy(added, func(u *unit) string { return shortName(u.name) })
	maps.DeleteFunc(byName, func(_ string, units []*unit) bool { return len(units) > maxNamesakes })
	return byName
}

func shortName(dotted string) string { return dotted[strings.LastIndexByte(dotted, '.')+1:] }

// heirs returns where a unit's code is after the push: in its twin, with what is new within
// or inserted next to that, or else in new functions of the same name, to which it has moved.
func (u *unit) heirs(arrivals map[string][]*unit) []*unit {
	heirs := arrivals[shortName(u.name)]
	if u.twin != nil {
		heirs = append([]*unit{u.twin}, u.inserted...)
		if !u.isModule() {
			heirs = append(heirs, unmatched(u.twin.children)...)
		}
	}
	return filter(heirs, func(heir *unit) bool {
		return len(heir.code) > 0 && heir.file.dialect.Language == u.file.dialect.Language
	})
}

func sitesOf(units []*unit) []scoring.Site {
	var sites []scoring.Site
	for _, u := range units {
		sites = append(sites, u.site())
	}
	return sites
}

// excerpt returns the lines to show a reviewer: all of a unit, or those around its first change. A statement comes with a few around it.
func (u *unit) excerpt() scoring.Lines {
	const maxFunctionLines, maxStatementLines, lead, margin = 600, 120, 20, 5
	limit, lines := maxFunctionLines, u.extent
	if u.isModule() {
		limit, lines = maxStatementLines, scoring.Lines{Start: max(1, lines.Start-margin), End: min(u.file.units[0].extent.End, lines.End+margin)}
	}
	if lines.End-lines.Start >= limit {
		lines.Start = max(lines.Start, u.firstChange()-lead)
	}
	return scoring.Lines{Start: lines.Start, End: min(lines.End, lines.Start+limit-1)}
}

// firstChange returns the line at which the unit first differs from its twin.
func (u *unit) firstChange() int {
	for i, line := range u.code {
		if u.twin == nil || i >= len(u.twin.code) || line != u.twin.code[i] || i == len(u.code)-1 {
			return u.numbers[i]
		}
	}
	return u.extent.Start
}
