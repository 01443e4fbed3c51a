package sarif

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/assaybench/assay/scoring"
)

// places returns a result's locations under the root, and then the steps of its flows, each once.
// It fails if there is no location, and then still returns the file if it can.
func (l *locator) places(res *result) (places []scoring.Location, err error) {
	seen := map[scoring.Location]bool{}
	add := func(place scoring.Location, flow bool) {
		if !seen[place] {
			seen[place], place.Flow = true, flow
			places = append(places, place)
		}
	}
	var failed scoring.Location
	failure := errNoFile
	for _, loc := range res.Locations {
		if place, err := l.lines(loc); err == nil {
			add(place, false)
		} else if errors.Is(failure, errNoFile) {
			failed, failure = place, err
		}
	}
	if len(places) == 0 {
		if errors.Is(failure, errNoFile) {
			failed.Path, failure = l.locate(res.AnalysisTarget)
		}
		if failure != nil {
			return []scoring.Location{failed}, failure
		}
		add(failed, false)
	}
	for _, step := range l.steps(res) {
		if place, err := l.lines(step); err == nil && place.Line > 0 {
			add(place, true)
		}
	}
	return places, nil
}

func (l *locator) lines(loc location) (place scoring.Location, err error) {
	if place.Path, err = l.locate(loc.PhysicalLocation.ArtifactLocation); err != nil {
		return place, err
	}
	region := loc.PhysicalLocation.Region
	if place.Line, err = l.tree.lineOf(place.Path, region); place.Line > 0 && region.EndLine.value > place.Line {
		place.EndLine = region.EndLine.value
	}
	return place, err
}

// steps returns the locations of a result's flows. A step may stand for one that the run keeps (§3.38.2).
func (l *locator) steps(res *result) (steps []location) {
	var flows []struct{ ThreadFlows []struct{ Locations []step } }
	if len(res.CodeFlows) > 0 {
		_ = json.Unmarshal(res.CodeFlows, &flows) // A malformed flow costs only itself.
	}
	for _, flow := range flows {
		for _, thread := range flow.ThreadFlows {
			for _, s := range thread.Locations {
				if shared := at(l.run.ThreadFlowLocations.value, s.Index); shared != nil && s.Location == (location{}) {
					s = *shared
				}
				steps = append(steps, s.Location)
			}
		}
	}
	return steps
}

// cite notes each file that a result refers to in any way: by a location, a flow, a stack, a fix and so on.
func (l *locator) cite(raw json.RawMessage, res *result) {
	if len(l.run.Artifacts) == 0 {
		return
	}
	l.citeAll(slices.Concat(res.Locations, l.steps(res)))
	l.citeFile(res.AnalysisTarget)
	var value any
	if bytes.Count(raw, []byte(`"artifactLocation"`)) > len(res.Locations) && json.Unmarshal(raw, &value) == nil {
		l.citeWithin(value)
	}
}

func (l *locator) citeAll(locations []location) {
	for _, loc := range locations {
		l.citeFile(loc.PhysicalLocation.ArtifactLocation)
	}
}

func (l *locator) citeFile(file artifactLocation) {
	if path, err := l.locate(file); err == nil {
		l.cited[path] = true
	}
}

func (l *locator) citeWithin(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			l.citeWithin(item)
		}
	case map[string]any:
		for key, member := range value {
			var file artifactLocation
			if key != "artifactLocation" {
				l.citeWithin(member)
			} else if raw, err := json.Marshal(member); err == nil && json.Unmarshal(raw, &file) == nil {
				l.citeFile(file)
			}
		}
	}
}

// readArtifacts comes after all that can cite one.
func (r *reader) readArtifacts(run *run, files *locator) {
	for _, artifact := range run.Artifacts {
		path, err := files.locate(artifactLocation(artifact.Location))
		if err != nil {
			continue
		}
		r.log.Artifacts = append(r.log.Artifacts, path)
		hasRole := func(roles ...string) bool {
			return slices.ContainsFunc(artifact.Roles, func(role word) bool { return slices.Contains(roles, strings.ToLower(string(role))) })
		}
		if hasRole("analysistarget", "scannedfile") || !files.cited[path] && !hasRole("tracedfile", "resultfile") {
			r.scanned[path] = true
		}
	}
}
