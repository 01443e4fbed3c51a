// Command bench measures Assay beside its peers, in one run on one machine.
//
//	go -C bench run . [--json] [--quick] [--only NAME,...] [--dir DIR] [--assay FILE] [--previous FILE] [--mirrors DIR [--store DIR --draft DIGEST]]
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
	"strings"
)

// A suite is one group of measurements. It records them in a run.
type suite struct {
	name    string
	measure func(context.Context, *run) error
}

var suites = append([]suite{
	{"store", measureStore},
	{"scale", measureScale},
	{"replay", measureReplay},
	{"bandit", bandit.measure},
	{"semgrep", semgrep.measure},
}, waits...)

// chosen returns the suites in a list of names, or all if it is empty.
func chosen(names string) (list []suite, _ error) {
	if names == "" {
		return suites, nil
	}
	for name := range strings.SplitSeq(names, ",") {
		switch i := slices.IndexFunc(suites, func(s suite) bool { return s.name == name }); {
		case i >= 0:
			list = append(list, suites[i])
		case name == "waits":
			list = append(list, waits...)
		default:
			return nil, fmt.Errorf("there is no suite named %q; docs/performance.md lists them", name)
		}
	}
	return list, nil
}

// A run holds the settings of one suite, and what all suites have measured.
type run struct {
	quick bool
	// dir is the suite's own scratch directory.
	dir    string
	builds builds

	// Ratios are a peer's time over Assay's, so above 1 means Assay is faster.
	Ratios map[string]float64 `json:"ratios"`
	// Figures are absolute. Each name ends with its unit.
	Figures map[string]float64 `json:"figures"`
	// NotMeasured says why each thing that is missing from those is.
	NotMeasured map[string]string `json:"not_measured,omitempty"`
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
	only := flag.String("only", "", "run just these suites, with commas between; waits is all that drive the command")
	parent := flag.String("dir", "", "put scratch files under this directory, on the disk to be measured")
	flag.Parse()
	wanted, err := chosen(*only)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(*parent, "assay-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if scratch, err = filepath.Abs(scratch); err != nil {
		return err
	}

	r := &run{
		quick: *quick, builds: builds{dir: scratch},
		Ratios: map[string]float64{}, Figures: map[string]float64{}, NotMeasured: map[string]string{},
	}
	for _, s := range wanted {
		if r.dir, err = os.MkdirTemp(scratch, s.name); err != nil {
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
	for _, name := range slices.Sorted(maps.Keys(r.NotMeasured)) {
		fmt.Printf("Not measured: %s: %s\n", name, r.NotMeasured[name])
	}
	return nil
}

func printTable(title string, values map[string]float64) {
	fmt.Println(title)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		fmt.Printf("  %-40s %12.3f\n", name, values[name])
	}
}
