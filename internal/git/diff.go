package git

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// A Version is what a path holds in one tree. It is zero where the path holds nothing.
type Version struct {
	Mode Mode
	ID   ID
}

// A Change is a file, symlink or submodule that differs between two trees.
type Change struct {
	Path     string
	Old, New Version
}

// These bound a diff, since a few small trees can nest into billions of paths.
const (
	maxDepth    = 256
	maxCompared = 2_000_000
)

// Diff lists what differs between two trees, by path. An empty id is the empty tree.
func (r *Repo) Diff(ctx context.Context, from, to ID) ([]Change, error) {
	d := differ{repo: r}
	if err := d.trees(ctx, "", from, to, 0); err != nil {
		return nil, err
	}
	slices.SortFunc(d.changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return d.changes, nil
}

type differ struct {
	repo     *Repo
	changes  []Change
	compared int
}

func (d *differ) trees(ctx context.Context, prefix string, from, to ID, depth int) error {
	if from == to {
		return nil
	}
	if depth > maxDepth || d.compared > maxCompared {
		return fmt.Errorf("difference between trees: %w", ErrTooLarge)
	}
	var entries [2][]TreeEntry
	for side, id := range []ID{from, to} {
		if id == "" {
			continue
		}
		var err error
		if entries[side], err = d.repo.Tree(ctx, id); err != nil {
			return err
		}
		d.compared += len(entries[side])
	}
	for name, sides := range byName(entries) {
		if sides[0] == sides[1] {
			continue
		}
		oldTree, oldLeaf := sides[0].split()
		newTree, newLeaf := sides[1].split()
		if oldLeaf != newLeaf {
			d.changes = append(d.changes, Change{Path: prefix + name, Old: oldLeaf, New: newLeaf})
		}
		if err := d.trees(ctx, prefix+name+"/", oldTree, newTree, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// byName pairs the entries of two trees, and may leave out those that are equal. Of a repeated name the last counts.
func byName(entries [2][]TreeEntry) map[string][2]Version {
	paired := map[string][2]Version{}
	// Most commits add and remove nothing, and leave most entries alone.
	if slices.EqualFunc(entries[0], entries[1], func(a, b TreeEntry) bool { return a.Name == b.Name }) {
		for i, was := range entries[0] {
			if is := entries[1][i]; is != was {
				paired[is.Name] = [2]Version{{was.Mode, was.ID}, {is.Mode, is.ID}}
			} else {
				delete(paired, is.Name)
			}
		}
		return paired
	}
	for side := range entries {
		for _, entry := range entries[side] {
			sides := paired[entry.Name]
			sides[side] = Version{Mode: entry.Mode, ID: entry.ID}
			paired[entry.Name] = sides
		}
	}
	return paired
}

// split tells a directory from anything else, since one can replace the other.
func (v Version) split() (tree ID, leaf Version) {
	if v.Mode == ModeTree {
		return v.ID, Version{}
	}
	return "", v
}
