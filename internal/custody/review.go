package custody

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// A Verdict is a reviewer's conclusion before it has been checked against its candidate.
type Verdict struct {
	Candidate digest.Digest
	Advice    []digest.Digest

	ParentHasDefect, FixRemovesIt, Reachable manifest.Answer
	EntryPoint                               string
	Ecosystem                                scoring.Ecosystem
	Sites                                    map[scoring.Family][]int
	Note                                     string
}

// Review turns a verdict into the statement to sign, less its reviewer.
func (verdict Verdict) Review(candidates []ledger.Weighed) (manifest.Review, error) {
	i := slices.IndexFunc(candidates, func(weighed ledger.Weighed) bool { return weighed.Ref.Digest == verdict.Candidate })
	if i < 0 {
		return manifest.Review{}, ledger.Refuse("no candidate has the digest %s; if it changed after it was shown, review it again", verdict.Candidate)
	}
	candidate := candidates[i].Candidate
	fix, err := fixReview(candidate, verdict)
	if err != nil {
		return manifest.Review{}, ledger.Refuse("the review of %s: %v", candidate.ID, err)
	}
	return manifest.Review{Topic: manifest.TopicFix, Subject: verdict.Candidate, Note: verdict.Note, Fix: &fix}, nil
}

func fixReview(candidate manifest.Candidate, verdict Verdict) (manifest.FixReview, error) {
	fix := manifest.FixReview{
		ParentHasDefect: verdict.ParentHasDefect, FixRemovesIt: verdict.FixRemovesIt, Reachable: verdict.Reachable,
		EntryPoint: strings.TrimSpace(verdict.EntryPoint), Advice: slices.Sorted(slices.Values(verdict.Advice)),
	}
	for _, answer := range []manifest.Answer{fix.ParentHasDefect, fix.FixRemovesIt, fix.Reachable} {
		if answer != manifest.Yes && answer != manifest.No && answer != manifest.Unsure {
			return fix, fmt.Errorf("answer each of the three questions with yes, no or unsure, not %q", answer)
		}
	}
	if !fix.Confirms() {
		return fix, nil
	}
	if fix.EntryPoint == "" {
		return fix, errors.New("name the entry point that reaches the defect")
	}
	if verdict.Ecosystem == "" {
		return fix, nil
	}
	if len(verdict.Sites) == 0 {
		return fix, errors.New("choose a family and its sites")
	}
	for _, family := range slices.Sorted(maps.Keys(verdict.Sites)) {
		label, err := labelOf(candidate, scoring.Scope{Family: family, Ecosystem: verdict.Ecosystem}, verdict.Sites[family])
		if err != nil {
			return fix, err
		}
		fix.Labels = append(fix.Labels, label)
	}
	return fix, nil
}

func labelOf(candidate manifest.Candidate, scope scoring.Scope, sites []int) (scoring.Label, error) {
	label := scoring.Label{Scope: scope}
	known := scoring.DefaultVocabulary().Families
	if _, ok := known[scope.Family]; !ok && !slices.Contains(candidate.Families, scope.Family) {
		return label, fmt.Errorf("%q is not a family; use one of %v, or one that the advisory's table names", scope.Family, slices.Sorted(maps.Keys(known)))
	}
	if len(sites) == 0 {
		return label, fmt.Errorf("choose at least one site for %s", scope.Family)
	}
	for _, i := range slices.Compact(slices.Sorted(slices.Values(sites))) {
		if i < 0 || i >= len(candidate.Sites) {
			return label, fmt.Errorf("it has only %d sites", len(candidate.Sites))
		}
		site := candidate.Sites[i]
		if site.Ecosystem != scope.Ecosystem {
			return label, fmt.Errorf("%s is %s, not %q", site.Site.Path, site.Ecosystem, scope.Ecosystem)
		}
		label.Sites, label.FixedSites = append(label.Sites, site.Site), append(label.FixedSites, site.Fixed...)
	}
	return label, nil
}

