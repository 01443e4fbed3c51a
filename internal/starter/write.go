package starter

import (
	"bytes"
	_ "embed" // for the guide
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"testing/fstest"
	"text/template"

	"github.com/pelletier/go-toml/v2"

	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/scoring"
)

//go:embed guide.tmpl
var guideTemplate string

// Write lays the suite out in a directory that is new or empty, with its
// checks, its truth, its vocabulary and a guide. It returns the number of cases.
func Write(dir string) (int, error) {
	if entries, err := os.ReadDir(dir); len(entries) > 0 {
		return 0, fmt.Errorf("%s is not empty; name a new directory", dir)
	} else if err != nil && !errors.Is(err, os.ErrNotExist) {
		return 0, err
	}
	pairs, err := Pairs()
	if err != nil {
		return 0, err
	}
	var guide bytes.Buffer
	err = template.Must(template.New("guide").Funcs(template.FuncMap{"dir": path.Dir, "join": strings.Join, "examples": firstOfEachLanguage}).Parse(guideTemplate)).Execute(&guide, pairs)
	if err != nil {
		return 0, err
	}
	vocabulary, err := toml.Marshal(map[string]map[scoring.Family][]scoring.CWE{"families": Vocabulary().Families})
	if err != nil {
		return 0, err
	}
	files := fstest.MapFS{
		"README.md":       {Data: guide.Bytes()},
		"truth.csv":       {Data: truth(pairs)},
		"vocabulary.toml": {Data: append(vocabulary, "\n[rules]\n# \"your-rule\" = [\"injection\"]\n"...)},
	}
	for _, ecosystem := range lang.Ecosystems() {
		for name, data := range Support(ecosystem) {
			files[name] = &fstest.MapFile{Data: data}
		}
	}
	for _, pair := range pairs {
		files["cases/"+pair.Path(pair.Vulnerable)] = &fstest.MapFile{Data: pair.Vulnerable}
		files["cases/"+pair.Path(pair.Clean)] = &fstest.MapFile{Data: pair.Clean}
		files["checks/"+pair.CheckFile()] = &fstest.MapFile{Data: pair.Check}
	}
	return 2 * len(pairs), os.CopyFS(dir, files)
}

func firstOfEachLanguage(pairs []Pair) (firsts []Pair) {
	for _, pair := range pairs {
		if !slices.ContainsFunc(firsts, func(p Pair) bool { return p.Scope.Ecosystem == pair.Scope.Ecosystem }) {
			firsts = append(firsts, pair)
		}
	}
	return firsts
}

func truth(pairs []Pair) []byte {
	table := []byte("path,family,ecosystem,vulnerable,origin\n")
	for _, pair := range pairs {
		const row = "%s,%s,%s,%t,%q\n"
		table = fmt.Appendf(table, row, pair.Path(pair.Vulnerable), pair.Scope.Family, pair.Scope.Ecosystem, true, Notice)
		table = fmt.Appendf(table, row, pair.Path(pair.Clean), pair.Scope.Family, pair.Scope.Ecosystem, false, Notice)
	}
	return table
}
