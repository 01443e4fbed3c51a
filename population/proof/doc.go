// Package proof runs a user's own commands in disposable checkouts, to learn
// two things that no detector's opinion can settle.
//
// [Prove] shows that a defect is real: a check brings about an effect, marked
// by a value Assay chose, on the parent of a fix and not on the fix.
//
// [Calibrate] shows that an evaluator of patches can be relied on: it accepts a
// correct patch and rejects a plausible one that changes nothing.
//
// A checkout is disposable, but it is not a sandbox. Commands run with the
// caller's rights, and so does any code of the repository that they load.
package proof
