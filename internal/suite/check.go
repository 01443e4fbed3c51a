package suite

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// A Check is a short digest of what a fix or a push must give. It says where a derivation
// went astray, and holds a run of part of a suite to the same cases as a run of the whole.
type Check string

// checksOf returns the check of each fix and push by its id. They are the same whichever hash the store uses.
func checksOf(ctx context.Context, s *store.Store, p manifest.Population) (map[string]Check, error) {
	standard, err := store.Open(ctx, store.Memory(), store.Options{Algorithm: store.BLAKE3})
	if err != nil {
		return nil, err
	}
	defer standard.Close()
	checks := map[string]Check{}
	for _, positive := range p.Positives {
		vulnerable, err1 := renamed(ctx, s, standard, positive.Vulnerable)
		fixed, err2 := renamed(ctx, s, standard, positive.Fixed)
		candidate, err3 := renamed(ctx, s, standard, positive.Candidate)
		if err := errors.Join(err1, err2, err3); err != nil {
			return nil, err
		}
		checks[positive.ID] = checkOf(vulnerable + fixed + candidate)
	}
	for _, push := range p.Ordinary {
		shown, err := renamed(ctx, s, standard, push.Case)
		if err != nil {
			return nil, err
		}
		checks[push.ID()] = checkOf(shown)
	}
	return checks, nil
}

func checkOf(digests string) Check { return Check(fmt.Sprintf("%.4x", sha256.Sum256([]byte(digests)))) }

// renamed returns the digest that an object without links has in the standard store.
func renamed[T store.Object](ctx context.Context, s, standard *store.Store, ref store.Ref[T]) (string, error) {
	if ref.Digest.Algorithm() == store.BLAKE3 {
		return ref.String(), nil
	}
	object, err := store.Get(ctx, s, ref)
	if err != nil {
		return "", err
	}
	ref, err = store.RefOf(standard, object)
	return ref.String(), err
}

// checks returns what the lock says [checksOf] must give.
func (l Lock) checks() map[string]Check {
	checks := map[string]Check{}
	for _, r := range l.Repositories {
		for _, fix := range r.Fixes {
			checks[fix.ID] = fix.Check
		}
		for _, pushes := range r.Pushes {
			for commit, check := range pushes {
				checks[manifest.Ordinary{Repository: r.ID, Commit: commit}.ID()] = check
			}
		}
	}
	return checks
}
