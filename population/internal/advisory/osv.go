package advisory

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// A record is the part of the OSV schema that bears on finding a fix. The official
// bindings refuse real files over a time or a type that is of no use here.
type record struct {
	ID               string          `json:"id"`
	Modified         scalar          `json:"modified"`
	Withdrawn        scalar          `json:"withdrawn"`
	Aliases          []string        `json:"aliases"`
	Summary          string          `json:"summary"`
	Details          string          `json:"details"`
	Affected         []affected      `json:"affected"`
	References       []reference     `json:"references"`
	DatabaseSpecific json.RawMessage `json:"database_specific"`
}

type affected struct {
	Package struct {
		Ecosystem string `json:"ecosystem"`
		Name      string `json:"name"`
		PURL      string `json:"purl"`
	} `json:"package"`
	Ranges            []versionRange  `json:"ranges"`
	DatabaseSpecific  json.RawMessage `json:"database_specific"`
	EcosystemSpecific json.RawMessage `json:"ecosystem_specific"`
}

type versionRange struct {
	Type             string          `json:"type"`
	Repo             string          `json:"repo"`
	Events           []event         `json:"events"`
	DatabaseSpecific json.RawMessage `json:"database_specific"`
}

type event struct {
	Introduced   scalar `json:"introduced"`
	Fixed        scalar `json:"fixed"`
	LastAffected scalar `json:"last_affected"`
	Limit        scalar `json:"limit"`
}

type reference struct {
	Type string `json:"type"`
	URL  string `json:"url"`
}

func (r reference) kind() string { return strings.ToUpper(strings.TrimSpace(r.Type)) }

func (r record) statement() (statement, error) {
	id := strings.TrimSpace(r.ID)
	if err := checkID(id); err != nil {
		return statement{}, err
	}
	s := statement{Advisory: manifest.Advisory{
		ID: id, Summary: r.Summary, Details: r.Details, Withdrawn: r.isWithdrawn(),
		CWEs: specificCWEs(r.DatabaseSpecific), Fixes: r.fixes(),
	}}
	s.stub = r.Summary+r.Details == "" && !s.Withdrawn && len(r.Aliases)+len(r.Affected)+len(r.References)+len(r.DatabaseSpecific) == 0
	if !s.stub {
		// Without a date, the record counts as the oldest.
		s.modified, _ = time.Parse(time.RFC3339, string(r.Modified))
		s.versioned = true
	}
	s.addAliases(r.Aliases...)
	var ecosystems []scoring.Ecosystem
	for _, a := range r.Affected {
		s.CWEs = slices.Concat(s.CWEs, specificCWEs(a.DatabaseSpecific), specificCWEs(a.EcosystemSpecific))
		s.spareStated = append(s.spareStated, a.symbols()...)
		ecosystems = append(ecosystems, a.ecosystem())
	}
	s.Ecosystem = settleEcosystem(ecosystems)
	return s, nil
}

func (r record) isWithdrawn() bool {
	// Programs written in Go emit the zero time for a record that stands.
	return r.Withdrawn != "" && r.Withdrawn != "false" && !strings.HasPrefix(string(r.Withdrawn), "0001-01-01")
}

func (a affected) ecosystem() scoring.Ecosystem {
	if kind, ok := strings.CutPrefix(a.Package.PURL, "pkg:"); ok && a.Package.Ecosystem == "" {
		kind, _, _ = strings.Cut(kind, "/")
		return parseEcosystem(kind)
	}
	return parseEcosystem(a.Package.Ecosystem)
}

// advisoryDatabases are linked to for the commit that filed an advisory.
var advisoryDatabases = []manifest.RepositoryID{
	"github.com/cveproject/cvelist", "github.com/cveproject/cvelistv5", "github.com/github/advisory-database",
	"github.com/golang/vulndb", "github.com/nodejs/security-wg", "github.com/pypa/advisory-database", "github.com/pypa/advisory-db",
}

