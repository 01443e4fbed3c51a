package web_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"filippo.io/age"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/demo"
	"github.com/assaybench/assay/internal/desk"
	"github.com/assaybench/assay/internal/desk/browse"
	"github.com/assaybench/assay/internal/desk/web"
	"github.com/assaybench/assay/internal/synth"
	"github.com/assaybench/assay/internal/testing/gittest"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/population/syntax"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

const name = "first"

var (
	producer = demo.NewActor("producer@synthetic.invalid")
	second   = demo.NewActor("second@synthetic.invalid")
	reviewer = demo.NewActor("reviewer@synthetic.invalid")

	sql   = scoring.Scope{Family: synth.SQLInjection, Ecosystem: scoring.Python}
	shell = scoring.Scope{Family: synth.CommandInjection, Ecosystem: scoring.JavaScript}
)

// must and check are for set-up, where an error means that nothing can be tested.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// A rig is a store with a development population, and the repositories behind it.
type rig struct {
	*assay.Engine
	t       *testing.T
	ctx     context.Context
	dir     string
	store   *store.Store
	mirrors population.Mirrors
	// policy and seat may be changed before they are used.
	policy assay.Policy
	seat   web.Seat
}

func newRig(t *testing.T, scopes ...synth.ScopePlan) *rig {
	r := &rig{t: t, ctx: t.Context(), dir: t.TempDir()}
	r.store, r.mirrors = must(store.Open(r.ctx, store.Memory(), store.Options{})), population.Mirrors{Dir: filepath.Join(r.dir, "mirrors")}
	r.policy = assay.Policy{Name: name, Grade: manifest.Development, Roster: demo.Roster(producer, reviewer, second)}
	r.seat = web.Seat{
		Key: reviewer, Identities: []age.Identity{must(age.GenerateX25519Identity())},
		Unsigned: filepath.Join(r.dir, "unsigned"), Mirrors: r.mirrors, Parser: syntax.New(),
	}
	r.Engine = must(assay.Open(r.ctx, assay.Config{Store: r.store, Parser: r.seat.Parser, Mirrors: r.mirrors, Identities: r.seat.Identities}))
	must(synth.Generate(r.ctx, r.dir, synth.Plan{Scopes: scopes}))
	return r
}

// addFix makes a repository with one fix, and its advisory.
func (r *rig) addFix(id, summary, details string, cwe int, before, after gittest.Files) {
	repo := gittest.NewAt(r.t, filepath.Join(r.mirrors.Dir, "demo", "own.git"))
	repo.Commit("Start", before)
	r.advise(id, summary, details, cwe, string(repo.Commit("Fix", after)))
}

func (r *rig) advise(id, summary, details string, cwe int, commit string) {
	quote := func(text string) []byte { return must(json.Marshal(text)) }
	advisory := fmt.Sprintf(`{"id": %s, "summary": %s, "details": %s, "database_specific": {"cwe_ids": ["CWE-%d"]},
		"affected": [{"ranges": [{"type": "GIT", "repo": "https://synthetic.invalid/demo/own", "events": [{"fixed": %q}]}]}]}`,
		quote(id), quote(summary), quote(details), cwe, commit)
	check(os.MkdirAll(filepath.Join(r.dir, "advisories", "demo"), 0o755))
	check(os.WriteFile(filepath.Join(r.dir, "advisories", "demo", "own.json"), []byte(advisory), 0o600))
}

func (r *rig) holdOut() {
	r.policy.Grade, r.policy.Draw.Seed = manifest.Admission, "a synthetic seed that is long enough"
	r.policy.Keyholders = []string{r.seat.Identities[0].(*age.X25519Identity).Recipient().String()}
}

func (r *rig) source() *assay.Desk {
	must(r.Source(r.ctx, r.policy, producer, filepath.Join(r.dir, "advisories", "demo")))
	check(r.Disclose(r.ctx, name, reviewer, "none"))
	return must(r.Desk(r.ctx, name))
}

func (r *rig) dossiers() []assay.Dossier { return must(must(r.Desk(r.ctx, name)).Dossiers(r.ctx)) }

