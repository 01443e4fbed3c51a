package ledger

import (
	"bytes"
	"cmp"
	"crypto/ed25519"
	"fmt"
	"slices"

	"github.com/transparency-dev/formats/log"
	cosignature "github.com/transparency-dev/formats/note"
	"golang.org/x/crypto/ssh"
	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/assaybench/assay/manifest"
)

// Witnessed records that a collection's witnesses have cosigned the start of this ledger, and so will cosign no other history.
type Witnessed struct {
	Collection string `json:"collection"`
	Checkpoint string `json:"checkpoint"`
}

func (w Witnessed) apply(s *State) error {
	c, err := s.Collection(w.Collection)
	if err != nil {
		return err
	}
	keys, err := NewLog(c.Parties, c.Review.Producer)
	if err != nil {
		return err
	}
	checkpoint, extension, signed, err := log.ParseCheckpoint([]byte(w.Checkpoint), c.Parties.Origin, keys.Verifier, keys.Witnesses...)
	if err != nil {
		return Refuse("the checkpoint is not one of %s: %v", c.Name, err)
	}
	if cosigners := len(signed.Sigs) - 1; cosigners < keys.Quorum {
		return Refuse("the checkpoint has %d of the %d cosignatures that it needs", cosigners, keys.Quorum)
	}
	if checkpoint.Size > uint64(len(s.Entries)) || len(extension) > 0 {
		return Refuse("the checkpoint is of another ledger")
	}
	size := int64(checkpoint.Size)
	if root, err := tlog.TreeHash(size, s.Tree()); err != nil || !bytes.Equal(root[:], checkpoint.Hash) {
		return cmp.Or(err, Refuse("the checkpoint is of another ledger"))
	}
	if int(size) > c.witnessed {
		c.witnessed, c.Checkpoint = int(size), w.Checkpoint
	}
	return nil
}

func (w Witnessed) summary() Summary {
	var checkpoint log.Checkpoint
	_, _ = checkpoint.Unmarshal([]byte(w.Checkpoint)) // apply has checked it
	return Summary{Action: "witnessed", Population: w.Collection, Detail: fmt.Sprintf("entries 1 to %d", checkpoint.Size)}
}

// HasWitnesses reports whether the collection's policy names any.
func (c *Collection) HasWitnesses() bool { return len(c.Parties.Witnesses) > 0 }

// AwaitsWitness reports whether the collection has a spend or a result that its witnesses have yet to cosign.
func (c *Collection) AwaitsWitness() bool {
	return c.HasWitnesses() && (c.witnessed < c.spentAt || c.Scored != nil && c.witnessed <= c.Scored.Position)
}

// Tree returns the Merkle tree whose leaves are the digests of the ledger's entries.
func (s *State) Tree() tlog.HashReader {
	var stored []tlog.Hash
	tree := tlog.HashReaderFunc(func(indexes []int64) ([]tlog.Hash, error) {
		hashes := make([]tlog.Hash, len(indexes))
		for i, index := range indexes {
			hashes[i] = stored[index]
		}
		return hashes, nil
	})
	for n, entry := range s.Entries {
		more, _ := tlog.StoredHashes(int64(n), []byte(entry.Head.Digest), tree) // it fails only if the reader does
		stored = append(stored, more...)
	}
	return tree
}

// A Log holds the keys by which a collection's checkpoints are checked.
type Log struct {
	// Key is the producer's, as a witness is told it, and Verifier checks signatures by it.
	Key      string
	Verifier note.Verifier
	// Witnesses are in the policy's order.
	Witnesses []note.Verifier
	Quorum    int
}

// NewLog refuses parties whose witnesses could not keep the ledger to one history.
func NewLog(parties manifest.Parties, producer manifest.Person) (keys Log, err error) {
	var public ed25519.PublicKey
	if key, ok := RosterPerson(producer).Key.(ssh.CryptoPublicKey); ok && key.(ssh.PublicKey).Type() == ssh.KeyAlgoED25519 {
		public, _ = key.CryptoPublicKey().(ed25519.PublicKey)
	}
	if keys.Key, err = note.NewEd25519VerifierKey(parties.Origin, public); err != nil {
		return keys, Refuse("the producer signs checkpoints, which witnesses take only from a plain Ed25519 key; make one with ssh-keygen -t ed25519")
	}
	if keys.Verifier, err = note.NewVerifier(keys.Key); err != nil {
		return keys, Refuse("%q cannot be the ledger's origin; write a name with no space or plus sign, such as example.org/assay/first", parties.Origin)
	}
	for i, witness := range parties.Witnesses {
		verifier, err := cosignature.NewVerifierForCosignatureV1(witness.Key)
		if err != nil {
			return keys, Refuse("the key of witness %d is not a verifier key; its operator can give you one, as NAME+HASH+KEY", i+1)
		}
		if slices.ContainsFunc(append(keys.Witnesses, keys.Verifier), func(other note.Verifier) bool { return other.Name() == verifier.Name() }) {
			return keys, Refuse("the name %s is used twice among the witnesses and the origin", verifier.Name())
		}
		keys.Witnesses = append(keys.Witnesses, verifier)
	}
	if keys.Quorum = cmp.Or(parties.Quorum, len(keys.Witnesses)); keys.Quorum > len(keys.Witnesses) || 2*keys.Quorum <= len(keys.Witnesses) {
		return keys, Refuse("the quorum must be more than half of the %d witnesses, and no more than all, or two histories could each reach it", len(keys.Witnesses))
	}
	return keys, nil
}
