package manual_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/assaybench/assay/internal/testing/testenv"
)

const root = "../../.."

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(root, path))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// blocks returns the fenced code of one language in a page.
func blocks(page, language string) (code []string) {
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```$").FindAllStringSubmatch(page, -1) {
		code = append(code, match[1])
	}
	return code
}

func TestTheCommandsOfTheManualRun(t *testing.T) {
	testenv.Slow(t)
	bin := t.TempDir()
	if output, err := exec.Command("go", "build", "-o", bin, root+"/cmd/assay").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	checkout, err := filepath.Abs(root)
	if err != nil {
		t.Fatal(err)
	}
	environment := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "ASSAY_") })
	environment = append(environment, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"), "CHECKOUT="+checkout)

	for page, tools := range map[string][]string{
		"measuring":    {"bandit", "ruff"},
		"debugging":    {"bandit"},
		"ci":           {"bandit"},
		"admission":    {"bandit", "ssh-keygen"},
		"embedding":    nil,
		"auditing":     {"ssh-keygen"},
		"pruning":      nil,
		"architecture": nil,
	} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			for _, tool := range tools {
				testenv.Tool(t, tool)
			}
			text, dir := read(t, "docs/"+page+".md"), t.TempDir()
			for _, program := range blocks(text, "go") {
				if err := os.WriteFile(filepath.Join(dir, "main.go"), []byte(program), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			script := blocks(text, "sh")
			if len(script) == 0 {
				t.Fatal("the page has no sh block")
			}
			command := exec.CommandContext(t.Context(), testenv.Tool(t, "bash"), "-exo", "pipefail", "-c", strings.Join(script, "\n"))
			command.Dir, command.Env = dir, environment
			if output, err := command.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, output[max(0, len(output)-4000):])
			}
		})
	}
}

// walk calls visit with each of the project's own files that has this suffix.
func walk(t *testing.T, suffix string, visit func(path string)) {
	t.Helper()
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules" || entry.Name() == "testdata"):
			return fs.SkipDir
		case strings.HasSuffix(path, suffix):
			visit(path)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func anchors(page string) (all []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(page, -1) {
		kept := regexp.MustCompile(`[^\pL\pN _-]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		all = append(all, strings.ReplaceAll(kept, " ", "-"))
	}
	return all
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	walk(t, ".md", func(page string) {
		for _, match := range link.FindAllStringSubmatch(read(t, page), -1) {
			target, anchor := page, match[2]
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			if _, err := os.Stat(filepath.Join(root, target)); err != nil {
				t.Errorf("%s links to %s, which is missing", page, target)
			} else if anchor != "" && !slices.Contains(anchors(read(t, target)), anchor) {
				t.Errorf("%s links to #%s, which is no heading of %s", page, anchor, target)
			}
		}
	})
}

func TestTheREADMEListsEveryPage(t *testing.T) {
	readme := read(t, "README.md")
	walk(t, ".md", func(page string) {
		if strings.HasPrefix(page, "docs/") && !strings.Contains(readme, "("+page+")") {
			t.Errorf("the README does not link to %s", page)
		}
	})
}
