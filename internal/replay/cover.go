package replay

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/process"
)

// maxCoveredFiles bounds the rule and fact files of one arm.
const maxCoveredFiles = 50_000

// maxScript bounds the scripts that are read whole, to leave out where they were installed.
const maxScript = 16 << 20

type fileState struct {
	size     int64
	modified time.Time
}

// coverArgs spells arguments with the digest of each file in place of its directory.
func (in *instrument) coverArgs(args []argument) (words []string, _ error) {
	for _, arg := range args {
		word := arg.text
		if arg.path != "" {
			sum, err := in.cover(arg.path)
			if err != nil {
				return nil, err
			}
			word += filepath.Base(arg.path) + " " + sum.String()
		}
		words = append(words, fmt.Sprintf("%q", word))
	}
	return words, nil
}

// cover returns the digest of a file, or of the names and contents under a directory.
func (in *instrument) cover(root string) (digest.Digest, error) {
	info, err := os.Stat(root)
	if err != nil {
		return "", err
	}
	if !info.IsDir() {
		return in.coverFile(root)
	}
	listing := sha256.New()
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "__pycache__", ".assay"}, entry.Name()):
			return fs.SkipDir
		case name == "node_modules" && !in.rules1 && slices.Contains(in.setup.Code, root):
			return fs.SkipDir // npm nests a package's dependencies in one installation, and puts them beside it in another.
		case len(in.covered) > maxCoveredFiles:
			return fmt.Errorf("it holds more than %d files; list it under mounts if it is not part of the arm's identity", maxCoveredFiles)
		}
		path := filepath.Join(root, name)
		if info, _ := os.Stat(path); info == nil || !info.Mode().IsRegular() {
			target, _ := os.Readlink(path)
			fmt.Fprintf(listing, "%q %q\n", name, target)
			return nil
		}
		sum, err := in.coverFile(path)
		fmt.Fprintf(listing, "%q %s\n", name, sum)
		return err
	})
	if err != nil {
		return "", fmt.Errorf("%s: %w", root, err)
	}
	return digest.NewDigest(digest.SHA256, listing), nil
}

func (in *instrument) coverFile(path string) (digest.Digest, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	in.covered[path] = fileState{info.Size(), info.ModTime()}
	content := bufio.NewReader(file)
	if start, _ := content.Peek(2); string(start) == "#!" && info.Size() <= maxScript && !in.rules1 {
		script, err := io.ReadAll(content)
		return digest.FromString(process.Relocated(path, string(script))), err
	}
	sum := sha256.New()
	if _, err := io.Copy(sum, content); err != nil {
		return "", err
	}
	return digest.NewDigest(digest.SHA256, sum), nil
}

// unchanged notices cheaply that a file was edited after it was measured.
func (in *instrument) unchanged() error {
	for _, path := range slices.Sorted(maps.Keys(in.covered)) {
		info, err := os.Stat(path)
		if was := in.covered[path]; err != nil || info.Size() != was.size || !info.ModTime().Equal(was.modified) {
			return fmt.Errorf("%w: %s changed while the arm ran; every file that an arm's command names is part of its identity", ErrIdentity, path)
		}
	}
	return nil
}
