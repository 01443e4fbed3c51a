package acceptance_test

import (
	"testing"

	"github.com/opencontainers/go-digest"
	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// last returns a store's latest event with the given action.
func (r *rig) last(action string) ledger.Event {
	return r.lastEvent(func(e ledger.Event) bool { return e.Summary().Action == action })
}

func spent() *rig {
	r := registered()
	must(r.Spend(r.ctx, admission("first")))
	return r
}

func withdrawn() *rig {
	r := sourced()
	check(r.Withdraw(r.ctx, "small", reviewer, "its cases leaked", "next"))
	return r
}

// Each forgery takes a true event from one store, alters it, and appends it to another.
func TestVerifyChecksSignaturesAndTheOrderOfCustody(t *testing.T) {
	full(t)
	other := digest.FromString("something else")
	for words, forgery := range map[string]struct {
		from   func() *rig
		action string
		alter  func(ledger.Event)
		to     func() *rig
	}{
		"already spent":                               {admitted, "spent", nil, admitted},
		"has not been spent":                          {admitted, "scored", nil, registered},
		"not the registration in force":               {admitted, "spent", func(e ledger.Event) { e.Spent.Registration = other }, registered},
		"source tree has changed":                     {admitted, "spent", func(e ledger.Event) { e.Spent.Guarded = other }, registered},
		"closes only with its release":                {admitted, "scored", func(e ledger.Event) { e.Scored.Release = "" }, spent},
		"not for the current freeze":                  {registered, "registered", func(e ledger.Event) { e.Registered.Manifest = other }, frozen},
		"counts are not those":                        {developed, "frozen", func(e ledger.Event) { e.Frozen.Counts.Positives = 40 }, developed},
		"the producer, can add":                       {sourced, "sourced", func(e ledger.Event) { e.Sourced.Sourcing = other }, sourced},
		"the signature does not cover":                {developed, "reviewed", func(e ledger.Event) { e.Reviewed.Statements[0].Digest = other }, developed},
		"over another review":                         {registered, "reviewed", func(e ledger.Event) { e.Reviewed.Statements[0].Review.Rejected = true }, registered},
		"disclosure statement was signed for another": {sourced, "reviewed", func(e ledger.Event) { e.Reviewed.Collection = "dev" }, developed},
		"withdrawal statement was signed for another": {withdrawn, "withdrawn", func(e ledger.Event) { e.Withdrawn.Collection = "dev" }, developed},
	} {
		r, event := forgery.to(), forgery.from().last(forgery.action)
		if forgery.alter != nil {
			forgery.alter(event)
		}
		r.forge(event)
		r.wantFault(t, words)
		wantError(t, errorOf(r.Status(r.ctx)), store.ErrCorrupt, "order of custody")
	}
}

func TestVerifyNoticesAReviewSignedInAnothersName(t *testing.T) {
	full(t)
	r := registered()
	review := *r.last("reviewed").Reviewed.Statements[0].Review
	asSecond := ledger.Capacity{Within: review.Within, Identify: func(ssh.PublicKey) (manifest.Person, error) {
		return manifest.Person{Principal: second.Principal, Key: ledger.KeyText(second.PublicKey())}, nil
	}}
	r.forge(ledger.Event{Reviewed: &ledger.Reviewed{Collection: "first", Statements: must(ledger.New(r.store).SignAll(r.ctx, reviewer, asSecond, review))}})
	r.wantFault(t, "is not the manifest review by "+reviewer.Principal)
}

func TestVerifyNoticesAResultOfAReplacedRegistration(t *testing.T) {
	full(t)
	r, plan := registered(), admission("first")
	plan.Trial = "in its place"
	must(r.Register(r.ctx, plan, true))
	must(r.Spend(r.ctx, plan))
	r.forge(admitted().last("scored"))
	r.wantFault(t, "went to the registration")
}
