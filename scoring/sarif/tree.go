package sarif

import (
	"bytes"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/assaybench/assay/internal/input/textfile"
)

// maxSourceBytes bounds a file that is read to turn an offset into a line.
const maxSourceBytes = 16 << 20

// A tree is the directory that was scanned.
type tree struct {
	dir string
	// roots are its absolute spellings with slashes, or none if no root was given.
	roots []string
}

func newTree(dir string) *tree {
	t := &tree{dir: dir}
	if dir == "" {
		return t
	}
	if windows := withSlashes(dir); driveLetter.MatchString(windows) {
		t.roots = append(t.roots, path.Clean(windows))
	}
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	t.roots = append(t.roots, path.Clean(filepath.ToSlash(dir)))
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		t.roots = append(t.roots, path.Clean(filepath.ToSlash(resolved)))
	}
	return t
}

// relative returns a clean path as seen from the root, if it is under it.
func (t *tree) relative(name string) (string, bool) {
	if len(t.roots) == 0 {
		return name, true
	}
	for _, root := range t.roots {
		full := name
		if !isAbsolute(name) {
			full = path.Join(root, name)
		}
		if relative, ok := below(root, full); ok {
			return relative, true
		}
	}
	return "", false
}

// seenFromAbove places "src/a.py" under the root "src", as "tool src" reports
// it, if the root has a.py and no src/a.py.
func (t *tree) seenFromAbove(name string) (string, bool) {
	for cut := range len(name) {
		if name[cut] != '/' || isAbsolute(name) {
			continue
		}
		endsRoot := func(root string) bool { return strings.HasSuffix(root, "/"+name[:cut]) }
		if slices.ContainsFunc(t.roots, endsRoot) && !t.has(name) && t.has(name[cut+1:]) {
			return name[cut+1:], true
		}
	}
	return "", false
}

func below(dir, name string) (string, bool) {
	dir = strings.TrimSuffix(dir, "/") + "/"
	if len(name) <= len(dir) {
		return "", false
	}
	start := name[:len(dir)]
	return name[len(dir):], start == dir || driveLetter.MatchString(dir) && strings.EqualFold(start, dir)
}

func (t *tree) has(name string) bool {
	if t.dir == "" {
		return false
	}
	_, err := os.Lstat(filepath.Join(t.dir, filepath.FromSlash(name)))
	return err == nil
}

// lineOf returns the line a region starts on, or 0 if it is the whole file.
func (t *tree) lineOf(name string, place region) (int, error) {
	if place.StartLine.value > 0 || !place.CharOffset.set && !place.ByteOffset.set {
		return place.StartLine.value, nil
	}
	source, err := t.read(name)
	if err != nil {
		return 0, fmt.Errorf("it gives an offset and no line, and %q cannot be read under the root", name)
	}
	offset := place.ByteOffset.value
	if place.CharOffset.set {
		source, offset = bytes.TrimPrefix(source, []byte("\ufeff")), 0
		for n := 0; n < place.CharOffset.value && offset <= len(source); n++ {
			_, size := utf8.DecodeRune(source[offset:])
			offset += max(size, 1)
		}
	}
	if offset > len(source) {
		return 0, fmt.Errorf("its offset is past the end of %q", name)
	}
	return 1 + bytes.Count(source[:offset], []byte("\n")), nil
}

// read follows no link out of the tree, and opens nothing that could block.
func (t *tree) read(name string) ([]byte, error) {
	root, err := os.OpenRoot(t.dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if info, err := root.Stat(name); err != nil || !info.Mode().IsRegular() {
		return nil, os.ErrInvalid
	}
	file, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return textfile.ReadAll(file, maxSourceBytes)
}
