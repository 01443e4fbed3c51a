package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
)

// sourcing times what a first try does that a later trial does not.
func (s session) sourcing(ctx context.Context, d draft) (timing, error) {
	first, err := s.try(ctx, d)
	if err != nil {
		return timing{}, err
	}
	again, err := s.try(ctx, d, "--trial", "again")
	return first.less(again.timing), err
}

// hardRepositories keep their code in one long file, which most of their commits change.
var hardRepositories = []struct {
	name  string
	id    manifest.RepositoryID
	fixes []struct{ id, commit, cwe string }
}{
	{"lodash", "github.com/lodash/lodash", []struct{ id, commit, cwe string }{
		{"CVE-2018-3721", "d8e069cc3410082e44eb18fcf8e7f3d08ebe1d4a", "CWE-1321"},
		{"CVE-2018-16487", "90e6199a161b6445b01454517b40ef65ebecd2ad", "CWE-1321"},
		{"CVE-2019-10744", "60eb51791171412bdd7a2bb55415c3821c5240c4", "CWE-1321"},
		{"CVE-2019-1010266", "5c08f18d365b64063bfbfa686cbb97cdd6267347", "CWE-1333"},
		{"CVE-2020-8203", "c84fe82760fb2d3e03a63379b297a1cc1a2fce12", "CWE-1321"},
	}},
	{"simditor", "github.com/mycolorway/simditor", []struct{ id, commit, cwe string }{
		{"CVE-2018-19048", "ef01a643cbb7f8163535d6bfb71135f80ec6a6fd", "CWE-79"},
	}},
}

func measureRealSourcing(ctx context.Context, r *run, s session) error {
	for _, repository := range hardRepositories {
		name := "source_" + repository.name
		if _, err := (population.Mirrors{Dir: *mirrors}).Locate(ctx, manifest.Repository{ID: repository.id}); err != nil {
			r.NotMeasured[name] = fmt.Sprintf("it needs a clone of %s in --mirrors or ASSAY_MIRRORS", repository.id)
			continue
		}
		var rows []string
		for _, fix := range repository.fixes {
			rows = append(rows, fmt.Sprintf("%s,https://%s,%s,%s", fix.id, repository.id, fix.commit, fix.cwe))
		}
		d, err := newDraft(r.dir, *mirrors, trivialSARIFArm, rows)
		if err != nil {
			return err
		}
		if err := r.besidePrevious(ctx, name, s, func(s session) (timing, error) { return s.sourcing(ctx, d) }); err != nil {
			return err
		}
	}
	return nil
}

// measureHistory lengthens a history in two ways: with ordinary commits alone, and with fixes too.
func measureHistory(ctx context.Context, r *run, s session) error {
	mirrors := filepath.Join(r.dir, "mirrors")
	for name, sizes := range map[string][2]struct{ fixes, commitsPerFix int }{
		"history": {{1, 10_000}, {1, 100_000}},
		"fixes":   {{20, pushesPerRepository}, {200, pushesPerRepository}},
	} {
		var took [2]timing
		for i, size := range sizes {
			project := fmt.Sprint(name, i)
			rows, err := generateProject(ctx, mirrors, project, size.fixes, size.commitsPerFix)
			if err != nil {
				return err
			}
			d, err := newDraft(r.dir, mirrors, trivialArm, rows)
			if err != nil {
				return err
			}
			d.positives = min(size.fixes, fixesPerRepository)
			took[i], err = leastOfThree(func(round int) (timing, error) {
				return session{program: s.program, store: fmt.Sprint(s.store, project, "-", round)}.sourcing(ctx, d)
			})
			if err != nil {
				return err
			}
			r.figure(fmt.Sprintf("source_%d_fixes_%d_commits_cpu_s", size.fixes, size.fixes*size.commitsPerFix), took[i].cpu.Seconds())
		}
		r.figure("source_ten_times_the_"+name+"_cpu_x", took[1].cpu.Seconds()/took[0].cpu.Seconds())
	}
	return nil
}

// measureAgain runs a draft, then with a fix more, then with a fix fewer. It does not take the command's word
// for what was reused: the detector notes each call, and a script in git's place notes each history that is listed.
func measureAgain(ctx context.Context, r *run, s session) error {
	const fixes = 20
	git, err := exec.LookPath("git")
	if err != nil {
		return err
	}
	calls, histories := filepath.Join(r.dir, "calls"), filepath.Join(r.dir, "histories")
	for name, script := range map[string]string{
		"git":      fmt.Sprintf(`if [ "$1" = rev-list ]; then echo "$GIT_OBJECT_DIRECTORY" >>'%s'; fi; exec '%s' "$@"`, histories, git),
		"detector": fmt.Sprintf(`echo call >>'%s'; exec awk '%s' "$@"`, calls, reader[1]),
	} {
		if err := os.WriteFile(filepath.Join(r.dir, name), []byte("#!/bin/sh\n"+script+"\n"), 0o700); err != nil { //nolint:gosec // It is to be run.
			return err
		}
	}
	s.env = []string{"PATH=" + r.dir + string(filepath.ListSeparator) + os.Getenv("PATH")}
	arm := fmt.Sprintf("command = [%q, \"{changed}\"]\nsandbox = false\n", filepath.Join(r.dir, "detector"))
	all, err := r.generatedDraft(ctx, fixes, arm)
	if err != nil {
		return err
	}
	for _, step := range []struct {
		name  string
		fixes []string
	}{{"first", all.fixes[:fixes-1]}, {"added", all.fixes}, {"removed", all.fixes[1:]}} {
		d, err := newDraft(r.dir, all.mirrors, arm, step.fixes)
		if err != nil {
			return err
		}
		d.arm = all.arm
		a, err := s.try(ctx, d)
		if err != nil {
			return err
		}
		called, err := takeLines(calls)
		if err != nil {
			return err
		}
		listed, err := takeLines(histories)
		if err != nil {
			return err
		}
		r.figure("again_"+step.name+"_cases", float64(a.cases()))
		r.figure("again_"+step.name+"_detector_calls", float64(len(called)))
		r.figure("again_"+step.name+"_repositories_sourced", float64(len(slices.Compact(slices.Sorted(slices.Values(listed))))))
	}
	return nil
}

// takeLines returns the lines of a log, which may not exist, and empties it.
func takeLines(log string) ([]string, error) {
	text, err := os.ReadFile(log)
	if os.IsNotExist(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return slices.Collect(strings.Lines(string(text))), os.Remove(log)
}
