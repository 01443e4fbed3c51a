package attempts

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// A job's names lie under "replay/JOB/", where JOB stands for its Run and Identity:
//
//	CASE.ROLL.ATTEMPT.start   a start, claimed before the arm runs
//	CASE.ROLL.ATTEMPT.failed  the observation of an attempt that does not settle the roll
//	CASE.ROLL.0.answer        the observation that counts: the first to claim the name
//	SESSION.0.NUMBER.tally    what one session has used so far
//
// A session is one process's stretch of work on the job. A start with neither of the others
// is still running, or was abandoned.
const (
	startName  = "start"
	failedName = "failed"
	answerName = "answer"
	usageName  = "tally"
)

// A start records which session began an attempt.
type start struct {
	Session string `json:"session"`
}

// Kind implements [store.Object].
func (start) Kind() store.Kind { return store.Kind{Name: "replay-start", Version: 1} }

// A History is what the names say about one slot.
type History struct {
	// Attempts is the highest attempt started.
	Attempts int
	starts   map[int]store.Link
	failures map[int]store.Link
	answer   store.Link
}

// Running reports whether the last attempt has no end, as far as the names say.
func (h History) Running() bool { return h.Attempts > 0 && h.failures[h.Attempts].IsZero() }

// Answered reports whether the slot has the observation that counts.
func (h History) Answered() bool { return !h.answer.IsZero() }

// A Snapshot is one reading of a job's names.
type Snapshot struct {
	store *store.Store
	slots map[string]History
	// usages holds each session's records of use, by number.
	usages map[string]map[int]store.Link
}

// Of returns the history of a slot.
func (s Snapshot) Of(slot Slot) History { return s.slots[slot.id()] }

// Starter returns the session that began the last attempt at a slot.
func (s Snapshot) Starter(ctx context.Context, slot Slot) (string, error) {
	h := s.Of(slot)
	began, err := follow[start](ctx, s.store, h.starts[h.Attempts])
	return began.Session, err
}

// Answer returns the observation that counts, of a slot that has one.
func (s Snapshot) Answer(ctx context.Context, slot Slot) (manifest.Observation, error) {
	return follow[manifest.Observation](ctx, s.store, s.Of(slot).answer)
}

// Names returns every name that the job has written.
func (j Job) Names(ctx context.Context) (map[string]store.Link, error) {
	return j.Store.Names(ctx, j.prefix())
}

func (j Job) prefix() string {
	sum := sha256.Sum256([]byte(j.Run.String() + " " + j.Identity.String()))
	return fmt.Sprintf("replay/%x/", sum[:16])
}

func (j Job) name(id string, number int, kind string) string {
	return j.prefix() + id + "." + strconv.Itoa(number) + "." + kind
}

// Read returns the job's names as they stand.
func (j Job) Read(ctx context.Context) (Snapshot, error) {
	names, err := j.Names(ctx)
	if err != nil {
		return Snapshot{}, err
	}
	s := Snapshot{store: j.Store, slots: map[string]History{}, usages: map[string]map[int]store.Link{}}
	for name, link := range names {
		parts := strings.Split(strings.TrimPrefix(name, j.prefix()), ".")
		if len(parts) != 4 {
			return Snapshot{}, fmt.Errorf("%w: replay never writes the name %s", store.ErrCorrupt, name)
		}
		id, kind := parts[0]+"."+parts[1], parts[3]
		number, _ := strconv.Atoi(parts[2])
		if kind == usageName {
			s.usages[id] = withEntry(s.usages[id], number, link)
			continue
		}
		h := s.slots[id]
		h.Attempts = max(h.Attempts, number)
		switch kind {
		case startName:
			h.starts = withEntry(h.starts, number, link)
		case failedName:
			h.failures = withEntry(h.failures, number, link)
		case answerName:
			h.answer = link
		default:
			return Snapshot{}, fmt.Errorf("the name %s was written by a later version of Assay", name)
		}
		s.slots[id] = h
	}
	return s, nil
}

func withEntry(links map[int]store.Link, number int, link store.Link) map[int]store.Link {
	if links == nil {
		links = map[int]store.Link{}
	}
	links[number] = link
	return links
}

func follow[T store.Object](ctx context.Context, s *store.Store, link store.Link) (T, error) {
	return store.Get(ctx, s, store.Ref[T](link))
}

// Start claims an attempt for a session. Like Fail and Answer, it returns [store.ErrExists] if another came first.
func (j Job) Start(ctx context.Context, t Task, session string) error {
	_, err := store.Claim(ctx, j.Store, j.name(t.id(), t.Attempt, startName), start{session})
	return err
}

// Fail ends an attempt without settling its slot.
func (j Job) Fail(ctx context.Context, t Task, o manifest.Observation) error {
	_, err := store.Claim(ctx, j.Store, j.name(t.id(), t.Attempt, failedName), o)
	return err
}

// Answer settles a slot.
func (j Job) Answer(ctx context.Context, slot Slot, o manifest.Observation) error {
	_, err := store.Claim(ctx, j.Store, j.name(slot.id(), 0, answerName), o)
	return err
}
