//go:build unix

package scoring_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"syscall"
	"testing"

	"github.com/assaybench/assay/scoring"
)

// BenchmarkScore has ten findings per case and twenty pushes per pair, in shuffled order, over eight scopes.
func BenchmarkScore(b *testing.B) {
	for _, cases := range []int{10_000, 100_000, 1_000_000} {
		b.Run(fmt.Sprint(cases, "cases"), func(b *testing.B) {
			evidence := largeEvidence(cases)
			b.ReportAllocs()
			runtime.GC()
			start := processorSeconds(b)
			for b.Loop() {
				if c := card(b, scoring.Method{}, evidence); c.Coverage.Findings != 10*cases {
					b.Fatalf("scored %d findings", c.Coverage.Findings)
				}
			}
			b.ReportMetric((processorSeconds(b)-start)/float64(b.N), "cpu-s/op")
		})
	}
}

// processorSeconds includes garbage collection, and leaves out time spent waiting on a busy machine.
func processorSeconds(b *testing.B) float64 {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}

func largeEvidence(cases int) scoring.Evidence {
	random := rand.New(rand.NewPCG(1, 2))
	weaknesses := []scoring.CWE{22, 78, 79, 89, 94, 502, 601, 918}
	vocabulary := scoring.DefaultVocabulary()
	var rules []scoring.Finding
	for _, cwe := range weaknesses {
		rules = append(rules, scoring.Finding{Rule: fmt.Sprint("rule-", cwe), Path: "app.py", CWEs: []scoring.CWE{cwe}})
	}
	// About one finding in five falls in a changed function.
	observe := func() []scoring.Observation {
		findings := make([]scoring.Finding, 10)
		for i := range findings {
			findings[i] = rules[random.IntN(len(rules))]
			findings[i].Line = 1 + random.IntN(125)
		}
		return []scoring.Observation{saw(findings...)}
	}
	id := func() string { return fmt.Sprintf("blake3:%016x%048x", random.Uint64(), random.Uint64()) }
	repository := func() string { return fmt.Sprint("repository-", random.IntN(cases/100)) }
	var evidence scoring.Evidence
	for range cases / 22 {
		p := pair(id(), observe()...)
		p.Repository, p.Fixed = repository(), observe()
		p.Labels[0].Scope.Family = vocabulary.FamiliesOf(weaknesses[random.IntN(len(weaknesses))])[0]
		evidence.Pairs = append(evidence.Pairs, p)
	}
	for range cases - 2*len(evidence.Pairs) {
		p := push(id(), observe()...)
		p.Repository = repository()
		evidence.Pushes = append(evidence.Pushes, p)
	}
	return evidence
}
