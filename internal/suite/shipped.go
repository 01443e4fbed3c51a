package suite

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Each released edition is locks/NAME-EDITION.toml.
//
//go:embed locks
var locks embed.FS

type release struct {
	name    string
	edition int
	file    string
}

// releases returns the shipped editions by name, the latest of each first.
func releases() (all []release) {
	files, _ := fs.Glob(locks, "locks/*-*.toml") // The pattern is well formed.
	for _, file := range files {
		stem := strings.TrimSuffix(path.Base(file), ".toml")
		dash := strings.LastIndexByte(stem, '-')
		edition, _ := strconv.Atoi(stem[dash+1:])
		all = append(all, release{stem[:dash], edition, file})
	}
	slices.SortFunc(all, func(a, b release) int { return cmp.Or(cmp.Compare(a.name, b.name), b.edition-a.edition) })
	return all
}

func (r release) title() string { return Lock{Name: r.name, Edition: r.edition}.Title() }

func (r release) read() (Lock, error) {
	text, err := locks.ReadFile(r.file)
	if err != nil {
		return Lock{}, err
	}
	return Parse(r.title(), text)
}

// Shipped returns every released edition, by name, the latest of each first.
func Shipped() (all []Lock, _ error) {
	for _, r := range releases() {
		lock, err := r.read()
		if err != nil {
			return nil, err
		}
		all = append(all, lock)
	}
	return all, nil
}

// Open returns the latest edition of a shipped suite, the one that NAME@EDITION names, or else the lock in a file.
func Open(nameOrFile string) (Lock, error) {
	for _, r := range releases() {
		if strings.EqualFold(nameOrFile, r.name) || strings.EqualFold(nameOrFile, r.title()) {
			return r.read()
		}
	}
	lock, err := Read(nameOrFile)
	if errors.Is(err, fs.ErrNotExist) {
		return lock, fmt.Errorf("%q is neither a shipped suite nor a file; assay suite list names the suites", nameOrFile)
	}
	return lock, err
}
