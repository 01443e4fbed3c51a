package preset

import (
	"context"
	"debug/buildinfo"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/assaybench/assay/internal/process"
	"github.com/assaybench/assay/internal/replay/format"
	"github.com/assaybench/assay/scoring"
)

// inspectGosec finds the Go installation through which gosec loads packages, and the user's module proxies.
func inspectGosec(ctx context.Context, tool Installation) (Setup, error) {
	goTool, err := process.Find(ctx, "go", "/")
	if err != nil {
		return Setup{}, err
	}
	ran, err := process.Run(ctx, process.Command{
		Args: []string{goTool.Path, "env", "-json", "GOROOT", "GOVERSION", "GOHOSTOS", "GOHOSTARCH", "GOPROXY"},
		Dir:  "/", Env: append(os.Environ(), "GOTOOLCHAIN=local"), Limits: process.Limits{Timeout: 2 * time.Minute},
	})
	var env map[string]string
	if err := errors.Join(err, ran.Err(), json.Unmarshal(ran.Stdout, &env)); err != nil {
		return Setup{}, fmt.Errorf("go env: %w", err)
	}
	setup := Setup{
		Versions:   []string{env["GOVERSION"] + " " + env["GOHOSTOS"] + "/" + env["GOHOSTARCH"]},
		Mounts:     []string{env["GOROOT"]},
		Env:        []string{"PATH=" + strings.Join(append([]string{filepath.Join(env["GOROOT"], "bin")}, tool.SearchPath...), ":")},
		PrepareEnv: []string{"GOPROXY=" + proxiesOnly(env["GOPROXY"])},
	}
	if built, err := buildinfo.ReadFile(tool.Path); err == nil { // After go install, gosec calls its version "dev".
		setup.Versions = append(setup.Versions, "module "+built.Main.Version)
	}
	if authorities := process.Resolve(os.Getenv("SSL_CERT_FILE")); os.Getenv("SSL_CERT_FILE") != "" && authorities != "" {
		setup.Mounts, setup.PrepareEnv = append(setup.Mounts, authorities), append(setup.PrepareEnv, "SSL_CERT_FILE="+authorities)
	}
	return setup, nil
}

// fromDirect matches the end of a GOPROXY, from where Go would ask whatever host a repository names. Go ignores what follows.
var fromDirect = regexp.MustCompile(`(^|[,|])\s*direct\s*([,|].*)?$`)

func proxiesOnly(list string) string {
	if list = fromDirect.ReplaceAllString(list, ""); list == "" {
		return "off"
	}
	return list
}

// Only gosec's log says which files it checked, and that a rule or an analyzer gave up.
var (
	gosecChecked = regexp.MustCompile(`(?m)^\[gosec\] \S+ \S+ Checking file: (.+)$`)
	gosecGaveUp  = regexp.MustCompile(`(?m)^\[gosec\] \S+ \S+ ((?:Error|Panic|Rule error|Analyzer error)\b.*)$`)
)

// lineDirective matches a comment that renumbers the lines after it, in what gosec reports too.
var lineDirective = regexp.MustCompile(`(?m)(^//|/\*)line .*:\d`)

// readGosec reads gosec's JSON, since its SARIF leaves out the packages that it could not load.
func readGosec(_ context.Context, raw format.Raw) (format.Report, error) {
	var report struct {
		Errors map[string][]struct{ Error string } `json:"Golang errors"`
		Stats  *struct{}
		Issues []struct {
			Rule                string `json:"rule_id"`
			File, Line, Details string
			CWE                 struct{ ID string }
		}
	}
	if err := json.Unmarshal(raw.Report, &report); err != nil {
		return format.Report{}, err
	}
	if report.Stats == nil {
		return format.Report{}, errors.New("it has no Stats")
	}
	var output format.Report
	for _, file := range slices.Backward(slices.Sorted(maps.Keys(report.Errors))) { // Those with no file come last.
		if problems := report.Errors[file]; len(problems) > 0 {
			for _, path := range raw.Changed {
				output.Skip(path, "a package does not type-check: "+strings.TrimPrefix(file+": "+problems[0].Error, ": "))
			}
			return output, nil
		}
	}
	if gaveUp := gosecGaveUp.FindSubmatch(raw.Stderr); gaveUp != nil {
		return output, fmt.Errorf("%w: %s", format.ErrUnfinished, gaveUp[1])
	}
	if raw.StderrCut {
		return output, fmt.Errorf("%w: it wrote too much to standard error to tell which files it checked", format.ErrUnfinished)
	}
	for _, checked := range gosecChecked.FindAllSubmatch(raw.Stderr, -1) {
		output.Read = append(output.Read, raw.Relative(string(checked[1])))
	}
	for _, path := range raw.Changed {
		if !slices.Contains(output.Read, path) {
			output.Skip(path, "gosec did not check it; it leaves out tests, cgo files, and files that build constraints exclude here")
		} else if source, err := fs.ReadFile(os.DirFS(raw.Root), path); err != nil || lineDirective.Match(source) {
			output.Skip(path, "a line directive in it makes gosec report other lines than the file's own")
		}
	}
	for _, issue := range report.Issues {
		finding := scoring.Finding{Rule: issue.Rule, Path: raw.Relative(issue.File), Message: issue.Details, CWEs: format.CWEsIn("CWE-" + issue.CWE.ID)}
		first, last, _ := strings.Cut(issue.Line, "-")
		finding.EndLine, _ = strconv.Atoi(last)
		var err error
		if finding.Line, err = strconv.Atoi(first); err != nil {
			return output, fmt.Errorf("%q is not a line or a range of lines", issue.Line)
		}
		output.Findings = append(output.Findings, finding)
	}
	return output, nil
}
