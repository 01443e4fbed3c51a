package population

import (
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population/internal/advisory"
)

// ReadAdvisories reads OSV records (JSON, JSON lines or YAML) and tables of fixes
// (CSV or TSV) from files, directories and zip archives. It also reads the OpenSSF CVE
// Benchmark, VulcaN, CWE-Bench-Java and the Go vulnerability database as they are published.
//
// Records and rows that share an id or an alias become one advisory, so a table can
// supply the CWEs, families and current repository names that records lack. Nothing
// is guessed: an advisory may come back with no fix or no CWE. The result is sorted,
// and does not depend on the order of paths, files or rows. A path that holds no
// advisory at all is an error, unless it is an empty reply of the OSV API.
func ReadAdvisories(paths ...string) ([]manifest.Advisory, error) {
	return ReadAdvisoriesWarning(func(error) {}, paths...)
}

// ReadAdvisoriesWarning is [ReadAdvisories], and tells warn of what may be missing from the
// result: further pages of a reply, say, or files that were passed over.
func ReadAdvisoriesWarning(warn func(problem error), paths ...string) ([]manifest.Advisory, error) {
	return advisory.Read(warn, paths...)
}
