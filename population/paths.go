package population

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/internal/lang"
)

// A class says what part a file plays in its project.
type class int

const (
	// product is the project's own work. Only it can hold a site.
	product class = iota
	// withheld files are tests, docs and changelogs. A case leaves out changes to them.
	withheld
	// derived files are vendored, generated or minified.
	derived
)

// A directoryRule classifies everything below a directory by the directory's name.
type directoryRule struct {
	name  *regexp.Regexp
	class class
	// unlessCode is set for names that real packages also have, such as "build".
	unlessCode bool
}

func whole(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)$`) }

var directoryRules = []directoryRule{
	{whole(`tests|__tests?__|__mocks__|__snapshots__|__fixtures__|test[-_]?(data|suite|cases|fixtures)|unit_?tests?|.+[-_]tests|e2e|cypress`), withheld, false},
	{whole(`test|testing|specs?|fixtures|tests?[-_].+|docs?|documentation`), withheld, true},
	{whole(`node_modules|bower_components|jspm_packages|site-packages|_?vendor(ed)?|_?(third|3rd)[-_]?party|_?extern|externals|\.yarn|\.venv`), derived, false},
	{whole(`__generated__|_?generated|\.next|\.nuxt`), derived, false},
	{whole(`dist|build|_build|min|coverage`), derived, true},
}

var (
	docFile = whole(`.*\.(md|markdown|mdown|rst|adoc|asciidoc|rdoc)|changelog.*\.(html|json|ya?ml)|` +
		`(readme|change[-_]?log|changes|history|news|releases?|release[-_]?notes|whatsnew|security|authors|contributors|credits|thanks)([-_.].*\.txt|\.txt)?`)
	changelogDirectory = regexp.MustCompile(`^(news|changes)/[^/]*$|(^|/)(changelogs?|changelog\.d|changes\.d|news\.d|newsfragments|\.changeset|release[-_]?notes)/`)
)

// A classifier classifies the paths of one push. It reads both trees, so that a
// path has one class whichever way the push is replayed.
type classifier struct {
	repo     *git.Repo
	trees    []git.ID
	listings map[string][]string
}

func (c *classifier) classify(ctx context.Context, file string) (class, error) {
	lower := strings.ToLower(file)
	base := path.Base(lower)
	dialect := lang.OfPath(file)
	isSource := dialect != nil
	switch {
	case lang.IsTest(file):
		return withheld, nil
	case !isSource && changelogDirectory.MatchString(lower):
		return withheld, nil
	case !isSource && docFile.MatchString(base) && path.Base(path.Dir(lower)) != "bin":
		return withheld, nil
	}
	// The names of packages say nothing, so the language's own patterns see the path without them.
	found, telling := product, path.Base(file)
	for dir := path.Dir(file); dir != "." && dir != "/"; dir = path.Dir(dir) {
		if isSource && dialect.NamesPackage(dir) {
			continue
		}
		class, err := c.classifyDirectory(ctx, dir)
		if err != nil || class == withheld {
			return class, err
		}
		found, telling = max(found, class), path.Base(dir)+"/"+telling
	}
	if isSource && dialect.Derived.MatchString(telling) {
		return derived, nil
	}
	return found, nil
}

func (c *classifier) classifyDirectory(ctx context.Context, dir string) (class, error) {
	name := strings.ToLower(path.Base(dir))
	for _, rule := range directoryRules {
		if !rule.name.MatchString(name) {
			continue
		}
		if rule.unlessCode {
			if isCode, err := c.holdsCode(ctx, dir); err != nil || isCode {
				return product, err
			}
		}
		return rule.class, nil
	}
	return product, nil
}

// holdsCode reports whether a directory with a doubtful name is part of the product:
// a package, or a directory under the sources, that is not a suite of tests.
func (c *classifier) holdsCode(ctx context.Context, dir string) (bool, error) {
	names, err := c.list(ctx, dir)
	if err != nil || namesTests(dir) && mostlyTests(dir, names) {
		return false, err
	}
	name, above := strings.ToLower(path.Base(dir)), path.Dir(dir)
	if above == "." {
		// A project can be called "build" or "coverage", but tests and docs at the top are just that.
		return isPackage(names) && !namesTests(dir) && !strings.HasPrefix(name, "doc"), nil
	}
	if isPackage(names) {
		siblings, err := c.list(ctx, above)
		if err != nil || isPackage(siblings) {
			return err == nil, err
		}
	}
	underSources := slices.ContainsFunc(strings.Split(above, "/"), func(name string) bool { return name == "src" || name == "lib" })
	return underSources && !slices.Contains([]string{"test", "fixtures", "dist", "min"}, name), nil
}

func isPackage(names []string) bool { return slices.ContainsFunc(names, lang.IsPackageFile) }

func mostlyTests(dir string, names []string) bool {
	tests, others := 0, 0
	for _, name := range names {
		if lang.IsTest(path.Join(dir, name)) {
			tests++
		} else if !lang.IsPackageFile(name) && lang.OfPath(name) != nil {
			others++
		}
	}
	return tests > 0 && tests >= others
}

func namesTests(dir string) bool {
	name := strings.ToLower(path.Base(dir))
	return strings.HasPrefix(name, "test") || strings.HasPrefix(name, "spec") || name == "fixtures"
}

// list returns the names in a directory of either tree, in lower case.
func (c *classifier) list(ctx context.Context, dir string) ([]string, error) {
	if names, ok := c.listings[dir]; ok {
		return names, nil
	}
	var names []string
	for _, tree := range c.trees {
		entries, err := c.entries(ctx, tree, dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			names = append(names, strings.ToLower(entry.Name))
		}
	}
	c.listings[dir] = names
	return names, nil
}

// entries returns what a tree has in a directory, or at its top for "".
func (c *classifier) entries(ctx context.Context, tree git.ID, dir string) ([]git.TreeEntry, error) {
	if dir != "" {
		found, err := c.repo.Lookup(ctx, tree, dir)
		if err != nil || found.Mode != git.ModeTree {
			return nil, err
		}
		tree = found.ID
	}
	return c.repo.Tree(ctx, tree)
}
