package population

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// findFunction finds a function of a file. Stated lines choose among overloads, and without them all count.
func (f *placeFinder) findFunction(ctx context.Context, source *file, stated manifest.StatedPlace) ([]scoring.Site, error) {
	sites, err := f.functions(ctx, source, func(name string) bool { return name == stated.Function })
	if err == nil && len(sites) == 0 {
		sites, err = f.functions(ctx, source, func(name string) bool { return strings.HasSuffix(name, "."+stated.Function) })
	}
	if err != nil || len(sites) < 2 || stated.Line == 0 {
		return sites, err
	}
	lines, found, err := f.carryOver(ctx, source, stated)
	if err != nil || !found {
		return nil, err // The fix added that overload.
	}
	apart := func(s scoring.Site) int { return max(s.StartLine-lines.End, lines.Start-s.EndLine) }
	return []scoring.Site{slices.MinFunc(sites, func(a, b scoring.Site) int { return apart(a) - apart(b) })}, nil
}

func (f *placeFinder) functions(ctx context.Context, source *file, wanted func(name string) bool) ([]scoring.Site, error) {
	units, err := f.unitsOf(ctx, source)
	var sites []scoring.Site
	for _, u := range units {
		if wanted(u.name) && u.name != scoring.Module {
			sites = append(sites, scoring.Site{Path: strings.ToValidUTF8(source.path, "\ufffd"), Function: u.name, StartLine: u.extent.Start, EndLine: u.extent.End})
		}
	}
	return sites, err
}

// findSymbol finds a function in the files of a package, of which several may have it for different systems.
func (f *placeFinder) findSymbol(ctx context.Context, stated manifest.StatedPlace) ([]scoring.Site, error) {
	if err := f.listAll(ctx); err != nil {
		return nil, err
	}
	byDirectory := groupBy(f.all, path.Dir)
	for _, dir := range f.directoriesOf(stated.Package, byDirectory) {
		var sites []scoring.Site
		for _, name := range byDirectory[dir] {
			source, err := f.read(ctx, name)
			if err := unlessTooLarge(err); err != nil {
				return nil, err
			}
			if source == nil || !strings.Contains(source.text, shortName(stated.Function)) {
				continue
			}
			found, err := f.functions(ctx, source, func(name string) bool { return name == stated.Function })
			if err != nil {
				return nil, err
			}
			sites = append(sites, found...)
		}
		if len(sites) > 0 {
			return sites, nil
		}
	}
	return nil, nil
}

// majorVersion is in an import path, and need not be in the tree.
var majorVersion = regexp.MustCompile(`[/.]v\d+$`)

// directoriesOf returns where a package may lie, the likeliest first. An import path starts with the name
// of its module, which is not written in the tree, and the module may itself lie in a directory.
// With no package, they are where the fix is.
func (f *placeFinder) directoriesOf(pkg string, byDirectory map[string][]string) []string {
	var dirs []string
	name := majorVersion.ReplaceAllString(pkg, "")
	for _, rest := range []string{pkg, name} {
		for ; rest != ""; _, rest, _ = strings.Cut(rest, "/") {
			if byDirectory[rest] != nil {
				dirs = append(dirs, rest)
			}
		}
	}
	// The root package may share its name with a directory, such as that of its command.
	isRoot := len(dirs) == 0 || strings.EqualFold(path.Base(name), path.Base(string(f.local.repository.ID)))
	for _, changed := range f.changed {
		if dir := path.Dir(changed); pkg == "" || path.Base(dir) == path.Base(name) {
			dirs = append(dirs, dir)
		}
	}
	if isRoot {
		dirs = append(dirs, ".")
	}
	return dirs
}
