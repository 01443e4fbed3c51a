package scoring_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash"
	"regexp"
	"testing"

	"github.com/assaybench/assay/scoring"
)

// The hashes in this file were taken from the first release. Stored results are
// verified by computing them again, so a hash that no longer matches is a fault
// in the code: never update one, and never change what is drawn.

// dice is a linear congruential generator, which no library can change.
type dice uint64

func (d *dice) below(n int) int {
	*d = *d*6364136223846793005 + 1442695040888963407
	return int(*d>>33) % n
}

func (d *dice) oneIn(n int) bool { return d.below(n) == 0 }

func pick[T any](d *dice, choices ...T) T { return choices[d.below(len(choices))] }

func upTo[T any](d *dice, most int, draw func() T) (list []T) {
	for range d.below(most + 1) {
		list = append(list, draw())
	}
	return list
}

var drawnScopes = []scoring.Scope{
	{Family: "a", Ecosystem: "python"}, {Family: "b", Ecosystem: "python"},
	{Family: "a", Ecosystem: "javascript"}, {Family: "c", Ecosystem: "python"},
}

func (d *dice) path() string { return pick(d, "x.py", "x.py", "x.py", "y.py") }

func (d *dice) lines() scoring.Lines {
	start := 1 + d.below(8)
	return scoring.Lines{Start: start, End: start + d.below(3)}
}

func (d *dice) site() scoring.Site {
	start := 1 + d.below(6)
	return scoring.Site{Path: d.path(), Function: "f", StartLine: start, EndLine: start + d.below(7), Except: upTo(d, 1, d.lines)}
}

func (d *dice) changes() []scoring.Change {
	return upTo(d, 3, func() scoring.Change {
		return scoring.Change{Path: d.path(), BasePath: pick(d, "x.py", "y.py", ""), Lines: upTo(d, 3, d.lines), Functions: upTo(d, 3, d.site)}
	})
}

func (d *dice) finding() scoring.Finding {
	return scoring.Finding{
		Rule: pick(d, "r", "r", "r", "s", "mapped", "muted"), Path: d.path(), Line: d.below(10), EndLine: pick(d, 0, 0, 9),
		CWEs:    pick(d, []scoring.CWE{1}, []scoring.CWE{1}, []scoring.CWE{2}, []scoring.CWE{3}, []scoring.CWE{5000, 1, 2}, []scoring.CWE{9}, []scoring.CWE{}, nil),
		Message: pick(d, "", "m", "n"), Fingerprint: pick(d, "", "", "p", "q"),
	}
}

// rolls repeats some findings from roll to roll, as a real detector does.
func (d *dice) rolls(n int) (rolls []scoring.Observation) {
	usual := upTo(d, 4, d.finding)
	for range n - d.below(10)/9 {
		o := scoring.Observation{Completed: !d.oneIn(8), Findings: upTo(d, 3, d.finding), BaseFindings: upTo(d, 3, d.finding), Unparsed: d.below(5) / 4}
		for _, f := range usual {
			if !d.oneIn(4) {
				o.Findings = append(o.Findings, f)
			}
			if d.oneIn(4) {
				o.BaseFindings = append(o.BaseFindings, f)
			}
		}
		rolls = append(rolls, o)
	}
	return rolls
}

// cases have no observations yet.
func (d *dice) cases() (e scoring.Evidence) {
	repository := func() string { return pick(d, "one", "two", "three", "") }
	for i := range d.below(12) {
		p := scoring.Pair{
			ID: fmt.Sprint(pick(d, "blake3:", "blake3:00000000", "p"), i), Repository: repository(),
			FixedOn: pick[scoring.Date](d, "", "2020-01-01", "2022-06-30", "2024-01-01"), Changes: d.changes(),
		}
		first := d.below(3)
		for _, scope := range drawnScopes[first : first+1+d.below(2)] {
			p.Labels = append(p.Labels, scoring.Label{Scope: scope, Sites: append(upTo(d, 2, d.site), d.site()), FixedSites: upTo(d, 2, d.site)})
		}
		e.Pairs = append(e.Pairs, p)
	}
	for i := range d.below(16) {
		e.Pushes = append(e.Pushes, scoring.Push{
			ID: fmt.Sprint(pick(d, "blake3:", "o"), i), Repository: repository(),
			Ecosystem: pick[scoring.Ecosystem](d, "python", "python", "javascript", "other"), Changes: d.changes(),
		})
	}
	return e
}

func (d *dice) contributor(shared scoring.Method, cases scoring.Evidence) scoring.Contributor {
	m := shared
	m.Vocabulary = scoring.Vocabulary{
		Families: map[scoring.Family][]scoring.CWE{"a": {1, 3}, "b": {2, 3}, "c": {5000}},
		Rules:    map[string][]scoring.Family{"mapped": {"b", "a"}, "muted": {}},
	}
	m.Scopes, m.RequireJudgment = upTo(d, 3, func() scoring.Scope { return pick(d, drawnScopes...) }), d.oneIn(5)
	m.TrainingCutoff = pick[scoring.Date](d, "", "", "2022-06-30", "2023-01-01")
	var e scoring.Evidence
	judged := map[scoring.Judgment]bool{}
	judge := func(id string, role scoring.Role, rolls []scoring.Observation, calls ...scoring.Call) {
		for _, o := range rolls {
			for _, f := range o.Findings {
				if j := (scoring.Judgment{Case: id, Role: role, Scope: pick(d, drawnScopes...), Finding: f.Key()}); d.oneIn(4) && !judged[j] {
					judged[j] = true
					j.Call = pick(d, calls...)
					e.Judgments = append(e.Judgments, j)
				}
			}
		}
	}
	for _, p := range cases.Pairs {
		p.Vulnerable, p.Fixed = d.rolls(max(m.Rolls, 1)), d.rolls(max(m.Rolls, 1))
		judge(p.ID, "vulnerable", p.Vulnerable, "confirm", "overturn", "credit")
		judge(p.ID, "fixed", p.Fixed, "confirm", "overturn", "credit", "real", "duplicate", "noise")
		if e.Pairs = append(e.Pairs, p); d.oneIn(3) {
			e.Demonstrated = append(e.Demonstrated, p.ID)
		}
	}
	for _, p := range cases.Pushes {
		p.Rolls = d.rolls(max(m.Rolls, 1))
		judge(p.ID, "ordinary", p.Rolls, "real", "duplicate", "noise")
		e.Pushes = append([]scoring.Push{p}, e.Pushes...)
	}
	return scoring.Contributor{Method: m, Evidence: e}
}

