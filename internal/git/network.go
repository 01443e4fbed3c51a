package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A TransferError is a clone or fetch that git could not make.
type TransferError struct {
	// Advice names the likely cause and what would work. It quotes no path,
	// address or secret, so it may be stored.
	Advice string
	cause  error
}

func (e *TransferError) Error() string { return fmt.Sprintf("%s (%v)", e.Advice, e.cause) }
func (e *TransferError) Unwrap() error { return e.cause }

// transfer runs a git command that talks to url.
func transfer(ctx context.Context, url string, env []string, args ...string) error {
	settings, err := networkSettings(ctx, url)
	if err != nil {
		return advised(ctx, err, "git cannot read your configuration; git config --list shows the fault")
	}
	cmd := command(ctx, slices.Concat(env, settings, []string{"GCM_INTERACTIVE=never"}), args...)
	// Later variables win, so the user's cannot undo ours.
	cmd.Env = append(userEnv("GIT_SSL_", "GIT_PROXY_SSL_", "GIT_HTTP_"), cmd.Env...)
	if _, err := output(cmd); err != nil {
		return advised(ctx, err, advice(strings.ReplaceAll(err.Error(), url, "")))
	}
	return nil
}

func advised(ctx context.Context, err error, advice string) error {
	if _, ran := errors.AsType[*exec.ExitError](err); !ran || ctx.Err() != nil {
		return errors.Join(ctx.Err(), err)
	}
	return &TransferError{advice, err}
}

// userEnv returns the environment, which a credential helper may need any of. It leaves
// out the program that would prompt, and git's own variables but for those with a given prefix.
func userEnv(prefixes ...string) []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		has := func(prefix string) bool { return strings.HasPrefix(variable, prefix) }
		return has("SSH_ASKPASS=") || has("GIT_") && !slices.ContainsFunc(prefixes, has)
	})
}

// asUser runs a git command under the user's configuration, as it applies to url.
func asUser(ctx context.Context, url string, args ...string) (string, error) {
	// Naming the remote brings in the files that are included only for its address.
	cmd := command(ctx, nil, append([]string{"-c", "remote.origin.url=" + url}, args...)...)
	cmd.Env = append(userEnv("GIT_CONFIG_"), "LC_ALL=C", "GIT_DIR="+os.DevNull)
	return output(cmd)
}

// networkSettings returns the http and credential sections of the user's git configuration, and where
// its insteadOf leads url, as variables: a command line would show their secrets to other users.
func networkSettings(ctx context.Context, url string) ([]string, error) {
	listed, err := asUser(ctx, url, "config", "--null", "--list")
	if err != nil {
		return nil, err
	}
	var env []string
	set := func(key, value string) {
		n := len(env) / 2
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", n, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", n, value))
	}
	// A transfer that stalls for a minute fails instead of hanging the run.
	set("http.lowSpeedLimit", "1")
	set("http.lowSpeedTime", "60")
	for setting := range strings.SplitSeq(listed, "\x00") {
		key, value, hasValue := strings.Cut(setting, "\n")
		if !hasValue {
			value = "true"
		}
		// Advisories choose the hosts, so a header for every host could hand a token to a stranger.
		if strings.HasPrefix(key, "credential.") || strings.HasPrefix(key, "http.") && key != "http.extraheader" {
			set(key, value)
		}
	}
	set("credential.interactive", "false")
	protocols := "https"
	if strings.Contains(listed, ".insteadof\n") {
		target, err := asUser(ctx, url, "ls-remote", "--get-url", "--", url)
		if err != nil {
			return nil, err
		}
		if filepath.IsAbs(target) {
			target = "file://" + target
		}
		// The other transports run a program of the user's, or may prompt.
		if scheme, _, _ := strings.Cut(target, "://"); slices.Contains([]string{"https", "http", "git", "file"}, scheme) {
			set("url."+target+".insteadOf", url)
			protocols += ":" + scheme
		}
	}
	return append(env, fmt.Sprint("GIT_CONFIG_COUNT=", len(env)/2), "GIT_ALLOW_PROTOCOL="+protocols), nil
}

const (
	// unknownCommit is how a server refuses an id that it does not have.
	unknownCommit = "not our ref"
	brokeOff      = "the transfer broke off; run the command again, which keeps what has arrived"
)

// advice reads git's complaint, whose words are partly those of curl and its TLS library.
func advice(complaint string) string {
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(complaint, phrase) })
	}
	switch {
	case says("certificate", "CA cert", "trust anchors"):
		return "the server's certificate is not trusted; name its authority's file with git config --global http.sslCAInfo FILE"
	case says("CONNECT", "resolve proxy", "proxy syntax", "proxy scheme"):
		return "the proxy failed or refused; check its address and password in git config http.proxy, or in https_proxy"
	case says("could not read Username", "could not read Password", "unable to get password", "Authentication failed", "error: 401", "error: 403"):
		return "the server wants credentials that git lacks; check the name, and if it is private set git config --global credential.helper, since Assay never prompts"
	case says("not found", "not exported", "does not appear to be a git repository"):
		return "the server has no such repository; check the name"
	case says(unknownCommit):
		return "the server has no such commit"
	case says("unadvertised object", "does not support shallow"):
		return "the server cannot send single commits; clone the repository yourself, and give --mirrors"
	case says("early EOF", "RPC failed", "unexpected disconnect", "hung up", "error: 429", "error: 50", "Empty reply", "Connection reset"):
		return brokeOff
	case says("unable to access", "unable to connect"):
		return "the server or the proxy could not be reached; check the network, and behind a proxy set git config --global http.proxy URL, or https_proxy"
	}
	return "git failed; try git clone on its https address to see why"
}
