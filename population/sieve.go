package population

import (
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// commitMention matches what may be a commit id in a message.
var commitMention = regexp.MustCompile(`\b[0-9a-f]{7,64}\b`)

// A sieve decides which commits of a repository may be ordinary pushes.
type sieve struct {
	question  drawQuestion
	repo      *git.Repo
	parser    Parser
	history   *history
	revisions *revisionReader

	// fixes are the ids of advisories' fixes in this repository, and fixFiles the names of the source files they change.
	fixes    map[git.ID]bool
	fixFiles map[string]bool
	// fixPatches are the patch ids of the fixes and their reverts, and usedPatches those of pushes drawn or dropped.
	fixPatches, usedPatches map[string]bool
	// suspectUntil maps each name of a labelled function to the place in history of its last fix.
	suspectUntil map[place]int
	// lacksFix is set if the copy lacks an advisory's fix, whose backports are then unknown.
	lacksFix bool
	// met gathers [draw.Met].
	met []string
	// opened holds the next pushes in order of rank.
	opened map[git.ID]*push

	pairs map[manifest.GitID]casePair
}

func newSieve(ctx context.Context, local *localCopy, parser Parser, q drawQuestion) (*sieve, error) {
	h, err := local.readHistory(ctx)
	if err != nil {
		return nil, err
	}
	s := &sieve{
		question: q, repo: local.repo, parser: parser, history: h, revisions: newRevisionReader(local.repo, q.Ecosystem),
		fixes: map[git.ID]bool{}, fixFiles: map[string]bool{}, fixPatches: map[string]bool{}, usedPatches: map[string]bool{},
		suspectUntil: map[place]int{}, pairs: map[manifest.GitID]casePair{},
	}
	if !q.Policy.NoOrdinary {
		if s.revisions.touches, err = indexTouches(ctx, s.repo, h, q.Positives); err != nil {
			return nil, err
		}
	}
	for _, fix := range q.Positives {
		if err := s.learnPositive(ctx, local, fix); err != nil {
			return nil, err
		}
	}
	if q.Policy.NoOrdinary {
		return s, nil
	}
	for _, name := range q.Fixes {
		if err := s.learnFix(ctx, name); err != nil {
			return nil, err
		}
	}
	for _, id := range slices.Concat(q.Dropped, q.Taken) {
		if p, err := s.readCompared(ctx, git.ID(id)); err == nil {
			s.usedPatches[p.patchID(q.Ecosystem, applied)] = true
		} else if asObstacle(err) == nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *sieve) readCompared(ctx context.Context, id git.ID) (*push, error) {
	p, err := readPush(ctx, s.repo, id, s.question.Ecosystem)
	if err != nil {
		return nil, err
	}
	return p, p.compare(ctx, s.parser)
}

func (s *sieve) learnPositive(ctx context.Context, local *localCopy, fix chosenFix) error {
	id, err := local.resolve(ctx, string(fix.Commit))
	if err != nil {
		return err
	}
	var p *push
	if len(fix.Parts) > 0 {
		// Each part is an advisory's fix too, and is learnt as one.
		p, _, err = readParts(ctx, s.repo, s.parser, fix.Parts)
	} else {
		s.fixes[id] = true
		p, err = readFix(ctx, s.repo, s.parser, id)
	}
	if err != nil {
		return err
	}
	s.learnPatch(p)
	ecosystem := s.question.Ecosystem
	vulnerable, fixed := p.asPair(fix.Repository, ecosystem)
	s.pairs[fix.Commit] = casePair{vulnerable: s.question.kept(vulnerable), fixed: s.question.kept(fixed)}
	if s.question.Policy.NoOrdinary {
		return nil
	}
	var sites []scoring.Site
	for _, label := range fix.Labels {
		sites = append(sites, label.Sites...)
	}
	t := tracer{revisionReader: s.revisions, parser: s.parser, found: map[place]bool{}}
	if err := t.traceFix(ctx, s.history, id, p.parent, sites); err != nil {
		return err
	}
	for name := range t.found {
		s.suspectUntil[name] = max(s.suspectUntil[name], s.history.placeOf(id))
	}
	return nil
}

// learnFix notes a commit that some advisory names, whether or not it became a positive.
func (s *sieve) learnFix(ctx context.Context, name string) error {
	id, err := s.repo.ResolveID(ctx, name)
	if errors.Is(err, git.ErrAmbiguous) || s.fixes[id] {
		return nil // An ambiguous name still rules out every commit that it could mean.
	}
	if err == nil {
		s.fixes[id] = true
		var p *push
		if p, err = readFix(ctx, s.repo, s.parser, id); err == nil {
			s.learnPatch(p)
		}
	}
	if o := asObstacle(err); o != nil {
		s.lacksFix = s.lacksFix || o.transient()
		return nil
	}
	return err
}

func (s *sieve) learnPatch(p *push) {
	for _, d := range []direction{applied, undone} {
		if id := p.patchID(s.question.Ecosystem, d); id != "" {
			s.fixPatches[id] = true
		}
	}
	for _, change := range p.files {
		for _, f := range change.sides() {
			s.fixFiles[path.Base(f.path)] = true
		}
	}
}

// admit returns a first-parent commit's push if it is eligible, and from then on turns away
// its repeats. Otherwise it returns nil or an obstacle. The cheap questions come first.
func (s *sieve) admit(ctx context.Context, id git.ID) (*push, error) {
	q := s.question
	commit, err := s.repo.Commit(ctx, id)
	if err != nil || s.isSecurityChange(id, commit) || slices.Contains(q.Dropped, manifest.GitID(id)) || slices.Contains(q.Taken, manifest.GitID(id)) {
		return nil, err
	}
	p, err := s.open(ctx, id, commit)
	if err != nil {
		return nil, err
	}
	if err := p.readSource(ctx, q.Ecosystem, q.Policy.MaxFiles); err != nil || p.size() > q.Policy.MaxLines {
		return nil, err
	}
	if err := p.compare(ctx, s.parser); err != nil {
		return nil, err
	}
	patch := p.patchID(q.Ecosystem, applied)
	if !p.leavesChangedCode() || s.fixPatches[patch] || s.usedPatches[patch] || s.touchesSuspect(id, p) {
		return nil, nil
	}
	if err := p.checkLegible(); err != nil {
		return nil, err
	}
	if merges, err := s.mergesSecurityChange(ctx, id); err != nil || merges {
		return nil, err
	}
	s.usedPatches[patch] = true
	return p, nil
}

// leavesChangedCode reports whether a finding could be attributed to the push at all.
// One that cannot raise a false alarm would only flatter the rate.
func (p *push) leavesChangedCode() bool {
	return slices.ContainsFunc(p.files, func(c fileChange) bool { return len(c.after.changedUnits()) > 0 })
}

// leavesFaultyCode reports whether a push leaves a changed file broken, or in syntax that the language
// has dropped. Most detectors fail on those, and each such case widens every false-alarm rate into bounds.
func (p *push) leavesFaultyCode() bool {
	return slices.ContainsFunc(p.files, func(c fileChange) bool { return c.after != nil && c.after.faulty })
}

// changesCompiledCode reports whether a push changes a compiler's output, unlike those that a detector will meet.
func (p *push) changesCompiledCode() bool {
	return slices.ContainsFunc(p.files, func(c fileChange) bool { return c.after != nil && c.after.looksCompiled() })
}

func (s *sieve) isSecurityChange(id git.ID, commit git.Commit) bool {
	message := strings.ToLower(commit.Message)
	if s.isFix(string(id)) || securityWords.MatchString(message) {
		return true
	}
	return namesAny(message, s.question.AdvisoryIDs) || slices.ContainsFunc(commitMention.FindAllString(message, -1), s.isFix)
}

// abbreviated returns as much of a commit id as a message must give to mention it.
func abbreviated(id string) string { return id[:min(len(id), 7)] }

// isFix reports whether a commit id, or the start of one, agrees with an advisory's.
func (s *sieve) isFix(id string) bool {
	const shortestAbbreviation = 4
	s.met = append(s.met, abbreviated(id))
	for _, names := range [][]string{s.question.Fixes, s.question.ForeignFixes} {
		if i, _ := slices.BinarySearch(names, id); i < len(names) && strings.HasPrefix(names[i], id) {
			return true
		}
		for n := shortestAbbreviation; n < len(id); n++ {
			if _, found := slices.BinarySearch(names, id[:n]); found {
				return true
			}
		}
	}
	return s.fixes[git.ID(id)]
}

// touchesSuspect reports whether a push changes a labelled function before its fix, when the defect may be there.
func (s *sieve) touchesSuspect(id git.ID, p *push) bool {
	for _, change := range p.files {
		for _, f := range change.sides() {
			for _, u := range f.changedUnits() {
				if s.history.placeOf(id) < s.suspectUntil[place{f.path, u.name}] {
					return true
				}
			}
		}
	}
	return false
}

// mergesSecurityChange reports whether a merge brings in a fix, a backport of one, or a commit that speaks of security.
func (s *sieve) mergesSecurityChange(ctx context.Context, merge git.ID) (bool, error) {
	for _, id := range s.history.broughtIn(merge) {
		commit, err := s.repo.Commit(ctx, id)
		if err != nil || s.isSecurityChange(id, commit) {
			return err == nil, err
		}
		if len(commit.Parents) != 1 {
			continue
		}
		if repeats, err := s.repeatsFix(ctx, commit); unlessTooLarge(err) != nil || repeats {
			return repeats, err
		}
	}
	return false, nil
}

func (s *sieve) repeatsFix(ctx context.Context, commit git.Commit) (bool, error) {
	p, err := openPush(ctx, s.repo, commit)
	if err != nil || !slices.ContainsFunc(p.own, func(c git.Change) bool { return s.fixFiles[path.Base(c.Path)] }) {
		return false, err
	}
	if err := p.readSource(ctx, s.question.Ecosystem, maxFixFiles); err != nil {
		return false, err
	}
	if err := p.compare(ctx, s.parser); err != nil {
		return false, err
	}
	return s.fixPatches[p.patchID(s.question.Ecosystem, applied)], nil
}
