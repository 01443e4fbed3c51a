package synth

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

const advisoryPrefix = "SYNTHETIC-"

// A weakness is what a family is called in advisories and in the sample code.
type weakness struct {
	cwe   scoring.CWE
	title string
	verb  string
}

var weaknesses = map[scoring.Family]weakness{
	SQLInjection:     {89, "SQL injection", "find"},
	CommandInjection: {78, "Command injection", "compress"},
	PathTraversal:    {22, "Path traversal", "read"},
}

var (
	families     = []scoring.Family{SQLInjection, CommandInjection, PathTraversal}
	projectNames = []string{
		"almanac", "barnacle", "cobbler", "dovecote", "eiderdown", "foxglove", "gazebo", "hollyhock",
		"inkwell", "juniper", "kestrel", "larkspur", "marzipan", "nuthatch", "orchard", "periwinkle",
	}
	nouns = []string{
		"invoice", "ticket", "recipe", "booking", "parcel", "lesson", "playlist", "receipt",
		"sensor", "article", "voucher", "shipment", "survey", "timesheet", "contract", "drawing", "menu",
	}
)

// A project is one repository, planned and not yet written.
type project struct {
	id       manifest.RepositoryID
	name     string
	language language
	licensed bool
	defects  []defect
	ordinary int
	// earlier counts the ordinary commits of the ecosystem's earlier projects.
	earlier int
	// seed varies the ordinary commits from one project to the next.
	seed int
}

// A defect is one vulnerable function, in a file of its own.
type defect struct {
	advisory string
	family   scoring.Family
	noun     string
	blatant  bool
}

// projects deals the plan's fixes into repositories of one ecosystem each.
func (p Plan) projects() []project {
	var projects []project
	numbered := 0
	for _, l := range languages {
		defects := p.defects(l.ecosystem, numbered)
		numbered += len(defects)
		earlier, typed := 0, false
		for share := range slices.Chunk(defects, p.FixesPerRepository) {
			name := nth(projectNames, len(projects))
			id := p.Host + "/" + p.Owner + "/" + name
			needed := len(share) * p.OrdinaryPerFix
			next := project{
				id:       manifest.RepositoryID(id),
				name:     name,
				language: languageOf(l.ecosystem, typed),
				licensed: len(projects)%4 != 3,
				defects:  share,
				ordinary: needed + max(3, needed/10),
				earlier:  earlier,
				seed:     int(hash(id) % 9000),
			}
			projects = append(projects, next)
			earlier, typed = earlier+next.ordinary, !typed
		}
	}
	return projects
}

// defects lists an ecosystem's defects, numbering them on from before.
func (p Plan) defects(ecosystem scoring.Ecosystem, before int) []defect {
	var defects []defect
	for _, s := range p.Scopes {
		if s.Scope.Ecosystem != ecosystem {
			continue
		}
		for i := range s.Fixes {
			n := before + len(defects)
			defects = append(defects, defect{
				advisory: fmt.Sprintf("%s%08X-%04d", advisoryPrefix, hash(p.Host+"/"+p.Owner), n+1),
				family:   s.Scope.Family,
				noun:     nth(nouns, n),
				blatant:  i < s.Blatant,
			})
		}
	}
	return defects
}

// nth picks a word, and numbers it once the list has run out.
func nth(words []string, n int) string {
	if n < len(words) {
		return words[n]
	}
	return words[n%len(words)] + strconv.Itoa(n/len(words)+1)
}

func hash(text string) uint32 {
	sum := sha256.Sum256([]byte(text))
	return binary.BigEndian.Uint32(sum[:])
}
