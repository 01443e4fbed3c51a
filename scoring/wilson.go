package scoring

import (
	"math"
	"math/big"
)

// z is the 97.5th percentile of the normal distribution. Gates take these
// digits as an exact fraction, so a verdict is the same on every machine.
const z = 1.959963984540054

var zSquared = square(big.NewRat(z*1e15, 1e15))

// A sample is count successes in trials, of which perCase make one case.
type sample struct{ count, trials, perCase int }

func (s sample) value(ifEmpty float64) float64 {
	if s.trials <= 0 {
		return ifEmpty
	}
	return float64(s.count) / float64(s.trials)
}

func (s sample) cases() float64 { return float64(s.trials) / float64(s.perCase) }

func (s sample) wilson() Interval { return wilson(s.value(0), s.cases(), z) }

func (s sample) complement() sample { return sample{s.trials - s.count, s.trials, s.perCase} }

func wilson(p, n, quantile float64) Interval {
	if n <= 0 {
		return Interval{0, 1}
	}
	shrink := quantile * quantile / n
	centre := (p + shrink/2) / (1 + shrink)
	half := quantile * math.Sqrt(p*(1-p)/n+shrink/(4*n)) / (1 + shrink)
	limits := Interval{centre - half, centre + half}
	if p == 0 {
		limits.Low = 0
	}
	if p == 1 {
		limits.High = 1
	}
	return limits
}

// reaches reports, exactly, whether the sample's proportion or its lower
// Wilson limit is at least t. The limits are the roots of n(p−t)² = z²t(1−t),
// so no square root is needed.
func (s sample) reaches(t *big.Rat, pointEstimate bool) bool {
	if s.trials <= 0 {
		return false
	}
	lead := big.NewRat(int64(s.count), int64(s.trials))
	lead.Sub(lead, t)
	if pointEstimate || lead.Sign() <= 0 {
		return lead.Sign() >= 0 && (pointEstimate || t.Sign() == 0)
	}
	left := product(big.NewRat(int64(s.trials), int64(s.perCase)), square(lead))
	return left.Cmp(product(zSquared, product(t, oneMinus(t)))) >= 0
}

// narrowEnough reports, exactly, whether every Wilson interval over n cases is
// at most width wide. The widest, at one half, spans z ÷ √(n+z²).
func narrowEnough(n int, width *big.Rat) bool {
	total := new(big.Rat).Add(big.NewRat(int64(n), 1), zSquared)
	return zSquared.Cmp(product(square(width), total)) <= 0
}

func product(a, b *big.Rat) *big.Rat { return new(big.Rat).Mul(a, b) }
func square(a *big.Rat) *big.Rat     { return product(a, a) }
func oneMinus(a *big.Rat) *big.Rat   { return new(big.Rat).Sub(big.NewRat(1, 1), a) }
