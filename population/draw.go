package population

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// A drawQuestion holds all that decides a repository's cases in one ecosystem.
type drawQuestion struct {
	// Edition is zero for a sourcing of the first release, so that the draw its reviewers looked over stands.
	Edition int `json:"edition,omitempty"`
	// Draft keeps a positive however few pushes there are.
	Draft bool `json:"draft,omitempty"`
	// Ceded counts the places under the repository's cap that its other ecosystems take.
	Ceded      int                 `json:"ceded,omitempty"`
	Policy     manifest.DrawPolicy `json:"policy"`
	Repository manifest.Repository `json:"repository"`
	Ecosystem  scoring.Ecosystem   `json:"ecosystem"`
	Positives  []chosenFix         `json:"positives"`
	// Fixes are the commits that advisories name in this repository, and ForeignFixes those
	// they name in others, one of which may be this under an unknown name. Both may be abbreviated.
	// Only an edition of zero lists all of the foreign ones: see [Builder.answer].
	Fixes        []string `json:"fixes"`
	ForeignFixes []string `json:"foreign_fixes"`
	AdvisoryIDs  []string `json:"advisory_ids"`
	// Dropped pushes hold a defect. Taken ones were drawn in a fork, or for another ecosystem.
	Dropped []manifest.GitID `json:"dropped"`
	Taken   []manifest.GitID `json:"taken"`
}

func (drawQuestion) Kind() store.Kind { return store.Kind{Name: "draw-question", Version: 1} }

// A chosenFix is a positive that has no cases yet.
type chosenFix struct {
	ID         string                        `json:"id"`
	Advisories []string                      `json:"advisories"`
	Repository manifest.RepositoryID         `json:"repository"`
	Commit     manifest.GitID                `json:"commit"`
	FixedOn    scoring.Date                  `json:"fixed_on"`
	Labels     []scoring.Label               `json:"labels"`
	Candidate  store.Ref[manifest.Candidate] `json:"candidate"`
	Parts      []manifest.GitID              `json:"parts,omitempty"`
	Stated     []scoring.Site                `json:"stated,omitempty"`
}

func (f chosenFix) ecosystem() scoring.Ecosystem { return f.Labels[0].Scope.Ecosystem }

func rankedFixes(policy manifest.DrawPolicy, fixes []chosenFix) []chosenFix {
	return ranked(policy.Seed, fixes, func(f chosenFix) git.ID { return git.ID(f.Commit) })
}

// A draw is one repository's part of a population.
type draw struct {
	Positives []manifest.Positive  `json:"positives"`
	Ordinary  []manifest.Ordinary  `json:"ordinary"`
	Excluded  []manifest.Exclusion `json:"excluded"`
	// Met has the start of each commit id that, were an advisory to name it, could change the draw.
	Met []string `json:"met,omitempty"`
}

func (draw) Kind() store.Kind { return store.Kind{Name: "draw", Version: 1} }

// maxUnreadable is how many commits may lack objects before the copy is judged too incomplete to draw from.
const maxUnreadable = 5

func pushesPerPositive(policy manifest.DrawPolicy) int {
	if policy.NoOrdinary {
		return 0
	}
	return policy.OrdinaryPerPositive
}

// draw makes a repository's cases. They are final unless the copy lacked something.
func (b *Builder) draw(ctx context.Context, batch *store.Batch, q drawQuestion) (d draw, final bool, err error) {
	local := &localCopy{mirrors: b.Mirrors, repository: q.Repository}
	defer local.close()
	local.takeHistory()
	s, err := newSieve(ctx, local, newParseCache(b.Parser), q)
	if err != nil {
		return draw{}, false, err
	}
	fixes := rankedFixes(q.Policy, q.Positives)
	capped, each := min(len(fixes), q.Policy.MaxPositivesPerRepository-q.Ceded), pushesPerPositive(q.Policy)
	drawn, unreadable, err := s.first(ctx, capped*min(each, len(s.history.mainline)))
	if err != nil {
		return draw{}, false, err
	}
	if d.Excluded = unreadable; q.Edition != 0 {
		d.Met = sortedSet(s.met)
	}
	kept, eligible := capped, len(drawn)
	if !q.Draft {
		kept = min(capped, len(drawn)/each)
		drawn = drawn[:kept*each]
	}
	for i, fix := range fixes {
		switch {
		case i >= capped:
			o := excludef(manifest.RepositoryCap, "%s may give at most %d positives", q.Repository.ID, q.Policy.MaxPositivesPerRepository)
			d.Excluded = append(d.Excluded, o.exclusion(fix.ID))
		case i >= kept:
			o := excludef(manifest.HistoryTooShort, "%s has %d eligible ordinary pushes, and this positive would need %d", q.Repository.ID, eligible, (i+1)*each)
			d.Excluded = append(d.Excluded, o.exclusion(fix.ID))
		default:
			positive, err := addPair(batch, fix, s.pairs[fix.Commit])
			if err != nil {
				return draw{}, false, err
			}
			d.Positives = append(d.Positives, positive)
		}
	}
	for _, push := range drawn {
		ref, err := store.Add(batch, push.shown)
		if err != nil {
			return draw{}, false, err
		}
		d.Ordinary = append(d.Ordinary, manifest.Ordinary{Repository: q.Repository.ID, Commit: manifest.GitID(push.commit), Ecosystem: q.Ecosystem, Case: ref})
	}
	return d, len(unreadable) == 0 && !s.lacksFix, nil
}

