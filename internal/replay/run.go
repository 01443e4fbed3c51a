package replay

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/assaybench/assay/internal/attempts"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

type task = attempts.Task

// A session is one call of Run.
type session struct {
	Job
	attempts.Recorder
	rig   *rig
	meter *meter
	tasks []task
	// first holds the names as they stood when the session began.
	first attempts.Snapshot
	// lastSign holds, for each other session, its number of beats and when that last grew.
	lastSign map[string]sign
	// deadCanaries counts the canaries that came back empty.
	deadCanaries atomic.Int64
	// spared has the analyses of files that later passes may use, for each roll.
	spared []sync.Map
	// hopeless holds the slots whose failure another attempt would repeat.
	hopeless sync.Map
	// suspected holds the reason for each slot's last failure that seemed to be of that kind.
	suspected sync.Map

	mu   sync.Mutex
	done map[attempts.Slot]bool
}

type sign struct {
	beats int
	at    time.Time
}

// Run observes every roll of every case in the job's shard that has no answer yet.
// A failure of the arm becomes an observation, not an error. It refuses an arm that
// is not the job's Identity. A one-shot job whose canary stays dead stops with
// [ErrInstrument] rather than use up its cases, and can be resumed.
func Run(ctx context.Context, job Job) (err error) {
	r, err := newRig(ctx, job)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.scratch.Close()) }()
	s := &session{Job: job, rig: r, lastSign: map[string]sign{}, done: map[attempts.Slot]bool{}, spared: make([]sync.Map, job.Policy.Rolls)}
	if s.tasks, err = job.Tasks(ctx); err != nil {
		return err
	}
	if s.first, err = job.Read(ctx); err != nil {
		return err
	}
	for _, t := range s.tasks {
		answered := s.first.Of(t.Slot).Answered()
		if answered {
			s.done[t.Slot] = true
		}
		if job.Began != nil {
			job.Began(t.Slot, answered)
		}
	}
	if s.progress(); len(s.done) == len(s.tasks) {
		return nil
	}
	s.meter = &meter{job: job, rig: r, session: strings.ToLower(rand.Text()) + ".0", began: time.Now()}
	s.Recorder = job.Recorder(s.meter.session, s.first)
	s.meter.recorder = s.Recorder
	if !job.OneShot {
		s.meter.earlier = s.first
	}
	group, running := errgroup.WithContext(ctx)
	stop := make(chan struct{})
	group.Go(func() error { return s.meter.beat(running, stop) })
	group.Go(func() error {
		defer close(stop)
		return s.run(running)
	})
	err = group.Wait()
	// An admission says nothing of its findings before it closes.
	if job.Warn != nil && !job.OneShot && r.onNoLine.Load() > r.onALine.Load() {
		job.Warn(fmt.Errorf("most findings of %s are at line 0 or past the end of their file, where none can be a hit; "+
			"lines count from 1. To see its findings on a case, use assay result rerun or Engine.Rerun", r.spec.Name))
	}
	parting, cancel := context.WithTimeout(context.WithoutCancel(ctx), heartbeat)
	defer cancel()
	return cmp.Or(err, s.meter.save(parting, true))
}

// run makes passes until nothing is left. A retry waits for the next pass, so
// that a passing fault, or a series of kills, does not fall on the same few cases.
func (s *session) run(ctx context.Context) (err error) {
	for names := s.first; ; {
		if err := s.meter.count(ctx, names); err != nil {
			return err
		}
		todo, waiting, err := s.plan(ctx, names)
		switch {
		case err != nil:
			return err
		case len(todo) > 0:
			settled, err := s.pass(ctx, todo)
			if err != nil || settled == s.unanswered(names) {
				return err
			}
		case !waiting:
			return nil
		default:
			if err := pause(ctx, 250*time.Millisecond); err != nil {
				return err
			}
		}
		if err := s.Flush(ctx); err != nil {
			return err
		}
		if names, err = s.Read(ctx); err != nil {
			return err
		}
	}
}

func (s *session) unanswered(names attempts.Snapshot) (count int) {
	for _, t := range s.tasks {
		if !names.Of(t.Slot).Answered() {
			count++
		}
	}
	return count
}

