package population_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/internal/testing/gittest"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// The standard text of the ISC licence.
const iscLicence = `Copyright (c) 2020 Synthetic Authors

Permission to use, copy, modify, and/or distribute this software for any purpose with or without fee is
hereby granted, provided that the above copyright notice and this permission notice appear in all copies.

THE SOFTWARE IS PROVIDED "AS IS" AND THE AUTHOR DISCLAIMS ALL WARRANTIES WITH REGARD TO THIS SOFTWARE
INCLUDING ALL IMPLIED WARRANTIES OF MERCHANTABILITY AND FITNESS. IN NO EVENT SHALL THE AUTHOR BE LIABLE FOR
ANY SPECIAL, DIRECT, INDIRECT, OR CONSEQUENTIAL DAMAGES OR ANY DAMAGES WHATSOEVER RESULTING FROM LOSS OF USE,
DATA OR PROFITS, WHETHER IN AN ACTION OF CONTRACT, NEGLIGENCE OR OTHER TORTIOUS ACTION, ARISING OUT OF OR IN
CONNECTION WITH THE USE OR PERFORMANCE OF THIS SOFTWARE.
`

const (
	exportedFile = "lib/reader.py"
	exportedFix  = "def read(name):\n    return open(confine(name))\n"
	apacheNotice = `Licensed under the Apache License, Version 2.0 (the "License"); you may not use this file except in
compliance with the License. You may obtain a copy of the License at http://www.apache.org/licenses/LICENSE-2.0
Unless required by applicable law or agreed to in writing, software distributed under the License is distributed on
an "AS IS" BASIS, WITHOUT WARRANTIES OR CONDITIONS OF ANY KIND, either express or implied. See the License for the
specific language governing permissions and limitations under the License.
`
)

// An exportFixture is a repository with one fix, whose tip is always under the ISC licence.
type exportFixture struct {
	builder    population.Builder
	population store.Ref[manifest.Population]
	fix        git.ID
}

func newExportFixture(t *testing.T, s *store.Store, before, during gittest.Files) exportFixture {
	t.Helper()
	mirrors := t.TempDir()
	repo := gittest.NewAt(t, filepath.Join(mirrors, "north", "mill"))
	first, second := gittest.Files{exportedFile: "def read(name):\n    return open(name)\n"}, gittest.Files{exportedFile: exportedFix}
	maps.Copy(first, before)
	maps.Copy(second, during)
	commits := repo.Commits(gittest.Change{Message: "Start", Files: first}, gittest.Change{Message: "Fix", Files: second},
		gittest.Change{Message: "Relicense", Files: gittest.Files{"LICENSE": iscLicence + "\n"}})
	const id = "git.example.invalid/north/mill"
	parent := manifest.Tree{Commit: manifest.GitID(commits[0])}
	edited := manifest.Tree{Commit: parent.Commit, Edits: []manifest.Edit{{
		Path: []byte(exportedFile), Mode: uint32(git.ModeFile), Blob: manifest.GitID(repo.Git("rev-parse", string(commits[1])+":"+exportedFile)),
	}}}
	vulnerable, err1 := store.Put(t.Context(), s, manifest.Case{Repository: id, Ecosystem: scoring.Python, Base: edited, Head: parent})
	fixed, err2 := store.Put(t.Context(), s, manifest.Case{Repository: id, Ecosystem: scoring.Python, Base: parent, Head: edited})
	candidate, err3 := store.Put(t.Context(), s, manifest.Candidate{})
	sourcing, err4 := store.Put(t.Context(), s, manifest.Sourcing{})
	ref, err5 := store.Put(t.Context(), s, manifest.Population{
		Grade: manifest.Draft, Synthetic: true, Sourcing: sourcing, Repositories: []manifest.Repository{{ID: id}},
		Positives: []manifest.Positive{{
			ID: "TEST-7", Advisories: []string{"TEST-7"}, Repository: id, Commit: manifest.GitID(commits[1]),
			Vulnerable: vulnerable, Fixed: fixed, Candidate: candidate,
			Labels: []scoring.Label{{Scope: scoring.Scope{Family: "path-traversal", Ecosystem: scoring.Python}}},
		}},
	})
	if err := errors.Join(err1, err2, err3, err4, err5); err != nil {
		t.Fatal(err)
	}
	return exportFixture{population.Builder{Store: s, Mirrors: population.Mirrors{Dir: mirrors}}, ref, commits[1]}
}

