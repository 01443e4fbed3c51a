package report

import "github.com/assaybench/assay/scoring"

// A Summary is every figure of a result. It holds numbers, terms and digests,
// and has no field that can hold text, so it has nothing private to leak (OPS-3).
type Summary struct {
	Result, Registration, Population, Freeze, Manifest, Source Digest

	// Part is the population that was run and stored. Population is that of the whole suite, if it is from one.
	Part Digest

	Grade     Term
	Synthetic bool
	// Pilot is set when the population is too small or too narrow to be a full one.
	Pilot    bool
	Standing Standing
	Method   Method
	// Run is nil when the result has no receipt.
	Run    *Run
	Funnel Funnel
	// Scopes lists those of every arm. Others refer to a scope by its place here.
	Scopes []Scope
	// Arms starts with the primary arm.
	Arms    []Arm
	Earlier []Attempt
	// ByEcosystem ranks the detectors in each ecosystem, and ByScope in each scope that was run.
	ByEcosystem, ByScope []Ranking
	// RankedUnjudged says that those leave out judgments which the arms' own rates count.
	RankedUnjudged bool
}

// Standing says whether the result may still be cited.
type Standing struct {
	Withdrawn, Retired  bool
	Superseded, Release Digest
	ReleaseReviewed     bool
	// Unsigned and Unwitnessed say which kinds of caveat an admission's custody has.
	Unsigned, Unwitnessed bool
}

// Method is how the arms were run and read.
type Method struct {
	Attribution Term `json:"attribution"`
	// Match is empty if a finding is only at its first location.
	Match           Term `json:"match,omitzero"`
	Presentation    Term `json:"presentation"`
	Rolls           int  `json:"rolls"`
	RequireJudgment bool `json:"require_judgment"`
	Attempts        int  `json:"attempts"`
	TimeoutSeconds  int  `json:"timeout_seconds"`
	CanaryEvery     int  `json:"canary_every"`
	BudgetSeconds   int  `json:"budget_seconds"`
	// BudgetCost is in millionths.
	BudgetCost int64 `json:"budget_cost_millionths"`
	// Families and Rules count the entries of the vocabulary.
	Families    int `json:"families"`
	Rules       int `json:"rules"`
	MaxFamilies int `json:"max_families,omitempty"`
	Judgments   int `json:"judgments"`
	Proofs      int `json:"proofs"`
}

// Run is when and where the result was computed.
type Run struct {
	// Started and Finished are in Unix seconds. Zero is unknown.
	Started, Finished int64
	Assay, Go         Release
	System, Processor Term
	LedgerLength      uint64
	Ledger            Digest
}

// A Release is a version number. The zero value is a build that has none.
type Release struct{ Major, Minor, Patch uint16 }

// Funnel counts what each step from advisories to cases kept.
type Funnel struct {
	// Advisories and Candidates are nil when the sourcing was not loaded.
	Advisories   *int        `json:"advisories,omitempty"`
	Candidates   *int        `json:"candidates,omitempty"`
	Positives    int         `json:"positives"`
	Ordinary     int         `json:"ordinary"`
	Repositories int         `json:"repositories"`
	Excluded     []TermCount `json:"excluded"`
	// Fates is nil when Advisories is.
	Fates *Fates         `json:"-"`
	Short []ShortHistory `json:"-"`
}

// Fates say what became of each advisory, and add up to their number.
type Fates struct {
	Kept, Merged int
	Excluded     []TermCount
}

// A ShortHistory is a repository that had fewer pushes than were asked of it.
type ShortHistory struct {
	Wanted int `json:"wanted"`
	Drawn  int `json:"drawn"`
}

// A Scope is one family in one ecosystem, with what was registered for it.
type Scope struct {
	Family, Ecosystem Term
	// Pairs and Pushes are the population's, whether or not they were run.
	Pairs, Pushes int
	CWEs          []scoring.CWE
	Gates         []Gate
	MinPairs      int
	MinPushes     int
	MaxWidth      scoring.Ratio
}

// A Gate is a [scoring.Gate].
type Gate struct {
	Measure       Term          `json:"measure"`
	Threshold     scoring.Ratio `json:"threshold"`
	PointEstimate bool          `json:"point_estimate"`
}

func (g Gate) gate() scoring.Gate {
	return scoring.Gate{Measure: scoring.Measure(g.Measure.String()), Threshold: g.Threshold, PointEstimate: g.PointEstimate}
}

