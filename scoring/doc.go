// Package scoring measures a security detector against known vulnerabilities.
// It is pure functions over the standard library, and needs no store and no git.
//
// Describe each fix as a [Pair] and each ordinary commit as a [Push], attach
// what the detector said, and call [Score]. The [Scorecard] has four rates for
// each [Scope]: recall, false alarms, precision and pair correctness.
//
// A [Rate] keeps its counts and its caveats. Work that did not complete widens
// it into bounds and is never read as clean; a rate with no evidence is
// NOT_MEASURED, not zero; one with under three cases shows counts only.
//
// A [Vocabulary] gives each finding its family, and a [Match] says which of its
// places count. Both are data in the [Method], so a stored one keeps its meaning.
//
// Ask a question and the package picks the statistics:
//
//   - Is the detector good enough? [Bar.Judge].
//   - Could these cases ever show that it is? [Bar.Feasibility] and [Gate.Chance].
//   - Did a change help? [Compare].
//   - Do two detectors do better together? [Combine].
//   - Do a few repositories carry the result? [ScopeScore.Clustered].
//
// Package sarif reads findings, package truth scores them against a file of
// expected results, and package scoringtest puts a quality floor in go test.
package scoring
