package sarif

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Semgrep and CodeQL report a file they gave up on as a mere warning, beside
// warnings that cost nothing. Only the words tell the two apart.
var (
	gaveUp = regexp.MustCompile(`(?i)syntax[- _]?error|lexical error|pars(e|ing)[- _]?(error|fail|warning)|partial[- _]?parsing|unpars|` +
		`(not|cannot|n't|unable to|failed to)( be| fully)* (pars|read|open|analy[sz]|scan|process|extract)|` +
		`extraction[- _](error|warning|fail)|\btime[- _]?out\b|timed out|out[- _]?of[- _]?memory|stack[- _]?overflow|\bskipp(ed|ing)\b|` +
		`too[- _]?many[- _]?(match|result|finding|error)|(fatal|internal|matching)[- _]?error|\boom\b|(gave|giving) up|\b(aborted|crashed)\b`)
	gaveUpOnFile = regexp.MustCompile(`(?i)\b(ignored|excluded|fail(ed|ure)|too (large|big|long)|exceed(s|ed)|unsupported|truncated|denied)\b`)
)

// eslintFileError is the notification by which ESLint reports a file it could
// not parse. It then calls the run unsuccessful, though it did the other files.
const eslintFileError = "ESL0999"

func (r *reader) readInvocations(run *run, files *locator) {
	for _, inv := range run.Invocations {
		explained := false
		for _, n := range slices.Concat(inv.ToolExecutionNotifications, inv.ToolConfigurationNotifications) {
			n.fillFrom(run)
			r.readNotification(n, files)
			explained = explained || n.Descriptor.value.ID == eslintFileError && n.Level.is("error")
		}
		switch {
		case inv.ProcessStartFailureMessage != "":
			r.problem("", "the tool did not start: "+string(inv.ProcessStartFailureMessage))
		case inv.wasKilled():
			r.problem("", "the tool was ended by a signal")
		case (inv.ExecutionSuccessful.is("false") || inv.ExecutionSuccessful == "0") && !explained:
			r.problem("", "the tool says that its execution failed")
		}
	}
}

var abnormalEnd = regexp.MustCompile(`(?i)^sig[a-z]|^(int|hup|quit|bus|ill|fpe|pipe|xcpu|[1-9]\d*)$|kill|term|ab(or|r)t|segv|segm|interrupt|time|error|fail|missing`)

// wasKilled allows for SpotBugs, which describes every exit as if it were a signal, even "SUCCESS".
func (inv invocation) wasKilled() bool {
	number, _ := strconv.Atoi(string(inv.ExitSignalNumber))
	endedWell := inv.ExecutionSuccessful.is("true") || inv.ExitCode == "0"
	return number > 0 || inv.ExitSignalName != "" && (!endedWell || abnormalEnd.MatchString(string(inv.ExitSignalName)))
}

// fillFrom takes a missing id or level from the notification's descriptor (§3.58.6).
func (n *notification) fillFrom(run *run) {
	ref := &n.Descriptor.value
	known := cmp.Or(componentOf(run.Tool.Extensions, *ref), &run.Tool.Driver).Notifications
	d := at(known, ref.Index)
	if i := slices.IndexFunc(known, func(d descriptor) bool { return d.ID == ref.ID }); i >= 0 {
		d = &known[i]
	}
	if d != nil {
		ref.ID, n.Level = cmp.Or(ref.ID, d.ID), cmp.Or(n.Level, d.DefaultConfiguration.value.Level)
	}
}

func (r *reader) readNotification(n notification, files *locator) {
	var paths []string
	for _, loc := range n.Locations {
		path, _ := files.locate(loc.PhysicalLocation.ArtifactLocation) // one that cannot be placed may be any file
		paths = append(paths, path)
	}
	id := string(n.Descriptor.value.ID)
	if strings.HasSuffix(id, "/successfully-extracted-files") {
		r.addScanned(slices.DeleteFunc(paths, func(path string) bool { return path == "" })...)
		return
	}
	files.citeAll(n.Locations)
	if !n.leftWorkUndone() {
		return
	}
	if len(paths) == 0 {
		paths = []string{files.namedIn(string(n.Message))}
	}
	for _, path := range paths {
		r.problem(path, cmp.Or(string(n.Message), id, "the tool reported an error"))
	}
}

