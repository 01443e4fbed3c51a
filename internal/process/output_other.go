//go:build !unix

package process

import (
	"errors"
	"os"
)

// OpenOutput refuses, since here it could be led through a link.
func OpenOutput(string) (*os.File, error) { return nil, errors.ErrUnsupported }
