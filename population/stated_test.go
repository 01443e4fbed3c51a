package population_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/manifest"
)

func TestAStatedPlaceIsFoundInTheParentAndShapesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.policy.NoOrdinary = true
	repo := w.repository("shop")
	const (
		sinks = "class Disk:\n    def load(self, path):\n        return open(path).read()\n\n" +
			"    def load(self, path, mode):\n        log(path)\n        return open(path).read()\n"
		script = "function run(command) {\n  return exec(\n    'sh ' + command);\n}\n"
	)
	older := repo.Commit("Add", files{"lib/disk/sinks.py": "gone = 1\n" + sinks, "packages/cli/src/run.js": script, "a/util.py": "a()\n", "b/util.py": "b()\n"})
	repo.Commit("Shift", files{"lib/disk/sinks.py": "import io\nimport re\n" + sinks})
	fix := repo.Commit("Fix", files{"app.py": confined})
	plain := w.draft(traversal("A", "shop", fix)).Positives[0]

	type place = manifest.StatedPlace
	for name, tc := range map[string]struct {
		stated place
		want   string
	}{
		"a line":                            {place{Path: "app.py", Line: 5}, "app.py read 5-5"},
		"lines outside any function":        {place{Path: `.\app.py`, Line: 1, EndLine: 2}, "app.py <module> 1-2"},
		"a line past the end":               {place{Path: "app.py", Line: 99}, ""},
		"a file that is not there":          {place{Path: "gone.py", Line: 1}, ""},
		"a path within a package":           {place{Path: "src/run.js", Line: 2}, "packages/cli/src/run.js run 2-2"},
		"a path that may mean two files":    {place{Path: "util.py", Line: 1}, ""},
		"a line of an older revision":       {place{Path: "lib/disk/sinks.py", Line: 4, Commit: string(older)}, "lib/disk/sinks.py Disk.load 5-5"},
		"a line that was since removed":     {place{Path: "lib/disk/sinks.py", Line: 1, Commit: string(older)}, ""},
		"a line of an unknown revision":     {place{Path: "app.py", Line: 5, Commit: "0123456789abcdef"}, ""},
		"text, spaced another way":          {place{Path: "src/run.js", Line: 40, Text: "exec('sh '+command)"}, "packages/cli/src/run.js run 2-3"},
		"the nearer of two copies":          {place{Path: "sinks.py", Line: 8, Text: "return open(path).read()"}, "lib/disk/sinks.py Disk.load 9-9"},
		"text that is gone":                 {place{Path: "app.py", Line: 5, Text: "return fetch(path)"}, ""},
		"short text away from its line":     {place{Path: "app.py", Line: 2, Text: "return 1"}, ""},
		"text of a file that a build makes": {place{Path: "dist/app.py", Line: 70, Text: "path = join(name)"}, "app.py read 4-4"},
		"every overload of a method":        {place{Path: "sinks.py", Function: "load"}, "lib/disk/sinks.py Disk.load 4-5, lib/disk/sinks.py Disk.load 7-9"},
		"one overload":                      {place{Path: "sinks.py", Function: "Disk.load", Line: 7, EndLine: 9}, "lib/disk/sinks.py Disk.load 7-9"},
		"a function that the fix adds":      {place{Path: "app.py", Function: "confine"}, ""},
		"a symbol of the root package":      {place{Package: "forge.invalid/acme/shop/v2", Function: "size"}, "app.py size 7-8"},
		"a symbol of another package":       {place{Package: "forge.invalid/acme/shop/packages/cli/src", Function: "run"}, "packages/cli/src/run.js run 1-4"},
		"a symbol that its package lacks":   {place{Package: "forge.invalid/acme/shop/lib/disk", Function: "size"}, ""},
	} {
		advisory := traversal("A", "shop", fix)
		advisory.Stated = []place{tc.stated, tc.stated}
		positive := w.draft(advisory).Positives[0]
		var got []string
		for _, site := range positive.Stated {
			got = append(got, fmt.Sprintf("%s %s %d-%d", site.Path, site.Function, site.StartLine, site.EndLine))
		}
		if strings.Join(got, ", ") != tc.want || !cmp.Equal(positive.Stated, stored(w, positive.Candidate).Stated) {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
		if positive.Vulnerable != plain.Vulnerable || positive.Fixed != plain.Fixed || !cmp.Equal(positive.Labels, plain.Labels) {
			t.Errorf("%s: it changed the pair or its labels", name)
		}
	}
}
