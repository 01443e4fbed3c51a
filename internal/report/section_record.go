package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// page follows the one template of all reports (REC-8), after a verdict.
func (r Report) page() page {
	p := page{Title: "Assay report", Subtitle: r.casesText(), Lead: r.notices()}
	var named []string
	for i := range r.summary.Arms {
		if name := r.names.arms[i].name; name != "" {
			named = append(named, clip(name))
		}
	}
	if r.names.arms[0].name != "" {
		p.Title += ": " + some(named, 5)
	}
	p.Sections = []section{
		{"verdict", "Verdict", r.verdict()},
		{"record", "Run record", r.runRecord()},
		{"counts", "Counts", r.counts()},
		{"measures", "Measures", r.measures()},
		{"artifacts", "Artifacts", r.artifacts()},
		{"limitations", "Limitations", []block{bullets(r.limitations())}},
	}
	if r.brief {
		for i, s := range p.Sections {
			p.Sections[i].Blocks = slices.DeleteFunc(s.Blocks, func(b block) bool { return b.Kind() == "fold" })
		}
	} else if r.private != nil {
		p.Sections = append(p.Sections, section{"cases", "Cases", r.cases()})
	}
	return p
}

func (r Report) runRecord() []block {
	var blocks []block
	for i := range r.summary.Arms {
		blocks = append(blocks, heading("Detector: "+r.armName(i)), r.armRecord(i))
	}
	blocks = append(blocks, heading("Method"), r.methodRecord(), heading("Where and when"), r.placeRecord())
	if len(r.summary.Scopes) > 0 {
		blocks = append(blocks, fold{"Scopes, vocabulary and thresholds", []block{r.registeredScopes()}})
	}
	return blocks
}

func (r Report) armRecord(i int) facts {
	arm, name := r.summary.Arms[i], r.names.arms[i]
	var f facts
	if arm.Combines != noTerm {
		f.add("Combines", r.combination(arm))
		return f
	}
	unknown := notMeasured
	if name.name == "" {
		unknown = withheld
	}
	f.add("Version", cmp.Or(clip(name.version), unknown))
	if arm.UsesModel {
		f.add("Model", cmp.Or(clip(name.model), unknown))
	}
	if arm.TrainingCutoff != 0 {
		f.add("Training cut-off", timeText(time.DateOnly, arm.TrainingCutoff))
	}
	if arm.ShipsAsRolls {
		f.add("Ships as", plain.Count(arm.Rolls, "roll")+", which the four rates treat as one")
	}
	f.digest("Identity", arm.Identity)
	f.digest("Program", arm.Program)
	f.digest("Configuration, facts", arm.Configuration)
	return f
}

func (r Report) methodRecord() facts {
	m := r.summary.Method
	var f facts
	f.add("Presentation", r.presentationText())
	f.add("Matching", r.matchingRule())
	f.add("Denominators", "Recall and pair correctness count the scope's pairs. False alarms count each ordinary push of the ecosystem once.")
	f.add("Vocabulary", fmt.Sprintf("%s and %s, beside each detector's own rule table", plain.Count(m.Families, "family"), plain.Count(m.Rules, "shared rule")))
	replay := []string{plain.Count(m.Rolls, "roll") + " per case"}
	for _, setting := range []struct {
		value  int
		format string
	}{{m.Attempts, "at most %d attempts"}, {m.TimeoutSeconds, "%d s for each"}, {m.CanaryEvery, "any canary every %d cases"}, {m.BudgetSeconds, "a budget of %d s"}} {
		if setting.value > 0 {
			replay = append(replay, fmt.Sprintf(setting.format, setting.value))
		}
	}
	if m.BudgetCost > 0 {
		replay = append(replay, "a cost budget of "+costText(m.BudgetCost))
	}
	f.add("Replay", strings.Join(replay, ", "))
	f.add("Verification", fmt.Sprintf("%s and %s", plain.Count(m.Judgments, "judgment"), plain.Count(m.Proofs, "differential proof")))
	// The seed of an admission also salts its digests, so no report has it.
	if r.private != nil && r.private.Sourcing != nil && r.summary.Grade != termOf(manifest.Admission) {
		f.add("Seed of the draw", clip(r.private.Sourcing.Policy.Seed))
	}
	return f
}

