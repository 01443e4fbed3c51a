// Package git reads repositories that nobody vouches for.
//
// Git is pointed at a repository's objects from an empty repository of our own.
// So no configuration, attribute, hook, graft, replacement or promisor remote,
// whether the user's or the repository's, can change what is read, run a program
// or reach the network. Cloning and fetching take only the user's settings for
// https, for credentials and for addresses.
//
// Objects come from "git cat-file --batch", and each is checked against its id.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Errors that callers act on.
var (
	// ErrMissing means that the repository lacks an object or a revision.
	ErrMissing = errors.New("not in the repository")
	// ErrAmbiguous means that an abbreviated id matches several commits.
	ErrAmbiguous = errors.New("matches several commits")
	// ErrNotRepository means that a directory holds no git repository.
	ErrNotRepository = errors.New("not a git repository")
	// ErrNotInstalled means that there is no git program to run.
	ErrNotInstalled = errors.New("git is not on PATH; install it")
	// ErrTooLarge means that an object is larger than the caller's limit.
	ErrTooLarge = errors.New("too large")
	// ErrCorrupt means that an object is malformed or does not match its id.
	ErrCorrupt = errors.New("corrupt object")
)

// A Repo is an open repository. It is safe for concurrent use.
type Repo struct {
	gitDir    string
	commonDir string
	shadow    *shadow
	giveBack  func() error
	sha256    bool
	readers   *readerPool

	commits, trees, blobs objectCache
	hasLongFiles          atomic.Bool

	missingAreLarge atomic.Bool
	assumed         atomic.Int64
}

// Open opens the repository at dir, bare or not. It never looks in dir's parents.
func Open(ctx context.Context, dir string) (*Repo, error) {
	gitDir, err := Dir(dir)
	if err != nil {
		return nil, err
	}
	r := &Repo{gitDir: gitDir, commonDir: commonDir(gitDir), readers: newReaderPool()}
	format, err := objectFormat(ctx, filepath.Join(r.commonDir, "config"))
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return nil, fmt.Errorf("%s: %w: %w", dir, ErrNotRepository, err)
	} else if err != nil {
		return nil, errors.Join(ctx.Err(), err)
	}
	r.sha256 = format == "sha256"
	if r.shadow, r.giveBack, err = borrowShadow(r.sha256); err != nil {
		return nil, fmt.Errorf("opening %s: %w", dir, err)
	}
	return r, nil
}

// formats holds what git made of each configuration, since a run opens each repository several times.
var formats sync.Map

func objectFormat(ctx context.Context, config string) (string, error) {
	text, small := readSmall(config)
	key := [2]string{os.Getenv("PATH"), text}
	if format, known := formats.Load(key); known && small {
		return format.(string), ctx.Err()
	}
	format, err := output(command(ctx, nil, "config", "--file", config, "--no-includes", "--default", "sha1", "--get", "extensions.objectformat"))
	if err == nil && small {
		formats.Store(key, format)
	}
	return format, err
}

func readSmall(file string) (text string, ok bool) {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<13 {
		return "", false
	}
	data, err := os.ReadFile(file)
	return string(data), err == nil
}

// Close ends the repository's git processes.
func (r *Repo) Close() error {
	r.readers.close()
	return r.giveBack()
}

// Dir returns the absolute git directory of the repository at dir.
func Dir(dir string) (string, error) {
	abs, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	dotGit := filepath.Join(abs, ".git")
	for _, candidate := range []string{dotGit, pointer(dotGit, "gitdir: "), abs} {
		if candidate != "" && exists(filepath.Join(candidate, "HEAD")) && exists(filepath.Join(commonDir(candidate), "objects")) {
			return candidate, nil
		}
	}
	return "", fmt.Errorf("%s: %w", dir, ErrNotRepository)
}

// commonDir returns the directory that a linked work tree shares with the main one.
func commonDir(gitDir string) string {
	if common := pointer(filepath.Join(gitDir, "commondir"), ""); common != "" {
		return common
	}
	return gitDir
}

// pointer reads a small file that names a directory. It returns "" if there is none.
func pointer(file, prefix string) string {
	text, read := readSmall(file)
	target, ok := strings.CutPrefix(strings.TrimSpace(text), prefix)
	if !read || !ok {
		return ""
	}
	if filepath.IsAbs(target) {
		return target
	}
	return filepath.Join(filepath.Dir(file), target)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// onObjects prepares a git command that sees the repository's objects and nothing else of it.
func (r *Repo) onObjects(ctx context.Context, args ...string) *exec.Cmd {
	return command(ctx, r.through(r.shadow), args...)
}

// through returns the variables that give a shadow the repository's objects.
func (r *Repo) through(s *shadow) []string {
	return []string{"GIT_DIR=" + s.Name(), "GIT_OBJECT_DIRECTORY=" + filepath.Join(r.commonDir, "objects")}
}

// command prepares a git command that inherits no git setting and may use no transport.
func command(ctx context.Context, env []string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	// The root keeps git from discovering a repository around the caller's directory.
	cmd.Dir = string(filepath.Separator)
	// Git's own children can keep its output open after it is killed.
	cmd.WaitDelay = 5 * time.Second
	cmd.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "LC_ALL=C",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_ATTR_NOSYSTEM=1",
		"GIT_NO_REPLACE_OBJECTS=1", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=",
		"GIT_TERMINAL_PROMPT=0", "GIT_LITERAL_PATHSPECS=1",
	}, env...)
	return cmd
}

// output runs a command and returns what it printed, or an error that quotes its complaint.
func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", failure(cmd, err, stderr.String())
	}
	return strings.TrimSpace(string(out)), nil
}

func failure(cmd *exec.Cmd, err error, stderr string) error {
	if errors.Is(err, exec.ErrNotFound) {
		return ErrNotInstalled
	}
	verb := cmd.Args[1]
	if verb == "-c" {
		verb = cmd.Args[3]
	}
	return fmt.Errorf("git %s: %w: %s", verb, err, strings.TrimSpace(stderr))
}
