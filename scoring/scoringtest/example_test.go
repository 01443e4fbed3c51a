package scoringtest_test

import (
	"context"
	"fmt"
	"io/fs"
	"log"
	"os"
	"regexp"
	"strings"

	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/scoring/scoringtest"
)

// grep returns a detector that reports every line that matches a pattern.
func grep(pattern, rule string, cwes ...scoring.CWE) scoringtest.Detector {
	matches := regexp.MustCompile(pattern).MatchString
	return func(_ context.Context, dir string) (findings []scoring.Finding, err error) {
		files := os.DirFS(dir)
		err = fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			source, err := fs.ReadFile(files, path)
			for i, line := range strings.Split(string(source), "\n") {
				if matches(line) {
					findings = append(findings, scoring.Finding{Rule: rule, Path: path, Line: i + 1, CWEs: cwes})
				}
			}
			return err
		})
		return findings, err
	}
}

// In a test, call Run with the same suite and detector.
func ExampleMeasure() {
	scores, err := scoringtest.Measure(context.Background(), scoringtest.Dir("testdata/eval"), grep(`eval\(`, "no-eval", 95))
	if err != nil {
		log.Fatal(err)
	}
	for _, score := range scores {
		fmt.Printf("%s: found %d of %d; spurious: %v\n", score.Name, score.Recall.Count, score.Recall.Of, score.Spurious)
	}
	// Output: code-injection: found 1 of 2; spurious: [calculator.py:11]
}

// A search for a keyword flags a vulnerable case and its clean twin alike.
func ExampleStarter() {
	suite := scoringtest.Starter(scoring.Python, "injection")
	scores, err := scoringtest.Measure(context.Background(), suite, grep(`shell=True`, "no-shell", 78))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("recall:", scores[0].Recall)
	fmt.Println("false alarms:", scores[0].FalseAlarms)
	// Output:
	// recall: 33.3% [6.1%, 79.2%] (1/3)
	// false alarms: 33.3% [6.1%, 79.2%] (1/3)
}
