package scoringtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assaybench/assay/scoring"
)

// A Score is how a detector did on the labels that name one family or rule.
type Score struct {
	Name string
	// Recall is out of the places that should be flagged, FalseAlarms out of
	// those labelled ok, and Precision out of all that were flagged.
	Recall, FalseAlarms, Precision scoring.Rate
	// Missed and Spurious list places as "path:line", less the known faults.
	Missed, Spurious []string

	// want and got list the places that should be flagged and that were, less the known faults.
	want, got []string
	// mended lists the known faults that no longer happen.
	mended []string
	// unjudged counts the flagged lines that a suite of labelled lines passed over.
	unjudged int
	// vague says that some finding, of any name, was tagged for many families.
	vague bool
}

// Measure runs a detector over a suite, and returns a score for each name that
// the labels use, in order of name. Findings of other names are passed over.
func Measure(ctx context.Context, suite Suite, detector Detector) ([]Score, error) {
	suite, err := suite.validated()
	if err != nil {
		return nil, err
	}
	findings, err := suite.scan(ctx, detector)
	if err != nil {
		return nil, err
	}
	byName := map[string][]label{}
	for _, l := range suite.labels {
		byName[l.name] = append(byName[l.name], l)
	}
	vague := slices.ContainsFunc(findings, suite.vocabulary.WithDefaults().Vague)
	var scores []Score
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		s := score(name, byName[name], suite.flagged(byName[name], findings), suite.labelledOnly)
		s.vague = vague
		scores = append(scores, s)
	}
	return scores, nil
}

func (s Suite) scan(ctx context.Context, detector Detector) ([]scoring.Finding, error) {
	if detector == nil {
		return nil, errors.New("the detector is nil")
	}
	temp, err := os.MkdirTemp("", "fixtures-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(temp)
	dir, err := filepath.EvalSymlinks(temp) // tools report the real path
	if err != nil {
		return nil, err
	}
	if err := s.write(dir); err != nil {
		return nil, err
	}
	reported, err := detector(ctx, dir)
	if err != nil {
		return nil, fmt.Errorf("the detector failed: %w", err)
	}
	fixture := func(path string) string {
		return filepath.ToSlash(strings.TrimPrefix(filepath.Clean(path), dir+string(filepath.Separator)))
	}
	findings := slices.Clone(reported)
	for i, f := range findings {
		findings[i].Path, findings[i].Also = fixture(f.Path), nil
		if _, ok := s.files[findings[i].Path]; !ok {
			return nil, fmt.Errorf("the detector reported %q, which is not a fixture; paths start from the directory it is given", f.Path)
		}
		for _, at := range f.Also {
			at.Path = fixture(at.Path)
			findings[i].Also = append(findings[i].Also, at)
		}
	}
	return findings, nil
}

// flagged returns the places where findings answer to the one name that some labels share.
func (s Suite) flagged(labels []label, findings []scoring.Finding) map[place]bool {
	name, wholeFiles := labels[0].name, labels[0].line == 0
	isRule := slices.ContainsFunc(labels, func(l label) bool { return l.vulnerable && !l.family })
	ownRules := map[string]bool{"": true}
	for _, l := range labels {
		ownRules[s.ruleFile(l.path)] = true
	}
	places := map[place]bool{}
	for _, f := range findings {
		// Semgrep puts the path of a rule's file, with dots, before its id.
		byRule := f.Rule == name || strings.HasSuffix(f.Rule, "."+name)
		byFamily := !isRule && slices.Contains(s.vocabulary.Classify(f), scoring.Family(name))
		if !byRule && !byFamily {
			continue
		}
		for _, at := range append([]scoring.Location{{Path: f.Path, Line: f.Line}}, f.Also...) {
			if wholeFiles {
				at.Line = 0
			}
			// Semgrep tries a file of rules on its own fixtures, and on no others.
			if rules := s.ruleFile(at.Path); !at.Flow && ownRules[rules] && rules != at.Path {
				places[place{at.Path, at.Line}] = true
			}
		}
	}
	return places
}

func score(name string, labels []label, flagged map[place]bool, labelledOnly bool) Score {
	labelAt := map[place]label{}
	for _, l := range labels {
		// A known fault, such as one of another engine, gives way to a firm label.
		if _, taken := labelAt[l.place]; !taken || !l.excused {
			labelAt[l.place] = l
		}
	}
	places := slices.AppendSeq(slices.Collect(maps.Keys(labelAt)), maps.Keys(flagged))
	slices.SortFunc(places, func(a, b place) int { return cmp.Or(cmp.Compare(a.path, b.path), cmp.Compare(a.line, b.line)) })

	s := Score{Name: name}
	for _, p := range slices.Compact(places) {
		l, labelled := labelAt[p]
		if labelledOnly && !labelled {
			s.unjudged++
			continue
		}
		if l.vulnerable {
			count(&s.Recall, flagged[p])
		} else if labelled {
			count(&s.FalseAlarms, flagged[p])
		}
		if flagged[p] {
			count(&s.Precision, l.vulnerable)
		}
		s.list(p.String(), l.meaning, flagged[p])
	}
	return s
}

func count(rate *scoring.Rate, yes bool) {
	rate.Of++
	rate.Rolls = 1
	if yes {
		rate.Count++
	}
}

func (s *Score) list(place string, expected meaning, flagged bool) {
	switch {
	case expected.excused && expected.vulnerable == flagged:
		s.mended = append(s.mended, place)
	case expected.excused:
	case expected.vulnerable && flagged:
		s.want, s.got = append(s.want, place), append(s.got, place)
	case expected.vulnerable:
		s.want, s.Missed = append(s.want, place), append(s.Missed, place)
	case flagged:
		s.got, s.Spurious = append(s.got, place), append(s.Spurious, place)
	}
}
