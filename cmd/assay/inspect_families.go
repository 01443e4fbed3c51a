package main

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assaybench/assay/scoring"
)

type familyEntry struct {
	Name scoring.Family `json:"name"`
	CWEs []scoring.CWE  `json:"cwes"`
}

func (a *app) inspectFamiliesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "families [CWE…]",
		Short: "List the built-in families with their CWEs",
		Long: `Lists each class of vulnerability that Assay scores, with the entries of MITRE's Common
Weakness Enumeration that belong to it. Given the CWEs of an advisory or a finding, it lists
only the families that they name, leaving out those that are consequences of another.`,
		Example: "  assay inspect families\n  assay inspect families 78 79 94 400 915",
		RunE: func(_ *cobra.Command, args []string) error {
			entries, err := familiesNamed(args)
			if err != nil {
				return err
			}
			document := struct {
				Families []familyEntry `json:"families"`
			}{entries}
			return emit(a, document, func(p page) { describeFamilies(p, entries) })
		},
	}
}

// familiesNamed returns every family if there are no words.
func familiesNamed(words []string) ([]familyEntry, error) {
	vocabulary := scoring.DefaultVocabulary()
	var cwes []scoring.CWE
	for _, word := range strings.Fields(strings.ReplaceAll(strings.Join(words, " "), ",", " ")) {
		n, err := strconv.ParseUint(strings.TrimPrefix(strings.ToUpper(word), "CWE-"), 10, 31)
		if err != nil {
			return nil, fmt.Errorf("%q is not a CWE; write it as 22 or CWE-22, or give none to list every family", word)
		}
		cwes = append(cwes, scoring.CWE(n))
	}
	families := slices.Sorted(maps.Keys(vocabulary.Families))
	if len(cwes) > 0 {
		families = vocabulary.FamiliesOfList(cwes)
	}
	entries := []familyEntry{}
	for _, family := range families {
		entries = append(entries, familyEntry{family, vocabulary.Families[family]})
	}
	return entries, nil
}

func describeFamilies(p page, entries []familyEntry) {
	const perLine = 11
	if len(entries) == 0 {
		p.line("No family has those. Broad weaknesses, such as CWE-20, belong to none.")
		return
	}
	p.line("FAMILY\tCWES")
	for _, entry := range entries {
		name := entry.Name
		for cwes := range slices.Chunk(entry.CWEs, perLine) {
			p.line("%s\t%s", name, strings.Trim(fmt.Sprint(cwes), "[]"))
			name = ""
		}
	}
}
