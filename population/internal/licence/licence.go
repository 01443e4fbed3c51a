// Package licence decides whether some files of a repository are clearly under one
// permissive licence. Whatever it cannot be sure of, it refuses.
package licence

import (
	"bytes"
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/internal/input/textfile"
)

const maxFileBytes = 2 << 20

// A Doubt is an error that says why content may not be published. It names nothing.
type Doubt string

// The doubts.
const (
	NoLicence     Doubt = "no-licence"
	NotPermissive Doubt = "not-clearly-permissive"
	Mixed         Doubt = "mixed-licences"
	Unreadable    Doubt = "unreadable"
)

func (d Doubt) Error() string { return string(d) }

// A Grant is the licence that covers some content, with what must accompany a copy.
type Grant struct {
	// ID is the SPDX identifier.
	ID string
	// Texts are the licence and notice files, each once.
	Texts []string
	// Copyrights are the notices in the content's own headers.
	Copyrights []string
}

// Content is some paths as they stand in some commits, and other versions of those files.
type Content struct {
	Commits []git.ID
	Paths   []string
	Blobs   []git.ID
}

// A Checker checks content of one repository, and remembers what it has read.
// It is not safe for concurrent use.
type Checker struct {
	repo     *git.Repo
	licences map[git.ID]string // "" if not clearly permissive
	agreeing map[agreement]bool
}

type agreement struct {
	blob git.ID
	id   string
}

// NewChecker returns a checker for a repository.
func NewChecker(repo *git.Repo) *Checker {
	return &Checker{repo: repo, licences: map[git.ID]string{}, agreeing: map[agreement]bool{}}
}

// Check returns the grant, or a [Doubt]. Every commit needs a licence file at its top. Every
// licence file from there down to each path, and each file's own header, must say the same.
func (c *Checker) Check(ctx context.Context, content Content) (Grant, error) {
	s := survey{Checker: c, sources: slices.Clone(content.Blobs)}
	for _, commit := range content.Commits {
		if err := s.commit(ctx, commit, content.Paths); err != nil {
			return Grant{}, err
		}
	}
	if s.grant.ID == "" {
		return Grant{}, NoLicence
	}
	slices.Sort(s.sources)
	for _, blob := range slices.Compact(s.sources) {
		if err := s.source(ctx, blob); err != nil {
			return Grant{}, err
		}
	}
	slices.Sort(s.grant.Copyrights)
	s.grant.Copyrights = slices.Compact(s.grant.Copyrights)
	return s.grant, nil
}

type survey struct {
	*Checker
	grant   Grant
	sources []git.ID
}

var (
	licenceFile = regexp.MustCompile(`^(?:.*[-_.])?(?:(?:un)?licen[sc]es?|copying|copyright|patents|eula)(?:[-_.].*)?$`)
	noticeFile  = regexp.MustCompile(`^notices?(?:\.(?:txt|md|rst))?$`)
	codeFile    = regexp.MustCompile(`\.(?:pyi?|[cm]?[jt]sx?|sh|go|rb|c|h|s?css|vue|json|ya?ml|toml|png|svg)$`)
	metadata    = []string{"package.json", "pyproject.toml", "setup.cfg", "setup.py"}
	// These assign licences by patterns of their own.
	licenceMaps = []string{".reuse", "reuse.toml"}
	// Copied code is not its host project's to license.
	borrowed = regexp.MustCompile(`(?i)(?:^|/)(?:_?vendor(?:ed)?|node_modules|bower_components|site-packages|_?(?:third|3rd)[-_]?party|_?extern(?:als?)?|dist)/|[-.](?:min|bundle)\.[cm]?js$`)
)

