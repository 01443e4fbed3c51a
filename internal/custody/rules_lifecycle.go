package custody

import (
	"cmp"
	"strings"

	"github.com/opencontainers/go-digest"
	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay/internal/sshkeys"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

const defectFound = "an ordinary push was found to hold a real defect"

// Judged adds a person's judgment of a finding.
type Judged struct {
	Registration digest.Digest `json:"registration"`
	Statement    Signed        `json:"statement"`
}

func (j Judged) apply(s *State) error {
	r, c, err := s.Baseline(j.Registration)
	if err != nil {
		return err
	}
	if c != nil && c.Sealed() {
		return Refuse("findings on %s can be judged only once its run has closed", c.Name)
	}
	if _, err := s.check(j.Statement, manifest.TopicFinding, c.Reviewer); err != nil {
		return err
	}
	judgment := j.Statement.Review.Judgment
	if judgment == nil {
		return Refuse("the review holds no judgment")
	}
	s.Judgments = append(s.Judgments, j)
	if judgment.Role == scoring.Ordinary && judgment.Call == scoring.Real {
		s.Defects[judgment.Case] = cmp.Or(j.Statement.Review.Note, defectFound)
		s.Retired[r.Population] = defectFound
	}
	return nil
}

func (j Judged) summary() Summary {
	return Summary{Action: "judged", Cites: cites(j.Statement.Digest)}
}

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
	s.Proofs = append(s.Proofs, p)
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
	if c.Withdrawn != nil {
		return c.usable()
	}
	review, err := s.reasoned(w.Statement, manifest.TopicWithdrawal, c.Reviewer)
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

// reasoned checks a lifecycle statement, which must give a reason.
func (s *State) reasoned(signed Signed, topic manifest.Topic, identify func(ssh.PublicKey) (manifest.Person, error)) (*manifest.Review, error) {
	if _, err := s.check(signed, topic, identify); err != nil {
		return nil, err
	}
	if strings.TrimSpace(signed.Review.Note) == "" {
		return nil, Refuse("a %s needs a reason", topic)
	}
	return signed.Review, nil
}

func reasonedSummary(action, population string, signed Signed) Summary {
	summary := Summary{Action: action, Population: population, Cites: cites(signed.Digest)}
	if signed.Review != nil {
		summary.Detail = signed.Review.Note + ", by " + signed.Review.Reviewer.Principal
	}
	return summary
}

// Retired ends a baseline. Its results stay as they were, and stop being current.
type Retired struct {
	Registration digest.Digest `json:"registration"`
	Statement    Signed        `json:"statement"`
}

func (e Retired) apply(s *State) error {
	_, c, err := s.Baseline(e.Registration)
	if err != nil {
		return err
	}
	review, err := s.reasoned(e.Statement, manifest.TopicRetirement, c.Person)
	if err != nil {
		return err
	}
	if review.Subject != e.Registration {
		return Refuse("that retirement was signed for another baseline")
	}
	s.Retired[e.Registration] = review.Note
	return nil
}

func (e Retired) summary() Summary { return reasonedSummary("retired", "", e.Statement) }

func (s *State) retirement(r Registered) string {
	return cmp.Or(s.Retired[r.Registration], s.Retired[r.Population])
}

// Parked keeps an arm from qualifying until a maintainer decides otherwise.
type Parked struct {
	Arm string `json:"arm"`
	// Maintainers is an allowed_signers roster of those who, beside the signer, may unpark the arm.
	Maintainers string `json:"maintainers,omitempty"`
	Statement   Signed `json:"statement"`
}

// Subject is what a parking statement signs. It covers the head, so that it cannot be replayed later.
func (p Parked) Subject(s *State) digest.Digest {
	return digest.FromString(strings.Join([]string{p.Arm, p.Maintainers, s.Head.Digest.String()}, "\x00"))
}

func (p Parked) apply(s *State) error {
	if _, parked := s.Parked[p.Arm]; parked {
		return Refuse("the arm %s is parked already", p.Arm)
	}
	if p.Maintainers != "" {
		if _, err := sshkeys.ParseRoster("the maintainers", []byte(p.Maintainers)); err != nil {
			return err
		}
	}
	review, err := s.reasoned(p.Statement, manifest.TopicParking, (*Collection)(nil).Person)
	if err != nil {
		return err
	}
	if review.Subject != p.Subject(s) {
		return Refuse("that parking was signed for another arm or at another time")
	}
	s.Parked[p.Arm] = p
	return nil
}

func armSummary(action, arm string, statement Signed) Summary {
	summary := reasonedSummary(action, "", statement)
	summary.Detail = arm + ": " + summary.Detail
	return summary
}

func (p Parked) summary() Summary { return armSummary("parked", p.Arm, p.Statement) }

// Maintainer returns the person behind a key that may unpark the arm.
func (p Parked) Maintainer(key ssh.PublicKey) (manifest.Person, error) {
	if person := Stranger(key); person == p.Statement.Review.Reviewer {
		return person, nil
	}
	if p.Maintainers == "" {
		return manifest.Person{}, Refuse("only the key that parked %s can unpark it", p.Arm)
	}
	roster, err := sshkeys.ParseRoster("the maintainers", []byte(p.Maintainers))
	if err != nil {
		return manifest.Person{}, err
	}
	return Member(roster, key)
}

// Unparked records a maintainer's decision that a parked arm may qualify.
type Unparked struct {
	Arm       string `json:"arm"`
	Statement Signed `json:"statement"`
}

// Parking returns the event that parked an arm.
func (s *State) Parking(arm string) (Parked, error) {
	parked, ok := s.Parked[arm]
	if !ok {
		return parked, Refuse("the arm %s is not parked", arm)
	}
	return parked, nil
}

func (u Unparked) apply(s *State) error {
	parked, err := s.Parking(u.Arm)
	if err != nil {
		return err
	}
	review, err := s.reasoned(u.Statement, manifest.TopicUnparking, parked.Maintainer)
	if err != nil {
		return err
	}
	if review.Subject != parked.Statement.Digest {
		return Refuse("that decision was signed for another parking")
	}
	delete(s.Parked, u.Arm)
	return nil
}

func (u Unparked) summary() Summary { return armSummary("unparked", u.Arm, u.Statement) }

// unparked refuses a parked arm, also under a new name if any registration tied its build to the old one.
func (s *State) unparked(arms []ArmMark) error {
	for name, parked := range s.Parked {
		marks := []ArmMark{{Name: name}}
		for _, r := range s.Registrations {
			for _, arm := range r.Arms {
				if strings.EqualFold(arm.Name, name) {
					marks = append(marks, arm)
				}
			}
		}
		if shareArm(arms, marks) {
			return Refuse("the arm %s is parked (%s); a maintainer must run assay unpark first", name, parked.Statement.Review.Note)
		}
	}
	return nil
}

// Standing says whether a result is still current. It leaves Eligibility to the caller, who has the result.
func (s *State) Standing(scored Scored) manifest.Standing {
	r := s.Registrations[scored.Registration]
	standing := manifest.Standing{Retired: s.retirement(r), Release: scored.Release}
	c := s.Collections[r.Collection]
	if c == nil {
		return standing
	}
	if c.Withdrawn != nil {
		standing.Withdrawn = c.Withdrawn.Note
	}
	if r.Grade == manifest.Admission && c.Scored.Result != scored.Result {
		standing.Superseded = c.Scored.Result
	}
	if rejection := c.rejection(scored.Release); rejection != nil {
		standing.Retired = cmp.Or(standing.Retired, strings.TrimSuffix(rejection.Reviewer.Principal+" rejected its release: "+rejection.Note, ": "))
	}
	standing.ReleaseReviewed = scored.Release != "" && c.Approved(scored.Release)
	return standing
}
