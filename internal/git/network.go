package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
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
	cmd := command(ctx, slices.Concat(env, settings, []string{"GIT_ALLOW_PROTOCOL=https", "GCM_INTERACTIVE=never"}), args...)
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

// networkSettings returns the http and credential sections of the user's git
// configuration, as variables: a command line would show their secrets to other users.
func networkSettings(ctx context.Context, url string) ([]string, error) {
	// Naming the remote brings in the files that are included only for its address.
	cmd := command(ctx, nil, "-c", "remote.origin.url="+url, "config", "--null", "--list")
	cmd.Env = append(userEnv("GIT_CONFIG_"), "LC_ALL=C", "GIT_DIR="+os.DevNull)
	listed, err := output(cmd)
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
	return append(env, fmt.Sprint("GIT_CONFIG_COUNT=", len(env)/2)), nil
}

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
	case says("not found"):
		return "the server has no such repository; check the name"
	case says("unable to access"):
		return "the server or the proxy could not be reached; check the network, and behind a proxy set git config --global http.proxy URL, or https_proxy"
	}
	return "git failed; try git clone on its https address to see why"
}
