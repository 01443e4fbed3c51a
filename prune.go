package assay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/attempts"
	"github.com/assaybench/assay/internal/evaluate"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/internal/suite"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// PruneOptions say which drafts and trials [Engine.Prune] drops.
type PruneOptions struct {
	// Before is the cut-off: what was made or recorded after it stays. The zero time drops nothing new.
	Before time.Time
	// Keep lists results, registrations and drafts that stay whatever their age. A draft keeps the runs on it.
	Keep []digest.Digest
	// DryRun only says what would go. Its count of bytes is an estimate.
	DryRun bool
}

// Pruned is what a prune drops, oldest first.
type Pruned struct {
	Runs   []PrunedRun   `json:"runs"`
	Drafts []DraftStatus `json:"drafts"`
	store.Reclaimed
}

// A PrunedRun is a registration that is dropped, with its results.
type PrunedRun struct {
	Registration digest.Digest  `json:"registration"`
	Grade        manifest.Grade `json:"grade"`
	// Population is a name, or a draft's digest.
	Population string          `json:"population"`
	Arms       []string        `json:"arms"`
	Trial      string          `json:"trial,omitempty"`
	Results    []digest.Digest `json:"results"`
	// At is when it was last recorded, in RFC 3339.
	At string `json:"at"`
}

// Prune drops old drafts, the runs on them, and development runs with a [Plan.Trial]. Their results, answers and raw
// output go, unless a run that stays uses them. It never drops an admission, a reviewed population, a reservation,
// a run that someone has judged or retired, or one under rules 1, which could not be made again. The ledger
// keeps every entry, and records the prune.
//
// It fails with [ErrRefused] during one of this engine's runs, and with [store.ErrConflict] while
// others use the store. It is safe to stop: see [store.Store.Prune].
func (e *Engine) Prune(ctx context.Context, options PruneOptions) (pruned Pruned, err error) {
	var discard store.Discard
	if options.DryRun {
		if pruned, discard, err = e.choosePruned(ctx, options); err == nil {
			pruned.Reclaimed, err = e.store.Prunable(ctx, discard)
		}
		return pruned, err
	}
	if !e.working.TryLock() {
		return pruned, fmt.Errorf("%w: this engine has a run under way; prune when it has ended", ErrRefused)
	}
	defer e.working.Unlock()
	reclaimed, err := e.store.Prune(ctx, func(s *store.Store) (store.Discard, error) {
		alone, err := Open(ctx, Config{Store: s})
		if err != nil {
			return discard, err
		}
		if pruned, discard, err = alone.choosePruned(ctx, options); err != nil || len(pruned.Runs) == 0 {
			return discard, err
		}
		var event ledger.Pruned
		for _, run := range pruned.Runs {
			event.Registrations = append(event.Registrations, run.Registration)
		}
		return discard, alone.ledger.Record(ctx, ledger.Event{Pruned: &event})
	})
	pruned.Reclaimed = reclaimed
	return pruned, err
}

func (e *Engine) holdOffPrunes() (done func()) {
	e.working.RLock()
	return e.working.RUnlock
}

func (e *Engine) choosePruned(ctx context.Context, options PruneOptions) (pruned Pruned, _ store.Discard, _ error) {
	state, err := e.ledger.Read(ctx)
	if err != nil {
		return pruned, store.Discard{}, err
	}
	drafts, err := e.drafts(ctx, state)
	if err != nil {
		return pruned, store.Discard{}, err
	}
	for _, d := range options.Keep {
		_, isResult := state.Result(d)
		_, isRegistration := state.Registrations[d]
		if !isResult && !isRegistration && !slices.ContainsFunc(drafts, func(draft DraftStatus) bool { return draft.Digest == d }) {
			return pruned, store.Discard{}, fmt.Errorf("%s is no result, registration or draft of this store, so it cannot be kept; assay status lists them", d)
		}
	}
	if pruned.Runs, err = e.oldRuns(ctx, state, options); err != nil {
		return pruned, store.Discard{}, err
	}
	// What an earlier prune dropped is named again, in case that one was stopped.
	going := state.Dropped()
	for _, run := range pruned.Runs {
		for _, d := range append(run.Results, run.Registration) {
			going[d] = true
		}
	}
	discard, err := e.runsDiscard(ctx, state, going)
	if err != nil {
		return pruned, discard, err
	}
	inUse := map[digest.Digest]bool{}
	for d, r := range state.Registrations {
		inUse[r.Population] = inUse[r.Population] || !going[d]
	}
	pruned.Drafts = []DraftStatus{}
	for _, draft := range drafts {
		origin := suite.OriginName(store.Ref[manifest.Population]{Digest: draft.Digest})
		if !inUse[draft.Digest] && options.drops(draft.At, draft.Digest) {
			pruned.Drafts, discard.Names = append(pruned.Drafts, draft), append(discard.Names, draftPrefix+draft.Digest.Encoded(), origin)
		} else if link, err := e.store.Name(ctx, origin); err == nil {
			discard.Keep = append(discard.Keep, link)
		} else if !errors.Is(err, store.ErrNotFound) {
			return pruned, discard, err
		}
	}
	return pruned, discard, nil
}

