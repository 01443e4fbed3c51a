package web_test

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/internal/demo"
	"github.com/assaybench/assay/internal/desk"
	"github.com/assaybench/assay/internal/desk/web"
)

type answer struct {
	status    int
	url, body string
	header    http.Header
}

func newClient() *http.Client {
	return &http.Client{Jar: must(cookiejar.New(nil)), Transport: &http.Transport{DisableKeepAlives: true}}
}

// ask posts the form if there is one, as a page of the desk would, unless alter changes the request.
func ask(client *http.Client, address string, form url.Values, alter ...func(*http.Request)) answer {
	request := must(http.NewRequest(http.MethodGet, address, nil))
	if form != nil {
		request = must(http.NewRequest(http.MethodPost, address, strings.NewReader(form.Encode())))
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		request.Header.Set("Origin", "http://"+request.Host)
	}
	for _, change := range alter {
		change(request)
	}
	response, err := client.Do(request)
	check(err)
	defer response.Body.Close()
	return answer{response.StatusCode, response.Request.URL.String(), string(must(io.ReadAll(response.Body))), response.Header}
}

func rejection() url.Values {
	return url.Values{"parent_has_defect": {"no"}, "fix_removes_it": {"no"}, "reachable": {"no"}, "note": {"not a defect"}}
}

func TestTheDeskAnswersOneBrowserOnly(t *testing.T) {
	r := newRig(t)
	r.addTwoSiteFix()
	r.source()
	link := r.serve(r.fixes()).link
	address, owner, stranger := must(url.Parse(link)), newClient(), newClient()
	if address.Hostname() != "127.0.0.1" {
		t.Fatalf("the desk listens on %s", address.Host)
	}
	refused := func(what string, a answer) {
		t.Helper()
		if a.status != http.StatusForbidden || strings.Contains(a.body, "SYNTHETIC") {
			t.Errorf("%s: got %d %q", what, a.status, a.body)
		}
	}
	header := func(name, value string) func(*http.Request) {
		return func(r *http.Request) { r.Header.Set(name, value) }
	}
	otherHost := func(r *http.Request) { r.Host = "rebound.invalid:" + address.Port() }

	refused("a wrong token", ask(stranger, link+"A", nil))
	refused("no token", ask(stranger, strings.Split(link, "?")[0], nil))
	refused("the token under another host", ask(stranger, link, nil, otherHost))
	first := ask(owner, link, nil)
	if first.status != http.StatusOK || !strings.Contains(first.body, "SYNTHETIC-0001") || strings.Contains(first.url, "token") {
		t.Fatalf("the link gave %d at %s", first.status, first.url)
	}
	if policy := first.header.Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'none'") ||
		strings.Contains(policy, "unsafe") || first.header.Get("Cache-Control") != "no-store" {
		t.Errorf("the page came with %v", first.header)
	}
	if again := ask(owner, link, nil); again.status != http.StatusOK {
		t.Errorf("the admitted browser got %d from the link", again.status)
	}
	root := &url.URL{Scheme: "http", Host: address.Host, Path: "/"}
	if cookies := owner.Jar.Cookies(root); len(cookies) > 0 {
		t.Errorf("any local server would be sent %v", cookies)
	}
	cookie := header("Cookie", owner.Jar.Cookies(address)[0].String())

	refused("the token again", ask(stranger, link, nil))
	refused("a page with no cookie", ask(stranger, first.url, nil))
	refused("a wrong cookie", ask(stranger, first.url, nil, header("Cookie", "assay-desk=guess")))
	refused("the cookie outside its path", ask(stranger, root.String(), nil, cookie))
	refused("the cookie under another host", ask(stranger, first.url, nil, cookie, otherHost))
	refused("a read from another origin", ask(owner, first.url, nil, header("Origin", "http://other.invalid")))
	refused("the repository with no cookie", ask(stranger, first.url+"/repository?dir=", nil))
	refused("a post with no cookie", ask(stranger, first.url, rejection()))
	for _, origin := range []string{"", "null", "http://other.invalid", "http://127.0.0.1:1", "https://" + address.Host} {
		refused("a post from "+origin, ask(owner, first.url, rejection(), header("Origin", origin)))
	}
	if reviews := r.dossiers()[0].Reviews; len(reviews) > 0 {
		t.Fatalf("a refused request signed %v", reviews)
	}
	if ask(owner, first.url, rejection()); len(r.dossiers()[0].Reviews) != 1 {
		t.Error("the same form from the desk's own page was not signed")
	}
}

