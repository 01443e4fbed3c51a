// Package claim checks that a public statement about a detector says all that
// a reader needs in order to judge it.
//
// There are three kinds of [Document]: a [Claim] about one run, a [CaseStudy]
// of one defect, and a [Comparison] of tools. Each holds a [RunRecord], and
// each lists what it lacks through its Missing method. [Template] gives a file
// to fill in, [Read] reads it back, and [WriteReport] lays it out for
// publication, refusing while anything is missing.
//
// The package checks that answers are present and agree with one another. It
// cannot tell whether they are true.
package claim
