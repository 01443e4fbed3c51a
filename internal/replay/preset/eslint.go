package preset

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/assaybench/assay/internal/process"
	"github.com/assaybench/assay/internal/replay/format"
	"github.com/assaybench/assay/scoring"
)

// modulesSetting names a node_modules directory that holds the plugin and the parser.
const modulesSetting = "ASSAY_ESLINT_MODULES"

func inspectESLint(_ context.Context, tool Installation) (Setup, error) {
	places := moduleDirs(tool.Tool)
	var setup Setup
	var dir, version string
	for _, needed := range []struct{ name, variable string }{
		{"eslint", "ASSAY_ESLINT"},
		{"eslint-plugin-security", "ASSAY_ESLINT_PLUGIN"},
		{"@typescript-eslint/parser", "ASSAY_ESLINT_PARSER"},
		{"typescript", ""},
	} {
		if needed.name == "typescript" && !tool.Rules1 {
			// The parser loads it through typescript-estree, and either may have a copy of its own.
			estree, _ := findPackage(searched(dir), "@typescript-eslint/typescript-estree")
			dir, version = findPackage(searched(cmp.Or(estree, dir)), needed.name)
		} else {
			dir, version = findPackage(places, needed.name)
		}
		if dir == "" {
			return Setup{}, fmt.Errorf("%s is not installed beside %s, and %s names no node_modules directory that has it",
				needed.name, tool.Path, modulesSetting)
		}
		if needed.name != "eslint" {
			setup.Versions = append(setup.Versions, needed.name+" "+version)
		}
		if needed.variable != "" {
			setup.Env = append(setup.Env, needed.variable+"="+dir)
		}
		if needed.name == "eslint-plugin-security" {
			setup.Code = append(setup.Code, dir)
		}
		setup.Mounts = append(setup.Mounts, dir)
	}
	setup.Mounts = append(setup.Mounts, places...)
	return setup, nil
}

// moduleDirs returns the setting, then each node_modules that the program lies in.
func moduleDirs(tool process.Tool) []string {
	var places []string
	if set := os.Getenv(modulesSetting); set != "" {
		if dir := process.Resolve(set); dir != "" {
			places = append(places, dir)
		}
	}
	for _, path := range []string{tool.Path, process.Resolve(tool.Path)} {
		for ; len(path) > 1; path = filepath.Dir(path) {
			if filepath.Base(path) == "node_modules" && !slices.Contains(places, path) {
				places = append(places, path)
			}
		}
	}
	return places
}

// searched returns the directories in which Node looks for what the package in dir requires, in order.
func searched(dir string) (places []string) {
	for ; len(dir) > 1; dir = filepath.Dir(dir) {
		places = append(places, filepath.Join(dir, "node_modules"))
	}
	return places
}

func findPackage(places []string, name string) (dir, version string) {
	for _, place := range places {
		var manifest struct{ Version string }
		data, err := os.ReadFile(filepath.Join(place, name, "package.json"))
		if err == nil && json.Unmarshal(data, &manifest) == nil {
			return process.Resolve(filepath.Join(place, name)), manifest.Version
		}
	}
	return "", ""
}

func readESLint(_ context.Context, raw format.Raw) (format.Report, error) {
	var files []struct {
		FilePath string
		Messages []struct {
			RuleID, Message string
			Line, EndLine   int
		}
	}
	if err := json.Unmarshal(raw.Report, &files); err != nil {
		return format.Report{}, err
	}
	output := format.Report{}
	for _, file := range files {
		path := raw.Relative(file.FilePath)
		output.Read = append(output.Read, path)
		for _, message := range file.Messages {
			if message.RuleID == "" { // The file did not parse, or was ignored.
				output.Skip(path, message.Message)
				continue
			}
			output.Findings = append(output.Findings, scoring.Finding{
				Rule: message.RuleID, Path: path, Line: message.Line, EndLine: message.EndLine, Message: message.Message,
			})
		}
	}
	return output, nil
}
