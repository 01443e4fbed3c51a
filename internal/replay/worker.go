package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/assaybench/assay/internal/attempts"
	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/internal/replay/workspace"
	"github.com/assaybench/assay/manifest"
)

// How many cases a file-by-file arm is given at once. A kill abandons them all, which costs attempts
// only in a one-shot job. More than batchCases are taken only while as many are left for every other worker.
const (
	batchCases        = 64
	mostBatchCases    = batchFiles
	oneShotBatchCases = 8
)

// storeWriters is how many of one worker's starts or answers are written at once.
const storeWriters = 8

// revivals is how many times a one-shot job tries a dead canary again before it stops.
const revivals = 2

// A worker runs one task, or one batch, at a time. A probe's has no session or queue.
type worker struct {
	*bench
	session *session
	queue   *queue

	// held are answers that no canary has vouched for yet. They exist only in
	// memory, so that a crash cannot leave one for a later, healthier run to trust.
	held []answer
	// recording writes settled answers while the next case is laid out.
	recording errgroup.Group
	// trusted is set while the last canary was good, and trustedAt is the number of dead ones at that time.
	trusted   bool
	trustedAt int64
	// excused is how many cases may fail unrun before a dead canary is tried again.
	excused int

	// about says what is being run, for the log. logLimit, if set, replaces maxLoggedStream.
	about      attempts.Entry
	logLimit   int
	log        []byte
	lastStderr []byte
}

type answer struct {
	task
	observation manifest.Observation
	// lasting is set for a failure that another attempt would repeat.
	lasting bool
}

// guarded reports whether answers wait for a canary.
func (w *worker) guarded() bool { return w.guardedUnder(w.policy) }

func (a *Arm) guardedUnder(policy manifest.ReplayPolicy) bool {
	return policy.CanaryEvery > 0 && a.canary != nil && !a.canaryRides()
}

func (w *worker) batchLimit() int {
	limit := min(max(w.queue.share(), batchCases), mostBatchCases)
	switch {
	case !w.spec.FileByFile:
		return 1
	case w.session.OneShot || w.policy.BudgetCost > 0:
		limit = oneShotBatchCases
	}
	if w.guarded() {
		return min(limit, w.policy.CanaryEvery-len(w.held))
	}
	return limit
}

func (w *worker) work(ctx context.Context) (err error) {
	defer func() { err = cmp.Or(err, w.flush(ctx)) }()
	var own *lane
	var previous manifest.GitID
	for {
		var tasks []task
		if own, tasks = w.queue.take(own, w.batchLimit(), previous); own == nil {
			return w.settle(ctx)
		}
		previous = tasks[0].Push.Head.Commit
		if err := w.attempt(ctx, own, tasks); err != nil {
			return err
		}
		if !w.guarded() || len(w.held) >= w.policy.CanaryEvery || w.session.last(tasks[0]) {
			if err := w.settle(ctx); err != nil {
				return err
			}
		}
	}
}

// attempt runs the tasks whose starts it wins. What could stop the whole run comes before the claims.
func (w *worker) attempt(ctx context.Context, l *lane, tasks []task) error {
	if w.session.Waiting != nil {
		defer w.session.Waiting(l.repository)()
	}
	if err := w.queue.open(ctx, l); err != nil {
		return err
	}
	blocked, err := w.ready(ctx, len(tasks))
	if err != nil {
		return err
	}
	var won []task
	var claiming sync.WaitGroup
	claiming.Go(func() { won, err = w.claim(ctx, tasks) })
	laid := !blocked.failed() && w.wantsWholeTree() && w.layEarly(ctx, l, tasks[0])
	claiming.Wait()
	if tasks = won; err != nil || len(tasks) == 0 {
		return err
	}
	heads, bases := make([]sighting, len(tasks)), make([]sighting, len(tasks))
	if blocked.failed() {
		heads = slices.Repeat([]sighting{{failure: blocked}}, len(tasks))
	} else if err := w.observe(ctx, l.source, w.queue.cache(l, cacheKey{tasks[0].Roll, w.trustedAt}), tasks, laid, heads, bases); err != nil {
		return err
	}
	for i, t := range tasks {
		w.held = append(w.held, answer{t, w.conclude(w.session.blank(t), heads[i], bases[i]), w.repeats(cmp.Or(heads[i].failure, bases[i].failure))})
	}
	w.session.progress(tasks...)
	return w.session.meter.note(ctx, nil)
}

// layEarly writes a case's trees while its start is being made durable. What goes wrong here is met again afterwards.
func (w *worker) layEarly(ctx context.Context, l *lane, t task) bool {
	s, _, err := w.session.scenesOf(ctx, l.source, t.Push)
	return err == nil && len(s.changed) > 0 && w.lay(ctx, s) == nil
}

