package scoringtest_test

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/internal/starter"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/scoring/scoringtest"
)

var ecosystems = lang.Ecosystems()

// flagging reports a weakness of every area in each file that it suspects.
func flagging(suspects func(source string) bool) scoringtest.Detector {
	return func(_ context.Context, dir string) (findings []scoring.Finding, err error) {
		paths, err := filepath.Glob(filepath.Join(dir, "*", "*"))
		for _, path := range paths {
			source, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			if suspects(string(source)) {
				findings = append(findings, scoring.Finding{Path: path, Line: 3, CWEs: []scoring.CWE{863, 89, 841, 362, 494, 1427}})
			}
		}
		return findings, err
	}
}

// The twins' labels must lead somewhere, or doing no better than chance would mean nothing.
func TestStarterCanBeSolved(t *testing.T) {
	pairs, err := starter.Pairs()
	if err != nil {
		t.Fatal(err)
	}
	for _, ecosystem := range ecosystems {
		oracle := func(context.Context, string) (findings []scoring.Finding, err error) {
			for _, pair := range pairs {
				if pair.Scope.Ecosystem == ecosystem {
					findings = append(findings, scoring.Finding{Path: pair.Path(pair.Vulnerable), Line: 5, CWEs: []scoring.CWE{pair.CWE}})
				}
			}
			return findings, nil
		}
		r := record(t, scoringtest.Starter(ecosystem), oracle)
		r.wantFailure("")
		if logs := r.logs.String(); !strings.Contains(logs, "synthetic, model-labelled") || strings.Count(logs, "recall 100.0%") != 6 {
			t.Errorf("want six areas, marked as synthetic and model-labelled, in:\n%s", logs)
		}
	}
}

func TestKeywordDetectorsDoNoBetterThanChance(t *testing.T) {
	dangerous := regexp.MustCompile(`(?i)eval|exec|shell|select|function\(|token|secret|admin|await|prompt`)
	careful := regexp.MustCompile(`(?i)quote|escape|stringify|lock|sha256|masked|forbidden|permission`)
	detectors := map[string]func(string) bool{
		"dangerous words":   dangerous.MatchString,
		"no careful words":  func(source string) bool { return !careful.MatchString(source) },
		"more of the first": func(s string) bool { return len(dangerous.FindAllString(s, -1)) > len(careful.FindAllString(s, -1)) },
	}
	for name, suspects := range detectors {
		hits := 0
		for _, ecosystem := range ecosystems {
			scores, err := scoringtest.Measure(t.Context(), scoringtest.Starter(ecosystem), flagging(suspects))
			if err != nil {
				t.Fatal(err)
			}
			for _, s := range scores {
				hits += s.Recall.Count
				if s.Recall != s.FalseAlarms {
					t.Errorf("%s, %s/%s: recall %v, but false alarms %v", name, s.Name, ecosystem, s.Recall, s.FalseAlarms)
				}
			}
		}
		if hits == 0 {
			t.Errorf("%s flagged nothing, so it tested nothing", name)
		}
	}
}

// Every token of the suite is tried, flagging on its presence and on its absence.
func TestBestTokenInHindsightIsAtChance(t *testing.T) {
	pairs, err := starter.Pairs()
	if err != nil {
		t.Fatal(err)
	}
	token := regexp.MustCompile(`\w+|\S`)
	lead := map[string]int{} // vulnerable files that have the token, less clean ones
	for _, pair := range pairs {
		vulnerable := slices.Sorted(slices.Values(token.FindAllString(string(pair.Vulnerable), -1)))
		clean := slices.Sorted(slices.Values(token.FindAllString(string(pair.Clean), -1)))
		if !slices.Equal(vulnerable, clean) {
			t.Errorf("%s: the twins differ in their tokens, so counting tokens would tell them apart", pair.File)
		}
		for _, word := range slices.Compact(vulnerable) {
			lead[word]++
		}
		for _, word := range slices.Compact(clean) {
			lead[word]--
		}
	}
	for _, word := range slices.Sorted(maps.Keys(lead)) {
		if right := len(pairs) + max(lead[word], -lead[word]); right > len(pairs) {
			t.Errorf("%q alone gets %d of %d cases right", word, right, 2*len(pairs))
		}
	}
}