// ReviewCases signs reviews of fixes or pushes as the owner of key, and records those that are news.
func (k Custodian) ReviewCases(ctx context.Context, vault *Vault, key ssh.Signer, reviews []manifest.Review) error {
	_, err := k.Append(ctx, func(state *ledger.State) (*ledger.Event, error) {
		c := state.Collections[vault.Policy.Name]
		reviewer, err := c.Reviewer(key.PublicKey())
		if err != nil {
			return nil, err
		}
		standing, err := c.Count(ctx, vault.Store, c.Statements)
		if err != nil {
			return nil, err
		}
		var news []manifest.Review
		batch := vault.Store.Batch()
		for _, review := range reviews {
			if err := c.Takes(review.Topic); err != nil {
				return nil, err
			}
			review.Reviewer = reviewer
			ref, err := store.Add(batch, review)
			if err != nil {
				return nil, err
			}
			if !slices.ContainsFunc(standing[review.Subject], func(counted ledger.Counted) bool { return counted.Ref == ref }) {
				news = append(news, manifest.Review{Topic: review.Topic, Subject: ref.Digest, At: ledger.Now()})
			}
		}
		if len(news) == 0 {
			return nil, nil
		}
		if err := batch.Commit(ctx); err != nil {
			return nil, err
		}
		signed, err := k.SignAll(ctx, key, c.AsReviewer(), news...)
		return &ledger.Event{Reviewed: &ledger.Reviewed{Collection: c.Name, Statements: signed}}, err
	})
	return err
}

// Endorse signs a disclosure or an approval as the owner of key, and records it.
func (k Custodian) Endorse(ctx context.Context, c *ledger.Collection, key ssh.Signer, review manifest.Review) error {
	if ledger.Private(review.Topic) {
		return ledger.Refuse("a %s is reviewed at the desk", review.Topic)
	}
	review.At = ledger.Now()
	signed, err := k.Sign(ctx, key, c.AsMember(), review)
	if err != nil {
		return err
	}
	_, err = k.Append(ctx, func(state *ledger.State) (*ledger.Event, error) {
		now := state.Collections[c.Name]
		last := now.LatestWord(review.Subject, signed.Review.Reviewer)
		if subject, err := state.Awaiting(now, review.Topic); err == nil && subject == review.Subject && last != nil && last.Rejected == review.Rejected && last.Note == review.Note {
			return nil, nil
		}
		return &ledger.Event{Reviewed: &ledger.Reviewed{Collection: c.Name, Statements: []ledger.Signed{signed}}}, nil
	})
	return err
}

// Advise stores a model's opinions under the collection's seal.
func (k Custodian) Advise(ctx context.Context, vault *Vault, advice []manifest.Advice) error {
	batch := vault.Store.Batch()
	advised := ledger.Advised{Collection: vault.Policy.Name}
	for _, opinion := range advice {
		if opinion.Model == "" {
			return ledger.Refuse("advice must name the model that gave it")
		}
		if _, err := store.Get(ctx, vault.Store, opinion.Candidate); err != nil {
			return fmt.Errorf("advice on an unknown candidate: %w", err)
		}
		ref, err := store.Add(batch, opinion)
		if err != nil {
			return err
		}
		advised.Advice = append(advised.Advice, ref.Digest)
	}
	if err := batch.Commit(ctx); err != nil {
		return err
	}
	return k.Record(ctx, ledger.Event{Advised: &advised})
}

// Advice returns the collection's model advice, by candidate and then by digest.
func (v *Vault) Advice(ctx context.Context, state *ledger.State) (map[store.Ref[manifest.Candidate]]map[digest.Digest]manifest.Advice, error) {
	all := map[store.Ref[manifest.Candidate]]map[digest.Digest]manifest.Advice{}
	for _, d := range state.Collections[v.Policy.Name].Advice {
		advice, err := store.Get(ctx, v.Store, store.Ref[manifest.Advice]{Digest: d})
		if err != nil {
			return nil, err
		}
		if all[advice.Candidate] == nil {
			all[advice.Candidate] = map[digest.Digest]manifest.Advice{}
		}
		all[advice.Candidate][d] = advice
	}
	return all, nil
}
