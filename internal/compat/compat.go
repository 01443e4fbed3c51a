// Package compat holds what every later release must still honour: a golden
// store for each version of the records, their schema and the format's test vectors.
//
// A folder under testdata never changes once it is released. When a record gains
// a field or a version, extend docs/format.cddl and add a folder:
//
//	go run ./internal/compat/generate v3
package compat

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/opencontainers/go-digest"
)

// What a golden folder holds, beside its bundles.
const (
	StoreDir = "store"
	KeyFile  = "synthetic.key"
	PinsFile = "pins.json"
	// Version 1 has neither of these.
	SuiteFile    = "suite.toml"
	BaselineFile = "baseline.json"
)

// Pins are what the release that wrote a golden folder found in it.
type Pins struct {
	Store Audit `json:"store"`
	// Results maps a description to a result in the store.
	Results map[string]digest.Digest `json:"results"`
	// Bundles is keyed by file name.
	Bundles map[string]Bundle `json:"bundles"`
}

// An Audit is what verification finds without a key.
type Audit struct {
	Objects    int    `json:"objects"`
	Sealed     int    `json:"sealed"`
	Recomputed int    `json:"recomputed"`
	Ledger     string `json:"ledger"`
}

// A Bundle is the audit of all that lies under a bundle's first root.
type Bundle struct {
	Root digest.Digest `json:"root"`
	Audit
}

// ReadPins reads the pins of a golden folder.
func ReadPins(folder string) (pins Pins, err error) {
	text, err := os.ReadFile(filepath.Join(folder, PinsFile))
	if err == nil {
		err = json.Unmarshal(text, &pins)
	}
	return pins, err
}