func exportStore(t *testing.T) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), store.Memory(), store.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// export also returns every file that it left in or beside its directory.
func (f exportFixture) export(t *testing.T) (population.Exported, map[string]string, error) {
	t.Helper()
	above, files := t.TempDir(), map[string]string{}
	counts, exportErr := f.builder.Export(t.Context(), f.population, filepath.Join(above, "out"))
	err := fs.WalkDir(os.DirFS(above), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(above, path))
		files[strings.TrimPrefix(path, "out/")] = string(content)
		return err
	})
	if left, _ := os.ReadDir(above); err != nil || exportErr != nil && len(left) > 0 {
		t.Fatalf("a failed export left %v: %v", left, err)
	}
	return counts, files, exportErr
}

func TestExportPublishesPermissiveCasesWithCredit(t *testing.T) {
	header := "# Copyright 2021 A Synthetic Contributor\n# SPDX-License-Identifier: ISC\n"
	f := newExportFixture(t, exportStore(t),
		gittest.Files{"LICENSE.md": iscLicence, "NOTICE": "Thanks to all.", "lib/license.py": "", "other/COPYING": "GPL"},
		gittest.Files{exportedFile: header + exportedFix})
	counts, files, err := f.export(t)
	var index struct{ Cases []struct{ Path string } }
	if err := errors.Join(err, json.Unmarshal([]byte(files["index.json"]), &index)); err != nil || counts.Published != 2 || len(index.Cases) != 2 {
		t.Fatalf("got %+v, %+v, %v", counts, index, err)
	}
	for _, c := range index.Cases {
		sign := "+"
		if strings.Contains(files[c.Path+"/case.json"], `"role": "vulnerable"`) {
			sign = "-"
		}
		for name, wants := range map[string][]string{
			"case.json":    {"TEST-7", "path-traversal", `"licence": "ISC"`},
			"change.patch": {sign + "    return open(confine(name))"},
			"LICENSE.txt":  {iscLicence, "Thanks to all.", "north/mill", string(f.fix), "A Synthetic Contributor"},
		} {
			for _, want := range wants {
				if !strings.Contains(files[c.Path+"/"+name], want) {
					t.Errorf("%s/%s lacks %q", c.Path, name, want)
				}
			}
		}
	}
	if _, again, _ := f.export(t); !cmp.Equal(files, again) {
		t.Error("a second export differs")
	}
}

func TestExportRecognisesALicenceWithItsAppendixFilledIn(t *testing.T) {
	apache, err := os.ReadFile("../LICENSE")
	if err != nil {
		t.Fatal(err)
	}
	filled := strings.Replace(string(apache), "[yyyy] [name of copyright owner]", "2020 Synthetic Authors", 1)
	if counts, _, err := newExportFixture(t, exportStore(t), gittest.Files{"LICENSE": filled}, nil).export(t); err != nil || counts.Published != 2 {
		t.Errorf("got %+v, %v", counts, err)
	}
}