// plan returns the least-tried tasks, and whether another live session holds any.
func (s *session) plan(ctx context.Context, names attempts.Snapshot) (todo []task, waiting bool, err error) {
	fewest := s.Policy.Attempts
	for _, t := range s.tasks {
		h, before := names.Of(t.Slot), s.first.Of(t.Slot).Attempts
		if _, hopeless := s.hopeless.Load(t.Slot); hopeless || h.Answered() {
			s.progress(t)
			continue
		}
		if h.Running() && h.Attempts > before {
			alive, err := s.alive(ctx, names, t.Slot)
			if err != nil {
				return nil, false, err
			}
			if alive {
				waiting = true
				continue
			}
		}
		t.Attempt = h.Attempts + 1
		used := h.Attempts
		if !s.OneShot {
			used -= before
		}
		switch {
		case used >= s.Policy.Attempts:
			if err := s.giveUp(ctx, t, h); err != nil {
				return nil, false, err
			}
		case !s.OneShot && used > 0 && !h.Running() && s.meter.exhausted().failed():
		case used < fewest:
			fewest, todo = used, []task{t}
		case used == fewest:
			todo = append(todo, t)
		}
	}
	return todo, waiting, nil
}

// alive reports whether the session that made a start has recorded its use lately.
func (s *session) alive(ctx context.Context, names attempts.Snapshot, slot attempts.Slot) (bool, error) {
	starter, err := names.Starter(ctx, slot)
	if err != nil {
		return false, err
	}
	last, known := s.lastSign[starter]
	if count := names.Beats(starter); !known || count != last.beats {
		last = sign{count, time.Now()}
		s.lastSign[starter] = last
	}
	return starter != s.meter.session && time.Since(last.at) < 3*heartbeat, nil
}

// giveUp closes a slot whose last allowed attempt was abandoned.
func (s *session) giveUp(ctx context.Context, t task, h attempts.History) error {
	defer s.progress(t)
	why := failure{state: manifest.Abandoned, reason: fmt.Sprintf("the last of the %d attempts allowed was started and never finished", s.Policy.Attempts)}
	switch o := failed(s.blank(t), why); {
	case s.OneShot:
		return unlessTaken(s.Answer(ctx, t, o))
	case h.Running():
		t.Attempt = h.Attempts
		return unlessTaken(s.Fail(ctx, t, o))
	}
	return nil
}

func unlessTaken(err error) error {
	if errors.Is(err, store.ErrExists) {
		return nil
	}
	return err
}

func (s *session) blank(t task) manifest.Observation {
	return manifest.Observation{Arm: s.Identity, Case: t.Case, Roll: t.Roll, Isolation: s.rig.isolation}
}

// pass makes one attempt at each task, and returns how many of them now have an answer.
func (s *session) pass(ctx context.Context, todo []task) (int, error) {
	q := newQueue(s, todo)
	defer q.close()
	group, ctx := errgroup.WithContext(ctx)
	for range q.workers {
		group.Go(func() error {
			w := &worker{bench: s.rig.newBench(), session: s, queue: q}
			defer w.close()
			return w.work(ctx)
		})
	}
	err := group.Wait()
	return int(q.answered.Load()), err
}

// last reports whether losing this attempt, to a failure or a kill, is for good.
func (s *session) last(t task) bool { return s.OneShot && t.Attempt >= s.Policy.Attempts }

// record ends an attempt, and reports whether its slot now has an answer.
func (s *session) record(ctx context.Context, a answer) (bool, error) {
	t, o := a.task, a.observation
	if a.lasting && s.OneShot {
		// The guess rests on the tool's words, and a one-shot failure is for good, so it must be seen to repeat.
		before, _ := s.suspected.Swap(t.Slot, o.Reason)
		a.lasting = before == o.Reason
	}
	if a.lasting {
		s.hopeless.Store(t.Slot, true)
	}
	settles := o.State == manifest.Completed || s.last(t) || s.OneShot && (a.lasting || o.State == manifest.BudgetExhausted)
	if settles {
		err := s.Answer(ctx, t, o)
		if !errors.Is(err, store.ErrExists) {
			return true, err
		}
		if o.State == manifest.Completed {
			o = failed(o, failure{state: manifest.Abandoned, reason: attempts.Overtaken})
		}
	}
	return settles, unlessTaken(s.Fail(ctx, t, o))
}

// progress counts tasks as done once they have been tried.
func (s *session) progress(tried ...task) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := len(s.done)
	for _, t := range tried {
		s.done[t.Slot] = true
	}
	if s.Progress != nil && (len(s.done) > before || len(tried) == 0) {
		s.Progress(len(s.done), len(s.tasks))
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
