package main

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assaybench/assay/internal/input/tomlfile"
	"github.com/assaybench/assay/internal/replay/preset"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/scoring/truth"
)

type scoreFlags struct{ truth, findings, root, preset, vocabulary string }

func (a *app) scoreCommand() *cobra.Command {
	var f scoreFlags
	command := &cobra.Command{
		Use:   "score --truth FILE --findings PATH",
		Short: "Score SARIF you already have against expected results",
		Long: `Scores findings with no store and no git. The truth is a table with the columns
path, family (or cwe) and vulnerable, and optionally line, end_line, id,
ecosystem and origin; or the OWASP Benchmark's expected-results CSV; or the
OpenSSF CVE Benchmark's JSON, as a file or a directory.

In a directory of findings, a log named for a case speaks for that case alone:
BenchmarkTest00001.sarif, CVE-2020-8203.prePatch.sarif, CVE-2020-8203.postPatch.sarif.
A case with no log, or whose log failed, is unknown. The rates are then bounds,
and the exit status is 4.`,
		Example: `  assay score --truth truth.csv --findings semgrep.sarif
  assay score --truth truth.csv --findings ruff.sarif --preset ruff
  assay score --truth ossf-cve-benchmark/CVEs --findings logs/`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.scoreFindings(f) },
	}
	flags := command.Flags()
	flags.StringVar(&f.truth, "truth", "", "expected results: a `file`, or a directory of OpenSSF records")
	flags.StringVar(&f.findings, "findings", "", "`path` of a SARIF file, or of a directory of them")
	flags.StringVar(&f.root, "root", "", "the `directory` that was scanned (default: worked out from the paths)")
	flags.StringVar(&f.preset, "preset", "", "map rules to families as this `tool`'s preset does: "+strings.Join(preset.Names(), ", "))
	flags.StringVar(&f.vocabulary, "vocabulary", "", "TOML `file` with [families] of CWEs and [rules] of families")
	require(command, "truth", "findings")
	return command
}

func (a *app) scoreFindings(f scoreFlags) error {
	vocabulary, err := f.readVocabulary()
	if err != nil {
		return err
	}
	expected, err := truth.Read(f.truth, vocabulary)
	if err != nil {
		return err
	}
	result, err := expected.Score(f.findings, f.root)
	if err != nil {
		return err
	}
	result.Notes = append(f.presetHints(result.Tools), result.Notes...)
	if err := emit(a, result, func(p page) { describeTruthResult(p, result) }); err != nil {
		return err
	}
	if !result.Complete {
		a.tell("assay: the findings do not cover every case, so the rates are bounds")
		return exitImpaired
	}
	return nil
}

// presetHints speaks up for tools whose own CWEs are known to mislead: bandit calls eval CWE-78.
func (f scoreFlags) presetHints(tools []string) []string {
	hints := []string{}
	for _, tool := range tools {
		name := strings.ToLower(tool)
		if _, known := preset.Lookup(name); known && f.preset == "" && f.vocabulary == "" {
			hints = append(hints, fmt.Sprintf("the CWEs that %s gives can hide its hits; add --preset %s to go by its rules", tool, name))
		}
	}
	return hints
}

// madeUpFamily matches the family that a truth gives to a CWE that is in none.
var madeUpFamily = regexp.MustCompile(`^cwe-[1-9]\d*$`)

type vocabularyFile struct {
	Families map[scoring.Family][]scoring.CWE `toml:"families"`
	Rules    map[string][]scoring.Family      `toml:"rules"`
}

