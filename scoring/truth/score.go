package truth

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/assaybench/assay/scoring"
)

// A Result is how a set of findings did against a truth.
type Result struct {
	Format Format `json:"format"`
	// Origin is where a table says its cases come from, such as "synthetic".
	Origin string `json:"origin,omitempty"`
	// Tools are the names that the logs give their tools, sorted.
	Tools []string `json:"tools"`
	// Complete reports that no outcome is unknown.
	Complete bool `json:"complete"`
	// Scopes are sorted by [scoring.Scope.Compare].
	Scopes []ScopeResult `json:"scopes"`
	// Findings counts all that were read. Duplicates of them repeat another in
	// the same log, and Unmapped belong to no family. Unparsed could not be read.
	Findings   int `json:"findings"`
	Duplicates int `json:"duplicates"`
	Unmapped   int `json:"unmapped"`
	Unparsed   int `json:"unparsed"`
	// Vague findings name too many families to count in any.
	Vague int `json:"vague,omitempty"`
	// Notes say what the logs failed on, and what was assumed in reading them.
	Notes    []string    `json:"notes"`
	Excluded []Exclusion `json:"excluded"`
}

// A ScopeResult is one scope's rates and the cases behind them. Recall is over
// its vulnerable cases and false alarms over its clean ones. Pair correctness
// is measured only for the OpenSSF benchmark, given logs of fixed revisions.
// Every hit is a match by location only.
type ScopeResult struct {
	scoring.Scope
	scoring.Rates
	// FlagEverything and FlagNothing are what flagging every line, and none, would score.
	FlagEverything scoring.Rates `json:"flag_everything"`
	FlagNothing    scoring.Rates `json:"flag_nothing"`
	// Missed gives the kind of each miss, by the id of its case.
	Missed map[string]scoring.Miss `json:"missed"`
	// Flagged lists the clean cases with a false alarm, and Unknown the cases with an unknown outcome.
	Flagged []string `json:"flagged"`
	Unknown []string `json:"unknown"`
}

// Score reads a SARIF file, or a directory of them, and scores it. A log named
// for a case speaks for that case alone. Root is the directory that was
// scanned; if it is empty, Score works it out from absolute paths.
func (t *Truth) Score(findings, root string) (Result, error) {
	result := Result{Format: t.format, Origin: t.origin, Tools: []string{}, Complete: true, Notes: []string{}, Excluded: append([]Exclusion{}, t.excluded...)}
	g := &gatherer{
		directory: newDirectory(t), root: root, result: &result,
		records: map[subject]record{}, kinds: map[kind]classification{}, otherRules: map[string]int{},
	}
	if err := g.readPath(findings); err != nil {
		return Result{}, err
	}
	if result.Findings > 0 && !g.classified {
		return Result{}, fmt.Errorf("%s: no finding has a CWE, so none could hit; give a vocabulary or a preset that maps the tool's rules, such as %q, to families", findings, g.someRule)
	}
	if result.Findings > 0 && !g.placed {
		g.note("no finding is in a case's file; make sure that the logs are of the code that the truth describes")
	}
	if result.Vague > 0 {
		g.note("findings that name more than %d unrelated families count in none: %d, such as those of %q; map their rules in a vocabulary",
			t.vocabulary.MaxFamilies, result.Vague, g.vagueRule)
	}
	slices.Sort(result.Tools)
	slices.Sort(result.Notes)
	result.Tools, result.Notes = slices.Compact(result.Tools), slices.Compact(result.Notes)
	cases := map[scoring.Scope][]*expected{}
	for _, c := range t.cases {
		for _, scope := range c.scopes {
			cases[scope] = append(cases[scope], c)
		}
	}
	for _, scope := range slices.SortedFunc(maps.Keys(cases), scoring.Scope.Compare) {
		scored, err := g.scoreScope(scope, cases[scope])
		if err != nil {
			return Result{}, err
		}
		result.Scopes = append(result.Scopes, scored)
		result.Complete = result.Complete && len(scored.Unknown) == 0 && scored.PairCorrectness.Unknown == 0
	}
	g.noteOtherRules()
	g.noteAssumedRoots()
	return result, nil
}

