package advisory

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/assaybench/assay/manifest"
)

const vulcanSource = "VulcaN"

// A vulcanReview is what VulcaN's reviewers made of one npm advisory.
type vulcanReview struct {
	Advisory struct {
		ID, CVE scalar
	}
	CorrectCWE    scalars `json:"correct_cwe"`
	Patch         []struct{ URL scalars }
	Vulnerability struct {
		// Each also has a source, which is where input enters and not the defect.
		Locations []struct{ Sink, Block vulcanLines } `json:"vulnerability_location"`
	}
}

// vulcanLines count in the published package, so it is their code that finds them in the repository.
type vulcanLines struct {
	File, Code string
	Line       scalar `json:"lineno"`
	Start      scalar `json:"start_lineno"`
	End        scalar `json:"end_lineno"`
}

func (r vulcanReview) statement() (statement, error) {
	s := statement{Advisory: manifest.Advisory{ID: strings.TrimSpace(string(r.Advisory.ID)), Ecosystem: parseEcosystem("npm")}}
	if isNumber(s.ID) {
		s.ID = "NPM-" + s.ID
	}
	s.addAliases(string(r.Advisory.CVE))
	err := checkID(s.ID)
	for _, cwe := range r.CorrectCWE {
		err = errors.Join(err, s.addCWEs(string(cwe)))
	}
	for _, patch := range r.Patch {
		for _, link := range patch.URL {
			if fix, ok := parseCommitLink(string(link)); ok {
				s.Fixes = append(s.Fixes, fix)
			}
		}
	}
	for _, location := range r.Vulnerability.Locations {
		lines := cmp.Or(location.Sink, location.Block)
		start, _ := strconv.Atoi(string(cmp.Or(lines.Line, lines.Start)))
		end, _ := strconv.Atoi(string(lines.End))
		if start > 0 {
			err = errors.Join(err, s.state(manifest.StatedPlace{Source: vulcanSource, Path: lines.File, Line: start, EndLine: end, Text: lines.Code}))
		}
	}
	return s, err
}
