package population

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population/internal/licence"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// Exported counts the cases of an export.
type Exported struct {
	// Published cases appear in full.
	Published int `json:"published"`
	// Withheld cases appear only as a digest.
	Withheld int `json:"withheld"`
	// Reasons counts the withheld cases by why: "no-licence", "not-clearly-permissive",
	// "mixed-licences" or "unreadable".
	Reasons map[string]int `json:"reasons"`
}

// A publicCase is the case.json of a published case.
type publicCase struct {
	Case       store.Ref[manifest.Case] `json:"case"`
	Role       scoring.Role             `json:"role"`
	Repository manifest.RepositoryID    `json:"repository"`
	Commit     manifest.GitID           `json:"commit"`
	Advisories []string                 `json:"advisories,omitempty"`
	Labels     []scoring.Label          `json:"labels,omitempty"`
	Ecosystem  scoring.Ecosystem        `json:"ecosystem"`
	Licence    string                   `json:"licence"`
	Copyrights []string                 `json:"copyrights,omitempty"`
}

// Export writes what may be published of a population to dir, which must be new or empty (CUS-6).
//
// A case is published, with its label, patch, licence text and credit, only if all that it
// changes is clearly under one permissive licence at its own commit. Any other case appears
// in index.json as a digest and nothing more. The same population gives the same bytes.
//
// A population that is still sealed gives [store.ErrSealed], even if the builder's store
// could open it. After any error, nothing has been written.
func (b *Builder) Export(ctx context.Context, ref store.Ref[manifest.Population], dir string) (Exported, error) {
	if err := b.refuseSealed(ctx, ref); err != nil {
		return Exported{}, err
	}
	population, err := store.Get(ctx, b.Store, ref)
	if err != nil {
		return Exported{}, err
	}
	out, err := stageExport(dir)
	if err != nil {
		return Exported{}, err
	}
	defer out.discard()
	e := exporter{builder: b, out: out, counts: Exported{Reasons: map[string]int{}}, total: 2*len(population.Positives) + len(population.Ordinary)}
	cases := casesByRepository(population)
	for _, id := range slices.Sorted(maps.Keys(cases)) {
		repository := manifest.Repository{ID: id}
		if at := slices.IndexFunc(population.Repositories, func(r manifest.Repository) bool { return r.ID == id }); at >= 0 {
			repository = population.Repositories[at]
		}
		if err := e.exportRepository(ctx, repository, cases[id]); err != nil {
			return Exported{}, err
		}
	}
	if err := out.finish(exportIndex{Format: 1, Population: ref, Grade: population.Grade, Synthetic: population.Synthetic}); err != nil {
		return Exported{}, err
	}
	return e.counts, nil
}

// refuseSealed looks as the public would, without the builder's keys.
func (b *Builder) refuseSealed(ctx context.Context, ref store.Ref[manifest.Population]) error {
	return b.Store.Unsealing(nil).Walk(ctx, ref.Link(), func(_ digest.Digest, raw store.Raw) error {
		if raw.Sealed {
			return fmt.Errorf("population %s cannot be exported before it is spent: %w", ref, store.ErrSealed)
		}
		return nil
	})
}

func casesByRepository(population manifest.Population) map[manifest.RepositoryID][]publicCase {
	cases := map[manifest.RepositoryID][]publicCase{}
	for _, p := range population.Positives {
		vulnerable := publicCase{Case: p.Vulnerable, Role: scoring.Vulnerable, Repository: p.Repository, Commit: p.Commit, Advisories: p.Advisories, Labels: p.Labels}
		fixed := vulnerable
		fixed.Case, fixed.Role = p.Fixed, scoring.Fixed
		cases[p.Repository] = append(cases[p.Repository], vulnerable, fixed)
	}
	for _, o := range population.Ordinary {
		cases[o.Repository] = append(cases[o.Repository], publicCase{Case: o.Case, Role: scoring.Ordinary, Repository: o.Repository, Commit: o.Commit})
	}
	return cases
}

type exporter struct {
	builder *Builder
	out     *exportDirectory
	counts  Exported
	total   int
}

// exportRepository fails if the repository is not at hand: withholding its cases would make
// the export depend on the machine.
func (e *exporter) exportRepository(ctx context.Context, repository manifest.Repository, cases []publicCase) error {
	dir, err := e.builder.Mirrors.Locate(ctx, repository)
	if err != nil {
		return err
	}
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return err
	}
	defer repo.Close()
	checker := licence.NewChecker(repo)
	for _, public := range cases {
		err := e.exportCase(ctx, repository, checker, public)
		if doubt, ok := errors.AsType[licence.Doubt](err); ok {
			e.out.withhold(public.Case)
			e.counts.Withheld++
			e.counts.Reasons[string(doubt)]++
		} else if err != nil {
			return fmt.Errorf("exporting %s@%s: %w", public.Repository, public.Commit, err)
		}
		if e.builder.Progress != nil {
			e.builder.Progress("export", e.counts.Published+e.counts.Withheld, e.total)
		}
	}
	return nil
}

func (e *exporter) exportCase(ctx context.Context, repository manifest.Repository, checker *licence.Checker, public publicCase) error {
	c, err := store.Get(ctx, e.builder.Store, public.Case)
	if err != nil {
		return err
	}
	if c.Base.Commit != c.Head.Commit {
		return licence.Unreadable // Its edits would not list all that its patch shows.
	}
	grant, err := checker.Check(ctx, public.content(c))
	if err != nil {
		return err
	}
	patch, err := e.builder.Patch(ctx, repository, c)
	if err != nil {
		return err
	}
	public.Ecosystem, public.Licence, public.Copyrights = c.Ecosystem, grant.ID, grant.Copyrights
	e.counts.Published++
	return e.out.publish(public, patch, public.credit()+strings.Join(grant.Texts, "\n\n"))
}

// content includes the real commit as well as its parent, since a case may leave out
// that commit's change to a licence file.
func (p publicCase) content(c manifest.Case) licence.Content {
	content := licence.Content{Commits: []git.ID{git.ID(c.Base.Commit), git.ID(p.Commit)}}
	for _, edit := range slices.Concat(c.Base.Edits, c.Head.Edits) {
		content.Paths = append(content.Paths, string(edit.Path))
		if git.Mode(edit.Mode).IsFile() {
			content.Blobs = append(content.Blobs, git.ID(edit.Blob))
		}
	}
	return content
}

func (p publicCase) credit() string {
	change := "less its changes to tests, docs and changelogs"
	if p.Role == scoring.Vulnerable {
		change = "reversed, and " + change
	}
	lines := []string{
		fmt.Sprintf("change.patch is the work of the authors of %s, under %s.", p.Repository, p.Licence),
		fmt.Sprintf("It is commit %s, %s.", p.Commit, change),
	}
	return strings.Join(append(lines, p.Copyrights...), "\n") + "\n\n"
}
