// Package sarif reads a detector's findings from SARIF 2.1.0, as real tools write it.
//
// A log with no findings is not always a clean scan. [Read] also gathers
// everything in the log that says work was left undone, so check
// [Log.Complete] or [Log.CompleteFor] before you trust an absence.
//
// A tool may add two properties to a run or to its invocations:
// "assay/stages", the names of the stages that ran, and "assay/cost", what the
// run cost in its unit of currency.
package sarif

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/assaybench/assay/internal/input/textfile"
	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/scoring"
)

// maxBytes is the size of the largest log that is read.
const maxBytes = 256 << 20

// A Log is what one SARIF file says, over all its runs.
type Log struct {
	// Complete reports that the log has no Problems.
	Complete bool `json:"complete"`
	// Findings have one for each result, with its further locations and the steps of its flows
	// in Also. They include suppressed results: a comment in the source cannot hide one.
	Findings []scoring.Finding `json:"findings"`
	// Unparsed counts results that are malformed or name no file under the
	// root. If there are such results and no others, that is a problem.
	Unparsed int       `json:"unparsed"`
	Problems []Problem `json:"problems"`
	// Artifacts are the files under the root that the tool lists, sorted.
	Artifacts []string `json:"artifacts"`
	// Cited are those of them that may be listed only because a result or notification
	// refers to them. They do not show that the list is one of the files scanned.
	Cited []string `json:"cited,omitempty"`
	// Tool and Version are those of the first run.
	Tool    string `json:"tool"`
	Version string `json:"version"`
	// Stages are sorted. Cost is in millionths of the tool's unit of currency.
	Stages []string `json:"stages,omitempty"`
	Cost   int64    `json:"cost,omitempty"`
}

// A Problem is a sign that the tool did not finish its work.
type Problem struct {
	// Path is the file left unanalysed. If it is empty, any file may have been.
	Path string `json:"path,omitempty"`
	// Language narrows a problem with no Path to the files of one language, as the tool names it.
	Language string `json:"language,omitempty"`
	// Message may quote the tool.
	Message string `json:"message"`
}

// String returns the problem as "path: message".
func (p Problem) String() string {
	if p.Path == "" {
		return p.Message
	}
	return p.Path + ": " + p.Message
}

// CompleteFor reports whether no problem bears on any of the given files, or on every file.
func (l Log) CompleteFor(paths ...string) bool {
	return !slices.ContainsFunc(l.Problems, func(p Problem) bool {
		return p.Path == "" && p.Language == "" || slices.ContainsFunc(paths, p.bearsOn)
	})
}

func (p Problem) bearsOn(file string) bool {
	if p.Path != "" {
		return file == p.Path || strings.HasPrefix(file, p.Path+"/")
	}
	// A tool names a language as "TypeScript", "Python 3" or ".tsx". Two that Assay does not know may be one.
	name, _, _ := strings.Cut(strings.TrimLeft(p.Language, "*. "), " ")
	failed := lang.Named(name)
	if dialect := lang.OfPath("." + name); dialect != nil {
		failed = dialect.Language
	}
	if dialect := lang.OfPath(file); dialect != nil {
		return dialect.Language == failed
	}
	// A file with no extension may be a script in a known language.
	return lang.MayBeScript(file) == (failed != nil)
}

// ReadFile is [Read] for a file. Its errors name the file.
func ReadFile(path, root string) (Log, error) {
	data, err := textfile.ReadRaw(path, maxBytes)
	if err != nil {
		return Log{}, err
	}
	log, err := Read(data, root)
	if err != nil {
		return Log{}, fmt.Errorf("%s: %w", path, err)
	}
	return log, nil
}

// Read reads a log of up to 256 MiB in UTF-8, or UTF-16 with a byte order mark. It is an
// error only if data is not SARIF; a log that reports a failure is returned, and is not complete.
//
// Paths come back relative to root, the directory that was scanned. Read looks
// at files under it only to settle an ambiguous name or turn an offset into a
// line. If root is empty, paths come back as the log has them, cleaned.
func Read(data []byte, root string) (Log, error) {
	doc, err := decode(data)
	if err != nil {
		return Log{}, err
	}
	r := reader{tree: newTree(root), scanned: map[string]bool{}, log: Log{Findings: []scoring.Finding{}, Problems: []Problem{}, Artifacts: []string{}}}
	if len(doc.Runs.value) == 0 {
		r.problem("", "the log has no runs")
	}
	for i := range doc.Runs.value {
		r.readRun(&doc.Runs.value[i])
	}
	// In a log that is UTF-8, a replacement character is the tool's own, for a file with such a name.
	if !utf8.Valid(data) {
		if err := r.log.checkDecoded(); err != nil {
			return Log{}, err
		}
	}
	return r.finish(), nil
}