// drops reports whether something of this age goes, unless one of the digests is to be kept.
func (o PruneOptions) drops(at string, digests ...digest.Digest) bool {
	when, err := time.Parse(time.RFC3339, at)
	return err == nil && !when.After(o.Before) && !slices.ContainsFunc(digests, func(d digest.Digest) bool { return slices.Contains(o.Keep, d) })
}

func (e *Engine) oldRuns(ctx context.Context, state *ledger.State, options PruneOptions) ([]PrunedRun, error) {
	latest, results := map[digest.Digest]string{}, map[digest.Digest][]digest.Digest{}
	for _, entry := range state.Entries {
		if r := entry.Event.Registered; r != nil {
			latest[r.Registration] = entry.Event.At
		}
		latest[entry.Event.Registration()] = entry.Event.At
	}
	for _, scored := range state.Results {
		results[scored.Registration] = append(results[scored.Registration], scored.Result)
	}
	runs := []PrunedRun{}
	for d, prunable := range state.Prunable() {
		r := state.Registrations[d]
		if !prunable || !options.drops(latest[d], append(results[d], d, r.Population)...) {
			continue
		}
		registration, err := store.Get(ctx, e.store, store.Ref[manifest.Registration]{Digest: d})
		if errors.Is(err, store.ErrNotFound) || err == nil && (registration.Rules == 0 || r.Grade != manifest.Draft && registration.Trial == "") {
			continue
		} else if err != nil {
			return nil, err
		}
		run := PrunedRun{
			Registration: d, Grade: r.Grade, Population: cmp.Or(r.Collection, r.Population.String()),
			Trial: registration.Trial, Results: append([]digest.Digest{}, results[d]...), At: latest[d],
		}
		for _, arm := range r.Arms {
			run.Arms = append(run.Arms, arm.Name)
		}
		runs = append(runs, run)
	}
	slices.SortFunc(runs, func(a, b PrunedRun) int {
		return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Registration, b.Registration))
	})
	return runs, nil
}

// runsDiscard gives up the registrations and results that are going, and keeps all else that the ledger cites.
func (e *Engine) runsDiscard(ctx context.Context, state *ledger.State, going map[digest.Digest]bool) (store.Discard, error) {
	jobs := map[bool][]attempts.Job{}
	for _, entry := range state.Entries {
		r := entry.Event.Registered
		if r == nil || r.Grade == manifest.Admission {
			continue
		}
		own, err := e.jobsOf(ctx, r.Registration)
		if err != nil {
			return store.Discard{}, err
		}
		jobs[going[r.Registration]] = append(jobs[going[r.Registration]], own...)
	}
	discard, err := attempts.Unwanted(ctx, jobs[true], jobs[false])
	discard.Memos = "sourcing/"
	for d := range going {
		discard.Objects, discard.Names = append(discard.Objects, store.Link{Digest: d}), append(discard.Names, ledger.ReceiptName(d))
	}
	kept := slices.Clone(state.Unmarked.Drafts())
	for _, entry := range state.Entries {
		kept = append(kept, entry.Event.Summary().Cites...)
	}
	for _, d := range kept {
		if !going[d] {
			discard.Keep = append(discard.Keep, store.Link{Digest: d})
		}
	}
	return discard, err
}

// jobsOf returns none for a registration that is already gone.
func (e *Engine) jobsOf(ctx context.Context, registration digest.Digest) ([]attempts.Job, error) {
	baseline, err := evaluate.Load(ctx, e.store, store.Ref[manifest.Registration]{Digest: registration})
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	jobs := make([]attempts.Job, len(baseline.Arms))
	for i := range jobs {
		if jobs[i], err = baseline.Job(i); err != nil {
			return nil, err
		}
		jobs[i].Case = nil // It would keep every population in memory at once.
	}
	return jobs, nil
}
