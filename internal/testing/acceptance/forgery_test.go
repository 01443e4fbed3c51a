package acceptance_test

import (
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/custody"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// last returns a store's latest event with the given action.
func (r *rig) last(action string) custody.Event {
	return r.lastEvent(func(e custody.Event) bool { return e.Summary().Action == action })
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
	other := digest.FromString("something else")
	for words, forgery := range map[string]struct {
		from   func() *rig
		action string
		alter  func(custody.Event)
		to     func() *rig
	}{
		"already spent":                      {admitted, "spent", nil, admitted},
		"has not been spent":                 {admitted, "scored", nil, registered},
		"not the registration in force":      {admitted, "spent", func(e custody.Event) { e.Spent.Registration = other }, registered},
		"source tree has changed":            {admitted, "spent", func(e custody.Event) { e.Spent.Guarded = other }, registered},
		"closes only with its release":       {admitted, "scored", func(e custody.Event) { e.Scored.Release = "" }, spent},
		"not for the current freeze":         {registered, "registered", func(e custody.Event) { e.Registered.Manifest = other }, frozen},
		"counts are not those":               {developed, "frozen", func(e custody.Event) { e.Frozen.Counts.Positives = 40 }, developed},
		"the producer, can add":              {sourced, "sourced", func(e custody.Event) { e.Sourced.Sourcing = other }, sourced},
		"the signature does not cover":       {developed, "reviewed", func(e custody.Event) { e.Reviewed.Statements[0].Digest = other }, developed},
		"over another review":                {registered, "reviewed", func(e custody.Event) { e.Reviewed.Statements[0].Review.Rejected = true }, registered},
		"disclosure was made for another":    {sourced, "reviewed", func(e custody.Event) { e.Reviewed.Collection = "dev" }, developed},
		"withdrawal was signed for another ": {withdrawn, "withdrawn", func(e custody.Event) { e.Withdrawn.Collection = "dev" }, developed},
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
	r := registered()
	review := *r.last("reviewed").Reviewed.Statements[0].Review
	review.Reviewer = manifest.Person{Principal: second.Principal, Key: custody.KeyText(second.PublicKey())}
	r.forge(custody.Event{Reviewed: &custody.Reviewed{Collection: "first", Statements: must(custody.Sign(r.ctx, r.store, reviewer, review))}})
	r.wantFault(t, "is not the manifest review by "+reviewer.Principal)
}

func TestVerifyNoticesAResultOfAReplacedRegistration(t *testing.T) {
	r, plan := registered(), admission("first")
	plan.Trial = "in its place"
	must(r.Register(r.ctx, plan, true))
	must(r.Spend(r.ctx, plan))
	r.forge(admitted().last("scored"))
	r.wantFault(t, "went to the registration")
}