// noteAssumedRoots makes one note, where a log for each case would make hundreds.
func (g *gatherer) noteAssumedRoots() {
	slices.Sort(g.assumedRoots)
	switch roots := slices.Compact(g.assumedRoots); {
	case len(roots) == 1:
		g.note("paths are taken to be relative to %s", roots[0])
	case len(roots) > 1:
		g.note("paths are taken to be relative to one of %d directories, such as %s", len(roots), roots[0])
	}
}

// noteOtherRules names the rules that most often flag a missed case as something
// else. Tools disagree about CWEs, so such a miss may be the vocabulary's.
func (g *gatherer) noteOtherRules() {
	const most = 5
	rules := slices.SortedFunc(maps.Keys(g.otherRules), func(a, b string) int {
		return cmp.Or(cmp.Compare(g.otherRules[b], g.otherRules[a]), cmp.Compare(a, b))
	})
	var counted []string
	for _, rule := range rules[:min(len(rules), most)] {
		counted = append(counted, fmt.Sprintf("%q (%d)", rule, g.otherRules[rule]))
	}
	if len(counted) > 0 {
		g.note("missed cases were flagged as another family, or none, most often by %s; if a rule does mean the defect, map it in a vocabulary", strings.Join(counted, ", "))
	}
}

// scoreScope scores each scope apart, because a clean case is known to be clean of its own family only.
func (g *gatherer) scoreScope(scope scoring.Scope, cases []*expected) (ScopeResult, error) {
	method := scoring.Method{Vocabulary: g.truth.vocabulary, Scopes: []scoring.Scope{scope}}
	card, err := scoring.Score(method, g.evidence(scope, cases))
	if err != nil {
		return ScopeResult{}, err
	}
	score := card.Scopes[0]
	result := ScopeResult{
		Scope: scope, Rates: scoring.Rates{Recall: score.Recall, FalseAlarms: score.FalseAlarms, Precision: score.Precision},
		FlagEverything: score.FlagEverything, FlagNothing: score.FlagNothing,
		Missed: map[string]scoring.Miss{}, Flagged: []string{}, Unknown: []string{},
	}
	if g.sawFixed {
		result.PairCorrectness = score.PairCorrectness
	} else {
		result.FlagEverything.PairCorrectness, result.FlagNothing.PairCorrectness = scoring.Rate{}, scoring.Rate{}
	}
	for _, pair := range score.Pairs {
		if pair.Unknown > 0 {
			result.Unknown = append(result.Unknown, pair.ID)
		} else if pair.Miss != "" {
			result.Missed[pair.ID] = pair.Miss
		}
		if pair.Miss == scoring.AnotherFamilyHere {
			for _, group := range pair.Findings {
				g.otherRules[group.Finding.Rule]++
			}
		}
	}
	for _, push := range score.Pushes {
		if push.Unknown > 0 {
			result.Unknown = append(result.Unknown, push.ID)
		} else {
			result.Flagged = append(result.Flagged, push.ID)
		}
	}
	slices.Sort(result.Unknown)
	return result, nil
}

// evidence presents each case as a push that changed exactly its sites.
func (g *gatherer) evidence(scope scoring.Scope, cases []*expected) scoring.Evidence {
	var evidence scoring.Evidence
	for _, c := range cases {
		label := scoring.Label{Scope: scope, Sites: c.sites}
		var changes []scoring.Change
		for _, file := range c.files() {
			changes = append(changes, scoring.Change{Path: file, Functions: c.sites})
			label.FixedSites = append(label.FixedSites, wholeFile(file))
		}
		rolls := []scoring.Observation{g.observation(c, scope.Family)}
		if !c.vulnerable {
			evidence.Pushes = append(evidence.Pushes, scoring.Push{ID: c.id, Ecosystem: scope.Ecosystem, Changes: changes, Rolls: rolls})
			continue
		}
		pair := scoring.Pair{ID: c.id, Labels: []scoring.Label{label}, Changes: changes, Vulnerable: rolls}
		if g.sawFixed {
			pair.Fixed = []scoring.Observation{g.fixedObservation(c, scope.Family)}
		}
		evidence.Pairs = append(evidence.Pairs, pair)
	}
	return evidence
}
