package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rogpeppe/go-internal/diff"
)

// Diff returns the unified diff from base to head. It holds no object id, mode or time.
func Diff(ctx context.Context, base, head Tree) ([]byte, error) {
	paths := differing(nil, "", base.root, head.root)
	slices.Sort(paths)
	var out bytes.Buffer
	for _, name := range slices.Compact(paths) {
		oldName, before, oldErr := side(ctx, base, "a/", name)
		newName, after, newErr := side(ctx, head, "b/", name)
		if err := errors.Join(oldErr, newErr); err != nil && !errors.Is(err, errLeftOut) {
			return nil, err
		} else if err != nil || bytes.IndexByte(before, 0) >= 0 || bytes.IndexByte(after, 0) >= 0 {
			fmt.Fprintf(&out, "Binary files %s and %s differ\n", oldName, newName)
			continue
		}
		if hunks, ok := insertions(before, after, base.lookup(name)); ok {
			fmt.Fprintf(&out, "diff %[1]s %[2]s\n--- %[1]s\n+++ %[2]s\n%[3]s", oldName, newName, hunks)
		} else {
			out.Write(diff.Diff(oldName, before, newName, after))
		}
	}
	return out.Bytes(), nil
}

// contextLines is how many unchanged lines a hunk shows around a change.
const contextLines = 3

// insertions returns the hunks that put back the lines that were cut to make old. A search for
// the difference could match a cut line with another, and so show a removal where there was none.
// It fails for a file that was not cut, or whose lines do not end in LF.
func insertions(before, after []byte, old *node) ([]byte, bool) {
	if old == nil || len(old.lacks) == 0 {
		return nil, false
	}
	lines := slices.Collect(bytes.Lines(after))
	added, shown := make([]bool, len(lines)), make([]bool, len(lines))
	for _, run := range old.lacks {
		for i := max(run.Start-1-contextLines, 0); i < min(run.End+contextLines, len(lines)); i++ {
			shown[i], added[i] = true, added[i] || run.Start <= i+1 && i < run.End
		}
	}
	var hunks, body, kept []byte
	var oldLines, oldCount, newCount int
	for i, line := range lines {
		mark := byte('+')
		if !added[i] {
			mark, kept, oldLines = ' ', append(kept, line...), oldLines+1
		}
		if !shown[i] {
			continue
		}
		if body, newCount = append(append(body, mark), line...), newCount+1; !added[i] {
			oldCount++
		}
		if !bytes.HasSuffix(line, []byte("\n")) {
			body = append(body, "\n\\ No newline at end of file\n"...)
		}
		if i+1 == len(lines) || !shown[i+1] {
			hunks = fmt.Appendf(hunks, "@@ -%d,%d +%d,%d @@\n%s", oldLines-max(oldCount-1, 0), oldCount, i+2-newCount, newCount, body)
			body, oldCount, newCount = nil, 0, 0
		}
	}
	return hunks, bytes.Equal(kept, before)
}

func side(ctx context.Context, tree Tree, prefix, name string) (string, []byte, error) {
	if _, ok := tree.ID(name); !ok {
		return "/dev/null", nil, nil
	}
	data, err := tree.Read(ctx, name)
	if strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(prefix + name), data, err
	}
	return prefix + name, data, err
}

// differing appends the paths of the files under a or b that the other lacks or holds differently.
func differing(paths []string, at string, a, b *node) []string {
	if a != nil && b != nil && a.id == b.id && a.id != "" {
		return paths
	}
	if a != nil && !a.isDir || b != nil && !b.isDir {
		paths = append(paths, at)
	}
	if a != nil {
		for _, child := range a.children {
			paths = differing(paths, path.Join(at, child.name), child, b.child(child.name))
		}
	}
	if b != nil {
		for _, child := range b.children {
			if a.child(child.name) == nil {
				paths = differing(paths, path.Join(at, child.name), nil, child)
			}
		}
	}
	return paths
}
