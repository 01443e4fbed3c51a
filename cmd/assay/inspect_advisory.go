package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
)

// advisoryListing keeps withdrawn advisories apart, so that a script cannot take their commits for fixes.
type advisoryListing struct {
	Advisories []manifest.Advisory `json:"advisories"`
	Withdrawn  []string            `json:"withdrawn,omitempty"`
}

func (a *app) inspectAdvisoryCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "advisory PATH...",
		Short: "Show the fixes and CWEs read from OSV records and tables",
		Long: `Reads OSV records (JSON or YAML) and tables of fixes (CSV or TSV) from files,
directories or zip archives, joins them by id and alias, and shows the result.`,
		Example: "  assay inspect advisory advisories/ families.csv",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, paths []string) error {
			advisories, err := population.ReadAdvisories(paths...)
			if err != nil {
				return err
			}
			listing := advisoryListing{Advisories: []manifest.Advisory{}}
			for _, advisory := range advisories {
				if advisory.Withdrawn {
					listing.Withdrawn = append(listing.Withdrawn, advisory.ID)
				} else {
					listing.Advisories = append(listing.Advisories, advisory)
				}
			}
			return emit(a, listing, listing.describe)
		},
	}
}

func (l advisoryListing) describe(p page) {
	p.line("ADVISORY\tWEAKNESS\tECOSYSTEM\tFIX")
	for _, advisory := range l.Advisories {
		var weaknesses []string
		for _, cwe := range advisory.CWEs {
			weaknesses = append(weaknesses, fmt.Sprintf("CWE-%d", int(cwe)))
		}
		for _, family := range advisory.Families {
			weaknesses = append(weaknesses, string(family))
		}
		weakness := cmp.Or(strings.Join(weaknesses, ", "), "none given")
		ecosystem := cmp.Or(string(advisory.Ecosystem), "not settled")
		for _, fix := range advisory.Fixes {
			p.line("%s\t%s\t%s\t%s@%s", advisory.ID, weakness, ecosystem, fix.Repository, fix.Commit)
		}
		if len(advisory.Fixes) == 0 {
			p.line("%s\t%s\t%s\tnone given", advisory.ID, weakness, ecosystem)
		}
	}
	for _, id := range l.Withdrawn {
		p.line("%s\t\t\twithdrawn", id)
	}
}
