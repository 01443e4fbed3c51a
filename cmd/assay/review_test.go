package main

import (
	"context"
	"encoding/csv"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"filippo.io/age"
	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/demo"
	"github.com/assaybench/assay/internal/synth"
	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/population/syntax"
	"github.com/assaybench/assay/scoring"
)

func TestReviewScripts(t *testing.T) {
	for _, tool := range []string{"sh", "ssh-keygen", "ssh-agent"} {
		testenv.Tool(t, tool)
	}
	testscript.Run(t, testscript.Params{
		Dir:   "testdata/review",
		Setup: reviewCast,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "generate": generate(synth.Plan{}), "capture": reviewCapture, "fill": reviewFill, "engine": reviewEngine, "visit": reviewVisit,
		},
	})
}

// reviewCast writes the keys, the roster and the policy of an admission named first.
func reviewCast(env *testscript.Env) error {
	custodian, err := age.GenerateX25519Identity()
	if err != nil {
		return err
	}
	files := map[string]string{
		"custodian.key": custodian.String(),
		"policy.toml": fmt.Sprintf("name = 'first'\ngrade = 'admission'\nkeyholders = ['%s']\n[review]\nroster = 'allowed_signers'\n[draw]\nseed = '%s'\n",
			custodian.Recipient(), "a synthetic seed that is long enough"),
	}
	for _, name := range []string{"producer", "reviewer", "second", "outsider"} {
		actor := demo.NewActor(name + "@synthetic.invalid")
		block, err := ssh.MarshalPrivateKey(actor.Private, "")
		if err != nil {
			return err
		}
		files[name], files[name+".pub"] = string(pem.EncodeToMemory(block)), string(ssh.MarshalAuthorizedKey(actor.PublicKey()))
		if name != "outsider" {
			files["allowed_signers"] += demo.Roster(actor)
		}
	}
	for name, text := range files {
		if err := os.WriteFile(env.WorkDir+"/"+name, []byte(text), 0o600); err != nil {
			return err
		}
	}
	env.Vars = append(env.Vars, "HOME="+env.WorkDir, "ASSAY_MIRRORS=mirrors", "ASSAY_IDENTITY=custodian.key", "ASSAY_KEY=reviewer")
	return nil
}

var reviewScope = scoring.Scope{Family: synth.CommandInjection, Ecosystem: scoring.JavaScript}

// generate returns the command "generate JAVASCRIPT PYTHON", which writes so many fixes into mirrors and advisories.
func generate(base synth.Plan) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, _ bool, args []string) {
		plan := base
		plan.FixesPerRepository = 5
		for i, scope := range []scoring.Scope{reviewScope, {Family: synth.SQLInjection, Ecosystem: scoring.Python}} {
			n, err := strconv.Atoi(args[i])
			ts.Check(err)
			plan.Scopes = append(plan.Scopes, synth.ScopePlan{Scope: scope, Fixes: n, Blatant: n})
		}
		_, err := synth.Generate(context.Background(), ts.MkAbs("."), plan)
		ts.Check(err)
	}
}

// reviewCapture runs "capture VARIABLE PATTERN", which keeps the pattern's group from the last stdout.
func reviewCapture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("stdout does not match %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}

// reviewFill runs "fill FROM TO ROW COLUMN=VALUE...", which edits a row of a sheet, or all of them.
func reviewFill(ts *testscript.TestScript, _ bool, args []string) {
	rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(ts.ReadFile(args[0]), "\uFEFF"))).ReadAll()
	ts.Check(err)
	for n := 1; n < len(rows); n++ {
		for _, edit := range args[3:] {
			if column, value, _ := strings.Cut(edit, "="); args[2] == "all" || args[2] == strconv.Itoa(n) {
				rows[n][slices.Index(rows[0], column)] = value
			}
		}
	}
	var sheet strings.Builder
	ts.Check(csv.NewWriter(&sheet).WriteAll(rows))
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(sheet.String()), 0o600))
}

// reviewEngine runs "engine register" or "engine admit" for the example detector, which is no command.
func reviewEngine(ts *testscript.TestScript, _ bool, args []string) {
	ctx := context.Background()
	custodian, err := age.ParseX25519Identity(ts.ReadFile("custodian.key"))
	ts.Check(err)
	engine, err := assay.Open(ctx, assay.Config{
		Dir: ts.MkAbs(".assay"), Parser: syntax.New(), Mirrors: population.Mirrors{Dir: ts.MkAbs("mirrors")}, Identities: []age.Identity{custodian},
	})
	ts.Check(err)
	defer func() { ts.Check(engine.Close()) }()
	arm, err := assay.NewArm("example", "1", demo.Detector, assay.ArmOptions{})
	ts.Check(err)
	plan := assay.Plan{
		Population: "first", Grade: manifest.Admission, Arms: []assay.Arm{arm}, Source: ts.MkAbs("detector"), Exceptions: ts.MkAbs("exceptions.txt"),
		Method: scoring.Method{RequireJudgment: true},
		Bars:   []scoring.Bar{{Scope: reviewScope, Gates: []scoring.Gate{{Measure: scoring.Recall, Threshold: scoring.Ratio{Num: 1, Den: 2}}}}},
	}
	if args[0] == "register" {
		_, err = engine.Register(ctx, plan, false)
	} else {
		_, err = engine.Admit(ctx, plan)
	}
	ts.Check(err)
}

// reviewVisit runs "visit FILE", which waits for a desk's link to appear in the file and prints its page.
func reviewVisit(ts *testscript.TestScript, _ bool, args []string) {
	var link []byte
	for deadline := time.Now().Add(time.Minute); link == nil && time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		printed, _ := os.ReadFile(ts.MkAbs(args[0]))
		link = regexp.MustCompile(`http://127\.0\.0\.1:\d+/\w+/\?token=\w+`).Find(printed)
	}
	jar, err := cookiejar.New(nil)
	ts.Check(err)
	response, err := (&http.Client{Jar: jar}).Get(string(link))
	ts.Check(err)
	defer response.Body.Close()
	_, err = io.Copy(ts.Stdout(), response.Body)
	ts.Check(err)
}
