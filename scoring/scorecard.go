package scoring

// A Scorecard is the result of [Score]. It holds no floats, so the same
// evidence in any order encodes to the same bytes on any machine.
type Scorecard struct {
	Attribution    Attribution `json:"attribution"`
	Match          Match       `json:"match,omitempty"`
	Rolls          int         `json:"rolls"`
	ShipsAsRolls   bool        `json:"ships_as_rolls,omitempty"`
	TrainingCutoff Date        `json:"training_cutoff,omitempty"`
	// Scopes are sorted by [Scope.Compare].
	Scopes   []ScopeScore `json:"scopes,omitempty"`
	Coverage Coverage     `json:"coverage"`
	// Overall, if the method asks for it, counts each fix and each push of the
	// scopes once: a fix by its best scope, and a push as a false alarm if it is
	// one in any. No gate takes it.
	Overall Rates `json:"overall,omitzero"`
	// Unlisted counts the findings that [Method.ListBytes] kept out of the outcomes' lists.
	Unlisted int `json:"unlisted,omitempty"`
}

// Scope returns the score of one scope, and whether the scorecard has it.
func (c Scorecard) Scope(scope Scope) (ScopeScore, bool) {
	for _, score := range c.Scopes {
		if score.Scope == scope {
			return score, true
		}
	}
	return ScopeScore{Scope: scope}, false
}

// Coverage says how much was looked at, apart from how well. A fix labelled
// for several scopes counts once.
type Coverage struct {
	Pairs        int `json:"pairs"`
	Pushes       int `json:"pushes"`
	Repositories int `json:"repositories"`
	// ClaimedPairs are in at least one scored scope, and FlaggedPairs were
	// hit in at least one roll of at least one.
	ClaimedPairs int `json:"claimed_pairs"`
	FlaggedPairs int `json:"flagged_pairs"`
	// Completed and Incomplete count rolls of cases. A pair is two cases.
	Completed  int `json:"completed"`
	Incomplete int `json:"incomplete"`
	// Findings counts those of completed rolls. Duplicates of them repeat
	// another in the same roll, and Unmapped belong to no family.
	Findings   int `json:"findings"`
	Duplicates int `json:"duplicates"`
	Unmapped   int `json:"unmapped"`
	// Vague counts those of Unmapped that name too many families: see [Vocabulary.Vague].
	Vague int `json:"vague,omitempty"`
	// Unparsed counts pieces of output that could not be read as findings.
	Unparsed int `json:"unparsed"`
	// UnusedJudgments name a finding that no scored case has.
	UnusedJudgments int `json:"unused_judgments,omitempty"`
}

// A Measure names one of the four rates.
type Measure string

// The measures. Lower is better for FalseAlarms, and higher for the others.
const (
	Recall          Measure = "recall"
	FalseAlarms     Measure = "false_alarms"
	Precision       Measure = "precision"
	PairCorrectness Measure = "pair_correctness"
)

// Measures returns the four measures in the order reports show them.
func Measures() []Measure { return []Measure{Recall, FalseAlarms, Precision, PairCorrectness} }

// Rates are the four rates of something other than a whole scope's detector.
// See [ScopeScore] for their meaning.
type Rates struct {
	Recall          Rate `json:"recall"`
	FalseAlarms     Rate `json:"false_alarms"`
	Precision       Rate `json:"precision"`
	PairCorrectness Rate `json:"pair_correctness"`
}

// Rate returns one of the rates. An unknown measure is not measured.
func (r Rates) Rate(m Measure) Rate {
	switch m {
	case Recall:
		return r.Recall
	case FalseAlarms:
		return r.FalseAlarms
	case Precision:
		return r.Precision
	case PairCorrectness:
		return r.PairCorrectness
	}
	return Rate{}
}

// A ScopeScore is how a detector did in one scope.
type ScopeScore struct {
	Scope
	// Recall is hits out of the scope's pairs. A hit is a vulnerable case with
	// an attributed finding of the family inside a labelled site.
	Recall Rate `json:"recall"`
	// FalseAlarms is ordinary pushes with an attributed finding of the family,
	// out of the ecosystem's ordinary pushes.
	FalseAlarms Rate `json:"false_alarms"`
	// Precision is hits out of hits and false alarms. It depends on the case
	// mix: Recall.Of pairs to FalseAlarms.Of pushes.
	Precision Rate `json:"precision"`
	// PairCorrectness is hits whose fixed case, in the same roll, does not
	// raise the defect again, out of the scope's pairs.
	PairCorrectness Rate `json:"pair_correctness"`

	// OneRoll is the recall to expect of one roll. It equals Recall unless the
	// detector ships as several rolls. AnyRoll, an audit figure, counts pairs
	// hit at least once, and AllRolls those hit every time.
	OneRoll  Rate `json:"one_roll"`
	AnyRoll  Rate `json:"any_roll"`
	AllRolls Rate `json:"all_rolls"`
	// BeforeCutoff is recall on fixes up to and including the training
	// cut-off, and AfterCutoff on later ones. Undated fixes are in neither.
	BeforeCutoff Rate `json:"before_cutoff,omitzero"`
	AfterCutoff  Rate `json:"after_cutoff,omitzero"`
	// Stated is recall at stated lines: pairs with a finding of the family at one
	// of [Pair.Stated], out of those that have any. Only the files that a push
	// changed are seen. StatedUnseen counts the pairs left out because all their
	// stated lines lie elsewhere; a pair with some elsewhere is found or unknown.
	Stated       Rate `json:"stated,omitzero"`
	StatedUnseen int  `json:"stated_unseen,omitempty"`

	// LocationOnly and Judged split the pairs that were hit by their [Basis].
	LocationOnly int `json:"location_only"`
	Judged       int `json:"judged"`
	// Demonstrated and NotDemonstrated split them by whether they have a
	// differential proof. Having none is neither a failed exploit nor a verified one.
	Demonstrated    int `json:"demonstrated"`
	NotDemonstrated int `json:"not_demonstrated"`

	// FlagEverything and FlagNothing are what a detector that flags every
	// line, and one that flags none, would score on the same cases.
	FlagEverything Rates `json:"flag_everything"`
	FlagNothing    Rates `json:"flag_nothing"`
	// Clusters holds the counts of each repository, unnamed, for [ScopeScore.Clustered].
	Clusters []Cluster `json:"clusters,omitempty"`

	// Pairs has every pair of the scope, sorted by ID.
	Pairs []PairOutcome `json:"pairs,omitempty"`
	// Pushes has those that raised a false alarm or did not complete, sorted by ID.
	Pushes []PushOutcome `json:"pushes,omitempty"`
	// PushSet is a checksum of the IDs of all the pushes, so that [Compare] can tell they are the same.
	PushSet string `json:"push_set,omitempty"`
}

