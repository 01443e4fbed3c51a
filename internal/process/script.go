package process

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// Home returns the environment or project into which a program was installed, or "" if it is in neither.
func Home(program string) string {
	for _, path := range []string{program, Resolve(program)} {
		if project, _, ok := strings.Cut(path, "/node_modules/"); ok && !Shared(project) {
			return project
		}
		if prefix := prefixOf(path); isEnvironment(prefix) && !Shared(prefix) {
			return prefix
		}
	}
	return ""
}

// WithoutDirectory puts a placeholder wherever text names dir or something under it.
func WithoutDirectory(text, dir, placeholder string) string {
	for _, spelling := range []string{dir, Resolve(dir)} {
		if dir != "" && len(spelling) > 1 {
			text = regexp.MustCompile(`(^|[^\w./-])`+regexp.QuoteMeta(strings.ToValidUTF8(spelling, ""))+`($|[^\w.-])`).ReplaceAllString(text, "${1}"+placeholder+"${2}")
		}
	}
	return text
}

var (
	shebang = regexp.MustCompile(`\A#![ \t]*(?:\S*/env[ \t]+)?([^\s-]\S*)(.*)\n`)
	// trampoline is what pip, uv and conda write where an interpreter's path is long or has a space.
	trampoline = regexp.MustCompile(`\A#!/bin/sh\n'''exec' ["']?(.+?)["']? "\$0" "\$@"(?:\n' '''| #''')()\n`)
	python     = regexp.MustCompile(`^python[0-9.]*$`)
)

// behindTrampoline returns the interpreter that a launcher reaches through the shell, if it does.
func behindTrampoline(program string) []string {
	file, err := os.Open(program)
	if err != nil {
		return nil
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 8<<10))
	if match := trampoline.FindSubmatch(start); match != nil && filepath.IsAbs(string(match[1])) {
		return []string{string(match[1])}
	}
	return nil
}

// Relocated returns a script without what its installer wrote of the place, so that
// every installation of one build gives the same text. It keeps the interpreter's name.
func Relocated(path, script string) string {
	match := trampoline.FindStringSubmatch(script)
	if match == nil {
		match = shebang.FindStringSubmatch(script)
	}
	if match == nil {
		return script
	}
	interpreter, options, body := match[1], match[2], WithoutDirectory(script[len(match[0]):], Home(path), "{home}")
	name := filepath.Base(interpreter)
	switch {
	case interpreter == "/bin/sh":
		return match[0] + body
	case python.MatchString(name):
		name, body = pythonName(interpreter), withoutBoilerplate(body)
	}
	return "#!/usr/bin/env " + name + options + "\n" + body
}

// pythonName returns the one name, such as python3.13, that an environment's python, python3 and python3.13 share.
func pythonName(interpreter string) string {
	if !filepath.IsAbs(interpreter) {
		return interpreter
	}
	if prefix := prefixOf(interpreter); exists(filepath.Join(prefix, "pyvenv.cfg")) { // where it may be a copy
		if libraries, _ := filepath.Glob(filepath.Join(prefix, "lib", "python*")); len(libraries) == 1 {
			return filepath.Base(libraries[0])
		}
	}
	if target := Resolve(interpreter); target != "" {
		interpreter = target
	}
	return filepath.Base(interpreter)
}

// launcher matches the whole of what installers generate for a Python package's command. They differ in how they trim ".exe".
var launcher = regexp.MustCompile(`\A(?:(?:# -\*- coding: utf-8 -\*-|import re|import sys|)\n)*` +
	`(from [\w.]+ import \w+\n)\n*if __name__ == ["']__main__["']:\n` +
	`(?:    sys\.argv\[0\] = (?:re\.sub\(r["'][^"'\n]*["'], ["']{2}, sys\.argv\[0\]\)|sys\.argv\[0\]\.removesuffix\(["']\.exe["']\))\n` +
	`|    (?:el)?if sys\.argv\[0\]\.endswith\(["'][\w.-]+["']\):\n        sys\.argv\[0\] = sys\.argv\[0\]\[:-\d+\]\n)*` +
	`    (sys\.exit\([\w.]+\(\)\)\n)\z`)

func withoutBoilerplate(body string) string { return launcher.ReplaceAllString(body, "$1$2") }
