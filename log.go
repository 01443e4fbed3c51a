package assay

import (
	"cmp"
	"context"
	"slices"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// A LogEntry is one event of the ledger.
type LogEntry struct {
	Head store.Head `json:"head"`
	// At is the writer's clock, in RFC 3339.
	At         string `json:"at"`
	Action     string `json:"action"`
	Population string `json:"population,omitempty"`
	Detail     string `json:"detail,omitempty"`
	// Authors are those who signed the event, or the statements in it.
	Authors []manifest.Person `json:"authors,omitempty"`
	// Assay is the version and commit that an author ran, for an event that holds no statement.
	Assay string `json:"assay,omitempty"`
	// Cites lists the objects that the event stands on.
	Cites []digest.Digest `json:"cites,omitempty"`
	// Signatures maps the digest of each review in the event to its armored SSH signature.
	Signatures map[digest.Digest]string `json:"signatures,omitempty"`
}

// Log returns the ledger, oldest first: every access, review, freeze, spend and lifecycle change.
func (e *Engine) Log(ctx context.Context) ([]LogEntry, error) {
	state, err := e.ledger.Read(ctx)
	if err != nil {
		return nil, err
	}
	log := make([]LogEntry, len(state.Entries))
	for i, entry := range state.Entries {
		s := entry.Event.Summary()
		s.Population = cmp.Or(s.Population, state.Registrations[entry.Event.Registration()].Collection)
		log[i] = LogEntry{
			Head: entry.Head, At: entry.Event.At, Action: s.Action, Population: s.Population, Detail: s.Detail,
			Assay: entry.Event.Assay, Cites: s.Cites, Signatures: map[digest.Digest]string{},
		}
		for _, signed := range entry.Event.Statements() {
			log[i].Signatures[signed.Digest] = signed.Signature
			if author := state.SignerOf(entry.Event, signed); !slices.Contains(log[i].Authors, author) {
				log[i].Authors = append(log[i].Authors, author)
			}
		}
	}
	return log, nil
}
