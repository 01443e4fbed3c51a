package report

import (
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

func meaning[K ~string](meanings map[K]string, term Term) string { return meanings[K(term.String())] }

var gradeMeanings = map[manifest.Grade]string{
	manifest.Draft:       "The cases come straight from advisories and nobody has reviewed them. A draft gives no GO.",
	manifest.Development: "The cases are reviewed and frozen, and may have been run before. Development gives no GO.",
	manifest.Admission:   "The cases were reviewed, frozen, held out and spent once.",
}

var languageNames = map[scoring.Ecosystem]string{"python": "Python", "javascript": "JavaScript", "go": "Go", "java": "Java"}

// wordsUsed are those of a report that a reader may not have met.
var wordsUsed = [][2]string{
	{"fix, pair", "A commit that removed a known vulnerability. A detector is shown the code before it and after it, as a pair of cases."},
	{"ordinary push", "A commit drawn at random from the same repositories, and taken to hold no vulnerability."},
	{"family, scope", "A family is a kind of defect, such as SQL injection. A scope is one family in one language."},
	{"site", "A function or statement that the fix changed."},
	{"hit, recall", "A hit is a finding of the right family at a site. Recall is the share of the fixes that were hit."},
	{"false alarm", "An ordinary push that was flagged in a scored family."},
	{"precision", "The share of flagged cases that held a vulnerability. It holds only at this mix of fixes and pushes."},
	{"pair correctness", "The share of vulnerabilities that were flagged before their fix, and not after it."},
	{"arm", "One detector in one configuration. The first, or primary, one is the one that gates judge."},
	{"roll, unknown", "A roll is one asking of a case. One that did not complete is unknown, and turns a rate into a range."},
	{"[17.2%, 51.6%]", "A Wilson 95% interval: where the rate would likely fall on many more cases of the same kind."},
}

var measureTitles = map[scoring.Measure]string{
	scoring.Recall:          "Recall",
	scoring.FalseAlarms:     "False alarms",
	scoring.Precision:       "Precision",
	scoring.PairCorrectness: "Pair correctness",
}

var attributionMeanings = map[scoring.Attribution]string{
	scoring.InChangedFunction: "starts in a function the push changed",
	scoring.OnChangedLine:     "covers a line the push added or altered",
	scoring.NewSinceBase:      "is absent from the push's base revision",
}

var matchMeanings = map[scoring.Match]string{
	scoring.AnyLocation:       "Any of a finding's locations will do.",
	scoring.AnyLocationOrFlow: "Any of a finding's locations will do, or a step of its flow.",
}

var routeMeanings = map[scoring.Route]string{
	scoring.ByFirstLocation: "by its first location",
	scoring.ByOtherLocation: "by another location",
	scoring.ByFlow:          "by a step of its flow",
}

var controlMeanings = map[manifest.Control]string{
	manifest.EveryFunction:  "each function that the push changed",
	manifest.FirstLine:      "the first line of each changed file",
	manifest.RandomFunction: "one changed function, at random",
	manifest.ShrinkingDiff:  "each changed function, if the diff removes more lines than it adds",
	manifest.SmallDiff:      "each changed function, if the diff adds and removes 20 lines at most",
}

var missMeanings = map[scoring.Miss]string{
	scoring.NothingFlagged:       "nothing flagged",
	scoring.AnotherFamilyHere:    "another family here",
	scoring.RightFamilyElsewhere: "the right family elsewhere",
	scoring.NotAttributed:        "flagged, but not attributed to the push",
	scoring.Overturned:           "overturned by a judgment",
	scoring.NotAllAgreed:         "not all contributors agreed",
}

var stateMeanings = map[manifest.State]string{
	manifest.InstrumentFailure: "the detector crashed, gave unreadable output or left no proof that it read the change",
	manifest.ModelFailure:      "the model refused or gave no usable answer",
	manifest.TimedOut:          "the detector ran past its time limit",
	manifest.Stalled:           "the detector stopped making progress",
	manifest.ResourceExhausted: "the detector ran out of memory, disk or another resource",
	manifest.BudgetExhausted:   "the run's budget was used up",
	manifest.Abandoned:         "the attempt started and never finished",
	manifest.Deferred:          "the roll was never tried",
}

var reasonMeanings = map[manifest.Reason]string{
	"unrecorded":                   "the population does not say what became of it",
	manifest.AdvisoryWithdrawn:     "the advisory was withdrawn",
	manifest.NoFixCommit:           "the advisory names no fix commit",
	manifest.NoFamily:              "it names no CWE that belongs to a family",
	manifest.UnsupportedEcosystem:  "the code is of another ecosystem",
	manifest.RepositoryUnavailable: "the repository could not be read",
	manifest.CommitNotFound:        "the repository lacks the commit",
	manifest.NoSites:               "the fix changes no application source",
	manifest.HistoryTooShort:       "too few ordinary pushes to draw from",
	manifest.RepositoryCap:         "the repository already has its share of fixes",
	manifest.NotSampled:            "it is not in this sample",
	manifest.NoScopeEvidence:       "the family or the ecosystem could not be settled",
	manifest.AmbiguousCommit:       "the abbreviated commit matches more than one",
	manifest.ShallowHistory:        "the clone is shallow",
	manifest.ObjectsMissing:        "the clone lacks objects that the case needs",
	manifest.RootCommit:            "the fix has no parent",
	manifest.TooLarge:              "the change is past the size limit",
	manifest.UnreadableSource:      "the changed source could not be parsed",
	manifest.DuplicateFix:          "another candidate is the same fix",
	manifest.ReleaseCommit:         "the commit marks a release, and is not the fix",
	manifest.DoubtfulFix:           "the commit may have brought the defect in, or undone the fix",
	manifest.PushHoldsDefect:       "the ordinary push holds a real defect",
	manifest.NotReviewed:           "too few independent reviews",
	manifest.ReviewRejected:        "a reviewer did not confirm it",
	manifest.ReviewersDisagree:     "the reviewers disagree on its labels",
	manifest.Reserved:              "the repository is in the reservation census",
}

var draftCures = map[manifest.Reason]string{
	manifest.NoFamily:              "add --advisories with a CSV whose columns are id and cwe",
	manifest.NoFixCommit:           "add --advisories with a CSV whose columns are id, repository and commit",
	manifest.RepositoryUnavailable: "mirror it; if it has moved, add --advisories with a CSV whose columns are id and repository",
	manifest.NoScopeEvidence:       "add --advisories with a CSV whose columns are id and ecosystem",
	manifest.CommitNotFound:        "fetch the commit into the mirror; it may be only in a fork or a pull request",
	manifest.ShallowHistory:        "run git fetch --unshallow in the mirror",
	manifest.RepositoryCap:         "raise --max-per-repository",
	manifest.NotSampled:            "raise --sample; the answers so far are reused",
}

// limitsOfMethod hold for every result.
var limitsOfMethod = []string{
	"A vulnerable case is made from a fix. That is not how defects arrive: a real one comes inside a larger change, so recall on real pushes may differ.",
	"A match is by location only: the right family in the right function, perhaps for the wrong reason. Only a recorded judgment says more.",
	"A site is a function that the fix changed. A correct finding elsewhere, such as at a sink the fix did not touch, is a miss. Where a source states the line, recall at stated lines shows such findings.",
	"An ordinary push is presumed clean. A finding of a real defect that nobody has reported counts as a false alarm.",
	"Precision depends on the case mix, which has far more vulnerable pushes than real history does. Expect less in use.",
	"The cases are published fixes, which a detector's authors or a model may have seen.",
	"Wilson intervals treat cases as independent. The clustered interval allows for cases of one repository being alike.",
	"Repositories and frameworks show what was covered. They are not demands on a detector.",
	"This report says how Assay's own work ended, and nothing of the health of any system it ran on.",
}
