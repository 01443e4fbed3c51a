package custody

import (
	"cmp"
	"context"
	"slices"

	"github.com/opencontainers/go-digest"
	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// Judge signs a call on a finding of one of a registration's results, unless it is the signer's standing word.
func (k Custodian) Judge(ctx context.Context, registration digest.Digest, key ssh.Signer, review manifest.Review) error {
	_, err := k.Append(ctx, func(state *ledger.State) (*ledger.Event, error) {
		_, c, err := state.Baseline(registration)
		if err != nil {
			return nil, err
		}
		judge, err := c.Reviewer(key.PublicKey())
		if err != nil {
			return nil, err
		}
		last := state.Corrected(registration, review)
		if was := last.Review; was != nil && was.Within == registration && was.Reviewer == judge && *was.Judgment == *review.Judgment && was.Note == review.Note {
			return nil, nil
		}
		review.Corrects = last.Digest
		signed, err := k.Sign(ctx, key, ledger.Capacity{Within: registration, Identify: c.Reviewer}, review)
		return &ledger.Event{Judged: &ledger.Judged{Registration: registration, Statement: signed}}, err
	})
	return err
}

// Drop signs that one of a collection's ordinary pushes holds a real defect.
func (k Custodian) Drop(ctx context.Context, vault *Vault, key ssh.Signer, push manifest.Ordinary, reason string) error {
	review := manifest.Review{Topic: manifest.TopicPush, Subject: push.Case.Digest, Push: push.ID(), Note: cmp.Or(reason, ledger.DefectFound)}
	return k.ReviewCases(ctx, vault, key, []manifest.Review{review})
}

// DropEverywhere drops a push from every open, current freeze that has it, where key is a reviewer's.
// A stranger's word, which is enough for a draft, retires nothing else.
func (k Custodian) DropEverywhere(ctx context.Context, key ssh.Signer, id, reason string) error {
	state, err := k.Read(ctx)
	if err != nil {
		return err
	}
	for _, name := range state.Names() {
		c := state.Collections[name]
		if _, err := c.Reviewer(key.PublicKey()); err != nil || c.Frozen == nil || c.Sealed() || c.Usable() != nil || state.FreezeRetired(c) != "" {
			continue
		}
		vault, err := k.Open(ctx, c, nil, "review")
		if err != nil {
			return err
		}
		cases, err := store.Get(ctx, vault.Store, store.Ref[manifest.Population]{Digest: c.Frozen.Population})
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(cases.Ordinary, func(push manifest.Ordinary) bool { return push.ID() == id }); i >= 0 {
			if err := k.Drop(ctx, vault, key, cases.Ordinary[i], reason); err != nil {
				return err
			}
		}
	}
	return nil
}
