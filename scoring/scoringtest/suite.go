package scoringtest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/input/textfile"
	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/internal/starter"
	"github.com/assaybench/assay/scoring"
)

// A Suite is a set of labelled fixtures. If it could not be read, using it fails.
type Suite struct {
	files        map[string][]byte
	labels       []label
	remarks      []remark
	doubts       []doubt
	vocabulary   scoring.Vocabulary
	labelledOnly bool
	// notice says what kind of evidence the suite is, where that is known.
	notice string
	err    error
}

// Dir returns the fixtures in a directory and below it.
func Dir(path string) Suite {
	suite := FS(os.DirFS(path))
	if suite.err != nil {
		suite.err = fmt.Errorf("fixtures in %s: %w", path, suite.err)
	}
	return suite
}

// FS returns the fixtures in a file system. Files with no label are shown to the detector too.
func FS(fsys fs.FS) Suite {
	suite := Suite{files: map[string][]byte{}, vocabulary: scoring.DefaultVocabulary()}
	suite.err = fs.WalkDir(fsys, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || isFixedCopy(fsys, path) {
			return err
		}
		content, err := fs.ReadFile(fsys, path)
		if err != nil {
			return err
		}
		return suite.add(path, content)
	})
	return suite
}

func (s *Suite) add(path string, content []byte) error {
	text, isText := sourceText(content)
	if !isText {
		s.files[path] = content
		return nil
	}
	f, err := parseFixture(path, string(text))
	s.files[path] = []byte(f.text)
	s.labels = append(s.labels, f.labels...)
	s.remarks = append(s.remarks, f.remarks...)
	s.doubts = append(s.doubts, f.doubts...)
	return err
}

// sourceText converts only what would hide a label, and leaves other bytes as they are.
func sourceText(content []byte) (text []byte, ok bool) {
	content, err := textfile.Convert(content)
	if err != nil {
		return nil, false
	}
	if !bytes.Contains(content, []byte("\n")) {
		content = textfile.UnixLines(content)
	}
	return content, true
}

// Starter returns one ecosystem's part of the starter suite: three vulnerable
// programs and their clean twins in each area. The cases are synthetic and
// model-labelled, and say nothing about how a detector does on real code.
//
// The areas are "authorization", "injection", "state-machine", "race",
// "secrets-and-supply-chain" and "ai-agent"; naming none gives all six. Each is
// a family. A finding of it anywhere in a file flags that file.
func Starter(ecosystem scoring.Ecosystem, areas ...scoring.Family) Suite {
	suite := Suite{files: map[string][]byte{}, vocabulary: starter.Vocabulary(), notice: starter.Notice}
	for _, area := range areas {
		if _, ok := suite.vocabulary.Families[area]; !ok {
			return Suite{err: fmt.Errorf("the starter suite has no area %q; it has %v", area, familyNames(suite.vocabulary))}
		}
	}
	pairs, err := starter.Pairs()
	for _, pair := range pairs {
		if pair.Scope.Ecosystem == ecosystem && (len(areas) == 0 || slices.Contains(areas, pair.Scope.Family)) {
			suite.addTwin(pair, pair.Vulnerable, true)
			suite.addTwin(pair, pair.Clean, false)
		}
	}
	if err == nil && len(suite.files) == 0 {
		err = fmt.Errorf("the starter suite has no ecosystem %q; choose %s", ecosystem, lang.Choices())
	}
	for path, data := range starter.Support(ecosystem) {
		if name, among := strings.CutPrefix(path, "cases/"); among {
			suite.files[name] = data
		}
	}
	suite.err = err
	return suite
}

func (s *Suite) addTwin(pair starter.Pair, twin []byte, vulnerable bool) {
	path := pair.Path(twin)
	s.files[path] = twin
	s.labels = append(s.labels, label{
		meaning: meaning{vulnerable: vulnerable, family: true},
		place:   place{path: path},
		name:    string(pair.Scope.Family),
	})
}

