package evaluate

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// bareSignatures checks what the ledger could not under rules 1, where the signature on the
// review of a fix or a push covered neither its topic nor its population.
func (a auditor) bareSignatures(ctx context.Context) error {
	topics := map[digest.Digest]manifest.Topic{}
	for _, entry := range a.state.Entries {
		for _, signed := range entry.Event.Statements() {
			earlier, repeated := topics[signed.Digest]
			topics[signed.Digest] = signed.Topic
			if signed.Review != nil {
				continue
			}
			c := a.state.Collections[entry.Event.Reviewed.Collection]
			genuine, err := a.genuine(ctx, c, signed, repeated)
			if err != nil {
				return err
			}
			if !genuine || repeated && earlier != signed.Topic {
				return wrong("ledger entry %d passes off a signature as a %s review of %s, which it was not made for", entry.Head.Length, signed.Topic, c.Name)
			}
		}
	}
	return nil
}

// genuine reports whether a bare signature may be what its event says, as far as the auditor can read.
// One that is repeated was first made for another population, which must then share the case.
func (a auditor) genuine(ctx context.Context, c *ledger.Collection, signed ledger.Signed, repeated bool) (bool, error) {
	review, err := store.Get(ctx, a.store, store.Ref[manifest.Review]{Digest: signed.Digest})
	if err == nil && (review.Topic != signed.Topic || !repeated || review.Topic == manifest.TopicFix) {
		return review.Topic == signed.Topic, nil
	}
	for i := 0; err == nil && i < len(c.Sourcings); i++ {
		var sourcing manifest.Sourcing
		sourcing, err = store.Get(ctx, a.store, store.Ref[manifest.Sourcing]{Digest: c.Sourcings[i]})
		if slices.ContainsFunc(sourcing.Repositories, func(r manifest.Repository) bool { return strings.HasPrefix(review.Push, string(r.ID)+"@") }) {
			return true, nil
		}
	}
	switch {
	case errors.Is(err, store.ErrSealed): // each seal has its own salt, so no two populations share a sealed review
		return !repeated, nil
	case errors.Is(err, store.ErrNotFound): // a bundle holds only what its root needs
		if repeated {
			a.noted["UNCHECKED: a review of "+c.Name+" was also made for another population, and what would show that it belongs to both is not here."] = true
		}
		return true, nil
	}
	return false, err
}
