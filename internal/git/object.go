package git

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// An ID is the full name of an object, in lower-case hexadecimal.
type ID string

// A Mode says what a tree entry is.
type Mode uint32

// The modes. [Repo.Tree] maps the odd ones that old repositories hold to these.
const (
	ModeFile       Mode = 0o100644
	ModeExecutable Mode = 0o100755
	ModeSymlink    Mode = 0o120000
	ModeTree       Mode = 0o040000
	ModeSubmodule  Mode = 0o160000
)

// IsFile reports whether the entry is a regular file, executable or not.
func (m Mode) IsFile() bool { return m == ModeFile || m == ModeExecutable }

// A TreeEntry is one name in a directory.
type TreeEntry struct {
	// Name is whatever the repository holds. It may be "..", ".git" or not UTF-8,
	// may hold a slash, and may be repeated.
	Name string
	Mode Mode
	ID   ID
}

// A Commit is a parsed commit.
type Commit struct {
	Tree    ID
	Parents []ID
	// Time is the committer's, in UTC. It is the Unix epoch if the commit has none.
	Time    time.Time
	Message string
}

// maxMetadata bounds trees and commits, which are always read into memory.
const maxMetadata = 64 << 20

// Blob returns a file's content.
func (r *Repo) Blob(ctx context.Context, id ID) ([]byte, error) {
	return r.read(ctx, id, "blob", math.MaxInt64, nil)
}

// SmallBlob is like [Repo.Blob], but gives [ErrTooLarge] for more than limit bytes.
func (r *Repo) SmallBlob(ctx context.Context, id ID, limit int64) ([]byte, error) {
	return r.SmallBlobOver(ctx, id, limit, nil)
}

// SmallBlobOver is [Repo.SmallBlob], but writes over a buffer if the content fits in it.
func (r *Repo) SmallBlobOver(ctx context.Context, id ID, limit int64, buffer []byte) ([]byte, error) {
	const largestKept = 64 << 10
	if content, known := r.blobs.get(id); known && len(content) > 0 && int64(len(content)) <= limit {
		return append(buffer[:0], content...), ctx.Err()
	}
	content, err := r.read(ctx, id, "blob", limit, buffer)
	if err == nil && len(content) <= largestKept {
		r.blobs.put(id, bytes.Clone(content))
	}
	if errors.Is(err, ErrMissing) && r.missingAreLarge.Load() {
		r.assumed.Add(1)
		return nil, about("blob", id, ErrTooLarge)
	}
	return content, err
}

// AssumeMissingAreLarge makes [Repo.SmallBlob] take a file that the repository lacks for one above
// the limit, as it is in a copy made without large files. The function reports whether it has since done so.
func (r *Repo) AssumeMissingAreLarge() (assumed func() bool) {
	r.missingAreLarge.Store(true)
	before := r.assumed.Load()
	return func() bool { return r.assumed.Load() > before }
}

// EachBlob is [Repo.SmallBlob] for many files, without a round trip to git for each. It shows visit
// the outcomes in order, until visit returns false. Visit must not read from the repository.
func (r *Repo) EachBlob(ctx context.Context, ids []ID, limit int64, visit func(id ID, content []byte, err error) bool) {
	r.readEach(ctx, ids, "blob", limit, nil, visit)
}

// Tree returns the entries of one directory, in stored order.
func (r *Repo) Tree(ctx context.Context, id ID) ([]TreeEntry, error) {
	return r.entries(ctx, id, func([]byte, Mode) bool { return true })
}

// entries returns those of a directory that are wanted. It checks them all.
func (r *Repo) entries(ctx context.Context, id ID, wanted func(name []byte, mode Mode) bool) ([]TreeEntry, error) {
	data, err := r.metadata(ctx, &r.trees, "tree", id)
	if err != nil {
		return nil, err
	}
	idSize := len(id) / 2
	entries := []TreeEntry{}
	for len(data) > 0 {
		head, rest, _ := bytes.Cut(data, []byte{0})
		octal, name, _ := bytes.Cut(head, []byte{' '})
		mode, err := strconv.ParseUint(string(octal), 8, 32)
		if err != nil || len(name) == 0 || len(rest) < idSize {
			return nil, fmt.Errorf("tree %s: %w", id, ErrCorrupt)
		}
		if data = rest[idSize:]; !wanted(name, canonical(Mode(mode))) {
			continue
		}
		if len(entries) == 1 {
			entries = slices.Grow(entries, 1+len(data)/(idSize+16))
		}
		entries = append(entries, TreeEntry{Name: string(name), Mode: canonical(Mode(mode)), ID: ID(hex.EncodeToString(rest[:idSize]))})
	}
	return entries, nil
}

func canonical(mode Mode) Mode {
	const typeBits, regular, ownerExecutes = 0o170000, 0o100000, 0o100
	switch kind := mode & typeBits; {
	case kind == regular && mode&ownerExecutes != 0:
		return ModeExecutable
	case kind == regular:
		return ModeFile
	case kind == ModeSymlink, kind == ModeTree:
		return kind
	default:
		return ModeSubmodule
	}
}

// Commit returns a commit as it is stored, whatever grafts or replacements say.
func (r *Repo) Commit(ctx context.Context, id ID) (Commit, error) {
	data, err := r.metadata(ctx, &r.commits, "commit", id)
	if err != nil {
		return Commit{}, err
	}
	headers, message, _ := strings.Cut(string(data), "\n\n")
	commit := Commit{Message: message, Time: time.Unix(0, 0).UTC()}
	for line := range strings.SplitSeq(headers, "\n") {
		switch key, value, _ := strings.Cut(line, " "); {
		case key == "tree" && commit.Tree == "":
			commit.Tree = ID(value)
		case key == "parent":
			commit.Parents = append(commit.Parents, ID(value))
		case key == "committer":
			stamp, _, _ := strings.Cut(strings.TrimSpace(value[strings.LastIndexByte(value, '>')+1:]), " ")
			if seconds, err := strconv.ParseInt(stamp, 10, 64); err == nil {
				commit.Time = time.Unix(seconds, 0).UTC()
			}
		}
	}
	if commit.Tree == "" {
		return Commit{}, fmt.Errorf("commit %s: %w", id, ErrCorrupt)
	}
	return commit, nil
}

// Lookup returns the entry at a slash-separated path. Its ID is empty if there is none.
func (r *Repo) Lookup(ctx context.Context, tree ID, path string) (TreeEntry, error) {
	found := TreeEntry{Mode: ModeTree, ID: tree}
	for name := range strings.SplitSeq(path, "/") {
		if found.Mode != ModeTree {
			return TreeEntry{}, nil
		}
		entries, err := r.entries(ctx, found.ID, func(other []byte, _ Mode) bool { return string(other) == name })
		if err != nil {
			return TreeEntry{}, err
		}
		if len(entries) == 0 {
			return TreeEntry{}, nil
		}
		found = entries[len(entries)-1]
	}
	return found, nil
}
