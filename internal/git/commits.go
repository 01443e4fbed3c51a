package git

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// commitsAtOnce bounds what an interruption can lose. Each request sends its trees anew, so fewer would cost more.
	commitsAtOnce = 200
	// withoutLargeFiles leaves out those of 4 MiB and more, if the server can.
	withoutLargeFiles = "--filter=blob:limit=4m"
	fetchAttempts     = 3
)

// FetchCommits makes the bare repository at dir hold some commits and their parents, with no other history, and
// returns those that the server does not have. It asks only for what dir lacks, and for a large file only if it is needed.
// Each download is added whole or not at all, so it may be interrupted, and processes may share dir.
func FetchCommits(ctx context.Context, url, dir string, commits []ID, needed func(path string) bool) (gone []ID, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if commits, err = lacking(ctx, dir, commits); err != nil {
		return nil, err
	}
	for queue := slices.Collect(slices.Chunk(commits, commitsAtOnce)); len(queue) > 0; queue = queue[1:] {
		some := queue[0]
		switch err := persist(ctx, func() error { return download(ctx, url, dir, some, needed) }); {
		case err == nil:
		case !strings.Contains(err.Error(), unknownCommit):
			return gone, err
		case len(some) == 1:
			gone = append(gone, some[0])
		default: // The server refuses the whole request for the sake of one commit.
			queue = append(queue, some[:len(some)/2], some[len(some)/2:])
		}
	}
	return gone, nil
}

// lacking returns the commits that dir does not hold together with their first parents.
func lacking(ctx context.Context, dir string, commits []ID) ([]ID, error) {
	if i := slices.IndexFunc(commits, func(id ID) bool { return !isHex(string(id)) }); i >= 0 {
		return nil, fmt.Errorf("%q is not the id of a commit", commits[i])
	}
	repo, err := Open(ctx, dir)
	if errors.Is(err, ErrNotRepository) {
		return commits, nil
	} else if err != nil {
		return nil, err
	}
	defer repo.Close()
	return slices.DeleteFunc(slices.Clone(commits), func(id ID) bool {
		commit, err := repo.Commit(ctx, id)
		if err == nil && len(commit.Parents) > 0 {
			_, err = repo.Commit(ctx, commit.Parents[0])
		}
		return err == nil
	}), ctx.Err()
}

// persist tries a transfer again if it broke off.
func persist(ctx context.Context, transfer func() error) error {
	for attempt := 1; ; attempt++ {
		err := transfer()
		if failed, ok := errors.AsType[*TransferError](err); !ok || failed.Advice != brokeOff || attempt == fetchAttempts {
			return err
		}
		select {
		case <-time.After(time.Duration(attempt) * time.Second):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// download fetches commits into an empty repository beside dir, and then moves its packs to dir.
func download(ctx context.Context, url, dir string, commits []ID, needed func(path string) bool) (err error) {
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	s, err := makeShadowIn(filepath.Dir(dir), len(commits[0]) == 2*sha256.Size)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.remove()) }()
	if err := os.MkdirAll(filepath.Join(s.Name(), "objects", "pack"), 0o700); err != nil {
		return err
	}
	fetch := func(ids []ID, flags ...string) error {
		args := slices.Concat([]string{"fetch", "--quiet", "--keep", "--no-tags", "--no-auto-gc", "--no-recurse-submodules"}, flags, []string{"--", url})
		for _, id := range ids {
			args = append(args, string(id))
		}
		return transfer(ctx, url, []string{"GIT_DIR=" + s.Name()}, args...)
	}
	if err := fetch(commits, "--depth=2", withoutLargeFiles); err != nil {
		return err
	}
	large, err := leftOut(ctx, s.Name(), commits, needed)
	if err != nil {
		return err
	}
	if len(large) > 0 {
		// A server that is itself without large files cannot send them. Only the cases that need one then fail.
		err := fetch(large, "--filter=blob:none")
		if failed, ok := errors.AsType[*TransferError](err); err != nil && (!ok || failed.Advice == brokeOff) {
			return err
		}
	}
	return movePacks(s.Name(), dir)
}

// leftOut returns the needed files that a fresh download lacks.
func leftOut(ctx context.Context, dir string, commits []ID, needed func(path string) bool) (files []ID, _ error) {
	args := []string{"rev-list", "--objects", "--quiet", "--missing=print"}
	for _, id := range commits {
		args = append(args, string(id))
	}
	missing, err := output(command(ctx, []string{"GIT_DIR=" + dir}, args...))
	if err != nil || missing == "" {
		return nil, err
	}
	repo, err := Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer repo.Close()
	var last ID
	note := func(id ID) (Commit, error) {
		commit, err := repo.Commit(ctx, id)
		if err != nil {
			return commit, err
		}
		changes, err := repo.Diff(ctx, last, commit.Tree)
		last = commit.Tree
		for _, change := range changes {
			if change.New.Mode.IsFile() && strings.Contains(missing, string(change.New.ID)) && needed(change.Path) {
				files = append(files, change.New.ID)
			}
		}
		return commit, err
	}
	for _, id := range commits {
		commit, err := note(id)
		if err == nil && len(commit.Parents) > 0 {
			_, err = note(commit.Parents[0])
		}
		if err != nil {
			return nil, err
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(files))), nil
}

// movePacks makes dir a repository with from's objects. Git sees a pack once it has an index,
// so those come last, and that of the commits last of all.
func movePacks(from, dir string) error {
	packs := filepath.Join("objects", "pack")
	entries, err := os.ReadDir(filepath.Join(from, packs))
	if err != nil {
		return err
	}
	names := []string{"config", "HEAD"}
	var indexes []string
	made := map[string]time.Time{}
	for _, entry := range entries {
		name := filepath.Join(packs, entry.Name())
		switch info, err := entry.Info(); {
		case err != nil:
			return err
		case filepath.Ext(name) == ".pack":
			names = append(names, name)
		case filepath.Ext(name) == ".idx":
			indexes, made[name] = append(indexes, name), info.ModTime()
		}
	}
	slices.SortFunc(indexes, func(a, b string) int { return made[b].Compare(made[a]) })
	if err := errors.Join(os.MkdirAll(filepath.Join(dir, packs), 0o700), os.MkdirAll(filepath.Join(dir, "refs"), 0o700)); err != nil {
		return err
	}
	for _, name := range append(names, indexes...) {
		if err := os.Rename(filepath.Join(from, name), filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}
