package scoringtest

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"

	"github.com/assaybench/assay/internal/process"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/scoring/sarif"
)

// A Detector scans the files under dir. Its findings' paths may be absolute or
// start from dir. If it could not scan them all, it must return an error.
type Detector func(ctx context.Context, dir string) ([]scoring.Finding, error)

// Command returns a detector that runs a program in the fixtures' directory and
// reads SARIF from its standard output. Give files of your own by absolute path.
//
// The program may exit with status 1 if it reports findings. Any other failure
// is an error, and so is a log which says that work was left undone.
func Command(program string, args ...string) Detector {
	return func(ctx context.Context, dir string) ([]scoring.Finding, error) {
		path, err := exec.LookPath(program)
		if err != nil {
			return nil, err
		}
		if path, err = filepath.Abs(path); err != nil {
			return nil, err
		}
		ran, err := process.Run(ctx, process.Command{Args: append([]string{path}, args...), Dir: dir})
		if err != nil {
			return nil, err
		}
		log, err := sarif.Read(ran.Stdout, dir)
		foundSome := ran.Status == 1 && err == nil && len(log.Findings) > 0
		switch {
		case err == nil && !log.Complete:
			return nil, fmt.Errorf("%s left work undone: %v", program, log.Problems)
		case ran.Err() != nil && !foundSome:
			return nil, fmt.Errorf("%s: %w\n%s", program, ran.Err(), ran.Stderr)
		case err != nil:
			return nil, fmt.Errorf("the output of %s: %w\n%s", program, err, ran.Stderr)
		case log.Unparsed > 0:
			return nil, fmt.Errorf("%d results of %s are malformed or name no fixture", log.Unparsed, program)
		}
		return log.Findings, nil
	}
}
