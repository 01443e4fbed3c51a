package census

import (
	"cmp"
	_ "crypto/sha256" // go-digest uses only the hashes that are linked in
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/input/table"
	"github.com/assaybench/assay/internal/input/textfile"
	"github.com/assaybench/assay/store"
)

// An Exception lets one file, with exactly this content, name a held-out repository (RES-8).
type Exception struct {
	// Path is relative to the guarded directory, with forward slashes.
	Path string `json:"path"`
	// Digest is the SHA-256 of the file, or of a symbolic link's target text.
	Digest digest.Digest `json:"digest"`
}

// Exceptions is the list of files that a reviewer allows.
type Exceptions struct {
	Files []Exception `json:"files,omitempty"`
}

// Kind implements [store.Object].
func (Exceptions) Kind() store.Kind { return store.Kind{Name: "guard-exceptions", Version: 1} }

func (e Exception) check() error {
	switch {
	case strings.ContainsAny(e.Path, "*?["):
		return fmt.Errorf("%q looks like a glob; list each file with its own digest", e.Path)
	case e.Path == "." || strings.HasSuffix(e.Path, "/"):
		return errDirectory(e.Path)
	case !fs.ValidPath(e.Path):
		return fmt.Errorf("%q is not a plain path below the guarded directory; write it as dir/file", e.Path)
	case !strings.HasPrefix(string(e.Digest), "sha256:") || e.Digest.Validate() != nil:
		return fmt.Errorf("%q has no SHA-256 digest; give the 64 digits that sha256sum prints", e.Path)
	}
	return nil
}

func errDirectory(path string) error {
	return fmt.Errorf("%q is a directory; list each file with its own digest", path)
}

var (
	checksumLine     = regexp.MustCompile(`^(?:sha256:)?([0-9a-fA-F]{64})[ \t][ *]?(.+)$`)
	exceptionColumns = []table.Column{
		{Name: "path", Synonyms: []string{"file"}, Required: true},
		{Name: "digest", Synonyms: []string{"sha256", "hash"}, Required: true},
	}
)

// ReadExceptions reads the output of sha256sum, a CSV or TSV table of path and digest, or
// JSON in the shape of [Exceptions]. Globs and directories are refused. The result is sorted.
func ReadExceptions(path string) (Exceptions, error) {
	text, err := textfile.Read(path, table.MaxBytes)
	if err != nil {
		return Exceptions{}, err
	}
	var list Exceptions
	if isJSON(path, text) {
		err = list.addJSON(path, text)
	} else {
		err = list.addTableOrChecksums(path, text)
	}
	if err != nil {
		return Exceptions{}, err
	}
	return Exceptions{Files: sortedSet(list.Files, func(a, b Exception) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Digest, b.Digest))
	})}, nil
}

func (e *Exceptions) add(place, path, sum string) error {
	exception := Exception{
		Path:   strings.ReplaceAll(path, `\`, "/"),
		Digest: digest.NewDigestFromEncoded(digest.SHA256, strings.TrimPrefix(strings.ToLower(sum), "sha256:")),
	}
	if exception.Path != "./" {
		exception.Path = strings.TrimPrefix(exception.Path, "./")
	}
	if err := cmp.Or(textfile.CheckDecoded("the path", path), exception.check()); err != nil {
		return fmt.Errorf("%s: %w", place, err)
	}
	e.Files = append(e.Files, exception)
	return nil
}

func (e *Exceptions) addJSON(path string, text []byte) error {
	values, err := jsonItems(path, text, "files", "exceptions")
	if err != nil {
		return err
	}
	for i, value := range values {
		place := fmt.Sprintf("%s: entry %d", path, i+1)
		var entry struct{ Path, Digest, SHA256 string }
		if json.Unmarshal(value, &entry) != nil {
			return fmt.Errorf(`%s: write it as {"path": "dir/file", "digest": "sha256:…"}`, place)
		}
		if err := e.add(place, entry.Path, cmp.Or(entry.Digest, entry.SHA256)); err != nil {
			return err
		}
	}
	return nil
}

func (e *Exceptions) addTableOrChecksums(path string, text []byte) error {
	rows, err := table.Parse(path, text, exceptionColumns...)
	if errors.Is(err, table.ErrNoHeader) {
		return e.addChecksums(path, text)
	} else if err != nil {
		return err
	}
	for _, row := range rows {
		if err := e.add(row.Place(), row.Get("path"), row.Get("digest")); err != nil {
			return err
		}
	}
	return nil
}

func (e *Exceptions) addChecksums(path string, text []byte) error {
	for i, line := range strings.Split(string(textfile.UnixLines(text)), "\n") {
		if line = table.Trim(line); line == "" || line[0] == '#' {
			continue
		}
		place := fmt.Sprintf("%s:%d", path, i+1)
		match := checksumLine.FindStringSubmatch(line)
		if match == nil {
			return fmt.Errorf("%s: an exception is one file's digest and path, as sha256sum prints them; globs and directories are not allowed", place)
		}
		if err := e.add(place, match[2], match[1]); err != nil {
			return err
		}
	}
	return nil
}
