package process

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Tool is an installed program.
type Tool struct {
	// Path is absolute. It keeps any symbolic link, on which a virtual environment depends.
	Path string
	// Interpreters are the programs that its "#!" line leads to.
	Interpreters []string
	// SearchPath is the PATH that it runs with.
	SearchPath []string
	// UserBase holds what "pip install --user" has installed, if anything. Python looks for it under HOME.
	UserBase string
}

// Find locates a program on PATH, or by a path that is relative to baseDir.
func Find(ctx context.Context, name, baseDir string) (Tool, error) {
	tool := Tool{SearchPath: searchPath(ctx, baseDir)}
	if strings.Contains(name, "/") {
		tool.Path = name
		if !filepath.IsAbs(name) {
			tool.Path = filepath.Join(baseDir, name)
		}
		if !exists(tool.Path) {
			return Tool{}, fmt.Errorf("the program %s does not exist", tool.Path)
		}
		if !executable(tool.Path) {
			return Tool{}, fmt.Errorf("%s is not executable; run chmod +x on it, or put its interpreter before it", tool.Path)
		}
	} else if tool.Path = tool.look(name); tool.Path == "" {
		if exists(filepath.Join(baseDir, name)) {
			return Tool{}, fmt.Errorf("%s is not on PATH; to run the file here, write ./%s", name, name)
		}
		return Tool{}, fmt.Errorf("%s is not on PATH", name)
	}
	for script := tool.Path; len(tool.Interpreters) < 4; {
		wanted := interpreter(script)
		if wanted == "" {
			break
		}
		if script = tool.look(wanted); script == "" {
			return Tool{}, fmt.Errorf("%s needs the interpreter %q, which is not installed", name, wanted)
		}
		tool.Interpreters = append(tool.Interpreters, script)
	}
	tool.UserBase = userBase(tool.Path)
	return tool, nil
}

func (t Tool) look(name string) string {
	if filepath.IsAbs(name) && executable(name) {
		return name
	}
	for _, dir := range t.SearchPath {
		if path := filepath.Join(dir, name); executable(path) {
			return path
		}
	}
	return ""
}

// searchPath returns PATH with nothing that depends on the working directory, which
// will be a repository: no relative entry, and no pyenv shim, which obeys .python-version.
func searchPath(ctx context.Context, baseDir string) []string {
	var dirs []string
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(baseDir, dir)
		}
		dirs = append(dirs, unshim(ctx, filepath.Clean(dir), baseDir)...)
	}
	return dirs
}

// interpreter returns the program that a script's first line names, or "".
func interpreter(script string) string {
	file, err := os.Open(script)
	if err != nil {
		return ""
	}
	defer file.Close()
	line, _ := bufio.NewReader(io.LimitReader(file, 512)).ReadString('\n')
	line, isScript := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "#!")
	words := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' })
	if !isScript || len(words) == 0 {
		return ""
	}
	if filepath.Base(words[0]) == "env" {
		for _, word := range words[1:] {
			if !strings.HasPrefix(word, "-") && !strings.Contains(word, "=") {
				return word
			}
		}
	}
	return words[0]
}

// Installation returns the paths that a sandbox must show for the tool to work.
func (t Tool) Installation() []string {
	var paths []string
	if t.UserBase != "" {
		paths = append(paths, filepath.Join(t.UserBase, "lib"))
	}
	for _, program := range slices.Concat([]string{t.Path}, t.Interpreters, behindTrampoline(t.Path)) {
		for _, path := range hops(program) {
			paths = append(append(paths, path), installedWith(filepath.Dir(path))...)
		}
	}
	return paths
}

// Neighbours returns the paths that a sandbox must show for the tool to call others on its PATH.
func (t Tool) Neighbours() []string {
	var paths []string
	for _, dir := range t.SearchPath {
		if exists(dir) && !Shared(dir) {
			paths = append(append(paths, dir), installedWith(dir)...)
		}
	}
	return paths
}

// hops returns a path and each one that its symbolic links pass through.
func hops(path string) []string {
	paths := []string{path}
	for range 16 {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(path), target)
		}
		path = target
		paths = append(paths, path)
	}
	if target := Resolve(path); target != "" {
		paths = append(paths, target)
	}
	return paths
}

// installedWith returns what the programs in dir need besides themselves.
func installedWith(dir string) []string {
	if i := strings.Index(dir+"/", "/node_modules/"); i >= 0 {
		return []string{dir[:i] + "/node_modules"}
	}
	prefix := filepath.Dir(dir)
	if filepath.Base(dir) != "bin" {
		return nil
	}
	if !Shared(prefix) && isEnvironment(prefix) {
		return []string{prefix}
	}
	return []string{dir, filepath.Join(prefix, "lib"), filepath.Join(prefix, "lib64"), filepath.Join(prefix, "libexec")}
}

// Shared reports whether dir holds far more than one tool: it is, or holds, the
// home directory or a temporary one.
func Shared(dir string) bool {
	dir = Resolve(dir)
	home, _ := os.UserHomeDir()
	return dir != "" && slices.ContainsFunc([]string{home, "/home", os.TempDir(), "/tmp", "/var/tmp", "/dev/shm", "/etc", "/usr", "/proc"},
		func(wide string) bool { return wide != "" && Within(Resolve(wide), dir) })
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func executable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}
