package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// VerifyOptions say what [Store.Verify] checks.
type VerifyOptions struct {
	// Roots limits the check to these objects and all they lead to. With none,
	// every durable file of the store is checked.
	Roots []Link
	// Heads are journal heads kept somewhere safe. Each journal must still pass
	// through its head, and all that its entries up to there lead to is checked.
	Heads []Head
}

// Verified counts what [Store.Verify] checked.
type Verified struct {
	// Objects is the number of distinct objects, sealed ones included.
	Objects int
	// SealedUnchecked is how many of them this view could not open. Their
	// envelopes, ciphertext digests and links were checked; their content was not.
	SealedUnchecked int
}

// Verify reads from the back end, trusting nothing it has cached, and checks
// digests, canonical form, links, names and journals. The error names the
// first fault, and wraps [ErrCorrupt] if that is damage to the store. Others may
// write meanwhile.
//
// Verify shows that the store is consistent. Only a root or head that was kept
// elsewhere shows that nobody rewrote it consistently.
func (s *Store) Verify(ctx context.Context, options VerifyOptions) (Verified, error) {
	if err := s.ready(ctx); err != nil {
		return Verified{}, err
	}
	fresh := s.uncached()
	defer fresh.release()
	if len(options.Roots) == 0 {
		a, err := fresh.audit(ctx, options.Heads)
		if err != nil {
			return Verified{}, err
		}
		return a.count(), nil
	}
	return fresh.verifyRoots(ctx, options)
}

func (s *Store) verifyRoots(ctx context.Context, options VerifyOptions) (Verified, error) {
	roots := slices.Clone(options.Roots)
	err := s.followHeads(ctx, options.Heads, func(e Entry, _ []byte) error {
		roots = append(roots, e.Payload)
		return s.checkTarget(ctx, e)
	})
	if err != nil {
		return Verified{}, err
	}
	var verified Verified
	err = s.traverse(ctx, roots, func(r record) error {
		r, err := s.openIfAble(ctx, r)
		if verified.Objects++; r.sealed() {
			verified.SealedUnchecked++
		}
		return err
	}, nil)
	if err != nil {
		return Verified{}, err
	}
	return verified, nil
}

func (s *Store) checkTarget(ctx context.Context, e Entry) error {
	id, err := s.algorithm.parse(e.Payload.Digest)
	if err == nil {
		_, err = s.stored(ctx, id)
	}
	if errors.Is(err, ErrNotFound) {
		return dangling(fmt.Sprintf("entry %d", e.Head.Length), err)
	}
	return err
}

// followHeads visits every entry of each journal, from its start to the head.
func (s *Store) followHeads(ctx context.Context, heads []Head, visit func(Entry, []byte) error) error {
	for _, head := range heads {
		journal := s.Journal(head.Journal)
		err := journal.check(ctx, head)
		if err == nil {
			err = journal.follow(ctx, Head{}, head.Length, visit)
		}
		if err != nil {
			return fmt.Errorf("journal %q: %w", head.Journal, err)
		}
	}
	return nil
}
