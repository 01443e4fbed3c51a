package git

import (
	"context"
	"fmt"
	"strings"
)

// TouchingEach is [Repo.Touching] for many files in one walk, which costs as much as several that follow one.
func (r *Repo) TouchingEach(ctx context.Context, tip ID, files []string) (map[string][]ID, error) {
	if !isHex(string(tip)) {
		return nil, fmt.Errorf("commit %q: %w", tip, ErrMissing)
	}
	// Git would otherwise search for the shortest name of each file, and flush after each commit.
	cmd := r.onObjects(ctx, "log", "--first-parent", "-m", "--root", "--raw", "--no-abbrev", "--no-renames", "-z", "--format=%H", string(tip), "--")
	cmd.Env = append(cmd.Env, "GIT_FLUSH=0")
	listing, err := output(cmd)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, fmt.Errorf("history of %s: %w: %w", tip, ErrMissing, err)
	}
	touching := map[string][]ID{}
	for _, file := range files {
		touching[file] = nil
	}
	var commit ID
	isPath := false
	for field := range strings.SplitSeq(listing, "\x00") {
		switch bare := strings.TrimPrefix(field, "\n"); {
		case isPath:
			if commits, wanted := touching[field]; wanted {
				touching[field] = append(commits, commit)
			}
			isPath = false
		case strings.HasPrefix(bare, ":"):
			isPath = true
		default:
			commit = ID(strings.Clone(bare))
		}
	}
	return touching, nil
}
