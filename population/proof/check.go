package proof

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/internal/input/textfile"
	"github.com/assaybench/assay/internal/process"
	"github.com/assaybench/assay/manifest"
)

const maxFileBytes = 16 << 20

// A Check is a command that tries to bring about a defect's effect.
//
// It runs in the root of a checkout. ASSAY_MARKER holds a random word, and so
// does the file outside the checkout that ASSAY_MARKER_FILE names. The effect
// is seen if the word reaches standard output or the file that ASSAY_EFFECT
// names. The check must exit with status 0 whether or not the attempt worked,
// so that a check that is broken cannot be taken for a defect that is fixed.
type Check struct {
	// Command is an argument list; no shell reads it. In it, "{check}" stands
	// for the directory that holds copies of Files.
	Command []string
	// Files are the check's own. The proof's digest covers them and Command.
	Files []string
	// Timeout limits each run. The default is one minute.
	Timeout time.Duration
	// Output receives what the check prints, if it is set. Nothing else keeps that.
	Output io.Writer
}

// A loadedCheck has read its files, so that every run gets the bytes that were hashed.
type loadedCheck struct {
	Check
	files map[string][]byte
}

func (c Check) load() (loadedCheck, error) {
	if len(c.Command) == 0 {
		return loadedCheck{}, errors.New("the check has no command")
	}
	if c.Timeout < 0 {
		return loadedCheck{}, errors.New("the check's timeout is negative")
	}
	loaded := loadedCheck{Check: c, files: map[string][]byte{}}
	for _, path := range c.Files {
		name := filepath.Base(path)
		if _, taken := loaded.files[name]; taken {
			return loadedCheck{}, fmt.Errorf("two of the check's files are called %q; rename one", name)
		}
		content, err := textfile.ReadRaw(path, maxFileBytes)
		if err != nil {
			return loadedCheck{}, err
		}
		loaded.files[name] = content
	}
	return loaded, nil
}

func (c loadedCheck) digest() digest.Digest {
	description := fmt.Appendf(nil, "%+q\n", c.Command)
	for _, name := range slices.Sorted(maps.Keys(c.files)) {
		description = fmt.Appendf(description, "%+q %s\n", name, sha256Of(c.files[name]))
	}
	return sha256Of(description)
}

func (c loadedCheck) run(ctx context.Context, repo *git.Repo, revision git.ID) (manifest.Sighting, error) {
	s, err := newScratch()
	if err != nil {
		return manifest.Sighting{}, err
	}
	defer s.remove()
	marker := rand.Text()
	markerFile, effectFile := filepath.Join(s.outside(), "marker"), filepath.Join(s.outside(), "effect")
	checkDir := filepath.Join(s.root, "check")
	if err := errors.Join(s.checkOut(ctx, repo, revision), c.copyFiles(checkDir), os.WriteFile(markerFile, []byte(marker), 0o600)); err != nil {
		return manifest.Sighting{}, err
	}

	stdout := &markerWatch{marker: []byte(marker)}
	output := &lockedWriter{w: cmp.Or(c.Output, io.Discard)}
	ending, err := s.run(ctx, process.Command{
		Args:   expand(c.Command, strings.NewReplacer("{check}", checkDir)),
		Env:    []string{"ASSAY_MARKER=" + marker, "ASSAY_MARKER_FILE=" + markerFile, "ASSAY_EFFECT=" + effectFile},
		Limits: process.Limits{Timeout: cmp.Or(c.Timeout, defaultTimeout)},
		Stdout: io.MultiWriter(stdout, output),
		Stderr: output,
	})
	if err != nil {
		return manifest.Sighting{}, err
	}
	inFile, err := fileHolds(effectFile, marker)
	return manifest.Sighting{Ending: ending, MarkerSeen: stdout.seen || inFile}, err
}

func (c loadedCheck) copyFiles(dir string) error {
	err := os.Mkdir(dir, 0o700)
	for name, content := range c.files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o700))
	}
	return err
}

// fileHolds gives an error for a file it cannot read, which must not pass for one without the marker.
func fileHolds(path, marker string) (bool, error) {
	info, err := os.Stat(path)
	if errors.Is(err, os.ErrNotExist) {
		return false, nil
	}
	if err != nil || !info.Mode().IsRegular() {
		return false, errors.Join(errors.New("the check left something other than a file at ASSAY_EFFECT"), err)
	}
	content, err := textfile.ReadRaw(path, maxFileBytes)
	return bytes.Contains(content, []byte(marker)), err
}

// A markerWatch looks for a marker in a stream of any length without keeping it.
type markerWatch struct {
	marker, tail []byte
	seen         bool
}

func (w *markerWatch) Write(p []byte) (int, error) {
	w.tail = append(w.tail, p...)
	w.seen = w.seen || bytes.Contains(w.tail, w.marker)
	w.tail = slices.Delete(w.tail, 0, max(0, len(w.tail)-len(w.marker)))
	return len(p), nil
}

// A lockedWriter merges two streams. It hides errors, which would cut short the watch for the marker.
type lockedWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (l *lockedWriter) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, _ = l.w.Write(p)
	return len(p), nil
}
