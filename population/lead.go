package population

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/assaybench/assay/manifest"
)

// A lead is an advisory with what was learnt of the commits that it names.
// Advisories also link to releases, to reverts, and to the commit that brought the defect in.
type lead struct {
	advisory manifest.Advisory
	fixes    []*foundFix
}

// A foundFix is a commit as one advisory names it, or several that are parts of one fix.
type foundFix struct {
	named      manifest.Fix
	repository manifest.Repository
	fixRecord
	// partPatches are the patch ids of its parts, by which a backport of one is known.
	partPatches []string
	// namesAdvisory is whether its message has the advisory's id, and claimsFix whether it has that or speaks of security.
	namesAdvisory, claimsFix bool
}

func (f *foundFix) commits() []manifest.GitID {
	if len(f.Parts) > 0 {
		return f.Parts
	}
	return []manifest.GitID{f.Commit}
}

func (l *lead) usable() []*foundFix {
	return slices.DeleteFunc(slices.Clone(l.fixes), func(fix *foundFix) bool { return fix.Obstacle != nil })
}

// followLeads looks up each advisory's commits, and rules out those that are not its fix.
func followLeads(advisories []manifest.Advisory, surveys []*survey) []*lead {
	byName := map[manifest.RepositoryID]*survey{}
	for _, s := range surveys {
		for _, name := range append([]manifest.RepositoryID{s.repository.ID}, s.repository.FormerNames...) {
			byName[name] = s
		}
	}
	leads := make([]*lead, len(advisories))
	for i, advisory := range advisories {
		l := &lead{advisory: advisory}
		for _, named := range advisory.Fixes {
			l.add(named, byName[named.Repository])
		}
		l.ruleOutReleases()
		l.ruleOutOvertaken()
		leads[i] = l
	}
	return leads
}

// add takes in a commit, once however many ways it is spelt.
func (l *lead) add(named manifest.Fix, s *survey) {
	fix := &foundFix{named: named, repository: s.repository, fixRecord: s.fixes[named.Commit]}
	for _, other := range l.fixes {
		if fix.Commit != "" && other.Commit == fix.Commit && other.repository.ID == s.repository.ID {
			other.named.Part, other.named.FromVersion = other.named.Part || named.Part, other.named.FromVersion && named.FromVersion
			return
		}
	}
	words := ownWords(fix.Message)
	fix.namesAdvisory = namesAny(words, append([]string{l.advisory.ID}, l.advisory.Aliases...))
	fix.claimsFix = fix.namesAdvisory || securityWords.MatchString(words)
	l.fixes = append(l.fixes, fix)
}

// ruleOutReleases spares a release only if it says that it holds a security fix, and there is no other.
func (l *lead) ruleOutReleases() {
	isRelease := func(fix *foundFix) bool { return fix.named.FromVersion || announcesRelease(fix.Message) }
	onlyReleases := !slices.ContainsFunc(l.usable(), func(fix *foundFix) bool { return !isRelease(fix) })
	for _, fix := range l.fixes {
		spared := onlyReleases && fix.claimsFix && fix.Obstacle == nil
		switch {
		case fix.named.FromVersion:
			fix.Obstacle = excludef(manifest.ReleaseCommit, "%.12s is only the commit of the fixed version", fix.named.Commit)
		case isRelease(fix) && !spared:
			fix.Obstacle = excludef(manifest.ReleaseCommit, "%.12s is a release; a table can supply the fix", fix.Commit)
		}
	}
}

// ruleOutOvertaken doubts a commit that a later one undoes or lies far from. Taking
// the commit that brought a defect in would turn the pair upside down, as would taking a fix's revert.
func (l *lead) ruleOutOvertaken() {
	// A commit that has no sites may still be the fix, in a template or in another language.
	rivals := slices.DeleteFunc(slices.Clone(l.fixes), func(fix *foundFix) bool {
		o := fix.Obstacle
		return o != nil && (o.transient() || o.Reason == manifest.ReleaseCommit || o.Reason == manifest.NoSites && fix.Patch == "")
	})
	edits, doubts := map[*foundFix]lineEdits{}, map[*foundFix]*obstacle{}
	for _, fix := range rivals {
		edits[fix] = editsOf(fix.Patch)
	}
	doubt := func(fix *foundFix, format string, other *foundFix) {
		doubts[fix] = cmp.Or(doubts[fix], excludef(manifest.DoubtfulFix, format, fix.Commit, other.Commit))
	}
	for _, first := range rivals {
		for _, later := range rivals {
			if !first.precedes(later) || first.PatchID != "" && first.PatchID == later.PatchID {
				continue
			}
			wholly, partly := edits[later].undo(edits[first])
			// A fix's follow-up may well put back a line or two, or come late.
			together := first.named.Part && later.named.Part
			undone, far := wholly || partly && !first.claimsFix && !together, !together && first.farFrom(later)
			switch {
			case first.namesAdvisory:
			case undone:
				doubt(first, "%.12s is undone by %.12s, so it may have brought the defect in", later)
			case !together && l.mayPrecedeItsFix(first, later) && edits[later].rewrite(edits[first]):
				doubt(first, "%.12s is rewritten by %.12s, so it may have brought the defect in", later)
			case far && (later.Obstacle == nil || !first.claimsFix):
				doubt(first, "%.12s lies long before %.12s, so it may have brought the defect in", later)
			}
			if (undone || far) && first.claimsFix && !later.claimsFix {
				doubt(later, "%.12s does not speak of security, and undoes or lies far from %.12s, which does", first)
			}
		}
	}
	for fix, o := range doubts {
		fix.Obstacle = cmp.Or(fix.Obstacle, o)
	}
}

