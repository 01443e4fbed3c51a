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

// A one-shot job's names lie under "replay/JOB/", where JOB stands for its Run and Identity:
//
//	CASE.ROLL.ATTEMPT.start   a start, claimed before the arm runs
//	CASE.ROLL.ATTEMPT.failed  the observation of an attempt that does not settle the roll
//	CASE.ROLL.0.answer        the observation that counts: the first to claim the name
//	SESSION.0.NUMBER.tally    what one session has used so far
//
// A session is one process's stretch of work on the job. A start with neither of the others
// is still running, or was abandoned. Under rules 1, every job wrote names.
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

// Names returns every name that the job has written.
func (j Job) Names(ctx context.Context) (map[string]store.Link, error) {
	return j.Store.Names(ctx, j.prefix())
}

func (j Job) prefix() string {
	sum := sha256.Sum256([]byte(j.Run.String() + " " + j.Identity.String()))
	return fmt.Sprintf("replay/%x/", sum[:16])
}

func (s Snapshot) readNames(ctx context.Context, j Job) error {
	names, err := j.Names(ctx)
	if err != nil {
		return err
	}
	prefix := j.prefix()
	for name, link := range names {
		parts := strings.Split(strings.TrimPrefix(name, prefix), ".")
		if len(parts) != 4 {
			return fmt.Errorf("%w: replay never writes the name %s", store.ErrCorrupt, name)
		}
		id, kind := parts[0]+"."+parts[1], parts[3]
		number, _ := strconv.Atoi(parts[2])
		if kind == usageName {
			s.usages[id] = with(s.usages[id], number, part[Usage]{link: link})
			continue
		}
		h := s.slots[id]
		h.Attempts = max(h.Attempts, number)
		switch kind {
		case startName:
			h.starts = with(h.starts, number, part[start]{link: link})
		case failedName:
			h.failures = with(h.failures, number, link)
		case answerName:
			h.answer = link
		default:
			return fmt.Errorf("the name %s was written by a later version of Assay", name)
		}
		s.slots[id] = h
	}
	return nil
}

// A claimer is the [Recorder] of a one-shot job. Each of its writes is durable when it returns, and has one winner.
type claimer struct {
	job     Job
	session string
}

func claim[T store.Object](ctx context.Context, j Job, id string, number int, kind string, object T) error {
	_, err := store.Claim(ctx, j.Store, j.name(id, number, kind), object)
	return err
}

func (j Job) name(id string, number int, kind string) string {
	return j.prefix() + id + "." + strconv.Itoa(number) + "." + kind
}

func (c claimer) Start(ctx context.Context, t Task) error {
	return claim(ctx, c.job, t.id(), t.Attempt, startName, start{c.session})
}

func (c claimer) Fail(ctx context.Context, t Task, o manifest.Observation) error {
	return claim(ctx, c.job, t.id(), t.Attempt, failedName, o)
}

func (c claimer) Answer(ctx context.Context, t Task, o manifest.Observation) error {
	ref, err := store.Claim(ctx, c.job.Store, c.job.name(t.id(), 0, answerName), o)
	if err == nil && c.job.Answered != nil {
		c.job.Answered(ref)
	}
	return err
}

func (c claimer) SaveUsage(ctx context.Context, number int, u Usage) error {
	return claim(ctx, c.job, c.session, number, usageName, u)
}

func (claimer) Flush(context.Context) error { return nil }
