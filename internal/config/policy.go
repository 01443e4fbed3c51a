// Package config reads the policy and registration files that people write.
package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/assaybench/assay/internal/input/textfile"
	"github.com/assaybench/assay/internal/input/tomlfile"
	"github.com/assaybench/assay/internal/sshkeys"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
)

const maxRosterBytes = 1 << 20

// Policy mirrors the engine's type of that name.
type Policy struct {
	Name       string
	Grade      manifest.Grade
	Draw       manifest.DrawPolicy
	Roster     string
	Reviewers  int
	Evaluators []string
	Keyholders []string
}

type policyFile struct {
	Name       string         `toml:"name"`
	Grade      manifest.Grade `toml:"grade"`
	Keyholders []string       `toml:"keyholders"`
	Evaluators []string       `toml:"evaluators"`
	Draw       struct {
		Seed                      string `toml:"seed"`
		OrdinaryPerPositive       uint16 `toml:"ordinary_per_positive"`
		MaxFiles                  uint16 `toml:"max_files"`
		MaxLines                  uint32 `toml:"max_lines"`
		MaxPositivesPerRepository uint16 `toml:"max_positives_per_repository"`
	} `toml:"draw"`
	Review struct {
		Roster    string `toml:"roster"`
		Reviewers uint8  `toml:"reviewers"`
	} `toml:"review"`
}

// ReadPolicy reads a policy file and the roster that it names.
func ReadPolicy(path string) (Policy, error) {
	file, err := tomlfile.Read[policyFile](path)
	if err != nil {
		return Policy{}, err
	}
	if file.Name == "" || file.Grade == "" || file.Review.Roster == "" {
		return Policy{}, fmt.Errorf("%s: a policy needs name, grade and review.roster; assay population init writes one to start from", path)
	}
	roster, err := ReadRoster(beside(path, file.Review.Roster))
	if err != nil {
		return Policy{}, fmt.Errorf("%s: review.roster: %w", path, err)
	}
	return Policy{
		Name: file.Name, Grade: file.Grade, Roster: roster, Reviewers: int(file.Review.Reviewers),
		Evaluators: file.Evaluators, Keyholders: file.Keyholders,
		Draw: manifest.DrawPolicy{
			Seed: file.Draw.Seed, OrdinaryPerPositive: int(file.Draw.OrdinaryPerPositive), MaxFiles: int(file.Draw.MaxFiles),
			MaxLines: int(file.Draw.MaxLines), MaxPositivesPerRepository: int(file.Draw.MaxPositivesPerRepository),
		},
	}, nil
}

// ReadRoster returns the text of an allowed_signers file, with Unix line ends
// so that a checkout on another system freezes to the same identity.
func ReadRoster(path string) (string, error) {
	text, err := textfile.Read(path, maxRosterBytes)
	if err != nil {
		return "", err
	}
	roster, err := sshkeys.ParseRoster(path, text)
	for _, name := range roster.Principals() {
		err = cmp.Or(err, textfile.CheckDecoded(fmt.Sprintf("%s: the name %q", path, name), name))
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n"), err
}

// beside resolves a path that a file gives relative to itself.
func beside(file, path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(file), path)
}

// DrawDefaults fills the zero fields of a draw policy.
func DrawDefaults(draw manifest.DrawPolicy) manifest.DrawPolicy {
	defaults := population.DefaultDrawPolicy()
	return manifest.DrawPolicy{
		Seed:                      cmp.Or(draw.Seed, defaults.Seed),
		OrdinaryPerPositive:       cmp.Or(draw.OrdinaryPerPositive, defaults.OrdinaryPerPositive),
		MaxFiles:                  cmp.Or(draw.MaxFiles, defaults.MaxFiles),
		MaxLines:                  cmp.Or(draw.MaxLines, defaults.MaxLines),
		MaxPositivesPerRepository: cmp.Or(draw.MaxPositivesPerRepository, defaults.MaxPositivesPerRepository),
	}
}
