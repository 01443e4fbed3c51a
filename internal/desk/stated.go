package desk

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// Stated is where a candidate's sources say its defect lies.
type Stated struct {
	// Claims are the sources' own words, and Found the places in the fix's parent that they came to.
	Claims, Found []string
}

// StatedIn describes a candidate's stated places, and the sites that each falls in.
func StatedIn(c manifest.Candidate) (stated Stated) {
	for _, advisory := range c.Advisories {
		for _, place := range advisory.Stated {
			if claim := describeClaim(place); !slices.Contains(stated.Claims, claim) {
				stated.Claims = append(stated.Claims, claim)
			}
		}
	}
	for _, found := range c.Stated {
		var numbers []int
		for i, site := range c.Sites {
			if overlaps(site.Site, found) {
				numbers = append(numbers, i+1)
			}
		}
		where := "outside every site"
		if len(numbers) > 0 {
			where = "in site " + join(numbers, " and ")
		}
		stated.Found = append(stated.Found, siteName(found)+", "+where)
	}
	return stated
}

func overlaps(site, stated scoring.Site) bool {
	for line := max(site.StartLine, stated.StartLine); line <= min(site.EndLine, stated.EndLine); line++ {
		if site.Contains(stated.Path, line) {
			return true
		}
	}
	return false
}

func describeClaim(place manifest.StatedPlace) string {
	where := cmp.Or(place.Path, place.Package)
	if place.Line > 0 {
		where += fmt.Sprint(":", place.Line)
	}
	if place.EndLine > place.Line {
		where += fmt.Sprint("-", place.EndLine)
	}
	if place.Function != "" {
		where = strings.TrimSuffix(place.Function+" in "+where, " in ")
	}
	return fmt.Sprintf("%s (%s)", where, cmp.Or(place.Source, "a table"))
}

// cell is the sheet's short form. It is empty if nothing is stated.
func (s Stated) cell() string {
	if len(s.Claims) > 0 && len(s.Found) == 0 {
		return "not found in the parent: " + strings.Join(s.Claims, "; ")
	}
	return strings.Join(s.Found, "; ")
}
