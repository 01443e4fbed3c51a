package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A draft is the input of assay try: some fixes, their repositories, and an arm.
type draft struct {
	mirrors, table, arm string
	// fixes are the table's rows.
	fixes []string
	// positives is how many of them a draft keeps.
	positives int
}

// trivialArm costs next to nothing, and finds the generated defects.
const trivialArm = `command = ["grep", "-Hn", "os.system(", "{changed}"]
format = "lines"
family = "command-injection"
file_by_file = true
`

// trivialSARIFArm is as cheap, in a form that the previous release reads too.
var trivialSARIFArm = fmt.Sprintf("command = [%q, %q, \"{changed}\"]\nfile_by_file = true\n", reader[0], reader[1])

func newDraft(dir, mirrors, arm string, fixes []string) (d draft, _ error) {
	dir, err := os.MkdirTemp(dir, "draft")
	if err != nil {
		return d, err
	}
	d = draft{mirrors, filepath.Join(dir, "fixes.csv"), filepath.Join(dir, "arm.toml"), fixes, len(fixes)}
	if err := os.WriteFile(d.table, []byte("id,repository,commit,cwe\n"+strings.Join(fixes, "\n")+"\n"), 0o600); err != nil {
		return d, err
	}
	return d, os.WriteFile(d.arm, []byte(arm), 0o600)
}

const fixesPerRepository = 5

// generatedDraft makes repositories with five fixes each, and 22 ordinary commits before each fix.
func (r *run) generatedDraft(ctx context.Context, fixes int, arm string) (draft, error) {
	mirrors := filepath.Join(r.dir, "mirrors")
	var rows []string
	for n := 0; len(rows) < fixes; n++ {
		added, err := generateProject(ctx, mirrors, fmt.Sprint("project", n), min(fixesPerRepository, fixes-len(rows)), pushesPerRepository)
		if err != nil {
			return draft{}, err
		}
		rows = append(rows, added...)
	}
	return newDraft(r.dir, mirrors, arm, rows)
}

// generateProject makes a linear history, and returns a row for each fix in it. One
// ordinary commit in a hundred changes the file of the next fix, whose whole past is followed.
func generateProject(ctx context.Context, mirrors, name string, fixes, commitsPerFix int) (rows []string, _ error) {
	const modules = 8
	var stream strings.Builder
	commits := 0
	commit := func(message string) {
		commits++
		fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter bench <bench@example.invalid> %d +0000\ndata %d\n%s\n", 1_600_000_000+3600*commits, len(message), message)
	}
	put := func(path, text string) {
		fmt.Fprintf(&stream, "M 100644 inline app/%s.py\ndata %d\n%s\n", path, len(text), text)
	}
	module := func(n int) string {
		return fmt.Sprintf("def work(x):\n    return x * %d + len(%q)\n\n\ndef rest(x):\n    return x\n", n, name)
	}
	handler := func(fix int, call string) {
		put(fmt.Sprint("handler", fix), fmt.Sprintf("import os, subprocess\n\n\ndef run_%s_%d(name):\n    return %s\n\n\n%s", name, fix, call, module(commits/100)))
	}
	const defect, cure = `os.system("tool " + name)`, `subprocess.run(["tool", name])`
	commit("Start " + name)
	for i := range modules {
		put(fmt.Sprint("module", i), module(0))
	}
	for fix := range fixes {
		handler(fix, defect)
	}
	for fix := range fixes {
		for range commitsPerFix {
			if commit("Tune"); commits%100 == 0 {
				handler(fix, defect)
			}
			put(fmt.Sprint("module", commits%modules), module(commits))
		}
		commit("Quote the argument")
		handler(fix, cure)
	}
	dir := filepath.Join(mirrors, "bench", name+".git")
	if _, err := runGit(ctx, "", "", "init", "--quiet", "--bare", "--template=", "--initial-branch=main", dir); err != nil {
		return nil, err
	}
	if _, err := runGit(ctx, dir, stream.String(), "fast-import", "--quiet"); err != nil {
		return nil, err
	}
	listed, err := runGit(ctx, dir, "", "rev-list", "--reverse", "--grep=^Quote", "main")
	for fix, id := range strings.Fields(listed) {
		rows = append(rows, fmt.Sprintf("BENCH-%s-%d,https://bench.invalid/bench/%s,%s,CWE-78", name, fix, name, id))
	}
	return rows, err
}
