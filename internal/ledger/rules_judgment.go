package ledger

import (
	"cmp"
	"maps"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// DefectFound is the reason for dropping a push where a reviewer gives none.
const DefectFound = "an ordinary push was found to hold a real defect"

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
	if _, err := s.check(j.Statement, manifest.TopicFinding, Capacity{j.Registration, c.Reviewer}); err != nil {
		return err
	}
	if j.Statement.Review.Judgment == nil {
		return Refuse("the review holds no judgment")
	}
	if review := *j.Statement.Review; s.mended() && review.Corrects != s.Corrected(j.Registration, review).Digest {
		return Refuse("the judgment %s does not follow the one that stands on its finding; judge that finding again", j.Statement.Digest)
	}
	s.Judgments = append(s.Judgments, j)
	for _, pool := range []within{{collection: r.Collection}, {digest: j.Registration}} {
		s.counted[pool] = append(s.counted[pool], j.Statement)
		s.standing[judgedIn{pool, sightingOf(*j.Statement.Review)}] = j.Statement
	}
	if j.findsDefect() {
		s.retired[within{r.Collection, r.Population}] = DefectFound
	}
	return nil
}

func (j Judged) findsDefect() bool {
	judgment := j.Statement.Review.Judgment
	return judgment.Role == scoring.Ordinary && judgment.Call == scoring.Real
}

func (j Judged) summary() Summary {
	return Summary{Action: "judged", Cites: cites(j.Statement.Digest)}
}

// Defects maps each ordinary push that one of c's own reviewers has called a real defect,
// in any result, to the reason. A nil c, as for a draft, takes anyone's word.
func (s *State) Defects(c *Collection) map[string]string {
	defects := map[string]string{}
	for _, judged := range s.Judgments {
		if !judged.findsDefect() {
			continue
		}
		review := judged.Statement.Review
		if _, err := c.Reviewer(RosterPerson(review.Reviewer).Key); err == nil {
			defects[review.Judgment.Case] = cmp.Or(review.Note, DefectFound)
		}
	}
	return defects
}

// A sighting is what a judgment is about: one finding of one observation.
type sighting struct {
	observation digest.Digest
	finding     scoring.Judgment
}

func sightingOf(review manifest.Review) sighting {
	finding := *review.Judgment
	finding.Call = ""
	return sighting{review.Subject, finding}
}

// judgedIn is a finding within one pool of judgments.
type judgedIn struct {
	pool within
	sighting
}

// poolOf names the judgments that a result of a registration must count.
// Runs under one review policy share them, but an admission takes only its own.
func (s *State) poolOf(registration digest.Digest) within {
	own := s.Registrations[registration]
	if s.mended() && own.Grade == manifest.Admission {
		return within{digest: registration}
	}
	return within{collection: own.Collection}
}

// Corrected returns the standing judgment that a review would take the place of, if there is one.
func (s *State) Corrected(registration digest.Digest, review manifest.Review) Signed {
	return s.standing[judgedIn{s.poolOf(registration), sightingOf(review)}]
}

// Outdated reports whether an admission's hits need a judgment, and its result does not count the latest.
func (s *State) Outdated(c *Collection) bool {
	return s.Registrations[c.Registration].Judged && s.JudgedSince(c)
}

// JudgedSince reports whether a call that bears on an admission's rates has changed since its result.
func (s *State) JudgedSince(c *Collection) bool {
	return c.Scored != nil && !maps.Equal(s.decidingCalls(c, c.Scored.judgmentsBefore), s.decidingCalls(c, len(s.Judgments)))
}

// decidingCalls returns the calls that bear on an admission's rates, after so many of the ledger's judgments.
func (s *State) decidingCalls(c *Collection, after int) map[sighting]scoring.Call {
	calls := map[sighting]scoring.Call{}
	for _, judged := range s.Judgments[:after] {
		if review := *judged.Statement.Review; judged.Registration == c.Registration {
			calls[sightingOf(review)] = review.Judgment.Call
		}
	}
	maps.DeleteFunc(calls, func(_ sighting, call scoring.Call) bool {
		return call != scoring.Confirm && call != scoring.Overturn && call != scoring.Credit
	})
	return calls
}

func (s *State) cureOutdated(c *Collection) string {
	if s.Rescorable(c) {
		return "run assay result rescore " + c.Scored.Result.String() + ", and review the release that it gives"
	}
	return "its release was reviewed before, so it cannot be scored again; put them back as they were, or start another admission"
}
