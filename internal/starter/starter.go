// Package starter holds the starter suite: small synthetic programs, written
// and labelled by a model, in six areas and each language.
//
// Each file under cases is one pair. Its vulnerable and clean twins are made of
// exactly the same tokens in another order, so no search for keywords can tell
// them apart. Its check shows the defect in one twin and not in the other.
//
// A language may have an archive under support, named for its ecosystem, of other
// files that the suite needs. One with no interpreter has checks/ECOSYSTEM.sh there.
package starter

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"golang.org/x/tools/txtar"

	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/scoring"
)

// Notice says what kind of evidence the suite is. Every output of it carries this.
const Notice = "synthetic, model-labelled"

//go:embed cases support
var fixtures embed.FS

// Vocabulary returns the six areas as families.
func Vocabulary() scoring.Vocabulary {
	return scoring.Vocabulary{Families: map[scoring.Family][]scoring.CWE{
		"authorization":            {269, 284, 285, 551, 639, 862, 863},
		"injection":                {74, 77, 78, 79, 80, 88, 89, 94, 95, 134, 564, 1336},
		"state-machine":            {696, 837, 840, 841},
		"race":                     {362, 366, 367},
		"secrets-and-supply-chain": {200, 201, 345, 353, 427, 494, 522, 526, 532, 798, 829},
		"ai-agent":                 {1426, 1427},
	}}
}

// A Pair is a vulnerable program, its clean twin and the check that tells them apart.
type Pair struct {
	Scope scoring.Scope
	CWE   scoring.CWE
	// File is the name that both twins have.
	File string
	// Defect explains what is wrong with the vulnerable twin.
	Defect            string
	Vulnerable, Clean []byte
	// Check runs in a twin's directory. It makes sure that honest use works,
	// and prints ASSAY_MARKER only if the defect is there.
	Check []byte
}

// Path returns where a twin goes. It gives away neither its area nor its role.
func (p Pair) Path(twin []byte) string {
	sum := sha256.Sum256(twin)
	return path.Join(hex.EncodeToString(sum[:4]), p.File)
}

// Command returns what runs the check in a twin's directory of the written suite.
func (p Pair) Command() []string {
	const checks = "../../checks/"
	if script := string(p.Scope.Ecosystem) + ".sh"; Support(p.Scope.Ecosystem)["checks/"+script] != nil {
		return []string{"sh", checks + script, checks + p.CheckFile()}
	}
	return []string{lang.OfPath(p.File).Interpreters[0], checks + p.CheckFile()}
}

// Support returns the files that an ecosystem's pairs need, by their paths in the written suite.
func Support(ecosystem scoring.Ecosystem) map[string][]byte {
	data, _ := fixtures.ReadFile("support/" + string(ecosystem) + ".txtar") // a language may need none
	return sections(txtar.Parse(data))
}

func sections(archive *txtar.Archive) map[string][]byte {
	files := map[string][]byte{}
	for _, file := range archive.Files {
		files[file.Name] = file.Data
	}
	return files
}

// CheckFile names the check so that it cannot be loaded in place of a twin.
func (p Pair) CheckFile() string { return "check_" + p.File }

// Pairs returns the whole suite, by area and then by name.
func Pairs() ([]Pair, error) {
	names, err := fs.Glob(fixtures, "cases/*/*.txtar")
	if err != nil {
		return nil, err
	}
	pairs := make([]Pair, len(names))
	for i, name := range names {
		if pairs[i], err = readPair(name); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return pairs, nil
}

func readPair(name string) (Pair, error) {
	data, err := fixtures.ReadFile(name)
	if err != nil {
		return Pair{}, err
	}
	archive := txtar.Parse(data)
	parts, file := sections(archive), strings.TrimSuffix(path.Base(name), ".txtar")
	dialect := lang.OfPath(file)
	if dialect == nil {
		return Pair{}, errors.New("no language has this extension")
	}
	weakness, defect, _ := strings.Cut(strings.TrimSpace(string(archive.Comment)), ": ")
	pair := Pair{
		Scope:      scoring.Scope{Family: scoring.Family(path.Base(path.Dir(name))), Ecosystem: dialect.Ecosystem},
		File:       file,
		Defect:     defect,
		Vulnerable: parts["vulnerable"],
		Clean:      parts["clean"],
		Check:      parts["check"],
	}
	_, err = fmt.Sscanf(weakness, "CWE-%d", &pair.CWE)
	return pair, err
}
