package custody

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"filippo.io/age"
	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// handedOver are the topics on which a statement can be made away from the store.
var handedOver = []manifest.Topic{
	manifest.TopicTerms, manifest.TopicDisclosure, manifest.TopicFix, manifest.TopicPush, manifest.TopicManifest, manifest.TopicExceptions,
	manifest.TopicRelease, manifest.TopicFinding, manifest.TopicWithdrawal, manifest.TopicRetirement,
}

// Received says what came of a handover.
type Received struct {
	Population string
	From       []string
	Taken      map[manifest.Topic]int
	// Known counts the statements that were on record, or that their signer had since corrected.
	Known   int
	Refused []string
}

var errKnown = errors.New("on record already")

// An intake takes one handover into the store. Nothing of the file is trusted: each
// statement goes before the ledger's rules, and each record is stored anew from its content.
type intake struct {
	Custodian
	file       *store.Store
	identities []age.Identity
	name       string
	// vault is opened for the first review of a case.
	vault *Vault
}

// Receive records each statement of a handover that the ledger lacks and still takes.
func (k Custodian) Receive(ctx context.Context, path string, identities []age.Identity) (Received, error) {
	file, roots, err := store.OpenBundle(ctx, path)
	if errors.Is(err, store.ErrNotFound) {
		return Received{}, err
	}
	var handover Handover
	if err == nil {
		defer file.Close()
		handover, err = store.Get(ctx, file, store.Ref[Handover](append(roots, store.Link{})[0]))
	}
	if err != nil {
		//nolint:errorlint // A bad file is bad input, and must not pass for damage to the store.
		return Received{}, fmt.Errorf("%s is not a whole file from assay review send or assay population register --invitation; ask for it again (%v)", path, err)
	}
	state, err := k.Read(ctx)
	if err != nil {
		return Received{}, err
	}
	names := state.Names()
	i := slices.IndexFunc(names, func(name string) bool { return state.Collections[name].Origin == handover.Origin })
	if i < 0 {
		return Received{}, ledger.Refuse("%s is for a population that this store does not have; check --store, or send a new packet or invitation", path)
	}
	in := intake{Custodian: k, file: Unsealing(file, identities...), identities: identities, name: names[i]}
	received := Received{Population: in.name, From: []string{}, Taken: map[manifest.Topic]int{}, Refused: []string{}}
	for rest := handover.Statements; len(rest) > 0; {
		// A run of reviews of cases shares one event.
		n := slices.IndexFunc(rest, func(signed ledger.Signed) bool { return !ledger.Private(signed.Topic) })
		if n < 0 {
			n = len(rest)
		}
		n = max(n, 1)
		if err := in.take(ctx, rest[:n], &received); err != nil {
			return received, fmt.Errorf("%s: %w", path, err)
		}
		rest = rest[n:]
	}
	return received, nil
}

func (in *intake) take(ctx context.Context, statements []ledger.Signed, received *Received) error {
	var taken []ledger.Signed
	var passed []error
	_, err := in.Append(ctx, func(state *ledger.State) (*ledger.Event, error) {
		taken, passed = nil, nil
		check := in.checker(state)
		for _, signed := range statements {
			switch err := check(ctx, signed); {
			case err == nil:
				taken = append(taken, signed)
			case errors.Is(err, errKnown) || errors.Is(err, ledger.ErrRefused) || errors.Is(err, ledger.ErrSpent):
				passed = append(passed, fmt.Errorf("a %s statement: %w", signed.Topic, err))
			default:
				return nil, err
			}
		}
		if len(taken) == 0 {
			return nil, nil
		}
		event := in.event(taken...)
		return &event, in.keepStatements(ctx, taken)
	})
	if err != nil {
		return err
	}
	for _, signed := range taken {
		if received.Taken[signed.Topic]++; !slices.Contains(received.From, signed.Review.Reviewer.Principal) {
			received.From = append(received.From, signed.Review.Reviewer.Principal)
		}
	}
	for _, reason := range passed {
		if errors.Is(reason, errKnown) {
			received.Known++
		} else {
			received.Refused = append(received.Refused, reason.Error())
		}
	}
	return nil
}

