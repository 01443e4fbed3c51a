// Package desk is where people review: in a terminal, in a spreadsheet, or on a
// page served to their own browser. It turns what they say into verdicts, and
// leaves every rule about who may sign what to the engine.
package desk

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/custody"
	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// A Question is one that the review of a fix must answer. Field names it in a sheet or a form.
type Question struct{ Field, Text string }

// Questions are asked of every fix, in this order.
var Questions = [3]Question{
	{"parent_has_defect", "Does the parent commit have the defect?"},
	{"fix_removes_it", "Does the fix remove it?"},
	{"reachable", "Does an entry point in the repository reach it?"},
}

// answersOf returns the fields of a verdict that the questions fill, in their order.
func answersOf(v *assay.FixVerdict) [3]*manifest.Answer {
	return [3]*manifest.Answer{&v.ParentHasDefect, &v.FixRemovesIt, &v.Reachable}
}

func confirms(v assay.FixVerdict) bool {
	return manifest.FixReview{ParentHasDefect: v.ParentHasDefect, FixRemovesIt: v.FixRemovesIt, Reachable: v.Reachable}.Confirms()
}

// Unsettled is what a reviewer gives as the ecosystem of a real fix that fits no scope.
const Unsettled = "unsettled"

func parseAnswer(text string) (manifest.Answer, error) {
	switch strings.ToLower(text) {
	case "y", "yes", "true":
		return manifest.Yes, nil
	case "n", "no", "false":
		return manifest.No, nil
	case "u", "unsure":
		return manifest.Unsure, nil
	}
	return "", fmt.Errorf("answer yes, no or unsure, not %q", text)
}

func parseEcosystem(text string) (scoring.Ecosystem, error) {
	if language := lang.Named(text); language != nil {
		return language.Ecosystem, nil
	}
	if strings.EqualFold(text, Unsettled) {
		return "", nil
	}
	return "", fmt.Errorf("the ecosystem is %s, or %s to leave the fix out, not %q", lang.Choices(), Unsettled, text)
}

// FamiliesFor lists the families that a review may name, the proposed ones first.
func FamiliesFor(c manifest.Candidate) []scoring.Family {
	families := slices.Clone(c.Families)
	for _, family := range slices.Sorted(maps.Keys(scoring.DefaultVocabulary().Families)) {
		if !slices.Contains(families, family) {
			families = append(families, family)
		}
	}
	return families
}

func parseFamily(c manifest.Candidate, text string) (scoring.Family, error) {
	families := FamiliesFor(c)
	for _, family := range families {
		if slices.Equal(words(strings.ToLower(text), "-_"), words(strings.ToLower(string(family)), "-_")) {
			return family, nil
		}
	}
	if text == "" {
		return "", fmt.Errorf("choose a family for the sites, one of %s", join(families, ", "))
	}
	return "", fmt.Errorf("%q is not a family; use one of %s", text, join(families, ", "))
}

// parseSites reads site numbers as people see them, from 1, and returns indexes.
func parseSites(c manifest.Candidate, text string) ([]int, error) {
	var sites []int
	for _, word := range words(text, ",;") {
		n, err := strconv.Atoi(strings.TrimSuffix(word, ".0")) // as a data frame saves a column of numbers with gaps
		if err != nil || n < 1 || n > len(c.Sites) {
			return nil, fmt.Errorf("%q is not a site; give numbers from 1 to %d, with spaces between", word, len(c.Sites))
		}
		sites = append(sites, n-1)
	}
	if len(sites) == 0 {
		return nil, fmt.Errorf("choose at least one site, from 1 to %d", len(c.Sites))
	}
	return sites, nil
}

func siteNumbers(sites []int) string {
	numbers := make([]string, len(sites))
	for i, site := range sites {
		numbers[i] = strconv.Itoa(site + 1)
	}
	return strings.Join(numbers, " ")
}

// sitesIn returns the indexes of the sites in an ecosystem, or of all if it is empty.
func sitesIn(c manifest.Candidate, ecosystem scoring.Ecosystem) (sites []int) {
	for i, site := range c.Sites {
		if ecosystem == "" || site.Ecosystem == ecosystem {
			sites = append(sites, i)
		}
	}
	return sites
}

// Abridged says which lines of a long site are shown, and is empty if all are.
func Abridged(site manifest.ProposedSite) string {
	last := site.SourceLine + len(Lines(site.Source)) - 1
	if site.SourceLine <= site.Site.StartLine && last >= site.Site.EndLine {
		return ""
	}
	return fmt.Sprintf("This site is long, and only lines %d to %d are shown.", site.SourceLine, last)
}

func siteName(site scoring.Site) string {
	return fmt.Sprintf("%s in %s:%d-%d", site.Function, site.Path, site.StartLine, site.EndLine)
}

func words(text, separators string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(separators, r) })
}

