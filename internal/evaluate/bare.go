package evaluate

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// A tool's messages can quote source, and no rate depends on them. So a result also commits to each
// observation's bare form, which has none, and a publishable proof carries that in its place.

// bareAnswers lists, by their digests, those of a result's observations that have words.
type bareAnswers struct {
	Answers []bareAnswer `json:"answers"`
}

// Kind implements [store.Object].
func (bareAnswers) Kind() store.Kind { return store.Kind{Name: "bare-answers", Version: 1} }

type bareAnswer struct {
	Observation digest.Digest                   `json:"observation"`
	Bare        store.Ref[manifest.Observation] `json:"bare"`
}

func hasWords(o manifest.Observation) bool {
	worded := func(f scoring.Finding) bool { return f.Message != "" }
	return o.Reason != "" || slices.ContainsFunc(o.Findings, worded) || slices.ContainsFunc(o.BaseFindings, worded)
}

// Bare returns an observation without its reason and its findings' messages.
func Bare(o manifest.Observation) manifest.Observation {
	o.Reason, o.Findings, o.BaseFindings = "", slices.Clone(o.Findings), slices.Clone(o.BaseFindings)
	for _, findings := range [][]scoring.Finding{o.Findings, o.BaseFindings} {
		for i := range findings {
			findings[i].Message = ""
		}
	}
	return o
}

// observation reads one, or its bare form if that stands in for it.
func (b *Baseline) observation(ctx context.Context, ref store.Ref[manifest.Observation]) (manifest.Observation, error) {
	return store.Get(ctx, b.store, cmp.Or(b.standIns[ref.Digest], ref))
}

// noteBare adds an observation to a list, if its bare form is another object.
func (b *Baseline) noteBare(list []bareAnswer, ref store.Ref[manifest.Observation], o manifest.Observation) ([]bareAnswer, error) {
	if b.Registration.Rules == 0 || b.standIns[ref.Digest].IsZero() && !hasWords(o) {
		return list, nil
	}
	bare, err := store.RefOf(b.store, Bare(o))
	return append(list, bareAnswer{ref.Digest, bare}), err
}

func listed(answers []bareAnswer) bareAnswers {
	slices.SortFunc(answers, func(a, b bareAnswer) int { return cmp.Compare(a.Observation, b.Observation) })
	return bareAnswers{answers}
}

func (b *Baseline) digestOfBare(answers []bareAnswer) (digest.Digest, error) {
	if len(answers) == 0 {
		return "", nil
	}
	ref, err := store.RefOf(b.store.Dividing(), listed(answers))
	return ref.Digest, err
}

// LoadFor is [Load] for the baseline of a result. From a publishable proof, it reads bare answers.
func LoadFor(ctx context.Context, s *store.Store, result manifest.Result) (*Baseline, error) {
	b, err := Load(ctx, s, result.Registration)
	if err != nil {
		return nil, err
	}
	if b.wordless, err = withheld(ctx, s, result.Findings.Digest); err != nil || !b.wordless || result.Bare == "" {
		return b, err
	}
	list, err := store.Get(ctx, s, store.Ref[bareAnswers]{Digest: result.Bare})
	if errors.Is(err, store.ErrNotFound) {
		return nil, wrong("its findings are withheld, and the bare answers %s that stand in for them are missing", result.Bare)
	}
	b.standIns = map[digest.Digest]store.Ref[manifest.Observation]{}
	for _, answer := range list.Answers {
		b.standIns[answer.Observation] = answer.Bare
	}
	return b, err
}

func withheld(ctx context.Context, s *store.Store, d digest.Digest) (bool, error) {
	if d == "" {
		return false, nil
	}
	raw, err := s.Read(ctx, d)
	return raw.Withheld, err
}

// digestOf returns that of a result that was computed again. Where the tools' words are withheld, it takes them as stored.
func (b *Baseline) digestOf(recomputed, stored manifest.Result) (store.Ref[manifest.Result], error) {
	if !b.wordless {
		return b.Add(b.store.Dividing().Batch(), recomputed)
	}
	recomputed = WithoutWords(recomputed)
	recomputed.Findings = stored.Findings
	return store.RefOf(b.store.Dividing(), recomputed)
}