func TestExportShowsAnythingDoubtfulOnlyAsADigest(t *testing.T) {
	type files = gittest.Files
	licensed := func(name, content string) files { return files{"LICENSE": iscLicence, name: content} }
	headed := func(header string) files { return files{exportedFile: header + "\n" + exportedFix} }
	isc := files{"LICENSE": iscLicence}
	for name, c := range map[string]struct {
		before, during files
		reason         string
	}{
		"licensed only later":    {nil, nil, "no-licence"},
		"licensed by the fix":    {nil, isc, "no-licence"},
		"relicensed by the fix":  {isc, files{"LICENSE": "All rights reserved."}, "not-clearly-permissive"},
		"only a link":            {files{"LICENSE": "https://opensource.org/licenses/ISC"}, nil, "not-clearly-permissive"},
		"a clause after":         {files{"LICENSE": iscLicence + "Not for resale."}, nil, "not-clearly-permissive"},
		"a clause before":        {files{"LICENSE": strings.Replace(iscLicence, "\n", "\nFor research use only.\n", 1)}, nil, "not-clearly-permissive"},
		"a clause after no year": {files{"LICENSE": strings.Replace(iscLicence, "(c) 2020", "for research use only", 1)}, nil, "not-clearly-permissive"},
		"a second licence file":  {licensed("COPYING", "GNU General Public License"), nil, "not-clearly-permissive"},
		"a licences directory":   {licensed("LICENSES/terms.txt", "Ask first."), nil, "not-clearly-permissive"},
		"a nearer licence":       {licensed("lib/LICENSE", apacheNotice), nil, "mixed-licences"},
		"package metadata":       {licensed("package.json", `{"license": "UNLICENSED"}`), nil, "mixed-licences"},
		"an SPDX header":         {isc, headed("# SPDX-License-Identifier: ISC AND Sleepycat"), "mixed-licences"},
		"a header before":        {licensed(exportedFile, "# Proprietary\n"), nil, "mixed-licences"},
		"a header in words":      {isc, headed("# Released under our own terms."), "mixed-licences"},
		"a notice further down":  {isc, headed(strings.Repeat("\n", 100) + apacheNotice), "mixed-licences"},
		"a linked licence":       {files{"LICENSE": gittest.Symlink("terms"), "terms": iscLicence}, nil, "unreadable"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newExportFixture(t, exportStore(t), c.before, c.during)
			counts, files, err := f.export(t)
			if diff := cmp.Diff(population.Exported{Withheld: 2, Reasons: map[string]int{c.reason: 2}}, counts); err != nil || diff != "" {
				t.Errorf("%v\n%s", err, diff)
			}
			var index struct{ Cases []map[string]string }
			if err := json.Unmarshal([]byte(files["index.json"]), &index); err != nil || len(files) != 1 || len(index.Cases) != 2 || len(index.Cases[0]) != 1 {
				t.Errorf("want an index of two digests alone, got %q", files)
			}
			if slices.ContainsFunc([]string{"north", "TEST-7", "reader", "traversal", string(f.fix)}, func(s string) bool { return strings.Contains(files["index.json"], s) }) {
				t.Errorf("the index names something: %s", files["index.json"])
			}
		})
	}
}

// mirrorSeal stands in for encryption.
type mirrorSeal struct{}

func (mirrorSeal) Seal(data []byte) ([]byte, error) {
	data = bytes.Clone(data)
	slices.Reverse(data)
	return data, nil
}

func (m mirrorSeal) Unseal(data []byte) ([]byte, error) { return m.Seal(data) }

func TestExportRefusesASealedPopulationEvenWithItsKey(t *testing.T) {
	public := exportStore(t)
	keyed := public.Sealing(mirrorSeal{}, bytes.Repeat([]byte{1}, 32)).Unsealing(mirrorSeal{})
	f := newExportFixture(t, keyed, gittest.Files{"LICENSE": iscLicence}, nil)
	for _, f.builder.Store = range []*store.Store{keyed, public} {
		if _, _, err := f.export(t); !errors.Is(err, store.ErrSealed) {
			t.Errorf("got %v", err)
		}
	}
	if err := keyed.Reveal(t.Context(), f.population.Link()); err != nil {
		t.Fatal(err)
	}
	if counts, _, err := f.export(t); err != nil || counts.Published != 2 {
		t.Errorf("once revealed: got %+v, %v", counts, err)
	}
}

func TestAFailedExportChangesNothing(t *testing.T) {
	f := newExportFixture(t, exportStore(t), gittest.Files{"LICENSE": iscLicence}, nil)
	if _, err := f.builder.Export(t.Context(), f.population, f.builder.Mirrors.Dir); err == nil || !strings.Contains(err.Error(), "not empty") {
		t.Errorf("into a directory in use: got %v", err)
	}
	f.builder.Mirrors.Dir = t.TempDir()
	if _, _, err := f.export(t); err == nil {
		t.Error("a missing repository was passed over")
	}
}