func (l Log) checkDecoded() (err error) {
	for _, finding := range l.Findings {
		err = cmp.Or(err, textfile.CheckDecoded("a result's path or rule", finding.Path+finding.Rule))
		for _, place := range finding.Also {
			err = cmp.Or(err, textfile.CheckDecoded("a result's path", place.Path))
		}
	}
	for _, problem := range l.Problems {
		err = cmp.Or(err, textfile.CheckDecoded("a notification's path", problem.Path))
	}
	return err
}

func decode(data []byte) (document, error) {
	var doc document
	if len(data) > maxBytes {
		return doc, fmt.Errorf("the log is over the limit of %d MiB: scan less at once", maxBytes>>20)
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return doc, fmt.Errorf("not SARIF: %w", err)
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return doc, errors.New("empty, where SARIF was expected: the tool wrote nothing, which is not a clean scan")
	}
	if err := json.Unmarshal(text, &doc); err != nil {
		return doc, explain(text, err)
	}
	if !doc.Runs.present {
		return doc, errors.New(`JSON, but not SARIF: it has no "runs"; ask the tool for SARIF output`)
	}
	if version := string(doc.Version); version != "" && !strings.HasPrefix(version, "2.1") && !doc.takeToolVersion() {
		return doc, fmt.Errorf("SARIF version %q is not supported: ask the tool for 2.1.0", version)
	}
	return doc, nil
}

var formatVersion = regexp.MustCompile(`^[1-9](\.\d)?(\.0)?(-.*)?$`)

// takeToolVersion reports whether the log's version is its tool's own, as ast-grep's is, and then
// gives it to the tool. Only the shape of SARIF 2.1 has a driver.
func (d *document) takeToolVersion() bool {
	if len(d.Runs.value) == 0 {
		return false
	}
	driver := &d.Runs.value[0].Tool.Driver
	if driver.Name == "" || driver.Name != "ast-grep" && formatVersion.MatchString(string(d.Version)) {
		return false
	}
	driver.Version = cmp.Or(driver.Version, driver.SemanticVersion, d.Version)
	return true
}

func explain(text []byte, err error) error {
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("JSON, but not SARIF 2.1.0: %s cannot be a JSON %s; ask the tool for SARIF output",
			cmp.Or(mistyped.Field, "the log"), mistyped.Value)
	}
	syntax, ok := errors.AsType[*json.SyntaxError](err)
	if !ok {
		return fmt.Errorf("not SARIF: %w", err)
	}
	cure := "keep the tool's other messages out of its SARIF output"
	switch {
	case strings.Contains(err.Error(), "unexpected end"):
		cure = "the log is cut short; run the tool again"
	case strings.Contains(err.Error(), "after top-level value"):
		cure = "something follows the log; keep one log, and nothing else, in a file"
	}
	return fmt.Errorf("not SARIF: line %d: %w: %s", textfile.Line(text, max(int(syntax.Offset)-1, 0)), err, cure)
}

// A reader builds a Log.
type reader struct {
	tree *tree
	log  Log
	// scanned are the artifacts that are not merely cited.
	scanned map[string]bool
	// firstUnparsed says why the first unparsed result could not be read.
	firstUnparsed error
}

func (r *reader) problem(path, message string) {
	r.log.Problems = append(r.log.Problems, Problem{Path: path, Message: message})
}

func (r *reader) addScanned(paths ...string) {
	for _, path := range paths {
		r.log.Artifacts, r.scanned[path] = append(r.log.Artifacts, path), true
	}
}

func (r *reader) readRun(run *run) {
	if driver := run.Tool.Driver; r.log.Tool == "" {
		r.log.Tool, r.log.Version = string(driver.Name), string(cmp.Or(driver.Version, driver.SemanticVersion))
	}
	files := newLocator(r.tree, run)
	r.readResults(run, files)
	r.readInvocations(run, files)
	r.readArtifacts(run, files)
	r.readBanditMetrics(run.Properties["metrics"], files)
	r.readProperties(run)
}

func (r *reader) finish() Log {
	if r.log.Unparsed > 0 && len(r.log.Findings) == 0 {
		r.problem("", fmt.Sprintf("no result could be read, of %d; the first: %v", r.log.Unparsed, r.firstUnparsed))
	}
	slices.Sort(r.log.Artifacts)
	slices.Sort(r.log.Stages)
	r.log.Artifacts, r.log.Stages = slices.Compact(r.log.Artifacts), slices.Compact(r.log.Stages)
	for _, path := range r.log.Artifacts {
		if !r.scanned[path] {
			r.log.Cited = append(r.log.Cited, path)
		}
	}
	r.log.Problems = slices.Compact(r.log.Problems)
	r.log.Complete = len(r.log.Problems) == 0
	return r.log
}
