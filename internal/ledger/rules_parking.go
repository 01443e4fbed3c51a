package ledger

import (
	"strings"

	"github.com/opencontainers/go-digest"
	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay/internal/sshkeys"
	"github.com/assaybench/assay/manifest"
)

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
	review, err := s.reasoned(p.Statement, manifest.TopicParking, AsAnyone())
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
	review, err := s.reasoned(u.Statement, manifest.TopicUnparking, Capacity{Identify: parked.Maintainer})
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

// Unparked refuses a parked arm, also under a new name if any registration tied its build to the old one.
func (s *State) Unparked(arms []ArmMark) error {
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
			return Refuse("the arm %s is parked (%s); a maintainer must run assay custody unpark %[1]s --reason TEXT first", name, parked.Statement.Review.Note)
		}
	}
	return nil
}
