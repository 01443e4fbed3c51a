package report

import (
	"fmt"
	"strings"

	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/manifest"
)

// cautions say where an arm's rates do not mean what they seem to.
func (r Report) cautions() []notice {
	var out []notice
	for i, arm := range r.summary.Arms {
		switch c := arm.Coverage; {
		case arm.Combines != noTerm:
		case c.Vague > 0:
			out = append(out, notice{"Vague", fmt.Sprintf(
				"%s reported %s tagged for more than %d unrelated families. Such a finding names no defect, and counts toward no rate. Give each rule its own family under [rules] in an arm file.",
				r.armName(i), plain.Count(c.Vague, "finding"), r.summary.Method.MaxFamilies), caution})
		case c.Findings > 0 && c.Unmapped == c.Findings:
			// Its rates are all zero, and read as if it had found nothing.
			out = append(out, notice{"No family", fmt.Sprintf(
				"%s reported %s and none has a family, so none counts toward any rate. If its rules carry no CWE, use a preset, or give their families under [rules] in an arm file. In the lines format, a rule must be a whole word of the text.",
				r.armName(i), plain.Count(c.Findings, "finding")), caution})
		}
		if arm.Unscored > 0 {
			out = append(out, notice{"Unscored", r.unscoredText(i), caution})
		}
		if arm.trails() {
			out = append(out, notice{"Controls", r.contestText(i), caution})
		}
	}
	if r.summary.RankedUnjudged {
		out = append(out, notice{"Judged", "The standings count no judgment, so that they are the same in any store. Each scope's four rates and its cases count them.", caution})
	}
	if r.private != nil && r.private.FindingsWithheld {
		out = append(out, findingsWithheld)
	}
	return out
}

func (r Report) unscoredText(i int) string {
	const mostFamilies = 4
	sentence := fmt.Sprintf("%s flags %s in families that are not scored here, which no rate counts", r.armName(i), plain.Count(r.summary.Arms[i].Unscored, "ordinary commit"))
	if r.private == nil {
		return sentence + "."
	}
	var scopes []string
	for _, scope := range r.private.Unjudged[r.private.Record.Arms[i].Name].UnscoredScopes() {
		scopes = append(scopes, clip(scope.String()))
	}
	return sentence + ": " + some(scopes, mostFamilies) + "."
}

var findingsWithheld = notice{"Withheld", "This proof leaves out the findings, so each case has its outcome alone. A private bundle or the store has them.", caution}

// warnings are the cautions, and what of an admission nobody signed or witnessed.
func (r Report) warnings() (blocks []block) {
	for _, n := range r.cautions() {
		blocks = append(blocks, n)
	}
	if r.private != nil {
		for _, caveat := range r.private.Standing.Caveats {
			label, rest, _ := strings.Cut(caveat, ": ")
			blocks = append(blocks, notice{clip(label), rest, caution})
		}
		return blocks
	}
	if r.summary.Standing.Unsigned {
		blocks = append(blocks, notice{"Unsigned", "Nobody signed some steps of this admission. assay verify says which.", caution})
	}
	if r.summary.Standing.Unwitnessed {
		blocks = append(blocks, notice{"Unwitnessed", "No witness cosigned some steps of this admission. assay verify says which.", caution})
	}
	return blocks
}

const upperBound = "For a tool that reads the diff, false alarms are an upper bound, since it is shown the old code of each function that a push touched."

func (r Report) isFresh() bool { return r.summary.Method.Presentation == termOf(manifest.Fresh) }

func (r Report) presentationText() string {
	if r.isFresh() {
		return "fresh: each change is shown as its functions being newly written. " + upperBound
	}
	return "undone: a vulnerable case is shown as its fix being taken out, so the shape of a diff can give it away."
}

// methodText is the method in a line or two.
func (r Report) methodText() string {
	m := r.summary.Method
	method := fmt.Sprintf("%s presentation, %s attribution.", m.Presentation, m.Attribution)
	if r.isFresh() {
		method += " " + upperBound
	}
	return method
}

// notes are the cautions and caveats, for the formats that programs read.
func (r Report) notes() []string {
	notes := []string{}
	for _, n := range r.cautions() {
		notes = append(notes, n.Text)
	}
	if r.isFresh() {
		notes = append(notes, upperBound)
	}
	return notes
}
