// Package population turns security advisories and git history into cases that a detector can be scored on.
//
// A [Builder] works in three steps. [Builder.Source] follows advisories to their fixes and
// proposes the functions that each changed. A [Selection] says which proposals hold the defect:
// reviewers make one, and [Builder.Unreviewed] makes one for a draft. [Builder.Assemble] then
// makes each fix's pair of cases and draws ordinary pushes to go with it.
//
// Whatever cannot be used is excluded with a reason. The same sources and policy give the same
// digests on any machine, in any order and with any number of workers. Progress is kept in the
// store, so a step that was interrupted resumes when it is called again.
//
// The package needs git on PATH, and a [Parser], which package syntax provides.
package population
