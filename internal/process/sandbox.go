package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// system lists what nearly every program needs. Of /etc it names only what holds no secret.
var system = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store",
	"/etc/ld.so.cache", "/etc/alternatives", "/etc/passwd", "/etc/group", "/etc/java*", "/etc/python3*",
	"/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf", "/etc/pki/tls/certs", "/etc/pki/ca-trust", "/etc/ca-certificates",
}

var networkFiles = []string{"/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf"}

var isolation = []string{"--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--hostname", "localhost", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"}

// Access lists what a sandbox lets a program use beyond the system's own files.
type Access struct {
	// Read lists absolute paths that are visible and read-only.
	Read []string
	// Hide lists paths that stay out of sight even if they lie under those.
	Hide    []string
	Network bool
}

// A Sandbox is a bubblewrap command line.
type Sandbox struct{ args []string }

// trials remembers, by the path of bwrap, whether it can make a sandbox here.
var trials sync.Map

// NewSandbox returns a sandbox, or the reason why this machine has none.
func NewSandbox(access Access) (*Sandbox, error) {
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, errors.New("bubblewrap (bwrap) is not on PATH; on Linux, install the package bubblewrap")
	}
	trial, _ := trials.LoadOrStore(program, sync.OnceValue(func() error { return try(program) }))
	if err := trial.(func() error)(); err != nil {
		return nil, err
	}
	return &Sandbox{args: arguments(program, access)}, nil
}

func try(program string) error {
	args := append(arguments(program, Access{Read: []string{program}}), "--", program, "--version")
	ran, _ := Run(context.Background(), Command{Args: args, Limits: Limits{Timeout: time.Minute}})
	if err := ran.Err(); err != nil {
		advice := ""
		if restricted, _ := os.ReadFile("/proc/sys/kernel/apparmor_restrict_unprivileged_userns"); strings.HasPrefix(string(restricted), "1") {
			advice = "; AppArmor restricts user namespaces here, so " + program + " needs a profile that allows userns"
		}
		return fmt.Errorf("bubblewrap does not work here (%w): %s%s", err, strings.TrimSpace(string(ran.Stderr)), advice)
	}
	return nil
}

func arguments(program string, access Access) []string {
	args := append([]string{program}, isolation...)
	patterns := system
	if access.Network {
		args = append(args, "--share-net")
		patterns = slices.Concat(system, networkFiles)
	}
	paths := slices.Clone(access.Read)
	for _, path := range access.Read {
		if target := Resolve(path); target != "" {
			paths = append(paths, target) // A link in a visible directory may lead out of it.
		}
	}
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(pattern)
		paths = append(paths, matches...)
	}
	var hidden []string
	for _, path := range access.Hide {
		if target := Resolve(path); path != "" && target != "" {
			hidden = append(hidden, target)
		}
	}
	hidden = outermost(hidden)
	var masks []string
	for _, path := range outermost(paths) {
		target := Resolve(path)
		if target == "" || slices.ContainsFunc(hidden, func(secret string) bool { return Within(target, secret) }) {
			continue
		}
		args = append(args, "--ro-bind", target, path)
		for _, secret := range hidden {
			if Within(secret, target) {
				masks = append(masks, mask(secret, filepath.Join(path, strings.TrimPrefix(secret, target)))...)
			}
		}
	}
	return append(args, masks...)
}

func mask(secret, seenAt string) []string {
	if info, err := os.Stat(secret); err == nil && info.IsDir() {
		return []string{"--tmpfs", seenAt}
	}
	return []string{"--ro-bind", os.DevNull, seenAt}
}

// wrap lets the command write only in the directory that holds its Temp, and those that it lists.
func (s *Sandbox) wrap(c Command) []string {
	own := filepath.Dir(c.Temp)
	// Other workers' directories lie beside it, perhaps under a visible path.
	args := slices.Concat(s.args, []string{"--tmpfs", filepath.Dir(own), "--bind", own, own})
	for _, dir := range c.Read {
		args = append(args, "--ro-bind", dir, dir)
	}
	for _, dir := range c.Write {
		args = append(args, "--bind", dir, dir)
	}
	return slices.Concat(args, []string{"--chdir", c.Dir, "--"}, c.Args)
}

// Resolve returns the absolute path that path leads to, or "" if it leads nowhere.
func Resolve(path string) string {
	path, err := filepath.Abs(path)
	if err != nil {
		return ""
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return ""
	}
	return path
}

// Within reports whether path is dir or lies under it.
func Within(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

// outermost drops the paths that lie under another.
func outermost(paths []string) []string {
	var kept []string
	for _, path := range slices.Sorted(slices.Values(paths)) {
		if !slices.ContainsFunc(kept, func(dir string) bool { return Within(path, dir) }) {
			kept = append(kept, path)
		}
	}
	return kept
}
