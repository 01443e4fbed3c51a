package replay

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/replay/workspace"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// A sighting is what an arm said about the changed files of one scene, once that has been checked.
type sighting struct {
	failure
	findings []scoring.Finding
	unparsed int
	reads    manifest.ReadEvidence
	cost     manifest.Cost
}

// look scans a scene and keeps the raw output.
func (w *worker) look(ctx context.Context, s scene) (scan, error) {
	result, err := w.scan(ctx, s)
	if err != nil {
		return scan{}, err
	}
	w.lastStderr = result.stderr
	w.keep(s, result)
	skipped := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(result.Skipped)) {
		if skipped[w.relative(name)] = result.Skipped[name]; !s.head.Has(w.relative(name)) && !result.failed() {
			result.failure = broken("it could not analyse something that is not in the workspace: %s", w.tidy(name+": "+result.Skipped[name]))
		}
	}
	result.Skipped = skipped
	total := len(result.Findings)
	result.Findings = slices.Clone(result.Findings)
	for i := range result.Findings {
		f := &result.Findings[i]
		f.Path, f.Also = w.relative(f.Path), w.placesIn(s.head, f.Also)
	}
	var example string
	if total > 0 {
		example = fmt.Sprintf(", such as %.200q at line %d", w.tidy(result.Findings[0].Path), result.Findings[0].Line)
	}
	if !result.failed() && !w.rules1 {
		result.failure = w.shortenedPath(s, result.Findings)
	}
	result.Findings = slices.DeleteFunc(result.Findings, func(f scoring.Finding) bool { return !holds(s.head, f.Path, f.Line) })
	result.Unparsed += total - len(result.Findings)
	if !result.failed() && result.Unparsed > 0 && len(result.Findings) == 0 {
		result.failure = broken("none of what it reported names a place in the workspace%s", example).because(inFormat)
	}
	return result, nil
}

// shortenedPath fails a scan that names a changed file by the end of its path. Dropping that finding could turn a hit into a miss.
func (w *worker) shortenedPath(s scene, findings []scoring.Finding) failure {
	for _, f := range findings {
		if s.head.Has(f.Path) {
			continue
		}
		if i := slices.IndexFunc(s.changed, func(name string) bool { return strings.HasSuffix(name, "/"+f.Path) }); i >= 0 {
			return broken("it reported %.200q, which is not in the workspace; it must give the whole path, as in %.200q", w.tidy(f.Path), s.changed[i]).because(inFormat)
		}
	}
	return failure{}
}

func holds(tree workspace.Tree, path string, line int) bool {
	_, exists := tree.ID(path)
	return exists && line >= 0
}

// placesIn returns, in their stored form, those of a finding's further places that lie in a tree.
func (b *bench) placesIn(tree workspace.Tree, places []scoring.Location) (kept []scoring.Location) {
	for _, place := range places {
		if place.EndLine <= place.Line {
			place.EndLine = 0
		}
		if place.Path = b.relative(place.Path); !b.rules1 && holds(tree, place.Path, place.Line) {
			kept = append(kept, place)
		}
	}
	return kept
}

// relative spells a path that an arm reported as the tree spells it.
func (b *bench) relative(name string) string {
	return path.Clean(strings.TrimPrefix(name, b.head.Path()+"/"))
}

// examine runs the arm on a whole scene.
func (w *worker) examine(ctx context.Context, s scene) (sighting, error) {
	if len(s.changed) == 0 {
		return sighting{}, nil // The push only deleted files, so no finding could belong to it.
	}
	result, err := w.look(ctx, s)
	if err != nil || result.failed() {
		return sighting{failure: result.failure, cost: result.Cost}, err
	}
	seen := sighting{unparsed: result.Unparsed, reads: result.reads, cost: result.Cost}
	for _, name := range s.changed {
		content, problem, err := source(ctx, s.head, name)
		if err == nil && !problem.failed() && len(content) > 0 {
			problem = w.check(result, name, name)
		}
		if err != nil || problem.failed() {
			return sighting{failure: problem, cost: result.Cost}, err
		}
	}
	byPath := map[string][]scoring.Finding{}
	for _, f := range result.Findings {
		if s.touches(f.Path) || slices.ContainsFunc(f.Also, func(place scoring.Location) bool { return s.touches(place.Path) }) {
			byPath[f.Path] = append(byPath[f.Path], f)
		}
	}
	for name, findings := range byPath {
		content, _, err := source(ctx, s.head, name) // It is only for fingerprints.
		if err != nil {
			return sighting{}, err
		}
		seen.findings = append(seen.findings, w.finish(findings, content)...)
	}
	return seen, nil
}

// source reads a changed file. A repository that lacks it fails the case, not the run.
func source(ctx context.Context, tree workspace.Tree, name string) ([]byte, failure, error) {
	content, err := tree.Read(ctx, name)
	if errors.Is(err, workspace.ErrUnusable) {
		return nil, broken("%v", err).because(inSource), nil
	}
	return content, failure{}, err
}