// fixes returns the "fixed" events of git ranges, and the commit links that the
// record does not elsewhere call something other than a fix. GitHub's database
// gives its fixes the type WEB.
func (r record) fixes() []manifest.Fix {
	fixes, affected, limits := r.events()
	links := map[string][]manifest.Fix{}
	for _, reference := range r.References {
		if fix, ok := parseCommitLink(reference.URL); ok {
			links[reference.kind()] = append(links[reference.kind()], fix)
		}
	}
	for _, link := range links["INTRODUCED"] {
		affected.add(link.Commit)
	}
	for _, link := range links["FIX"] {
		if !affected.has(link.Commit) {
			fixes = append(fixes, link)
		}
	}
	for _, link := range slices.Concat(links["WEB"], links["GIT"], links[""]) {
		if !affected.has(link.Commit) && !limits.has(link.Commit) && !slices.Contains(advisoryDatabases, link.Repository) {
			fixes = append(fixes, link)
		}
	}
	return append(fixes, r.reviewedFixes(fixes)...)
}

// events sorts the commits of git ranges into fixes, those that have the defect, and mere bounds.
func (r record) events() (fixes []manifest.Fix, affected, limits commitSet) {
	affected, limits = commitSet{}, commitSet{}
	for _, a := range r.Affected {
		for _, versions := range a.Ranges {
			if !strings.EqualFold(strings.TrimSpace(versions.Type), "GIT") {
				continue
			}
			repository, err := census.Identify(versions.Repo)
			fromVersion := versions.derivation()
			for _, event := range versions.Events {
				affected.add(string(event.Introduced))
				affected.add(string(event.LastAffected))
				limits.add(string(event.Limit))
				if commit, ok := parseCommit(string(event.Fixed)); ok && err == nil {
					fixes = append(fixes, manifest.Fix{Repository: repository, Commit: commit, FromVersion: fromVersion(commit)})
				}
			}
		}
	}
	return fixes, affected, limits
}

// derivation tells which of a range's fixed commits osv.dev found by looking up the tag of a
// version, in converting a CVE. It keeps beside the range the events that it started from.
func (v versionRange) derivation() func(commit string) bool {
	type extracted struct {
		event
		Range []event
	}
	var specific struct {
		Source    scalars
		Extracted []extracted `json:"extracted_events"`
		Versions  []extracted
	}
	_ = json.Unmarshal(v.DatabaseSpecific, &specific) // Another database's shape says nothing.
	named := commitSet{}
	derived := slices.ContainsFunc(specific.Source, func(source scalar) bool { return strings.HasPrefix(string(source), "CPE") || source == "DESCRIPTION" })
	for _, e := range slices.Concat(specific.Extracted, specific.Versions) {
		for _, event := range append(e.Range, e.event) {
			_, isCommit := parseCommit(string(event.Fixed))
			named.add(string(event.Fixed))
			derived = derived || event.Fixed != "" && (!isCommit || isNumber(string(event.Fixed)))
		}
	}
	return func(commit string) bool { return derived && !named.has(commit) }
}

// specificCWEs finds CWEs in a field whose shape OSV leaves to each database.
func specificCWEs(field json.RawMessage) []scoring.CWE {
	var keys struct {
		CWEIDs      json.RawMessage `json:"cwe_ids"`
		CamelCWEIDs json.RawMessage `json:"cweIds"`
		CWEs        json.RawMessage `json:"cwes"`
		CWE         json.RawMessage `json:"cwe"`
	}
	if len(field) == 0 || json.Unmarshal(field, &keys) != nil {
		return nil
	}
	var cwes []scoring.CWE
	for _, value := range []json.RawMessage{keys.CWEIDs, keys.CamelCWEIDs, keys.CWEs, keys.CWE} {
		var items []json.RawMessage
		if json.Unmarshal(value, &items) != nil {
			items = []json.RawMessage{value}
		}
		for _, item := range items {
			found, _ := parseCWEs(cweText(item)) // Free-form text that is no CWE adds none.
			cwes = append(cwes, found...)
		}
	}
	return cwes
}

func cweText(item json.RawMessage) string {
	var entry struct {
		CamelID scalar `json:"cweId"`
		SnakeID scalar `json:"cwe_id"`
		ID      scalar `json:"id"`
	}
	if json.Unmarshal(item, &entry) != nil && json.Unmarshal(item, &entry.ID) != nil {
		return ""
	}
	return string(cmp.Or(entry.CamelID, entry.SnakeID, entry.ID))
}
