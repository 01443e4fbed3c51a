package proof

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/assaybench/assay/manifest"
)

const defaultTimeout = time.Minute

type command struct {
	argv           []string
	env            []string
	timeout        time.Duration
	stdout, stderr io.Writer
}

// run runs a command in the checkout, and then ends whatever it left running.
// The error is for a command that could not start, or a cancelled ctx.
func (s scratch) run(ctx context.Context, c command) (manifest.Ending, error) {
	limited, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	cmd := exec.CommandContext(limited, c.argv[0], c.argv[1:]...)
	cmd.Dir = s.checkout()
	cmd.Env = append(s.environment(), c.env...)
	cmd.Stdout, cmd.Stderr = c.stdout, c.stderr
	cmd.WaitDelay = 500 * time.Millisecond
	ownProcessGroup(cmd)
	if err := cmd.Start(); err != nil {
		return "", fmt.Errorf("starting %q: %w", c.argv[0], err)
	}
	err := cmd.Wait()
	endProcessGroup(cmd)
	switch state := cmd.ProcessState; {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case state == nil:
		return "", err
	case state.Success():
		return manifest.ExitedZero, nil
	case limited.Err() != nil:
		return manifest.OutOfTime, nil
	case state.Exited():
		return manifest.ExitedNonZero, nil
	default:
		return manifest.Killed, nil
	}
}

// environment is the caller's, less what points at the caller's own store and
// repository. Caches are turned off, since writing one would count as a write.
func (s scratch) environment() []string {
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "ASSAY_") || strings.HasPrefix(variable, "GIT_")
	})
	return append(inherited, "PWD="+s.checkout(), "TMPDIR="+s.temp(), "GIT_CEILING_DIRECTORIES="+s.watched(),
		"GIT_OPTIONAL_LOCKS=0", "PYTHONDONTWRITEBYTECODE=1")
}

func expand(args []string, placeholders *strings.Replacer) []string {
	expanded := make([]string, len(args))
	for i, arg := range args {
		expanded[i] = placeholders.Replace(arg)
	}
	return expanded
}
