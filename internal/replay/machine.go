package replay

import (
	"errors"
	"fmt"
	"os"

	"github.com/assaybench/assay/internal/process"
	"github.com/assaybench/assay/internal/replay/workspace"
)

var (
	errSandboxOff    = errors.New("ASSAY_SANDBOX is off")
	errReadsReported = errors.New("ASSAY_READS is set to reported")
)

// CanSandbox returns the reason, if any, why no arm runs in a sandbox here.
func CanSandbox() error {
	if os.Getenv("ASSAY_SANDBOX") == "off" {
		return errSandboxOff
	}
	_, err := process.NewSandbox(process.Access{})
	return err
}

// CanWatch returns the reason, if any, why the files that an arm reads cannot be seen here and now.
func CanWatch() error {
	if os.Getenv("ASSAY_READS") == "reported" {
		return errReadsReported
	}
	var watcher workspace.Watcher
	defer watcher.Close()
	return watcher.Watch(nil)
}

// newSandbox returns a sandbox for one of the arm's programs, or the reason why it has none.
func (in *instrument) newSandbox(hide []string, network bool) (*process.Sandbox, error) {
	if err := in.isolable(); err != nil {
		return nil, err
	}
	if err := CanSandbox(); err != nil {
		return nil, err
	}
	return process.NewSandbox(process.Access{Read: in.visible, Hide: hide, Network: network})
}

// checkMachine refuses an arm that could complete no clean case here, and warns of what the user did not choose.
func (r *rig) checkMachine(job Job) error {
	warn := job.Warn
	if warn == nil {
		warn = func(error) {}
	}
	if err := CanSandbox(); err != nil && r.isolable() == nil && !errors.Is(err, errSandboxOff) {
		warn(fmt.Errorf("%s runs with no sandbox, so it can read all that you can and use the network: %w", r.spec.Name, err))
	}
	err := CanWatch()
	switch r.blind = errors.Is(err, errReadsReported); {
	case r.blind && job.OneShot:
		return errors.New("an admission watches reads wherever it can; unset ASSAY_READS")
	case err == nil || r.fn != nil:
	case !r.listsReads():
		return fmt.Errorf("%w: %s does not list the files that it reads, so they must be watched, but %w", ErrInstrument, r.spec.Name, err)
	case !r.blind:
		warn(fmt.Errorf("a case completes only if %s lists its changed files, since reads cannot be watched: %w", r.spec.Name, err))
	}
	return nil
}
