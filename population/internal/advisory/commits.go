package advisory

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/manifest"
)

const shortestCommit = 7

var (
	commitID = regexp.MustCompile(`^([0-9a-f]{7,40}|[0-9a-f]{64})$`)
	// In each pattern, the first group is the repository or a page of it, and the second the commit.
	commitLinks = []*regexp.Regexp{
		// GitHub, GitLab, Bitbucket and Gitea, also within a pull request.
		regexp.MustCompile(`^([^?#]+?)/commit/([0-9a-f]+)(?:\.patch|\.diff)?(?:[/?#].*)?$`),
		regexp.MustCompile(`^([^?#]+?)/commits/([0-9a-f]+)(?:\.patch|\.diff|/raw)?/?(?:[?#].*)?$`),
		regexp.MustCompile(`^([^?#]+?)/pull/\d+/(?:files|changes)/([0-9a-f]+)/?(?:[?#].*)?$`),
		regexp.MustCompile(`^([^?#]+?)/merge_requests/\d+/diffs\?(?:.*&)?commit_id=([0-9a-f]+)(?:[&#].*)?$`),
		// cgit, gitweb and Gitiles.
		regexp.MustCompile(`^([^?#]+?)/(?:commit|patch)(?:/[^?#]*)?\?(?:.*[&;])?id=([0-9a-f]+)(?:[&;#].*)?$`),
		regexp.MustCompile(`^([^#]+?)[?&;]a=(?:commit|commitdiff|patch)(?:[&;].*)?[&;]h=([0-9a-f]+)(?:[&;#].*)?$`),
		regexp.MustCompile(`^([^?#]+?)/\+/([0-9a-f]+)(?:\^!)?/?(?:[?#].*)?$`),
	}
	// Gerrit puts the number of a review where Gitiles puts a commit.
	gerritPage = regexp.MustCompile(`^(?:[a-z+]+://)?[^/]*review[^/]*/(?:#/)?c/`)
	// A page of files may have a directory called "commit", and Gitea shows files at src/commit/ID.
	filePage = regexp.MustCompile(`^(?:[a-z+]+://)?[^/]+/[^/]+/.+/(?:(?:blob|tree|raw|blame|wiki)/.*|src|raw|blame|media|commits)$`)
)

// parseCommit accepts a full or abbreviated commit id. Zeros alone mean "none".
func parseCommit(text string) (string, bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	return text, commitID.MatchString(text) && strings.Trim(text, "0") != ""
}

func commitOrNone(text string) string {
	if commit, ok := parseCommit(text); ok {
		return commit
	}
	return ""
}

// parseCommitLink reads the address of a page that shows one commit.
func parseCommitLink(link string) (manifest.Fix, bool) {
	if len(link) > 4096 {
		return manifest.Fix{}, false
	}
	if decoded, err := url.PathUnescape(link); err == nil {
		link = decoded
	}
	// Links lifted from prose keep the punctuation around them.
	link = strings.Trim(strings.ToLower(strings.TrimSpace(link)), "<>().,")
	if !slices.ContainsFunc([]string{"commit", "patch", "/pull/", "/+/"}, func(word string) bool { return strings.Contains(link, word) }) {
		return manifest.Fix{}, false
	}
	for _, pattern := range commitLinks {
		match := pattern.FindStringSubmatch(link)
		if match == nil || filePage.MatchString(match[1]) || gerritPage.MatchString(match[1]) {
			continue
		}
		repository, err := census.Identify(match[1])
		if commit, ok := parseCommit(match[2]); ok && err == nil {
			return manifest.Fix{Repository: repository, Commit: commit}, true
		}
	}
	return manifest.Fix{}, false
}

// A commitSet holds commit ids, and finds one by a longer or shorter spelling.
type commitSet map[string][]string

func (s commitSet) add(text string) {
	if commit, ok := parseCommit(text); ok {
		s[commit[:shortestCommit]] = append(s[commit[:shortestCommit]], commit)
	}
}

func (s commitSet) has(commit string) bool {
	return slices.ContainsFunc(s[commit[:shortestCommit]], func(other string) bool { return sameCommit(commit, other) })
}

func sameCommit(a, b string) bool { return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) }
