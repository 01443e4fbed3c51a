package population

import (
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population/internal/advisory"
)

// ReadAdvisories reads OSV records (JSON, JSON lines or YAML) and tables of fixes
// (CSV or TSV) from files, directories and zip archives.
//
// Records and rows that share an id or an alias become one advisory, so a table can
// supply the CWEs, families and current repository names that records lack. Nothing
// is guessed: an advisory may come back with no fix or no CWE. The result is sorted,
// and does not depend on the order of paths, files or rows. A path that holds no
// advisory at all is an error.
func ReadAdvisories(paths ...string) ([]manifest.Advisory, error) {
	return advisory.Read(paths...)
}
