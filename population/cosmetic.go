package population

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"sort"
	"strings"
)

// forgiveCosmetics takes back the edits of units that were only reformatted or given a new version.
func (c fileChange) forgiveCosmetics(ctx context.Context) error {
	var doubtful []*unit
	var inBefore, inAfter []Span
	for _, u := range slices.Concat(c.before.allUnits(), c.after.allUnits()) {
		switch {
		case len(u.edited) == 0 && (u.twin == nil || len(u.twin.edited) == 0):
		case u.statesVersion() && (u.twin == nil || u.twin.statesVersion()):
			u.edited = nil
		case u.twin == nil || u.file == c.after || u.moved:
		case slices.EqualFunc(u.code, u.twin.code, func(a, b string) bool { return a == b || u.versionless(a) == u.versionless(b) }):
			u.edited, u.twin.edited = nil, nil
		case u.gist() == u.twin.gist():
			doubtful, inBefore, inAfter = append(doubtful, u), append(inBefore, u.span), append(inAfter, u.twin.span)
		}
	}
	if len(doubtful) == 0 {
		return nil
	}
	// Spaces, brackets and quotes can matter, and only the grammar knows where.
	before, err := c.before.tokensByUnit(ctx, inBefore)
	if err != nil {
		return err
	}
	after, err := c.after.tokensByUnit(ctx, inAfter)
	for _, u := range doubtful {
		if len(before[u]) > 0 && slices.Equal(before[u], after[u.twin]) {
			u.edited, u.twin.edited = nil, nil
		}
	}
	return err
}

// gist returns a unit's code without anything that a formatter or a release might change.
func (u *unit) gist() string {
	if u.knownGist != "" {
		return u.knownGist
	}
	var gist []byte
	for _, line := range u.code {
		for _, b := range []byte(u.versionless(line)) {
			switch b {
			case ' ', '\t', '\f', ',', ';', '(', ')', '{', '}', '\'', '"', '\\':
			default:
				gist = append(gist, b)
			}
		}
	}
	u.knownGist = string(gist)
	return u.knownGist
}

func (f *file) tokensByUnit(ctx context.Context, wanted []Span) (map[*unit][]string, error) {
	byUnit := map[*unit][]string{}
	if f.outline.Tokens == nil {
		return byUnit, nil
	}
	tokens, err := f.outline.Tokens(ctx, wanted)
	if err != nil {
		return nil, fmt.Errorf("parsing %q: %w", f.path, err)
	}
	for _, token := range tokens {
		u := f.units[0]
		for {
			i := sort.Search(len(u.children), func(i int) bool { return u.children[i].span.End >= token.Span.End })
			if i == len(u.children) || u.children[i].span.Start > token.Span.Start {
				break
			}
			u = u.children[i]
		}
		byUnit[u] = append(byUnit[u], token.Text)
	}
	return byUnit, nil
}

var (
	// versionSetting is a line that gives a literal to a name for the project's version. A name such as
	// MIN_TLS_VERSION is a setting like any other.
	versionSetting = regexp.MustCompile(`(?i)^((?:[\w\s.$@]*[\s.])?["']?_*` +
		`(?:(?:app|api|lib|library|package|pkg|sdk|cli|client|current|build|release)?_?version(?:_?(?:info|string|str|number|tuple|major|minor|patch|micro|build|suffix|pre_?release))?|` +
		`(?:major|minor|patch|micro)(?:_?version)?|release(?:_?date)?)` +
		`_*["']?(?:\s+\w+|\s*:\s*\w+)?\s*(?::=|[:=])\s*)` +
		`(?:[(\[]?\s*(?:\d+|"[\w.+ -]*"|'[\w.+ -]*')\s*[,;]?\s*[)\]]?[,;]?\s*)+$`)
	// versionArgument is a version among other things on a line, as in a call of setup.
	versionArgument = regexp.MustCompile(`([(,]\s*|^)version\s*=\s*["']\d+\.\d[\w.+-]*["']`)
	// numeric starts the only kind of literal that is a version within a function, where a word may choose a protocol.
	numeric = regexp.MustCompile(`^[(\[\s"']*v?\d`)
	// dottedNumber is a version if it has three parts. With two it may be a number, and with four an address, whose last part may be left open.
	dottedNumber = regexp.MustCompile(`(["']\d+\.\d+\.\d+\.[*"']|\d+(?:\.\d+){2,})(?:[-+.]?(?:a|b|rc|alpha|beta|dev|post|pre|SNAPSHOT)\.?\d*\b)?`)
)

// versionless returns one of the unit's lines with any version in it masked.
func (u *unit) versionless(line string) string {
	const mask = "\x01"
	if mayNameVersion(line) {
		if setting := versionSetting.FindStringSubmatch(line); setting != nil && (u.isModule() || numeric.MatchString(line[len(setting[1]):])) {
			return setting[1] + mask
		}
		if u.isModule() {
			line = versionArgument.ReplaceAllString(line, "${1}version="+mask)
		}
	}
	if strings.Count(line, ".") < 2 || !strings.ContainsAny(line, "0123456789") {
		return line
	}
	return dottedNumber.ReplaceAllStringFunc(line, func(version string) string {
		if strings.Count(dottedNumber.FindStringSubmatch(version)[1], ".") > 2 {
			return version
		}
		return mask
	})
}

// mayNameVersion spares most lines the pattern, which is slow.
func mayNameVersion(line string) bool {
	line = strings.ToLower(line)
	return slices.ContainsFunc([]string{"version", "major", "minor", "patch", "micro", "release"}, func(word string) bool { return strings.Contains(line, word) })
}

// statesVersion reports whether a unit is a statement that does nothing but that.
func (u *unit) statesVersion() bool {
	return u.isStatement() && len(u.children) == 0 && mayNameVersion(strings.Join(u.code, " ")) && versionSetting.MatchString(strings.Join(u.code, " "))
}
