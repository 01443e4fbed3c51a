package sarif

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

var errNoFile = errors.New("it names no file")

// A locator turns one run's artifact locations into paths under the root.
type locator struct {
	tree *tree
	run  *run
	// origins are where the log says the scanned tree was, perhaps on another machine.
	origins []string
	known   map[artifactLocation]string
	// cited are the files that results and notifications refer to.
	cited map[string]bool
}

var (
	sourceRootID = regexp.MustCompile(`(?i)^%?((src|source|project|repo|repository)[-_]?root|root[-_]?path|workspace)%?$`)
	uriScheme    = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]+:/`)
	driveLetter  = regexp.MustCompile(`^/*[A-Za-z]:(/|$)`)
)

func newLocator(tree *tree, run *run) *locator {
	l := &locator{tree: tree, run: run, known: map[artifactLocation]string{}, cited: map[string]bool{}}
	var places []address
	for id, base := range run.OriginalURIBaseIDs {
		if sourceRootID.MatchString(id) {
			places = append(places, base)
		}
	}
	for _, inv := range run.Invocations {
		places = append(places, inv.WorkingDirectory)
	}
	for _, place := range places {
		if origin, err := l.resolve(artifactLocation(place), unescape); err == nil && isAbsolute(origin) {
			l.origins = append(l.origins, origin)
		}
	}
	slices.Sort(l.origins)
	return l
}

func (l *locator) locate(loc artifactLocation) (string, error) {
	if artifact := at(l.run.Artifacts, loc.Index); artifact != nil && (loc.URI == "" || loc.URI == artifact.Location.URI && loc.URIBaseID == "") {
		loc = artifactLocation(artifact.Location)
	}
	if loc.URI == "" {
		return "", errNoFile
	}
	if name, known := l.known[loc]; known {
		return name, nil
	}
	name, err := l.place(loc, unescape)
	// Some tools write plain paths where URIs belong, so "%20" may mean itself.
	if strings.ContainsAny(loc.URI, `%#?\`) && !strings.Contains(loc.URI, "..") && (err != nil || !l.tree.has(name)) {
		for _, spelling := range []func(string) string{withSlashes, asWritten, withoutFragment} {
			if other, otherErr := l.place(loc, spelling); otherErr == nil && l.tree.has(other) {
				name, err = other, nil
				break
			}
		}
	}
	if err == nil {
		l.known[loc] = name
	}
	return name, err
}

func (l *locator) place(loc artifactLocation, spelling func(string) string) (string, error) {
	name, err := l.resolve(loc, spelling)
	if err != nil {
		return "", err
	}
	if !utf8.ValidString(name) || strings.ContainsRune(name, 0) {
		return "", fmt.Errorf("%q is not a name in UTF-8", loc.URI)
	}
	if name == "." {
		return "", errNoFile
	}
	if relative, ok := l.tree.seenFromAbove(name); ok {
		return relative, nil
	}
	if relative, ok := l.tree.relative(name); ok {
		return relative, nil
	}
	// The log was made elsewhere. Believe what it says of its root if the file is here too.
	for _, origin := range l.origins {
		if relative, ok := below(origin, name); ok && l.tree.has(relative) {
			return relative, nil
		}
	}
	// Some tools start a path with a slash, or with "file://", to mean the root.
	if relative, ok := below("/", name); ok && l.tree.has(relative) {
		return relative, nil
	}
	return "", fmt.Errorf("%q is not under the root", loc.URI)
}

// resolve follows a chain of base ids (§3.14.14). A base that the log leaves
// undefined, or gives no address, is the root.
func (l *locator) resolve(loc artifactLocation, spelling func(string) string) (string, error) {
	name := ""
	for range len(l.run.OriginalURIBaseIDs) + 1 {
		part, err := filePath(loc.URI, spelling)
		if err != nil {
			return "", err
		}
		name = path.Join(part, name)
		base, defined := l.base(loc.URIBaseID)
		if isAbsolute(name) || !defined {
			return path.Clean(name), nil
		}
		loc = base
	}
	return "", errors.New("its base ids form a loop")
}

func (l *locator) base(id string) (artifactLocation, bool) {
	bare := strings.Trim(id, "%")
	for _, spelling := range []string{id, bare, "%" + bare + "%"} {
		if base, defined := l.run.OriginalURIBaseIDs[spelling]; defined && id != "" {
			return artifactLocation(base), true
		}
	}
	return artifactLocation{}, false
}

// filePath returns the path in a file URI, a relative reference or a plain path.
func filePath(uri string, spelling func(string) string) (string, error) {
	if scheme, rest, found := strings.Cut(uri, ":"); found && strings.EqualFold(scheme, "file") {
		uri = rest
		if authority, found := strings.CutPrefix(rest, "//"); found {
			switch host, _, _ := strings.Cut(authority, "/"); strings.ToLower(host) {
			case "", "localhost":
				uri = authority[len(host):]
			case ".":
				uri = authority
			}
		}
	} else if uriScheme.MatchString(uri) {
		return "", fmt.Errorf("%q is not a file", uri)
	}
	name := spelling(uri)
	if driveLetter.MatchString(name) {
		name = strings.TrimLeft(name, "/")
	}
	return name, nil
}

func isAbsolute(name string) bool { return path.IsAbs(name) || driveLetter.MatchString(name) }

func asWritten(uri string) string   { return uri }
func withSlashes(uri string) string { return strings.ReplaceAll(uri, `\`, "/") }

func unescape(uri string) string {
	if plain, err := url.PathUnescape(uri); err == nil {
		uri = plain
	}
	return withSlashes(uri)
}

func withoutFragment(uri string) string {
	if end := strings.IndexAny(uri, "#?"); end >= 0 {
		uri = uri[:end]
	}
	return unescape(uri)
}
