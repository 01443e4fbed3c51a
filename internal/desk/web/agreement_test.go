package web_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/assaybench/assay/internal/demo"
	"github.com/assaybench/assay/internal/synth"
	"github.com/assaybench/assay/internal/testing/testenv"
)

func TestADisagreementIsShownOnceTheReviewerHasSigned(t *testing.T) {
	atBothWidths(t, func(t *testing.T, b tab) {
		r := newTwoFixRig(t)
		r.policy.Reviewers = 2
		opened := r.source()
		check(r.Disclose(r.ctx, name, second, "none"))
		check(opened.Review(r.ctx, second, demo.Confirm(r.dossiers()[0])))
		b.Open(r.serve(r.fixes()).link)
		if text := b.text("body"); strings.Contains(text, second.Principal) || strings.Contains(text, "disagree") {
			t.Errorf("the other review shows before this one is signed:\n%s", text)
		}

		b.press("1yyydownload")
		b.sign()
		b.want("[role=status]", "Another reviewer disagrees")
		b.press("yyymain")
		b.sign()
		b.wantExactly("h1", "Reviewers disagree on 1 fix")
		b.wantExactly("#queue .badge", "disputed|pending")
		b.want("main", "Another reviewer has still to confirm 1 fix")

		b.clickThrough("main li a", "SYNTHETIC-0001")
		b.want("#dispute", second.Principal+": yes, yes, yes · through download · path-traversal/python in report_path (line 10), download (line 15)")
		b.inspect("dispute")
		b.press("2")
		b.sign()
		b.wantExactly("#queue .badge", "confirmed|pending")
	})
}

func TestAStaleTabReplacesANewerReviewOnlyAfterShowingIt(t *testing.T) {
	atBothWidths(t, func(t *testing.T, b tab) {
		r := newTwoFixRig(t)
		r.source()
		b.Open(r.serve(r.fixes()).link)
		newer := newTab(t, b.width)
		newer.Open(testenv.Eval[string](b.Browser, "location.href"))
		newer.press("nnnmthe newer word")
		newer.sign()

		b.toFront()
		b.want("#elsewhere", "Another tab has changed these answers")
		b.press("1yyydownload")
		b.sign()
		b.want("#faults", "Something newer was signed")
		b.want("#signed", "the newer word")
		b.wantAnswers("yes|yes|yes|1")
		b.inspect("overtaken")
		if got := verdictOn(r.dossiers()[0]); !strings.Contains(got, "the newer word") {
			t.Fatalf("the stale tab signed %s", got)
		}
		b.sign()
		b.want("[role=status]", "as confirmed")
	})
}

func TestAReviewSaysThatItMakesAFreezeStale(t *testing.T) {
	atBothWidths(t, func(t *testing.T, b tab) {
		r := newRig(t, synth.ScopePlan{Scope: sql, Fixes: 1})
		r.freeze()
		b.Open(r.serve(r.fixes()).link)
		b.follow("j")
		b.want("#frozen", "Signing makes that freeze stale")
		b.wantExactly("#stale", "")
		b.press("m" + kb.End + ", and read again")
		b.sign()
		b.want("[role=status]", "That made the freeze stale")
		b.want("#stale", "assay population freeze first")
	})
}
