package replay

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/scoring"
)

// The most that one run of a file-by-file arm is given.
const (
	batchFiles = 200
	batchBytes = 4 << 20
)

// A fileCache holds what a file-by-file arm said about each distinct file, in one roll.
type fileCache struct {
	mu    sync.Mutex
	files map[string]*analysis
	// spared outlives the pass. It holds, by name, the sound files of cases that will be tried again.
	spared *sync.Map
}

func newFileCache(spared *sync.Map) *fileCache {
	return &fileCache{files: map[string]*analysis{}, spared: spared}
}

func (c *fileCache) spare(files map[string]*analysis) {
	for _, file := range files {
		select {
		case <-file.done:
			if !file.failed() {
				c.spared.Store(file.name, file)
			}
		default:
		}
	}
}

// An analysis is of one content under one extension. Its name says nothing else.
type analysis struct {
	name      string
	content   []byte
	ecosystem scoring.Ecosystem
	// done is closed once sighting is set, by the worker that entered the file in the cache.
	done chan struct{}
	sighting
}

// enter returns a file's analysis, and whether it falls to the caller to do it.
func (c *fileCache) enter(name string, content []byte, ecosystem scoring.Ecosystem) (*analysis, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known, ok := c.files[name]; ok {
		return known, false
	}
	if known, ok := c.spared.Load(name); ok {
		return known.(*analysis), false
	}
	c.files[name] = &analysis{name: name, content: content, ecosystem: ecosystem, done: make(chan struct{})}
	return c.files[name], true
}

func neutralName(id, name string, ecosystem scoring.Ecosystem) string {
	extension := strings.ToLower(path.Ext(name))
	switch {
	case strings.HasSuffix(name, ".d.ts"):
		extension = ".d.ts"
	case !lang.IsSource(name) && lang.Of(ecosystem) != nil:
		extension = lang.Of(ecosystem).Extension()
	}
	return "f" + id + extension
}

