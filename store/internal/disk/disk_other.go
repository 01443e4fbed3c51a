//go:build !linux && !darwin

package disk

import "errors"

func renameExclusive(_, _ string) error { return errors.ErrUnsupported }

func birth(string) (string, bool) { return "", false }