// An Arm is what one detector did.
type Arm struct {
	Identity, Program, Configuration Digest
	// Combines is the rule of a combined arm, and Of the places of its contributors.
	Combines     Term
	Of           []int
	UsesModel    bool
	ShipsAsRolls bool
	Rolls        int
	// TrainingCutoff is midnight of that day in Unix seconds. Zero is none.
	TrainingCutoff int64
	Work           Work
	Coverage       scoring.Coverage
	Scores         []Score
	// Unscored counts the pushes that were flagged in a family that is not scored, as far as that is known.
	Unscored int
	// Overall and Controls are empty under rules 1.
	Overall  scoring.Rates
	Controls []Control
}

// A Control is what an arm that knows nothing of security scores overall.
type Control struct {
	Name Term `json:"name"`
	scoring.Rates
}

// Work counts an arm's rolls by how they ended.
type Work struct {
	Completed  int         `json:"completed"`
	Deferred   int         `json:"deferred"`
	OutOfScope int         `json:"out_of_scope"`
	Failed     []TermCount `json:"failed"`
	Reads      []TermCount `json:"reads"`
	Isolation  []TermCount `json:"isolation"`
	// Cost is in millionths. Zero means that the arm reported none.
	Cost int64 `json:"cost_millionths,omitempty"`
	// Retried and RuntimeMillis are nil without a receipt.
	Retried       []TermCount `json:"retried,omitzero"`
	RuntimeMillis *int64      `json:"runtime_millis,omitempty"`
}

// A Score is what one arm did in one scope.
type Score struct {
	Scope int `json:"-"`
	scoring.Rates
	// Clustered has the intervals that allow for repositories, where there are any.
	Clustered []Clustered `json:"clustered"`

	// NoRule says that the arm is known to have no rule for the family.
	NoRule bool `json:"no_rule,omitempty"`

	// Status is empty for a scope with no gates.
	Status      Term   `json:"recorded_status,omitempty"`
	FailedGates []Term `json:"failed_gates"`
	MayAdvise   bool   `json:"may_advise"`
	MayBlock    bool   `json:"may_block"`

	OneRoll      scoring.Rate `json:"one_roll"`
	AnyRoll      scoring.Rate `json:"any_roll"`
	AllRolls     scoring.Rate `json:"all_rolls"`
	BeforeCutoff scoring.Rate `json:"before_cutoff"`
	AfterCutoff  scoring.Rate `json:"after_cutoff"`
	// Stated is recall at stated lines, which leaves out the StatedUnseen fixes. BorneOut counts the hits at one.
	Stated       scoring.Rate `json:"recall_at_stated_lines"`
	StatedUnseen int          `json:"stated_in_unchanged_files"`
	BorneOut     int          `json:"borne_out"`
	// Routes counts the hits by which of a finding's places made them.
	Routes []TermCount `json:"routes"`
	// FoundIn counts the pairs by the number of rolls that hit them.
	FoundIn []int `json:"found_in_rolls"`

	LocationOnly    int         `json:"location_only"`
	Judged          int         `json:"judged"`
	Demonstrated    int         `json:"demonstrated"`
	NotDemonstrated int         `json:"not_demonstrated"`
	Misses          []TermCount `json:"misses"`
	// Alarmed counts the pushes with a false alarm in any roll, and Undecided
	// the cases that were not flagged and could have been.
	Alarmed   int `json:"alarmed_pushes"`
	Undecided int `json:"undecided_cases"`
	// RaisedAgain counts the pairs whose fixed case was flagged for the same
	// defect, and OnFixed the other findings there, which are not charged.
	RaisedAgain int `json:"raised_again"`
	OnFixed     int `json:"other_findings_on_fixed"`

	FlagEverything scoring.Rates `json:"flag_everything"`
	FlagNothing    scoring.Rates `json:"flag_nothing"`
}

// Clustered is the interval of [scoring.ScopeScore.Clustered] for one measure.
type Clustered struct {
	Measure Term `json:"measure"`
	scoring.Interval
}

func (s Score) clustered(m scoring.Measure) (scoring.Interval, bool) {
	for _, c := range s.Clustered {
		if c.Measure == termOf(m) {
			return c.Interval, true
		}
	}
	return scoring.Interval{}, false
}

// An Attempt is an earlier admission of the primary arm.
type Attempt struct {
	Registration Digest      `json:"registration"`
	Result       Digest      `json:"result,omitzero"`
	Outcomes     []TermCount `json:"outcomes"`
}
