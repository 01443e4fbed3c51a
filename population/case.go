package population

import (
	"crypto/sha256"
	"encoding/hex"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// A direction is the way a push is replayed.
type direction bool

const (
	applied direction = false
	undone  direction = true
)

func (c fileChange) facing(d direction) (base, head *file) {
	if d == undone {
		return c.after, c.before
	}
	return c.before, c.after
}

// asCase returns the push as a detector is shown it. Every role's case is made here,
// so that recall and false alarms rest on the same idea of what changed.
func (p *push) asCase(repository manifest.RepositoryID, ecosystem scoring.Ecosystem, d direction) manifest.Case {
	parent := manifest.Tree{Commit: manifest.GitID(p.parent)}
	edited := parent
	for _, edit := range p.edits {
		edited.Edits = append(edited.Edits, manifest.Edit{Path: []byte(edit.Path), Mode: uint32(edit.New.Mode), Blob: manifest.GitID(edit.New.ID)})
	}
	files := p.filesOf(ecosystem)
	c := manifest.Case{Repository: repository, Ecosystem: ecosystem, Base: parent, Head: edited}
	if c.Removed, c.Added = countEdits(files); d == undone {
		c.Base, c.Head, c.Added, c.Removed = edited, parent, c.Removed, c.Added
	}
	var changed []*unit
	for _, change := range files {
		// No detector can show that it read a file with nothing in it.
		if base, head := change.facing(d); head.hasCode() {
			c.Changes, changed = append(c.Changes, describeChange(base, head)), append(changed, head.changedUnits()...)
		}
	}
	slices.SortFunc(c.Changes, func(a, b scoring.Change) int { return strings.Compare(a.Path, b.Path) })
	c.Cuts = cutsOf(changed)
	return c
}

// asPair returns a fix's two cases. The fixed one is judged only where the sites have gone, and presents only that:
// were the helpers that a fix adds in its diff too, the larger diff of a pair would be the fixed one.
func (p *push) asPair(repository manifest.RepositoryID, ecosystem scoring.Ecosystem) (vulnerable, fixed manifest.Case) {
	vulnerable, fixed = p.asCase(repository, ecosystem, undone), p.asCase(repository, ecosystem, applied)
	var heirs, standIns, others []*unit
	arrivals := p.newFunctions()
	for _, change := range p.filesOf(ecosystem) {
		for _, u := range change.before.changedUnits() {
			heirs = append(heirs, u.heirs(arrivals)...)
			if next := u.neighbour(); next != nil {
				standIns = append(standIns, next.twin)
			}
		}
		others = append(others, change.after.allUnits()...)
	}
	if len(heirs) == 0 {
		// The fix deleted every site, and a diff must show something.
		rank := func(u *unit) int { return 2*count(u.isImport) + count(u.isModule()) }
		slices.SortStableFunc(others, func(a, b *unit) int { return rank(a) - rank(b) })
		others = filter(append(standIns, others...), func(u *unit) bool { return len(u.code) > 0 })
		heirs = others[:min(1, len(others))]
	}
	fixed.Cuts = cutsOf(heirs)
	return vulnerable, fixed
}

func (p *push) filesOf(ecosystem scoring.Ecosystem) []fileChange {
	return filter(p.files, func(c fileChange) bool { return c.ecosystem() == ecosystem })
}

func (f *file) hasCode() bool {
	return slices.ContainsFunc(f.allUnits(), func(u *unit) bool { return len(u.code) > 0 })
}

func describeChange(base, head *file) scoring.Change {
	change := scoring.Change{Path: head.path}
	if base != nil {
		change.BasePath = base.path
	}
	change.Functions = sitesOf(head.changedUnits())
	for _, number := range editedLines(head.changedUnits()) {
		change.Lines = appendLines(change.Lines, scoring.Lines{Start: number, End: number})
	}
	return change
}

// checkLegible returns an exclusion if what the push changed cannot be stated with confidence.
func (p *push) checkLegible() error {
	for _, change := range p.files {
		for _, f := range change.sides() {
			if !utf8.ValidString(f.path) {
				return excludef(manifest.UnreadableSource, "the name %q is not UTF-8, so no finding can name it", f.path)
			}
			edited := editedLines(f.units)
			for _, lines := range f.damaged {
				if i, _ := slices.BinarySearch(edited, lines.Start); i < len(edited) && edited[i] <= lines.End {
					side := "before"
					if f == change.after {
						side = "after"
					}
					return excludef(manifest.UnreadableSource, "%s the commit, %q does not parse where it changed, at line %d", side, f.path, edited[i])
				}
			}
		}
	}
	return nil
}

// patchID identifies the code that a push changes in one ecosystem, or in all if it is empty.
// Unlike git's patch id it ignores context, comments, tests and directories, in all of
// which a backport tends to differ from its original.
func (p *push) patchID(ecosystem scoring.Ecosystem, d direction) string {
	var edits []string
	record := func(sign string, f *file) {
		if f == nil || ecosystem != "" && f.dialect.Ecosystem != ecosystem {
			return
		}
		for _, u := range f.units {
			place := u.name
			if u.isModule() {
				place = path.Base(f.path)
			}
			for _, i := range u.edited {
				edits = append(edits, place+sign+strings.Join(strings.Fields(u.code[i]), ""))
			}
		}
	}
	for _, change := range p.files {
		base, head := change.facing(d)
		record("\x00-", base)
		record("\x00+", head)
	}
	if len(edits) == 0 {
		return ""
	}
	slices.Sort(edits)
	sum := sha256.Sum256([]byte(strings.Join(edits, "\n")))
	return hex.EncodeToString(sum[:])
}
