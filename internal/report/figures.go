package report

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/scoring"
)

const (
	notMeasured = "NOT_MEASURED"
	noRule      = "no rule"
	withheld    = "withheld"
	absent      = "–"
)

// hasRate reports whether r may be shown as more than counts (REC-3, ROLL-7).
func hasRate(r scoring.Rate) bool { return r.Measured() && !r.CountsOnly() }

// perHundred never rounds a proportion to none or all unless it is.
func perHundred(x float64) string {
	switch text := strconv.FormatFloat(100*x, 'f', 1, 64); {
	case text == "0.0" && x > 0:
		return "<0.1"
	case text == "100.0" && x < 1:
		return ">99.9"
	default:
		return text
	}
}

func spanText(i scoring.Interval, unit string) string {
	if perHundred(i.Low) == perHundred(i.High) {
		return perHundred(i.Low) + unit
	}
	return perHundred(i.Low) + " to " + perHundred(i.High) + unit
}

// rateText is the rate, or its bounds when some rolls are unknown.
func rateText(m scoring.Measure, r scoring.Rate) string {
	switch {
	case !r.Measured():
		return notMeasured
	case r.CountsOnly():
		return "too few"
	case m == scoring.FalseAlarms:
		return spanText(r.Bounds(), " per 100")
	}
	return spanText(r.Bounds(), "%")
}

func countsText(r scoring.Rate) string {
	if r.Of == 0 {
		return absent
	}
	text := fraction(r)
	if r.Rolls > 1 || r.Pooled > 1 {
		text += " rolls"
	}
	switch {
	case r.UnknownHits+r.UnknownAlarms > 0:
		text += fmt.Sprintf(" and %d unknown", r.Unknown)
	case r.Unknown > 0:
		text += fmt.Sprintf(", %d unknown", r.Unknown)
	}
	return text
}

// countSpan is a count or, if some rolls are unknown, the least and the most that it could be.
func countSpan(r scoring.Rate, separator string) string {
	if r.Unknown == 0 {
		return strconv.Itoa(r.Count)
	}
	return fmt.Sprintf("%d%s%d", r.Count, separator, r.Count+r.Unknown)
}

// fraction leaves out of precision's denominator the rolls that may not have been flagged at all.
func fraction(r scoring.Rate) string {
	return fmt.Sprintf("%d/%d", r.Count, r.Of*max(r.Rolls, 1)-r.UnknownHits-r.UnknownAlarms)
}

func intervalText(r scoring.Rate) string {
	if !hasRate(r) {
		return absent
	}
	return r.Interval().String()
}

// shortRate is a rate where there is room for one figure.
func shortRate(m scoring.Measure, r scoring.Rate) string {
	if r.Measured() && r.CountsOnly() {
		return countsText(r)
	}
	return rateText(m, r)
}

func gateText(g Gate) string {
	limit, sign := "lower limit", "≥"
	if g.Measure == termOf(scoring.FalseAlarms) {
		limit, sign = "upper limit", "≤"
	}
	if g.PointEstimate {
		limit = "rate"
	}
	return fmt.Sprintf("%s %s %s", limit, sign, ratioText(g.Threshold))
}

// ratioText writes a threshold in percent when that is exact.
func ratioText(r scoring.Ratio) string {
	if exact := r.String(); strings.Contains(exact, "/") {
		return exact
	}
	return strconv.FormatFloat(100*r.Float(), 'g', 12, 64) + "%"
}

func caseMix(s Score) string {
	return fmt.Sprintf("at %s to %s", plain.Count(s.Recall.Of, "pair"), plain.Count(s.FalseAlarms.Of, "push"))
}

func termCountsText(counts []TermCount) string {
	if len(counts) == 0 {
		return "none"
	}
	return joinEach(counts, ", ", func(t TermCount) string { return fmt.Sprintf("%d %s", t.Count, t.Kind) })
}

func joinEach[T any](items []T, separator string, text func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = text(item)
	}
	return strings.Join(parts, separator)
}

func timeText(layout string, unix int64) string {
	if unix == 0 {
		return notMeasured
	}
	return time.Unix(unix, 0).UTC().Format(layout)
}

func runtimeText(millis *int64) string {
	if millis == nil {
		return notMeasured
	}
	d := time.Duration(*millis) * time.Millisecond
	if d > 10*time.Second {
		d = d.Round(time.Second)
	}
	return d.String()
}

func costText(millionths int64) string {
	return strconv.FormatFloat(float64(millionths)/1e6, 'f', -1, 64)
}

// costPerHit is in millionths. It is zero if the arm reported no cost, or hit no fix.
func (a Arm) costPerHit() int64 {
	hits := int64(a.Coverage.FlaggedPairs)
	if hits == 0 {
		return 0
	}
	return (a.Work.Cost + hits - 1) / hits
}

func (a Arm) costText() string {
	switch {
	case a.Work.Cost == 0:
		return ""
	case a.costPerHit() == 0:
		return costText(a.Work.Cost) + ", with no hit"
	}
	return costText(a.Work.Cost) + ", or " + costText(a.costPerHit()) + " for each fix hit"
}

// clip shortens what a tool or a person wrote. The JSON report has all of it.
func clip(text string) string { return shorten(strings.Join(strings.Fields(text), " "), 240) }

func shorten(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return text
}
