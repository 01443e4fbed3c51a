package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
)

// networkSettings are the variables that a clone needs on a network with a proxy or its own authority.
var networkSettings = []string{
	"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY", "no_proxy", "NO_PROXY",
	"SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH",
}

// Clone makes a bare copy of an https repository at dir. It offers no credentials
// and never prompts. The directory appears whole or not at all, and it is no
// error if another process makes it first.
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
	if _, err := output(command(ctx, networkEnv(), "clone", "--bare", "--quiet", "--template=", "--", url, partial)); err != nil {
		return errors.Join(ctx.Err(), err)
	}
	if err := os.Rename(partial, dir); err != nil && !exists(filepath.Join(dir, "HEAD")) {
		return err
	}
	return nil
}

// Fetch brings a clone made by [Clone] up to date with its origin's branches. If commit
// is a full id, it fetches that commit instead, which may be on no branch.
func (r *Repo) Fetch(ctx context.Context, url string, commit ID) error {
	refspec := "+refs/heads/*:refs/heads/*"
	if isHex(string(commit)) {
		refspec = "+" + string(commit) + ":refs/fetched/" + string(commit)
	}
	env := append(networkEnv(), "GIT_DIR="+r.gitDir)
	if _, err := output(command(ctx, env, "fetch", "--quiet", "--no-auto-gc", "--no-recurse-submodules", "--", url, refspec)); err != nil {
		return errors.Join(ctx.Err(), err)
	}
	return nil
}

func networkEnv() []string {
	// A transfer that stalls for a minute fails instead of hanging the run.
	env := []string{"GIT_ALLOW_PROTOCOL=https", "GIT_HTTP_LOW_SPEED_LIMIT=1", "GIT_HTTP_LOW_SPEED_TIME=60"}
	for _, name := range networkSettings {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}
