package assay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"

	"filippo.io/age"
	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay/internal/custody"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/store"
)

// Errors that a caller can act on. Test for them with [errors.Is]. Reading
// what is held out without a key gives [store.ErrSealed].
var (
	// ErrRefused reports a step that the rules of custody do not allow. Nothing was spent.
	ErrRefused = ledger.ErrRefused
	// ErrSpent reports that a population's labels have already been opened.
	ErrSpent = ledger.ErrSpent
	// ErrInsufficient reports that there are too few cases for what was asked.
	ErrInsufficient = ledger.ErrInsufficient
	// ErrInstrument reports that an arm is missing, failed its probe or left work undone, or that a witness is down.
	ErrInstrument = replay.ErrInstrument
)

// Config sets up an [Engine].
type Config struct {
	// Dir is the directory of the store, which is created if need be. It is ignored if Store is set.
	Dir   string
	Store *store.Store
	// Parser finds functions in source files. Use syntax.New from package
	// population/syntax. Only the steps that read git history need it.
	Parser  population.Parser
	Mirrors population.Mirrors
	// Identities are the age keys of a custodian or reviewer. Only admission needs them.
	Identities []age.Identity
	// Key returns the SSH key that signs each freeze, registration, spend, observation and score, and the like. It is
	// called once, when there is first something to sign. A policy that names owners or witnesses needs it.
	Key func() (ssh.Signer, error)
	// Private lists files and directories, such as keys, that a sandboxed arm must never see.
	// Dir and the mirrors are always among them.
	Private []string
	// Workers is how many cases are worked on at once. The default is one per core.
	Workers int
	// Progress, if set, is told how far each long step has come. It may be called concurrently.
	Progress func(step string, done, total int)
	// Waiting, if set, is told whenever the work begins to read a repository or to run a detector on its cases, and done is
	// called when that is over. Waits for one repository may overlap. It never hears of one that is held out. It may be called concurrently.
	Waiting func(repository string) (done func())
	// Warn, if set, is told of a problem that does not stop the work, such as a failed probe. It may be called concurrently.
	Warn func(problem error)
}

// An Engine measures detectors and keeps the evidence in one store. It is safe
// for concurrent use, also by several processes that share the store.
type Engine struct {
	config Config
	store  *store.Store
	ledger custody.Custodian
	// working is shared by the steps of drafts and runs. A prune only ever tries it, so they may nest.
	working *sync.RWMutex
}

// Open returns an engine.
func Open(ctx context.Context, config Config) (*Engine, error) {
	s := config.Store
	if s == nil {
		if config.Dir == "" {
			return nil, errors.New("no store: set Config.Dir or Config.Store")
		}
		backend, err := store.Dir(config.Dir)
		if err != nil {
			return nil, err
		}
		if s, err = store.Open(ctx, backend, store.Options{}); err != nil {
			return nil, err
		}
	}
	s = s.Dividing() // No step may fail for the size of a record.
	config.Workers = cmp.Or(max(config.Workers, 0), runtime.GOMAXPROCS(0))
	if config.Progress == nil {
		config.Progress = func(string, int, int) {}
	}
	if config.Waiting == nil {
		config.Waiting = func(string) func() { return func() {} }
	}
	if config.Warn == nil {
		config.Warn = func(error) {}
	}
	record := ledger.New(s)
	record.Author.Build = strings.TrimSpace(custody.Version() + " " + custody.Commit())
	if config.Key != nil {
		var warned sync.Once
		record.Author.Key = sync.OnceValues(config.Key)
		record.Author.Unsigned = func(reason error) {
			warned.Do(func() { config.Warn(fmt.Errorf("this step goes unsigned: %w", reason)) })
		}
	}
	return &Engine{config, s, custody.Custodian{Ledger: record}, new(sync.RWMutex)}, nil
}

// Close closes the store, if Open opened it.
func (e *Engine) Close() error {
	if e.config.Store != nil {
		return nil
	}
	return e.store.Close()
}

func (e *Engine) builder(s *store.Store) (*population.Builder, error) {
	if e.config.Parser == nil {
		return nil, errors.New("no parser: set Config.Parser to syntax.New() from package population/syntax")
	}
	builder := &population.Builder{Store: s, Mirrors: e.config.Mirrors, Parser: e.config.Parser, Workers: e.config.Workers, Progress: e.config.Progress}
	if s == e.store { // Any other view holds a key, and so may be reading what is held out.
		builder.Waiting = e.config.Waiting
	}
	return builder, nil
}

// doing tells [Config.Progress] of a step that has no count, and returns what ends it.
func (e *Engine) doing(step string) (done func()) {
	e.config.Progress(step, 0, 1)
	return func() { e.config.Progress(step, 1, 1) }
}

// collection returns the ledger's state and, from it, the named population.
func (e *Engine) collection(ctx context.Context, name string) (*ledger.State, *ledger.Collection, error) {
	state, err := e.ledger.Read(ctx)
	if err != nil {
		return nil, nil, err
	}
	c, err := state.Collection(name)
	return state, c, err
}
