package main

import (
	"bytes"
	"crypto/rand"
	"io"
	"net/http"
	"net/http/httptest"

	cosignature "github.com/transparency-dev/formats/note"
	"golang.org/x/mod/sumdb/note"

	"github.com/assaybench/assay/manifest"
)

// startWitness serves, on loopback, a synthetic witness that cosigns any checkpoint.
// It is here to leave real cosignatures in the golden store, and guards nothing.
func startWitness() (_ manifest.Witness, stop func()) {
	private, public, err := note.GenerateKey(rand.Reader, "witness.synthetic.invalid")
	check(err)
	signer := must(cosignature.NewSignerForCosignatureV1(private))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		const blankLine = "\n\n"
		checkpoint := bytes.Split(must(io.ReadAll(r.Body)), []byte(blankLine))[1]
		_, line, _ := bytes.Cut(must(note.Sign(&note.Note{Text: string(checkpoint) + "\n"}, signer)), []byte(blankLine))
		must(w.Write(line))
	}))
	return manifest.Witness{Key: must(cosignature.VKeyToCosignatureV1(public)), URL: server.URL}, server.Close
}
