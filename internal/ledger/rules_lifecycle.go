package ledger

import (
	"cmp"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// Baseline returns a registration and its collection, which is nil for a draft.
func (s *State) Baseline(registration digest.Digest) (Registered, *Collection, error) {
	r, ok := s.Registrations[registration]
	if !ok {
		return r, nil, Refuse("the ledger has no registration %s", registration)
	}
	return r, s.Collections[r.Collection], nil
}

// Proved records a differential proof, successful or not.
type Proved struct {
	Proof digest.Digest `json:"proof"`
}

func (p Proved) apply(s *State) error {
	s.Proofs = append(s.Proofs, store.Ref[manifest.Proof]{Digest: p.Proof})
	return nil
}

func (p Proved) summary() Summary { return Summary{Action: "proved", Cites: cites(p.Proof)} }

// Withdrawn makes a population inadmissible. Nothing of it is removed, and its holds stay.
type Withdrawn struct {
	Collection string `json:"collection"`
	Statement  Signed `json:"statement"`
}

func (w Withdrawn) apply(s *State) error {
	c, err := s.Collection(w.Collection)
	if err != nil {
		return err
	}
	if c.Withdrawn != nil || c.Abandoned {
		return c.Usable()
	}
	review, err := s.reasoned(w.Statement, manifest.TopicWithdrawal, c.AsReviewer())
	if err != nil {
		return err
	}
	if review.Subject != c.Origin {
		return Refuse("that withdrawal was signed for another population than %s", c.Name)
	}
	if strings.TrimSpace(review.Replacement) == "" || review.Replacement == c.Name {
		return Refuse("say what replaces %s; a replacement has a new name", c.Name)
	}
	c.Withdrawn = review
	return nil
}

func (w Withdrawn) summary() Summary { return reasonedSummary("withdrawn", w.Collection, w.Statement) }

// Abandoned closes a held-out population unopened, as after a slip in its policy. Since nothing
// of it can be opened afterwards, its holds lapse. One that is contaminated is withdrawn instead.
type Abandoned struct {
	Collection string `json:"collection"`
	Statement  Signed `json:"statement"`
}

func (a Abandoned) apply(s *State) error {
	c, err := s.changeable(a.Collection)
	if err != nil {
		return err
	}
	if !c.Sealed() {
		return Refuse("%s is not held out, so it holds nothing; just choose a new name", c.Name)
	}
	review, err := s.reasoned(a.Statement, manifest.TopicAbandonment, c.AsMember())
	if err != nil {
		return err
	}
	if review.Subject != c.Origin || review.Reviewer != c.Review.Producer {
		return Refuse("only %s, the producer, can abandon %s", c.Review.Producer.Principal, c.Name)
	}
	c.Abandoned = true
	return nil
}

func (a Abandoned) summary() Summary { return reasonedSummary("abandoned", a.Collection, a.Statement) }

// reasoned checks a lifecycle statement, which must give a reason.
func (s *State) reasoned(signed Signed, topic manifest.Topic, as Capacity) (*manifest.Review, error) {
	if _, err := s.check(signed, topic, as); err != nil {
		return nil, err
	}
	if strings.TrimSpace(signed.Review.Note) == "" {
		return nil, Refuse("the %s needs a reason", topic)
	}
	return signed.Review, nil
}

func reasonedSummary(action, population string, signed Signed) Summary {
	summary := Summary{Action: action, Population: population, Cites: cites(signed.Digest)}
	if signed.Review != nil {
		summary.Detail = signed.Review.Note
	}
	return summary
}

// Retired ends a baseline. Its results stay as they were, and stop being current.
type Retired struct {
	Registration digest.Digest `json:"registration"`
	Statement    Signed        `json:"statement"`
}

func (e Retired) apply(s *State) error {
	r, c, err := s.Baseline(e.Registration)
	if err != nil {
		return err
	}
	review, err := s.reasoned(e.Statement, manifest.TopicRetirement, Capacity{e.Registration, c.Person})
	if err != nil {
		return err
	}
	if review.Subject != e.Registration {
		return Refuse("that retirement was signed for another baseline")
	}
	s.retired[within{r.Collection, e.Registration}] = review.Note
	return nil
}

func (e Retired) summary() Summary { return reasonedSummary("retired", "", e.Statement) }

// Retirement returns why a baseline is retired, or nothing.
func (s *State) Retirement(r Registered) string {
	return cmp.Or(s.retired[within{r.Collection, r.Registration}], s.retired[within{r.Collection, r.Population}])
}

// FreezeRetired returns why every baseline of a collection's latest freeze is retired, or nothing.
func (s *State) FreezeRetired(c *Collection) string {
	return s.retired[within{c.Name, c.Frozen.Population}]
}

// Standing says whether a result is still current. It leaves Eligibility to the caller, who has the result.
func (s *State) Standing(scored Recorded) manifest.Standing {
	r := s.Registrations[scored.Registration]
	standing := manifest.Standing{Retired: s.Retirement(r), Release: scored.Release}
	c := s.Collections[r.Collection]
	if c == nil {
		return standing
	}
	if c.Withdrawn != nil {
		standing.Withdrawn = c.Withdrawn.Note
	}
	switch {
	case r.Grade != manifest.Admission:
	case c.Scored.Result != scored.Result:
		standing.Superseded = c.Scored.Result
	case c.Demoted != nil:
		standing.Retired = cmp.Or(standing.Retired, "its population was opened for development: "+c.Demoted.Reason)
	case s.Outdated(c):
		standing.Retired = cmp.Or(standing.Retired, "it does not count its reviewers' latest judgments; "+s.cureOutdated(c))
	}
	if rejection := c.Rejection(scored.Release); rejection != nil {
		standing.Retired = cmp.Or(standing.Retired, strings.TrimSuffix(rejection.Reviewer.Principal+" rejected its release: "+rejection.Note, ": "))
	}
	standing.ReleaseReviewed = scored.Release != "" && c.Approved(scored.Release)
	return standing
}
