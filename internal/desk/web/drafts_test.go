package web_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"
	"github.com/chromedp/chromedp/kb"

	"github.com/assaybench/assay/internal/demo"
	"github.com/assaybench/assay/internal/desk/web"
	"github.com/assaybench/assay/internal/testing/testenv"
)

func TestUnsignedAnswersAreNeverLostNorLeftInTheClear(t *testing.T) {
	atBothWidths(t, func(t *testing.T, b tab) {
		r := newTwoFixRig(t)
		r.holdOut()
		r.source()
		desk := r.serve(r.fixes())
		b.Open(desk.link)
		wantKept := func(b tab, note string) {
			t.Helper()
			b.wantExactly("#entry, #note", "SECRET_route|"+note)
			b.wantAnswers("yes|yes|yes")
			b.want("#unsigned", "Not signed")
		}

		b.press("yyySECRET_route")
		b.sign()
		b.want("#faults", "Tick the sites")
		b.follow("j")
		b.follow("k")
		wantKept(b, "")

		b.press("mSECRET one")
		b.clickThrough("#close", "Close")
		if tally := desk.wait(); tally != (web.Tally{Unsigned: 1, Waiting: 2}) {
			t.Errorf("the closed desk counted %+v", tally)
		}
		desk = r.serve(r.fixes())
		b.Open(desk.link)
		wantKept(b, "SECRET one")

		// With the command stopped, the page stays, and the browser holds what is typed.
		desk.stop()
		b.press("m" + kb.End + ", SECRET two" + kb.Escape + "j")
		b.want("#stopped", "The desk has stopped")
		b.inspect("stopped")
		b.click("#sign", "Sign")
		wantKept(b, "SECRET one, SECRET two")
		stored := testenv.Eval[[]string](b.Browser, `[...Object.entries(localStorage), ...Object.entries(sessionStorage)].map(([name, value]) => name + atob(value))`)
		if len(stored) != 1 || strings.Contains(stored[0], "SECRET") {
			t.Errorf("the browser stores %q", stored)
		}
		b.wantNoFileToHold(r.seat.Unsigned, "SECRET", "SYNTHETIC", r.dossiers()[0].Digest.Encoded())

		other := newTab(t, b.width)
		other.Open(r.serve(r.fixes()).link)
		wantKept(other, "SECRET one, SECRET two")
		other.press("1")
		other.sign()
		other.wantExactly("#queue .badge", "confirmed")
		if got, want := verdictOn(r.dossiers()[0]), `yes yes yes "SECRET_route" "SECRET one, SECRET two" path-traversal:report_path`; got != want {
			t.Errorf("signed %s, want %s", got, want)
		}

		brief := r.brief()
		r.seat.Identities = []age.Identity{must(age.GenerateX25519Identity())}
		if _, err := web.Fixes(r.ctx, must(r.Desk(r.ctx, name)), brief, r.seat); err == nil || !strings.Contains(err.Error(), "--identity") {
			t.Errorf("with another age key, opening the unsigned answers gave %v", err)
		}
	})
}

func (b tab) wantNoFileToHold(dir string, secrets ...string) {
	b.t.Helper()
	files := 0
	check(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		files++
		for _, secret := range secrets {
			if strings.Contains(path[len(dir):]+string(must(os.ReadFile(path))), secret) {
				b.t.Errorf("%s gives away %q", path, secret)
			}
		}
		return nil
	}))
	if files == 0 {
		b.t.Errorf("nothing is kept in %s", dir)
	}
}

func TestAChangeToASignedReviewIsMarkedAndCanBeReverted(t *testing.T) {
	atBothWidths(t, func(t *testing.T, b tab) {
		r := newTwoFixRig(t)
		r.source()
		check(demo.ReviewAll(r.ctx, r.Engine, name, reviewer))
		b.Open(r.serve(r.fixes()).link)
		b.follow("j")
		b.wantExactly("#unsigned", "")

		b.press("n")
		b.wantExactly("[aria-current] .badge", "confirmed|unsigned")
		b.follow("j")
		b.follow("k")
		b.wantAnswers("no|yes|yes")
		b.wantExactly("[aria-current] .badge", "confirmed|unsigned")
		b.want("#signed", "yes, yes, yes")
		b.inspect("unsigned")
		b.clickThrough("nav h2 a", "Queue")
		b.want("h1", "Some answers are not signed")
		b.clickThrough("main li a", "SYNTHETIC-0001")

		b.clickThrough("#unsigned button", "Revert")
		b.wantAnswers("yes|yes|yes|1|2")
		b.wantExactly("#unsigned, [aria-current] .badge", "confirmed")
	})
}

func TestUnsignedAnswersOutlastAChangeToTheirFix(t *testing.T) {
	atBothWidths(t, func(t *testing.T, b tab) {
		r := newTwoFixRig(t)
		r.source()
		b.Open(r.serve(r.fixes()).link)
		b.press("yynmnever called")
		r.advise("SYNTHETIC-0001", "Edited while the page was open", "", 22, string(r.dossiers()[0].Candidate.Commit))
		r.source()
		b.sign()
		b.want("[role=alert]", "Nothing was signed. That fix has changed")
		b.clickThrough("#queue a", "SYNTHETIC-0001")
		b.wantExactly("#note", "never called")
		b.want("#overtaken", "has changed since you began")
	})
}
