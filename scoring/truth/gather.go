package truth

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/scoring/sarif"
)

// A record is what the logs say of one subject.
type record struct {
	findings []scoring.Finding
	// covered says that some log speaks for the subject, and doubted that one failed on it.
	covered, doubted bool
}

// A gatherer shares logs out among the cases.
type gatherer struct {
	*directory
	root    string
	records map[subject]record
	result  *Result
	// kinds remembers what the vocabulary said, since a million findings are of few kinds.
	kinds map[kind]classification
	// vagueRule is the first that named too many families.
	vagueRule string
	// classified says that some finding has a CWE or a listed rule.
	classified bool
	// someRule is the first that was seen, and otherRules counts those that flag a missed case as something else.
	someRule   string
	otherRules map[string]int
	// assumedRoots are the directories that absolute paths were taken to start from.
	assumedRoots []string
	// placed says that some finding is in a case's file.
	placed bool
	// perCase says that some logs are named for cases, so the rest may be for cases the truth lacks.
	perCase bool
	// sawFixed says that some log is of a fixed revision.
	sawFixed bool
}

func (g *gatherer) readPath(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		log, err := sarif.ReadFile(path, g.root)
		if err == nil {
			g.add(filepath.Base(path), log)
		}
		return err
	}
	names, err := filesUnder(path, ".sarif", ".json")
	if err != nil {
		return err
	}
	if len(names) == 0 {
		g.note("%s holds no SARIF (*.sarif or *.json)", path)
	}
	g.perCase = slices.ContainsFunc(names, func(name string) bool { return g.named(name) != nil })
	for _, name := range names {
		file := filepath.Join(path, name)
		log, err := sarif.ReadFile(file, g.root)
		if errors.Is(err, fs.ErrPermission) {
			return err
		}
		if err != nil {
			log.Problems = []sarif.Problem{{Message: strings.TrimPrefix(err.Error(), file+": ")}}
		}
		g.add(name, log)
	}
	return nil
}

func (g *gatherer) note(format string, args ...any) {
	g.result.Notes = append(g.result.Notes, fmt.Sprintf(format, args...))
}

func (g *gatherer) add(name string, log sarif.Log) {
	g.count(log)
	log.Findings = byLocation(log.Findings)
	if log.Tool != "" {
		g.result.Tools = append(g.result.Tools, log.Tool)
	}
	for _, problem := range log.Problems {
		g.note("%s: %s", name, problem)
	}
	if g.truth.format != OpenSSF {
		if cases := g.named(name); cases != nil {
			g.apply(name, log, cases, reach{})
		} else {
			g.apply(name, log, g.truth.cases, reach{mentionedOnly: g.perCase})
		}
		return
	}
	parts := g.splitByCVE(name, log)
	id := cveID.FindString(strings.ToLower(name))
	if len(parts) == 0 && !slices.ContainsFunc(g.truth.excluded, func(e Exclusion) bool { return strings.EqualFold(e.ID, id) }) {
		g.note("%s names no CVE of the truth, and is not used; name it CVE-ID.prePatch.sarif or CVE-ID.postPatch.sarif", name)
	}
	for s, part := range parts {
		g.sawFixed = g.sawFixed || s.fixed
		g.apply(name, *part, []*expected{s.expected}, reach{fixed: s.fixed})
	}
}

// byLocation makes a finding of each of a result's locations. Like the scorecards that
// benchmarks publish, it leaves out the steps of flows.
func byLocation(findings []scoring.Finding) []scoring.Finding {
	for i, finding := range findings {
		also := finding.Also
		findings[i].Also, finding.Also = nil, nil
		for _, place := range also {
			if !place.Flow {
				finding.Path, finding.Line, finding.EndLine = place.Path, place.Line, place.EndLine
				findings = append(findings, finding)
			}
		}
	}
	return findings
}

func (g *gatherer) count(log sarif.Log) {
	type identity struct {
		kind
		path string
		line int
	}
	seen := make(map[identity]bool, len(log.Findings))
	for _, finding := range log.Findings {
		seen[identity{kindOf(finding), finding.Path, finding.Line}] = true
		_, listed := g.truth.vocabulary.Rules[finding.Rule]
		g.classified = g.classified || listed || len(finding.CWEs) > 0
		g.someRule = cmp.Or(g.someRule, finding.Rule)
		if class := g.classify(finding); class.vague {
			g.result.Vague++
			g.vagueRule = cmp.Or(g.vagueRule, finding.Rule)
		} else if len(class.families) == 0 {
			g.result.Unmapped++
		}
	}
	g.result.Findings += len(log.Findings)
	g.result.Duplicates += len(log.Findings) - len(seen)
	g.result.Unparsed += log.Unparsed
}

// A reach says which revision of its cases a log speaks for, and whether only
// for those whose files it mentions.
type reach struct{ fixed, mentionedOnly bool }

