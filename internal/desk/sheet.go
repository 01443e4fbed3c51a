package desk

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/input/table"
	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// Template returns a CSV sheet to fill in, with a row for each candidate and proposed family.
func Template(dossiers []assay.Dossier) (string, error) {
	rows := [][]string{{
		"id", Questions[0].Field, Questions[1].Field, Questions[2].Field, "entry_point", "family", "ecosystem", "sites", "note",
		"site_choices", "summary", "repository", "commit", "digest", "advice", "stated",
	}}
	for _, d := range dossiers {
		c := d.Candidate
		choices := make([]string, len(c.Sites))
		for i, site := range c.Sites {
			choices[i] = fmt.Sprintf("[%d] %s", i+1, siteName(site.Site))
		}
		families := c.Families
		if len(families) == 0 {
			families = []scoring.Family{""}
		}
		for _, family := range families {
			row := []string{
				idCell(c.ID), "", "", "", "", string(family), string(c.Ecosystem), siteNumbers(sitesIn(c, c.Ecosystem)), "",
				strings.Join(choices, " "), gist(c), string(c.Repository), string(c.Commit), d.Digest.String(), join(AdviceOn(d), " "),
				StatedIn(c).cell(),
			}
			for i := range row {
				row[i] = plain.Cell(row[i])
			}
			rows = append(rows, row)
		}
	}
	var sheet strings.Builder
	err := csv.NewWriter(&sheet).WriteAll(rows)
	return sheet.String(), err
}

// gist returns a line by which to know a candidate, even if its advisories are rows of a table and have no text.
func gist(c manifest.Candidate) string {
	if summary := Summary(c); summary != "" {
		return summary
	}
	var cwes []scoring.CWE
	for _, advisory := range c.Advisories {
		if first, _, _ := strings.Cut(strings.TrimSpace(advisory.Details), "\n"); first != "" {
			return first
		}
		cwes = append(cwes, advisory.CWEs...)
	}
	paths := make([]string, len(c.Sites))
	for i, site := range c.Sites {
		paths[i] = site.Site.Path
	}
	slices.Sort(cwes)
	what := cmp.Or(strings.Join(Weaknesses(slices.Compact(cwes)), ", "), "A defect")
	return what + " in " + strings.Join(slices.Compact(paths), ", ")
}

// idCell keeps an id such as "#12" from turning its row into a comment.
func idCell(id string) string {
	if strings.HasPrefix(id, "#") {
		return "'" + id
	}
	return id
}

var sheetColumns = []table.Column{
	{Name: "id"}, {Name: "digest", Required: true},
	{Name: Questions[0].Field, Required: true}, {Name: Questions[1].Field, Required: true}, {Name: Questions[2].Field, Required: true},
	{Name: "entry_point", Required: true}, {Name: "family", Required: true}, {Name: "ecosystem", Required: true}, {Name: "sites", Required: true},
	{Name: "note", Synonyms: []string{"notes"}, Prose: true}, {Name: "advice", Prose: true},
}

// A Sheet is a filled-in template.
type Sheet struct {
	Verdicts []assay.FixVerdict
	// Untouched counts the rows that were left as the template had them.
	Untouched int
}

// ReadSheet reads a filled-in template. It reports every faulty row, and then gives no verdict.
func ReadSheet(path string, dossiers []assay.Dossier) (Sheet, error) {
	rows, err := table.Read(path, sheetColumns...)
	if err != nil {
		return Sheet{}, err
	}
	var sheet Sheet
	var faults []error
	for _, row := range rows {
		if err := sheet.add(row, dossiers); err != nil {
			faults = append(faults, row.Errorf("%w", err))
		}
	}
	const mostFaults = 20
	if more := len(faults) - mostFaults; more > 0 {
		faults = append(faults[:mostFaults], fmt.Errorf("and %d more rows", more))
	}
	if len(faults) > 0 {
		return Sheet{}, errors.Join(append(faults, errors.New("nothing was signed"))...)
	}
	if len(sheet.Verdicts) == 0 {
		return Sheet{}, fmt.Errorf("%s: no row is filled in; answer the three questions with yes, no or unsure", path)
	}
	return sheet, nil
}

func (s *Sheet) add(row table.Row, dossiers []assay.Dossier) error {
	at := slices.IndexFunc(dossiers, func(d assay.Dossier) bool { return strings.EqualFold(d.Digest.String(), row.Get("digest")) })
	if unanswered(row) && (at < 0 || asProposed(row, dossiers[at].Candidate)) {
		s.Untouched++
		return nil
	}
	if at < 0 {
		return fmt.Errorf("no candidate has the digest %q; if it changed since the template was written, write a new one and review it again", row.Get("digest"))
	}
	d := dossiers[at]
	// A spreadsheet may rewrite an id that looks like a number, so only another candidate's id is a fault.
	if named, err := Find(dossiers, row.Get("id")); err == nil && named.Digest != d.Digest {
		return fmt.Errorf("the id is %s, but the digest is that of %s; copy whole rows from the template", named.Candidate.ID, d.Candidate.ID)
	}
	verdict, err := ParseVerdict(d, row.Get, Choice{row.Get("family"), row.Get("sites")})
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(s.Verdicts, func(v assay.FixVerdict) bool { return v.Candidate == d.Digest }); i >= 0 {
		return merge(&s.Verdicts[i], verdict)
	}
	s.Verdicts = append(s.Verdicts, verdict)
	return nil
}

func unanswered(row table.Row) bool {
	return row.Get(Questions[0].Field)+row.Get(Questions[1].Field)+row.Get(Questions[2].Field)+row.Get("entry_point")+row.Get("note") == ""
}

// asProposed tells an untouched row from one whose edits would be lost by skipping it.
func asProposed(row table.Row, c manifest.Candidate) bool {
	family, _ := parseFamily(c, row.Get("family"))
	sites, _ := parseSites(c, row.Get("sites"))
	return (row.Get("family") == "" || slices.Contains(c.Families, family)) &&
		strings.EqualFold(row.Get("ecosystem"), string(c.Ecosystem)) && slices.Equal(sites, sitesIn(c, c.Ecosystem))
}

// merge adds a further row of a candidate to its verdict.
func merge(into *assay.FixVerdict, more assay.FixVerdict) error {
	if into.ParentHasDefect != more.ParentHasDefect || into.FixRemovesIt != more.FixRemovesIt || into.Reachable != more.Reachable || into.Ecosystem != more.Ecosystem {
		return errors.New("an earlier row of this candidate has other answers or another ecosystem; make them agree, or delete the row of a family that does not apply")
	}
	for family, sites := range more.Sites {
		if earlier, twice := into.Sites[family]; twice && !slices.Equal(earlier, sites) {
			return fmt.Errorf("an earlier row of this candidate gives other sites for %s; keep one row for each family", family)
		}
		into.Sites[family] = sites
	}
	into.EntryPoint, into.Note = both(into.EntryPoint, more.EntryPoint), both(into.Note, more.Note)
	return nil
}

func both(first, second string) string {
	if second == "" || first == second || slices.Contains(strings.Split(first, "; "), second) {
		return first
	}
	return strings.TrimPrefix(first+"; "+second, "; ")
}
