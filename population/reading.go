package population

import (
	"bytes"
	"context"
	"errors"
	"sync"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// A reading is a version of a file, in memory that the next is read over.
type reading struct {
	path    string
	version git.Version
	// dialect is nil for anything but source of the ecosystem that was wanted.
	dialect *lang.Dialect
	text    []byte
}

var idleReadings = sync.Pool{New: func() any { return new(reading) }}

// readFile returns nil for anything but source of the ecosystem, or of any if it is empty.
func readFile(ctx context.Context, repo *git.Repo, name string, version git.Version, ecosystem scoring.Ecosystem) (*file, error) {
	r := idleReadings.Get().(*reading)
	defer idleReadings.Put(r)
	err := r.read(ctx, repo, name, version, ecosystem)
	return r.file(), err
}

// read wants source of one ecosystem, or of any if it is empty.
func (r *reading) read(ctx context.Context, repo *git.Repo, name string, version git.Version, ecosystem scoring.Ecosystem) error {
	*r = reading{path: name, version: version, text: r.text[:0]}
	wanted := func(dialect *lang.Dialect) bool {
		return dialect != nil && (ecosystem == "" || dialect.Ecosystem == ecosystem)
	}
	if !version.Mode.IsFile() || !lang.MayBeScript(name) && !wanted(lang.OfPath(name)) {
		return nil
	}
	content, err := repo.SmallBlobOver(ctx, version.ID, maxSourceBytes, r.text)
	switch {
	case errors.Is(err, git.ErrTooLarge) && lang.MayBeScript(name):
		return nil
	case errors.Is(err, git.ErrTooLarge):
		return excludef(manifest.TooLarge, "%q is larger than %d MiB", name, maxSourceBytes>>20)
	case err != nil:
		return err
	}
	text, isText := decodeSource(content)
	firstLine, _, _ := bytes.Cut(text, []byte{'\n'})
	if dialect := lang.OfFile(name, string(firstLine)); isText && wanted(dialect) {
		r.dialect, r.text = dialect, text
	}
	return nil
}

// file returns a lasting copy that is not yet parsed, or nil if there is no source.
func (r *reading) file() *file {
	if r.dialect == nil {
		return nil
	}
	return &file{path: r.path, dialect: r.dialect, text: string(r.text)}
}