func (in *intake) event(statements ...ledger.Signed) ledger.Event {
	switch first := statements[0]; first.Topic {
	case manifest.TopicFinding:
		return ledger.Event{Judged: &ledger.Judged{Registration: first.Review.Within, Statement: first}}
	case manifest.TopicRetirement:
		return ledger.Event{Retired: &ledger.Retired{Registration: first.Review.Within, Statement: first}}
	case manifest.TopicWithdrawal:
		return ledger.Event{Withdrawn: &ledger.Withdrawn{Collection: in.name, Statement: first}}
	}
	return ledger.Event{Reviewed: &ledger.Reviewed{Collection: in.name, Statements: statements}}
}

// checker returns the test of whether a statement can be recorded next. It stores the records of one that can.
func (in *intake) checker(state *ledger.State) func(context.Context, ledger.Signed) error {
	c, onRecord := state.Collections[in.name], statementsIn(state)
	var weighing *ledger.Weighing
	return func(ctx context.Context, signed ledger.Signed) error {
		if onRecord[signed.Digest] {
			return errKnown
		}
		if signed.Review == nil || !concerns(state, in.event(signed), c.Name) {
			return ledger.Refuse("it is not about %s", c.Name)
		}
		if err := state.Allows(in.event(signed)); err != nil {
			return err
		}
		onRecord[signed.Digest] = true
		switch review := *signed.Review; {
		case review.Topic == manifest.TopicTerms && later(c.Terms, review), later(c.LatestWord(review.Subject, review.Reviewer), review):
			return errKnown
		case review.Topic == manifest.TopicTerms:
			return in.keepTerms(ctx, review.Subject)
		case review.Judgment != nil && review.Judgment.Validate() != nil:
			return ledger.Refuse("%v", review.Judgment.Validate())
		case !ledger.Private(review.Topic):
			return nil
		}
		if weighing == nil {
			weighed, err := in.weigh(ctx, state)
			if err != nil {
				return err
			}
			weighing = &weighed
		}
		return in.keepReview(ctx, c, *weighing, *signed.Review)
	}
}

func later(standing *manifest.Review, review manifest.Review) bool {
	return standing != nil && standing.At > review.At
}

func (in *intake) weigh(ctx context.Context, state *ledger.State) (_ ledger.Weighing, err error) {
	if in.vault == nil {
		if in.vault, err = in.Open(ctx, state.Collections[in.name], in.identities, "receive reviews"); err != nil {
			return ledger.Weighing{}, err
		}
	}
	return in.vault.Weigh(ctx, state)
}

// keepReview stores the review of a case that a public statement names, if the desk could have made it.
func (in *intake) keepReview(ctx context.Context, c *ledger.Collection, weighing ledger.Weighing, statement manifest.Review) error {
	review, err := read(ctx, in.file, store.Ref[manifest.Review]{Digest: statement.Subject})
	if err != nil {
		return err
	}
	if review.Reviewer != statement.Reviewer || review.Topic != statement.Topic || review.Topic == manifest.TopicPush && review.Push == "" {
		return ledger.Refuse("it is not the review that was signed")
	}
	if review.Topic == manifest.TopicFix {
		if err := checkFixReview(review, weighing.Candidates); err != nil {
			return err
		}
	}
	for _, counted := range weighing.Reviews[review.Subject] {
		if c.Same(counted.Review.Reviewer, review.Reviewer) && slices.ContainsFunc(c.Statements, func(standing ledger.Statement) bool {
			return standing.Content == counted.Ref.Digest && later(standing.Review, statement)
		}) {
			return errKnown
		}
	}
	view := in.vault.Store
	if ref, err := store.RefOf(view, review); err == nil && ref.Digest != statement.Subject && c.Grade == manifest.Admission {
		// It was made, and so salted, before the release.
		if view, err = SealingView(in.Store(), c.Keyholders, in.vault.Policy); err != nil {
			return err
		}
	}
	ref, err := store.Put(ctx, view, review)
	switch {
	case err != nil:
		return err
	case ref.Digest != statement.Subject:
		return ledger.Refuse("it was not sealed as the reviews of %s are", c.Name)
	case !c.Sealed():
		return Unsealing(in.Store(), in.identities...).Reveal(ctx, ref.Link())
	}
	return nil
}

