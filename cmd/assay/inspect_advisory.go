package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/scoring"
)

// advisoryListing keeps withdrawn advisories apart, so that a script cannot take their commits for fixes.
type advisoryListing struct {
	Advisories []listedAdvisory `json:"advisories"`
	Withdrawn  []string         `json:"withdrawn,omitempty"`
	Totals     advisoryTotals   `json:"totals"`
	Warnings   []string         `json:"warnings,omitempty"`
}

// A listedAdvisory does the same for commits that were only looked up from a version number.
type listedAdvisory struct {
	manifest.Advisory
	Releases []manifest.Fix `json:"releases,omitempty"`
}

// advisoryTotals count the advisories that stand, but for Withdrawn.
type advisoryTotals struct {
	Advisories    int `json:"advisories"`
	Withdrawn     int `json:"withdrawn"`
	WithFix       int `json:"with_fix"`
	WithCWE       int `json:"with_cwe"`
	WithFixAndCWE int `json:"with_fix_and_cwe"`
	// Usable ones have a fix and a family, and are in no ecosystem that Assay does not read.
	Usable     int `json:"usable"`
	WithStated int `json:"with_stated"`
}

func (a *app) inspectAdvisoryCommand() *cobra.Command {
	var ownFamilies []string
	command := &cobra.Command{
		Use:   "advisory PATH...",
		Short: "Show the fixes and CWEs read from OSV records and tables",
		Long: `Reads OSV records (JSON or YAML) and tables of fixes (CSV or TSV) from files,
directories or zip archives, joins them by id and alias, and shows the result
with totals. It also reads the OpenSSF CVE Benchmark, VulcaN, CWE-Bench-Java
and the Go vulnerability database as they are published.`,
		Example: "  assay inspect advisory advisories/ families.csv",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, paths []string) error {
			listing := advisoryListing{Advisories: []listedAdvisory{}}
			advisories, err := population.ReadAdvisoriesWarning(func(problem error) {
				a.warn(problem)
				listing.Warnings = append(listing.Warnings, problem.Error())
			}, paths...)
			if err != nil {
				return err
			}
			vocabulary := scoring.DefaultVocabulary()
			for _, advisory := range advisories {
				if err := checkFamilies(advisory, vocabulary, ownFamilies); err != nil {
					return err
				}
				listing.add(advisory, vocabulary)
			}
			return emit(a, listing, listing.describe)
		},
	}
	command.Flags().StringSliceVar(&ownFamilies, "family", nil, "accept this `name` of a family that your registration defines")
	return command
}

func checkFamilies(advisory manifest.Advisory, vocabulary scoring.Vocabulary, own []string) error {
	for _, family := range advisory.Families {
		if _, known := vocabulary.Families[family]; !known && !slices.Contains(own, string(family)) {
			return fmt.Errorf("%s: %q is not a family; use one of %v, or add --family %s if your registration defines it",
				advisory.ID, family, slices.Sorted(maps.Keys(vocabulary.Families)), family)
		}
	}
	return nil
}

func (l *advisoryListing) add(advisory manifest.Advisory, vocabulary scoring.Vocabulary) {
	if advisory.Withdrawn {
		l.Withdrawn = append(l.Withdrawn, advisory.ID)
		l.Totals.Withdrawn++
		return
	}
	listed := listedAdvisory{Advisory: advisory}
	listed.Fixes = []manifest.Fix{}
	for _, fix := range advisory.Fixes {
		if fix.FromVersion {
			listed.Releases = append(listed.Releases, fix)
		} else {
			listed.Fixes = append(listed.Fixes, fix)
		}
	}
	l.Advisories = append(l.Advisories, listed)
	hasFix, hasCWE := len(listed.Fixes) > 0, len(advisory.CWEs) > 0
	hasFamily := len(advisory.Families) > 0 || slices.ContainsFunc(advisory.CWEs, func(cwe scoring.CWE) bool { return len(vocabulary.FamiliesOf(cwe)) > 0 })
	count := func(total *int, holds bool) {
		if holds {
			*total++
		}
	}
	l.Totals.Advisories++
	count(&l.Totals.WithFix, hasFix)
	count(&l.Totals.WithCWE, hasCWE)
	count(&l.Totals.WithFixAndCWE, hasFix && hasCWE)
	count(&l.Totals.Usable, hasFix && hasFamily && (advisory.Ecosystem == "" || lang.Of(advisory.Ecosystem) != nil))
	count(&l.Totals.WithStated, len(advisory.Stated) > 0)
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
		switch {
		case len(advisory.Fixes) > 0:
		case len(advisory.Releases) > 0:
			p.line("%s\t%s\t%s\tnone given, only a release", advisory.ID, weakness, ecosystem)
		default:
			p.line("%s\t%s\t%s\tnone given", advisory.ID, weakness, ecosystem)
		}
	}
	for _, id := range l.Withdrawn {
		p.line("%s\t\t\twithdrawn", id)
	}
	t := l.Totals
	p.line("\nAdvisories: %d, and %d withdrawn.", t.Advisories, t.Withdrawn)
	p.line("With a fix: %d. With a CWE: %d. With both: %d. With a stated line or function: %d.", t.WithFix, t.WithCWE, t.WithFixAndCWE, t.WithStated)
	p.line("Usable, having a fix, a family and no ecosystem but %s: %d.", lang.Choices(), t.Usable)
}
