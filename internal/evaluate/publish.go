package evaluate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// sourceless names the kinds that have no place for source text or a tool's words. A kind that is not here is withheld.
var sourceless = []string{
	"arm", "bare-answers", "blind-manifest", "case", "census", "event", "freeze", "guard-exceptions", "policy", "population",
	"proof", "registration", "release", "replay-start", "replay-tally", "result", "review",
	"store.part", // reached only through an object that is not withheld
}

// Publish writes a bundle of a result that holds no source text. People's notes and the
// names of a tool's rules must be carried as they are, so it tells warn if one quotes a fix.
func Publish(ctx context.Context, s *store.Store, w io.Writer, root digest.Digest, warn func(error)) error {
	b, result, state, err := openResult(ctx, s, root)
	if err != nil {
		return err
	}
	if b.Registration.Rules == 0 {
		return errors.New("a result under rules 1 holds the detector's messages, which can quote source; " +
			"publish its figures with assay report --shareable, or measure the detector again")
	}
	contents, err := contentsOf(ctx, s, state, root)
	if err != nil {
		return err
	}
	if result.Bare != "" {
		contents.Roots, contents.Unsaved = append(contents.Roots, store.Link{Digest: result.Bare}), s.Dividing().Batch()
		if err := b.addBare(ctx, contents.Unsaved, result); err != nil {
			return err
		}
	}
	contents.Withhold = func(d digest.Digest, kind store.Kind) (bool, error) { return mayQuote(ctx, s, d, kind) }
	if receipt, named := contents.Names[ledger.ReceiptName(root)]; named {
		if quotes, err := mayQuote(ctx, s, receipt.Digest, manifest.Receipt{}.Kind()); err != nil {
			return err
		} else if quotes {
			delete(contents.Names, ledger.ReceiptName(root))
		}
	}
	if err := b.warnOfQuotes(ctx, state, result, warn); err != nil {
		return err
	}
	return s.WriteBundleOf(ctx, w, contents)
}

func (b *Baseline) addBare(ctx context.Context, unsaved *store.Batch, result manifest.Result) error {
	var answers []bareAnswer
	for _, arm := range result.Arms {
		for _, ref := range arm.Observations {
			o, err := b.observation(ctx, ref)
			if err != nil {
				return err
			}
			if hasWords(o) || !b.standIns[ref.Digest].IsZero() {
				bare, err := store.Add(unsaved, Bare(o))
				if err != nil {
					return err
				}
				answers = append(answers, bareAnswer{ref.Digest, bare})
			}
		}
	}
	ref, err := store.Add(unsaved, listed(answers))
	if err == nil && ref.Digest != result.Bare {
		return wrong("the observations of the result do not give its bare answers")
	}
	return err
}

func mayQuote(ctx context.Context, s *store.Store, d digest.Digest, kind store.Kind) (bool, error) {
	switch kind {
	case manifest.Observation{}.Kind():
		return holds(ctx, s, d, hasWords)
	case manifest.Calibration{}.Kind():
		return holds(ctx, s, d, func(c manifest.Calibration) bool { return len(c.Plan.RequiredAdded)+len(c.Plan.RequiredRemoved) > 0 })
	case manifest.Receipt{}.Kind():
		return holds(ctx, s, d, func(r manifest.Receipt) bool {
			return slices.ContainsFunc(slices.Collect(maps.Values(r.Efforts)), func(e manifest.Effort) bool { return len(e.Retried) > 0 })
		})
	}
	return !slices.Contains(sourceless, kind.Name), nil
}

// holds reports whether an object passes a test, or cannot be read.
func holds[T store.Object](ctx context.Context, s *store.Store, d digest.Digest, test func(T) bool) (bool, error) {
	object, err := store.Get(ctx, s, store.Ref[T]{Digest: d})
	if errors.Is(err, store.ErrSealed) {
		return true, nil
	}
	return err == nil && test(object), err
}

// shortestQuote is the length from which a line of source would not turn up in a note by chance.
const shortestQuote = 24

func (b *Baseline) warnOfQuotes(ctx context.Context, state *ledger.State, result manifest.Result, warn func(error)) error {
	notes, err := b.notes(ctx, state, result)
	if err != nil || notes == "" {
		return err
	}
	for _, positive := range b.Population.Positives {
		candidate, err := store.Get(ctx, b.store, positive.Candidate)
		if err != nil && !errors.Is(err, store.ErrSealed) {
			return err
		}
		source := candidate.Patch
		for _, site := range candidate.Sites {
			source += site.Source
		}
		for line := range strings.Lines(source) {
			if line = strings.TrimSpace(strings.TrimLeft(line, "+-")); len(line) >= shortestQuote && strings.Contains(notes, line) {
				warn(fmt.Errorf("a signed note or the name of a rule, which the proof must carry, quotes the source of %s: %.80q", positive.ID, line))
				break
			}
		}
	}
	return nil
}

// notes returns what people wrote in the ledger, and in the reviews behind a result, and the tools' names for what they found.
func (b *Baseline) notes(ctx context.Context, state *ledger.State, result manifest.Result) (string, error) {
	var reviews []manifest.Review
	if !result.Freeze.IsZero() {
		freeze, err := store.Get(ctx, b.store, result.Freeze)
		if err != nil {
			return "", err
		}
		if reviews, err = getAll(ctx, b.store, freeze.Reviews); err != nil {
			return "", err
		}
	}
	for _, entry := range state.Entries {
		for _, signed := range entry.Event.Statements() {
			if signed.Review != nil {
				reviews = append(reviews, *signed.Review)
			}
		}
	}
	var notes strings.Builder
	for _, review := range reviews {
		if notes.WriteString(review.Note); review.Fix != nil {
			notes.WriteString(review.Fix.EntryPoint)
		}
	}
	named := map[string]bool{}
	for _, arm := range result.Arms {
		for _, ref := range arm.Observations {
			o, err := b.observation(ctx, ref)
			if err != nil {
				return "", err
			}
			for _, f := range slices.Concat(o.Findings, o.BaseFindings) {
				named[f.Rule], named[string(f.Family)] = true, true
			}
		}
	}
	return notes.String() + strings.Join(slices.Collect(maps.Keys(named)), "\n"), nil
}