// checkFixReview refuses a review that no verdict on its candidate would give.
func checkFixReview(review manifest.Review, candidates []ledger.Weighed) error {
	i := slices.IndexFunc(candidates, func(weighed ledger.Weighed) bool { return weighed.Ref.Digest == review.Subject })
	if i < 0 || review.Fix == nil {
		return ledger.Refuse("its candidate has changed or gone since the packet was made; send the reviewer a new one")
	}
	fix := *review.Fix
	verdict := Verdict{
		Candidate: review.Subject, Advice: fix.Advice, ParentHasDefect: fix.ParentHasDefect, FixRemovesIt: fix.FixRemovesIt,
		Reachable: fix.Reachable, EntryPoint: fix.EntryPoint, Sites: map[scoring.Family][]int{},
	}
	for _, label := range fix.Labels {
		verdict.Ecosystem = label.Scope.Ecosystem
		for _, site := range label.Sites {
			at := slices.IndexFunc(candidates[i].Candidate.Sites, func(proposed manifest.ProposedSite) bool { return reflect.DeepEqual(proposed.Site, site) })
			verdict.Sites[label.Scope.Family] = append(verdict.Sites[label.Scope.Family], at)
		}
	}
	again, err := verdict.Review(candidates)
	if err != nil {
		return err
	}
	if !slices.EqualFunc(again.Fix.Labels, fix.Labels, func(a, b scoring.Label) bool {
		return a.Scope == b.Scope && reflect.DeepEqual(a.Sites, b.Sites) && len(a.FixedSites) == len(b.FixedSites) && (len(a.FixedSites) == 0 || reflect.DeepEqual(a.FixedSites, b.FixedSites))
	}) {
		return ledger.Refuse("its labels are not made of the sites of %s", candidates[i].Candidate.ID)
	}
	return nil
}

func (in *intake) keepTerms(ctx context.Context, d digest.Digest) error {
	batch := in.Store().Batch()
	terms, err := carry(ctx, in.file, batch, store.Ref[manifest.Registration]{Digest: d})
	if err != nil {
		return err
	}
	if !terms.Population.IsZero() || !terms.Manifest.IsZero() {
		return ledger.Refuse("an owner's terms name no population")
	}
	for _, arm := range terms.Arms {
		if _, err := carry(ctx, in.file, batch, arm); err != nil {
			return err
		}
	}
	if !terms.Exceptions.IsZero() {
		if _, err := carry(ctx, in.file, batch, store.Ref[census.Exceptions](terms.Exceptions)); err != nil {
			return err
		}
	}
	return batch.Commit(ctx)
}

func (in *intake) keepStatements(ctx context.Context, statements []ledger.Signed) error {
	batch := in.Store().Batch()
	for _, signed := range statements {
		if _, err := store.Add(batch, *signed.Review); err != nil {
			return err
		}
	}
	return batch.Commit(ctx)
}

// read refuses a record that a handover lacks, or holds in another shape.
func read[T store.Object](ctx context.Context, file *store.Store, ref store.Ref[T]) (T, error) {
	record, err := store.Get(ctx, file, ref)
	if err != nil && ctx.Err() == nil && !errors.Is(err, store.ErrSealed) {
		err = ledger.Refuse("the file does not hold the record that was signed: %v", err)
	}
	return record, err
}

func carry[T store.Object](ctx context.Context, file *store.Store, batch *store.Batch, ref store.Ref[T]) (T, error) {
	record, err := read(ctx, file, ref)
	if err != nil {
		return record, err
	}
	stored, err := store.Add(batch, record)
	if err == nil && stored != ref {
		err = ledger.Refuse("its record is salted, and an owner's is public")
	}
	return record, err
}