func changedIDs(scenes []scene) (ids []string) {
	for _, s := range scenes {
		for _, name := range s.changed {
			if id, ok := s.head.ID(name); ok {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// examineFiles is examine for an arm that works file by file, over scenes of one ecosystem.
func (w *worker) examineFiles(ctx context.Context, cache *fileCache, scenes []scene) ([]sighting, error) {
	seen := make([]sighting, len(scenes))
	needs := make([]map[string]*analysis, len(scenes))
	var mine []*analysis
	for i, s := range scenes {
		needs[i] = map[string]*analysis{}
		for _, name := range s.changed {
			content, problem, err := source(ctx, s.head, name)
			if err != nil {
				return nil, err
			}
			if problem.failed() {
				seen[i].failure = problem
				break
			}
			if len(content) == 0 {
				continue
			}
			id, _ := s.head.ID(name)
			file, isMine := cache.enter(neutralName(id, name, s.ecosystem), content, s.ecosystem)
			if needs[i][name] = file; isMine {
				mine = append(mine, file)
			}
		}
	}
	for len(mine) > 0 {
		count := batchSize(mine)
		if err := w.analyse(ctx, mine[:count], w.canaryRides()); err != nil {
			return nil, err
		}
		mine = mine[count:]
	}
	for i, s := range scenes {
		if err := gather(ctx, &seen[i], s.changed, needs[i]); err != nil {
			return nil, err
		}
		// Where a canary must vouch for an answer, a retry starts afresh.
		if seen[i].failed() && !w.guarded() {
			cache.spare(needs[i])
		}
	}
	return seen, nil
}

func batchSize(files []*analysis) int {
	size := 0
	for i, file := range files {
		if size += len(file.content); i > 0 && (i == batchFiles || size > batchBytes || file.ecosystem != files[0].ecosystem) {
			return i
		}
	}
	return len(files)
}

// gather waits for the analyses of a scene's files, and gives the files their real names back.
func gather(ctx context.Context, seen *sighting, changed []string, files map[string]*analysis) error {
	for _, name := range changed {
		file := files[name]
		if file == nil || seen.failed() {
			continue
		}
		select {
		case <-file.done:
		case <-ctx.Done():
			return ctx.Err()
		}
		if file.failed() {
			*seen = sighting{failure: failure{cause: file.cause, state: file.state, reason: strings.ReplaceAll(file.reason, file.name, name)}}
			continue
		}
		for _, finding := range file.findings {
			finding.Path, finding.Message = name, strings.ReplaceAll(finding.Message, file.name, name)
			finding.Also = slices.Clone(finding.Also)
			for i := range finding.Also {
				finding.Also[i].Path = name
			}
			seen.findings = append(seen.findings, finding)
		}
		seen.unparsed += file.unparsed
		seen.reads = weaker(seen.reads, file.reads)
	}
	return nil
}

// splitByFile gives each file of a batch the part of each finding that lies in it. Some tools list all of a rule's
// occurrences in one result, and what a file is told must not depend on which others happened to share its batch.
func splitByFile(findings []scoring.Finding) map[string][]scoring.Finding {
	byPath := map[string][]scoring.Finding{}
	for _, whole := range findings {
		parts := map[string]*scoring.Finding{}
		for _, place := range append([]scoring.Location{{Path: whole.Path, Line: whole.Line, EndLine: whole.EndLine}}, whole.Also...) {
			if part := parts[place.Path]; part != nil {
				part.Also = append(part.Also, place)
			} else if !place.Flow {
				part := whole
				part.Path, part.Line, part.EndLine, part.Also = place.Path, place.Line, place.EndLine, nil
				parts[place.Path] = &part
			}
		}
		for name, part := range parts {
			byPath[name] = append(byPath[name], *part)
		}
	}
	return byPath
}

// analyse runs the arm on files. When the run as a whole fails, it halves the
// batch until the files at fault stand alone, so that they fail only their own cases.
func (w *worker) analyse(ctx context.Context, files []*analysis, withCanary bool) error {
	contents := map[string][]byte{}
	for _, file := range files {
		contents[file.name] = file.content
	}
	var rider, canaryName string
	if withCanary {
		rider = w.canary.rider(files[0].ecosystem)
		canaryName = "sample" + path.Ext(rider)
		contents[canaryName] = w.canary.Files[rider]
	}
	result, err := w.look(ctx, added(contents, files[0].ecosystem))
	if err != nil {
		return err
	}
	if len(files) > 1 && (result.failed() || result.Unparsed > 0) {
		if err := w.analyse(ctx, files[:len(files)/2], withCanary); err != nil {
			return err
		}
		return w.analyse(ctx, files[len(files)/2:], withCanary)
	}
	byPath := splitByFile(result.Findings)
	wanted := func(f scoring.Finding) bool { f.Path = rider; return w.canary.matches(f) }
	if rider != "" && !result.failed() && !slices.ContainsFunc(byPath[canaryName], wanted) {
		result.failure = broken("it did not report %s in its canary; an arm without that rule needs a [canary] of its own", cmp.Or(w.canary.Rule, "a finding"))
	}
	// Output that is no finding passes only beside a finding, and that of another file, or of the canary, will not do.
	noisy := !w.rules1 && !result.failed() && len(byPath) > 0 && (result.Unparsed > 0 || w.spec.Format == Lines && len(result.stderr) > 0)
	var doubtful []*analysis
	for _, file := range files {
		if noisy && len(byPath[file.name]) == 0 {
			doubtful = append(doubtful, file)
			continue
		}
		if file.failure = result.failure; !file.failed() {
			file.failure = w.check(result, file.name, file.name)
		}
		file.findings, file.unparsed, file.reads = w.finish(byPath[file.name], file.content), result.Unparsed, result.reads
		file.content = nil
		close(file.done)
	}
	if len(doubtful) == 0 {
		return nil
	}
	return w.analyse(ctx, doubtful, false)
}