func (f scoreFlags) readVocabulary() (scoring.Vocabulary, error) {
	vocabulary := scoring.DefaultVocabulary()
	if f.preset != "" {
		tool, known := preset.Lookup(f.preset)
		if !known {
			return vocabulary, fmt.Errorf("there is no preset %q: use one of %s", f.preset, strings.Join(preset.Names(), ", "))
		}
		maps.Copy(vocabulary.Rules, tool.Rules)
	}
	if f.vocabulary == "" {
		return vocabulary, nil
	}
	file, err := tomlfile.Read[vocabularyFile](f.vocabulary)
	if err != nil {
		return vocabulary, err
	}
	if len(file.Families)+len(file.Rules) == 0 {
		return vocabulary, fmt.Errorf("%s has no [families] and no [rules]; add some, or leave out --vocabulary", f.vocabulary)
	}
	if len(file.Families) > 0 {
		vocabulary = withFamilies(vocabulary, file.Families)
	}
	for _, rule := range slices.Sorted(maps.Keys(file.Rules)) {
		for _, family := range file.Rules[rule] {
			if _, known := vocabulary.Families[family]; !known && !madeUpFamily.MatchString(string(family)) {
				return vocabulary, fmt.Errorf("%s: rule %q names the unknown family %q: use one of %v",
					f.vocabulary, rule, family, slices.Sorted(maps.Keys(vocabulary.Families)))
			}
		}
	}
	maps.Copy(vocabulary.Rules, file.Rules)
	return vocabulary, nil
}

// withFamilies replaces a vocabulary's families, and carries each rule into
// the new ones that share a name or a weakness with its old ones.
func withFamilies(old scoring.Vocabulary, families map[scoring.Family][]scoring.CWE) scoring.Vocabulary {
	vocabulary := scoring.Vocabulary{Families: families, Rules: map[string][]scoring.Family{}}
	for rule, was := range old.Rules {
		carried := slices.Clone(was)
		for _, family := range was {
			for _, cwe := range old.Families[family] {
				carried = append(carried, vocabulary.FamiliesOf(cwe)...)
			}
		}
		vocabulary.Rules[rule] = slices.DeleteFunc(carried, func(family scoring.Family) bool {
			_, known := families[family]
			return !known
		})
	}
	return vocabulary
}

func describeTruthResult(p page, result truth.Result) {
	if result.Origin != "" {
		p.line("Cases: %s\n", result.Origin)
	}
	for _, scope := range result.Scopes {
		if scope.Ecosystem == truth.Unspecified {
			p.line("%s", scope.Family)
		} else {
			p.line("%s", scope.Scope)
		}
		p.line("  recall\t%s", scope.Recall)
		p.line("  false alarms\t%s", scope.FalseAlarms)
		if scope.Precision.Of > 0 {
			p.line("  precision\t%s at %d vulnerable to %d clean", scope.Precision, scope.Recall.Of, scope.FalseAlarms.Of)
			p.line("  precision of flagging everything\t%s", scope.FlagEverything.Precision)
		}
		if scope.PairCorrectness.Of > 0 {
			p.line("  pair correctness\t%s", scope.PairCorrectness)
		}
		missed := map[scoring.Miss][]string{}
		for _, id := range slices.Sorted(maps.Keys(scope.Missed)) {
			missed[scope.Missed[id]] = append(missed[scope.Missed[id]], id)
		}
		for _, kind := range slices.Sorted(maps.Keys(missed)) {
			listCaseIDs(p, "missed, "+strings.ReplaceAll(string(kind), "-", " "), missed[kind])
		}
		listCaseIDs(p, "flagged, but clean", scope.Flagged)
		listCaseIDs(p, "unknown", scope.Unknown)
		p.line("")
	}
	p.line("Hits are by location only. Brackets hold Wilson 95%% intervals.")
	p.line("Flagging everything would hit every case, vulnerable or clean, and flagging nothing none.")
	p.line("Findings: %d, of which duplicates: %d, in no family: %d. Unreadable results: %d.",
		result.Findings, result.Duplicates, result.Unmapped, result.Unparsed)
	for _, exclusion := range result.Excluded {
		p.line("Excluded %s: %s", exclusion.ID, exclusion.Reason)
	}
	const mostNotes = 10
	for _, note := range result.Notes[:min(len(result.Notes), mostNotes)] {
		p.line("Note: %s", note)
	}
	if len(result.Notes) > mostNotes {
		p.line("%d more notes are in --json.", len(result.Notes)-mostNotes)
	}
}

func listCaseIDs(p page, heading string, ids []string) {
	const mostIDs = 3
	switch {
	case len(ids) > mostIDs:
		p.line("  %s\t%s and %d more (see --json)", heading, strings.Join(ids[:mostIDs], ", "), len(ids)-mostIDs)
	case len(ids) > 0:
		p.line("  %s\t%s", heading, strings.Join(ids, ", "))
	}
}
