package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// A casebook has every fix, and every push that was flagged or did not complete. Only a full report has one.
type casebook struct {
	// Languages each have a shelf for each scope.
	Languages []*shelf
	arms      int
}

// A shelf holds cases, or further shelves.
type shelf struct {
	ID, Title string
	Shelves   []*shelf
	Cases     []*dossier
	// Choices narrow the shelf to one outcome of one arm, and Filter counts and links to them.
	Choices []choice
	Filter  table
}

// A choice is the target of a link. While it is, the style sheet hides the cases that lack its class.
type choice struct{ ID, Class, Text string }

// A dossier is one case in one scope, with what each arm made of it.
type dossier struct {
	Name string
	// Commit and Address say where a case is from. Address is empty if it is not known to have a page.
	Commit, Address string
	Notes, Sites    []string
	Showings        []showing
	Code            []passage
	// NoCode says why some or all of it is missing.
	NoCode string

	id         string
	repository manifest.RepositoryID
	commit     manifest.GitID
	// fix is nil for a push.
	fix   *manifest.Positive
	sites []scoring.Site
}

// A showing is what one arm made of a case.
type showing struct {
	Name  string
	Cell  cell
	Lines []string

	arm     int
	outcome outcome
	flagged []scoring.Group
}

type outcome string

const (
	hit         outcome = "hit"
	miss        outcome = "miss"
	falseAlarm  outcome = "alarm"
	unknownCase outcome = "unknown"
)

var caseOutcomes = []struct {
	outcome
	title, noun string
}{{hit, "Hits", "hit"}, {miss, "Misses", "miss"}, {falseAlarm, "False alarms", "false alarm"}, {unknownCase, "Unknown", "unknown case"}}

func choiceClass(arm int, o outcome) string { return fmt.Sprintf("d%d-%s", arm+1, o) }

// choiceLink is empty if the report lists no such case.
func (r Report) choiceLink(shelf string, arm int, o outcome, count int) string {
	if r.private == nil || count == 0 {
		return ""
	}
	return shelf + "-" + choiceClass(arm, o)
}

// casesBehind links a rate to the cases that it counts.
func (r Report) casesBehind(arm int, s Score, m scoring.Measure) string {
	switch m {
	case scoring.FalseAlarms:
		return r.choiceLink(scopeID(s.Scope), arm, falseAlarm, s.Alarmed)
	case scoring.Recall:
		return r.choiceLink(scopeID(s.Scope), arm, hit, s.hits())
	}
	return ""
}

func (r Report) languageID(scope int) string {
	first := 0
	for !r.sameLanguage(first, scope) {
		first++
	}
	return fmt.Sprintf("language-%d", first+1)
}

func (r Report) cases() []block {
	book := casebook{r.shelves, len(r.summary.Arms)}
	if book.Languages == nil {
		book.Languages = r.shelve()
	}
	blocks := []block{paragraph("This section names repositories, labels and findings. The shareable report leaves it out.")}
	if r.private.FindingsWithheld {
		blocks = append(blocks, findingsWithheld)
	}
	for i, arm := range r.private.Record.Arms {
		if n := arm.Scorecard.Unlisted; n > 0 {
			blocks = append(blocks, notice{"Unlisted", fmt.Sprintf("%s had too many findings to list. All were scored, and %d are left out here.", r.nameOf(ownArm(i)), n), caution})
		}
	}
	return append(blocks, book)
}

func (r Report) shelve() (languages []*shelf) {
	s := shelver{Report: r, scopes: r.private.scopes(), fixes: map[string]*manifest.Positive{}, remarks: map[string]map[string][]Remark{}}
	for i, fix := range r.private.Population.Positives {
		s.fixes[fix.ID] = &r.private.Population.Positives[i]
	}
	for _, remark := range r.private.Remarks {
		if s.remarks[remark.Arm] == nil {
			s.remarks[remark.Arm] = map[string][]Remark{}
		}
		s.remarks[remark.Arm][remark.Judgment.Case] = append(s.remarks[remark.Arm][remark.Judgment.Case], remark)
	}
	for _, scopes := range r.languages() {
		language := &shelf{ID: r.languageID(scopes[0]), Title: r.language(scopes[0])}
		// A push that did not complete is unknown in every scope, so it is listed once.
		unfinished := drawer{}
		for _, scope := range scopes {
			language.Shelves = append(language.Shelves, s.scopeShelf(scope, unfinished))
		}
		language.Shelves = append(language.Shelves, &shelf{ID: language.ID + "-pushes", Title: "Ordinary pushes that did not complete", Cases: unfinished.sorted()})
		language.Shelves = slices.DeleteFunc(language.Shelves, func(s *shelf) bool { return len(s.Cases) == 0 })
		if len(language.Shelves) > 0 {
			r.addChoices(language)
			languages = append(languages, language)
		}
	}
	return languages
}

type shelver struct {
	Report
	scopes  []scoring.Scope
	fixes   map[string]*manifest.Positive
	remarks map[string]map[string][]Remark
}

