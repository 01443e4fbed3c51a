package synth

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

const author = "Synthetic Author <author@synthetic.invalid>"

// firstCommit is the date of every root commit. One commit a day follows it.
var firstCommit = time.Date(2024, time.January, 8, 12, 0, 0, 0, time.UTC)

type file struct{ path, text string }

type commit struct {
	message string
	files   []file
}

// importCommits writes a linear history to a bare repository and returns its commit ids.
func importCommits(ctx context.Context, gitDir string, commits []commit) ([]string, error) {
	if err := os.MkdirAll(gitDir, 0o777); err != nil {
		return nil, err
	}
	if _, err := git(ctx, gitDir, nil, "init", "--bare", "--quiet", "--template=", "--initial-branch=main", "--object-format=sha1"); err != nil {
		return nil, err
	}
	var stream bytes.Buffer
	for i, c := range commits {
		fmt.Fprintf(&stream, "commit refs/heads/main\nmark :%d\n", i+1)
		fmt.Fprintf(&stream, "committer %s %d +0000\n", author, firstCommit.AddDate(0, 0, i).Unix())
		fmt.Fprintf(&stream, "data %d\n%s\n", len(c.message)+1, c.message)
		for _, f := range c.files {
			fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", f.path, len(f.text), f.text)
		}
		fmt.Fprintf(&stream, "\nget-mark :%d\n", i+1)
	}
	// Without unpackLimit=0, a short history is exploded into one file for each object.
	out, err := git(ctx, gitDir, &stream, "-c", "fastimport.unpackLimit=0", "fast-import", "--quiet", "--force")
	if err != nil {
		return nil, err
	}
	ids := strings.Fields(out)
	if len(ids) != len(commits) {
		return nil, fmt.Errorf("git fast-import named %d of %d commits", len(ids), len(commits))
	}
	return ids, nil
}

// git runs git out of reach of the user's configuration.
func git(ctx context.Context, gitDir string, stdin io.Reader, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") })
	cmd.Env = append(cmd.Env, "GIT_DIR="+gitDir, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = stdin, &stderr
	out, err := cmd.Output()
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if err != nil {
		return "", fmt.Errorf("git %s: %w %s", strings.Join(args, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(out), nil
}
