package custody

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// Drop signs that one of a collection's ordinary pushes holds a real defect.
func (l *Ledger) Drop(ctx context.Context, vault *Vault, key ssh.Signer, push manifest.Ordinary, reason string) error {
	review := manifest.Review{Topic: manifest.TopicPush, Subject: push.Case.Digest, Push: push.ID(), Note: cmp.Or(reason, defectFound)}
	return l.Testify(ctx, vault, key, []manifest.Review{review})
}

// DropEverywhere drops a push from every open, current freeze that has it, where key is a reviewer's.
// A stranger's word, which is enough for a draft, retires nothing else.
func (l *Ledger) DropEverywhere(ctx context.Context, key ssh.Signer, id, reason string) error {
	state, err := l.Read(ctx)
	if err != nil {
		return err
	}
	for _, name := range state.Names() {
		c := state.Collections[name]
		if _, err := c.Reviewer(key.PublicKey()); err != nil || c.Frozen == nil || c.Sealed() || c.usable() != nil || state.Retired[c.Frozen.Population] != "" {
			continue
		}
		vault, err := l.Open(ctx, c, nil, "review")
		if err != nil {
			return err
		}
		cases, err := store.Get(ctx, vault.Store, store.Ref[manifest.Population]{Digest: c.Frozen.Population})
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(cases.Ordinary, func(push manifest.Ordinary) bool { return push.ID() == id }); i >= 0 {
			if err := l.Drop(ctx, vault, key, cases.Ordinary[i], reason); err != nil {
				return err
			}
		}
	}
	return nil
}
