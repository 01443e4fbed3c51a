package table

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
)

var linesSyntax = regexp.MustCompile(`^L?(\d{1,9})(?:\.0{1,2})?(?:\s*\p{Pd}\s*L?(\d{1,9})(?:\.0{1,2})?)?$`)

// Lines reads a cell that holds a line number or a range, such as 12 or 12-20.
func Lines(cell string) (start, end int, err error) {
	if match := linesSyntax.FindStringSubmatch(cell); match != nil {
		start, _ = strconv.Atoi(match[1])
		end, _ = strconv.Atoi(cmp.Or(match[2], match[1]))
	}
	if start < 1 || end < start {
		return 0, 0, fmt.Errorf("%.60q is not a line or a range of lines; write 12 or 12-20", cell)
	}
	return start, end, nil
}

// CWEHeading is the [Column.Pattern] of a column of weaknesses. It leaves out those of their names and descriptions.
var CWEHeading = regexp.MustCompile(`^(primary|main|nvd|ghsa|correct|assigned|vuln|vulnerability|weakness)?(cwes?|weakness)` +
	`(ids?|no|num|numbers?|types?|codes?|list|class|classes|classification|category|categories|labels?|tags?|1)?$`)
