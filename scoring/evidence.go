package scoring

// A Finding is one thing a detector reported.
type Finding struct {
	Rule string `json:"rule"`
	// Path is slash-separated and relative to the root of the scanned tree.
	Path string `json:"path"`
	// Line counts from 1. It is 0 when the finding names a whole file.
	Line    int    `json:"line"`
	EndLine int    `json:"end_line,omitempty"`
	CWEs    []CWE  `json:"cwes"`
	Message string `json:"message,omitempty"`
	// Family is the detector's own word for what it found, if it gave one. It
	// stands in for the CWEs, provided that the vocabulary has such a family.
	Family Family `json:"family,omitempty"`
	// Fingerprint stands for the text of the flagged line, so that a finding
	// can be recognised in another revision after the line has moved.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Also lists the finding's other locations, and then the steps of its data
	// flow. [Method.Match] says which of them count.
	Also []Location `json:"also,omitempty"`
}

// A Location is a further place of a [Finding], with a path and lines like its own.
type Location struct {
	Path    string `json:"path"`
	Line    int    `json:"line"`
	EndLine int    `json:"end_line,omitempty"`
	// Flow marks a step of a data flow.
	Flow bool `json:"flow,omitempty"`
}

// Lines is a range of lines, counted from 1, that includes both ends.
type Lines struct {
	Start int `json:"start"`
	End   int `json:"end"`
}

// Module is the Function of the site that holds a file's code outside any function.
const Module = "<module>"

// A Site is a function, or the code of a file that lies outside every function.
type Site struct {
	Path string `json:"path"`
	// Function is dotted, as in "Class.method", or is [Module].
	Function  string `json:"function"`
	StartLine int    `json:"start_line"`
	EndLine   int    `json:"end_line"`
	// Except lists lines in that span that are not part of the site.
	Except []Lines `json:"except,omitempty"`
}

// A Change is what a push did to one source file, as seen in its head revision.
type Change struct {
	Path string `json:"path"`
	// BasePath is the file's path in the base revision, or empty if the push added it.
	BasePath string `json:"base_path,omitempty"`
	// Lines are the lines the push added or altered.
	Lines []Lines `json:"lines,omitempty"`
	// Functions are the sites in which the push added, altered or removed code.
	Functions []Site `json:"functions,omitempty"`
}

// A Label says where a fix's defect lies, for one scope.
type Label struct {
	Scope Scope `json:"scope"`
	// Sites hold the defect in the vulnerable revision.
	Sites []Site `json:"sites"`
	// FixedSites are those sites followed into the fixed revision. A site the fix deleted has none.
	FixedSites []Site `json:"fixed_sites"`
}

// An Observation is what one roll of a detector said about one case.
// The zero value is a roll that did not complete, which is never read as clean.
type Observation struct {
	Completed bool
	Findings  []Finding
	// BaseFindings are the findings in the push's base revision. Only the
	// new-since-base attribution rule reads them.
	BaseFindings []Finding
	// Unparsed counts the pieces of output that could not be read as findings.
	Unparsed int
}

// A Pair is a security fix replayed both ways: undone (the vulnerable case)
// and applied (the fixed case).
type Pair struct {
	ID         string
	Repository string
	// FixedOn is the day of the fix in UTC, or empty if it is not known.
	FixedOn Date
	Labels  []Label
	// Changes are those of the vulnerable push.
	Changes []Change
	// Vulnerable and Fixed hold one observation per roll. A missing roll did not complete.
	Vulnerable, Fixed []Observation
	// Stated are the lines or functions of the vulnerable revision where a source
	// says that the defect is. They give [ScopeScore.Stated], and change no other rate.
	Stated []Site
}

// A Push is an ordinary commit: one that is no security change.
type Push struct {
	ID         string
	Repository string
	Ecosystem  Ecosystem
	Changes    []Change
	// Rolls holds one observation per roll. A missing roll did not complete.
	Rolls []Observation
}

// A Date is a day written as YYYY-MM-DD.
type Date string