// mayPrecedeItsFix reports whether nothing says that first is a fix: not its message, not its place
// just before a later one, and no source that states the defect's lines in its parent.
func (l *lead) mayPrecedeItsFix(first, later *foundFix) bool {
	inParent := func(s manifest.StatedPlace) bool {
		return s.Commit != "" && strings.HasPrefix(string(first.Parent), s.Commit)
	}
	return !first.claimsFix && later.Obstacle == nil && !later.continues(first) && !slices.ContainsFunc(l.advisory.Stated, inParent)
}

// precedes reports whether f may be an ancestor of other. A backport's branch left before its original landed.
func (f *foundFix) precedes(other *foundFix) bool {
	switch {
	case f.repository.ID != other.repository.ID:
		return f.Time < other.Time && slices.ContainsFunc(f.repository.Roots, func(root manifest.GitID) bool { return slices.Contains(other.repository.Roots, root) })
	case f.Landed && other.Landed:
		return f.Place < other.Place
	case f.Landed:
		return f.Place <= other.Fork
	}
	return !other.Landed && f.Fork == other.Fork && f.Beyond < other.Beyond
}

// Commits further apart than either of these are not one piece of work.
const (
	farTime  = 30 * 24 * time.Hour
	farSteps = 100
)

func (f *foundFix) farFrom(later *foundFix) bool {
	sameHistory := f.repository.ID == later.repository.ID
	if sameHistory && later.Merge && later.Landed && later.Step == f.Step {
		return false // A pull request may wait long to be merged.
	}
	return time.Unix(later.Time, 0).Sub(time.Unix(f.Time, 0)) > farTime || sameHistory && later.Step-f.Step > farSteps
}

// lineEdits are the lines that a patch adds and removes, less their spaces, and less those that it only moves.
type lineEdits struct{ added, removed map[string]bool }

func editsOf(patch string) lineEdits {
	balance := map[string]int{}
	for line := range strings.Lines(patch) {
		isHeader := strings.HasPrefix(line, "+++ ") || strings.HasPrefix(line, "--- ")
		if (line[0] == '+' || line[0] == '-') && !isHeader && strings.ContainsFunc(line, unicode.IsLetter) {
			balance[withoutSpaces(line[1:])] += count(line[0] == '+') - count(line[0] == '-')
		}
	}
	edits := lineEdits{map[string]bool{}, map[string]bool{}}
	for line, n := range balance {
		if n > 0 {
			edits.added[line] = true
		} else if n < 0 {
			edits.removed[line] = true
		}
	}
	return edits
}

func withoutSpaces(text string) string { return strings.Join(strings.Fields(text), "") }

const nearlyAllPercent = 80

// rewrite reports whether e takes out nearly all the lines that the earlier edits added.
func (e lineEdits) rewrite(earlier lineEdits) bool {
	takenOut := e.takenOut(earlier)
	return takenOut > 0 && 100*takenOut >= nearlyAllPercent*len(earlier.added)
}

func (e lineEdits) takenOut(earlier lineEdits) (lines int) {
	for line := range e.removed {
		lines += count(earlier.added[line])
	}
	return lines
}

// undo reports whether e reverses nearly all of the earlier edits, and whether reversing some is most of what it does.
// To rewrite a line that they added is to refine them, unless the line that was there comes back.
func (e lineEdits) undo(earlier lineEdits) (wholly, partly bool) {
	putBack := 0
	for line := range e.added {
		putBack += count(earlier.removed[line])
	}
	reversed := e.takenOut(earlier) + putBack
	if reversed == 0 || putBack == 0 && len(e.added) > 0 {
		return false, false
	}
	return 100*reversed >= nearlyAllPercent*(len(earlier.added)+len(earlier.removed)), 2*reversed >= len(e.added)+len(e.removed)
}
