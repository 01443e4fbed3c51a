package assay

import (
	"context"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/custody"
	"github.com/assaybench/assay/internal/evaluate"
	"github.com/assaybench/assay/store"
)

// A Verification says how much an audit could check.
type Verification struct {
	// Objects counts those whose digest and links were checked.
	Objects int `json:"objects"`
	// SealedUnchecked counts the sealed objects of which only the envelope could be checked.
	SealedUnchecked int `json:"sealed_unchecked"`
	// Events counts the ledger's entries, whose signatures and order were checked.
	Events int `json:"events"`
	// Results counts those that were recomputed from their observations.
	Results int `json:"results"`
	// Ledger is the head that was seen. Keep it, and pin it in later audits.
	Ledger store.Head `json:"ledger"`

	// caveats is one string, so that verifications can be compared.
	caveats string
}

const caveatEnd = "\x00"

// Caveats returns what a reader should know of what is sound but may be unfit to cite: that a result which
// was asked about is a draft or is retired, say, or that custody once lapsed. Each starts with a label in
// capitals. The rest is for people, may quote what they wrote, and may change.
func (v Verification) Caveats() []string {
	caveats := strings.Split(v.caveats, caveatEnd)
	return caveats[:len(caveats)-1]
}

// Verify audits everything under the roots, or the whole store if there are
// none: digests, links, journals, signatures and the order of custody. It
// recomputes every freeze and result that it can read. A pinned head must still
// be in its journal, which is how a cut tail is noticed. The error names the
// first thing that is wrong.
func (e *Engine) Verify(ctx context.Context, roots []digest.Digest, pinned ...store.Head) (Verification, error) {
	found, err := evaluate.Verify(ctx, e.store, custody.Unsealing(e.store, e.config.Identities...), roots, pinned, e.config.Progress)
	v := Verification{Objects: found.Objects, SealedUnchecked: found.SealedUnchecked, Events: found.Events, Results: found.Results, Ledger: found.Ledger}
	for _, caveat := range found.Caveats {
		v.caveats += strings.ReplaceAll(caveat, caveatEnd, " ") + caveatEnd
	}
	return v, err
}