func (s *survey) commit(ctx context.Context, id git.ID, paths []string) error {
	commit, err := s.repo.Commit(ctx, id)
	if err != nil {
		return err
	}
	if found, err := s.directory(ctx, commit.Tree, false); err != nil {
		return err
	} else if found == 0 {
		return NoLicence
	}
	seen := map[string]bool{".": true, "/": true}
	for _, file := range paths {
		if borrowed.MatchString(file) {
			return Mixed
		}
		for at := file; !seen[at]; at = path.Dir(at) {
			seen[at] = true
			entry, err := s.repo.Lookup(ctx, commit.Tree, at)
			switch {
			case err == nil && entry.Mode == git.ModeTree:
				_, err = s.directory(ctx, entry.ID, false)
			case err == nil && entry.Mode.IsFile():
				s.sources = append(s.sources, entry.ID)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// directory reads the files of one directory that speak of licences, and counts the licence files.
func (s *survey) directory(ctx context.Context, tree git.ID, allLicences bool) (found int, err error) {
	entries, err := s.repo.Tree(ctx, tree)
	for _, entry := range entries {
		name, more := strings.ToLower(entry.Name), 0
		switch {
		case slices.Contains(licenceMaps, name):
			err = Mixed
		case entry.Mode == git.ModeTree && (allLicences || slices.Contains([]string{"license", "licenses", "licence", "licences"}, name)):
			more, err = s.directory(ctx, entry.ID, true)
		case entry.Mode == git.ModeTree:
		case allLicences, licenceFile.MatchString(name) && !codeFile.MatchString(name):
			more, err = 1, s.licence(ctx, entry)
		case noticeFile.MatchString(name):
			err = s.notice(ctx, entry)
		case slices.Contains(metadata, name):
			err = s.metadata(ctx, entry)
		}
		if found += more; err != nil {
			break
		}
	}
	return found, err
}

func (s *survey) licence(ctx context.Context, entry git.TreeEntry) error {
	text, err := s.file(ctx, entry)
	if err != nil {
		return err
	}
	id, known := s.licences[entry.ID]
	if !known {
		if identified, ok := identify(text); ok {
			id = identified
		}
		s.licences[entry.ID] = id
	}
	switch {
	case id == "":
		return NotPermissive
	case s.grant.ID != "" && s.grant.ID != id:
		return Mixed
	}
	s.grant.ID = id
	s.keep(text)
	return nil
}

func (s *survey) notice(ctx context.Context, entry git.TreeEntry) error {
	text, err := s.file(ctx, entry)
	if err == nil && otherTerms.MatchString(text) {
		return Mixed
	}
	s.keep(text)
	return err
}

func (s *survey) metadata(ctx context.Context, entry git.TreeEntry) error {
	text, err := s.file(ctx, entry)
	if err == nil && declaresOtherTerms(text) {
		return Mixed
	}
	return err
}

func (s *survey) source(ctx context.Context, blob git.ID) error {
	raw, err := s.blob(ctx, blob)
	if err != nil {
		return err
	}
	text, err := textfile.Decode(raw)
	if err != nil { // Without its NULs, a binary file or wide text still shows a licence's words.
		text = bytes.ToValidUTF8(bytes.ReplaceAll(raw, []byte{0}, nil), []byte("\uFFFD"))
	}
	source, key := string(text), agreement{blob, s.grant.ID}
	if _, known := s.agreeing[key]; !known {
		s.agreeing[key] = agrees(source, s.grant.ID)
	}
	if !s.agreeing[key] {
		return Mixed
	}
	s.grant.Copyrights = append(s.grant.Copyrights, copyrights(source)...)
	return nil
}

func (s *survey) keep(text string) {
	if !slices.Contains(s.grant.Texts, text) {
		s.grant.Texts = append(s.grant.Texts, text)
	}
}

func (c *Checker) file(ctx context.Context, entry git.TreeEntry) (string, error) {
	if !entry.Mode.IsFile() {
		return "", Unreadable
	}
	raw, err := c.blob(ctx, entry.ID)
	if err != nil {
		return "", err
	}
	text, err := textfile.Decode(raw)
	if err != nil {
		return "", Unreadable
	}
	return string(text), nil
}

func (c *Checker) blob(ctx context.Context, id git.ID) ([]byte, error) {
	raw, err := c.repo.SmallBlob(ctx, id, maxFileBytes)
	if errors.Is(err, git.ErrTooLarge) {
		return nil, Unreadable
	}
	return raw, err
}
