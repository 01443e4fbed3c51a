package replay

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/assaybench/assay/manifest"
)

// A failure is why work did not complete. The zero value is no failure.
type failure struct {
	state  manifest.State
	reason string
	cause  cause
}

// A cause says what might mend a failure. The zero cause lies in the surroundings:
// it may pass by itself, or need something that the sandbox hides.
type cause int

const (
	// inSource is code that the tool cannot analyse, or a tree that cannot be written.
	inSource cause = iota + 1
	// inFormat is output of another kind than the arm declares.
	inFormat
	// inWatching is a machine on which reads cannot be seen.
	inWatching
)

func (f failure) failed() bool { return f.state != "" }

func broken(format string, args ...any) failure {
	return failure{state: manifest.InstrumentFailure, reason: fmt.Sprintf(format, args...)}
}

func (f failure) because(c cause) failure {
	f.cause = c
	return f
}

// shortage matches a reason that depends on how busy the machine was, or tells of output that broke off.
var shortage = regexp.MustCompile(`(?i)time[ds]?[- ]?out|memory|cut short|unexpected (EOF|end) ?(of JSON|$)`)

// repeats guesses whether another attempt would fail in the same way. That can be said only
// of a program that has nothing to go by but the case, and what a prepare step fetched for it.
func (a *Arm) repeats(f failure) bool {
	selfContained := a.fn == nil && a.spec.Model == nil && !a.spec.Network && len(a.spec.Env) == 0
	return selfContained && !a.rules1 && (f.cause == inSource || f.cause == inFormat) && !shortage.MatchString(f.reason)
}

// advice returns what to try when an arm fails before any case.
func (in *instrument) advice(f failure, sandboxed bool) string {
	switch {
	case in.fn != nil || f.cause == inSource || f.cause == inWatching:
		return ""
	case f.state == manifest.ModelFailure:
		if unset := slices.DeleteFunc(slices.Clone(in.spec.Env), func(name string) bool { return os.Getenv(name) != "" }); len(unset) > 0 {
			return "\nAn arm has no login of yours, only the variables that its arm file lists under env. Not set: " + strings.Join(unset, ", ") + "."
		}
		return ""
	case f.cause == inFormat && in.reader.Read != nil:
		return "\nThe reader " + in.spec.Reader + " needs the output that its preset's arguments ask for."
	case f.cause == inFormat:
		return "\nAn arm file says what its program writes: format = \"sarif\" (the default), \"lines\" for path:line: text, or \"json\" with a [json] table (docs/arms.md)."
	case !sandboxed:
		return "\nAn arm gets only the environment variables that its arm file lists under env."
	}
	return "\nThe arm ran in a sandbox, where it can write only in its workspace and $TMPDIR, and sees only its own tool." +
		"\nIf it needs more, declare files, mounts, env or network = true in an arm file (docs/arms.md), or set ASSAY_SANDBOX=off."
}
