package ledger

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// minOrdinary is the fewest ordinary pushes per positive that a frozen population may have.
const minOrdinary = 20

// MinSeed is long enough that the seed of an admission cannot be guessed from its public mark.
const MinSeed = 32

// CheckPolicy refuses a policy that could not lead to a valid freeze.
func CheckPolicy(policy manifest.Policy) error {
	switch {
	case policy.Grade != manifest.Development && policy.Grade != manifest.Admission:
		return Refuse("the grade of a population is %q or %q, not %q", manifest.Development, manifest.Admission, policy.Grade)
	case policy.Draw.OrdinaryPerPositive < minOrdinary:
		return Refuse("a frozen population needs %d or more ordinary pushes per positive", minOrdinary)
	case policy.Grade == manifest.Admission && len(policy.Draw.Seed) < MinSeed:
		return Refuse("the seed of an admission is a secret of %d or more characters; assay population init writes one", MinSeed)
	}
	return CheckName(policy.Name)
}

// ErrSeedExposed refuses an admission whose seed anyone could read, and so test guesses against its digests.
var ErrSeedExposed = Refuse("that seed is already stored in the clear, by a draft or a development population; choose a new secret")

// SeedMark lets the ledger recognise a seed without showing it.
func SeedMark(seed string) digest.Digest { return digest.FromString("assay seed\x00" + seed) }

// Unmarked lists the work that stored a seed in the clear under rules 1, which put no mark of it in the ledger.
type Unmarked struct{ policies, drafts []digest.Digest }

// HasSeed reports whether any of the work has the seed with this mark. Its error wraps
// [store.ErrNotFound] if none that is there has, and some is not there, as in a bundle.
func (u Unmarked) HasSeed(ctx context.Context, s *store.Store, mark digest.Digest) (_ bool, missing error) {
	for _, d := range slices.Concat(u.policies, u.drafts) {
		draw, err := u.drawOf(ctx, s, d)
		if err == nil && SeedMark(draw.Seed) == mark {
			return true, nil
		} else if err != nil && !errors.Is(err, store.ErrNotFound) {
			return false, err
		}
		missing = cmp.Or(missing, err)
	}
	return false, missing
}

func (u Unmarked) drawOf(ctx context.Context, s *store.Store, d digest.Digest) (manifest.DrawPolicy, error) {
	if slices.Contains(u.policies, d) {
		policy, err := store.Get(ctx, s, store.Ref[manifest.Policy]{Digest: d})
		return policy.Draw, err
	}
	draft, err := store.Get(ctx, s, store.Ref[manifest.Population]{Digest: d})
	if err != nil {
		return manifest.DrawPolicy{}, err
	}
	sourcing, err := store.Get(ctx, s, draft.Sourcing)
	return sourcing.Policy, err
}