// apply gives each of the cases its part of a log.
func (g *gatherer) apply(name string, log sarif.Log, cases []*expected, reach reach) {
	isCaseFile := map[string]bool{}
	for _, c := range cases {
		for _, site := range c.sites {
			isCaseFile[site.Path] = true
		}
	}
	rename, aligned := g.align(name, log, isCaseFile)
	found := byFile(log.Findings, rename)
	failed, unplaced := map[string]bool{}, sarif.Log{}
	for _, problem := range log.Problems {
		if problem.Path == "" {
			unplaced.Problems = append(unplaced.Problems, problem)
		} else {
			failed[rename(problem.Path)] = true
		}
	}
	// A list of artifacts with a case's file that no result refers to is an
	// inventory of the scan. Otherwise it may only be an index for the results.
	listed, inventory := map[string]bool{}, reach.mentionedOnly
	for _, artifact := range log.Artifacts {
		file := rename(artifact)
		_, cited := slices.BinarySearch(log.Cited, artifact)
		listed[file] = true
		inventory = inventory || isCaseFile[file] && !cited && found[file] == nil && !failed[file]
	}
	for _, c := range cases {
		r, covered := g.records[subject{c, reach.fixed}], true
		for _, file := range c.files() {
			r.findings = append(r.findings, found[file]...)
			g.placed = g.placed || found[file] != nil
			r.doubted = r.doubted || !aligned || !unplaced.CompleteFor(file) || within(failed, file)
			covered = covered && (!inventory || listed[file] || found[file] != nil)
		}
		r.covered = r.covered || covered
		g.records[subject{c, reach.fixed}] = r
	}
}

// within reports whether the set has the file or a directory above it.
func within(set map[string]bool, file string) bool {
	for ; file != ""; file = file[:max(strings.LastIndexByte(file, '/'), 0)] {
		if set[file] {
			return true
		}
	}
	return false
}

// align returns how to turn the log's paths into the truth's, and whether that can be trusted.
func (g *gatherer) align(name string, log sarif.Log, isCaseFile map[string]bool) (func(string) string, bool) {
	if g.truth.format == OWASP {
		return testName, true
	}
	asGiven := func(file string) string { return file }
	mentioned := mentionedFiles(log)
	prefix, matched := likeliestRoot(mentioned, isCaseFile)
	switch {
	case !matched:
		missing, example := missingStart(mentioned, isCaseFile)
		if missing == "" || g.root != "" && !absolutePath.MatchString(missing) && exists(filepath.Join(g.root, example)) {
			return asGiven, true
		}
		g.note("%s: no path is one of the truth's, but some would be with %q before them; run the tool where the truth's paths start, or give the root to say that it was", name, missing)
		return asGiven, false
	case prefix == "", g.root != "" && (!exists(g.root) || exists(filepath.Join(g.root, prefix))):
		return asGiven, true
	case absolutePath.MatchString(prefix):
		g.assumedRoots = append(g.assumedRoots, prefix)
		return func(file string) string { return strings.TrimPrefix(file, prefix) }, true
	}
	// "tests/app.py" may be the truth's "app.py" seen from above, or another file.
	g.note("%s: no path is one of the truth's, but some would be without %q; give as the root the directory where the truth's paths start", name, prefix)
	return asGiven, false
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// observation is complete if the logs cover the subject, or if they hold a
// finding that settles it whatever else was missed.
func (g *gatherer) observation(c *expected, family scoring.Family) scoring.Observation {
	r := g.records[subject{c, false}]
	settled := func(f scoring.Finding) bool {
		return slices.ContainsFunc(c.sites, func(s scoring.Site) bool { return s.Contains(f.Path, f.Line) }) && g.is(family, f)
	}
	return scoring.Observation{Findings: r.findings, Completed: r.complete() || slices.ContainsFunc(r.findings, settled)}
}

// fixedObservation stands in for lines that the truth does not give: the defect
// is raised again unless its files now have fewer findings of the family.
func (g *gatherer) fixedObservation(c *expected, family scoring.Family) scoring.Observation {
	ofFamily := func(r record) []scoring.Finding {
		return slices.DeleteFunc(slices.Clone(r.findings), func(f scoring.Finding) bool { return !g.is(family, f) })
	}
	fixed := g.records[subject{c, true}]
	observed := scoring.Observation{Completed: fixed.complete()}
	if after := ofFamily(fixed); len(after) >= len(ofFamily(g.records[subject{c, false}])) {
		observed.Findings = after
	}
	return observed
}

func (g *gatherer) is(family scoring.Family, f scoring.Finding) bool {
	return slices.Contains(g.classify(f).families, family)
}

// A kind is all that decides a finding's families.
type kind struct{ rule, cwes string }

func kindOf(f scoring.Finding) kind {
	var cwes []byte
	for _, cwe := range f.CWEs {
		cwes = binary.AppendVarint(cwes, int64(cwe))
	}
	return kind{f.Rule, string(cwes)}
}

type classification struct {
	families []scoring.Family
	vague    bool
}

func (g *gatherer) classify(f scoring.Finding) classification {
	k := kindOf(f)
	class, known := g.kinds[k]
	if !known {
		class = classification{g.truth.vocabulary.Classify(f), g.truth.vocabulary.Vague(f)}
		g.kinds[k] = class
	}
	return class
}

func (r record) complete() bool { return r.covered && !r.doubted }