// kept returns what is stored of a case. A population begun by the first release can only be shown undone.
func (q drawQuestion) kept(c manifest.Case) manifest.Case {
	if q.Edition == 0 {
		c.Cuts, c.Added, c.Removed = nil, 0, 0
	}
	return c
}

// A casePair is a fix replayed both ways.
type casePair struct{ vulnerable, fixed manifest.Case }

func addPair(batch *store.Batch, fix chosenFix, cases casePair) (positive manifest.Positive, err error) {
	positive = manifest.Positive{
		ID: fix.ID, Advisories: fix.Advisories, Repository: fix.Repository, Commit: fix.Commit,
		FixedOn: fix.FixedOn, Labels: fix.Labels, Candidate: fix.Candidate, Parts: fix.Parts, Stated: fix.Stated,
	}
	if positive.Vulnerable, err = store.Add(batch, cases.vulnerable); err != nil {
		return positive, err
	}
	positive.Fixed, err = store.Add(batch, cases.fixed)
	return positive, err
}

type drawnPush struct {
	commit git.ID
	shown  manifest.Case
}

// lastResortsPerPush bounds the search for better pushes in a history that has few, such as one all in Python 2.
const lastResortsPerPush = 10

// readAhead is how many commits are asked of git at once.
const readAhead = 32

// first returns up to want eligible pushes in order of rank, those of last resort after all others, and the
// commits passed over because they could not be read. It looks at no commit that ranks after the last one it needs.
// A draft, which can do with fewer, takes none that a detector would fail on.
func (s *sieve) first(ctx context.Context, want int) (drawn []drawnPush, unreadable []manifest.Exclusion, err error) {
	q := s.question
	commitAt := func(place int) git.ID { return s.history.commits[place] }
	var lastResorts []drawnPush
	passedOver := 0
	order := ranked(q.Policy.Seed, s.history.mainline[1:], commitAt)
	for i, place := range order {
		if len(drawn) == want || passedOver == lastResortsPerPush*want {
			break
		}
		if i%readAhead == 0 {
			var next []git.ID
			for _, place := range order[i:min(len(order), i+readAhead, i+want-len(drawn))] {
				next = append(next, commitAt(place))
			}
			s.openAhead(ctx, next)
		}
		id := commitAt(place)
		met := len(s.met)
		p, err := s.admit(ctx, id)
		switch o := asObstacle(err); {
		case o != nil && o.transient():
			name := manifest.Ordinary{Repository: q.Repository.ID, Commit: manifest.GitID(id)}.ID()
			if unreadable = append(unreadable, o.exclusion(name)); len(unreadable) > maxUnreadable {
				return nil, nil, o
			}
		case o == nil && err != nil:
			return nil, nil, err
		case p == nil:
			s.met = s.met[:met] // No further advisory would let it in.
		case p.leavesFaultyCode() && q.Draft:
			passedOver++
		case p.leavesFaultyCode() || p.changesCompiledCode():
			if passedOver++; len(lastResorts) < want {
				lastResorts = append(lastResorts, drawnPush{id, q.kept(p.asCase(q.Repository.ID, q.Ecosystem, applied))})
			}
		default:
			drawn = append(drawn, drawnPush{id, q.kept(p.asCase(q.Repository.ID, q.Ecosystem, applied))})
		}
	}
	return append(drawn, lastResorts[:min(len(lastResorts), want-len(drawn))]...), unreadable, nil
}

// ranked returns items in the order of the HMAC-SHA-256 of their commit ids, keyed by the seed.
func ranked[T any](seed string, items []T, commit func(T) git.ID) []T {
	type entry struct {
		rank string
		item T
	}
	mac, entries := hmac.New(sha256.New, []byte(seed)), make([]entry, len(items))
	for i, item := range items {
		mac.Reset()
		mac.Write([]byte(commit(item)))
		entries[i] = entry{string(mac.Sum(nil)), item}
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.rank, b.rank) })
	sorted := make([]T, len(items))
	for i, e := range entries {
		sorted[i] = e.item
	}
	return sorted
}
