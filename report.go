package assay

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"sync"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/internal/replay/preset"
	"github.com/assaybench/assay/internal/report"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// String returns the summary that the command prints at the end of a run: the
// grade, which arm leads, the rates and conclusions, what failed or was left out, and the
// digests. It names cases and reasons; [Engine.Report] has a form to publish.
func (r *Result) String() string { return report.Full(r.reportInput()).String() }

// MarshalJSON returns the document that the command prints under --json, with
// the primary arm at its top level. Lists are never null. The outcome of each
// case is left to [Engine.Report].
func (r *Result) MarshalJSON() ([]byte, error) { return report.Full(r.reportInput()).MarshalJSON() }

func (r *Result) reportInput() report.Input {
	return report.Input{
		Digest: r.Digest, Record: r.Record, Registration: r.Registration,
		Population: r.Population, Receipt: r.Receipt, Standing: r.Standing, Sourcing: r.sourcing, Reused: r.Reused,
		Identities: r.identities, Check: r.check, Unjudged: r.unjudged, Standings: r.standings, CompleteRules: completeRules(), SoleFamilies: r.soleFamilies(),
	}
}

func (r *Result) soleFamilies() map[string]scoring.Family {
	families := map[string]scoring.Family{}
	for name, identity := range r.identities {
		if family, ok := replay.SoleFamily(identity, maps.Keys(r.Registration.Method.Vocabulary.Families)); ok {
			families[name] = family
		}
	}
	return families
}

// completeRules are the tables of the presets that list every rule of their tool. Semgrep's lists only corrections.
var completeRules = sync.OnceValue(func() map[string]report.RuleTable {
	tables := map[string]report.RuleTable{}
	for _, name := range []string{"bandit", "eslint", "gosec", "ruff"} {
		p, _ := preset.Lookup(name)
		tables[name] = p.Rules
	}
	return tables
})

// A Format is a form that a report can take.
type Format string

// The formats.
const (
	FormatText     Format = "text"
	FormatJSON     Format = "json"
	FormatMarkdown Format = "markdown"
	FormatCSV      Format = "csv"
	FormatJUnit    Format = "junit"
	// FormatHTML is one file that loads nothing and runs no script.
	FormatHTML Format = "html"
)

// ReportOptions say what a report holds. By default it is text, shareable for
// an admission and full for any other result. Text lists no case, and leaves out
// the detail of each scope, unless Full or Shareable is set.
type ReportOptions struct {
	Format Format
	// Shareable keeps to counts, digests and Assay's own words: no case,
	// repository, finding, reason or name that a user chose.
	Shareable bool
	// Full names all of those, even for an admission.
	Full bool
	// Publish lists the arms and families whose names a shareable report may
	// show. The name of an arm brings its version and its model with it.
	Publish []string
}

// Report writes the report of a result. It writes nothing if it fails to build it.
// Full HTML quotes the cases' code from those repositories that are at hand, and clones none.
func (e *Engine) Report(ctx context.Context, w io.Writer, result digest.Digest, options ReportOptions) error {
	if options.Shareable && options.Full {
		return errors.New("a report is shareable or full, not both")
	}
	r, err := e.Result(ctx, result)
	if err != nil {
		return err
	}
	format := cmp.Or(options.Format, FormatText)
	if err := r.prepareReport(ctx, e.store, format == FormatHTML); err != nil {
		return err
	}
	in := r.reportInput()
	published, err := report.Publish(in, options.Publish)
	if err != nil {
		return err
	}
	var drawn report.Report
	if options.Shareable || r.Record.Grade == manifest.Admission && !options.Full {
		drawn = report.Shareable(report.Summarize(in), published)
	} else if len(options.Publish) > 0 {
		return errors.New("names to publish are for a shareable report, and this one would be full; ask for a shareable one")
	} else if drawn, err = e.fullReport(ctx, r, format); err != nil {
		return err
	}
	if format == FormatText && !options.Full && !options.Shareable {
		drawn = drawn.Brief()
	}
	return drawn.Write(w, string(format))
}

// fullReport adds what a result does not hold: its judges' notes and, for HTML, the code of its cases.
func (e *Engine) fullReport(ctx context.Context, r *Result, format Format) (report.Report, error) {
	in := r.reportInput()
	if !r.Record.Findings.IsZero() {
		stored, err := e.store.Read(ctx, r.Record.Findings.Digest)
		if err != nil {
			return report.Report{}, err
		}
		in.FindingsWithheld = stored.Withheld
	}
	findings, err := e.Findings(ctx, r)
	if err != nil {
		return report.Report{}, err
	}
	for _, f := range findings {
		if f.Note != "" {
			in.Remarks = append(in.Remarks, report.Remark{Arm: f.Arm, Judgment: f.Judgment(f.Call), Judge: f.Judge, Note: f.Note})
		}
	}
	if format != FormatHTML {
		return report.Full(in), nil
	}
	return report.Full(in).WithCode(ctx, report.Sources{
		Locate: func(ctx context.Context, id manifest.RepositoryID) (string, error) {
			mirrors := e.mirrorsFor(r.Registration, r.Population, id)
			// Read as a directory of mirrors, the cache gives what it has, and nothing is cloned.
			mirrors.Dir = cmp.Or(mirrors.Dir, mirrors.Cache)
			return mirrors.Locate(ctx, r.Population.Repository(id))
		},
		Case: func(ctx context.Context, ref store.Ref[manifest.Case]) (manifest.Case, error) {
			return store.Get(ctx, e.store, ref)
		},
	})
}

// A Side is one arm of one result, to be compared with another.
type Side struct {
	Result digest.Digest
	// Arm is empty for the primary arm.
	Arm string
}

// A Comparison sets two arms side by side on the same cases. It is not a trend.
// It names cases, so it is not for publishing.
type Comparison struct {
	// Scopes has the cases gained and lost in each scope that both arms claim.
	Scopes []scoring.ScopeComparison
	// Current is false if either result is withdrawn, retired or superseded.
	Current bool

	drawn report.Comparison
}

// String returns the comparison as the command prints it.
func (c *Comparison) String() string { return c.drawn.String() }

// MarshalJSON returns the document that the command prints under --json.
func (c *Comparison) MarshalJSON() ([]byte, error) { return c.drawn.MarshalJSON() }

// Compare sets two arms side by side: those of two results, or two of one. The
// error wraps [scoring.ErrNotComparable], and names what changed, if the
// population, rules, presentation, vocabulary, matching, scopes, thresholds or outcome mapping differ.
func (e *Engine) Compare(ctx context.Context, before, after Side) (*Comparison, error) {
	was, err := e.Result(ctx, before.Result)
	if err != nil {
		return nil, err
	}
	is, err := e.Result(ctx, after.Result)
	if err != nil {
		return nil, err
	}
	drawn, err := report.Compare(report.Side{Input: was.reportInput(), Arm: before.Arm}, report.Side{Input: is.reportInput(), Arm: after.Arm})
	if err != nil {
		return nil, err
	}
	return &Comparison{drawn.Scopes, drawn.Current(), drawn}, nil
}
