package ledger

import (
	"fmt"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/manifest"
)

// Reviewed adds signed statements about a collection.
type Reviewed struct {
	Collection string   `json:"collection"`
	Statements []Signed `json:"statements"`
}

func (r Reviewed) apply(s *State) error {
	c, err := s.Collection(r.Collection)
	if err != nil {
		return err
	}
	for _, signed := range r.Statements {
		switch signed.Topic {
		case manifest.TopicDisclosure:
			err = s.disclose(c, signed)
		case manifest.TopicFix, manifest.TopicPush:
			err = s.reviewCase(c, signed)
		case manifest.TopicManifest, manifest.TopicExceptions, manifest.TopicRelease:
			err = s.approve(c, signed)
		case manifest.TopicTerms:
			err = s.offerTerms(c, signed)
		default:
			err = Refuse("%q is not a topic of review", signed.Topic)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *State) disclose(c *Collection, signed Signed) error {
	statement, err := s.check(signed, manifest.TopicDisclosure, c.AsMember())
	if err != nil {
		return err
	}
	if signed.Review.Subject != c.Origin {
		return Refuse("that disclosure was made for another population than %s", c.Name)
	}
	if strings.TrimSpace(signed.Review.Note) == "" {
		return Refuse(`a disclosure cannot be empty; state your conflicts of interest, or "none"`)
	}
	c.disclosed = append(c.disclosed, statement.Signer)
	return c.notProducer(statement.Signer)
}

func (s *State) reviewCase(c *Collection, signed Signed) error {
	if err := c.Takes(signed.Topic); err != nil {
		return err
	}
	check := s.check
	if !s.mended() {
		check = s.checkBare
	}
	statement, err := check(signed, signed.Topic, c.AsReviewer())
	if err != nil {
		return err
	}
	if err := c.firstUse(signed); err != nil {
		return err
	}
	c.Statements, c.Stale = append(c.Statements, statement), c.Frozen != nil
	if signed.Topic == manifest.TopicPush && c.Frozen != nil {
		s.retired[within{c.Name, c.Frozen.Population}] = DefectFound
	}
	return nil
}

// Takes refuses a review of a case that comes too late. A defect in an ordinary push never does: it retires the baseline.
func (c *Collection) Takes(topic manifest.Topic) error {
	if topic == manifest.TopicPush {
		return c.Usable()
	}
	return c.Changeable()
}

func (s *State) approve(c *Collection, signed Signed) error {
	statement, err := s.check(signed, signed.Topic, c.AsReviewer())
	if err != nil {
		return err
	}
	subject, err := s.Awaiting(c, signed.Topic)
	if err != nil {
		return err
	}
	if signed.Review.Subject != subject {
		return Refuse("the %s of %s is %s, not the one that was reviewed; look at it again", signed.Topic, c.Name, subject)
	}
	if statement.Signer.Synthetic() && !c.Frozen.Synthetic {
		return Refuse("%s is a synthetic identity, and %s is not a synthetic population", statement.Signer.Principal, c.Name)
	}
	if s.mended() && signed.Topic == manifest.TopicRelease && !signed.Review.Rejected && s.Outdated(c) {
		return Refuse("judgments of %s have changed since it was scored; %s", c.Name, s.cureOutdated(c))
	}
	if signed.Topic == manifest.TopicRelease && !signed.Review.Rejected && c.AwaitsWitness() {
		return Refuse("the result of %s has not been cosigned by its witnesses; the custodian must run assay custody witness %[1]s", c.Name)
	}
	if c.approvals[subject] == nil {
		c.approvals[subject] = map[string]Signed{}
	}
	c.approvals[subject][statement.Signer.Key] = signed
	return c.firstUse(signed)
}

// Awaiting returns the manifest, exceptions or release that a reviewer of c would now be signing for.
func (s *State) Awaiting(c *Collection, topic manifest.Topic) (digest.Digest, error) {
	exceptions := s.Registrations[c.Registration].Exceptions
	switch {
	case topic == manifest.TopicManifest && c.Frozen != nil:
		return c.Frozen.Manifest, c.Changeable()
	case topic == manifest.TopicExceptions && exceptions != "":
		return exceptions, c.Changeable()
	case topic == manifest.TopicRelease && c.Scored != nil:
		return c.Scored.Release, c.Usable()
	}
	return "", Refuse("%s has no %s to review; assay status shows the next step", c.Name, topic)
}

func (r Reviewed) summary() Summary {
	summary := Summary{Action: "reviewed", Population: r.Collection}
	for _, signed := range r.Statements {
		summary.Detail = fmt.Sprintf("%d signed: %s", len(r.Statements), signed.Topic)
		if signed.Review != nil && signed.Review.Rejected {
			summary.Detail += ", rejected"
		}
		summary.Cites = append(summary.Cites, slices.Compact([]digest.Digest{signed.Digest, signed.content()})...)
		if signed.Topic == manifest.TopicTerms && signed.Review != nil {
			summary.Cites = append(summary.Cites, signed.Review.Subject)
		}
	}
	return summary
}
