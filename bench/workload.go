package main

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/assaybench/assay/store"
)

// A report is a synthetic record of about 1 KiB, shaped like a detector's
// observation: repeated keys and rule texts, varied paths, random fingerprints.
type report struct {
	Case     string    `json:"case"`
	Roll     int       `json:"roll"`
	State    string    `json:"state"`
	Findings []finding `json:"findings"`
}

func (report) Kind() store.Kind { return store.Kind{Name: "report", Version: 1} }

type finding struct {
	Rule        string `json:"rule"`
	Path        string `json:"path"`
	Line        int    `json:"line"`
	CWEs        []int  `json:"cwes"`
	Message     string `json:"message"`
	Fingerprint string `json:"fingerprint"`
}

// A generator makes the same reports on every run.
type generator struct {
	random   *rand.Rand
	words    []string
	popular  *rand.Zipf
	messages []string
}

func newGenerator() *generator {
	const vocabulary, rules = 2000, 60
	g := &generator{random: rand.New(rand.NewPCG(1, 2))}
	g.popular = rand.NewZipf(g.random, 1.1, 4, vocabulary-1)
	for range vocabulary {
		word := make([]byte, 3+g.random.IntN(7))
		for i := range word {
			word[i] = byte('a' + g.random.IntN(26))
		}
		g.words = append(g.words, string(word))
	}
	for range rules {
		g.messages = append(g.messages, g.phrase(8+g.random.IntN(8), " "))
	}
	return g
}

func (g *generator) phrase(length int, separator string) string {
	words := make([]string, length)
	for i := range words {
		words[i] = g.words[g.popular.Uint64()]
	}
	return strings.Join(words, separator)
}

func (g *generator) hex(words int) string {
	var text strings.Builder
	for range words {
		fmt.Fprintf(&text, "%016x", g.random.Uint64())
	}
	return text.String()
}

func (g *generator) reports(count int) []report {
	reports := make([]report, count)
	for i := range reports {
		reports[i] = report{Case: "blake3:" + g.hex(4), Roll: i % 3, State: "completed"}
		for range 3 + g.random.IntN(4) {
			rule := g.random.IntN(len(g.messages))
			reports[i].Findings = append(reports[i].Findings, finding{
				Rule:        fmt.Sprintf("R%03d", rule),
				Path:        "src/" + g.phrase(3, "/") + ".py",
				Line:        1 + g.random.IntN(2000),
				CWEs:        []int{20 + 7*rule},
				Message:     g.messages[rule] + ": " + g.phrase(2, "_"),
				Fingerprint: g.hex(1),
			})
		}
	}
	return reports
}
