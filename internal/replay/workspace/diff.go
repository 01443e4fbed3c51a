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
		out.Write(diff.Diff(oldName, before, newName, after))
	}
	return out.Bytes(), nil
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
