package scoring

import (
	"fmt"
	"slices"
)

// A Role says which revision a case shows.
type Role string

// The roles.
const (
	Vulnerable Role = "vulnerable"
	Fixed      Role = "fixed"
	Ordinary   Role = "ordinary"
)

// A FindingKey names a group: the same finding in each roll of one case.
// Findings whose keys differ are never combined, however alike they read.
type FindingKey struct {
	Rule string `json:"rule"`
	Path string `json:"path"`
	Line int    `json:"line"`
}

// Key returns the key of the finding's group.
func (f Finding) Key() FindingKey { return FindingKey{f.Rule, f.Path, f.Line} }

// A Call is what a judge said of a finding.
type Call string

// Confirm, Overturn and Credit say whether a finding is the labelled defect.
// On the vulnerable case that decides a hit, and on the fixed case whether the
// defect was raised again.
const (
	// Confirm agrees with a match. On a finding that did not match it has no effect.
	Confirm Call = "confirm"
	// Overturn says that a match is in the right place for the wrong reason.
	Overturn Call = "overturn"
	// Credit says that a finding is the defect, though it did not match.
	Credit Call = "credit"
)

// Real, Duplicate and Noise classify other findings, on fixed cases and
// ordinary pushes. They are shown and change no rate.
const (
	Real      Call = "real"
	Duplicate Call = "duplicate"
	Noise     Call = "noise"
)

// A Judgment is a recorded call on one finding group, for one scope.
type Judgment struct {
	// Case is the ID of a [Pair] or, in the ordinary role, of a [Push].
	Case    string     `json:"case"`
	Role    Role       `json:"role"`
	Scope   Scope      `json:"scope"`
	Finding FindingKey `json:"finding"`
	Call    Call       `json:"call"`
}

var callsByRole = map[Role][]Call{
	Vulnerable: {Confirm, Overturn, Credit},
	Fixed:      {Confirm, Overturn, Credit, Real, Duplicate, Noise},
	Ordinary:   {Real, Duplicate, Noise},
}

// Validate reports whether the call is one that the role allows.
func (j Judgment) Validate() error {
	calls, known := callsByRole[j.Role]
	if !known {
		return fmt.Errorf("judgment of case %q: unknown role %q: use %s, %s or %s", j.Case, j.Role, Vulnerable, Fixed, Ordinary)
	}
	if !slices.Contains(calls, j.Call) {
		return fmt.Errorf("judgment of case %q: a finding in the %s role cannot be called %q: use one of %v", j.Case, j.Role, j.Call, calls)
	}
	return nil
}

// A docket holds judgments by subject (a Judgment with no Call), and notes which were used.
type docket struct {
	calls map[Judgment]Call
	used  map[Judgment]bool
}

func newDocket(judgments []Judgment) (docket, error) {
	d := docket{calls: map[Judgment]Call{}, used: map[Judgment]bool{}}
	for _, j := range judgments {
		if err := j.Validate(); err != nil {
			return d, err
		}
		subject := j
		subject.Call = ""
		if other, judged := d.calls[subject]; judged && other != j.Call {
			return d, fmt.Errorf("case %q: the finding at %q line %d is called both %s and %s: keep one judgment",
				j.Case, j.Finding.Path, j.Finding.Line, min(other, j.Call), max(other, j.Call))
		}
		d.calls[subject] = j.Call
	}
	return d, nil
}

func (d docket) call(id string, role Role, scope Scope, f *Finding) Call {
	if len(d.calls) == 0 {
		return ""
	}
	subject := Judgment{Case: id, Role: role, Scope: scope, Finding: f.Key()}
	call, judged := d.calls[subject]
	if judged {
		d.used[subject] = true
	}
	return call
}
