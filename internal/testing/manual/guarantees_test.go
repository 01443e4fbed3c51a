package manual_test

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

func TestEveryGuaranteeNamesATestThatExists(t *testing.T) {
	exists := map[string]bool{}
	declaration := regexp.MustCompile(`(?m)^func (Test\w+)\(\w+ \*testing\.T\)`)
	walk(t, "_test.go", func(file string) {
		for _, match := range declaration.FindAllStringSubmatch(read(t, file), -1) {
			exists[path.Base(path.Dir("root/"+file))+"."+match[1]] = true
		}
	})
	rows, named := 0, regexp.MustCompile("`([^`]+)`")
	for line := range strings.Lines(read(t, "docs/guarantees.md")) {
		if !strings.HasPrefix(line, "| ") || strings.HasSuffix(line, "| Tests |\n") {
			continue
		}
		rows++
		tests := named.FindAllStringSubmatch(line, -1)
		if len(tests) == 0 {
			t.Errorf("no test is named for %s", line)
		}
		for _, test := range tests {
			if !exists[test[1]] {
				t.Errorf("there is no test %s", test[1])
			}
		}
	}
	if rows == 0 {
		t.Error("the page lists no guarantee")
	}
}

func TestEveryRequirementIsAGuarantee(t *testing.T) {
	requirements, err := os.ReadFile(root + "/../shared/requirements.md")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the list of requirements does not lie beside this checkout")
	} else if err != nil {
		t.Fatal(err)
	}
	page, group := read(t, "docs/guarantees.md"), ""
	for _, match := range regexp.MustCompile(`(?m)^(?:## ([A-Z]+):|(\d+)\. )`).FindAllStringSubmatch(string(requirements), -1) {
		if match[1] != "" {
			group = match[1]
		} else if id := group + "-" + match[2]; !strings.Contains(page, "\n| "+id+" | ") {
			t.Errorf("%s is missing", id)
		}
	}
	if group == "" {
		t.Error("no requirement was found")
	}
}