func join[T any](items []T, separator string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprint(item)
	}
	return strings.Join(texts, separator)
}

// A Choice is a family and the numbers of the sites that hold it, as a reviewer gave them.
type Choice struct{ Family, Sites string }

// ParseVerdict reads a verdict from a row of the sheet or from the page's form, whose fields have the same names.
func ParseVerdict(d assay.Dossier, field func(name string) string, choices ...Choice) (verdict assay.FixVerdict, err error) {
	verdict = assay.FixVerdict{Candidate: d.Digest, EntryPoint: field("entry_point"), Note: field("note")}
	if verdict.Advice, err = parseAdvice(d, field("advice")); err != nil {
		return verdict, err
	}
	for i, answer := range answersOf(&verdict) {
		if *answer, err = parseAnswer(field(Questions[i].Field)); err != nil {
			return verdict, fmt.Errorf("%s: %w", Questions[i].Field, err)
		}
	}
	if !confirms(verdict) {
		return verdict, nil
	}
	if verdict.Ecosystem, err = parseEcosystem(field("ecosystem")); err != nil {
		return verdict, err
	}
	if verdict.Ecosystem != "" {
		if verdict.Sites, err = parseChoices(d.Candidate, choices); err != nil {
			return verdict, err
		}
	}
	return verdict, check(d, verdict)
}

func parseChoices(c manifest.Candidate, choices []Choice) (map[scoring.Family][]int, error) {
	chosen := map[scoring.Family][]int{}
	for _, choice := range choices {
		family, err := parseFamily(c, choice.Family)
		if err != nil {
			return nil, err
		}
		sites, err := parseSites(c, choice.Sites)
		if err != nil {
			return nil, err
		}
		chosen[family] = append(chosen[family], sites...)
	}
	return chosen, nil
}

// check applies the engine's own test of a verdict, so that a fault is reported where it was made.
func check(d assay.Dossier, verdict assay.FixVerdict) error {
	weighed := ledger.Weighed{Ref: store.Ref[manifest.Candidate]{Digest: d.Digest}, Candidate: d.Candidate}
	_, err := custody.Verdict(verdict).Review([]ledger.Weighed{weighed})
	return err
}

// AdviceOn returns the digests of the advice on a candidate, in the order in which it is shown.
func AdviceOn(d assay.Dossier) []digest.Digest { return slices.Sorted(maps.Keys(d.Advice)) }

// parseAdvice reads the digests of the advice that was shown with a candidate.
func parseAdvice(d assay.Dossier, text string) (shown []digest.Digest, err error) {
	for _, word := range words(strings.ToLower(text), ",;") {
		if _, ok := d.Advice[digest.Digest(word)]; !ok {
			return nil, fmt.Errorf("%s has no advice %q; leave the advice as Assay wrote it", d.Candidate.ID, word)
		}
		shown = append(shown, digest.Digest(word))
	}
	return shown, nil
}

// ReviewBy returns a person's latest review of a candidate.
func ReviewBy(d assay.Dossier, person manifest.Person) (manifest.Review, bool) {
	for _, review := range d.Reviews {
		if review.Fix != nil && (review.Reviewer.Principal == person.Principal || review.Reviewer.Key == person.Key) {
			return review, true
		}
	}
	return manifest.Review{}, false
}

// Standing says what a freeze would now do with a candidate, and why.
func Standing(d assay.Dossier) (standing, detail string) {
	if len(d.Labels) == 0 {
		return string(d.Exclusion.Reason), d.Exclusion.Detail
	}
	scopes := make([]scoring.Scope, len(d.Labels))
	for i, label := range d.Labels {
		scopes[i] = label.Scope
	}
	return "confirmed", join(scopes, ", ")
}

// Find returns the candidate with this id or digest.
func Find(dossiers []assay.Dossier, name string) (assay.Dossier, error) {
	for _, exact := range []bool{true, false} {
		for _, d := range dossiers {
			if d.Candidate.ID == name || !exact && (strings.EqualFold(d.Candidate.ID, name) || strings.EqualFold(d.Digest.String(), name)) {
				return d, nil
			}
		}
	}
	return assay.Dossier{}, fmt.Errorf("there is no candidate %q; assay review list gives their ids", name)
}

// Summary returns the first summary that an advisory gives.
func Summary(c manifest.Candidate) string {
	for _, advisory := range c.Advisories {
		if advisory.Summary != "" {
			return advisory.Summary
		}
	}
	return ""
}

// Weaknesses spells each CWE as people write it.
func Weaknesses(cwes []scoring.CWE) []string {
	names := make([]string, len(cwes))
	for i, cwe := range cwes {
		names[i] = fmt.Sprintf("CWE-%d", int(cwe))
	}
	return names
}

// Lines splits a passage, with no empty line for its final line break.
func Lines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), "\n")
}
