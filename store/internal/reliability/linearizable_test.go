package reliability_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"golang.org/x/sync/errgroup"

	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/store"
)

const (
	soundAppender    = "appender"
	carelessAppender = "careless appender"
)

func TestJournalIsLinearizableInADirectory(t *testing.T) {
	testenv.Slow(t)
	if !linearizable(t, soundAppender, t.TempDir(), 8, 60) {
		t.Error("no single order of the operations explains what the processes saw")
	}
}

func TestJournalIsLinearizableOnS3(t *testing.T) {
	testenv.Slow(t)
	server := testenv.Seaweed(t)
	server.Setenv(t, server.Owner)
	if !linearizable(t, soundAppender, "s3://"+server.Bucket+"/store", 4, 25) {
		t.Error("no single order of the operations explains what the processes saw")
	}
}

func TestTheCheckerCatchesTwoWinners(t *testing.T) {
	if linearizable(t, carelessAppender, t.TempDir(), 3, 1) {
		t.Error("a back end that lets every writer win passed")
	}
}

// A request appends Payload at After or, with no payload, reads from After.
type request struct {
	After   store.Head
	Payload store.Link `json:",omitzero"`
}

// A reply has the entries read or the one appended. A conflict has none.
type reply struct{ Entries []store.Entry }

// journalModel is a journal that does one thing at a time. Its state is its entries.
var journalModel = porcupine.Model{
	Init:  func() any { return []store.Entry(nil) },
	Equal: func(a, b any) bool { return slices.Equal(a.([]store.Entry), b.([]store.Entry)) },
	Step: func(state, input, output any) (bool, any) {
		entries, in, out := state.([]store.Entry), input.(request), output.(reply).Entries
		at := int(in.After.Length)
		switch {
		case at > len(entries) || at > 0 && entries[at-1].Head != in.After:
			return false, state
		case in.Payload.IsZero():
			return slices.Equal(out, entries[at:]), state
		case at < len(entries):
			return len(out) == 0, state
		}
		appended := len(out) == 1 && out[0].Head.Length == in.After.Length+1
		return appended, slices.Concat(entries, out)
	},
}

// An appender is a process, and the history of what it was asked.
type appender struct {
	*process
	id       int
	payloads []store.Link
	head     store.Head
	history  []porcupine.Operation
}

// linearizable has processes read and append at once, and checks their history.
// All calls are timed here, so that one clock orders them.
func linearizable(t *testing.T, role, location string, processes, operations int) bool {
	ctx := t.Context()
	s, err := open(ctx, location)
	check(t, err)
	defer s.Close()
	batch, appenders := s.Batch(), make([]*appender, processes)
	for id := range appenders {
		p, err := spawn(ctx, role, location)
		check(t, err)
		defer func() { check(t, errors.Join(p.stdin.Close(), p.Wait())) }()
		appenders[id] = &appender{process: p, id: id}
		for n := range operations {
			ref, err := store.Add(batch, newRecord(fmt.Sprint(id, n), 0))
			check(t, err)
			appenders[id].payloads = append(appenders[id].payloads, ref.Link())
		}
	}
	check(t, batch.Commit(ctx))

	start := time.Now()
	// Everyone first tries for entry 1, then runs free, and at last reads it all.
	for _, phase := range []func(*appender) error{
		func(a *appender) error { return a.call(start, request{Payload: a.payloads[0]}) },
		func(a *appender) error { return a.runFree(start) },
		func(a *appender) error { return a.call(start, request{}) },
	} {
		var group errgroup.Group
		for _, a := range appenders {
			group.Go(func() error { return phase(a) })
		}
		check(t, group.Wait())
	}
	var history []porcupine.Operation
	for _, a := range appenders {
		history = append(history, a.history...)
	}
	conflicts := 0
	for _, op := range history {
		if !op.Input.(request).Payload.IsZero() && op.Output.(reply).Entries == nil {
			conflicts++
		}
	}
	t.Logf("%d processes, %d operations, %d entries, %d conflicts", processes, len(history), appenders[0].head.Length, conflicts)
	return porcupine.CheckOperations(journalModel, history)
}

func (a *appender) runFree(start time.Time) error {
	random := randomFor(fmt.Sprint(*seed, a.id))
	for _, payload := range a.payloads[1:] {
		if random.IntN(2) == 0 {
			payload = store.Link{}
		}
		if err := a.call(start, request{a.head, payload}); err != nil {
			return err
		}
	}
	return nil
}

func (a *appender) call(start time.Time, in request) error {
	var out reply
	called := time.Since(start)
	if err := errors.Join(json.NewEncoder(a.stdin).Encode(in), a.stdout.Decode(&out)); err != nil {
		return fmt.Errorf("process %d: %w", a.id, err)
	}
	a.history = append(a.history, porcupine.Operation{
		ClientId: a.id, Input: in, Output: out, Call: int64(called), Return: int64(time.Since(start)),
	})
	if len(out.Entries) > 0 {
		a.head = out.Entries[len(out.Entries)-1].Head
	}
	return nil
}

// careless tells the loser of a race that it won.
type careless struct{ store.Backend }

func (c careless) Create(ctx context.Context, key string, data []byte) error {
	if err := c.Backend.Create(ctx, key, data); !errors.Is(err, store.ErrExists) {
		return err
	}
	return nil
}

// serveJournal answers requests until its input ends.
func serveJournal(ctx context.Context, location string, broken bool) error {
	backend, err := backendAt(ctx, location)
	if err != nil {
		return err
	}
	if broken {
		backend = careless{backend}
	}
	s, err := store.Open(ctx, backend, store.Options{MustExist: true})
	if err != nil {
		return err
	}
	requests, replies := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var in request
		if err := requests.Decode(&in); errors.Is(err, io.EOF) {
			return s.Close()
		} else if err != nil {
			return err
		}
		entries, err := perform(ctx, s.Journal(ledger), in)
		if err != nil {
			return err
		}
		if err := replies.Encode(reply{entries}); err != nil {
			return err
		}
	}
}

func perform(ctx context.Context, journal *store.Journal, in request) ([]store.Entry, error) {
	if in.Payload.IsZero() {
		return journal.Read(ctx, in.After)
	}
	head, err := journal.Append(ctx, in.After, in.Payload)
	if errors.Is(err, store.ErrConflict) {
		return nil, nil
	}
	return []store.Entry{{Head: head, Payload: in.Payload}}, err
}
