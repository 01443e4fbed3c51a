// Package custody does what a custodian does: it seals a population, holds its
// repositories, freezes it and releases it. Package ledger has the rules that each step must pass.
package custody

import (
	"github.com/assaybench/assay/internal/ledger"
)

// A Custodian works on one store. It is safe for concurrent use.
type Custodian struct{ *ledger.Ledger }
