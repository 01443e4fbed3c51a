// Package assay tells the owner of a security detector what it really finds,
// in a form that a stranger can verify.
//
// Most programs need three calls: [Open] an engine, pick an [Arm] with
// [Preset], [Command] or [NewArm], and [Engine.Try] it on some advisories.
// That follows each advisory to its fix, draws ordinary commits from the same
// histories, replays the detector and scores each family and ecosystem apart.
// Every step is stored as it ends, so calling again after a crash resumes.
//
// With no advisories, give [Engine.Measure] a [Plan] that names one of the
// shipped [Suites]. With a [Baseline] too, [Result.CheckBaseline] says whether
// the detector got worse.
//
// # Grades of evidence
//
// Try gives a draft: nobody has reviewed its labels. For better evidence:
//
//   - [Engine.Source] gathers candidates under a [Policy].
//   - Reviewers file a disclosure ([Engine.Disclose]) and sign their reviews at a [Desk].
//   - [Engine.Freeze] fixes the population and returns its blind manifest.
//   - A development population can then be run any number of times with [Engine.Measure].
//   - An admission population stays sealed. [Engine.Register] pins a [Plan], a
//     reviewer approves the manifest ([Engine.Approve]), and [Engine.Admit]
//     spends it, once. Only this can give a GO.
//
// [Engine.Status] says which step is next, and [Engine.Verify] audits any digest.
//
// # Compatibility
//
// A program written against an exported name of this module keeps working in
// every later release, and a store written by one release opens in every later
// one with the same digests. Structs may gain fields, so write keyed literals.
//
// Only package population/syntax needs cgo. To score findings with no store and
// no git, import package scoring alone; to verify a result, manifest/audit.
package assay
