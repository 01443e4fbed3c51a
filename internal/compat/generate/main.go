// Generate adds a golden folder to internal/compat/testdata. It never changes one that exists.
//
// Usage, from the module's root:
//
//	go run ./internal/compat/generate VERSION
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"filippo.io/age"
	"github.com/opencontainers/go-digest"
	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/compat"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/population/syntax"
	"github.com/assaybench/assay/store"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 || !regexp.MustCompile(`^v[0-9]+$`).MatchString(os.Args[1]) {
		log.Fatal("usage: go run ./internal/compat/generate vN")
	}
	const testdata = "internal/compat/testdata"
	folder := filepath.Join(testdata, os.Args[1])
	if _, err := os.Lstat(folder); err == nil {
		log.Fatalf("%s exists; choose a new version, or remove it first if it was never released", folder)
	}
	scratch, partial := must(os.MkdirTemp("", "assay-golden-")), must(os.MkdirTemp(testdata, ".partial-"))
	defer os.RemoveAll(scratch)
	defer os.RemoveAll(partial)
	g := generator{ctx: context.Background(), scratch: scratch, folder: partial, key: must(age.GenerateX25519Identity())}
	g.write()
	check(os.Chmod(partial, 0o755))
	check(os.Rename(partial, folder))
	log.Printf("wrote %s", folder)
}

// must and check panic, since the script is fixed and any error means that it needs mending.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

type generator struct {
	ctx             context.Context
	scratch, folder string
	key             *age.X25519Identity
}

func (g generator) write() {
	dir := filepath.Join(g.folder, compat.StoreDir)
	s := must(store.Open(g.ctx, must(store.Dir(dir)), store.Options{}))
	engine := g.engine(s, g.key)
	g.withdrawImport(engine)
	superseded, admitted := g.admit(engine)
	results := map[string]digest.Digest{"superseded": superseded, "admission": admitted, "retired": g.develop(engine)}
	results["draft"], results["suite"] = g.runSuite(engine)
	held := g.holdOut(engine)
	must(s.PutTransient(g.ctx, []byte("a log that has lapsed\n"), time.Now().Add(time.Second)))
	must(s.PutTransient(g.ctx, []byte("a log that is kept\n"), time.Now().AddDate(100, 0, 0)))

	other := must(store.Open(g.ctx, store.Memory(), store.Options{Algorithm: store.SHA256}))
	pins := compat.Pins{Store: g.audit(s), Results: results, Bundles: map[string]compat.Bundle{
		"admission.bundle": g.bundle(s, "admission.bundle", admitted),
		"proof.bundle":     g.proof(engine, "proof.bundle", admitted),
		"held.bundle":      g.bundle(s, "held.bundle", held),
		"sha256.bundle":    g.bundle(other, "sha256.bundle", g.draft(g.engine(other))),
	}}
	check(s.Close())
	check(os.RemoveAll(filepath.Join(dir, ".tmp"))) // git keeps no empty directory
	writeFile(filepath.Join(g.folder, compat.KeyFile), "# A test key. It opens only the synthetic store beside it.\n"+g.key.String()+"\n")
	writeFile(filepath.Join(g.folder, compat.PinsFile), string(must(json.MarshalIndent(pins, "", "  ")))+"\n")
}

func (g generator) engine(s *store.Store, identities ...age.Identity) *assay.Engine {
	mirrors := population.Mirrors{Dir: filepath.Join(g.scratch, "mirrors")}
	return must(assay.Open(g.ctx, assay.Config{
		Store: s, Parser: syntax.New(), Mirrors: mirrors, Identities: identities,
		Key: func() (ssh.Signer, error) { return producer, nil },
	}))
}

func (g generator) audit(s *store.Store, roots ...digest.Digest) compat.Audit {
	engine := g.engine(s)
	found := must(engine.Verify(g.ctx, roots, must(engine.Status(g.ctx)).Ledger))
	return compat.Audit{Objects: found.Objects, Sealed: found.SealedUnchecked, Recomputed: found.Results, Ledger: found.Ledger.String()}
}

func (g generator) bundle(s *store.Store, name string, root digest.Digest) compat.Bundle {
	file := must(os.Create(filepath.Join(g.folder, name)))
	check(g.engine(s).Bundle(g.ctx, file, root))
	check(file.Close())
	return compat.Bundle{Root: root, Audit: g.audit(s, root)}
}

func (g generator) proof(e *assay.Engine, name string, result digest.Digest) compat.Bundle {
	file := must(os.Create(filepath.Join(g.folder, name)))
	check(e.Publish(g.ctx, file, result))
	check(file.Close())
	s, _, err := store.OpenBundle(g.ctx, file.Name())
	check(err)
	defer s.Close()
	return compat.Bundle{Root: result, Audit: g.audit(s, result)}
}

func writeFile(path, text string) string {
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	check(os.WriteFile(path, []byte(text), 0o644))
	return path
}
