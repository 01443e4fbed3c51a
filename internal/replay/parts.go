package replay

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"iter"
	"strings"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// parts names each piece of a configuration, so that two identities can be told apart by more than their digests.
func (c configuration) parts() (map[string]string, error) {
	parts := map[string]string{}
	for _, file := range c.Files {
		at := strings.LastIndexByte(file, ' ')
		name := "the file " + strings.ToValidUTF8(file[:at], "\uFFFD")
		parts[name] = mark(parts[name] + file)
	}
	for _, installed := range c.Packages {
		if distribution, ok := strings.CutSuffix(installed, ".dist-info"); ok {
			name, version, _ := strings.Cut(strings.ToValidUTF8(distribution, "\uFFFD"), "-")
			parts["the package "+name] = strings.TrimSpace(parts["the package "+name] + " " + version)
		}
	}
	for name, value := range c.Settings {
		parts["the setting "+name] = mark(value)
	}
	if output := strings.Join(strings.Fields(c.VersionOutput), " "); strings.Contains(output, "/") || len(output) > 200 {
		parts[versionPart] = mark(output) // It may hold a path.
	} else if output != "" {
		parts[versionPart] = output
	}
	c.Files, c.Packages, c.Settings, c.VersionOutput = nil, nil, nil, ""
	var rest map[string]json.RawMessage
	encoded, err := json.Marshal(c)
	if err == nil {
		err = json.Unmarshal(encoded, &rest)
	}
	for key, value := range rest {
		name, ok := partNames[key]
		if !ok {
			name = "the key " + key
		}
		parts[name] = mark(string(value))
	}
	return parts, err
}

// SoleFamily returns the one of some families that an arm's file gives to every finding whose rule is not listed.
func SoleFamily(identity manifest.Arm, among iter.Seq[scoring.Family]) (scoring.Family, bool) {
	for family := range among {
		if encoded, err := json.Marshal(family); err == nil && identity.Parts["the key family"] == mark(string(encoded)) {
			return family, true
		}
	}
	return "", false
}

const versionPart = "the output of the version command"

// partNames holds those that are not called what an arm file calls them.
var partNames = map[string]string{
	"args": "the arguments, with the files that they name", "preset": "the key reader", "unsandboxed": "the key sandbox", "text": "the configuration",
}

// mark stands for a value that is too long or too private to record.
func mark(value string) string { return fmt.Sprintf("#%.6x", sha256.Sum256([]byte(value))) }
