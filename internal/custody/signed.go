package custody

import (
	"context"
	"strings"
	"sync"

	"github.com/opencontainers/go-digest"
	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay/internal/sshkeys"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// Signed is a signature over the digest of a review.
type Signed struct {
	Topic  manifest.Topic `json:"topic"`
	Digest digest.Digest  `json:"digest"`
	// Signature is an armored SSHSIG.
	Signature string `json:"signature"`
	// Review is absent for a fix or a push, whose review may give a label away.
	Review *manifest.Review `json:"review,omitempty"`
}

// A Statement is a checked signature, with the person who made it.
type Statement struct {
	Signed
	Signer manifest.Person
}

func private(topic manifest.Topic) bool {
	return topic == manifest.TopicFix || topic == manifest.TopicPush
}

// Sign stores the reviews in s and signs each. s is a sealing view for the private topics of an admission.
func Sign(ctx context.Context, s *store.Store, key ssh.Signer, reviews ...manifest.Review) ([]Signed, error) {
	batch := s.Batch()
	all := make([]Signed, len(reviews))
	for i, review := range reviews {
		ref, err := store.Add(batch, review)
		if err != nil {
			return nil, err
		}
		signature, err := sshkeys.Sign(key, manifest.SignatureNamespace, []byte(ref.Digest))
		if err != nil {
			return nil, err
		}
		all[i] = Signed{Topic: review.Topic, Digest: ref.Digest, Signature: signature}
		if !private(review.Topic) {
			all[i].Review = &review
		}
	}
	return all, batch.Commit(ctx)
}

// KeyText is the form in which a [manifest.Person] holds a key.
func KeyText(key ssh.PublicKey) string {
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
}

// Stranger returns the person behind a key where no roster applies. The key is all that is known of them.
func Stranger(key ssh.PublicKey) manifest.Person {
	return manifest.Person{Principal: ssh.FingerprintSHA256(key), Key: KeyText(key)}
}

// Member returns the person whom a roster knows by key.
func Member(roster sshkeys.Roster, key ssh.PublicKey) (manifest.Person, error) {
	principal, ok := roster.Principal(key, manifest.SignatureNamespace)
	if !ok {
		return manifest.Person{}, Refuse("the key %s is not on the roster; sign with one that is", ssh.FingerprintSHA256(key))
	}
	return manifest.Person{Principal: principal, Key: KeyText(key)}, nil
}

// Person returns the person behind a key: a member of c's roster, or a stranger if c is nil.
func (c *Collection) Person(key ssh.PublicKey) (manifest.Person, error) {
	if c == nil {
		return Stranger(key), nil
	}
	return Member(c.roster, key)
}

type signerCache struct{ keys sync.Map }

// signer returns the key that made a signature, if it is a good one.
func (c *signerCache) signer(signed Signed) (ssh.PublicKey, error) {
	entry := [2]string{signed.Digest.String(), signed.Signature}
	if key, checked := c.keys.Load(entry); checked {
		return key.(ssh.PublicKey), nil
	}
	key, err := sshkeys.Verify(signed.Signature, manifest.SignatureNamespace, []byte(signed.Digest))
	if err == nil {
		c.keys.Store(entry, key)
	}
	return key, err
}

// check verifies a signature on the given topic, and names its signer through identify.
func (s *State) check(signed Signed, topic manifest.Topic, identify func(ssh.PublicKey) (manifest.Person, error)) (Statement, error) {
	if signed.Topic != topic || private(topic) != (signed.Review == nil) {
		return Statement{}, Refuse("the statement %s is not a %s review", signed.Digest, topic)
	}
	key, err := s.signers.signer(signed)
	if err != nil {
		return Statement{}, Refuse("the signature does not cover the review %s: %v", signed.Digest, err)
	}
	signer, err := identify(key)
	if err != nil {
		return Statement{}, err
	}
	statement := Statement{signed, signer}
	if signed.Review == nil {
		return statement, nil
	}
	ref, err := store.RefOf(s.store, *signed.Review)
	if err != nil {
		return Statement{}, err
	}
	if ref.Digest != signed.Digest {
		return Statement{}, Refuse("the signature is over another review than the one beside it")
	}
	return statement, statement.Covers(*signed.Review)
}

// Covers refuses a review that speaks in another's name, or on another topic, than its signature.
func (s Statement) Covers(review manifest.Review) error {
	if review.Reviewer != s.Signer || review.Topic != s.Topic {
		return Refuse("the review %s is not the %s review by %s that was signed", s.Digest, s.Topic, s.Signer.Principal)
	}
	return nil
}

// Same reports whether two signers are one person, by any chain of shared keys and names.
func (c *Collection) Same(a, b manifest.Person) bool {
	return c.roster.SamePerson(rosterPerson(a), rosterPerson(b))
}

func rosterPerson(person manifest.Person) sshkeys.Person {
	// The text came from KeyText, so it parses.
	key, _, _, _, _ := ssh.ParseAuthorizedKey([]byte(person.Key))
	return sshkeys.Person{Principal: person.Principal, Key: key}
}

// Independent refuses the producer, and anyone who has filed no disclosure.
func (c *Collection) Independent(person manifest.Person) error {
	if err := c.notProducer(person); err != nil {
		return err
	}
	for _, other := range c.disclosed {
		if c.Same(person, other) {
			return nil
		}
	}
	return Refuse("%s has filed no conflict-of-interest disclosure for %s; run assay review disclose", person.Principal, c.Name)
}

func (c *Collection) notProducer(person manifest.Person) error {
	if c.Same(person, c.Review.Producer) {
		return Refuse("%s is the producer of %s, by name or by key, and cannot review it", person.Principal, c.Name)
	}
	return nil
}

// Reviewer returns the independent reviewer behind a key. A nil c, as for a draft, takes anyone.
func (c *Collection) Reviewer(key ssh.PublicKey) (manifest.Person, error) {
	person, err := c.Person(key)
	if err != nil || c == nil {
		return person, err
	}
	return person, c.Independent(person)
}