// Rate returns one of the four rates. An unknown measure is not measured.
func (s ScopeScore) Rate(m Measure) Rate {
	return Rates{s.Recall, s.FalseAlarms, s.Precision, s.PairCorrectness}.Rate(m)
}

// Misses counts the scope's missed pairs by kind.
func (s ScopeScore) Misses() map[Miss]int {
	misses := map[Miss]int{}
	for _, pair := range s.Pairs {
		if pair.Miss != "" {
			misses[pair.Miss]++
		}
	}
	return misses
}

// A Cluster is one repository's share of a scope's counts.
type Cluster struct {
	Recall          Rate `json:"recall,omitzero"`
	FalseAlarms     Rate `json:"false_alarms,omitzero"`
	PairCorrectness Rate `json:"pair_correctness,omitzero"`
}

// A Basis says what a hit rests on.
type Basis string

// The bases of a hit.
const (
	// LocationOnly is an automatic match: the right family in the right place,
	// perhaps by coincidence.
	LocationOnly Basis = "location-only"
	// Judged is a hit that a judgment confirmed or credited.
	Judged Basis = "judged"
)

// A Miss says why a pair was not hit.
type Miss string

// The kinds of miss. Where several apply, the first is given.
const (
	// Overturned is a match that a judgment overturned.
	Overturned Miss = "overturned"
	// NotAttributed is the right family at the site, which the attribution
	// rule does not give to the push.
	NotAttributed Miss = "not-attributed"
	// AnotherFamilyHere is a finding at the site of another family, or of none.
	AnotherFamilyHere Miss = "another-family-here"
	// RightFamilyElsewhere is a finding of the family outside every site.
	RightFamilyElsewhere Miss = "right-family-elsewhere"
	// NothingFlagged is nothing at the site and nothing of the family.
	NothingFlagged Miss = "nothing-flagged"
	// NotAllAgreed is a pair that some contributors to [AllOf] hit, but not all in one roll.
	NotAllAgreed Miss = "not-all-agreed"
)

// A Group is one finding, with the number of rolls that reported it.
type Group struct {
	Finding Finding `json:"finding"`
	Rolls   int     `json:"rolls"`
	// Call is empty until the group is judged.
	Call Call `json:"call,omitempty"`
}

// A PairOutcome is how a detector did on one pair in one scope.
type PairOutcome struct {
	ID         string `json:"id"`
	Repository string `json:"repository,omitempty"`
	// Hits is the largest number of rolls in which any one group hit.
	// It could be higher by Unknown.
	Hits    int `json:"hits"`
	Unknown int `json:"unknown,omitempty"`
	// Correct is the number of rolls that hit and did not raise the defect
	// again once it was fixed.
	Correct int `json:"correct"`
	// Basis is set if the pair was hit, and Miss if it is known that it was not.
	Basis Basis `json:"basis,omitempty"`
	Miss  Miss  `json:"miss,omitempty"`
	// Route is set for a hit, unless the method has no [Match] or only a judgment made it one.
	Route Route `json:"route,omitempty"`
	// Stated is this pair's part of [ScopeScore.Stated]. BorneOut says that a
	// finding which hit is at a stated line.
	Stated   Rate `json:"stated,omitzero"`
	BorneOut bool `json:"borne_out,omitempty"`
	// Demonstrated says that the pair was hit and has a differential proof.
	Demonstrated bool `json:"demonstrated,omitempty"`
	// Findings are the matches in the vulnerable case or, if there are none,
	// the findings that decided the kind of miss.
	Findings []Group `json:"findings,omitempty"`
	// RaisedAgain are the findings in the fixed case that fail the pair.
	RaisedAgain []Group `json:"raised_again,omitempty"`
	// OnFixed are its other findings, listed for classification and not charged.
	OnFixed []Group `json:"on_fixed,omitempty"`
}

// A PushOutcome is how a detector did on one ordinary push in one scope.
type PushOutcome struct {
	ID         string `json:"id"`
	Repository string `json:"repository,omitempty"`
	// Alarms is the number of rolls with a false alarm. It could be higher by Unknown.
	Alarms   int     `json:"alarms"`
	Unknown  int     `json:"unknown,omitempty"`
	Findings []Group `json:"findings,omitempty"`
}
