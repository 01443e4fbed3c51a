package manifest

// An Exclusion says why an advisory, a candidate or an ordinary push was left out.
type Exclusion struct {
	ID     string `json:"id"`
	Reason Reason `json:"reason"`
	// Detail is for people. It may name a repository, so a blind manifest never holds it.
	Detail string `json:"detail,omitempty"`
}

// A Reason is the kind of an exclusion. It names nothing, so its counts can be public.
type Reason string

// Reasons that arise in sourcing and in the draw.
const (
	AdvisoryWithdrawn     Reason = "advisory-withdrawn"
	NoFixCommit           Reason = "no-fix-commit"
	NoFamily              Reason = "no-family"
	UnsupportedEcosystem  Reason = "unsupported-ecosystem"
	RepositoryUnavailable Reason = "repository-unavailable"
	CommitNotFound        Reason = "commit-not-found"
	AmbiguousCommit       Reason = "ambiguous-commit"
	ShallowHistory        Reason = "shallow-history"
	ObjectsMissing        Reason = "objects-missing"
	RootCommit            Reason = "root-commit"
	TooLarge              Reason = "too-large"
	UnreadableSource      Reason = "unreadable-source"
	DuplicateFix          Reason = "duplicate-fix"
	ReleaseCommit         Reason = "release-commit"
	DoubtfulFix           Reason = "doubtful-fix"
	PushHoldsDefect       Reason = "push-holds-defect"
	NoSites               Reason = "no-sites"
	HistoryTooShort       Reason = "history-too-short"
	RepositoryCap         Reason = "repository-cap"
	NotSampled            Reason = "not-sampled"
	NoScopeEvidence       Reason = "no-scope-evidence"
)