func (r *rig) addAdvice(d assay.Dossier, model, text string) {
	advice := manifest.Advice{Candidate: store.Ref[manifest.Candidate]{Digest: d.Digest}, Model: model, Text: text}
	check(must(r.Desk(r.ctx, name)).Advise(r.ctx, advice))
}

func (r *rig) brief() desk.Brief { return must(desk.BriefOf(r.ctx, r.store, name, r.seat.Identities)) }

func (r *rig) fixes(bars ...scoring.Bar) web.Queue {
	brief := r.brief()
	brief.Goal.Bars = bars
	return must(web.Fixes(r.ctx, must(r.Desk(r.ctx, name)), brief, r.seat))
}

func (r *rig) pushes() web.Queue {
	return must(web.Pushes(r.ctx, r.Engine, must(r.Desk(r.ctx, name)), r.brief(), r.seat))
}

func (r *rig) freeze() {
	r.source()
	check(demo.ReviewAll(r.ctx, r.Engine, name, reviewer))
	must(r.Freeze(r.ctx, name))
}

func (r *rig) library() browse.Library {
	return browse.Library{Mirrors: r.mirrors, Parser: r.seat.Parser}
}

// measure runs a detector on the frozen population.
func (r *rig) measure(detector assay.Detector) desk.Docket {
	result := must(r.Measure(r.ctx, assay.Plan{Population: name, Arms: []assay.Arm{must(assay.NewArm("example", "1", detector, assay.ArmOptions{}))}}))
	return desk.Docket{Engine: r.Engine, Store: r.store, Library: r.library(), Result: result}
}

func (r *rig) findings(docket desk.Docket) web.Queue {
	return must(web.Findings(r.ctx, docket, r.seat))
}

// A sitting is a desk that is being served.
type sitting struct {
	link string
	// wait returns once the desk has closed, and stop closes it as Ctrl-C would.
	wait, stop func() web.Tally
}

func (r *rig) serve(queue web.Queue) sitting {
	server := must(web.Listen(queue, 0))
	ctx, cancel := context.WithCancel(r.ctx)
	closed := make(chan struct{})
	var tally web.Tally
	go func() {
		defer close(closed)
		tally = must(server.Serve(ctx))
	}()
	wait := func() web.Tally { <-closed; return tally }
	stop := func() web.Tally { cancel(); return wait() }
	r.t.Cleanup(func() { stop() })
	return sitting{server.URL(), wait, stop}
}

func recallBar(scope scoring.Scope, threshold string) scoring.Bar {
	return scoring.Bar{Scope: scope, Gates: []scoring.Gate{{Measure: scoring.Recall, Threshold: must(scoring.ParseRatio(threshold))}}}
}

const reportsBefore = `import os
import subprocess

from flask import Flask, request, send_file

app = Flask(__name__)
REPORTS = "/srv/reports"


def report_path(name: str) -> str:
    """Return where a customer's report is kept."""
    return os.path.join(REPORTS, name)


@app.get("/reports/download")
def download():
    name = request.args["name"]
    app.logger.info("download of %s", name)
    return send_file(report_path(name), max_age=0)
`

const reportsAfter = `import os
import subprocess

from flask import Flask, request, send_file

app = Flask(__name__)
REPORTS = "/srv/reports"


def report_path(name: str) -> str:
    """Return where a customer's report is kept."""
    path = os.path.realpath(os.path.join(REPORTS, name))
    if os.path.commonpath([path, REPORTS]) != REPORTS:
        raise PermissionError(name)
    return path


@app.get("/reports/download")
def download():
    name = request.args["name"]
    app.logger.info("download of %r", name)
    return send_file(report_path(name), max_age=0)
`

// addTwoSiteFix adds a fix that sorts before the generated ones. Only its first site holds the defect.
func (r *rig) addTwoSiteFix() {
	r.addFix("SYNTHETIC-0001", "Path traversal in report downloads", "A name with ../ in it reads any file of the server. This advisory is synthetic.", 22,
		gittest.Files{"app/reports.py": reportsBefore}, gittest.Files{"app/reports.py": reportsAfter})
}
