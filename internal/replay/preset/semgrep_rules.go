package preset

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/scoring"
)

// A Rule is one of Semgrep's.
type Rule struct {
	ID        string
	Languages []string
	Mode      string
	Paths     struct{ Include, Exclude []string }
	Metadata  struct{ Category any }

	// file is where it was read, and whole is all that it says.
	file  string
	whole map[string]any
}

// ReadRules returns the rules in a file, or in the YAML files under a directory that are neither hidden nor tests.
func ReadRules(fsys fs.FS, root string) (rules []Rule, _ error) {
	err := fs.WalkDir(fsys, root, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name != root && entry.IsDir() && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case entry.IsDir() || name != root && (!ruleFile.MatchString(entry.Name()) || ruleTest.MatchString(entry.Name())):
			return nil
		}
		data, err := fs.ReadFile(fsys, name)
		if err != nil {
			return err
		}
		found, err := parseRules(name, data)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		rules = append(rules, found...)
		return nil
	})
	return rules, err
}

var (
	ruleFile = regexp.MustCompile(`^[^.].*\.ya?ml$`)
	ruleTest = regexp.MustCompile(`\.(test|fixed)\.ya?ml$`)
)

func parseRules(name string, data []byte) ([]Rule, error) {
	var file struct{ Rules []yaml.Node }
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	if err := decoder.Decode(&file); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF) {
		return nil, errors.New(`it has more than one YAML document; put all its rules in one list`)
	}
	if file.Rules == nil {
		return nil, errors.New(`it has no list of "rules"`)
	}
	rules := make([]Rule, len(file.Rules))
	for i, node := range file.Rules {
		rule := &rules[i]
		if err := errors.Join(node.Decode(rule), node.Decode(&rule.whole)); err != nil {
			return nil, err
		}
		if rule.file = name; rule.ID == "" || len(rule.Languages) == 0 && rule.Mode != "join" {
			return nil, fmt.Errorf("line %d: a rule needs an id and languages", node.Line)
		}
	}
	return rules, nil
}

// Qualify puts the path of the rule's file before its id, as Semgrep's registry does.
func (r *Rule) Qualify() {
	stem := strings.TrimSuffix(r.file, path.Ext(r.file))
	r.ID = notInID.ReplaceAllString(stem, ".") + "." + r.ID
}

var notInID = regexp.MustCompile(`[^\w.-]+`)

// In reports whether the rule's metadata puts it in a category.
func (r Rule) In(category string) bool { return r.Metadata.Category == category }

// Reads reports whether the rule can match in an ecosystem's source.
func (r Rule) Reads(ecosystem scoring.Ecosystem) bool {
	return r.Mode == "join" || slices.ContainsFunc(r.Languages, func(name string) bool {
		if slices.Contains([]string{"generic", "regex", "none"}, strings.ToLower(name)) { // Most of these are for templates.
			return len(r.Paths.Include) == 0 || slices.ContainsFunc(r.Paths.Include, mayBeSource)
		}
		language := lang.Named(strings.TrimRight(name, "23")) // as in python2
		return language != nil && language.Ecosystem == ecosystem
	})
}

var ending = regexp.MustCompile(`(\.|^\*)(\w+)$`)

// mayBeSource is false for a pattern that asks for the ending of some other kind of file.
func mayBeSource(pattern string) bool {
	match := ending.FindStringSubmatch(pattern)
	return match == nil || lang.OfPath("."+match[2]) != nil
}

var onlyExtension = regexp.MustCompile(`^\*\.\w+$`)

// NeedsTree reports whether the rule depends on more of a file than its content and extension.
func (r Rule) NeedsTree() bool {
	byName := func(pattern string) bool { return !onlyExtension.MatchString(pattern) }
	return r.Mode == "join" || slices.ContainsFunc(slices.Concat(r.Paths.Include, r.Paths.Exclude), byName)
}

// JoinRules returns one file of rules. It is JSON, which Semgrep loads several times faster than YAML.
func JoinRules(rules []Rule) ([]byte, error) {
	joined := []json.RawMessage{}
	for _, rule := range rules {
		whole := maps.Clone(rule.whole)
		whole["id"] = rule.ID
		text, err := json.Marshal(whole)
		if err != nil {
			return nil, fmt.Errorf("%s: the rule %s: %w", rule.file, rule.ID, err)
		}
		joined = append(joined, text)
	}
	return json.Marshal(map[string][]json.RawMessage{"rules": joined})
}
