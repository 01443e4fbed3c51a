package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Shallow reports whether the repository was cloned without all of its history.
func (r *Repo) Shallow() bool {
	info, err := os.Stat(filepath.Join(r.commonDir, "shallow"))
	return err == nil && info.Size() > 0
}

// ResolveID returns the commit with a full or abbreviated id, or the one that a
// tag with that id points at. Branch and tag names are never considered.
func (r *Repo) ResolveID(ctx context.Context, id string) (ID, error) {
	if id = strings.ToLower(id); !isHex(id) {
		return "", fmt.Errorf("commit %q: %w", id, ErrMissing)
	}
	return r.peel(ctx, id)
}

// Resolve returns the commit that a person's revision names: an id, HEAD, a
// branch or a tag, with any "~" and "^" steps after it.
func (r *Repo) Resolve(ctx context.Context, revision string) (ID, error) {
	name, steps := revision, ""
	if i := strings.IndexAny(revision, "~^"); i >= 0 {
		name, steps = revision[:i], revision[i:]
	}
	if name == "" || name[0] == '-' || strings.ContainsAny(name, ":{\x00") || strings.Trim(steps, "~^0123456789") != "" {
		return "", fmt.Errorf("commit %q: %w", revision, ErrMissing)
	}
	if lower := strings.ToLower(name); isHex(lower) {
		if id, err := r.peel(ctx, lower+steps); !errors.Is(err, ErrMissing) {
			return id, err
		}
	}
	target, err := output(r.onRefs(ctx, "rev-parse", "--verify", "--quiet", name))
	if err != nil {
		return "", unresolved(ctx, revision, err)
	}
	return r.peel(ctx, target+steps)
}

// onRefs prepares a git command that reads the repository's own references.
func (r *Repo) onRefs(ctx context.Context, args ...string) *exec.Cmd {
	return command(ctx, []string{"GIT_DIR=" + r.gitDir}, args...)
}

func (r *Repo) peel(ctx context.Context, revision string) (ID, error) {
	// Most are the full id of a commit, which needs no process of its own.
	if r.request(ID(revision)) == revision+"\n" {
		if _, err := r.Commit(ctx, ID(revision)); err == nil {
			return ID(revision), nil
		}
	}
	id, err := output(r.onObjects(ctx, "rev-parse", "--verify", revision+"^{commit}"))
	if err != nil {
		return "", unresolved(ctx, revision, err)
	}
	return ID(id), nil
}

func unresolved(ctx context.Context, revision string, err error) error {
	var exit *exec.ExitError
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case !errors.As(err, &exit) || !exit.Exited():
		return err
	case strings.Contains(err.Error(), "is ambiguous"):
		return fmt.Errorf("commit %q: %w", revision, ErrAmbiguous)
	default:
		return fmt.Errorf("commit %q: %w", revision, ErrMissing)
	}
}

// Ancestry returns the parents of a commit and of all its ancestors.
// It gives [ErrMissing] unless the repository holds them all.
func (r *Repo) Ancestry(ctx context.Context, tip ID) (map[ID][]ID, error) {
	parents := map[ID][]ID{}
	err := r.revList(ctx, tip, []string{"--parents"}, nil, func(line string) {
		ids := make([]ID, 0, 2)
		for id := range strings.FieldsSeq(line) {
			ids = append(ids, ID(id))
		}
		parents[ids[0]] = ids[1:]
	})
	return parents, err
}

// Touching returns the commits on the first-parent line from tip that change a path, newest first.
func (r *Repo) Touching(ctx context.Context, tip ID, path string) ([]ID, error) {
	var commits []ID
	err := r.revList(ctx, tip, []string{"--first-parent"}, []string{path}, func(line string) {
		commits = append(commits, ID(line))
	})
	return commits, err
}

func (r *Repo) revList(ctx context.Context, tip ID, flags, paths []string, each func(line string)) error {
	if !isHex(string(tip)) {
		return fmt.Errorf("commit %q: %w", tip, ErrMissing)
	}
	args := append(append([]string{"rev-list"}, flags...), string(tip), "--")
	cmd := r.onObjects(ctx, append(args, paths...)...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	// Git flushes after every line when it writes to a pipe, unless told not to.
	cmd.Env = append(cmd.Env, "GIT_FLUSH=0")
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return failure(cmd, err, "")
	}
	lines := bufio.NewScanner(out)
	lines.Buffer(nil, maxMetadata)
	for lines.Scan() {
		each(lines.Text())
	}
	if lines.Err() != nil {
		_ = cmd.Process.Kill()
	}
	switch err := errors.Join(lines.Err(), cmd.Wait()); {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil:
		return nil
	case cmd.ProcessState.Exited():
		return fmt.Errorf("history of %s: %w: %w", tip, ErrMissing, failure(cmd, err, stderr.String()))
	default:
		return failure(cmd, err, stderr.String())
	}
}
