package main

import (
	"io"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestHintsAndPagesNameCommandsAsTheHelpDoes(t *testing.T) {
	grouped := map[string]string{}
	root := commands(io.Discard)
	for _, group := range root.Commands() {
		for _, member := range group.Commands() {
			if bare, _, err := root.Find([]string{member.Name()}); err == nil && bare.Hidden && !group.Hidden && bare.Use == member.Use {
				grouped[bare.CommandPath()] = member.CommandPath()
			}
		}
	}
	if len(grouped) == 0 {
		t.Fatal("no command has a hidden name")
	}
	project, mention := os.DirFS("../.."), regexp.MustCompile(`\bassay [a-z]+\b`)
	err := fs.WalkDir(project, ".", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && file != "." && (entry.Name()[0] == '.' || entry.Name() == "node_modules" || entry.Name() == "testdata") {
			return fs.SkipDir
		}
		if err != nil || strings.HasSuffix(file, "_test.go") || !slices.Contains([]string{".go", ".md", ".toml", ".tmpl"}, path.Ext(file)) {
			return err
		}
		text, err := fs.ReadFile(project, file)
		for _, said := range mention.FindAllString(string(text), -1) {
			if shown := grouped[said]; shown != "" {
				t.Errorf("%s says %q, which the help shows as %q", file, said, shown)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
