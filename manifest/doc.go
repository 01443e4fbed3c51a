// Package manifest defines the records that Assay stores: what was sourced,
// reviewed, frozen, registered, observed and concluded.
//
// Each record is a [store.Object], so it is named by the digest of its content
// and links to the records behind it. Read one with [store.Get] and follow its
// links to audit a result:
//
//	Receipt → Result → Registration → BlindManifest → Freeze → Population → Case
//	             └──→ Observation                        └──→ Review → Candidate
//
// Only a [Receipt] holds times or facts about a machine. The package has no
// behaviour beyond what can be read off a record; the engine enforces the rules.
package manifest
