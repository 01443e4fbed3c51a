package census

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/census/internal/mention"
	"github.com/assaybench/assay/manifest"
)

// A Mention is the first place in one file that names one held-out repository.
type Mention struct {
	Path string `json:"path"`
	// Line is 0 if the name is in the path, in a link's target or inside an archive.
	Line int `json:"line"`
	// Digest is what an [Exception] for the file must give. An empty directory has none.
	Digest     digest.Digest         `json:"digest,omitempty"`
	Repository manifest.RepositoryID `json:"repository"`
}

// A GuardReport is the outcome of a scan that read every file.
type GuardReport struct {
	// Tree is the [TreeDigest] of what was scanned.
	Tree  digest.Digest `json:"tree"`
	Files int           `json:"files"`
	// Mentions are those that no exception allows. The guard passes if there are none.
	Mentions []Mention `json:"mentions"`
	// Excepted counts the files that needed their exception.
	Excepted int `json:"excepted"`
}

// Guard scans a detector's source tree, or one file, for the names, former names and root commits of
// held-out repositories. It looks in paths, link targets and content, be that text in
// UTF-8, UTF-16 or UTF-32, binary, or packed with zip, gzip, bzip2 or zstd. "owner/name"
// counts on any host or none, but not as part of a longer name. Links are not followed,
// and the directory's own .git is not read.
//
// A file that cannot be read, an archive that cannot be unpacked and has no exception,
// and a tree with no files are errors: none of them is clean.
func Guard(ctx context.Context, dir string, heldOut []manifest.Repository, exceptions Exceptions) (GuardReport, error) {
	allowed, err := exceptions.within(dir)
	if err != nil {
		return GuardReport{}, err
	}
	entries, err := listTree(ctx, dir)
	if err != nil {
		return GuardReport{}, err
	}
	g := guard{finder: finderFor(heldOut), allowed: allowed, tree: digest.SHA256.Digester(), report: GuardReport{Mentions: []Mention{}}}
	for _, entry := range entries {
		if err := g.scan(ctx, entry); err != nil {
			return GuardReport{}, err
		}
	}
	if g.report.Files == 0 {
		return GuardReport{}, fmt.Errorf("%s holds no files; name the directory of the detector's source", dir)
	}
	g.report.Tree = g.tree.Digest()
	return g.report, nil
}

// within checks exceptions again, since a caller may have built them by hand.
func (e Exceptions) within(dir string) (map[Exception]bool, error) {
	allowed := map[Exception]bool{}
	for _, exception := range e.Files {
		if err := exception.check(); err != nil {
			return nil, fmt.Errorf("exception: %w", err)
		}
		if info, err := os.Lstat(filepath.Join(dir, exception.Path)); err == nil && info.IsDir() {
			return nil, fmt.Errorf("exception: %w", errDirectory(exception.Path))
		}
		allowed[exception] = true
	}
	return allowed, nil
}

func finderFor(heldOut []manifest.Repository) *mention.Finder {
	var finder mention.Finder
	for _, repository := range heldOut {
		for _, mark := range (Census{}).Marks(repository) {
			segments := strings.Split(mark, "/")
			if len(segments) > 2 {
				segments = segments[1:] // Without an owner, the name alone would be an ordinary word.
			}
			finder.Add(string(repository.ID), segments)
		}
	}
	return &finder
}

type guard struct {
	finder  *mention.Finder
	allowed map[Exception]bool
	tree    digest.Digester
	report  GuardReport
}

func (g *guard) scan(ctx context.Context, entry treeEntry) error {
	found := mention.Found{}
	var sum digest.Digest
	var unpackErr error
	if !entry.mode.IsDir() {
		var err error
		sum, err = entry.read(ctx, func(content io.Reader) {
			if entry.isLink() {
				target, _ := io.ReadAll(content) // read reports the error
				g.finder.InPath(string(target), found)
			} else {
				unpackErr = g.finder.InFile(ctx, content, found)
			}
		})
		if err != nil {
			return err
		}
		entry.addTo(g.tree, sum)
		g.report.Files++
	}
	g.finder.InPath(entry.path, found)
	switch {
	case len(found) == 0 && unpackErr == nil:
	case g.allowed[Exception{Path: entry.path, Digest: sum}]:
		g.report.Excepted++
	case unpackErr != nil:
		return fmt.Errorf("%s: cannot look inside it: %w; unpack or remove it, or allow it as an exception with the digest %s", entry.disk, unpackErr, sum)
	default:
		for _, id := range slices.Sorted(maps.Keys(found)) {
			path := strings.ToValidUTF8(entry.path, "\uFFFD")
			g.report.Mentions = append(g.report.Mentions, Mention{Path: path, Line: found[id], Digest: sum, Repository: manifest.RepositoryID(id)})
		}
	}
	return nil
}
