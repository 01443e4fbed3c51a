package truth

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/scoring/sarif"
)

// A subject is one revision of one case.
type subject struct {
	*expected
	fixed bool
}

// A directory finds the cases that a log is named for.
type directory struct {
	truth *Truth
	// byName has each case under its id, in lower case, and byFile under each of its files.
	byName, byFile map[string][]*expected
	byCommit       map[string][]subject // by its first digits
}

const shortCommit = 7

func newDirectory(t *Truth) *directory {
	d := &directory{t, map[string][]*expected{}, map[string][]*expected{}, map[string][]subject{}}
	for _, c := range t.cases {
		name := strings.ToLower(c.id)
		d.byName[name] = append(d.byName[name], c)
		for _, file := range c.files() {
			d.byFile[file] = append(d.byFile[file], c)
		}
		for i, commit := range c.commits {
			if len(commit) >= shortCommit {
				d.byCommit[commit[:shortCommit]] = append(d.byCommit[commit[:shortCommit]], subject{c, i == 1})
			}
		}
	}
	return d
}

func (c *expected) files() []string {
	files := make([]string, len(c.sites))
	for i, site := range c.sites {
		files[i] = site.Path
	}
	slices.Sort(files)
	return slices.Compact(files)
}

var (
	logEnding = regexp.MustCompile(`(?i)(\.sarif)?(\.json)?$`)
	owaspTest = regexp.MustCompile(`(?i)BenchmarkTest\d+`)
)

// named returns the cases that a log of a table's cases is named for: by their
// id, as the file or a directory above it, or by their file's path. It is nil
// if the log is named for none.
func (d *directory) named(log string) []*expected {
	stem := logEnding.ReplaceAllString(log, "")
	if cases := d.byFile[stem]; cases != nil {
		return cases
	}
	if test := owaspTest.FindString(stem); test != "" && d.truth.format == OWASP {
		// A log of a test that the truth lacks speaks for no case.
		return append([]*expected{}, d.byName[strings.ToLower(test)]...)
	}
	for _, part := range slices.Backward(strings.Split(strings.ToLower(stem), "/")) {
		if cases := d.byName[part]; cases != nil {
			return cases
		}
	}
	return nil
}

var (
	cveID     = regexp.MustCompile(`cve-\d{4}-\d{4,}`)
	commitID  = regexp.MustCompile(`[0-9a-f]{7,}`)
	fixedWord = regexp.MustCompile(`(^|[^a-z])(post[-_]?patch|post|fixed|patched|after)([^a-z]|$)`)
	revision  = regexp.MustCompile(`^((pre|post)([-_]?patch)?|vulnerable|fixed|patched|before|after|[0-9a-f]{7,})$`)
)

// namedCVE returns the revisions that a name gives by commit, or by CVE and a
// word for "fixed". It also reports whether the name has a CVE at all.
func (d *directory) namedCVE(name string) (subjects []subject, hasID bool) {
	name = strings.ToLower(name)
	id := cveID.FindString(name)
	for _, commit := range commitID.FindAllString(cveID.ReplaceAllString(name, " "), -1) {
		for _, s := range d.byCommit[commit[:shortCommit]] {
			if strings.HasPrefix(s.commit(), commit) && (id == "" || strings.EqualFold(id, s.id)) {
				subjects = append(subjects, s)
			}
		}
	}
	if subjects == nil && d.byName[id] != nil {
		subjects = []subject{{d.byName[id][0], fixedWord.MatchString(name)}}
	}
	return subjects, id != ""
}

func (s subject) commit() string {
	if s.fixed {
		return s.commits[1]
	}
	return s.commits[0]
}

// splitCheckout cuts a path after the directory named for a CVE and, if there
// is one below it, the directory named for its revision.
func splitCheckout(file string) (checkout, rest string) {
	parts := strings.Split(file, "/")
	end := slices.IndexFunc(parts[:len(parts)-1], func(part string) bool { return cveID.MatchString(strings.ToLower(part)) }) + 1
	if end > 0 && end < len(parts)-1 && revision.MatchString(strings.ToLower(parts[end])) {
		end++
	}
	if end == 0 {
		return "", file
	}
	return path.Join(parts[end-min(end, 2) : end]...), path.Join(parts[end:]...)
}

