package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/internal/replay/preset"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// rulesFile lies beside the trees in a bench, and is what {ruleset} stands for.
const rulesFile = "ruleset.json"

// A RulesetSpec names Semgrep rules in a git repository. Its commit pins them.
type RulesetSpec struct {
	Repository manifest.RepositoryID `toml:"repository" json:"repository"`
	Commit     manifest.GitID        `toml:"commit" json:"commit"`
	Paths      []string              `toml:"paths" json:"paths,omitempty"`
	Category   string                `toml:"category" json:"category,omitempty"`
	Licence    string                `toml:"licence" json:"-"`
}

var fullCommit = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// String credits the rules, in an arm's version.
func (s RulesetSpec) String() string {
	return fmt.Sprintf("rules of %s at %.10s (licence: %s)", s.Repository, s.Commit, cmp.Or(s.Licence, "not stated"))
}

// takeOwnRules removes from the arm's arguments each --config that names the user's rules. They join its rule set instead.
func (a *Arm) takeOwnRules() error {
	var kept []string
	for args := a.spec.Args; len(args) > 0; args = args[1:] {
		option, value, joined := strings.Cut(args[0], "=")
		if !joined && len(args) > 1 {
			value = args[1]
		}
		if !slices.Contains([]string{"--config", "-c", "-f"}, option) || strings.HasPrefix(value, "{") {
			kept = append(kept, args[0])
			continue
		}
		if _, err := os.Stat(a.abs(value)); err != nil || value == "" {
			return fmt.Errorf("args: %s %q names no file or directory; rules from a registry or an address cannot be pinned, so save them to a file first", option, value)
		}
		if a.rulePaths = append(a.rulePaths, a.abs(value)); !joined {
			args = args[1:]
		}
	}
	a.spec.Args = kept
	return nil
}

// chooseRules settles where an arm's rules come from. The user's own take the place
// of a preset's, and decide which ecosystems the arm reads and whether it can work file by file.
func (a *Arm) chooseRules(own Spec) error {
	if a.spec.Reader != preset.Semgrep {
		if a.spec.Ruleset != nil {
			return fmt.Errorf("only an arm with reader = %q can have a [ruleset]", preset.Semgrep)
		}
		return nil
	}
	if err := a.takeOwnRules(); err != nil {
		return err
	}
	if len(a.rulePaths) > 0 {
		a.spec.Ruleset = own.Ruleset
	}
	switch set := a.spec.Ruleset; {
	case set != nil && (set.Repository == "" || !fullCommit.MatchString(string(set.Commit))):
		return errors.New("[ruleset] needs a repository, as host/owner/name, and the full id of a commit")
	case set == nil && len(a.rulePaths) == 0:
		return errors.New(`it has no rules: give args = ["--config", "rules.yaml"], or a [ruleset]`)
	}
	rules, err := a.readOwnRules()
	if err != nil {
		return err
	}
	a.spec.FileByFile = a.spec.FileByFile && !slices.ContainsFunc(a.inUse(rules), preset.Rule.NeedsTree)
	if a.spec.Ruleset == nil && len(own.Ecosystems) == 0 {
		a.spec.Ecosystems = slices.DeleteFunc(lang.Ecosystems(), func(e scoring.Ecosystem) bool { return len(rulesFor(e, rules)) == 0 })
		if len(a.spec.Ecosystems) == 0 {
			return fmt.Errorf("none of its rules is for %s source", lang.Titles())
		}
	}
	return nil
}

// readOwnRules keeps ids as they are written, but for those that several files use.
func (a *Arm) readOwnRules() (rules []preset.Rule, _ error) {
	for _, path := range a.rulePaths {
		dir, root := filepath.Split(path)
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			dir, root = path, "."
		}
		found, err := preset.ReadRules(os.DirFS(dir), root)
		if err == nil && len(found) == 0 {
			err = fmt.Errorf("%s holds none", filepath.Base(path))
		}
		if err != nil {
			return nil, fmt.Errorf("rules in %s: %w", dir, err)
		}
		rules = append(rules, found...)
	}
	uses := map[string]int{}
	for _, rule := range rules {
		uses[rule.ID]++
	}
	for i := range rules {
		if uses[rules[i].ID] > 1 {
			rules[i].Qualify()
		}
	}
	return rules, nil
}

func rulesFor(ecosystem scoring.Ecosystem, rules []preset.Rule) []preset.Rule {
	return slices.DeleteFunc(slices.Clone(rules), func(rule preset.Rule) bool { return !rule.Reads(ecosystem) })
}

// inUse returns the rules that can match in some case.
func (a *Arm) inUse(rules []preset.Rule) (used []preset.Rule) {
	for _, ecosystem := range either(a.spec.Ecosystems, lang.Ecosystems()) {
		used = append(used, rulesFor(ecosystem, rules)...)
	}
	return used
}

func (s RulesetSpec) read(ctx context.Context, job Job) (rules []preset.Rule, _ error) {
	source, err := job.openRepository(ctx, s.Repository)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	tree, err := source.Tree(ctx, manifest.Tree{Commit: s.Commit})
	if err != nil {
		return nil, err
	}
	for _, root := range either(s.Paths, []string{"."}) {
		found, err := preset.ReadRules(tree.FS(ctx, func(string) {}), filepath.Clean(root))
		if err != nil {
			return nil, err
		}
		for _, rule := range found {
			if rule.Qualify(); s.Category == "" || rule.In(s.Category) {
				rules = append(rules, rule)
			}
		}
	}
	return rules, nil
}

// Rulesets returns the file that {ruleset} names for each ecosystem, if the job's arm has one. It holds only
// that ecosystem's rules, since loading them is most of a run. It uses only the job's Arm and Locate.
func Rulesets(ctx context.Context, job Job) (map[scoring.Ecosystem][]byte, error) {
	spec := job.Arm.spec
	if spec.Reader != preset.Semgrep {
		return nil, nil
	}
	rules, err := job.Arm.readOwnRules()
	if err != nil {
		return nil, err
	}
	if spec.Ruleset != nil {
		pinned, err := spec.Ruleset.read(ctx, job)
		if err != nil {
			return nil, fmt.Errorf("the %s: %w; put a clone with that commit among the mirrors (there, run: git clone --bare https://%s %[3]s), "+
				"or name rules of your own (docs/presets.md)", spec.Ruleset, err, spec.Ruleset.Repository)
		}
		rules = append(rules, pinned...)
	}
	files := map[scoring.Ecosystem][]byte{}
	for _, ecosystem := range lang.Ecosystems() {
		chosen := rulesFor(ecosystem, rules)
		switch byPath := slices.IndexFunc(chosen, preset.Rule.NeedsTree); {
		case len(spec.Ecosystems) > 0 && !slices.Contains(spec.Ecosystems, ecosystem): // Only a canary can be in it.
		case len(chosen) == 0:
			return nil, fmt.Errorf("none of its rules is for %s; list under ecosystems those that they are for", lang.Of(ecosystem).Title)
		case byPath >= 0 && spec.FileByFile:
			return nil, fmt.Errorf("the rule %s depends on paths, so use a copy of the preset with file_by_file = false (assay inspect preset semgrep)", chosen[byPath].ID)
		}
		if files[ecosystem], err = preset.JoinRules(chosen); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (b *bench) writeRules(ecosystem scoring.Ecosystem) error {
	if b.rules == nil {
		return nil
	}
	return os.WriteFile(b.path(rulesFile), b.rules[ecosystem], 0o600)
}
