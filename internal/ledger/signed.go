package ledger

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/opencontainers/go-digest"
	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay/internal/sshkeys"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// Signed is a signature over the digest of a review, which names its purpose and its signer.
type Signed struct {
	Topic  manifest.Topic `json:"topic"`
	Digest digest.Digest  `json:"digest"`
	// Signature is an armored SSHSIG.
	Signature string `json:"signature"`
	// Review is what was signed. The review of a fix or a push may give a label away, so it is
	// signed through one that has its digest as the subject. Rules 1 signed it bare, and left this out.
	Review *manifest.Review `json:"review,omitempty"`
}

// A Statement is a checked signature, with the person who made it.
type Statement struct {
	Signed
	Signer manifest.Person
	// Content is the digest of the review that says what the signer found, which may be sealed.
	Content digest.Digest
}

func (s Signed) content() digest.Digest {
	if Private(s.Topic) && s.Review != nil {
		return s.Review.Subject
	}
	return s.Digest
}

// A Capacity is the role in which a key signs.
type Capacity struct {
	// Within is the origin of a collection, or a registration. The signature is good nowhere else.
	Within   digest.Digest
	Identify func(ssh.PublicKey) (manifest.Person, error)
}

// AsMember is the capacity of anyone on the collection's roster.
func (c *Collection) AsMember() Capacity { return Capacity{c.Origin, c.Person} }

// AsReviewer is the capacity of the collection's independent reviewers.
func (c *Collection) AsReviewer() Capacity { return Capacity{c.Origin, c.Reviewer} }

// AsAnyone is the capacity of any key, where no roster applies.
func AsAnyone() Capacity { return Capacity{Identify: (*Collection)(nil).Person} }

// Private reports whether reviews on a topic may give a label away.
func Private(topic manifest.Topic) bool {
	return topic == manifest.TopicFix || topic == manifest.TopicPush
}

// Sign stores and signs a review that gives no label away.
func (l *Ledger) Sign(ctx context.Context, key ssh.Signer, as Capacity, review manifest.Review) (Signed, error) {
	signed, err := l.SignAll(ctx, key, as, review)
	if err != nil {
		return Signed{}, err
	}
	return signed[0], nil
}

// SignAll is Sign for several reviews, which it stores together.
func (l *Ledger) SignAll(ctx context.Context, key ssh.Signer, as Capacity, reviews ...manifest.Review) ([]Signed, error) {
	signer, err := as.Identify(key.PublicKey())
	if err != nil {
		return nil, err
	}
	batch := l.store.Batch()
	all := make([]Signed, len(reviews))
	for i, review := range reviews {
		review.Within = as.Within
		if all[i], err = Sign(l.store, key, signer, review); err != nil {
			return nil, err
		}
		if _, err := store.Add(batch, *all[i].Review); err != nil {
			return nil, err
		}
	}
	return all, batch.Commit(ctx)
}

// Now returns the time as [manifest.Review.At] holds it, so that two compare as text.
func Now() string { return time.Now().UTC().Format("2006-01-02T15:04:05.000000Z") }

// Sign signs a review in a person's name. It stores nothing: s only supplies the digest.
func Sign(s *store.Store, key ssh.Signer, signer manifest.Person, review manifest.Review) (Signed, error) {
	review.Reviewer = signer
	ref, err := store.RefOf(s, review)
	if err != nil {
		return Signed{}, err
	}
	signature, err := sshkeys.Sign(key, manifest.SignatureNamespace, []byte(ref.Digest))
	return Signed{review.Topic, ref.Digest, signature, &review}, err
}

// Verify checks that a statement was signed for the given purpose, in the given capacity, by the person whom it names.
func Verify(s *store.Store, signed Signed, topic manifest.Topic, as Capacity) (Statement, error) {
	return newState(s, &signerCache{}).check(signed, topic, as)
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

func (s *State) signedBy(signed Signed, as Capacity) (Statement, error) {
	key, err := s.signers.signer(signed)
	if err != nil {
		return Statement{}, Refuse("the signature does not cover the review %s: %v", signed.Digest, err)
	}
	signer, err := as.Identify(key)
	return Statement{signed, signer, signed.content()}, err
}

// checkBare is for the review of a fix or a push under rules 1, which had no public statement beside its signature.
func (s *State) checkBare(signed Signed, topic manifest.Topic, as Capacity) (Statement, error) {
	if signed.Review != nil {
		return Statement{}, Refuse("the statement %s is not a %s review", signed.Digest, topic)
	}
	return s.signedBy(signed, as)
}

// check is [Verify], under the rules of the event being applied.
func (s *State) check(signed Signed, topic manifest.Topic, as Capacity) (Statement, error) {
	if signed.Topic != topic || signed.Review == nil {
		return Statement{}, Refuse("the statement %s is not a %s review", signed.Digest, topic)
	}
	statement, err := s.signedBy(signed, as)
	if err != nil {
		return Statement{}, err
	}
	ref, err := store.RefOf(s.store, *signed.Review)
	if err != nil {
		return Statement{}, err
	}
	if ref.Digest != signed.Digest {
		return Statement{}, Refuse("the signature is over another review than the one beside it")
	}
	if s.mended() && signed.Review.Within != as.Within {
		return Statement{}, Refuse("that %s statement was signed for another population or baseline", topic)
	}
	return statement, statement.Covers(*signed.Review)
}

// SignerOf returns who signed a statement of an event that is in the ledger.
func (s *State) SignerOf(event Event, signed Signed) manifest.Person {
	if signed.Review != nil {
		return signed.Review.Reviewer
	}
	statement, _ := s.signedBy(signed, s.Collections[event.Reviewed.Collection].AsMember()) // the fold has checked it
	return statement.Signer
}

func (c *Collection) firstUse(signed Signed) error {
	if c.signed[signed.Digest] {
		return Refuse("the review %s was made before, and a signature is used once", signed.content())
	}
	c.signed[signed.Digest] = true
	return nil
}

// Covers refuses a review that speaks in another's name, or on another topic, than its signature.
func (s Statement) Covers(review manifest.Review) error {
	if review.Reviewer != s.Signer || review.Topic != s.Topic {
		return Refuse("the review %s is not the %s review by %s that was signed", s.Content, s.Topic, s.Signer.Principal)
	}
	return nil
}

// Same reports whether two signers are one person, by any chain of shared keys and names.
func (c *Collection) Same(a, b manifest.Person) bool {
	return c.roster.SamePerson(RosterPerson(a), RosterPerson(b))
}

// RosterPerson returns a signer as a roster knows them.
func RosterPerson(person manifest.Person) sshkeys.Person {
	// The text came from KeyText, so it parses.
	key, _, _, _, _ := ssh.ParseAuthorizedKey([]byte(person.Key))
	return sshkeys.Person{Principal: person.Principal, Key: key}
}

// Disclosed reports whether any reviewer has filed a disclosure.
func (c *Collection) Disclosed() bool { return len(c.disclosed) > 0 }

// independent refuses the producer, and anyone who has filed no disclosure.
func (c *Collection) independent(person manifest.Person) error {
	if err := c.notProducer(person); err != nil {
		return err
	}
	for _, other := range c.disclosed {
		if c.Same(person, other) {
			return nil
		}
	}
	return Refuse("%s has filed no conflict-of-interest disclosure for %s; run assay review disclose %[2]s --conflicts TEXT", person.Principal, c.Name)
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
	return person, c.independent(person)
}
