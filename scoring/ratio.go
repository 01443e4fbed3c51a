package scoring

import (
	"fmt"
	"math/big"
	"regexp"
	"strings"
)

// A Ratio is an exact fraction from 0 to 1. The zero value, with no
// denominator, means that none was given.
type Ratio struct {
	Num int64 `json:"num"`
	Den int64 `json:"den"`
}

var ratioSyntax = regexp.MustCompile(`^(\d{0,18}\.?\d{1,18})(?:\s*/\s*(\d{1,18})|\s*(%))?$`)

// ParseRatio reads "0.9", "9/10" or "90%" without rounding, in lowest terms.
func ParseRatio(text string) (Ratio, error) {
	parts := ratioSyntax.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return Ratio{}, fmt.Errorf("%q is not a proportion: write it as 0.9, 9/10 or 90%%", text)
	}
	value, divisor := decimal(parts[1]), big.NewRat(1, 1)
	switch {
	case parts[2] != "":
		divisor = decimal(parts[2])
	case parts[3] != "":
		divisor = big.NewRat(100, 1)
	}
	if divisor.Sign() == 0 || value.Cmp(divisor) > 0 {
		return Ratio{}, fmt.Errorf("%q is not between 0 and 1: write it as 0.9, 9/10 or 90%%", text)
	}
	value.Quo(value, divisor)
	if !value.Denom().IsInt64() {
		return Ratio{}, fmt.Errorf("%q has too many digits", text)
	}
	return Ratio{value.Num().Int64(), value.Denom().Int64()}, nil
}

// decimal reads digits with an optional point, in base ten whatever they start with.
func decimal(text string) *big.Rat {
	whole, fraction, _ := strings.Cut(text, ".")
	num, _ := new(big.Int).SetString(whole+fraction, 10)
	den := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(len(fraction))), nil)
	return new(big.Rat).SetFrac(num, den)
}

// String returns the ratio in a form [ParseRatio] reads: a decimal if that is exact.
func (r Ratio) String() string {
	if r.valid() {
		if digits, exact := r.rat().FloatPrec(); exact && digits <= 18 {
			return r.rat().FloatString(digits)
		}
	}
	return fmt.Sprintf("%d/%d", r.Num, r.Den)
}

// Float returns the nearest float64, for drawing. It is 0 for the zero Ratio.
func (r Ratio) Float() float64 {
	if r.Den == 0 {
		return 0
	}
	return float64(r.Num) / float64(r.Den)
}

func (r Ratio) valid() bool   { return r.Den > 0 && r.Num >= 0 && r.Num <= r.Den }
func (r Ratio) rat() *big.Rat { return big.NewRat(r.Num, r.Den) }
