package synth

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

func (p project) summary(d defect) string {
	return weaknesses[d.family].title + " in " + p.defectSnippet(d).Function
}

func (p project) advisory(d defect, commit string) manifest.Advisory {
	return manifest.Advisory{
		ID:        d.advisory,
		Summary:   p.summary(d),
		Details:   "A request's name parameter reaches " + p.defectSnippet(d).Function + " unchecked. This advisory is synthetic.",
		CWEs:      []scoring.CWE{weaknesses[d.family].cwe},
		Ecosystem: p.language.ecosystem,
		Fixes:     []manifest.Fix{{Repository: p.id, Commit: commit}},
	}
}

// The part of the OSV schema that a generated advisory uses.
type (
	osvRecord struct {
		ID       string        `json:"id"`
		Modified time.Time     `json:"modified"`
		Summary  string        `json:"summary"`
		Details  string        `json:"details"`
		Affected []osvAffected `json:"affected"`
		Database osvDatabase   `json:"database_specific"`
	}
	osvAffected struct {
		Package osvPackage `json:"package"`
		Ranges  []osvRange `json:"ranges"`
	}
	osvPackage struct {
		Ecosystem string `json:"ecosystem"`
		Name      string `json:"name"`
	}
	osvRange struct {
		Type   string     `json:"type"`
		Repo   string     `json:"repo"`
		Events []osvEvent `json:"events"`
	}
	osvEvent struct {
		Introduced string `json:"introduced,omitempty"`
		Fixed      string `json:"fixed,omitempty"`
	}
	osvDatabase struct {
		CWEs []string `json:"cwe_ids"`
	}
)

func toOSV(a manifest.Advisory) osvRecord {
	repository := string(a.Fixes[0].Repository)
	return osvRecord{
		ID:       a.ID,
		Modified: firstCommit.AddDate(1, 0, 0),
		Summary:  a.Summary,
		Details:  a.Details,
		Affected: []osvAffected{{
			Package: osvPackage{languageOf(a.Ecosystem, false).registry, "synthetic-" + path.Base(repository)},
			Ranges:  []osvRange{{"GIT", "https://" + repository, []osvEvent{{Introduced: "0"}, {Fixed: a.Fixes[0].Commit}}}},
		}},
		Database: osvDatabase{[]string{fmt.Sprintf("CWE-%d", a.CWEs[0])}},
	}
}

// writeAdvisories replaces whatever advisories an earlier plan left in dir.
func writeAdvisories(dir string, advisories []manifest.Advisory) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	earlier, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range earlier {
		if !strings.HasPrefix(entry.Name(), advisoryPrefix) {
			continue
		}
		if err := os.Remove(filepath.Join(dir, entry.Name())); err != nil {
			return err
		}
	}
	for _, a := range advisories {
		text, err := json.MarshalIndent(toOSV(a), "", "  ")
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, a.ID+".json"), append(text, '\n'), 0o666); err != nil {
			return err
		}
	}
	return nil
}
