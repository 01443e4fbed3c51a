package desk

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/manifest"
)

// Describe writes a candidate for a terminal. Others' text is set behind a
// margin, so that it cannot pass for a heading or a prompt. It leaves out other
// reviewers' answers, which would sway this one's.
func Describe(w io.Writer, d assay.Dossier) {
	c := d.Candidate
	say(w, "%s  %s", c.ID, d.Digest)
	say(w, "%s, commit %s, parent %.12s, fixed on %s", c.Repository, c.Commit, c.Parent, c.FixedOn)
	if len(c.Parts) > 0 {
		say(w, "The fix is in parts: %s", join(c.Parts, ", "))
	}
	say(w, "Proposed: %s in %s", cmp.Or(join(c.Families, ", "), "no family"), cmp.Or(string(c.Ecosystem), "no ecosystem"))
	printAdvisories(w, c.Advisories)
	heading(w, "The fix")
	Quote(w, c.Patch)
	for i, site := range c.Sites {
		heading(w, "Site %d: %s (%s), before the fix", i+1, siteName(site.Site), site.Ecosystem)
		Excerpt{First: site.SourceLine, Text: site.Source}.Print(w)
		if note := Abridged(site); note != "" {
			say(w, "%s", note)
		}
	}
	printStated(w, StatedIn(c))
	for _, key := range AdviceOn(d) {
		heading(w, "MODEL ADVICE from %s. It is not a review, and never counts", d.Advice[key].Model)
		Quote(w, d.Advice[key].Text)
	}
}

func printStated(w io.Writer, stated Stated) {
	if len(stated.Claims) == 0 {
		return
	}
	heading(w, "Where its sources say the defect lies. This makes no site")
	for _, claim := range stated.Claims {
		say(w, "  | Stated: %s", claim)
	}
	for _, found := range stated.Found {
		say(w, "  | Found: %s", found)
	}
	if len(stated.Found) == 0 {
		say(w, "None of that was found in the parent's source.")
	}
}

func printAdvisories(w io.Writer, advisories []manifest.Advisory) {
	for _, advisory := range advisories {
		heading(w, "Advisory %s", strings.Join(slices.Concat([]string{advisory.ID}, advisory.Aliases, Weaknesses(advisory.CWEs)), ", "))
		Quote(w, strings.TrimSpace(advisory.Summary+"\n\n"+advisory.Details))
	}
}

// Print writes the excerpt behind a margin of line numbers.
func (e Excerpt) Print(w io.Writer) {
	for n, line := range Lines(e.Text) {
		fmt.Fprintf(w, "%5d | %s\n", e.First+n, plain.Lines(line))
	}
}

// Quote writes a passage that others wrote, behind a margin.
func Quote(w io.Writer, text string) {
	for _, line := range Lines(plain.Lines(text)) {
		fmt.Fprintln(w, "  | "+line)
	}
}

func say(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, plain.Text(fmt.Sprintf(format, args...)))
}

func heading(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w)
	say(w, "== "+format, args...)
}
