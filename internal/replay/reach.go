package replay

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/process"
)

// ownFiles returns the paths that the user wrote in the command.
func (in *instrument) ownFiles() []string {
	var paths []string
	if strings.Contains(in.spec.Command[0], "/") && !filepath.IsAbs(in.spec.Command[0]) || len(in.tool.Interpreters) > 0 {
		paths = append(paths, in.tool.Path)
	}
	for _, arg := range slices.Concat(in.args, in.versionArgs, in.prepareArgs) {
		if arg.path != "" {
			paths = append(paths, arg.path)
		}
	}
	return paths
}

// OwnPaths returns the files and directories that the arm's user named as part of it. It leaves out its mounts.
func (a *Arm) OwnPaths() []string {
	paths := slices.Clone(a.rulePaths)
	if a.fn == nil && strings.Contains(a.spec.Command[0], "/") {
		paths = append(paths, a.abs(a.spec.Command[0]))
	}
	for _, path := range a.spec.Files {
		paths = append(paths, a.abs(path))
	}
	if a.spec.Canary != nil && a.spec.Canary.Fixture != "" {
		paths = append(paths, a.abs(a.spec.Canary.Fixture))
	}
	if step := a.spec.Prepare; step != nil && strings.Contains(step.Command[0], "/") {
		paths = append(paths, a.abs(step.Command[0]))
	}
	for _, arg := range slices.Concat(a.args, a.prepareArgs) {
		if arg.path != "" {
			paths = append(paths, arg.path)
		}
	}
	return paths
}

// siblings returns the modules that an ad hoc command's scripts may import.
func (in *instrument) siblings() []string {
	var found []string
	for _, path := range in.ownFiles() {
		dir, extension := filepath.Dir(path), filepath.Ext(path)
		if !in.adHoc || process.Shared(dir) || !slices.Contains([]string{".py", ".js", ".mjs", ".cjs", ".rb"}, extension) {
			continue
		}
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if entry.Type().IsRegular() && filepath.Ext(entry.Name()) == extension {
				found = append(found, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return sorted(found)
}

// nodePackage returns the manifest, and so the version, of the npm package that holds a program.
func nodePackage(program string) []string {
	for dir := filepath.Dir(process.Resolve(program)); strings.Contains(dir, "/node_modules/"); dir = filepath.Dir(dir) {
		if path := filepath.Join(dir, "package.json"); process.Resolve(path) != "" {
			return []string{path}
		}
	}
	return nil
}

// reach returns what the sandbox must show.
func (in *instrument) reach(files []string) []string {
	paths := slices.Concat(in.tool.Installation(), in.setup.Mounts, files, in.ownFiles())
	for _, path := range in.spec.Mounts {
		paths = append(paths, in.abs(path))
	}
	if in.reader.Inspect == nil {
		paths = append(paths, in.tool.Neighbours()...)
	}
	for _, path := range in.ownFiles() {
		if dir := filepath.Dir(path); in.adHoc && !process.Shared(dir) {
			paths = append(paths, dir)
		}
	}
	return paths
}
