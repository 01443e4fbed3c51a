package web_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/assaybench/assay/internal/demo"
	"github.com/assaybench/assay/internal/desk/web"
	"github.com/assaybench/assay/internal/synth"
	"github.com/assaybench/assay/manifest"
)

func TestPushesAreReadOrDroppedAndAReplacementIsShown(t *testing.T) {
	atBothWidths(t, func(t *testing.T, b tab) {
		r := newRig(t, synth.ScopePlan{Scope: sql, Fixes: 1})
		opened := r.source()
		check(demo.ReviewAll(r.ctx, r.Engine, name, reviewer))
		first := must(opened.Draw(r.ctx))
		doomed := first.Ordinary[1]
		commit := must(r.library().Commits(r.ctx, doomed.Repository, doomed.Commit))[0]
		desk := r.serve(r.pushes())
		b.Open(desk.link)

		b.follow("n")
		b.want("nav h2", "1 of 20 pushes read")
		b.want(".facts", string(doomed.Commit)+" · "+commit.Time.Format("2006-01-02"))
		b.wantExactly("h1", strings.Split(commit.Message, "\n")[0])
		b.inspect("push")
		b.sign()
		b.wantExactly("#faults li", "Say what the defect is.")
		b.press("v")
		b.want(".file .at", "")
		b.press(kb.Enter + "m" + kb.End + " adds an injection")
		reason := b.text("#note")
		b.sign()
		b.want("[role=status]", "Dropped "+string(doomed.Commit[:12])+". This one takes its place")

		draw := must(opened.Draw(r.ctx))
		dropped := manifest.Exclusion{ID: doomed.ID(), Reason: manifest.PushHoldsDefect, Detail: reason}
		if len(draw.Ordinary) != 20 || !slices.Contains(draw.Excluded, dropped) || !strings.Contains(reason, ".py:") {
			t.Fatalf("the draw has %d pushes, and left out %v", len(draw.Ordinary), draw.Excluded)
		}
		replacement := draw.Ordinary[slices.IndexFunc(draw.Ordinary, func(push manifest.Ordinary) bool { return !slices.Contains(first.Ordinary, push) })]
		b.want(".facts", string(replacement.Commit))
		b.follow("n")
		b.wantInert(desk.link)
		if tally := desk.stop(); tally != (web.Tally{Signed: 1, Waiting: 18}) {
			t.Errorf("the desk counted %+v", tally)
		}

		// What was read is still known at the next sitting. A freeze made meanwhile needs the box ticked.
		b.Open(r.serve(r.pushes()).link)
		b.want("nav h2", "2 of 20 pushes read")
		must(r.Freeze(r.ctx, name))
		b.press("manother")
		b.sign()
		b.want("#faults", "retires the baseline")
		b.press("x")
		b.sign()
		b.want("#stale", "is stale")
	})
}
