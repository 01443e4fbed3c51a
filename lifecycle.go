package assay

import (
	"context"
	"slices"

	"github.com/opencontainers/go-digest"
	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/internal/custody"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/internal/sshkeys"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// Import keeps the files of a population made elsewhere, byte for byte, so that
// it can be withdrawn on the record. The roster is an allowed_signers file's
// text, and the key's owner is recorded as the producer. An import is never admissible.
func (e *Engine) Import(ctx context.Context, name, roster string, producer ssh.Signer, paths ...string) (manifest.Import, error) {
	imported := manifest.Import{Name: name}
	review, err := custody.WithProducer(manifest.ReviewPolicy{Roster: roster, Reviewers: 1}, producer.PublicKey())
	if err != nil {
		return imported, err
	}
	if review.Roster, err = e.ledger.RosterOnRecord(ctx, name, roster); err != nil {
		return imported, err
	}
	if imported.Files, err = custody.StoreFiles(ctx, e.store, paths); err != nil {
		return imported, err
	}
	_, err = custody.Start(ctx, e.ledger, e.store, ledger.Opened{Name: name, Imported: true, Review: review}, imported, producer)
	return imported, err
}

// Withdraw makes a population inadmissible, and its results no longer current.
// The key must be an independent reviewer's. Every byte and digest stays, and so do its holds.
func (e *Engine) Withdraw(ctx context.Context, name string, key ssh.Signer, reason, replacement string) error {
	_, c, err := e.collection(ctx, name)
	if err != nil {
		return err
	}
	review := manifest.Review{Topic: manifest.TopicWithdrawal, Subject: c.Origin, Note: reason, Replacement: replacement}
	signed, err := e.ledger.Sign(ctx, key, c.AsReviewer(), review)
	if err != nil {
		return err
	}
	return e.ledger.Record(ctx, ledger.Event{Withdrawn: &ledger.Withdrawn{Collection: name, Statement: signed}})
}

// Abandon closes a held-out population that was never spent, as after a slip in its policy.
// The key must be its producer's. It can never be opened again, so another admission may take its repositories.
func (e *Engine) Abandon(ctx context.Context, name string, key ssh.Signer, reason string) error {
	_, c, err := e.collection(ctx, name)
	if err != nil {
		return err
	}
	signed, err := e.ledger.Sign(ctx, key, c.AsMember(), manifest.Review{Topic: manifest.TopicAbandonment, Subject: c.Origin, Note: reason})
	if err != nil {
		return err
	}
	return e.ledger.Record(ctx, ledger.Event{Abandoned: &ledger.Abandoned{Collection: name, Statement: signed}})
}

// Demote gives up a held-out population whose cases have shaped a detector. Its
// labels are opened, its repositories reserved, and it serves for development only.
// If it was spent, what its run had found is recorded as a retired result.
func (e *Engine) Demote(ctx context.Context, name, reason string) error {
	_, c, err := e.collection(ctx, name)
	if err != nil {
		return err
	}
	vault, err := e.ledger.Open(ctx, c, e.config.Identities, "demotion")
	if err != nil {
		return err
	}
	state, err := e.ledger.Append(ctx, func(state *ledger.State) (*ledger.Event, error) {
		if state.Collections[name].Demoted != nil {
			return nil, nil // finish an interrupted demotion
		}
		return &ledger.Event{Demoted: &ledger.Demoted{Collection: name, Reason: reason}}, nil
	})
	if err != nil {
		return err
	}
	if c = state.Collections[name]; c.Spent != nil && c.Scored == nil {
		if err := e.closeEarly(ctx, vault.Reader, c.Registration); err != nil {
			return err
		}
	}
	if c.Revealed {
		return nil
	}
	reserved, err := custody.Reveal(ctx, c, custody.Unsealing(vault.Reader, e.config.Identities...), census.Tuning)
	if err != nil {
		return err
	}
	return e.ledger.Record(ctx, ledger.Event{Reserved: &ledger.Reserved{Census: reserved, Demoted: name}})
}

// Retire ends the baseline of a registration. Its results stay as they were, and are no longer current.
// For a reviewed population, the key must be on its roster.
func (e *Engine) Retire(ctx context.Context, registration digest.Digest, key ssh.Signer, reason string) error {
	state, err := e.ledger.Read(ctx)
	if err != nil {
		return err
	}
	_, c, err := state.Baseline(registration)
	if err != nil {
		return err
	}
	signed, err := e.ledger.Sign(ctx, key, ledger.Capacity{Within: registration, Identify: c.Person}, manifest.Review{Topic: manifest.TopicRetirement, Subject: registration, Note: reason})
	if err != nil {
		return err
	}
	return e.ledger.Record(ctx, ledger.Event{Retired: &ledger.Retired{Registration: registration, Statement: signed}})
}

// Park keeps the named arm out of admissions until [Engine.Unpark]. It may still run
// in development. maintainers, if not empty, is an allowed_signers file's text,
// with those who may unpark it beside the key's owner.
func (e *Engine) Park(ctx context.Context, arm string, key ssh.Signer, reason, maintainers string) error {
	_, err := e.ledger.Append(ctx, func(state *ledger.State) (*ledger.Event, error) {
		parked := ledger.Parked{Arm: arm, Maintainers: sshkeys.WithoutComments(maintainers)}
		review := manifest.Review{Topic: manifest.TopicParking, Subject: parked.Subject(state), Note: reason}
		var err error
		parked.Statement, err = e.ledger.Sign(ctx, key, ledger.AsAnyone(), review)
		return &ledger.Event{Parked: &parked}, err
	})
	return err
}

// Unpark records a maintainer's decision that a parked arm may be run for qualification.
func (e *Engine) Unpark(ctx context.Context, arm string, key ssh.Signer, decision string) error {
	_, err := e.ledger.Append(ctx, func(state *ledger.State) (*ledger.Event, error) {
		parked, err := state.Parking(arm)
		if err != nil {
			return nil, err
		}
		review := manifest.Review{Topic: manifest.TopicUnparking, Subject: parked.Statement.Digest, Note: decision}
		signed, err := e.ledger.Sign(ctx, key, ledger.Capacity{Identify: parked.Maintainer}, review)
		return &ledger.Event{Unparked: &ledger.Unparked{Arm: arm, Statement: signed}}, err
	})
	return err
}

// Reserve adds entries and relations to the reservation census. Nothing ever leaves it.
// An entry that is in the directory of mirrors gains its root commits, which reveal its forks.
func (e *Engine) Reserve(ctx context.Context, more census.Census) error {
	more.Entries = slices.Clone(more.Entries)
	for i, entry := range more.Entries {
		if e.config.Mirrors.Dir == "" || len(entry.Roots) > 0 {
			continue
		}
		if repository, err := e.config.Mirrors.Describe(ctx, manifest.Repository{ID: entry.Repository}); err == nil {
			more.Entries[i].Roots = repository.Roots
		}
	}
	_, err := e.ledger.Reserve(ctx, more)
	return err
}

// Census returns the reservation census. It says nothing of which repositories are held out.
func (e *Engine) Census(ctx context.Context) (census.Census, error) {
	state, err := e.ledger.Read(ctx)
	if err != nil {
		return census.Census{}, err
	}
	return state.Census, nil
}

// Guard scans a detector's source tree for the repositories of the named
// admission populations, or of all that are frozen and still held out. It needs a key to each that is still sealed.
func (e *Engine) Guard(ctx context.Context, dir string, exceptions census.Exceptions, names ...string) (census.GuardReport, error) {
	repositories, err := e.ledger.HeldOut(ctx, e.config.Identities, names)
	if err != nil {
		return census.GuardReport{}, err
	}
	return census.Guard(ctx, dir, repositories, exceptions)
}

// AddCalibration records a calibration, sound or not. A freeze goes by each evaluator's latest.
func (e *Engine) AddCalibration(ctx context.Context, calibration manifest.Calibration) (store.Ref[manifest.Calibration], error) {
	ref, err := store.Put(ctx, e.store, calibration)
	if err != nil {
		return ref, err
	}
	return ref, e.ledger.Record(ctx, ledger.Event{Calibrated: &ledger.Calibrated{Evaluator: calibration.Evaluator, Calibration: ref.Digest}})
}

// AddProof records a differential proof, successful or not. The record names its
// repository in the clear and so reserves it: prove held-out pairs after their release.
func (e *Engine) AddProof(ctx context.Context, proof manifest.Proof) (store.Ref[manifest.Proof], error) {
	if err := e.Reserve(ctx, census.Of(census.Development, "named in a proof", manifest.Repository{ID: proof.Repository})); err != nil {
		return store.Ref[manifest.Proof]{}, err
	}
	ref, err := store.Put(ctx, e.store, proof)
	if err != nil {
		return ref, err
	}
	return ref, e.ledger.Record(ctx, ledger.Event{Proved: &ledger.Proved{Proof: ref.Digest}})
}
