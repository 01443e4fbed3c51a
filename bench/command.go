package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// previousRelease is the commit that relative targets are set against.
const previousRelease = "0f87b06"

var (
	currentFlag  = flag.String("assay", "", "measure this build of the command, and not one made from this tree")
	previousFlag = flag.String("previous", "", "a build of "+previousRelease+", or none to do without; by default one is made from git's history")
)

// builds makes each build of the command once.
type builds struct{ dir, current, previous string }

func (b *builds) ofThisTree(ctx context.Context) (_ string, err error) {
	switch {
	case *currentFlag != "":
		return filepath.Abs(*currentFlag)
	case b.current == "":
		b.current, err = build(ctx, "..", filepath.Join(b.dir, "assay"))
	}
	return b.current, err
}

func (b *builds) ofPreviousRelease(ctx context.Context) (_ string, err error) {
	switch {
	case *previousFlag == "none":
		return "", errors.New("--previous is none")
	case *previousFlag != "":
		return filepath.Abs(*previousFlag)
	case b.previous != "":
		return b.previous, nil
	}
	source, err := os.MkdirTemp(b.dir, previousRelease)
	if err != nil {
		return "", err
	}
	if _, err := runGit(ctx, "..", "", "archive", "--output", source+".tar", previousRelease); err != nil {
		return "", fmt.Errorf("give a build of %s as --previous: %w", previousRelease, err)
	}
	if output, err := exec.CommandContext(ctx, "tar", "-xf", source+".tar", "-C", source).CombinedOutput(); err != nil {
		return "", fmt.Errorf("tar: %w: %s", err, output)
	}
	b.previous, err = build(ctx, source, filepath.Join(b.dir, "assay-"+previousRelease))
	return b.previous, err
}

func build(ctx context.Context, source, program string) (string, error) {
	if output, err := exec.CommandContext(ctx, "go", "-C", source, "build", "-o", program, "./cmd/assay").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the command: %w: %s", err, output)
	}
	return program, nil
}

// A session is one build of the command, with one store.
type session struct {
	program, store string
	env            []string
}

// An answer is what the command printed, and what it took. Its processor time includes that of git.
type answer struct {
	timing
	Result string
	OK     bool
	Cases  struct{ Positives, Ordinary int }
}

// cases counts both cases of each fix, and the pushes.
func (a answer) cases() int { return 2*a.Cases.Positives + a.Cases.Ordinary }

func (s session) call(ctx context.Context, args ...string) (a answer, _ error) {
	cmd := exec.CommandContext(ctx, s.program, append([]string{"--json", "--store", s.store}, args...)...)
	var stderr bytes.Buffer
	cmd.Env, cmd.Stderr = append(os.Environ(), s.env...), &stderr
	start := time.Now()
	output, err := cmd.Output()
	if err != nil {
		return a, fmt.Errorf("%s %s: %w: %s", filepath.Base(s.program), args[0], err, &stderr)
	}
	a.timing = timing{time.Since(start), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}
	return a, json.Unmarshal(output, &a)
}

// try runs a draft, and fails unless it has all its positives: a run that does less would look quick.
func (s session) try(ctx context.Context, d draft, args ...string) (answer, error) {
	a, err := s.call(ctx, append([]string{"try", "--mirrors", d.mirrors, "--advisories", d.table, "--arm", d.arm}, args...)...)
	if err == nil && a.Cases.Positives != d.positives {
		err = fmt.Errorf("%s kept %d of %d fixes", filepath.Base(s.program), a.Cases.Positives, d.positives)
	}
	return a, err
}

func (s session) verify(ctx context.Context, args ...string) (answer, error) {
	a, err := s.call(ctx, append([]string{"verify"}, args...)...)
	if err == nil && !a.OK {
		err = errors.New("the store does not verify")
	}
	return a, err
}
