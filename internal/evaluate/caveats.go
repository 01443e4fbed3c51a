package evaluate

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// caveats returns what qualifies the results that were asked about, and then the
// lapses of custody in the collections under them, or in the whole store.
func (a auditor) caveats(ctx context.Context, asked []digest.Digest, kinds map[store.Kind][]digest.Digest) (caveats []string, _ error) {
	for _, d := range asked {
		if !slices.Contains(kinds[manifest.Result{}.Kind()], d) {
			continue
		}
		result, err := store.Get(ctx, a.store, store.Ref[manifest.Result]{Digest: d})
		if err != nil {
			return nil, err
		}
		recorded, _ := a.state.Result(d)
		caveats = append(caveats, qualifications(result, a.state.Standing(recorded))...)
		caveats = append(caveats, a.state.Unattested(recorded, result)...)
	}
	for _, name := range a.state.Names() {
		c := a.state.Collections[name]
		freezes := slices.DeleteFunc(slices.Clone(c.Freezes), func(past ledger.PastFreeze) bool {
			return !slices.Contains(kinds[manifest.BlindManifest{}.Kind()], past.Manifest)
		})
		if len(asked) > 0 && len(freezes) == 0 {
			continue
		}
		lapses, err := a.lapses(ctx, c, freezes)
		if err != nil {
			return nil, err
		}
		caveats = append(caveats, lapses...)
	}
	return append(caveats, slices.Sorted(maps.Keys(a.noted))...), nil
}

type caveat struct {
	applies bool
	text    string
}

func thoseThatApply(caveats []caveat) (texts []string) {
	for _, c := range caveats {
		if c.applies {
			texts = append(texts, c.text)
		}
	}
	return texts
}

func qualifications(result manifest.Result, standing manifest.Standing) []string {
	return thoseThatApply([]caveat{
		{result.Synthetic, "SYNTHETIC: it says nothing about real code."},
		{result.Grade == manifest.Draft, "DRAFT: nobody has reviewed its labels."},
		{standing.Withdrawn != "", "WITHDRAWN: " + standing.Withdrawn},
		{standing.Retired != "", "RETIRED: " + standing.Retired},
		{standing.Superseded != "", "SUPERSEDED by " + standing.Superseded.String()},
		{standing.Release != "" && !standing.ReleaseReviewed, "UNREVIEWED: this ledger holds no approval of its release."},
	})
}

// lapses finds the traces of what rules 1 let honest people do, and of work left half done.
func (a auditor) lapses(ctx context.Context, c *ledger.Collection, freezes []ledger.PastFreeze) ([]string, error) {
	var exposed, unsealed, shaped bool
	var err error
	if c.Grade == manifest.Admission {
		if exposed, err = c.UnmarkedBefore.HasSeed(ctx, a.store, c.SeedMark); errors.Is(err, store.ErrNotFound) {
			a.noted["UNCHECKED: the earlier work that could have shown the seed of "+c.Name+" is not here."] = true
		} else if err != nil {
			return nil, err
		}
	}
	unclosed := c.Spent != nil && c.Scored == nil
	if unclosed && c.Sealed() {
		_, err := store.Get(ctx, a.public, store.Ref[manifest.Population]{Digest: c.Frozen.Population})
		unsealed = err == nil
	}
	for _, past := range freezes {
		strangers, err := a.shapedByStrangers(ctx, c, past)
		if err != nil && !errors.Is(err, store.ErrSealed) {
			return nil, err
		}
		shaped = shaped || strangers
	}
	givenUp := c.Withdrawn != nil || c.Demoted != nil || a.state.Retirement(a.state.Registrations[c.Registration]) != ""
	return thoseThatApply([]caveat{
		{a.state.JudgedSince(c), "OUTDATED: the result of " + c.Name + " does not count its reviewers' latest judgments."},
		{exposed, "SEED EXPOSED: the seed of " + c.Name + " was already stored in the clear, so its cases could be guessed and checked without a key."},
		{unsealed, "UNSEALED: the cases of " + c.Name + " can be read without a key, though its run has not closed."},
		{shaped, "OUTSIDE INFLUENCE: a freeze of " + c.Name + " passed over a push on the word of someone who is not its reviewer."},
		{unclosed && givenUp, "NO RESULT: " + c.Name + " was spent and then given up, and what its run found is not on record."},
	}), nil
}

// shapedByStrangers reports whether a freeze dropped a push that none of its own reviewers found a defect in.
func (a auditor) shapedByStrangers(ctx context.Context, c *ledger.Collection, past ledger.PastFreeze) (bool, error) {
	if past.Counts.Excluded[manifest.PushHoldsDefect] == 0 {
		return false, nil
	}
	cases, err := store.Get(ctx, a.store, store.Ref[manifest.Population]{Digest: past.Population})
	if err != nil {
		return false, err
	}
	reviews, err := c.Count(ctx, a.store, past.Statements)
	return err == nil && droppedByStrangers(cases, past, reviews), err
}
