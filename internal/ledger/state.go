package ledger

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/internal/sshkeys"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// State is the fold of the ledger up to Head. Readers share one, so it must not be changed.
type State struct {
	Head    store.Head
	Entries []Entry

	Census        census.Census
	Collections   map[string]*Collection
	Registrations map[digest.Digest]Registered
	// Spends and Results are in the ledger's order.
	Spends  []Spent
	Results []Recorded
	Parked  map[string]Parked
	// Calibrations holds the latest record of each evaluator.
	Calibrations map[string]Calibrated
	Proofs       []store.Ref[manifest.Proof]
	Judgments    []Judged
	// ExposedSeeds holds the mark of each long seed that is stored in the clear, but for those of Unmarked.
	ExposedSeeds map[digest.Digest]bool
	Unmarked     Unmarked

	// retired maps a registration, or a whole population, to the reason. What is
	// retired in one collection, or among drafts, is so nowhere else.
	retired map[within]string
	// firstRecord is the index in Results of each result.
	firstRecord map[digest.Digest]int
	// unmerged holds what a fold has yet to add to Census, so that it sorts the census only when it must.
	unmerged census.Census
	// counted lists the judgments of each registration and of each collection, and standing has the latest on each finding.
	counted  map[within][]Signed
	standing map[judgedIn]Signed
	// rules is the version of the event being applied, and latest that of the last one.
	// Once the ledger is read, rules is that of the next.
	rules, latest int
	// author is that of the event being applied. It is zero if there is none.
	author  manifest.Person
	store   *store.Store
	signers *signerCache
	// home is the id of the store in which admission began. No other can spend without a witness.
	home string
	// holder maps each hold to the collection that has it.
	holder map[Hold]string
}

// within is a digest in one collection, whose name is empty for drafts.
type within struct {
	collection string
	digest     digest.Digest
}

// A Collection is a named population through all its stages, from its policy to its withdrawal.
type Collection struct {
	Opened
	// Rules is the version that it was begun under. Zero means 1.
	Rules int
	// Sourcing is the last of Sourcings.
	Sourcing  digest.Digest
	Sourcings []digest.Digest
	HoldKey   digest.Digest
	Advice    []digest.Digest
	// Statements holds the reviews of fixes and pushes, oldest first.
	Statements []Statement
	// Frozen is the latest freeze, and Stale says that a review or a sourcing came after it.
	Frozen *Frozen
	Stale  bool
	// Freezes lists every freeze, since a development result may rest on an earlier one.
	Freezes []PastFreeze
	// CensusGrew says that repositories were reserved or tied together after the latest freeze.
	CensusGrew bool
	// Terms is what an owner last signed, under a policy that names owners.
	Terms *manifest.Review
	// Registration is the admission registration in force.
	Registration digest.Digest
	Spent        *Spent
	// CensusAtSpend lets an auditor check, once labels are open, that nothing was reserved.
	CensusAtSpend census.Census
	Demoted       *Demoted
	// Checkpoint is the latest that its witnesses cosigned.
	Checkpoint string
	// Revealed says that the collection is in the clear, and its repositories in the census.
	Revealed  bool
	Abandoned bool
	// Scored is the latest result of the admission.
	Scored    *Recorded
	Withdrawn *manifest.Review
	// UnmarkedBefore is the work whose seeds were in the clear when the collection began.
	UnmarkedBefore Unmarked

	roster    sshkeys.Roster
	disclosed []manifest.Person
	// approvals holds each reviewer's latest word on a subject, by key.
	approvals map[digest.Digest]map[string]Signed
	// signed holds every review on record, so that none can be replayed over a later correction.
	signed map[digest.Digest]bool
	owners sshkeys.Roster
	// bars holds those of every admission registration of the latest freeze.
	bars []scoring.Bar
	// authored says which of the freeze, the registration and the spend in force have an author.
	authored struct{ freeze, registration, spend bool }
	observed []digest.Digest
	// spentAt is the number of the spend's entry, and witnessed the size of the latest cosigned checkpoint.
	spentAt, witnessed int
}

// A PastFreeze is a freeze with what was on record when it was made.
type PastFreeze struct {
	Frozen
	Rules      int
	Sourcing   digest.Digest
	Statements []Statement
	Defects    map[string]string
}

func newState(s *store.Store, signers *signerCache) *State {
	return &State{
		Collections:   map[string]*Collection{},
		Registrations: map[digest.Digest]Registered{},
		Parked:        map[string]Parked{},
		Calibrations:  map[string]Calibrated{},
		ExposedSeeds:  map[digest.Digest]bool{},
		retired:       map[within]string{},
		firstRecord:   map[digest.Digest]int{},
		counted:       map[within][]Signed{},
		standing:      map[judgedIn]Signed{},
		rules:         Rules,
		store:         s,
		signers:       signers,
		holder:        map[Hold]string{},
	}
}

