// Package census says which repositories can never again be held out, and checks
// that a detector's source does not name one that still is.
//
// [Identify] reduces every spelling of an address to one identity. A [Census] lists
// the repositories that have shaped a decision, and the aliases, renames, redirects
// and forks that lead to them; [Census.Why] explains a reservation. [Guard] scans a
// source tree for held-out repositories.
package census
