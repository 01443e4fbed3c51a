package process

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Packages lists the Python distributions, with their versions, that the tool can
// import. A launcher script keeps its bytes when the package behind it is upgraded.
func (t Tool) Packages() []string {
	var prefixes []string
	for _, program := range append([]string{t.Path}, t.Interpreters...) {
		if prefix := prefixOf(program); strings.HasPrefix(filepath.Base(program), "python") {
			prefixes = append(prefixes, prefix, filepath.Join(prefix, "local"))
			if t.UserBase != "" && !exists(filepath.Join(prefix, "pyvenv.cfg")) {
				prefixes = append(prefixes, t.UserBase)
			}
		}
	}
	// Under a long path, pip's launchers reach their interpreter through the shell.
	if prefix := prefixOf(Resolve(t.Path)); len(t.Interpreters) > 0 && isEnvironment(prefix) {
		prefixes = append(prefixes, prefix)
	}
	var found []string
	for _, prefix := range prefixes {
		matches, _ := filepath.Glob(filepath.Join(prefix, "lib", "python*", "*-packages", "*.dist-info"))
		for _, match := range matches {
			found = append(found, Resolve(match))
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func prefixOf(program string) string { return filepath.Dir(filepath.Dir(program)) }

func isEnvironment(prefix string) bool {
	return exists(filepath.Join(prefix, "conda-meta")) || exists(filepath.Join(prefix, "pyvenv.cfg"))
}

func userBase(program string) string {
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	base := filepath.Join(home, ".local")
	if Within(program, filepath.Join(home, "Library", "Python")) { // macOS
		base = prefixOf(program)
	}
	base = cmp.Or(os.Getenv("PYTHONUSERBASE"), base)
	if installed, _ := filepath.Glob(filepath.Join(base, "lib", "python*", "site-packages")); len(installed) == 0 {
		return ""
	}
	return Resolve(base)
}

// unshim replaces pyenv's directory of shims with the versions that it selects in baseDir.
func unshim(ctx context.Context, dir, baseDir string) []string {
	root := filepath.Dir(dir)
	if filepath.Base(dir) != "shims" || !strings.Contains(filepath.Base(root), "pyenv") {
		return []string{dir}
	}
	program := filepath.Join(root, "libexec", "pyenv")
	if !executable(program) {
		program = "pyenv"
	}
	ran, err := Run(ctx, Command{Args: []string{program, "version-name"}, Dir: baseDir, Env: append(os.Environ(), "PYENV_ROOT="+root)})
	if err != nil || ran.Err() != nil {
		return []string{dir}
	}
	var dirs []string
	for version := range strings.SplitSeq(strings.TrimSpace(string(ran.Stdout)), ":") {
		if version != "system" {
			dirs = append(dirs, filepath.Join(root, "versions", version, "bin"))
		}
	}
	return dirs
}