func (d *dice) contributors(n int) (list []scoring.Contributor) {
	shared := scoring.Method{
		Attribution: pick[scoring.Attribution](d, "", "changed-function", "changed-line", "new-since-base"),
		Rolls:       d.below(4), ShipsAsRolls: d.oneIn(4),
	}
	cases := d.cases()
	for range n {
		list = append(list, d.contributor(shared, cases))
	}
	return list
}

func (d *dice) bar(scope scoring.Scope) scoring.Bar {
	return scoring.Bar{Scope: scope, MinPairs: d.below(4), MinPushes: d.below(4), Gates: upTo(d, 3, func() scoring.Gate {
		return scoring.Gate{
			Measure:   pick[scoring.Measure](d, "recall", "false_alarms", "precision", "pair_correctness"),
			Threshold: scoring.Ratio{Num: int64(d.below(11)), Den: 10}, PointEstimate: !d.oneIn(3),
		}
	})}
}

// limits are floats, which are not stored, and whose last digit may depend on the processor.
var limits = regexp.MustCompile(`,"low":[^}]*`)

type transcript struct {
	*testing.T
	sum hash.Hash
}

func (t transcript) add(values ...any) {
	data, err := json.Marshal(values)
	if err != nil {
		t.Fatal(err)
	}
	t.sum.Write(limits.ReplaceAll(data, nil))
}

func (t transcript) is(want string) {
	if got := fmt.Sprintf("%x", t.sum.Sum(nil)[:12]); got != want {
		t.Errorf("rules 1 has changed, so stored records will not verify: the hash is %s, want %s", got, want)
	}
}

func TestRules1ScoresNeverChange(t *testing.T) {
	d, scores, verdicts := dice(1), transcript{t, sha256.New()}, transcript{t, sha256.New()}
	for i := range 200 {
		c := d.contributors(1)[0]
		scored := card(t, c.Method, c.Evidence)
		scores.add(scored)
		for _, score := range scored.Scopes {
			if i%2 == 0 {
				verdicts.add(d.bar(pick(&d, score.Scope, score.Scope, score.Scope, drawnScopes[0])).Judge(score))
			}
		}
	}
	scores.is("2297607fd49fa8bb84fa9a0f")
	verdicts.is("589e83fa9ae3cf8c4a4fc58c")
}

func TestRules1CombinationsNeverChange(t *testing.T) {
	d, scores := dice(2), transcript{t, sha256.New()}
	for range 80 {
		combined, err := scoring.Combine(pick[scoring.Combination](&d, "any-of", "all-of"), d.contributors(2+d.below(2))...)
		if err != nil {
			t.Fatal(err)
		}
		scores.add(combined)
	}
	scores.is("e914fb696c9c278e52e5415a")
}

func TestRules1BarsNeverChange(t *testing.T) {
	answers := transcript{t, sha256.New()}
	ask := func(b scoring.Bar, pairs, pushes int) {
		b.Scope = drawnScopes[0]
		answers.add(fmt.Sprint(b.Validate()), b.Feasibility(pairs, pushes))
	}
	thresholds := []scoring.Ratio{{}, {Den: 1}, {Num: 1, Den: 20}, {Num: 1, Den: 3}, {Num: 9, Den: 10}, {Num: 1, Den: 1}, {Num: 3, Den: 2}, {Num: -1, Den: 2}}
	for _, measure := range []scoring.Measure{"recall", "false_alarms", "precision", "pair_correctness", "speed"} {
		for _, threshold := range thresholds {
			for _, size := range [][2]int{{0, 0}, {2, 3}, {3, 2}, {34, 72}, {35, 73}} {
				ask(scoring.Bar{Gates: []scoring.Gate{{Measure: measure, Threshold: threshold}}}, size[0], size[1])
				ask(scoring.Bar{Gates: []scoring.Gate{{Measure: measure, Threshold: threshold, PointEstimate: true}}}, size[0], size[1])
			}
		}
		for _, width := range thresholds {
			for _, least := range [][2]int{{0, 0}, {41, 800}, {40, 801}, {-1, 0}, {0, -1}} {
				gates := []scoring.Gate{{Measure: measure, Threshold: scoring.Ratio{Num: 1, Den: 2}}}
				ask(scoring.Bar{Gates: gates, MaxWidth: width, MinPairs: least[0], MinPushes: least[1]}, 40, 800)
			}
		}
	}
	ask(scoring.Bar{}, 40, 800)
	answers.is("f85ee2eaf956928799506cdb")
}
