package report

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/assaybench/assay/scoring"
)

// A plot draws one rate. Its places are shares of the plot's width.
type plot struct {
	Label string
	// Estimate has width only when some rolls are unknown.
	Estimate, Wilson span
	Clustered        *span
	Thresholds       []threshold
	Tone             tone
}

type span struct{ From, To place }

// Width is that of the span.
func (s span) Width() place { return s.To - s.From }

// A threshold is a gate's line, and the side of it that fails.
type threshold struct {
	At    place
	Fails span
}

type place float64

func (p place) String() string { return strconv.FormatFloat(100*float64(p), 'f', 2, 64) + "%" }

// An axis labels the plots below it, which run from 0 to Max.
type axis struct{ Max float64 }

// Label is that of the point a share of the way along.
func (a axis) Label(share float64) string {
	return strconv.FormatFloat(100*a.Max*share, 'g', 4, 64) + "%"
}

type bar struct {
	Width place
	Tone  tone
}

func barCell(n, of int, shade tone) cell {
	return cell{Bar: &bar{place(min(float64(n)/float64(of), 1)), shade}}
}

func spanOf(i scoring.Interval, scale float64) span {
	return span{place(min(i.Low/scale, 1)), place(min(i.High/scale, 1))}
}

// newPlot returns nil for a rate that may not be shown.
func newPlot(m scoring.Measure, rate scoring.Rate, scale float64) *plot {
	if !hasRate(rate) {
		return nil
	}
	return &plot{
		Label:    fmt.Sprintf("%s %s, interval %s, on a scale from 0 to %s", measureTitles[m], rateText(m, rate), rate.Interval(), axis{scale}.Label(1)),
		Estimate: spanOf(rate.Bounds(), scale), Wilson: spanOf(rate.Interval(), scale),
	}
}

func (r Report) plot(e entry, m scoring.Measure) *plot {
	scale := r.scale(m)
	p := newPlot(m, e.Rate(m), scale)
	if p == nil {
		return nil
	}
	if interval, ok := e.clustered(m); ok {
		p.Clustered = new(spanOf(interval, scale))
	}
	for _, gate := range r.gates(e.Scope, m) {
		at := place(gate.Threshold.Float() / scale)
		fails := span{0, at}
		if m == scoring.FalseAlarms {
			fails = span{at, 1}
		}
		p.Thresholds = append(p.Thresholds, threshold{at, fails})
		p.Label += ", gate: " + gateText(gate)
	}
	if slices.Contains(e.FailedGates, termOf(m)) {
		p.Tone = bad
	}
	return p
}

// scale is where the plots of a measure end. False alarms are small, so they
// get the least round scale that holds them all; it is one for the whole page.
func (r Report) scale(m scoring.Measure) float64 {
	if m != scoring.FalseAlarms {
		return 1
	}
	var widest float64
	for _, arm := range r.summary.Arms {
		for _, s := range arm.Scores {
			if hasRate(s.FalseAlarms) {
				clustered, _ := s.clustered(m)
				widest = max(widest, s.FalseAlarms.Interval().High, clustered.High)
			}
			for _, gate := range r.gates(s.Scope, m) {
				widest = max(widest, 1.1*gate.Threshold.Float())
			}
		}
	}
	for _, round := range []float64{0.02, 0.05, 0.1, 0.2, 0.3, 0.5} {
		if widest <= round {
			return round
		}
	}
	return 1
}