func (n notification) leftWorkUndone() bool {
	if n.Level.is("error") || len(n.Exception) > 0 && string(n.Exception) != "null" {
		return true
	}
	text := string(n.Descriptor.value.ID) + " " + string(n.Message)
	if len(n.Locations) > 0 {
		return gaveUp.MatchString(text) || gaveUpOnFile.MatchString(text)
	}
	// Semgrep names a file only in an error, whatever its level and however the kind is worded.
	return !n.Level.is("note") && !n.Level.is("none") && (gaveUp.MatchString(text) || semgrepPlace.MatchString(string(n.Message)))
}

// semgrepPlace finds the file in a Semgrep notification, which has no location.
var semgrepPlace = regexp.MustCompile(`^[\w ]+ at line (.+?):\d+:|^[\w ]+ when running \S+ on (.+?):\s`)

func (l *locator) namedIn(text string) string {
	match := semgrepPlace.FindStringSubmatch(text)
	if match == nil {
		return ""
	}
	path, err := l.locate(artifactLocation{URI: match[1] + match[2]})
	if err != nil || len(l.tree.roots) > 0 && !l.tree.has(path) {
		return ""
	}
	return path
}

func (r *reader) readProperties(run *run) {
	r.readSnykCoverage(run.Properties["coverage"])
	r.readStages(run.Properties)
	// A run's own cost is the total of its invocations.
	totalled := r.readCost(run.Properties)
	for _, inv := range run.Invocations {
		r.readStages(inv.Properties)
		if !totalled {
			r.readCost(inv.Properties)
		}
	}
}

// readBanditMetrics takes the files that bandit counted lines in as its artifacts,
// so that a scan of part of a tree is not read as a clean scan of the rest.
func (r *reader) readBanditMetrics(raw json.RawMessage, files *locator) {
	const totals = "_totals"
	var metrics map[string]struct{}
	if json.Unmarshal(raw, &metrics) != nil {
		return
	}
	if _, isBandit := metrics[totals]; !isBandit {
		return
	}
	delete(metrics, totals)
	for name := range metrics {
		if path, err := files.place(artifactLocation{URI: name}, withSlashes); err == nil {
			r.addScanned(path)
		}
	}
}

func (r *reader) readSnykCoverage(raw json.RawMessage) {
	var coverage []struct {
		Type, Lang word
		Files      number
	}
	if json.Unmarshal(raw, &coverage) != nil {
		return
	}
	for _, part := range coverage {
		if part.Type == "FAILED_PARSING" && part.Files.value > 0 {
			r.log.Problems = append(r.log.Problems, Problem{
				Language: string(part.Lang),
				Message:  fmt.Sprintf("the tool could not parse %d of the %s files, and does not say which", part.Files.value, part.Lang),
			})
		}
	}
}

func (r *reader) readStages(bag properties) {
	raw, given := bag["assay/stages"]
	if !given {
		return
	}
	var stages []string
	if json.Unmarshal(raw, &stages) != nil {
		r.problem("", `"assay/stages" must be a list of names`)
		return
	}
	r.log.Stages = append(r.log.Stages, stages...)
}

func (r *reader) readCost(bag properties) (given bool) {
	const million, mostMillionths = 1e6, 1 << 53
	raw, given := bag["assay/cost"]
	if !given {
		return false
	}
	cost, err := strconv.ParseFloat(strings.Trim(string(raw), `"`), 64)
	if err != nil || !(cost >= 0 && cost*million+float64(r.log.Cost) < mostMillionths) {
		r.problem("", `"assay/cost" must be an amount of zero or more`)
		return true
	}
	r.log.Cost += int64(math.Round(cost * million))
	return true
}
