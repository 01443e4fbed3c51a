// Package config reads the policy and registration files that people write.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/input/textfile"
	"github.com/assaybench/assay/internal/input/tomlfile"
	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/internal/sshkeys"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/scoring"
)

const maxRosterBytes = 1 << 20

// A PolicyFile is a policy as it is written.
type PolicyFile struct {
	Name       string              `toml:"name"`
	Grade      manifest.Grade      `toml:"grade"`
	Keyholders []string            `toml:"keyholders"`
	Evaluators []string            `toml:"evaluators"`
	Ecosystems []scoring.Ecosystem `toml:"ecosystems"`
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
	Owners     string `toml:"owners"`
	Witnessing struct {
		Origin string `toml:"origin"`
		Quorum uint8  `toml:"quorum"`
	} `toml:"witnessing"`
	Witnesses []struct {
		Key string `toml:"key"`
		URL string `toml:"url"`
	} `toml:"witness"`
}

// Parties returns the owners, whose roster is at the given path, and the witnesses. A roster
// that is as init left it names no owners, since scripts for the first release do not know to fill it in.
func (f PolicyFile) Parties(owners string) (parties manifest.Parties, err error) {
	if owners != "" {
		if parties.Owners, err = ReadRoster(owners); errors.Is(err, sshkeys.ErrNobody) {
			parties.Owners = ""
		} else if err != nil {
			return parties, fmt.Errorf("owners: %w. To do without an owner's signature, take this key out of the policy", err)
		}
	}
	for i, witness := range f.Witnesses {
		address, err := url.Parse(strings.TrimSpace(witness.URL))
		if err != nil || address.Scheme != "https" && address.Scheme != "http" || address.Host == "" || address.User != nil || address.RawQuery+address.Fragment != "" {
			return parties, fmt.Errorf("[[witness]] %d: write its url like https://witness.example.org, with no password or query, since it is public", i+1)
		}
		parties.Witnesses = append(parties.Witnesses, manifest.Witness{Key: strings.TrimSpace(witness.Key), URL: address.String()})
	}
	if len(parties.Witnesses) > 0 {
		parties.Origin, parties.Quorum = f.Witnessing.Origin, int(f.Witnessing.Quorum)
		if parties.Origin == "" {
			return parties, errors.New("witnesses know a ledger by its origin; under [witnessing], write one like origin = \"example.org/assay/first\"")
		}
	}
	return parties, nil
}

// ReadPolicy reads a policy file.
func ReadPolicy(path string) (PolicyFile, error) { return tomlfile.Read[PolicyFile](path) }

// NeededEcosystems checks a policy's ecosystems, and returns them as they are recorded: in order,
// and left out if they are the default, so that to spell the default out changes no digest.
func NeededEcosystems(names []scoring.Ecosystem) ([]scoring.Ecosystem, error) {
	var needed []scoring.Ecosystem
	for _, name := range names {
		language := lang.Named(strings.TrimSpace(string(name)))
		if language == nil {
			return nil, fmt.Errorf("ecosystems: %q is not one that Assay reads; use %s", name, lang.Choices())
		}
		needed = append(needed, language.Ecosystem)
	}
	slices.Sort(needed)
	switch needed = slices.Compact(needed); {
	case len(needed) == 1:
		return nil, fmt.Errorf("ecosystems: a full population needs two or more, so name another beside %s; an arm may still claim just one", needed[0])
	case slices.Equal(needed, []scoring.Ecosystem{scoring.JavaScript, scoring.Python}):
		return nil, nil
	}
	return needed, nil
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

// DrawDefaults fills the zero fields of a draw policy.
func DrawDefaults(draw manifest.DrawPolicy) manifest.DrawPolicy {
	defaults := population.DefaultDrawPolicy()
	if draw.NoOrdinary {
		draw.OrdinaryPerPositive, defaults.OrdinaryPerPositive = 0, 0
	}
	return manifest.DrawPolicy{
		NoOrdinary:                draw.NoOrdinary,
		Seed:                      cmp.Or(draw.Seed, defaults.Seed),
		OrdinaryPerPositive:       cmp.Or(draw.OrdinaryPerPositive, defaults.OrdinaryPerPositive),
		MaxFiles:                  cmp.Or(draw.MaxFiles, defaults.MaxFiles),
		MaxLines:                  cmp.Or(draw.MaxLines, defaults.MaxLines),
		MaxPositivesPerRepository: cmp.Or(draw.MaxPositivesPerRepository, defaults.MaxPositivesPerRepository),
	}
}
