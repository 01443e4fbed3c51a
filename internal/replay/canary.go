package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// maxCanaryBytes bounds a fixture, which is run over and over.
const maxCanaryBytes = 1 << 20

// A Canary is source in which an arm must report a finding. Rule, Path and Line, if set, say which.
type Canary struct {
	Files map[string][]byte `json:"files"`
	Rule  string            `json:"rule,omitempty"`
	Path  string            `json:"path,omitempty"`
	Line  int               `json:"line,omitempty"`
}

func (c *Canary) matches(f scoring.Finding) bool {
	return cmp.Or(c.Rule, f.Rule) == f.Rule && cmp.Or(c.Path, f.Path) == f.Path &&
		(c.Line == 0 || f.Line <= c.Line && c.Line <= max(f.Line, f.EndLine))
}

// scene shows the fixture as a push that adds its source files.
func (c *Canary) scene() scene {
	s := added(c.Files, "")
	s.changed = slices.DeleteFunc(s.changed, func(name string) bool { return !lang.IsSource(name) })
	for _, language := range lang.All() {
		if slices.ContainsFunc(s.changed, func(name string) bool { return lang.OfPath(name).Language == language }) {
			s.ecosystem = language.Ecosystem
			break
		}
	}
	return s
}

// NewCanary returns the canary whose fixture is all of fsys. Want gives its Rule, Path and Line.
func NewCanary(fsys fs.FS, want scoring.Finding) (*Canary, error) {
	return loadCanary(fsys, ".", &Canary{Rule: want.Rule, Path: want.Path, Line: want.Line})
}

func readCanary(spec CanarySpec, fixture string) (*Canary, error) {
	canary := &Canary{Rule: spec.Rule, Path: spec.Path, Line: spec.Line}
	if (spec.Fixture == "") == (len(spec.Files) == 0) {
		return nil, errors.New("give either fixture, a file or directory in which the arm reports a finding, or the texts of such files")
	}
	if spec.Fixture == "" {
		canary.Files = map[string][]byte{}
		for name, text := range spec.Files {
			if canary.Files[name] = []byte(text); !fs.ValidPath(name) {
				return nil, fmt.Errorf("files: %q is not a relative path with forward slashes", name)
			}
		}
		return canary, canary.check()
	}
	info, err := os.Stat(fixture)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return loadCanary(os.DirFS(fixture), ".", canary)
	}
	return loadCanary(os.DirFS(filepath.Dir(fixture)), filepath.Base(fixture), canary)
}

func loadCanary(fsys fs.FS, root string, canary *Canary) (*Canary, error) {
	canary.Files = map[string][]byte{}
	var size int64
	err := fs.WalkDir(fsys, root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if size += info.Size(); size > maxCanaryBytes {
			return fmt.Errorf("the fixture is larger than %d MiB", maxCanaryBytes>>20)
		}
		canary.Files[name], err = fs.ReadFile(fsys, name)
		return err
	})
	if err != nil {
		return nil, err
	}
	return canary, canary.check()
}

func (c *Canary) check() error {
	changed := c.scene().changed
	if len(changed) == 0 {
		return fmt.Errorf("the fixture has no %s file", lang.Titles())
	}
	if c.Path != "" && !slices.Contains(changed, c.Path) {
		return fmt.Errorf("the fixture has no source file %q", c.Path)
	}
	return nil
}

// rider returns the file that goes in a batch: the one with the finding, or else the first in the batch's language, or of all.
func (c *Canary) rider(ecosystem scoring.Ecosystem) string {
	names := c.scene().changed
	i := slices.IndexFunc(names, func(name string) bool { return lang.OfPath(name).Ecosystem == ecosystem })
	return cmp.Or(c.Path, names[max(i, 0)])
}

// builtIn is what an arm with no canary is probed with. It need only read it.
func builtIn(language *lang.Language) scene {
	files := map[string][]byte{language.Canary.Name: []byte(language.Canary.Text)}
	for _, file := range language.Project {
		files[file.Name] = []byte(file.Text)
	}
	return (&Canary{Files: files}).scene()
}

// Probe runs the arm on a known answer, never on a case. If it fails, the error wraps [ErrInstrument] and [ErrProbe].
// It uses only the job's Arm, Policy, Locate and Hide, and its Store and Identity if that is set.
func Probe(ctx context.Context, job Job) (err error) {
	r, err := newRig(ctx, job)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.scratch.Close()) }()
	w := &worker{bench: r.newBench()}
	defer w.close()
	problem, err := w.probe(ctx)
	if err != nil {
		return err
	}
	if !problem.failed() {
		if job.Warn != nil && job.Policy.BudgetCost > 0 && (r.spec.Model != nil || r.spec.Preset == "") && r.spent.Load() == 0 {
			job.Warn(fmt.Errorf("%s reported no cost for its probe, so the budget of cost may never stop it (docs/arms.md)", r.spec.Name))
		}
		return nil
	}
	return fmt.Errorf("%w: %s %w (%s): %s%s%s", ErrInstrument, r.spec.Name, ErrProbe, problem.state,
		plain.Text(problem.reason), r.scrub.excerpt(w.lastStderr), r.advice(problem, r.sandbox != nil))
}

func (w *worker) probe(ctx context.Context) (failure, error) {
	if w.canary != nil {
		return w.tryCanary(ctx)
	}
	if len(w.identity.Ecosystems) == 0 {
		return w.probeAny(ctx)
	}
	for _, ecosystem := range w.identity.Ecosystems {
		if seen, err := w.examine(ctx, builtIn(lang.Of(ecosystem))); err != nil || seen.failed() {
			return seen.failure, err
		}
	}
	return failure{}, nil
}

// probeAny is for an arm that does not say what it reads, so that any language will do.
func (w *worker) probeAny(ctx context.Context) (failure, error) {
	var reasons, titled, stderrs []string
	var why cause
	for i, language := range lang.All() {
		seen, err := w.examine(ctx, builtIn(language))
		if err != nil || !seen.failed() || i == 0 && seen.state != manifest.InstrumentFailure {
			return seen.failure, err
		}
		reasons, titled = append(reasons, seen.reason), append(titled, "on "+language.Title+", "+seen.reason)
		stderrs, why = append(stderrs, string(w.lastStderr)), max(why, seen.cause)
	}
	w.lastStderr = []byte(strings.Join(slices.Compact(stderrs), ""))
	if reasons = slices.Compact(reasons); len(reasons) == 1 {
		titled = reasons
	}
	return broken("%s", strings.Join(titled, "; ")).because(why), nil
}

// tryCanary runs the canary, the way that a case is run.
func (w *worker) tryCanary(ctx context.Context) (failure, error) {
	var seen sighting
	var err error
	if w.spec.FileByFile {
		var all []sighting
		if all, err = w.examineFiles(ctx, newFileCache(&sync.Map{}), []scene{w.canary.scene()}); err == nil {
			seen = all[0]
		}
	} else {
		seen, err = w.examine(ctx, w.canary.scene())
	}
	if err != nil || seen.failed() || slices.ContainsFunc(seen.findings, w.canary.matches) {
		return seen.failure, err
	}
	return broken("it did not report the finding that its canary holds"), nil
}
