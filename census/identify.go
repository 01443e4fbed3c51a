package census

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/assaybench/assay/internal/input/table"
	"github.com/assaybench/assay/internal/input/textfile"
	"github.com/assaybench/assay/manifest"
)

const maxAddressLength = 4096

var (
	hostName    = regexp.MustCompile(`^([a-z0-9]([a-z0-9-]*[a-z0-9])?\.)+[a-z0-9]([a-z0-9-]*[a-z0-9])?$`)
	segmentName = regexp.MustCompile(`^[a-z0-9_.~][a-z0-9_.+~-]*$`)
	schemes     = []string{"https", "http", "ssh", "git"}
	shorthands  = map[string]string{
		"github:": "github.com/", "gitlab:": "gitlab.com/", "bitbucket:": "bitbucket.org/",
		"pkg:github/": "github.com/", "pkg:gitlab/": "gitlab.com/", "pkg:bitbucket/": "bitbucket.org/",
	}

	errNoHost = errors.New("it names no host; write it as https://host/owner/name")
	errNoName = errors.New("it names no repository; write it as https://host/owner/name")
)

// Identify returns the one identity that every spelling of a repository's address
// shares: "host/owner/name" in lower case, with any GitLab subgroups between. The
// scheme, credentials, port, ".git" and any page within the repository are dropped.
//
// An identity is safe to use as a relative path or an argument: it is ASCII, and no
// part of it is dots alone or starts with a dash. An error never repeats credentials.
func Identify(address string) (manifest.RepositoryID, error) {
	if len(address) > maxAddressLength {
		return "", fmt.Errorf("a repository address is at most %d bytes long", maxAddressLength)
	}
	address = table.Trim(address)
	at, err := locate(strings.ToLower(strings.Trim(address, "<>\"'`“”‘’")))
	if err == nil {
		at, err = at.repository()
	}
	if err != nil {
		return "", fmt.Errorf("%q is not a repository address: %w", redact(address), cmp.Or(textfile.CheckDecoded("it", address), err))
	}
	return manifest.RepositoryID(at.host + "/" + strings.Join(at.path, "/")), nil
}

// A location is a host and the decoded segments of a path on it.
type location struct {
	host string
	path []string
	// web is set if the address may be any page of a site, not only a repository.
	web bool
}

func locate(address string) (location, error) {
	if strings.ContainsFunc(address, unicode.IsControl) || strings.ContainsRune(address, '\\') {
		return location{}, errors.New("it holds a control character or a backslash")
	}
	if strings.HasPrefix(address, "-") {
		return location{}, errors.New("it starts with a dash")
	}
	scheme, rest, err := cutScheme(address)
	if err != nil {
		return location{}, err
	}
	rest, _, _ = strings.Cut(rest, "#")
	rest, query, _ := strings.Cut(rest, "?")
	host, path, err := cutHost(rest, scheme)
	if err != nil {
		return location{}, err
	}
	if project := gitwebProject(query); project != "" {
		path = project
	}
	if decoded, err := url.PathUnescape(path); err == nil {
		path = strings.ToLower(decoded)
	}
	segments := strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
	if slices.Contains(segments, "..") {
		return location{}, errors.New(`its path holds ".."`)
	}
	return location{host: host, path: segments, web: strings.HasPrefix(scheme, "http")}, nil
}

func cutScheme(address string) (scheme, rest string, err error) {
	address = strings.TrimPrefix(strings.TrimPrefix(address, "scm:git:"), "git+")
	for prefix, host := range shorthands {
		if rest, ok := strings.CutPrefix(address, prefix); ok {
			return "", host + rest, nil
		}
	}
	scheme, rest, ok := strings.Cut(address, "://")
	if !ok || strings.ContainsAny(scheme, "/?#") {
		return "", strings.TrimPrefix(address, "//"), nil
	}
	if scheme = strings.TrimSuffix(scheme, "+git"); !slices.Contains(schemes, scheme) {
		return "", "", errors.New("its scheme is not https, http, ssh or git")
	}
	return scheme, rest, nil
}

func cutHost(rest, scheme string) (host, path string, err error) {
	authority, path, _ := strings.Cut(rest, "/")
	authority = authority[strings.LastIndexByte(authority, '@')+1:]
	host, afterColon, hasColon := strings.Cut(authority, ":")
	host = strings.TrimSuffix(host, ".")
	for strings.HasPrefix(host, "www.") {
		host = host[len("www."):]
	}
	if !hostName.MatchString(host) {
		return "", "", errNoHost
	}
	if hasColon && strings.Contains(path, "@") && !isForge(host) {
		// What looks like host:port/path may be user:password, cut at a slash in the password.
		return "", "", errors.New("its credentials cannot be told from its host; leave them out")
	}
	// Without a scheme, host:123/name is an owner called 123 and host:123/owner/name is a port.
	numeric := strings.Trim(afterColon, "0123456789") == ""
	if isPort := numeric && (scheme != "" || strings.Contains(strings.Trim(path, "/"), "/")); !isPort {
		path = afterColon + "/" + path
	}
	return host, path, nil
}

// gitwebProject returns the repository that a gitweb page names in its query.
func gitwebProject(query string) string {
	for field := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == ';' || r == '&' }) {
		if project, ok := strings.CutPrefix(field, "p="); ok && strings.HasSuffix(project, ".git") {
			return project
		}
	}
	return ""
}

// redact drops every part of an address in which a secret can travel.
func redact(address string) string {
	query := strings.IndexAny(address, "?#")
	if query < 0 {
		query = len(address)
	}
	switch at := strings.LastIndexByte(address, '@'); {
	case at >= query:
		return "…"
	case at >= 0:
		return "…" + address[at:query]
	}
	// Credentials whose host was cut off look like user:password.
	rest := address[:query]
	if _, afterScheme, ok := strings.Cut(rest, "://"); ok {
		rest = afterScheme
	}
	if colon := strings.IndexByte(rest, ':'); colon >= 0 {
		return address[:query-len(rest)+colon] + ":…"
	}
	return address[:query]
}