// With returns the suite with more families and rules in its vocabulary, such
// as those of a detector that reports no CWEs. An entry replaces one of the same name.
func (s Suite) With(more scoring.Vocabulary) Suite {
	v := &s.vocabulary
	v.Families, v.Rules = merged(v.Families, more.Families), merged(v.Rules, more.Rules)
	v.Consequences, v.Together = merged(v.Consequences, more.Consequences), merged(v.Together, more.Together)
	v.MaxFamilies = cmp.Or(more.MaxFamilies, v.MaxFamilies)
	for _, rule := range slices.Sorted(maps.Keys(more.Rules)) {
		for _, family := range more.Rules[rule] {
			if s.err == nil && !s.isFamily(string(family)) {
				s.err = fmt.Errorf("the rule %q names the unknown family %q; pick from %v", rule, family, familyNames(*v))
			}
		}
	}
	return s
}

func merged[K comparable, V any](old, more map[K]V) map[K]V {
	both := map[K]V{}
	maps.Copy(both, old)
	maps.Copy(both, more)
	return both
}

// LabelledOnly returns the suite with only its labelled lines judged. Use it for real
// files, where nobody has said whether a finding on another line is right or wrong.
func (s Suite) LabelledOnly() Suite {
	s.labelledOnly = true
	return s
}

func (s Suite) isFamily(name string) bool {
	_, ok := s.vocabulary.Families[scoring.Family(name)]
	return ok
}

func familyNames(v scoring.Vocabulary) []scoring.Family { return slices.Sorted(maps.Keys(v.Families)) }

// validated refuses a suite that would let a fault pass unseen. It drops what only looked like a label.
func (s Suite) validated() (Suite, error) {
	if s.err != nil {
		return s, s.err
	}
	names := map[string]bool{}
	for family := range s.vocabulary.Families {
		names[string(family)] = true
	}
	for _, l := range s.labels {
		names[l.name] = names[l.name] || l.vulnerable
	}
	maps.DeleteFunc(names, func(_ string, known bool) bool { return !known })
	familiar := func(name string) bool { return names[name] }
	s.labels = slices.DeleteFunc(slices.Clone(s.labels), func(l label) bool { return l.meaning == keywords["ok"] && isProse(l.name, names) })

	var faults []error
	for _, r := range s.remarks {
		if keyword, ok := r.misspelling(familiar); ok {
			faults = append(faults, fmt.Errorf("%s: %q is not a label; did you mean %q?", r.place, r.word, keyword+":"))
		}
	}
	for _, d := range s.doubts {
		if !isProse(d.text, names) {
			faults = append(faults, fmt.Errorf("%s: %w", d.place, malformed(d.path, "ok", d.opener)))
		}
	}
	faults = append(faults, s.labelFaults(familiar)...)
	if len(faults) == 0 && !slices.ContainsFunc(s.labels, func(l label) bool { return l.vulnerable && !l.excused }) {
		return s, fmt.Errorf(`no "want:" or "ruleid:" label in %d files, so a detector that reports nothing would pass`, len(s.files))
	}
	return s, errors.Join(faults...)
}

func (s Suite) labelFaults(familiar func(name string) bool) []error {
	type subject struct {
		place
		name string
	}
	var faults []error
	labelled := map[subject]meaning{}
	for _, l := range s.labels {
		earlier, repeated := labelled[subject{l.place, l.name}]
		switch {
		case l.family && !s.isFamily(l.name):
			faults = append(faults, fmt.Errorf(`%s: %q is not a family; use "ruleid:" for a rule, add it with Suite.With, or pick from %v`, l.place, l.name, familyNames(s.vocabulary)))
		case !familiar(l.name):
			faults = append(faults, fmt.Errorf(`%s: %q is not a family, and no "ruleid:" label names it; check its spelling`, l.place, l.name))
		case repeated && earlier.vulnerable != l.vulnerable && earlier.excused == l.excused:
			faults = append(faults, fmt.Errorf("%s: this line has two labels for %q that disagree; keep one", l.place, l.name))
		}
		labelled[subject{l.place, l.name}] = l.meaning
	}
	return faults
}

func (s Suite) write(dir string) error {
	for name, content := range s.files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}
