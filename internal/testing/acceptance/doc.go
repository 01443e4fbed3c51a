// Package acceptance holds the tests of the engine's rules. They use only its
// public API, on real git repositories, and try to break each rule in turn.
package acceptance