func TestOnlyAnIndependentReviewerGetsADesk(t *testing.T) {
	r := newRig(t)
	r.addTwoSiteFix()
	opened := r.source()
	for _, key := range []demo.Actor{producer, demo.NewActor("outsider@synthetic.invalid")} {
		r.seat.Key = key
		if _, err := web.Fixes(r.ctx, opened, r.brief(), r.seat); err == nil {
			t.Errorf("%s was given a desk", key.Principal)
		}
	}
}

func TestASignatureCoversWhatThePageShowed(t *testing.T) {
	r := newRig(t)
	r.addTwoSiteFix()
	r.source()
	r.addAdvice(r.dossiers()[0], "model", "shown")
	link := r.serve(r.fixes()).link
	client, shown := newClient(), r.dossiers()[0]
	page, form := ask(client, link, nil), rejection()
	form.Set("advice", regexp.MustCompile(`name="advice" value="(.*?)"`).FindStringSubmatch(page.body)[1])

	r.addAdvice(shown, "model", "added while the page was open")
	ask(client, page.url, form)
	review := r.dossiers()[0].Reviews[0]
	if diff := cmp.Diff(desk.AdviceOn(shown), review.Fix.Advice); diff != "" || review.Subject != shown.Digest || !strings.Contains(page.body, review.Subject.String()) {
		t.Errorf("signed %s for the page of %s; advice: %s", review.Subject, shown.Digest, diff)
	}

	r.advise("SYNTHETIC-0001", "Edited while the page was open", "", 22, string(shown.Candidate.Commit))
	r.source()
	if stale := ask(client, page.url, form); stale.status != http.StatusConflict || len(r.dossiers()[0].Reviews) > 0 {
		t.Errorf("the old page's form got %d, and the new candidate has the reviews %v", stale.status, r.dossiers()[0].Reviews)
	}
}

func TestHalfAReviewIsRefusedAndKept(t *testing.T) {
	r := newRig(t)
	r.addTwoSiteFix()
	r.source()
	link := r.serve(r.fixes()).link
	client := newClient()
	page := ask(client, link, nil)
	for _, c := range []struct{ field, value, want string }{
		{"reachable", "", "Answer “Does an entry point"},
		{"entry_point", "  ", "Name the entry point"},
		{"sites0", "", "Tick the sites"},
		{"sites0", "3", "is not a site"},
		{"family", "", "Choose a family"},
		{"ecosystem", "", "Choose the ecosystem"},
		{"ecosystem", "javascript", "is python code"},
		{"advice", "blake3:00", "has no advice"},
	} {
		form := must(url.ParseQuery("parent_has_defect=yes&fix_removes_it=yes&reachable=yes&entry_point=main&ecosystem=python&family=path-traversal&sites0=1&note=kept"))
		form.Set(c.field, c.value)
		if got := ask(client, page.url, form); !strings.Contains(got.body, "Nothing was signed") || !strings.Contains(got.body, c.want) || !strings.Contains(got.body, ">kept</textarea>") {
			t.Errorf("%s=%q: got %d, want a refusal that says %q and keeps the note", c.field, c.value, got.status, c.want)
		}
	}
	for _, no := range []string{"no", "N"} {
		form := must(url.ParseQuery("parent_has_defect=yes&fix_removes_it=yes&entry_point=main&ecosystem=python&family=path-traversal&sites0=1&note=+&reachable=" + no))
		if got := ask(client, page.url, form); !strings.Contains(got.body, "why the fix is left out") {
			t.Errorf("the answer %q with no note got %d, and was not asked for one", no, got.status)
		}
	}
	huge := rejection()
	huge.Set("note", strings.Repeat("x", 1<<20))
	if got := ask(client, page.url, huge); !strings.Contains(got.body, "too large") || len(r.dossiers()[0].Reviews) > 0 {
		t.Errorf("a huge form got %d, and the reviews are %v", got.status, r.dossiers()[0].Reviews)
	}
}

func TestAPageShowsWhereASourceSaysTheDefectLies(t *testing.T) {
	r := newRig(t)
	r.addTwoSiteFix()
	table := "id,path,line\nSYNTHETIC-0001,app/reports.py,2\n"
	check(os.WriteFile(filepath.Join(r.dir, "advisories", "demo", "lines.csv"), []byte(table), 0o600))
	r.source()
	link := r.serve(r.fixes()).link
	if page := ask(newClient(), link, nil); !strings.Contains(page.body, ":2 (a table)") || !strings.Contains(page.body, ":2-2, outside every site") {
		t.Errorf("got %d:\n%s", page.status, page.body)
	}
}
