package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/outcomes"
	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/scoring"
)

// A chart plots recall against false alarms. Each language has its own panel, since it has its own cases.
type chart struct{ Panels []panel }

type panel struct {
	Title, Note, Label string
	Points             []point
}

// A point is one contender. Its places are in the panel's own units, from its top left.
type point struct {
	Kind, Label, Name string
	// Colour is the same for a detector in every panel.
	Colour int
	X, Y   unit
	// Known has an area only if some rolls are unknown.
	Known, Interval box
	NameX, NameY    unit
	NameAnchor      string
}

type box struct{ Left, Right, Top, Bottom unit }

func (b box) Width() unit  { return b.Right - b.Left }
func (b box) Height() unit { return b.Bottom - b.Top }

func (b box) overlaps(other box) bool {
	return b.Left < other.Right && other.Left < b.Right && b.Top < other.Bottom && other.Top < b.Bottom
}

type unit float64

func (u unit) String() string { return fmt.Sprintf("%.1f", float64(u)) }

// frame is the part of a panel that the axes span.
var frame = box{Left: 46, Right: 326, Top: 12, Bottom: 232}

// across spreads out the low rates of false alarms, where useful detectors are.
func across(alarms float64) unit { return frame.Left + frame.Width()*unit(math.Sqrt(alarms)) }
func up(recall float64) unit     { return frame.Bottom - frame.Height()*unit(recall) }

func boxOf(alarms, recall scoring.Interval) box {
	return box{across(alarms.Low), across(alarms.High), up(recall.High), up(recall.Low)}
}

type tick struct {
	At    unit
	Label string
}

func (chart) Frame() box { return frame }

func (chart) AlarmTicks() (ticks []tick) {
	for _, rate := range []float64{0, 1, 5, 10, 25, 50, 100} {
		ticks = append(ticks, tick{across(rate / 100), fmt.Sprint(rate)})
	}
	return ticks
}

func (chart) RecallTicks() (ticks []tick) {
	for _, rate := range []float64{0, 25, 50, 75, 100} {
		ticks = append(ticks, tick{up(rate / 100), fmt.Sprint(rate, "%")})
	}
	return ticks
}

// Chance outlines where recall is no higher than false alarms. On this scale that is under a parabola.
func (chart) Chance() string {
	return fmt.Sprintf("M%s %s Q%s %s %s %s V%s Z", frame.Left, frame.Bottom, across(0.25), frame.Bottom, frame.Right, frame.Top, frame.Bottom)
}

// Has reports whether the legend needs a kind of contender.
func (c chart) Has(kind string) bool { return c.hasPoint(func(p point) bool { return p.Kind == kind }) }

func (c chart) HasUnknown() bool { return c.hasPoint(point.IsRange) }

func (c chart) hasPoint(is func(point) bool) bool {
	return slices.ContainsFunc(c.Panels, func(p panel) bool { return slices.ContainsFunc(p.Points, is) })
}

func (p point) IsRange() bool { return p.Known.Width()+p.Known.Height() > 0 }

func (r Report) chart() []block {
	var c chart
	for _, k := range r.summary.ByEcosystem {
		if slices.ContainsFunc(k.detectors(), Place.isPlotted) {
			c.Panels = append(c.Panels, r.panel(k))
		}
	}
	if len(c.Panels) == 0 {
		return nil
	}
	return []block{c}
}

func (p Place) isPlotted() bool { return hasRate(p.Recall) && hasRate(p.FalseAlarms) && !p.NoRule }

func (r Report) panel(k Ranking) panel {
	const colours, longestName = 6, 16
	first := k.Places[0]
	out := panel{Title: r.language(k.Scopes[0]), Note: plain.Count(first.Recall.Of, "fix") + ", " + plain.Count(first.FalseAlarms.Of, "ordinary commit")}
	var described []string
	for _, p := range k.Places {
		if !p.isPlotted() {
			continue
		}
		known := boxOf(p.FalseAlarms.Bounds(), p.Recall.Bounds())
		// An unknown roll counts against a detector.
		mark := point{Kind: p.Kind.String(), Label: r.record(p, scoredFamilies), X: known.Right, Y: known.Bottom, Known: known, Interval: boxOf(p.FalseAlarms.Interval(), p.Recall.Interval())}
		if !p.is(outcomes.Control) {
			mark.Name, mark.Colour = shorten(r.nameOf(p.Contender), longestName), p.Index%colours+1
			described = append(described, mark.Label)
		}
		if p.is(outcomes.Published) {
			mark.Colour = (len(r.summary.Arms)+p.Index)%colours + 1
		}
		out.Points = append(out.Points, mark)
	}
	out.Label = "Recall against false alarms in " + out.Title + ". " + strings.Join(described, " ")
	placeNames(out.Points)
	slices.Reverse(out.Points) // so that the best is drawn on top
	return out
}

// placeNames puts each name beside its point, where it covers no point and no other name if that can be done.
func placeNames(points []point) {
	const letter, line, gap = 7, 13, 8
	var taken []box
	for _, p := range points {
		taken = append(taken, box{p.X - 5, p.X + 5, p.Y - 5, p.Y + 5})
	}
	for i := range points {
		p, length := &points[i], unit(letter*width(points[i].Name))
		if p.Name == "" {
			continue
		}
		var spots []box
		for _, rise := range []unit{5, -line - 3, 5 + line, -2*line - 3, 5 + 2*line, 5 + 3*line} {
			for _, left := range []unit{p.X + gap, p.X - gap - length} {
				spot := box{left, left + length, p.Y - rise - line + 1, p.Y - rise}
				if spot.Left > frame.Left && spot.Right < frame.Right && spot.Top >= 0 && spot.Bottom <= frame.Bottom {
					spots = append(spots, spot)
				}
			}
		}
		spot := spots[max(slices.IndexFunc(spots, func(b box) bool { return !slices.ContainsFunc(taken, b.overlaps) }), 0)]
		p.NameX, p.NameY, p.NameAnchor = spot.Left, spot.Bottom-1, "start"
		if spot.Left < p.X {
			p.NameX, p.NameAnchor = spot.Right, "end"
		}
		taken = append(taken, spot)
	}
}