func (s *State) apply(event Event) error {
	action, err := event.action()
	if err != nil {
		return err
	}
	if event.Rules < s.latest || event.Rules == 1 {
		return errors.New("it goes back to rules 1, which start nothing new")
	}
	s.rules, s.latest = event.Rules, event.Rules
	if s.author, err = s.checkAuthor(event); err != nil {
		return err
	}
	return action.apply(s)
}

func (s *State) reserve(more census.Census) {
	if more.IsEmpty() {
		return
	}
	s.unmerged.Entries, s.unmerged.Relations = append(s.unmerged.Entries, more.Entries...), append(s.unmerged.Relations, more.Relations...)
	for _, c := range s.Collections {
		c.CensusGrew = true
	}
}

func (s *State) mergeCensus() {
	if !s.unmerged.IsEmpty() {
		s.Census, s.unmerged = s.Census.With(s.unmerged), census.Census{}
	}
}

// mended reports whether the event being applied is held to what rules 2 added.
func (s *State) mended() bool { return s.rules >= 2 }

// Allows refuses an action that the rules would not take next, whoever its author.
func (s *State) Allows(event Event) error {
	action, err := event.action()
	if err != nil {
		return err
	}
	return action.apply(s.clone())
}

// Names returns the names of the collections, sorted.
func (s *State) Names() []string { return slices.Sorted(maps.Keys(s.Collections)) }

// Collection returns the collection with this name.
func (s *State) Collection(name string) (*Collection, error) {
	if c, ok := s.Collections[name]; ok {
		return c, nil
	}
	if len(s.Collections) == 0 {
		return nil, Refuse("this store has no population %q, nor any other; start one with assay population source", name)
	}
	return nil, Refuse("this store has no population %q; it has %s", name, strings.Join(s.Names(), ", "))
}

// changeable returns a collection whose cases and reviews may still change.
func (s *State) changeable(name string) (*Collection, error) {
	c, err := s.Collection(name)
	if err != nil {
		return nil, err
	}
	return c, c.Changeable()
}

// Changeable refuses a collection whose cases and reviews can no longer change.
func (c *Collection) Changeable() error {
	if err := c.Usable(); err != nil {
		return err
	}
	return c.Unspent()
}

// Usable refuses a collection that is withdrawn, abandoned or imported.
func (c *Collection) Usable() error {
	switch {
	case c.Withdrawn != nil:
		return Refuse("%s is withdrawn (%s); its replacement is %s", c.Name, c.Withdrawn.Note, c.Withdrawn.Replacement)
	case c.Abandoned:
		return Refuse("%s was abandoned, and can never be opened; start another under a new name", c.Name)
	case c.Imported:
		return Refuse("%s was imported as opaque files; it can only be withdrawn", c.Name)
	}
	return nil
}

// Sealed reports whether the collection's labels still need a key.
func (c *Collection) Sealed() bool {
	return c.Grade == manifest.Admission && c.Scored == nil && c.Demoted == nil
}

// Publishable refuses a frozen collection that is held out, withdrawn or retired.
func (s *State) Publishable(c *Collection) error {
	if reason := s.FreezeRetired(c); reason != "" && !c.Sealed() {
		return Refuse("the freeze of %s is retired, since %s; export a later one", c.Name, reason)
	}
	if c.Sealed() {
		return fmt.Errorf("%w: %s is held out, and nothing of it can be exported before its release", store.ErrSealed, c.Name)
	}
	return c.Usable()
}

// Approved reports whether an independent reviewer approves subject and none rejects it.
func (c *Collection) Approved(subject digest.Digest) bool {
	return len(c.approvals[subject]) > 0 && c.Rejection(subject) == nil
}

// Rejection returns a standing rejection of subject, if there is one.
func (c *Collection) Rejection(subject digest.Digest) *manifest.Review {
	for _, key := range slices.Sorted(maps.Keys(c.approvals[subject])) {
		if review := c.approvals[subject][key].Review; review.Rejected {
			return review
		}
	}
	return nil
}

// LatestWord returns a person's standing review of subject, if they have one.
func (c *Collection) LatestWord(subject digest.Digest, person manifest.Person) *manifest.Review {
	return c.approvals[subject][person.Key].Review
}

// ReceiptPrefix begins the name of every receipt.
const ReceiptPrefix = "receipts/"

// ReceiptName is the write-once name of a result's receipt.
func ReceiptName(result digest.Digest) string { return ReceiptPrefix + result.Encoded() }

// Result returns the first event that recorded a result.
func (s *State) Result(result digest.Digest) (Recorded, bool) {
	i, ok := s.firstRecord[result]
	if !ok {
		return Recorded{}, false
	}
	return s.Results[i], true
}
