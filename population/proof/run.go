package proof

import (
	"context"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/assaybench/assay/internal/process"
	"github.com/assaybench/assay/manifest"
)

const defaultTimeout = time.Minute

// run runs a command in the checkout, with its Env added to the usual environment.
// The error is for a command that could not start, or a cancelled ctx.
func (s scratch) run(ctx context.Context, c process.Command) (manifest.Ending, error) {
	c.Dir, c.Temp, c.Env = s.checkout(), s.temp(), append(s.environment(), c.Env...)
	switch ran, err := process.Run(ctx, c); {
	case err != nil:
		return "", err
	case ran.Ending == process.NotStarted:
		return "", &fs.PathError{Op: "starting", Path: c.Args[0], Err: ran.Err()}
	case ran.Ending == process.TimedOut:
		return manifest.OutOfTime, nil
	case ran.Ending != process.Exited:
		return manifest.Killed, nil
	case ran.Status != 0:
		return manifest.ExitedNonZero, nil
	}
	return manifest.ExitedZero, nil
}

// environment is the caller's, less what points at the caller's own store and
// repository. Caches are turned off, since writing one would count as a write.
func (s scratch) environment() []string {
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "ASSAY_") || strings.HasPrefix(variable, "GIT_")
	})
	return append(inherited, "PWD="+s.checkout(), "GIT_CEILING_DIRECTORIES="+s.watched(),
		"GIT_OPTIONAL_LOCKS=0", "PYTHONDONTWRITEBYTECODE=1")
}

func expand(args []string, placeholders *strings.Replacer) []string {
	expanded := make([]string, len(args))
	for i, arg := range args {
		expanded[i] = placeholders.Replace(arg)
	}
	return expanded
}
