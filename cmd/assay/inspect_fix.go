package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/population/syntax"
	"github.com/assaybench/assay/scoring"
)

type fixSites struct {
	Sites []scoring.Site `json:"sites"`
	// Doubt says why sourcing would not rely on the sites.
	Doubt string `json:"doubt,omitempty"`
}

func (a *app) inspectFixCommand() *cobra.Command {
	var repo string
	command := &cobra.Command{
		Use:   "fix COMMIT",
		Short: "Show the functions that a fix changed",
		Long: `Show the functions whose code a commit changed, with their lines in its first parent.
Tests, docs, vendored, generated and minified files are never sites.`,
		Example: "  assay inspect fix --repo ~/src/shop 3f2a91c",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			proposed, err := population.Sites(command.Context(), syntax.New(), repo, args[0])
			found := fixSites{Sites: []scoring.Site{}}
			if errors.Is(err, population.ErrDoubtfulSites) {
				found.Doubt = err.Error()
				a.tell("assay: %v", err)
			} else if err != nil {
				return err
			}
			for _, site := range proposed {
				found.Sites = append(found.Sites, site.Site)
			}
			return emit(a, found, found.describe)
		},
	}
	command.Flags().StringVar(&repo, "repo", ".", "the repository's top `directory`, bare or not")
	return command
}

func (f fixSites) describe(p page) {
	if len(f.Sites) == 0 {
		p.line("No sites: the commit changes none of the " + lang.Titles() + " code that its parent had, outside tests, docs, vendored and generated files.")
		return
	}
	p.line("PATH\tFUNCTION\tLINES")
	for _, site := range f.Sites {
		p.line("%s\t%s\t%d-%d", site.Path, site.Function, site.StartLine, site.EndLine)
	}
}
