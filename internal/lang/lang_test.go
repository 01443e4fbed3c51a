package lang_test

import (
	"slices"
	"testing"

	"github.com/alecthomas/chroma/v2/lexers"

	"github.com/assaybench/assay/internal/lang"
)

func TestEveryEntryIsWholeAndClaimsNothingOfAnother(t *testing.T) {
	for _, language := range lang.All() {
		if language.Title == "" || language.Comment == "" || language.Tests == nil || language.Derived == nil {
			t.Errorf("%s lacks a title, a comment marker or a path class", language.Ecosystem)
		}
		for _, name := range append([]string{string(language.Ecosystem)}, language.Names...) {
			if lang.Named(name) != language {
				t.Errorf("%q does not name %s", name, language.Title)
			}
		}
		canary := language.Canary
		if dialect := lang.OfFile(canary.Name, canary.Text); dialect == nil || dialect.Language != language || lang.IsTest(canary.Name) {
			t.Errorf("%s is not %s's own source", canary.Name, language.Title)
		}
		for _, dialect := range language.Dialects {
			if lexers.Get(dialect.Highlighter) == nil {
				t.Errorf("chroma has no lexer %q", dialect.Highlighter)
			}
			for _, extension := range slices.Concat(dialect.Extensions, dialect.RareExtensions) {
				if lang.OfPath("a"+extension) != dialect {
					t.Errorf("%s belongs to two dialects", extension)
				}
			}
		}
	}
}

func TestAFileIsKnownByItsNameOrFirstLine(t *testing.T) {
	for _, tc := range []struct{ name, text, grammar string }{
		{"a/B.PY", "", "python"},
		{"app.wsgi", "", "python"},
		{"bin/run", "#!/usr/bin/env -S python3.12 -u\n", "python"},
		{"run.cgi", "#!/usr/bin/node\n", "javascript"},
		{"run.sh", "#!/usr/bin/node\n", ""},
		{"bin/run", "#!/bin/sh\npython\n", ""},
		{"de.ts", "<?xml version='1.0'?>\n", ""},
	} {
		got := ""
		if dialect := lang.OfFile(tc.name, tc.text); dialect != nil {
			got = dialect.Grammar
		}
		if got != tc.grammar {
			t.Errorf("%s, starting %q, has the grammar %q, want %q", tc.name, tc.text, got, tc.grammar)
		}
	}
}
