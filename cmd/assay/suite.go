package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	"github.com/spf13/cobra"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/internal/suite"
	"github.com/assaybench/assay/scoring"
)

// suiteFlags say which cases of a suite to take.
type suiteFlags struct {
	name                 string
	ecosystems, families []string
	noModelLabels        bool
}

func (f *suiteFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.name, "suite", "", "a shipped suite's `name`, as assay suite list gives it, or a file from assay suite save")
	flags.StringSliceVar(&f.ecosystems, "ecosystem", nil, "take only a suite's fixes in this `ecosystem` (repeatable)")
	flags.StringSliceVar(&f.families, "family", nil, "take only a suite's fixes of this `family` (repeatable)")
	flags.BoolVar(&f.noModelLabels, "no-model-labels", false, "leave out a suite's fixes whose family is model-labelled")
}

// check refuses the flags that go only with the other source of cases.
func (f *suiteFlags) check(command *cobra.Command, _ []string) error {
	given := command.Flags().Changed
	if f.name == "" && !given("advisories") {
		return errors.New("name the cases: --suite quick for a shipped suite, or --advisories PATH for fixes of your own")
	}
	for _, flag := range []string{"advisories", "seed", "ordinary", "max-per-repository"} {
		if f.name != "" && given(flag) {
			return fmt.Errorf("a suite's cases are fixed, so --%s cannot go with --suite; --ecosystem, --family and --sample take a part", flag)
		}
	}
	for _, flag := range []string{"ecosystem", "family", "no-model-labels"} {
		if f.name == "" && given(flag) {
			return fmt.Errorf("--%s chooses among the fixes of a suite, so it needs --suite", flag)
		}
	}
	return nil
}

func (f *suiteFlags) apply(plan *assay.Plan) {
	plan.Suite, plan.Filter.NoModelLabels = f.name, f.noModelLabels
	for _, name := range f.ecosystems {
		plan.Filter.Ecosystems = append(plan.Filter.Ecosystems, scoring.Ecosystem(strings.ToLower(strings.TrimSpace(name))))
	}
	for _, name := range f.families {
		plan.Filter.Families = append(plan.Filter.Families, scoring.Family(strings.ToLower(strings.TrimSpace(name))))
	}
}

func (a *app) suiteListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the suites that come with Assay",
		Long: `List gives each edition of each shipped suite. A name alone means its latest
edition, and NAME@EDITION one that never changes. It needs no store.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			suites, err := assay.Suites()
			if err != nil {
				return err
			}
			return emit(a, struct {
				Suites []assay.Suite `json:"suites"`
			}{suites}, func(p page) {
				for _, s := range suites {
					p.line("%s@%d: %s and %s from %s", s.Name, s.Edition,
						plain.Count(s.Fixes, "fix"), plain.Count(s.Pushes, "ordinary push"), plain.Count(len(s.Repositories), "repository"))
					p.line("  %s", s.Population)
					families := map[scoring.Ecosystem][]string{}
					for _, count := range s.Scopes {
						families[count.Scope.Ecosystem] = append(families[count.Scope.Ecosystem], fmt.Sprint(count.Scope.Family, " ", count.Pairs))
					}
					for _, ecosystem := range slices.Sorted(maps.Keys(families)) {
						p.line("  %s\t%s", ecosystem, strings.Join(families[ecosystem], ", "))
					}
				}
				p.line("Suites are drafts: public, and signed by no reviewer. Run one with assay try --suite NAME --arm ARM.")
			})
		},
	}
}

func (a *app) suiteSaveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "save RESULT FILE",
		Short: "Write the cases of a draft's result as a suite",
		Long: `Save writes a text file with the ids of a draft's fixes and ordinary pushes, and
no source code or advisory text. With it, assay try --suite FILE gives anyone the
same population, however far the repositories have moved on.`,
		Example: `  assay suite save RESULT ours.toml`,
		Args:    cobra.ExactArgs(2),
		RunE: a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
			result, err := s.result(ctx, args[0])
			if err != nil {
				return err
			}
			path := args[1]
			stem := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
			text, err := s.engine.SuiteFile(ctx, result, cmp.Or(plain.Text(stem), "suite"))
			if err != nil {
				return err
			}
			if err := replaceSuite(path, text); err != nil {
				return err
			}
			document := struct {
				File       string        `json:"file"`
				Population digest.Digest `json:"population"`
				Fixes      int           `json:"fixes"`
				Pushes     int           `json:"pushes"`
			}{path, result.Record.Population.Digest, len(result.Population.Positives), len(result.Population.Ordinary)}
			return emit(a, document, func(p page) {
				p.line("Wrote %s and %s to %s", plain.Count(document.Fixes, "fix"), plain.Count(document.Pushes, "ordinary push"), path)
				p.line("Population: %s", document.Population)
			})
		}),
	}
}

// replaceSuite writes a suite, but not over a file that holds something else.
func replaceSuite(path string, text []byte) error {
	if info, err := os.Stat(path); err == nil && info.Size() > 0 {
		if _, err := suite.Read(path); err != nil {
			return fmt.Errorf("%s exists and is not a whole suite, so it is left alone; delete it, or choose another name", path)
		}
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.WriteFile(path, text, 0o644)
}