// splitByCVE divides a log among the revisions it is about. Each CVE is a
// repository of its own, so a log never speaks for one that it does not name.
func (d *directory) splitByCVE(name string, log sarif.Log) map[subject]*sarif.Log {
	whole, hasID := d.namedCVE(name)
	fixed := fixedWord.MatchString(strings.ToLower(name))
	if whole == nil && !hasID && len(d.truth.cases) == 1 {
		whole = []subject{{d.truth.cases[0], fixed}}
	}
	parts := map[subject]*sarif.Log{}
	for _, s := range whole {
		parts[s] = &sarif.Log{}
	}
	assign := func(file string, add func(part *sarif.Log, file string)) {
		checkout, rest := splitCheckout(file)
		subjects := whole
		if owners := d.byFile[file]; whole == nil && !hasID && len(owners) == 1 {
			subjects = []subject{{owners[0], fixed}}
		} else if inPath, _ := d.namedCVE(checkout); checkout != "" && !hasID {
			subjects = inPath
		}
		for _, s := range subjects {
			s.fixed = s.fixed || fixed && whole == nil
			if parts[s] == nil {
				parts[s] = &sarif.Log{}
			}
			add(parts[s], rest)
		}
	}
	for _, finding := range log.Findings {
		assign(finding.Path, func(part *sarif.Log, file string) {
			finding.Path = file
			part.Findings = append(part.Findings, finding)
		})
	}
	for _, artifact := range log.Artifacts {
		assign(artifact, func(part *sarif.Log, file string) { part.Artifacts = append(part.Artifacts, file) })
	}
	for _, artifact := range log.Cited {
		assign(artifact, func(part *sarif.Log, file string) { part.Cited = append(part.Cited, file) })
	}
	var unplaced []sarif.Problem
	for _, problem := range log.Problems {
		if problem.Path == "" {
			unplaced = append(unplaced, problem)
			continue
		}
		assign(problem.Path, func(part *sarif.Log, file string) { part.Problems = append(part.Problems, sarif.Problem{Path: file}) })
	}
	for _, part := range parts {
		part.Problems = append(part.Problems, unplaced...)
		slices.Sort(part.Cited)
	}
	return parts
}

var absolutePath = regexp.MustCompile(`^(/|[A-Za-z]:/)`)

// mentionedFiles lists the files that a log names, in order.
func mentionedFiles(log sarif.Log) []string {
	mentioned := map[string]bool{}
	for _, artifact := range log.Artifacts {
		mentioned[artifact] = true
	}
	for _, problem := range log.Problems {
		mentioned[problem.Path] = true
	}
	for _, finding := range log.Findings {
		mentioned[finding.Path] = true
	}
	return slices.Sorted(maps.Keys(mentioned))
}

// likeliestRoot returns the directory under which most of the files are files
// of the cases, and on a tie the shortest. It reports whether any is one.
func likeliestRoot(mentioned []string, isCaseFile map[string]bool) (string, bool) {
	votes := map[string]int{}
	for _, file := range mentioned {
		for cut := range len(file) {
			if (cut == 0 || file[cut-1] == '/') && isCaseFile[file[cut:]] {
				votes[file[:cut]]++
			}
		}
	}
	if votes[""] > 0 || len(votes) == 0 {
		return "", len(votes) > 0
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(votes)), func(a, b string) int { return votes[a] - votes[b] }), true
}

// missingStart returns a directory that would make one of the sorted files a
// case's file, and that file, for a tool that was run further down the tree.
func missingStart(mentioned []string, isCaseFile map[string]bool) (start, example string) {
	if len(mentioned) == 0 {
		return "", ""
	}
	for _, file := range slices.Sorted(maps.Keys(isCaseFile)) {
		for cut := 1; cut < len(file); cut++ {
			if file[cut-1] != '/' {
				continue
			}
			if _, found := slices.BinarySearch(mentioned, file[cut:]); found {
				return file[:cut], file[cut:]
			}
		}
	}
	return "", ""
}

// byFile groups findings under the names the truth has for their files.
func byFile(findings []scoring.Finding, rename func(string) string) map[string][]scoring.Finding {
	files := map[string][]scoring.Finding{}
	for _, finding := range findings {
		finding.Path = rename(finding.Path)
		files[finding.Path] = append(files[finding.Path], finding)
	}
	return files
}
