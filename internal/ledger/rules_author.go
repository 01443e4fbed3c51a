package ledger

import (
	"cmp"

	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// An Author is whoever writes to a ledger.
type Author struct {
	// Key is called only when there is something to sign. It is nil for a writer who has none.
	Key func() (ssh.Signer, error)
	// Unsigned is told why an event goes unsigned although there is a Key, where the policy allows that.
	Unsigned func(reason error)
	// Build is the version and commit of Assay.
	Build string
}

// An authorship says who may be the author of an event.
type authorship struct {
	// among has the collections on whose rosters the author may be. It is empty if the event takes none.
	among                  []*Collection
	required, producerOnly bool
}

func (s *State) authorship(e Event) authorship {
	of := func(name string, producerOnly bool) authorship {
		c := s.Collections[name]
		if c == nil {
			return authorship{}
		}
		return authorship{[]*Collection{c}, c.NeedsAuthors(), c.NeedsAuthors() && producerOnly}
	}
	switch {
	case !s.mended():
	case e.Frozen != nil:
		return of(e.Frozen.Collection, true)
	case e.Registered != nil && e.Registered.Grade == manifest.Admission:
		return of(e.Registered.Collection, true)
	case e.Spent != nil:
		return of(e.Spent.Collection, true)
	case e.Observed != nil:
		return of(e.Observed.Collection, false)
	case e.Scored != nil && s.Registrations[e.Scored.Registration].Grade == manifest.Admission:
		return of(s.Registrations[e.Scored.Registration].Collection, false)
	case e.Demoted != nil:
		return of(e.Demoted.Collection, false)
	case e.Reserved != nil && (!e.Reserved.Census.IsEmpty() || e.Reserved.Demoted != ""), e.Calibrated != nil:
		return s.sharedAuthorship((*Collection).Holding)
	case e.Proved != nil:
		return s.sharedAuthorship(func(c *Collection) bool { return c.Grade == manifest.Admission && !c.Abandoned })
	}
	return authorship{}
}

// sharedAuthorship is that of an event which names no collection, and yet can decide the outcome of some.
func (s *State) sharedAuthorship(decides func(*Collection) bool) authorship {
	var strict, lax []*Collection
	for _, name := range s.Names() {
		if c := s.Collections[name]; decides(c) && c.NeedsAuthors() {
			strict = append(strict, c)
		} else if decides(c) {
			lax = append(lax, c)
		}
	}
	if len(strict) > 0 {
		return authorship{among: strict, required: true}
	}
	return authorship{among: lax}
}

func (a authorship) identify(key ssh.PublicKey) (person manifest.Person, err error) {
	for _, c := range a.among {
		if person, err = c.Person(key); a.producerOnly && person != c.Review.Producer {
			return person, Refuse("only %s, the producer of %s, can take this step; pass their SSH key with --key", c.Review.Producer.Principal, c.Name)
		} else if err == nil {
			return person, nil
		}
	}
	return person, cmp.Or(err, Refuse("this event takes no author"))
}

func (a authorship) unsigned() error {
	c := a.among[0]
	who := "someone on its roster"
	if a.producerOnly {
		who = c.Review.Producer.Principal
	}
	return Refuse("the policy of %s has this step signed by %s; pass their SSH key with --key or ASSAY_KEY", c.Name, who)
}

func (s *State) checkAuthor(e Event) (manifest.Person, error) {
	a, author := s.authorship(e), e.Author
	if author == nil && a.required {
		return manifest.Person{}, a.unsigned()
	} else if author == nil {
		return manifest.Person{}, nil
	}
	statement, err := s.check(*author, manifest.TopicEvent, Capacity{Identify: a.identify})
	if err != nil {
		return manifest.Person{}, err
	}
	e.Author = nil
	ref, err := store.RefOf(s.store, e)
	if err == nil && (author.Review.Subject != ref.Digest || e.After != s.Head.Digest) {
		err = Refuse("its author signed another event, or for another place in the ledger")
	}
	return statement.Signer, err
}

// authored reports whether the event being applied has an author.
func (s *State) authored() bool { return s.author != manifest.Person{} }

// Signer returns the key with which a would sign an event, or nil if it would go unsigned. Call it before work that
// an event will record, to be refused early: of the event it reads only the action, and what names its collection.
func (a Author) Signer(s *State, event Event) (ssh.Signer, error) {
	rule := s.authorship(event)
	if len(rule.among) == 0 || a.Key == nil && !rule.required {
		return nil, nil
	} else if a.Key == nil {
		return nil, rule.unsigned()
	}
	key, err := a.Key()
	if err == nil {
		_, err = rule.identify(key.PublicKey())
	}
	if err == nil {
		return key, nil
	}
	if !rule.required {
		a.Unsigned(err)
		return nil, nil
	}
	return nil, err
}

func (a Author) sign(s *State, event *Event) error {
	key, err := a.Signer(s, *event)
	if key == nil {
		return err
	}
	person, err := s.authorship(*event).identify(key.PublicKey())
	if err != nil {
		return err
	}
	event.Author, event.After, event.Assay = nil, s.Head.Digest, a.Build
	ref, err := store.RefOf(s.store, *event)
	if err != nil {
		return err
	}
	signed, err := Sign(s.store, key, person, manifest.Review{Topic: manifest.TopicEvent, Subject: ref.Digest})
	event.Author = &signed
	return err
}
