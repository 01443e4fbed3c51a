package assay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

const draftPrefix = "drafts/"

// A draftNote says that a draft was made. The ledger hears of one only when an arm is run on it.
type draftNote struct {
	Population store.Ref[manifest.Population] `json:"population"`
	At         string                         `json:"at"`
	Fixes      int                            `json:"fixes"`
	Pushes     int                            `json:"pushes"`
}

// Kind implements [store.Object].
func (draftNote) Kind() store.Kind { return store.Kind{Name: "draft-note", Version: 1} }

// noteDraft lists a draft, unless it is listed already.
func (e *Engine) noteDraft(ctx context.Context, ref store.Ref[manifest.Population]) error {
	name := draftPrefix + ref.Digest.Encoded()
	if _, err := e.store.Name(ctx, name); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	cases, err := store.Get(ctx, e.store, ref)
	if err != nil {
		return err
	}
	note := draftNote{ref, time.Now().UTC().Format(time.RFC3339), len(cases.Positives), len(cases.Ordinary)}
	if _, err := store.Claim(ctx, e.store, name, note); !errors.Is(err, store.ErrExists) {
		return err
	}
	return nil
}

// A DraftStatus is one set of unreviewed cases.
type DraftStatus struct {
	Digest digest.Digest `json:"digest"`
	// At is when it was made or else first run, in RFC 3339.
	At string `json:"at"`
	// Fixes and Pushes are left out for a sample, and for a draft of an earlier release.
	Fixes   int `json:"fixes,omitempty"`
	Pushes  int `json:"pushes,omitempty"`
	Results int `json:"results"`
}

// drafts returns those that were noted or run, oldest first.
func (e *Engine) drafts(ctx context.Context, state *ledger.State) ([]DraftStatus, error) {
	drafts := map[digest.Digest]DraftStatus{}
	for _, entry := range slices.Backward(state.Entries) {
		if r := entry.Event.Registered; r != nil && state.Registrations[r.Registration].Grade == manifest.Draft {
			drafts[r.Population] = DraftStatus{Digest: r.Population, At: entry.Event.At}
		}
	}
	names, err := e.store.Names(ctx, draftPrefix)
	if err != nil {
		return nil, err
	}
	for _, link := range names {
		note, err := store.Get(ctx, e.store, store.Ref[draftNote](link))
		if err != nil {
			return nil, err
		}
		drafts[note.Population.Digest] = DraftStatus{Digest: note.Population.Digest, At: note.At, Fixes: note.Fixes, Pushes: note.Pushes}
	}
	for _, scored := range state.Results {
		if draft, ok := drafts[state.Registrations[scored.Registration].Population]; ok {
			draft.Results++
			drafts[draft.Digest] = draft
		}
	}
	sorted := slices.AppendSeq([]DraftStatus{}, maps.Values(drafts))
	slices.SortFunc(sorted, func(a, b DraftStatus) int { return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Digest, b.Digest)) })
	return sorted, nil
}

// spellDraft returns the whole digest of the draft that text is short for. It returns
// any other text as it is, and a population's name comes before a digest that starts like it.
func (e *Engine) spellDraft(ctx context.Context, text string) (string, error) {
	prefix, short := e.shortDigest(text)
	if _, err := store.ParseDigest(text); err == nil || !short {
		return text, nil
	}
	state, err := e.ledger.Read(ctx)
	if err != nil || state.Collections[text] != nil {
		return text, err
	}
	if whole, err := store.ParseDigest(e.store.Algorithm().String() + ":" + prefix); err == nil {
		return whole.String(), nil
	}
	drafts, err := e.drafts(ctx, state)
	if err != nil {
		return "", err
	}
	switch drafts = slices.DeleteFunc(drafts, func(d DraftStatus) bool { return !strings.HasPrefix(d.Digest.Encoded(), prefix) }); len(drafts) {
	case 0:
		return "", ledger.Refuse("this store has no population %q, and no draft whose digest starts so; assay status lists both", text)
	case 1:
		return drafts[0].Digest.String(), nil
	}
	return "", fmt.Errorf("%d drafts start with %s; give more of the digest", len(drafts), prefix)
}
