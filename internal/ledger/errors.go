package ledger

import (
	"errors"
	"fmt"
)

// The refusals that a caller can act on. Their messages never name a held-out case.
var (
	ErrRefused      = errors.New("refused")
	ErrSpent        = errors.New("already spent")
	ErrInsufficient = errors.New("insufficient")
)

// Refuse returns an [ErrRefused] with its reason.
func Refuse(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrRefused, fmt.Sprintf(format, args...))
}
