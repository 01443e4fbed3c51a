// Command bench measures Assay beside its peers, in one run on one machine.
//
//	go -C bench run . [--json] [--quick] [--only NAME] [--dir DIR] [--mirrors DIR [--store DIR --draft DIGEST]]
//
// docs/performance.md describes the method.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
)

// A suite is one group of measurements. It records them in a run.
type suite struct {
	name    string
	measure func(context.Context, *run) error
}

var suites = []suite{
	{"store", measureStore},
	{"scale", measureScale},
	{"replay", measureReplay},
	{"bandit", bandit.measure},
	{"semgrep", semgrep.measure},
}

// A run holds the settings of one suite, and what all suites have measured.
type run struct {
	quick bool
	// dir is the suite's own scratch directory.
	dir string

	// Ratios are a peer's time over Assay's, so above 1 means Assay is faster.
	Ratios map[string]float64 `json:"ratios"`
	// Figures are absolute. Each name ends with its unit.
	Figures map[string]float64 `json:"figures"`
}

func (r *run) ratio(name string, peer, ours timing) {
	r.Ratios[name] = rounded(peer.wall.Seconds() / ours.wall.Seconds())
}

func (r *run) figure(name string, value float64) { r.Figures[name] = rounded(value) }

func rounded(value float64) float64 { return math.Round(value*1000) / 1000 }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := execute(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func execute(ctx context.Context) error {
	if job := os.Getenv(probeVariable); job != "" {
		return serveProbe(ctx, job)
	}
	asJSON := flag.Bool("json", false, "print one JSON document")
	quick := flag.Bool("quick", false, "measure only the ratios, in under a minute")
	only := flag.String("only", "", "run just this suite")
	parent := flag.String("dir", "", "put scratch files under this directory, on the disk to be measured")
	flag.Parse()
	if *only != "" && !slices.ContainsFunc(suites, func(s suite) bool { return s.name == *only }) {
		return fmt.Errorf("there is no suite named %q", *only)
	}
	scratch, err := os.MkdirTemp(*parent, "assay-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	r := &run{quick: *quick, Ratios: map[string]float64{}, Figures: map[string]float64{}}
	for _, s := range suites {
		if *only != "" && *only != s.name {
			continue
		}
		r.dir = filepath.Join(scratch, s.name)
		if err := os.Mkdir(r.dir, 0o777); err != nil {
			return err
		}
		if err := s.measure(ctx, r); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	if *asJSON {
		return json.NewEncoder(os.Stdout).Encode(r)
	}
	printTable("Peer's time over Assay's", r.Ratios)
	printTable("Figures", r.Figures)
	return nil
}

func printTable(title string, values map[string]float64) {
	fmt.Println(title)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		fmt.Printf("  %-40s %12.3f\n", name, values[name])
	}
}
