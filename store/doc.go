// Package store keeps immutable records that anyone can check.
//
// A record is a Go struct with a [Kind]. [Put] encodes it as canonical CBOR and
// returns a [Ref] that holds the digest of those bytes; [Get] checks the digest
// and decodes. Records hold Refs to other records, so one digest commits to
// everything beneath it. There is no unverified read.
//
// Two things give digests a meaning. A name ([Store.SetName], [Claim]) is set
// once and never changes. A [Journal] is a list that only grows. Both are safe
// among many processes without a lock, because a [Backend] need only offer
// "create if absent". A write that has returned is durable, and a store never
// needs repair after a crash.
//
// [Store.Sealing] encrypts records while leaving their links open to audit.
// [Store.Verify] checks a store, [Copy] moves one, and [Store.WriteBundle] puts
// everything under a digest into one file. [Store.Prune] removes what is no longer wanted.
//
// The stored bytes are specified in docs/format.md. Every later release reads
// them, with the same digests.
package store
