package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
)

// Clone makes a bare copy of an https repository at dir, with the user's proxy, certificate
// authority and credential helper. It never prompts. The directory appears whole or not at
// all, and it is no error if another process makes it first.
func Clone(ctx context.Context, url, dir string) (err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	partial, err := os.MkdirTemp(filepath.Dir(dir), ".partial-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(partial)) }()
	// Fetch needs references to be files.
	env := []string{"GIT_DEFAULT_REF_FORMAT=files"}
	if err := transfer(ctx, url, env, "clone", "--bare", "--quiet", "--template=", "--", url, partial); err != nil {
		return err
	}
	if err := os.Rename(partial, dir); err != nil && !exists(filepath.Join(dir, "HEAD")) {
		return err
	}
	return nil
}

// Fetch brings a clone made by [Clone] up to date with its origin's branches. If commit
// is a full id, it fetches that commit instead, which may be on no branch.
func (r *Repo) Fetch(ctx context.Context, url string, commit ID) (err error) {
	refspec := "+refs/heads/*:refs/heads/*"
	if isHex(string(commit)) {
		refspec = "+" + string(commit) + ":refs/fetched/" + string(commit)
	}
	// This shadow shares the clone's references too, but still not its hooks or configuration.
	s, err := makeShadow(r.sha256)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.remove()) }()
	err = os.Remove(filepath.Join(s.Name(), "refs"))
	for _, name := range []string{"refs", "packed-refs", "shallow"} {
		err = errors.Join(err, os.Symlink(filepath.Join(r.commonDir, name), filepath.Join(s.Name(), name)))
	}
	if err != nil {
		return err
	}
	return transfer(ctx, url, r.through(s), "fetch", "--quiet", "--no-auto-gc", "--no-recurse-submodules", "--", url, refspec)
}
