package assay

import (
	"context"

	"github.com/opencontainers/go-digest"
	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay/internal/custody"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// Disclose files a reviewer's conflicts of interest, or "none". No review counts without one.
func (e *Engine) Disclose(ctx context.Context, name string, key ssh.Signer, conflicts string) error {
	_, c, err := e.collection(ctx, name)
	if err != nil {
		return err
	}
	return e.ledger.Endorse(ctx, c, key, manifest.Review{Topic: manifest.TopicDisclosure, Subject: c.Origin, Note: conflicts})
}

// An Approval is a reviewer's word on a blind manifest, the guard's exceptions or a release.
type Approval struct {
	// Topic is [manifest.TopicManifest], [manifest.TopicExceptions] or [manifest.TopicRelease].
	Topic manifest.Topic
	// Subject is the digest of what the reviewer looked at. It must be the population's current one.
	Subject digest.Digest
	Reject  bool
	Note    string
}

// Approve signs an independent reviewer's approval, or rejection.
func (e *Engine) Approve(ctx context.Context, name string, key ssh.Signer, approval Approval) error {
	_, c, err := e.collection(ctx, name)
	if err != nil {
		return err
	}
	return e.ledger.Endorse(ctx, c, key, manifest.Review{Topic: approval.Topic, Subject: approval.Subject, Rejected: approval.Reject, Note: approval.Note})
}

// A Desk is a population opened for review. Before a spend it is the only way
// to see a held-out case: it needs a key, and opening it is logged.
type Desk struct {
	engine *Engine
	vault  *custody.Vault
}

// Desk opens a population for review.
func (e *Engine) Desk(ctx context.Context, name string) (*Desk, error) {
	_, c, err := e.collection(ctx, name)
	if err != nil {
		return nil, err
	}
	vault, err := e.ledger.Open(ctx, c, e.config.Identities, "review")
	if err != nil {
		return nil, err
	}
	return &Desk{e, vault}, nil
}

// Reviewer returns the independent reviewer who owns key, or says why its reviews would be refused.
func (d *Desk) Reviewer(ctx context.Context, key ssh.PublicKey) (manifest.Person, error) {
	_, c, err := d.engine.collection(ctx, d.vault.Policy.Name)
	if err != nil {
		return manifest.Person{}, err
	}
	return c.Reviewer(key)
}

// A Dossier is a candidate as a reviewer sees it.
type Dossier struct {
	// Digest is the candidate's, and is what a review signs for.
	Digest    digest.Digest      `json:"digest"`
	Candidate manifest.Candidate `json:"candidate"`
	// Advice is by digest. It comes from models, and never counts.
	Advice map[digest.Digest]manifest.Advice `json:"advice,omitempty"`
	// Reviews holds each reviewer's latest.
	Reviews []manifest.Review `json:"reviews,omitempty"`
	// Labels are what a freeze would now take. If there are none, Exclusion says why.
	Labels    []scoring.Label    `json:"labels,omitempty"`
	Exclusion manifest.Exclusion `json:"exclusion,omitzero"`
}

// Dossiers returns every candidate.
func (d *Desk) Dossiers(ctx context.Context) ([]Dossier, error) {
	state, weighing, err := d.weigh(ctx)
	if err != nil {
		return nil, err
	}
	advice, err := d.vault.Advice(ctx, state)
	if err != nil {
		return nil, err
	}
	dossiers := make([]Dossier, len(weighing.Candidates))
	for i, weighed := range weighing.Candidates {
		dossier := Dossier{Digest: weighed.Ref.Digest, Candidate: weighed.Candidate, Advice: advice[weighed.Ref], Labels: weighed.Labels}
		if len(weighed.Labels) == 0 {
			dossier.Exclusion = weighed.Exclusion
		}
		for _, counted := range weighing.Reviews[dossier.Digest] {
			dossier.Reviews = append(dossier.Reviews, counted.Review)
		}
		dossiers[i] = dossier
	}
	return dossiers, nil
}

func (d *Desk) weigh(ctx context.Context) (*ledger.State, ledger.Weighing, error) {
	state, err := d.engine.ledger.Read(ctx)
	if err != nil {
		return nil, ledger.Weighing{}, err
	}
	weighing, err := d.vault.Weigh(ctx, state)
	return state, weighing, err
}

// A FixVerdict is what a reviewer concluded about one candidate.
type FixVerdict struct {
	// Candidate is the [Dossier.Digest] that was shown, and Advice the model advice shown with it.
	Candidate digest.Digest
	Advice    []digest.Digest

	ParentHasDefect, FixRemovesIt, Reachable manifest.Answer
	// EntryPoint names the code through which the defect is reached. Three yeses need one.
	EntryPoint string
	// Ecosystem is left empty if it cannot be settled, which leaves the candidate out.
	Ecosystem scoring.Ecosystem
	// Sites gives, for each family, the indexes in the candidate's Sites that hold the defect.
	Sites map[scoring.Family][]int
	Note  string
}

// Review signs and records verdicts, all of them or none. A later verdict on a
// candidate replaces the same person's earlier one.
func (d *Desk) Review(ctx context.Context, key ssh.Signer, verdicts ...FixVerdict) error {
	_, weighing, err := d.weigh(ctx)
	if err != nil {
		return err
	}
	reviews := make([]manifest.Review, len(verdicts))
	for i, verdict := range verdicts {
		if reviews[i], err = custody.Verdict(verdict).Review(weighing.Candidates); err != nil {
			return err
		}
	}
	return d.engine.ledger.ReviewCases(ctx, d.vault, key, reviews)
}

// Advise stores a model's opinions, to be shown beside their candidates.
func (d *Desk) Advise(ctx context.Context, advice ...manifest.Advice) error {
	return d.engine.ledger.Advise(ctx, d.vault, advice)
}

// Draw returns the population that a freeze would now make, or the one that was
// spent or demoted, so that its ordinary pushes can be looked over.
func (d *Desk) Draw(ctx context.Context) (manifest.Population, error) {
	state, weighing, err := d.weigh(ctx)
	if err != nil {
		return manifest.Population{}, err
	}
	if c := state.Collections[d.vault.Policy.Name]; c.Frozen != nil && c.Changeable() != nil {
		return store.Get(ctx, d.vault.Store, store.Ref[manifest.Population]{Digest: c.Frozen.Population})
	}
	builder, err := d.engine.builder(d.vault.Store)
	if err != nil {
		return manifest.Population{}, err
	}
	ref, err := builder.Assemble(ctx, d.vault.Selection(state, weighing))
	if err != nil {
		return manifest.Population{}, err
	}
	return store.Get(ctx, d.vault.Store, ref)
}

// Patch returns a case of a draw as a unified diff.
func (d *Desk) Patch(ctx context.Context, draw manifest.Population, c store.Ref[manifest.Case]) (string, error) {
	return d.engine.patch(ctx, d.vault.Store, d.engine.config.Mirrors, draw, c)
}

// Drop records that an ordinary push holds a real defect. The next freeze draws
// another in its place, and a freeze that was already made is retired. So is that
// of any other open population that has the push, if the key is one of its reviewers'.
func (d *Desk) Drop(ctx context.Context, key ssh.Signer, push manifest.Ordinary, reason string) error {
	if reason == "" {
		return ledger.Refuse("give the reason for dropping the push")
	}
	if err := d.engine.ledger.Drop(ctx, d.vault, key, push, reason); err != nil {
		return err
	}
	return d.engine.ledger.DropEverywhere(ctx, key, push.ID(), reason)
}
