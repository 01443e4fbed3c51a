package suite

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/pelletier/go-toml/v2"

	"github.com/assaybench/assay/internal/input/textfile"
	"github.com/assaybench/assay/internal/input/tomlfile"
	"github.com/assaybench/assay/manifest"
)

const (
	format   = 1
	maxBytes = 64 << 20
	heading  = "# An Assay suite. Run it with: assay try --suite FILE --arm ARM\n" +
		"# It is a draft: no reviewer has signed its labels, and it can never be held out.\n" +
		"# Only its name, its edition and the credit to its sources may be edited.\n"
)

type file struct {
	Format int            `toml:"format"`
	Grade  manifest.Grade `toml:"grade"`
	// Checksum shows an edit even to a run that derives too few of the cases to reach the population's digest.
	Checksum string `toml:"checksum"`
	Lock
}

// Marshal returns the text of a lock's file. It refuses a lock that [Parse] would.
func (l Lock) Marshal() ([]byte, error) {
	if err := l.validate(); err != nil {
		return nil, err
	}
	checksum, err := l.checksum()
	if err != nil {
		return nil, err
	}
	text, err := toml.Marshal(file{format, manifest.Draft, checksum, l})
	return append([]byte(heading), text...), err
}

func (l Lock) checksum() (string, error) {
	l.Name, l.Edition, l.Sources = "", 0, nil
	// The sum is of the values, since a later release of the TOML library may lay them out otherwise.
	text, err := toml.Marshal(l)
	if err != nil {
		return "", err
	}
	var values map[string]any
	if err := toml.Unmarshal(text, &values); err != nil {
		return "", err
	}
	text, err = json.Marshal(values)
	return fmt.Sprintf("%.16x", sha256.Sum256(text)), err
}

// Read reads a lock from a file of at most 64 MiB.
func Read(path string) (Lock, error) {
	text, err := textfile.Read(path, maxBytes)
	if err != nil {
		return Lock{}, err
	}
	return Parse(path, text)
}

// Parse reads the text of a lock. Errors call it by name.
func Parse(name string, text []byte) (Lock, error) {
	text = textfile.UnixLines(text)
	f, err := tomlfile.Decode[file](name, text)
	switch {
	case f.Format > format:
		return Lock{}, fmt.Errorf("%s has suite format %d, and this release reads %d; upgrade Assay", name, f.Format, format)
	case f.Format != format && (err == nil || !bytes.Contains(text, []byte("checksum"))):
		return Lock{}, fmt.Errorf("%s is not a suite file; assay suite save writes one, and a table of fixes goes after --advisories", name)
	case err != nil:
		return Lock{}, err
	case f.Grade != manifest.Draft:
		return Lock{}, fmt.Errorf("%s: the grade of a suite is always %q, since its cases are public", name, manifest.Draft)
	}
	if err := f.validate(); err != nil {
		return Lock{}, fmt.Errorf("%s: %w; restore the file, or write it again with assay suite save", name, err)
	}
	if checksum, err := f.checksum(); err != nil || checksum != f.Checksum {
		return Lock{}, fmt.Errorf("%s does not match its checksum, so it was edited or cut short; restore the file, or write it again with assay suite save", name)
	}
	return f.Lock, nil
}
