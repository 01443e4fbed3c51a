package acceptance_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"
	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

func identities() []age.Identity { return []age.Identity{custodian} }

// secrets lists what would give a case of "first" away.
func secrets() []string {
	all := []string{policy("first").Draw.Seed}
	for _, repository := range fullWorld().Repositories {
		all = append(all, strings.TrimPrefix(string(repository), host+"/"))
	}
	for _, advisory := range fullWorld().Advisories {
		all = append(all, advisory.ID, advisory.Fixes[0].Commit)
	}
	return all
}

func leaked(text []byte) (found []string) {
	for _, secret := range secrets() {
		if bytes.Contains(text, []byte(secret)) {
			found = append(found, secret)
		}
	}
	return found
}

// visible returns all that someone without a key can get out of the store: its files, and every object decompressed.
func (r *rig) visible() []byte {
	var all bytes.Buffer
	for key, data := range r.files() {
		all.WriteString(key)
		all.Write(data)
	}
	var pending []store.Link
	for name, link := range must(r.store.Names(r.ctx, "")) {
		all.WriteString(name)
		pending = append(pending, link)
	}
	log := must(r.owner.Log(r.ctx))
	for _, entry := range log {
		for _, cited := range entry.Cites {
			pending = append(pending, store.Link{Digest: cited})
		}
	}
	for seen := map[store.Link]bool{}; len(pending) > 0; pending = pending[1:] {
		if link := pending[0]; !seen[link] {
			raw := must(r.store.Read(r.ctx, link.Digest))
			all.Write(raw.Bytes)
			seen[link], pending = true, append(pending, raw.Links...)
		}
	}
	all.Write(must(json.Marshal([]any{log, r.events(), must(r.owner.Status(r.ctx)), must(r.owner.Census(r.ctx))})))
	return all.Bytes()
}

func TestTheStoreGivesNothingAwayBeforeTheSpend(t *testing.T) {
	full(t)
	r := registered()
	desk, dossiers := r.desk("first")
	check(desk.Advise(r.ctx, manifest.Advice{Candidate: store.Ref[manifest.Candidate]{Digest: dossiers[0].Digest}, Model: "model", Text: dossiers[0].Candidate.ID}))
	check(desk.Drop(r.ctx, reviewer, must(desk.Draw(r.ctx)).Ordinary[0], "like "+dossiers[0].Candidate.ID))
	if found := leaked(r.visible()); len(found) > 0 {
		t.Errorf("the store shows %q", found)
	}
	wantEqual(t, "secrets that the same search finds after the release", len(leaked(admitted().visible())), len(secrets()))
}

func TestNoCallGivesAHeldOutCaseAwayWithoutAKey(t *testing.T) {
	full(t)
	r := registered()
	blind, dir := r.population("first").Frozen, t.TempDir()
	stranger := r.engine(0, must(age.GenerateX25519Identity()))
	for _, e := range []*assay.Engine{r.owner, stranger} {
		for call, err := range map[string]error{
			"Desk":    errorOf(e.Desk(r.ctx, "first")),
			"Freeze":  errorOf(e.Freeze(r.ctx, "first")),
			"Guard":   errorOf(e.Guard(r.ctx, cleanSource(), census.Exceptions{})),
			"Spend":   errorOf(e.Spend(r.ctx, admission("first"))),
			"Demote":  e.Demote(r.ctx, "first", "curious"),
			"Measure": errorOf(e.Measure(r.ctx, measure(blind.Manifest.Population.String()))),
			"Get":     errorOf(store.Get(r.ctx, r.store, blind.Manifest.Freeze)),
		} {
			wantError(t, err, store.ErrSealed, "")
			wantEqual(t, call+" leaks", fmt.Sprint(leaked([]byte(err.Error()))), "[]")
		}
	}
	// These are refused to a key holder too, since they would put the cases in the clear.
	wantError(t, errorOf(r.Export(r.ctx, "first", filepath.Join(dir, "out"))), store.ErrSealed, "before its release")
	wantError(t, errorOf(r.Export(r.ctx, blind.Manifest.Population.String(), filepath.Join(dir, "out"))), store.ErrSealed, "")
	wantError(t, errorOf(r.Measure(r.ctx, measure("first"))), assay.ErrRefused, "is held out")
	wantEqual(t, "files exported", len(must(os.ReadDir(dir))), 0)

	path := filepath.Join(dir, "bundle")
	bundle := must(os.Create(path))
	check(r.Bundle(r.ctx, bundle, blind.Digest))
	check(bundle.Close())
	opened, _, err := store.OpenBundle(r.ctx, path)
	check(err)
	defer opened.Close()
	wantError(t, errorOf(store.Get(r.ctx, opened, blind.Manifest.Population)), store.ErrSealed, "")
}

func TestAGuessCannotBeConfirmedAgainstADigest(t *testing.T) {
	r := sourced()
	_, dossiers := r.desk("small")
	guess := must(store.RefOf(r.store, dossiers[0].Candidate))
	wantError(t, errorOf(r.store.Read(r.ctx, guess.Digest)), store.ErrNotFound, "")
}

func TestEveryAccessWithAKeyIsLogged(t *testing.T) {
	r := sourced()
	before := r.count("accessed")
	must(r.Desk(r.ctx, "small"))
	log := must(r.owner.Log(r.ctx))
	wantEqual(t, "accesses", r.count("accessed"), before+1)
	wantEqual(t, "entry", log[len(log)-1].Detail, "review, by "+custodian.Recipient().String())
}

func TestVerifySaysHowMuchItCouldNotOpen(t *testing.T) {
	full(t)
	r := registered()
	roots := []digest.Digest{r.population("first").Frozen.Digest}
	keyless, keyed := must(r.owner.Verify(r.ctx, roots)), must(r.Verify(r.ctx, roots))
	wantEqual(t, "sealed without a key", keyless.SealedUnchecked, keyless.Objects-1)
	wantEqual(t, "sealed with one", keyed.SealedUnchecked, 0)
}