// check demands the proof that a file was analysed. A reason calls it shownAs.
func (w *worker) check(result scan, name, shownAs string) failure {
	for place := name; ; place = path.Dir(place) {
		if why, skipped := result.Skipped[place]; skipped {
			return broken("it could not analyse %s: %s", shownAs, w.tidy(why)).because(inSource)
		}
		if place == path.Dir(place) {
			break
		}
	}
	switch {
	case result.read[name]:
		return failure{}
	case result.unwatched != nil:
		return broken("it did not list the changed file %s, and its reads could not be watched: %v", shownAs, result.unwatched).because(inWatching)
	}
	return broken("it did not read the changed file %s", shownAs)
}

// finish gives the findings in one file their stored form.
func (w *worker) finish(findings []scoring.Finding, content []byte) []scoring.Finding {
	if len(findings) == 0 {
		return nil
	}
	lines := bytes.Split(content, []byte("\n"))
	for i := range findings {
		f := &findings[i]
		f.Rule, f.Message, f.CWEs = w.tidy(f.Rule), w.tidy(f.Message), append([]scoring.CWE{}, sorted(f.CWEs)...)
		f.Family = cmp.Or(w.spec.Family, scoring.Family(w.tidy(string(f.Family))))
		if f.EndLine <= f.Line {
			f.EndLine = 0
		}
		var text []byte
		if f.Line >= 1 && f.Line <= len(lines) {
			text = bytes.Join(bytes.Fields(lines[f.Line-1]), []byte(" "))
			w.onALine.Add(1)
		} else if len(f.Also) == 0 {
			w.onNoLine.Add(1)
		}
		sum := sha256.Sum256(text)
		f.Fingerprint = hex.EncodeToString(sum[:8])
	}
	return findings
}

func compareFindings(a, b scoring.Finding) int {
	return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.EndLine, b.EndLine),
		cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Message, b.Message), slices.Compare(a.CWEs, b.CWEs),
		cmp.Compare(a.Family, b.Family), slices.CompareFunc(a.Also, b.Also, comparePlaces))
}

func comparePlaces(a, b scoring.Location) int {
	return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.EndLine, b.EndLine))
}

// maxFindingBytes bounds the findings of one observation.
const maxFindingBytes = 8 << 20

func findingBytes(findings []scoring.Finding) (size int) {
	for _, f := range findings {
		size += 100 + len(f.Path) + len(f.Rule) + len(f.Message) + 8*len(f.CWEs) + len(f.Family)
		for _, place := range f.Also {
			size += 40 + len(place.Path)
		}
	}
	return size
}

// shortenToFit cuts messages, on which no rate depends, until the findings fit in an observation or no word would be left.
func shortenToFit(head, base []scoring.Finding) {
	const shortest = 15
	for limit := maxMessage / 2; limit >= shortest && findingBytes(head)+findingBytes(base) > maxFindingBytes; limit /= 2 {
		for _, findings := range [][]scoring.Finding{head, base} {
			for i := range findings {
				findings[i].Message = clip(findings[i].Message, limit)
			}
		}
	}
}

// conclude joins what was seen in a case's head, and in its base if that was looked at.
func (r *rig) conclude(o manifest.Observation, head, base sighting) manifest.Observation {
	o.Cost = head.cost + base.cost
	if base.failed() && !head.failed() {
		head.failure = failure{state: base.state, reason: "in the base tree, " + base.reason}
	}
	if !r.rules1 {
		shortenToFit(head.findings, base.findings)
	}
	if findingBytes(head.findings)+findingBytes(base.findings) > maxFindingBytes && !head.failed() {
		head.failure = failure{state: manifest.ResourceExhausted, reason: fmt.Sprintf("its findings in the changed files take more than %d MiB", maxFindingBytes>>20)}
	}
	if head.failed() {
		return failed(o, head.failure)
	}
	slices.SortFunc(head.findings, compareFindings)
	slices.SortFunc(base.findings, compareFindings)
	o.State, o.Findings, o.BaseFindings = manifest.Completed, head.findings, base.findings
	o.Unparsed, o.Reads = head.unparsed+base.unparsed, weaker(head.reads, base.reads)
	return o
}

func failed(o manifest.Observation, why failure) manifest.Observation {
	return manifest.Observation{
		Arm: o.Arm, Case: o.Case, Roll: o.Roll, Isolation: o.Isolation, Cost: o.Cost,
		State: why.state, Reason: strings.ToValidUTF8(why.reason, "\uFFFD"),
	}
}

func weaker(a, b manifest.ReadEvidence) manifest.ReadEvidence {
	if b == manifest.ReadsReported {
		return b
	}
	return cmp.Or(a, b)
}
