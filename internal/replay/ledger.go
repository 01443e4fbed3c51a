package replay

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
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
//	SESSION.0.NUMBER.tally    what one call of Run has used so far
//
// A start with neither of the others is still running, or was abandoned.
const (
	startName  = "start"
	failedName = "failed"
	answerName = "answer"
	tallyName  = "tally"
)

// A start records which call of Run began an attempt.
type start struct {
	Session string `json:"session"`
}

// Kind implements [store.Object].
func (start) Kind() store.Kind { return store.Kind{Name: "replay-start", Version: 1} }

// A slot is one roll of one case.
type slot struct {
	ref  store.Ref[manifest.Case]
	roll int
}

func (s slot) id() string {
	_, hex, _ := strings.Cut(s.ref.String(), ":")
	return hex + "." + strconv.Itoa(s.roll)
}

// A history is what the names say about one slot.
type history struct {
	// attempts is the highest attempt started.
	attempts int
	starts   map[int]store.Link
	failures map[int]store.Link
	answer   store.Link
}

// running reports whether the last attempt has no end, as far as the names say.
func (h history) running() bool { return h.attempts > 0 && h.failures[h.attempts].IsZero() }

// A ledger is one reading of a job's names.
type ledger struct {
	slots map[string]history
	// tallies holds each session's tallies, by number.
	tallies map[string]map[int]store.Link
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

func readLedger(ctx context.Context, job Job) (ledger, error) {
	names, err := job.Store.Names(ctx, job.prefix())
	if err != nil {
		return ledger{}, err
	}
	l := ledger{slots: map[string]history{}, tallies: map[string]map[int]store.Link{}}
	for name, link := range names {
		parts := strings.Split(strings.TrimPrefix(name, job.prefix()), ".")
		if len(parts) != 4 {
			return ledger{}, fmt.Errorf("%w: replay never writes the name %s", store.ErrCorrupt, name)
		}
		id, kind := parts[0]+"."+parts[1], parts[3]
		number, _ := strconv.Atoi(parts[2])
		if kind == tallyName {
			l.tallies[id] = withEntry(l.tallies[id], number, link)
			continue
		}
		h := l.slots[id]
		h.attempts = max(h.attempts, number)
		switch kind {
		case startName:
			h.starts = withEntry(h.starts, number, link)
		case failedName:
			h.failures = withEntry(h.failures, number, link)
		case answerName:
			h.answer = link
		default:
			return ledger{}, fmt.Errorf("the name %s was written by a later version of Assay", name)
		}
		l.slots[id] = h
	}
	return l, nil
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

// A task is a slot with its case, and the number of the attempt to make.
type task struct {
	slot
	push    *manifest.Case
	attempt int
}

// tasks returns the slots of the job's shard, in an order that every machine agrees on.
func (j Job) tasks(ctx context.Context) ([]task, error) {
	if j.Store == nil || j.Run == "" || j.Identity.IsZero() {
		return nil, errors.New("a job needs a store, a run and an arm's identity")
	}
	count := max(j.Shard.Count, 1)
	if j.Shard.Count < 0 || j.Shard.Index < 0 || j.Shard.Index >= count {
		return nil, fmt.Errorf("there is no shard %d of %d; they count from 0", j.Shard.Index, j.Shard.Count)
	}
	arm, err := store.Get(ctx, j.Store, j.Identity)
	if err != nil {
		return nil, fmt.Errorf("reading the arm's identity: %w", err)
	}
	var cases []task
	known := map[store.Ref[manifest.Case]]bool{}
	for _, ref := range j.Cases {
		if known[ref] {
			continue
		}
		known[ref] = true
		push, err := store.Get(ctx, j.Store, ref)
		if err != nil {
			return nil, fmt.Errorf("reading a case: %w", err)
		}
		if len(arm.Ecosystems) == 0 || slices.Contains(arm.Ecosystems, push.Ecosystem) {
			cases = append(cases, task{slot: slot{ref: ref}, push: &push})
		}
	}
	// Shards are even, and each needs few repositories.
	slices.SortFunc(cases, func(a, b task) int {
		return cmp.Or(cmp.Compare(a.push.Repository, b.push.Repository), cmp.Compare(a.ref.Digest, b.ref.Digest))
	})
	var tasks []task
	for _, t := range cases[len(cases)*j.Shard.Index/count : len(cases)*(j.Shard.Index+1)/count] {
		for roll := range j.Policy.Rolls {
			t.roll = manifest.FirstRoll + roll
			tasks = append(tasks, t)
		}
	}
	return tasks, nil
}
