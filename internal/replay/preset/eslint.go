package preset

import (
	_ "embed" // for the configuration
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/assaybench/assay/internal/process"
	"github.com/assaybench/assay/scoring"
)

//go:embed eslint.config.cjs
var eslintConfig []byte

// modulesSetting names a node_modules directory that holds the plugin and the parser.
const modulesSetting = "ASSAY_ESLINT_MODULES"

const eslintInstall = "npm install --global eslint@9 eslint-plugin-security @typescript-eslint/parser typescript"

var eslint = Preset{
	Install:   eslintInstall,
	Ecosystem: scoring.JavaScript,
	Args:      []string{"--config", "{config}", "--no-config-lookup", "--no-inline-config", "--no-ignore", "--format", "json", "--", "{changed}"},
	Rules: table{
		"code-injection":      {"eval-with-expression", "non-literal-require"},
		"command-injection":   {"child-process"},
		"csrf":                {"no-csrf-before-method-override"},
		"path-traversal":      {"non-literal-fs-filename"},
		"prototype-pollution": {"object-injection"},
		"redos":               {"non-literal-regexp", "unsafe-regex"},
		"weak-randomness":     {"pseudoRandomBytes"},
		"xss":                 {"disable-mustache-escape"},
		"":                    {"bidi-characters", "buffer-noassert", "invisible-characters", "new-buffer", "possible-timing-attacks"},
	}.rules("security/detect-"),
	Canary: "export function run(text) {\n  return eval(text);\n}\n", CanaryExtension: ".js", CanaryRule: "security/detect-eval-with-expression",
	Prepare: prepareESLint,
	Read:    readESLint,
}

func prepareESLint(tool process.Tool) (Setup, error) {
	places := moduleDirs(tool)
	setup := Setup{Config: eslintConfig}
	for _, needed := range []struct{ name, variable string }{
		{"eslint", "ASSAY_ESLINT"},
		{"eslint-plugin-security", "ASSAY_ESLINT_PLUGIN"},
		{"@typescript-eslint/parser", "ASSAY_ESLINT_PARSER"},
		{"typescript", ""},
	} {
		dir, version := findPackage(places, needed.name)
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

func readESLint(stdout []byte, root string) (Output, error) {
	var files []struct {
		FilePath string
		Messages []struct {
			RuleID, Message string
			Line, EndLine   int
		}
	}
	if err := json.Unmarshal(stdout, &files); err != nil {
		return Output{}, err
	}
	output := Output{Skipped: map[string]string{}}
	for _, file := range files {
		path := relative(root, file.FilePath)
		output.Read = append(output.Read, path)
		for _, message := range file.Messages {
			if message.RuleID == "" { // The file did not parse, or was ignored.
				output.Skipped[path] = message.Message
				continue
			}
			output.Findings = append(output.Findings, scoring.Finding{
				Rule: message.RuleID, Path: path, Line: message.Line, EndLine: message.EndLine, Message: message.Message,
			})
		}
	}
	return output, nil
}
