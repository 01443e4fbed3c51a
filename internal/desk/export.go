package desk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"filippo.io/age"
	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/custody"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// RosterFile is the name of the allowed_signers file in an export.
const RosterFile = "allowed_signers"

// An Exported review is a few files that share a stem: the signed message
// (.digest), its signature (.sig) and, unless it is sealed, the bytes that the
// digest covers (.cbor) and a readable copy (.json). A fix or a push is signed
// through a public statement, which is then the .cbor; the bytes of the review
// that it names are the .review.cbor.
type Exported struct {
	Stem      string         `json:"stem"`
	Digest    digest.Digest  `json:"digest"`
	Topic     manifest.Topic `json:"topic"`
	Principal string         `json:"principal"`
	Sealed    bool           `json:"sealed"`
}

// Export writes a population's roster and every review of it into a new
// directory. With identities it opens sealed reviews, and the access is logged.
func Export(ctx context.Context, s *store.Store, name string, identities []age.Identity, dir string) ([]Exported, error) {
	custodian := custody.Custodian{Ledger: ledger.New(s)}
	state, err := custodian.Read(ctx)
	if err != nil {
		return nil, err
	}
	c, err := state.Collection(name)
	if err != nil {
		return nil, err
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return nil, fmt.Errorf("%s is not empty; name a new directory", dir)
	}
	if len(identities) > 0 && !c.Imported {
		vault, err := custodian.Open(ctx, c, identities, "export of reviews")
		if err != nil {
			return nil, err
		}
		s = vault.Reader
	}
	files := map[string][]byte{RosterFile: []byte(c.Review.Roster)}
	all := []Exported{}
	for i, statement := range statementsOn(state, c) {
		exported := Exported{Stem: fmt.Sprintf("%04d-%s", i+1, statement.Topic), Digest: statement.Digest, Topic: statement.Topic, Principal: statement.Signer.Principal}
		files[exported.Stem+".digest"], files[exported.Stem+".sig"] = []byte(statement.Digest), []byte(statement.Signature)
		content := ".cbor"
		if statement.Content != statement.Digest {
			raw, err := s.Read(ctx, statement.Digest)
			if err != nil {
				return nil, err
			}
			files[exported.Stem+content], content = raw.Bytes, ".review.cbor"
		}
		canonical, readable, err := contentOf(ctx, s, statement.Content)
		if exported.Sealed = errors.Is(err, store.ErrSealed); err == nil {
			files[exported.Stem+content], files[exported.Stem+".json"] = canonical, readable
		} else if !exported.Sealed {
			return nil, err
		}
		all = append(all, exported)
	}
	return all, writePrivately(dir, files)
}

// statementsOn returns what reviewers signed about c, oldest first.
func statementsOn(state *ledger.State, c *ledger.Collection) (statements []ledger.Statement) {
	ofCases := map[digest.Digest]ledger.Statement{}
	for _, statement := range c.Statements {
		ofCases[statement.Digest] = statement
	}
	for _, entry := range state.Entries {
		event := entry.Event
		if event.Reviewed != nil && event.Reviewed.Collection == c.Name || event.Withdrawn != nil && event.Withdrawn.Collection == c.Name ||
			event.Judged != nil && state.Registrations[event.Judged.Registration].Collection == c.Name {
			for _, signed := range event.Statements() {
				if signed.Topic == manifest.TopicTerms {
					continue // an owner is not on the roster
				}
				statement, ok := ofCases[signed.Digest]
				if !ok {
					statement = ledger.Statement{Signed: signed, Signer: signed.Review.Reviewer, Content: signed.Digest}
				}
				statements = append(statements, statement)
			}
		}
	}
	return statements
}

func contentOf(ctx context.Context, s *store.Store, d digest.Digest) (canonical, readable []byte, err error) {
	review, err := store.Get(ctx, s, store.Ref[manifest.Review]{Digest: d})
	if err != nil {
		return nil, nil, err
	}
	raw, err := s.Read(ctx, d)
	if err != nil {
		return nil, nil, err
	}
	readable, err = json.MarshalIndent(review, "", "  ")
	return raw.Bytes, append(readable, '\n'), err
}

func writePrivately(dir string, files map[string][]byte) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			return err
		}
	}
	return nil
}
