package replay

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/assaybench/assay/internal/replay/workspace"
	"github.com/assaybench/assay/manifest"
)

// A queue hands out one pass's tasks in random order, a repository at a time.
type queue struct {
	session  *session
	workers  int
	answered atomic.Int64

	mu    sync.Mutex
	lanes []*lane
	left  int
}

// A lane is the tasks of one repository. The queue's lock guards tasks, users and caches.
type lane struct {
	repository manifest.RepositoryID
	tasks      []task
	users      int
	caches     map[cacheKey]*fileCache

	opening sync.Once
	source  *workspace.Source
	err     error

	// The rest is for reading ahead. Of the cases in order, the first taken have been handed out.
	order       []*manifest.Case
	taken       atomic.Int64
	advanced    chan struct{}
	warming     sync.WaitGroup
	stopWarming context.CancelFunc
}

// A cacheKey keeps analyses from crossing a roll or a dead canary.
type cacheKey struct {
	roll         int
	deadCanaries int64
}

func newQueue(s *session, todo []task) *queue {
	rand.Shuffle(len(todo), func(i, j int) { todo[i], todo[j] = todo[j], todo[i] })
	slices.SortStableFunc(todo, func(a, b task) int { return cmp.Compare(a.Roll, b.Roll) })
	q := &queue{session: s, workers: min(cmp.Or(max(s.Workers, 0), runtime.GOMAXPROCS(0)), len(todo)), left: len(todo)}
	lanes := map[manifest.RepositoryID]*lane{}
	for _, t := range todo {
		l := lanes[t.Push.Repository]
		if l == nil {
			l = &lane{repository: t.Push.Repository, caches: map[cacheKey]*fileCache{}, advanced: make(chan struct{}, 1)}
			lanes[l.repository], q.lanes = l, append(q.lanes, l)
		}
		l.tasks, l.order = append(l.tasks, t), append(l.order, t.Push)
	}
	return q
}

// share returns one worker's part of the tasks that are left.
func (q *queue) share() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.left / q.workers
}

// take returns up to limit tasks of one roll, from the worker's own lane while that lasts.
// It avoids following a case with its twin, which the ages of inodes could show to be one.
func (q *queue) take(own *lane, limit int, previous manifest.GitID) (*lane, []task) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if own == nil || len(own.tasks) == 0 {
		if own = q.change(own); own == nil {
			return nil, nil
		}
	}
	tasks := own.tasks
	if len(tasks) > 1 && tasks[0].Push.Head.Commit == previous && tasks[0].Roll == tasks[1].Roll {
		tasks[0], tasks[1] = tasks[1], tasks[0]
	}
	count := 1
	for count < min(limit, len(tasks)) && tasks[count].Roll == tasks[0].Roll && !q.session.last(tasks[0]) {
		count++
	}
	own.tasks, q.left = tasks[count:], q.left-count
	own.taken.Add(int64(count))
	select {
	case own.advanced <- struct{}{}:
	default:
	}
	return own, tasks[:count:count]
}

// change leaves a finished lane for the least busy one that has work.
func (q *queue) change(old *lane) *lane {
	if old != nil {
		if old.users--; old.users == 0 {
			old.close()
		}
	}
	var best *lane
	for _, l := range q.lanes {
		if len(l.tasks) > 0 && (best == nil || l.users < best.users) {
			best = l
		}
	}
	if best != nil {
		best.users++
	}
	return best
}

func (q *queue) cache(l *lane, key cacheKey) *fileCache {
	q.mu.Lock()
	defer q.mu.Unlock()
	if l.caches[key] == nil {
		l.caches[key] = newFileCache(&q.session.spared[key.roll-manifest.FirstRoll])
	}
	return l.caches[key]
}

func (q *queue) close() {
	for _, l := range q.lanes {
		l.close()
	}
}

func (q *queue) open(ctx context.Context, l *lane) error {
	l.opening.Do(func() {
		var dir string
		if dir, l.err = q.session.Locate(ctx, l.repository); l.err == nil {
			l.source, l.err = workspace.Open(ctx, dir)
		}
		if l.err == nil && q.session.rig.wantsWholeTree() {
			var warmth context.Context
			warmth, l.stopWarming = context.WithCancel(ctx)
			l.warming.Go(func() { l.warm(warmth) })
		}
	})
	if l.err != nil {
		return fmt.Errorf("opening a case's repository: %w", l.err)
	}
	return nil
}

// warmAhead is how many of a lane's next cases are read into memory while others run.
const warmAhead = 4

// warm unpacks the trees that come next. It writes nothing, so no arm can see them early.
func (l *lane) warm(ctx context.Context) {
	for next := 0; next < len(l.order) && ctx.Err() == nil; {
		switch taken := int(l.taken.Load()); {
		case next < taken:
			next = taken
		case next < taken+warmAhead:
			if tree, err := l.source.Tree(ctx, l.order[next].Head); err == nil {
				tree.Warm(ctx)
			}
			next++
		default:
			select {
			case <-l.advanced:
			case <-ctx.Done():
			}
		}
	}
}

func (l *lane) close() {
	if l.stopWarming != nil {
		l.stopWarming()
		l.warming.Wait()
	}
	if l.source != nil {
		_ = l.source.Close() // It was only read.
	}
	l.source, l.caches = nil, nil
}
