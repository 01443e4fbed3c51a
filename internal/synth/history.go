package synth

import (
	"context"
	"fmt"
	"strings"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

const (
	alarmEvery = 50
	// helpersPerModule keeps files short however long the history grows.
	helpersPerModule = 12
)

var (
	helperVerbs   = []string{"shorten", "paginate", "price", "label"}
	helperModules = []string{"formatting", "listing", "display", "summaries", "layout"}
)

// A helper is a harmless function that ordinary commits add and adjust.
type helper struct {
	template string
	snippet  snippet
}

// A history is a project's commits, and the state of the files they keep editing.
type history struct {
	project
	commits   []commit
	helpers   []helper
	changelog string
}

func (p project) generate(ctx context.Context, gitDir string) ([]manifest.Advisory, error) {
	h := &history{project: p}
	h.start()
	fixes := make([]int, len(p.defects))
	made := 0
	for i, d := range p.defects {
		for ; made < p.ordinary*(i+1)/(len(p.defects)+1); made++ {
			h.ordinaryCommit(made)
		}
		fixes[i] = len(h.commits)
		h.fix(d)
	}
	for ; made < p.ordinary; made++ {
		h.ordinaryCommit(made)
	}
	ids, err := importCommits(ctx, gitDir, h.commits)
	if err != nil {
		return nil, fmt.Errorf("generating %s: %w", p.id, err)
	}
	advisories := make([]manifest.Advisory, len(p.defects))
	for i, d := range p.defects {
		advisories[i] = p.advisory(d, ids[fixes[i]])
	}
	return advisories, nil
}

func (h *history) commit(message string, files ...file) {
	h.commits = append(h.commits, commit{message, files})
}

// start makes the root commit, which holds every defect. Only its message names
// the repository: that makes the root unique, and keeps the name out of the trees.
func (h *history) start() {
	files := []file{{"README.md", render("readme", snippet{})}, h.changelogFile()}
	if h.licensed {
		files = append(files, file{"LICENSE", render("licence", snippet{})})
	}
	files = append(files, file{h.language.project, h.language.render("project", snippet{})})
	for _, d := range h.defects {
		files = append(files, h.defectFile(d, false))
	}
	h.commit("Start "+string(h.id), files...)
}

func (h *history) fix(d defect) {
	s := h.defectSnippet(d)
	h.changelog += "- " + h.summary(d) + " is fixed (" + d.advisory + ").\n"
	h.commit("Fix "+d.advisory+"\n\n"+h.summary(d)+".",
		h.defectFile(d, true),
		file{h.language.testPath(d.noun), h.language.render(string(d.family)+"/test", s)},
		h.changelogFile())
}

func (p project) defectSnippet(d defect) snippet {
	return snippet{Function: p.language.functionName(weaknesses[d.family].verb, d.noun), Noun: d.noun, Blatant: d.blatant}
}

func (p project) defectFile(d defect, fixed bool) file {
	s := p.defectSnippet(d)
	s.Fixed = fixed
	return file{p.language.sourcePath(d.noun), p.language.render(string(d.family), s)}
}

func (h *history) changelogFile() file { return file{"CHANGELOG.md", "# Changes\n\n" + h.changelog} }

// ordinaryCommit makes the project's nth ordinary commit. Each brings a number
// that no other has, so no two patches are alike.
func (h *history) ordinaryCommit(n int) {
	number := h.seed + n + 10
	switch position := h.earlier + n + 1; {
	case position%alarmEvery == 0:
		h.addChore(families[(position/alarmEvery-1)%len(families)], number)
	case n%3 == 2 && len(h.helpers) > 0:
		chosen := number * 7 % len(h.helpers)
		h.helpers[chosen].snippet.Number = number
		h.commit("Adjust the default of "+h.helpers[chosen].snippet.Function, h.helperFile(chosen))
	default:
		count := len(h.helpers)
		verb, noun := helperVerbs[count%len(helperVerbs)], nth(nouns, count/len(helperVerbs))
		s := snippet{Function: h.language.functionName(verb, noun), Noun: noun, Number: number}
		h.helpers = append(h.helpers, helper{verb, s})
		h.commit("Add "+s.Function, h.helperFile(count))
	}
}

// addChore adds code that looks like a blatant defect and is built from constants alone.
func (h *history) addChore(family scoring.Family, number int) {
	noun := fmt.Sprintf("chore%d", number)
	s := snippet{Function: h.language.functionName("run", noun), Noun: noun, Number: number}
	h.commit("Add a nightly chore", file{h.language.sourcePath(noun), h.language.render(string(family)+"/chore", s)})
}

// helperFile renders the module that holds the nth helper.
func (h *history) helperFile(n int) file {
	module := n / helpersPerModule
	first := module * helpersPerModule
	var text strings.Builder
	text.WriteString(h.language.render("helpers", snippet{Noun: nth(helperModules, module)}))
	for _, f := range h.helpers[first:min(first+helpersPerModule, len(h.helpers))] {
		text.WriteString(h.language.render(f.template, f.snippet))
	}
	if h.language.classes {
		text.WriteString("}\n")
	}
	return file{h.language.sourcePath(nth(helperModules, module)), text.String()}
}
