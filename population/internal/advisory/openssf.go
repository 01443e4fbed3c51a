package advisory

import (
	"errors"
	"strings"

	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/internal/input/openssf"
	"github.com/assaybench/assay/manifest"
)

const openSSFSource = "OpenSSF CVE Benchmark"

func readOpenSSF(r openssf.Record) (statement, error) {
	if r.ID() == "" {
		return statement{}, errors.New(`the record has no "CVE"; add one`)
	}
	s := statement{Advisory: manifest.Advisory{ID: r.ID(), Ecosystem: parseEcosystem(openssf.Registry), Withdrawn: !r.Published()}}
	if err := errors.Join(checkID(s.ID), s.addCWEs(r.CWEs...)); err != nil {
		return s, err
	}
	// A record that is still being written has no commits yet.
	if r.PostPatch.Commit != "" {
		repository, err := census.Identify(r.Repository)
		if err != nil {
			return s, err
		}
		commit, ok := parseCommit(r.PostPatch.Commit)
		if !ok {
			return s, errors.New(`"postPatch" needs a commit id of 7 to 40 hexadecimal digits`)
		}
		s.Fixes = []manifest.Fix{{Repository: repository, Commit: commit}}
	}
	var explanations []string
	for _, weakness := range r.PrePatch.Weaknesses {
		explanations = append(explanations, weakness.Explanation)
	}
	s.Summary = strings.Join(sortedSet(explanations), "; ")
	lines, err := r.Lines()
	for _, line := range lines {
		s.Stated = append(s.Stated, manifest.StatedPlace{Source: openSSFSource, Path: line.Path, Line: line.Number, Commit: commitOrNone(r.PrePatch.Commit)})
	}
	return s, err
}
