package population

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/assaybench/assay/internal/git"
)

// Limits on a patch, which is for people to read.
const (
	maxFilePatchBytes = 128 << 10
	maxPatchBytes     = 1 << 20
	contextLines      = 3
)

// unifiedDiff shows changes as a unified diff. It names what it cannot show, and says why.
func unifiedDiff(ctx context.Context, repo *git.Repo, changes []git.Change) (string, error) {
	var patch strings.Builder
	for _, change := range changes {
		fmt.Fprintf(&patch, "--- %s\n+++ %s\n", patchName("a/", change.Path, change.Old), patchName("b/", change.Path, change.New))
		body := "(not shown: the patch is too long)\n"
		if patch.Len() < maxPatchBytes {
			var err error
			if body, err = fileDiff(ctx, repo, change); err != nil {
				return "", err
			}
		}
		patch.WriteString(body)
	}
	return patch.String(), nil
}

func patchName(prefix, name string, version git.Version) string {
	switch {
	case version.ID == "":
		return "/dev/null"
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return strconv.QuoteToASCII(prefix + name)
	}
	return prefix + name
}

func fileDiff(ctx context.Context, repo *git.Repo, change git.Change) (string, error) {
	const tooLong = "(not shown: the change is too long)\n"
	var sides [2][]string
	for i, version := range []git.Version{change.Old, change.New} {
		if version.Mode == git.ModeSubmodule {
			sides[i] = []string{"Subproject commit " + string(version.ID)}
		} else if version.ID != "" {
			content, err := repo.SmallBlob(ctx, version.ID, maxSourceBytes)
			if errors.Is(err, git.ErrTooLarge) {
				return tooLong, nil
			} else if err != nil {
				return "", err
			}
			text, isText := decodeSource(content)
			if !isText {
				return "(not shown: the file is binary)\n", nil
			}
			sides[i] = splitLines(string(text))
		}
	}
	switch body := hunks(sides[0], sides[1]); {
	case body == "":
		return "(no line differs)\n", nil
	case len(body) > maxFilePatchBytes:
		return tooLong, nil
	default:
		return body, nil
	}
}

// A row is a line of a diff, with how many lines of each side come before it.
type row struct {
	sign          byte
	text          string
	before, after int
}

func interleave(before, after []string) []row {
	removed, added := diffLines(before, after)
	var rows []row
	for i, j := 0, 0; i < len(before) || j < len(after); {
		switch {
		case len(removed) > 0 && removed[0] == i:
			rows, removed, i = append(rows, row{'-', before[i], i, j}), removed[1:], i+1
		case len(added) > 0 && added[0] == j:
			rows, added, j = append(rows, row{'+', after[j], i, j}), added[1:], j+1
		default:
			rows, i, j = append(rows, row{' ', before[i], i, j}), i+1, j+1
		}
	}
	return rows
}

func hunks(before, after []string) string {
	rows := interleave(before, after)
	differs := func(r row) bool { return r.sign != ' ' }
	var out strings.Builder
	for {
		first := slices.IndexFunc(rows, differs)
		if first < 0 {
			return out.String()
		}
		last := first
		for i := first; i < len(rows) && i <= last+2*contextLines+1; i++ {
			if differs(rows[i]) {
				last = i
			}
		}
		end := min(len(rows), last+contextLines+1)
		writeHunk(&out, rows[max(0, first-contextLines):end])
		rows = rows[end:]
	}
}

func writeHunk(out *strings.Builder, rows []row) {
	before, after := 0, 0
	for _, r := range rows {
		before, after = before+count(r.sign != '+'), after+count(r.sign != '-')
	}
	fmt.Fprintf(out, "@@ -%d,%d +%d,%d @@\n", rows[0].before+count(before > 0), before, rows[0].after+count(after > 0), after)
	for _, r := range rows {
		fmt.Fprintf(out, "%c%s\n", r.sign, r.text)
	}
}
