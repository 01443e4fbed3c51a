package scoring

import "math"

// Clustered returns a 95% interval for a measure that allows for cases of one
// repository being alike. It is never narrower than the Wilson interval. It
// reports false if the rate shows counts only or rests on one repository.
//
// It is a Wilson interval with two changes that are usual in survey sampling:
// the number of cases is divided by the design effect estimated from the
// repositories, and the quantile is Student's, with one degree of freedom
// fewer than there are repositories.
func (s ScopeScore) Clustered(m Measure) (Interval, bool) {
	var least, most []sample
	for _, c := range s.Clusters {
		rates := Rates{c.Recall, c.FalseAlarms, flaggedShare(c.Recall, c.FalseAlarms), c.PairCorrectness}
		if r := rates.Rate(m); r.Of > 0 {
			least, most = append(least, r.least()), append(most, r.most())
		}
	}
	whole := s.Rate(m)
	if whole.CountsOnly() || len(least) < 2 {
		return Interval{0, 1}, false
	}
	return Interval{clustered(whole.least(), least).Low, clustered(whole.most(), most).High}, true
}

func clustered(whole sample, parts []sample) Interval {
	p, n, m := whole.value(0), whole.cases(), float64(len(parts))
	spread := 0.0
	for _, part := range parts {
		residual := (float64(part.count) - p*float64(part.trials)) / float64(max(whole.trials, 1))
		spread += residual * residual
	}
	// At a rate of 0 or 1 the repositories cannot differ, and show no design effect.
	if p > 0 && p < 1 && spread > 0 {
		n = min(n, p*(1-p)/(spread*m/(m-1)))
	}
	return wilson(p, n, studentQuantile(len(parts)-1))
}

// studentQuantile returns the 97.5th percentile of Student's t distribution, by bisection.
func studentQuantile(freedom int) float64 {
	low, high := z, 13.0
	for range 50 {
		if middle := (low + high) / 2; studentWithin(middle, freedom) < 0.95 {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}

// studentWithin returns the probability that |T| ≤ t (Abramowitz and Stegun, 26.7.3 and 26.7.4).
func studentWithin(t float64, freedom int) float64 {
	angle := math.Atan(t / math.Sqrt(float64(freedom)))
	sin, cos := math.Sincos(angle)
	odd := freedom % 2
	sum, term := 0.0, math.Pow(cos, float64(odd))
	for power := odd; power <= freedom-2; power += 2 {
		sum += term
		term *= cos * cos * float64(power+1) / float64(power+2)
	}
	if odd == 1 {
		return 2 / math.Pi * (angle + sin*sum)
	}
	return sin * sum
}
