// Package nesting holds the limit on the depth of syntax, which a parser enforces and sourcing reports.
package nesting

import "errors"

// Limit is far beyond what compilers accept. Each term of a chain such as x+x+x is a level, and each level costs memory.
const Limit = 10_000

// ErrTooDeep means that source passes the limit.
var ErrTooDeep = errors.New("the syntax is nested too deeply")
