package replay_test

import (
	"context"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/internal/testing/gittest"
	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

const (
	preamble  = "import os\n\n"
	guardless = "def f(p):\n    return open(p)\n"
)

// unguarding is a push that deletes a guard, a helper's file and an import, with the cut of its fresh base.
func unguarding(t *testing.T) *fixture {
	f := newFixture(t,
		gittest.Files{"app.py": preamble + "def f(p):\n    guard(p)\n    return open(p)\n", "guard.py": "def guard(p): pass\n", "lib.py": "import guard\nx = 1\n"},
		gittest.Files{"app.py": preamble + guardless, "guard.py": gittest.Removed, "lib.py": "x = 1\n"})
	c := must(store.Get(t.Context(), f.Store, f.Cases[0]))
	c.Cuts = []manifest.Cut{{Path: "app.py", Lines: []scoring.Lines{{Start: 3, End: 4}}}}
	f.Cases[0], f.Presentation = must(store.Put(t.Context(), f.Store, c)), manifest.Fresh
	return f
}

const freshDiff = "diff a/app.py b/app.py\n--- a/app.py\n+++ b/app.py\n@@ -1,2 +1,4 @@\n import os\n \n+def f(p):\n+    return open(p)\n"

func TestAFreshChangeOnlyAddsCodeHoweverAnArmLooksAtIt(t *testing.T) {
	f := unguarding(t)
	f.useFunc(func(_ context.Context, view *replay.View) (replay.Report, error) {
		got := []string{fmt.Sprint(view.Changed), fmt.Sprint(must(fs.Glob(view.Base, "*"))), string(must(fs.ReadFile(view.Base, "app.py"))), must(view.Diff())}
		if diff := cmp.Diff([]string{"[app.py]", "[app.py lib.py]", preamble, freshDiff}, got); diff != "" {
			t.Error(diff)
		}
		return replay.Report{Findings: []scoring.Finding{{Path: "lib.py", Line: 1}}}, nil
	})
	if o := f.run()[0]; o.State != manifest.Completed || len(o.Findings) != 1 {
		t.Errorf("got %+v", o)
	}
	f.useLines(`echo "app.py:1: $3 $4|$(ls "$1" | xargs)|$(grep -c '^-[^-]' "$2")|$(stat -c '%Y %a' "$1"/* ./* | uniq)|$(cat "$1/app.py")"`, "{base}", "{diff}", "{changed}")
	if got, want := f.message(), "./app.py |app.py lib.py|0|978307200 644|import os"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnArmThatSeesOnlyTheHeadIsAskedTheSameInBothPresentations(t *testing.T) {
	testenv.Slow(t)
	for _, presentation := range []manifest.Presentation{manifest.Fresh, manifest.Undone} {
		f := unguarding(t)
		f.Presentation = presentation
		f.useLines(`readall; echo "app.py:1: $*"`, "{changed}")
		if got := f.message(); got != "./app.py ./lib.py" || !must(store.Get(t.Context(), f.Store, f.Identity)).HeadOnly {
			t.Errorf("%s: got %q", presentation, got)
		}
	}
	for _, spec := range []replay.Spec{{Command: []string{"{diff}"}}, {Inputs: []replay.Input{replay.BaseTree}}, {Git: true}} {
		f := unguarding(t)
		if f.useScript("", spec); must(store.Get(t.Context(), f.Store, f.Identity)).HeadOnly {
			t.Errorf("%+v passes for seeing only the head", spec)
		}
	}
}

func TestACaseWithNoCutsIsNeverShownAsFresh(t *testing.T) {
	f := numbered(t, 1)
	f.Presentation = manifest.Fresh
	f.useFunc(flagEval)
	if o := f.run()[0]; o.State != manifest.InstrumentFailure || !strings.Contains(o.Reason, "undone") {
		t.Errorf("got %+v", o)
	}
}

func TestAFindingIsKeptIfAnyOfItsPlacesIsInAChangedFile(t *testing.T) {
	flow := []scoring.Location{{Path: "app.py", Line: 1, Flow: true}}
	arm := replay.FromFunc(replay.Func{Spec: testSpec, Detect: func(_ context.Context, view *replay.View) (replay.Report, error) {
		_, err := view.Diff()
		return replay.Report{Findings: []scoring.Finding{
			{Rule: "through", Path: "other.py", Line: 1, Also: append([]scoring.Location{{Path: "no/such.py", Line: 1}}, flow...)},
			{Rule: "elsewhere", Path: "other.py", Line: 1, Also: []scoring.Location{{Path: "other.py", Line: 2}}},
		}}, err
	}})
	f := numbered(t, 1)
	f.use(arm)
	if got := f.run()[0].Findings; len(got) != 1 || got[0].Rule != "through" || !cmp.Equal(got[0].Also, flow) {
		t.Errorf("got %+v", got)
	}
	f = numbered(t, 1)
	if f.use(arm.UnderRules1()); len(f.run()[0].Findings) > 0 {
		t.Error("rules 1 kept a finding for a place but its first")
	}
}

func TestOneResultForAWholeBatchIsSharedAmongItsFiles(t *testing.T) {
	f := newFixture(t, gittest.Files{"a.py": ""}, gittest.Files{"a.py": "a\n"}, gittest.Files{"b/c.py": "c\n"})
	f.use(replay.FromFunc(replay.Func{Spec: fileByFile, Detect: func(_ context.Context, view *replay.View) (replay.Report, error) {
		var places []scoring.Location
		for _, place := range []scoring.Location{{Line: 1}, {Line: 2}, {Line: 3, Flow: true}} {
			for _, place.Path = range view.Changed {
				places = append(places, place)
			}
		}
		_, err := view.Diff()
		return replay.Report{Findings: []scoring.Finding{{Path: places[0].Path, Line: 1, Also: places[1:]}}}, err
	}}))
	observations := f.run()
	for i, path := range []string{"a.py", "b/c.py"} {
		got, want := observations[i].Findings, []scoring.Location{{Path: path, Line: 2}, {Path: path, Line: 3, Flow: true}}
		if len(got) != 1 || got[0].Path != path || got[0].Line != 1 || !cmp.Equal(got[0].Also, want) {
			t.Errorf("got %+v", got)
		}
	}
}
