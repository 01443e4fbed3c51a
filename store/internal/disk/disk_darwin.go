package disk

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

func renameExclusive(_, _ string) error { return errors.ErrUnsupported }

func birth(dir string) (string, bool) {
	var stat unix.Stat_t
	err := unix.Stat(dir, &stat)
	return fmt.Sprintf("%d:%d.%09d", stat.Ino, stat.Btim.Sec, stat.Btim.Nsec), err == nil
}
