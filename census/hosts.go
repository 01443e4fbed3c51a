package census

import (
	"errors"
	"slices"
	"strings"
)

// A frontEnd is another host name under which a forge serves its repositories.
type frontEnd struct {
	host   string
	prefix []string // what comes before the owner
	forge  string
}

var frontEnds = []frontEnd{
	{"api.github.com", []string{"repos"}, "github.com"},
	{"codeload.github.com", nil, "github.com"},
	{"github.dev", nil, "github.com"},
	{"media.githubusercontent.com", []string{"media"}, "github.com"},
	{"patch-diff.githubusercontent.com", []string{"raw"}, "github.com"},
	{"raw.github.com", nil, "github.com"},
	{"raw.githubusercontent.com", nil, "github.com"},
	{"redirect.github.com", nil, "github.com"},
	{"ssh.github.com", nil, "github.com"},
	{"altssh.gitlab.com", nil, "gitlab.com"},
	{"altssh.bitbucket.org", nil, "bitbucket.org"},
	{"api.bitbucket.org", []string{"2.0", "repositories"}, "bitbucket.org"},
}

// flatForges keep every repository at exactly owner/name.
var flatForges = []string{"github.com", "bitbucket.org", "codeberg.org", "gitea.com", "gitee.com", "git.sr.ht"}

// sitePages are first segments that look like an owner and are not.
var sitePages = map[string][]string{
	"github.com": {"advisories", "apps", "marketplace", "orgs", "settings", "sponsors", "topics", "user-attachments", "users"},
	"gitlab.com": {"api", "dashboard", "explore", "groups", "users"},
}

// repositoryPages start a page within a repository on GitLab, Gitea, Bitbucket, cgit or Gitiles.
var repositoryPages = []string{
	"archive", "blame", "blob", "branches", "commit", "commits", "compare", "diff", "issues", "log", "merge_requests",
	"patch", "plain", "pull", "pull-requests", "pulls", "raw", "refs", "releases", "repository", "src", "tags", "tree",
	"wiki", "wikis",
}

func isForge(host string) bool {
	return host == "gitlab.com" || slices.Contains(flatForges, host) ||
		slices.ContainsFunc(frontEnds, func(f frontEnd) bool { return f.host == host })
}

// repository cuts a location down to the repository that it lies in.
func (l location) repository() (location, error) {
	l = l.onForge()
	length, marked := l.repositoryLength()
	// Only a plain git server keeps repositories with no owner.
	ownerless := !l.hasOwners() && (marked || !l.web || l.servesOnlyGit())
	if length == 0 || length == 1 && !ownerless || slices.Contains(sitePages[l.host], l.path[0]) {
		return location{}, errNoName
	}
	l.path = slices.Clone(l.path[:length])
	name := &l.path[length-1]
	if length > 1 {
		*name, _, _ = strings.Cut(*name, "@") // pip and Go put a revision here.
	}
	for strings.HasSuffix(*name, ".git") {
		*name = strings.TrimSuffix(*name, ".git")
	}
	for _, segment := range l.path {
		if !segmentName.MatchString(segment) || strings.Trim(segment, ".") == "" || strings.HasSuffix(segment, ".git") {
			return location{}, errors.New("an owner or name is letters, digits, dots, dashes and underscores, and cannot start with a dash")
		}
	}
	return l, nil
}

// onForge rewrites the addresses of raw files, archives and APIs as the forge's own.
func (l location) onForge() location {
	startsWith := func(prefix ...string) bool {
		return len(l.path) >= len(prefix) && slices.Equal(l.path[:len(prefix)], prefix)
	}
	for _, front := range frontEnds {
		if l.host != front.host {
			continue
		}
		if !startsWith(front.prefix...) {
			return location{host: front.forge}
		}
		return location{host: front.forge, path: l.path[len(front.prefix):]}
	}
	switch {
	case startsWith("api", "v4", "projects"), startsWith("api", "v1", "repos"):
		l.path = l.path[3:]
	case l.host == "ssh.dev.azure.com" && len(l.path) == 4:
		return location{host: "dev.azure.com", path: []string{l.path[1], l.path[2], "_git", l.path[3]}}
	}
	return l
}

// repositoryLength counts the segments that name the repository. marked is set
// if the address itself shows where they end.
func (l location) repositoryLength() (length int, marked bool) {
	if slices.Contains(flatForges, l.host) {
		return min(2, len(l.path)), false
	}
	firstPage := 2
	if l.servesOnlyGit() && len(l.path) == 2 && l.path[1] == "commit" {
		firstPage = 1 // cgit
	}
	for i, segment := range l.path {
		switch {
		case segment == "-" || segment == "+" || segment == ".git":
			return i, true
		case segment == "_git" && i+1 < len(l.path):
			return i + 2, true
		case i >= firstPage && slices.Contains(repositoryPages, segment) && !l.endIsMarkedAfter(i):
			return i, true
		case strings.HasSuffix(segment, ".git"), i > 0 && strings.Contains(segment, "@"):
			return i + 1, true
		}
	}
	return len(l.path), false
}

// endIsMarkedAfter tells a subgroup or project called "src" or "issues" from the page of that name.
func (l location) endIsMarkedAfter(i int) bool {
	return slices.Contains(l.path[i:], "-") || strings.HasSuffix(l.path[len(l.path)-1], ".git")
}

func (l location) hasOwners() bool {
	label, _, _ := strings.Cut(l.host, ".")
	return isForge(l.host) || slices.Contains([]string{"github", "gitlab", "gitea", "bitbucket"}, label)
}

func (l location) servesOnlyGit() bool {
	return strings.HasPrefix(l.host, "git.") || strings.HasPrefix(l.host, "cgit.") || strings.HasSuffix(l.host, ".googlesource.com")
}