func (s shelver) scopeShelf(scope int, unfinished drawer) *shelf {
	fixes, pushes := drawer{}, drawer{}
	for _, e := range s.entries(scope) {
		arm := s.private.Record.Arms[e.arm]
		score, _ := arm.Scorecard.Scope(s.scopes[scope])
		t := teller{e.arm, clip(arm.Name), score.Scope, max(arm.Scorecard.Rolls, 1), e.NoRule, s.remarks[arm.Name]}
		for _, pair := range score.Pairs {
			fixes.add(pair.ID, t.pair(pair), func() *dossier { return fixDossier(pair.ID, s.fixes[pair.ID], score.Scope) })
		}
		for _, push := range score.Pushes {
			into := pushes
			if push.Alarms == 0 {
				into = unfinished
			}
			into.add(push.ID, t.push(push), func() *dossier { return pushDossier(push.ID) })
		}
	}
	out := &shelf{ID: scopeID(scope), Title: s.scope(scope).String(), Cases: append(fixes.sorted(), pushes.sorted()...)}
	s.addChoices(out)
	return out
}

// A drawer gathers dossiers by the ID of their case.
type drawer map[string]*dossier

func (d drawer) add(id string, s showing, open func() *dossier) {
	if d[id] == nil {
		d[id] = open()
	}
	if !slices.ContainsFunc(d[id].Showings, func(other showing) bool { return other.arm == s.arm }) {
		d[id].Showings = append(d[id].Showings, s)
	}
}

func (d drawer) sorted() (dossiers []*dossier) {
	for _, id := range keys(d) {
		dossiers = append(dossiers, d[id])
	}
	return dossiers
}

func fixDossier(id string, fix *manifest.Positive, scope scoring.Scope) *dossier {
	d := &dossier{id: id, Name: clip(id), fix: fix}
	if fix == nil {
		return d
	}
	d.repository, d.commit, d.sites, d.Sites = fix.Repository, fix.Commit, sitesOf(*fix, scope), siteLines(*fix, scope)
	d.Commit, d.Address = shortID(string(fix.Repository)+"@"+string(fix.Commit)), commitAddress(fix.Repository, fix.Commit)
	if others := slices.DeleteFunc(slices.Clone(fix.Advisories), func(other string) bool { return other == id }); len(others) > 0 {
		d.Notes = []string{"also fixes " + clip(some(others, 3))}
	}
	return d
}

func pushDossier(id string) *dossier {
	repository, commit, _ := strings.Cut(id, "@")
	d := &dossier{id: id, Name: shortID(id), repository: manifest.RepositoryID(repository), commit: manifest.GitID(commit)}
	d.Address = commitAddress(d.repository, d.commit)
	return d
}

// IsFix tells a fix from an ordinary push.
func (d *dossier) IsFix() bool { return d.fix != nil }

// Classes are those of the choices that keep the case in view.
func (d *dossier) Classes() string {
	return joinEach(d.Showings, " ", func(s showing) string { return choiceClass(s.arm, s.outcome) })
}

// Classes are those of the choices that keep the shelf in view.
func (s *shelf) Classes() string {
	var classes []string
	for _, d := range s.all() {
		classes = append(classes, strings.Fields(d.Classes())...)
	}
	slices.Sort(classes)
	return strings.Join(slices.Compact(classes), " ")
}

func (s *shelf) all() []*dossier {
	all := slices.Clip(s.Cases)
	for _, inner := range s.Shelves {
		all = append(all, inner.all()...)
	}
	return all
}

// addChoices counts each case once, though it may be in several of a language's scopes.
func (r Report) addChoices(s *shelf) {
	cases := map[string]map[string]bool{}
	for _, d := range s.all() {
		for class := range strings.FieldsSeq(d.Classes()) {
			if cases[class] == nil {
				cases[class] = map[string]bool{}
			}
			cases[class][d.id] = true
		}
	}
	s.Filter = table{Title: "Cases in " + s.Title, Columns: []column{{Title: "Show only"}}}
	for _, o := range caseOutcomes {
		s.Filter.Columns = append(s.Filter.Columns, column{Title: o.title, Holds: numbers})
	}
	for arm := range r.summary.Arms {
		name, before := r.nameOf(ownArm(arm)), len(s.Choices)
		cells := []cell{text(name)}
		for _, o := range caseOutcomes {
			class := choiceClass(arm, o.outcome)
			c, count := cell{Text: absent, Style: quiet}, len(cases[class])
			if count > 0 {
				c = cell{Text: fmt.Sprint(count), Link: r.choiceLink(s.ID, arm, o.outcome, count)}
				s.Choices = append(s.Choices, choice{c.Link, class, fmt.Sprintf("%s of %s in %s", plain.Count(count, o.noun), name, s.Title)})
			}
			cells = append(cells, c)
		}
		if len(s.Choices) > before {
			s.Filter.add(cells...)
		}
	}
}

// listed is the casebook for the formats that cannot fold or filter.
func (b casebook) listed() (blocks []block) {
	for _, language := range b.Languages {
		for _, s := range language.Shelves {
			t := table{Columns: []column{{Title: "Case"}, {Title: "Outcome"}, {Title: "Sites and findings", Holds: passages}}}
			for _, d := range s.Cases {
				name := cell{Text: d.Name, Style: code, Notes: slices.DeleteFunc(append([]string{d.Commit}, d.Notes...), func(note string) bool { return note == "" })}
				for i, showing := range d.Showings {
					if b.arms > 1 {
						showing.Cell.Text = showing.Name + ": " + showing.Cell.Text
					}
					if i == 0 {
						showing.Lines = slices.Concat(d.Sites, showing.Lines)
					}
					t.add(name, showing.Cell, linesCell(showing.Lines))
					name.Notes = nil
				}
			}
			blocks = append(blocks, heading(s.Title), t)
		}
	}
	return blocks
}
