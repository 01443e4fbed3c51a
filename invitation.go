package assay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/opencontainers/go-digest"
	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay/internal/custody"
	"github.com/assaybench/assay/internal/evaluate"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/internal/sshkeys"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// An Invitation is all that a detector's owner is told of an admission. It travels as JSON.
type Invitation struct {
	Population string `json:"population"`
	// Policy is a salted digest, which makes the owner's signature good for this admission alone.
	Policy digest.Digest `json:"policy"`
	// Owners is the text of the allowed_signers file that the policy names.
	Owners string `json:"owners"`
	// Counts is nil before the freeze. It says nothing of what was left out.
	Counts *manifest.Counts `json:"counts,omitempty"`
}

// Invite returns the invitation to an admission whose policy names owners.
func (e *Engine) Invite(ctx context.Context, name string) (Invitation, error) {
	_, c, err := e.collection(ctx, name)
	if err != nil {
		return Invitation{}, err
	}
	if c.Parties.Owners == "" {
		return Invitation{}, ledger.Refuse("the policy of %s names no owners, so a registration is made at the store, with assay population register FILE", name)
	}
	invitation := Invitation{Population: name, Policy: c.Origin, Owners: c.Parties.Owners}
	if c.Frozen != nil {
		counts := c.Frozen.Counts
		counts.Excluded, invitation.Counts = map[manifest.Reason]int{}, &counts
	}
	return invitation, c.Changeable()
}

// Outlook is [Engine.Outlook] without the store. It has no scopes if the invitation has no counts.
func (i Invitation) Outlook(ctx context.Context, plan Plan) (Outlook, error) {
	p, _, err := i.pin(ctx, plan)
	if err != nil {
		return Outlook{}, err
	}
	return i.outlook(p), nil
}

// Sign pins a plan on the owner's machine, and writes it with the owner's signature, for [Engine.Receive].
// The custodian can then register that plan and no other, until the owner signs a later one.
func (i Invitation) Sign(ctx context.Context, w io.Writer, plan Plan, owner ssh.Signer) (Outlook, error) {
	owners, err := sshkeys.ParseRoster("the invitation's owners", []byte(i.Owners))
	if err != nil {
		return Outlook{}, err
	}
	person, err := ledger.Member(owners, owner.PublicKey())
	if err != nil {
		return Outlook{}, ledger.Refuse("the invitation does not list the key %s among its owners; sign with one that it does", ssh.FingerprintSHA256(owner.PublicKey()))
	}
	p, scratch, err := i.pin(ctx, plan)
	if err != nil {
		return Outlook{}, err
	}
	if err := p.unsaved.Commit(ctx); err != nil {
		return Outlook{}, err
	}
	signed, err := ledger.Sign(scratch, owner, person, manifest.Review{Topic: manifest.TopicTerms, Subject: p.ref.Digest, Within: i.Policy, At: ledger.Now()})
	if err != nil {
		return Outlook{}, err
	}
	return i.outlook(p), custody.Handover{Origin: i.Policy, Statements: []ledger.Signed{signed}, Records: []store.Link{p.ref.Link()}}.Write(ctx, scratch, w)
}

func (i Invitation) pin(ctx context.Context, plan Plan) (*pinned, *store.Store, error) {
	policy, err := store.ParseDigest(i.Policy.String())
	if err != nil {
		return nil, nil, fmt.Errorf("the invitation's policy: %w; ask the custodian for it again", err)
	}
	if i.Counts != nil && !plausible(*i.Counts) {
		return nil, nil, fmt.Errorf("the invitation's counts are not all from 0 to %d; ask the custodian for it again", maxInvitedCount)
	}
	if plan.Population != i.Population || plan.Grade != manifest.Admission || plan.Source == "" || plan.Sample != 0 {
		return nil, nil, ledger.Refuse(`to answer this invitation, a registration needs population = %q, grade = "admission", a source and no sample`, i.Population)
	}
	scratch, err := store.Open(ctx, store.Memory(), store.Options{Algorithm: policy.Algorithm()})
	if err != nil {
		return nil, nil, err
	}
	p := &pinned{unsaved: scratch.Batch(), registration: manifest.Registration{Rules: ledger.Rules, Grade: manifest.Admission}}
	if err := p.pinTerms(ctx, plan, nil); err != nil {
		return nil, nil, err
	}
	if err := errors.Join(p.doubts...); err != nil { // A warning would not do: the cases are spent once.
		return nil, nil, fmt.Errorf("%w\nTo count a rule in no family, give it an empty list", err)
	}
	if err := evaluate.CheckTerms(p.registration, p.identities); err != nil {
		return nil, nil, err
	}
	p.ref, err = store.Add(p.unsaved, p.registration)
	return p, scratch, err
}

const maxInvitedCount = 1_000_000

func plausible(counts manifest.Counts) bool {
	all := append(slices.Collect(maps.Values(counts.Ordinary)), counts.Positives)
	for _, scope := range counts.Scopes {
		all = append(all, scope.Pairs)
	}
	return slices.Min(all) >= 0 && slices.Max(all) <= maxInvitedCount
}

func (i Invitation) outlook(p *pinned) Outlook {
	if i.Counts == nil {
		return Outlook{Registration: p.ref.Digest, Shortfalls: []string{}, Scopes: []ScopeOutlook{}}
	}
	p.counts = *i.Counts
	return p.outlook()
}
