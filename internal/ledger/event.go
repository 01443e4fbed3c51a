package ledger

import (
	"errors"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/store"
)

// An Event is one entry of the ledger. Exactly one of its actions is set.
//
// Events cite objects by plain digest, not by link, and carry the facts that
// the rules need. So the ledger can be checked alone, and a bundle of one
// result does not drag every other along.
type Event struct {
	// At is the writer's clock, for the audit trail. The journal decides the order.
	At string `json:"at"`
	// Rules is the version that the event was made under. Zero means 1.
	Rules int `json:"rules,omitempty"`
	// Author signs the rest of the event. After, the digest of the entry before, ties
	// that signature to one history, and Assay is the build that the author ran.
	Author *Signed       `json:"author,omitempty"`
	After  digest.Digest `json:"after,omitempty"`
	Assay  string        `json:"assay,omitempty"`

	Reserved   *Reserved   `json:"reserved,omitempty"`
	Opened     *Opened     `json:"opened,omitempty"`
	Accessed   *Accessed   `json:"accessed,omitempty"`
	Sourced    *Sourced    `json:"sourced,omitempty"`
	Advised    *Advised    `json:"advised,omitempty"`
	Reviewed   *Reviewed   `json:"reviewed,omitempty"`
	Calibrated *Calibrated `json:"calibrated,omitempty"`
	Frozen     *Frozen     `json:"frozen,omitempty"`
	Registered *Registered `json:"registered,omitempty"`
	Spent      *Spent      `json:"spent,omitempty"`
	Witnessed  *Witnessed  `json:"witnessed,omitempty"`
	Observed   *Observed   `json:"observed,omitempty"`
	Demoted    *Demoted    `json:"demoted,omitempty"`
	Abandoned  *Abandoned  `json:"abandoned,omitempty"`
	Scored     *Scored     `json:"scored,omitempty"`
	Judged     *Judged     `json:"judged,omitempty"`
	Proved     *Proved     `json:"proved,omitempty"`
	Withdrawn  *Withdrawn  `json:"withdrawn,omitempty"`
	Retired    *Retired    `json:"retired,omitempty"`
	Parked     *Parked     `json:"parked,omitempty"`
	Unparked   *Unparked   `json:"unparked,omitempty"`
	Pruned     *Pruned     `json:"pruned,omitempty"`
}

// Kind implements [store.Object].
func (Event) Kind() store.Kind { return store.Kind{Name: "event", Version: 1} }

type action interface {
	// apply refuses the action or changes the state.
	apply(*State) error
	summary() Summary
}

// A Summary is an event as a log shows it.
type Summary struct {
	Action     string `json:"action"`
	Population string `json:"population,omitempty"`
	Detail     string `json:"detail,omitempty"`
	// Cites lists the objects that the event stands on.
	Cites []digest.Digest `json:"cites,omitempty"`
}

// Summary describes the event.
func (e Event) Summary() Summary {
	action, err := e.action()
	if err != nil {
		return Summary{Action: "invalid"}
	}
	return action.summary()
}

// Registration returns the baseline of an event that names no collection of its own, if it has one.
func (e Event) Registration() digest.Digest {
	switch {
	case e.Scored != nil:
		return e.Scored.Registration
	case e.Judged != nil:
		return e.Judged.Registration
	case e.Retired != nil:
		return e.Retired.Registration
	}
	return ""
}

// Statements returns all that is signed in the event.
func (e Event) Statements() []Signed {
	switch {
	case e.Author != nil:
		return []Signed{*e.Author}
	case e.Opened != nil:
		return []Signed{e.Opened.Producer}
	case e.Sourced != nil:
		return []Signed{e.Sourced.Producer}
	case e.Reviewed != nil:
		return e.Reviewed.Statements
	case e.Judged != nil:
		return []Signed{e.Judged.Statement}
	case e.Withdrawn != nil:
		return []Signed{e.Withdrawn.Statement}
	case e.Abandoned != nil:
		return []Signed{e.Abandoned.Statement}
	case e.Retired != nil:
		return []Signed{e.Retired.Statement}
	case e.Parked != nil:
		return []Signed{e.Parked.Statement}
	case e.Unparked != nil:
		return []Signed{e.Unparked.Statement}
	}
	return nil
}

func (e Event) action() (action, error) {
	var set []action
	for _, candidate := range []action{
		orNil(e.Reserved), orNil(e.Opened), orNil(e.Accessed), orNil(e.Sourced), orNil(e.Advised), orNil(e.Reviewed),
		orNil(e.Calibrated), orNil(e.Frozen), orNil(e.Registered), orNil(e.Spent), orNil(e.Demoted), orNil(e.Scored),
		orNil(e.Judged), orNil(e.Proved), orNil(e.Withdrawn), orNil(e.Retired), orNil(e.Parked), orNil(e.Unparked),
		orNil(e.Abandoned), orNil(e.Pruned), orNil(e.Witnessed), orNil(e.Observed),
	} {
		if candidate != nil {
			set = append(set, candidate)
		}
	}
	if len(set) != 1 {
		return nil, errors.New("an event must have exactly one action")
	}
	return set[0], nil
}

func orNil[A action](pointer *A) action {
	if pointer == nil {
		return nil
	}
	return *pointer
}

func cites(digests ...digest.Digest) (cited []digest.Digest) {
	for _, d := range digests {
		if d != "" {
			cited = append(cited, d)
		}
	}
	return cited
}
