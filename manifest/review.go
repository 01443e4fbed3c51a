package manifest

import (
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// SignatureNamespace is the SSHSIG namespace of every signed statement. The
// signed message is the digest of the [Review], as text, with no newline.
const SignatureNamespace = "assay"

// A Person is someone who signs.
type Person struct {
	Principal string `json:"principal"`
	// Key is the SSH public key, as "type base64".
	Key string `json:"key"`
}

// Synthetic reports whether the person is a demo identity: one whose principal ends in ".invalid".
func (p Person) Synthetic() bool { return strings.HasSuffix(strings.ToLower(p.Principal), ".invalid") }

// A ReviewPolicy says who may review. It is fixed before the first review.
type ReviewPolicy struct {
	// Roster is the text of an OpenSSH allowed_signers file.
	Roster string `json:"roster"`
	// Producer gathers the cases, and so can review none of them.
	Producer Person `json:"producer"`
	// Reviewers is how many different people must confirm each fix.
	Reviewers int `json:"reviewers"`
}

// A Topic is the kind of thing a [Review] is about.
type Topic string

// The topics, each with what its Subject is.
const (
	// TopicProduction is the producer's own statement about a [Policy] or an [Import].
	TopicProduction Topic = "production"
	// TopicAbandonment is the producer's word that the population of a [Policy] will never be opened.
	TopicAbandonment Topic = "abandonment"
	// TopicDisclosure is a reviewer's conflicts of interest concerning a [Policy] or an [Import].
	TopicDisclosure Topic = "disclosure"
	// TopicFix is about a [Candidate].
	TopicFix Topic = "fix"
	// TopicPush reports a real defect in the [Case] of an ordinary push.
	TopicPush Topic = "push"
	// TopicManifest is about a [BlindManifest].
	TopicManifest Topic = "manifest"
	// TopicExceptions is about the files that the guard lets through.
	TopicExceptions Topic = "exceptions"
	// TopicRelease is about a [Release].
	TopicRelease Topic = "release"
	// TopicFinding judges a finding in an [Observation].
	TopicFinding Topic = "finding"
	// TopicWithdrawal withdraws a [BlindManifest] or an [Import].
	TopicWithdrawal Topic = "withdrawal"
	// TopicRetirement retires one [Registration], or all those of a [Population].
	TopicRetirement Topic = "retirement"
	// TopicParking parks an arm, and TopicUnparking decides that a parking is over.
	TopicParking   Topic = "parking"
	TopicUnparking Topic = "unparking"
	// TopicTerms is an owner's word on a [Registration] that does not yet name its population and manifest.
	TopicTerms Topic = "terms"
	// TopicEvent is the word of whoever put an event in the ledger.
	TopicEvent Topic = "event"
)

// A Review is a person's statement about one object. Its signature is kept
// beside it, in the ledger, so that signing again changes no identity. The
// review of a fix or a push may be sealed, so its reviewer signs a second,
// public one, whose Subject is the digest of the first.
type Review struct {
	Topic Topic `json:"topic"`
	// Subject is the digest of exactly what the reviewer was shown.
	Subject  digest.Digest `json:"subject"`
	Reviewer Person        `json:"reviewer"`
	// Within ties a signed review to one population, by the digest of its [Policy] or [Import],
	// or a judgment or retirement to one [Registration]. Rules 1 left it out.
	Within digest.Digest `json:"within,omitempty"`
	// At is the signer's clock, in UTC to the microsecond. It orders one person's statements on
	// one subject, when they reach the ledger by different ways.
	At string `json:"at,omitempty"`
	// Corrects is the earlier judgment of the same finding that this one takes the place of.
	Corrects digest.Digest `json:"corrects,omitempty"`
	// Rejected marks a refusal to approve a manifest, a release or exceptions.
	Rejected bool `json:"rejected,omitempty"`
	// Note is the reason, the disclosure or a comment.
	Note string `json:"note,omitempty"`
	// Replacement says what takes the place of a withdrawn population.
	Replacement string `json:"replacement,omitempty"`
	// Push is the [Ordinary.ID] that a [TopicPush] review drops.
	Push     string            `json:"push,omitempty"`
	Fix      *FixReview        `json:"fix,omitempty"`
	Judgment *scoring.Judgment `json:"judgment,omitempty"`
}

// Kind implements [store.Object].
func (Review) Kind() store.Kind { return store.Kind{Name: "review", Version: 1} }

// An Answer is a reply to one question of a [FixReview].
type Answer string

// The answers. Only Yes confirms.
const (
	Yes    Answer = "yes"
	No     Answer = "no"
	Unsure Answer = "unsure"
)

// A FixReview is what a reviewer found in a candidate.
type FixReview struct {
	ParentHasDefect Answer `json:"parent_has_defect"`
	FixRemovesIt    Answer `json:"fix_removes_it"`
	Reachable       Answer `json:"reachable"`
	// EntryPoint names the code in the repository through which the defect is reached.
	EntryPoint string `json:"entry_point,omitempty"`
	// Labels is empty when the reviewer could not settle the family or the ecosystem.
	Labels []scoring.Label `json:"labels,omitempty"`
	// Advice lists the model advice that was shown with the candidate.
	Advice []digest.Digest `json:"advice,omitempty"`
}

// Confirms reports whether all three questions were answered yes.
func (f FixReview) Confirms() bool {
	return f.ParentHasDefect == Yes && f.FixRemovesIt == Yes && f.Reachable == Yes
}

// Advice is a model's opinion of a candidate. It is shown to reviewers and never counted.
type Advice struct {
	Candidate store.Ref[Candidate] `json:"candidate"`
	Model     string               `json:"model"`
	Text      string               `json:"text"`
}

// Kind implements [store.Object].
func (Advice) Kind() store.Kind { return store.Kind{Name: "advice", Version: 1} }
