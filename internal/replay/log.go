package replay

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/assaybench/assay/internal/attempts"
)

// maxLoggedStream is the raw output that is kept of one stream of one run.
const maxLoggedStream = 256 << 10

// keep adds a run's raw output to the log, which reaches the store only after the answers in it have.
func (w *worker) keep(s scene, result scan) {
	if len(result.stdout)+len(result.stderr) == 0 {
		return
	}
	limit := cmp.Or(w.logLimit, maxLoggedStream)
	inTree := strings.NewReplacer("file://"+w.head.Path()+"/", "", w.head.Path()+"/", "")
	text := func(data []byte) string {
		// Cutting first could leave half of a secret.
		return bothEnds(inTree.Replace(w.scrub.text(string(data))), limit)
	}
	entry := w.about
	if w.spec.FileByFile {
		entry = attempts.Entry{Canary: entry.Canary, Roll: entry.Roll, Batch: s.changed}
	}
	entry.Report, entry.Stderr = text(result.stdout), text(result.stderr)
	w.write(entry)
}

// bothEnds drops the middle of a text that is over the limit, since a model's answer and a crash come last.
func bothEnds(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return clip(text, limit/2) + "\n…" + strings.ToValidUTF8(text[len(text)-limit/2:], "")
}

// keepPaths logs which files of a file-by-file arm's batches are those of a scene.
func (w *worker) keepPaths(about attempts.Entry, s scene) {
	about.Paths = map[string]string{}
	for _, path := range s.changed {
		id, _ := s.head.ID(path)
		about.Paths[neutralName(id, path, s.ecosystem)] = path
	}
	w.write(about)
}

func (w *worker) write(entry attempts.Entry) {
	if w.policy.RetentionDays > 0 {
		line, _ := json.Marshal(entry) // it holds only text and numbers
		w.log = append(append(w.log, line...), '\n')
	}
}