// ready returns the reason, if any, why the arm is not to be run on the next cases.
func (w *worker) ready(ctx context.Context, cases int) (failure, error) {
	if spent := w.session.meter.exhausted(); spent.failed() || !w.guarded() {
		return spent, nil
	}
	if w.trusted && w.trustedAt == w.session.deadCanaries.Load() {
		return failure{}, nil
	}
	if err := w.settle(ctx); err != nil {
		return failure{}, err
	}
	for try := 0; w.excused <= 0; try++ {
		problem, err := w.runCanary(ctx)
		switch {
		case err != nil || !problem.failed():
			return failure{}, err
		case !w.session.OneShot:
			w.excused = w.policy.CanaryEvery
		case try == revivals:
			return failure{}, fmt.Errorf("%w: the canary of %s keeps failing, so the run has stopped; mend the arm's surroundings and resume: %s",
				ErrInstrument, w.spec.Name, plain.Text(problem.reason))
		default:
			if err := pause(ctx, 250*time.Millisecond<<try); err != nil {
				return failure{}, err
			}
		}
	}
	w.excused -= cases
	return broken("it was not run, because the canary before it failed"), nil
}

func (w *worker) runCanary(ctx context.Context) (failure, error) {
	w.about, w.trustedAt = attempts.Entry{Canary: true}, w.session.deadCanaries.Load()
	problem, err := w.tryCanary(ctx)
	if w.trusted = err == nil && !problem.failed(); !w.trusted {
		w.session.deadCanaries.Add(1)
	}
	return problem, err
}

// claim returns once the starts, and the answers before them, are durable. They share their waits,
// but for a last attempt, whose start a kill must not be able to waste along with an answer.
func (w *worker) claim(ctx context.Context, tasks []task) ([]task, error) {
	if w.session.last(tasks[0]) {
		if err := w.recording.Wait(); err != nil {
			return nil, err
		}
	}
	outcomes := make([]error, len(tasks))
	err := w.eachAtOnce(len(tasks), func(i int) error {
		outcomes[i] = w.session.Start(ctx, tasks[i])
		return unlessTaken(outcomes[i])
	})
	var won []task
	for i, t := range tasks {
		if outcomes[i] == nil {
			won = append(won, t)
		}
	}
	return won, cmp.Or(w.flush(ctx), err)
}

// flush returns once all that the worker has recorded is durable.
func (w *worker) flush(ctx context.Context) error {
	if err := w.recording.Wait(); err != nil {
		return err
	}
	return w.session.Flush(ctx)
}

// eachAtOnce lets a one-shot job's writes share their waits for the disk or the network. Any other's wait only in a flush.
func (w *worker) eachAtOnce(count int, write func(i int) error) (err error) {
	if count == 1 || !w.session.OneShot {
		for i := range count {
			err = cmp.Or(err, write(i))
		}
		return err
	}
	var group errgroup.Group
	group.SetLimit(storeWriters)
	for i := range count {
		group.Go(func() error { return write(i) })
	}
	return group.Wait()
}

// observe fills heads and, if the job needs them, bases.
func (w *worker) observe(ctx context.Context, source *workspace.Source, cache *fileCache, tasks []task, laid bool, heads, bases []sighting) error {
	var scenes []scene
	var about []attempts.Entry
	var into []*sighting
	scenesOf := w.session.scenesOf
	if w.spec.FileByFile {
		scenesOf = w.session.filesOf
	}
	for i, t := range tasks {
		forward, backward, err := scenesOf(ctx, source, t.Push)
		if errors.Is(err, workspace.ErrUnusable) {
			heads[i].failure = broken("%v", err).because(inSource)
			continue
		} else if err != nil {
			return err
		}
		forward.laid = laid
		w.about = attempts.Entry{Case: t.Case, Roll: t.Roll, Attempt: t.Attempt}
		scenes, into, about = append(scenes, forward), append(into, &heads[i]), append(about, w.about)
		if w.about.Base = true; w.session.NeedBase {
			scenes, into, about = append(scenes, backward), append(into, &bases[i]), append(about, w.about)
		}
	}
	if w.spec.FileByFile {
		source.ReadAhead(ctx, changedIDs(scenes))
		all, err := w.examineFiles(ctx, cache, scenes)
		for i, seen := range all {
			w.keepPaths(about[i], scenes[i])
			*into[i] = seen
		}
		return err
	}
	for i, s := range scenes {
		w.about = about[i]
		seen, err := w.examine(ctx, s)
		if *into[i] = seen; err != nil || seen.failed() {
			return err
		}
	}
	return nil
}

// settle begins to record the held answers, as failures unless a canary vouches for them.
func (w *worker) settle(ctx context.Context) error {
	vouched := true
	if w.guarded() && slices.ContainsFunc(w.held, func(a answer) bool { return a.observation.State == manifest.Completed }) {
		since := w.trustedAt
		if _, err := w.runCanary(ctx); err != nil {
			return err
		}
		vouched = w.session.deadCanaries.Load() == since
	}
	if err := w.recording.Wait(); err != nil {
		return err
	}
	held, log := w.held, w.log
	w.held, w.log = nil, nil
	w.recording.Go(func() error { return w.record(ctx, held, vouched, log) })
	return nil
}

func (w *worker) record(ctx context.Context, answers []answer, vouched bool, log []byte) error {
	err := w.eachAtOnce(len(answers), func(i int) error {
		a := answers[i]
		if !vouched && a.observation.State == manifest.Completed {
			a.observation = failed(a.observation, broken("the canary after it failed"))
		}
		// An answer that exists is not thrown away for an interrupt.
		answered, err := w.session.record(context.WithoutCancel(ctx), a)
		if answered && err == nil {
			w.queue.answered.Add(1)
		}
		return err
	})
	if err != nil {
		return err
	}
	return w.session.meter.note(ctx, log)
}