func (r Report) placeRecord() facts {
	const layout = "2006-01-02 15:04:05 UTC"
	f := r.suiteFacts()
	r.addPopulation(&f, "Target population")
	run := r.summary.Run
	if run == nil {
		f.add("Environment and times", notMeasured+": the result has no receipt")
		return f
	}
	assay, environment := r.software()
	f.add("Environment", fmt.Sprintf("Assay %s, %s", assay, environment))
	if r.private != nil && r.private.Receipt.Commit != "" {
		f.add("Assay's commit", clip(r.private.Receipt.Commit))
	}
	f.add("Time", timeText(layout, run.Started)+" to "+timeText(layout, run.Finished))
	return f
}

// software returns the version of Assay and what it ran on. It needs a receipt.
func (r Report) software() (assay, environment string) {
	if r.private != nil {
		return clip(r.private.Receipt.Assay), clip(r.private.Receipt.Environment)
	}
	run := r.summary.Run
	return run.Assay.text("v"), fmt.Sprintf("%s %s/%s", run.Go.text("go"), run.System, run.Processor)
}

func (v Release) text(prefix string) string {
	if v == (Release{}) {
		return "(unreleased)"
	}
	return fmt.Sprintf("%s%d.%d.%d", prefix, v.Major, v.Minor, v.Patch)
}

func (r Report) registeredScopes() table {
	t := table{Title: "Registered scopes", Columns: []column{{Title: "Scope"}, {Title: "CWEs"}, {Title: "Thresholds"}}}
	for i, scope := range r.summary.Scopes {
		var rules []string
		for _, gate := range scope.Gates {
			rules = append(rules, gate.Measure.String()+" "+gateText(gate))
		}
		if scope.MinPairs+scope.MinPushes > 0 {
			rules = append(rules, fmt.Sprintf("at least %s and %s", plain.Count(scope.MinPairs, "pair"), plain.Count(scope.MinPushes, "push")))
		}
		if scope.MaxWidth != (scoring.Ratio{}) {
			rules = append(rules, "intervals no wider than "+ratioText(scope.MaxWidth))
		}
		if len(rules) == 0 {
			rules = []string{"none"}
		}
		cwes := joinEach(scope.CWEs, ", ", func(c scoring.CWE) string { return strconv.Itoa(int(c)) })
		t.add(text(r.scope(i).String()), text(cmp.Or(cwes, absent)), text(strings.Join(rules, "; ")))
	}
	return t
}

func (r Report) artifacts() []block {
	s := r.summary
	var f facts
	f.digest("Result", s.Result)
	f.digest("Registration (baseline)", s.Registration)
	r.addPopulation(&f, "Population")
	f.digest("Freeze", s.Freeze)
	f.digest("Blind manifest", s.Manifest)
	f.digest("Detector's source", s.Source)
	f.digest("Release", s.Standing.Release)
	if !s.Standing.Release.IsZero() {
		f.add("Release reviewed", yesOrNo(s.Standing.ReleaseReviewed))
	}
	if s.Run != nil && !s.Run.Ledger.IsZero() {
		head := store.Head{Journal: "ledger", Length: s.Run.LedgerLength, Digest: digest.Digest(s.Run.Ledger.String())}
		f = append(f, fact{"Ledger, for --head", cell{Text: head.String(), Style: code}})
	}
	return []block{
		paragraph("With the store or a bundle of it, this command checks every object behind the result and computes it again:"),
		r.verifyCommand(), f,
		paragraph("The registration names the baseline. A change of population, presentation, vocabulary, matching, scopes, detector or thresholds starts a new one, and no trend is drawn across baselines."),
	}
}

func yesOrNo(b bool) string {
	if b {
		return "yes"
	}
	return "no"
}

func (r Report) limitations() []string {
	var items []string
	if r.summary.Grade == termOf(manifest.Draft) {
		items = append(items, "Nobody has reviewed the labels. Every function a fix changed is taken as a site, and the family is the advisory's word.")
	}
	if slices.ContainsFunc(r.summary.Arms, func(a Arm) bool { return a.UsesModel && a.TrainingCutoff == 0 }) {
		items = append(items, "A model ran with no registered training cut-off, so recall on fixes it cannot have seen is "+notMeasured+".")
	}
	items = append(append(items, "The presentation is "+r.presentationText()), limitsOfMethod...)
	if r.private == nil {
		items = append(items, "This is the shareable report. It withholds cases, repositories, findings, reasons and any name its publisher did not choose to show.")
	}
	return items
}
