package advisory

import (
	"archive/zip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/input/table"
	"github.com/assaybench/assay/internal/input/textfile"
)

const (
	maxFileBytes    = 256 << 20
	maxArchiveBytes = 4 << 30 // unpacked
	maxExpansion    = 200     // unpacked bytes per byte of a large archive
	smallArchive    = 8 << 20
	maxFiles        = 1_000_000
)

// A source is a file, on disk or in an archive.
type source struct {
	name string
	read func() ([]byte, error)
	// depth is 0 if the user named the file, 1 if they named its directory or archive, and so on.
	depth int
}

// A finder lists the sources under a path.
type finder struct {
	sources  []source
	archives []io.Closer
	entered  map[string]bool // directories, by real path, since links can form a loop
}

func (f *finder) close() {
	for _, archive := range f.archives {
		archive.Close()
	}
}

func (f *finder) add(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return f.addDirectory(path, 1)
	case info.Mode().IsRegular() && isArchive(path):
		return f.addArchive(path, info.Size())
	}
	f.addFile(path, 0)
	return nil
}

// limitFor returns the size past which a file is refused unread, so that the refusal names the limit of its own format.
func limitFor(name string) int64 {
	switch extension(name) {
	case ".yaml", ".yml":
		return maxYAMLBytes
	case ".csv", ".tsv":
		return table.MaxBytes
	}
	return maxFileBytes
}

func (f *finder) addFile(path string, depth int) {
	read := func() ([]byte, error) { return textfile.ReadRaw(path, limitFor(path)) }
	f.sources = append(f.sources, source{name: path, read: read, depth: depth})
}

func (f *finder) addDirectory(dir string, depth int) error {
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil || f.entered[resolved] {
		return err
	}
	if f.entered == nil {
		f.entered = map[string]bool{}
	}
	f.entered[resolved] = true
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if isLitter(entry.Name()) {
			continue
		}
		if err := f.addEntry(filepath.Join(dir, entry.Name()), depth); err != nil {
			return err
		}
		if len(f.sources) > maxFiles {
			return fmt.Errorf("%s: %w: the limit is %d files", dir, textfile.ErrTooLarge, maxFiles)
		}
	}
	return nil
}

func (f *finder) addEntry(path string, depth int) error {
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		return f.addDirectory(path, depth+1)
	case parsers[extension(path)] == nil && extension(path) != ".zip":
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file; remove it", path)
	case extension(path) == ".zip":
		return f.addArchive(path, info.Size())
	}
	f.addFile(path, depth)
	return nil
}

// addArchive can trust declared sizes, because archive/zip fails a member that outgrows its own.
func (f *finder) addArchive(path string, size int64) error {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return fmt.Errorf("%s: %w; fetch it again", path, err)
	}
	f.archives = append(f.archives, archive)
	if len(archive.File) > maxFiles {
		return fmt.Errorf("%s: %w: the limit is %d files", path, textfile.ErrTooLarge, maxFiles)
	}
	allowance := uint64(min(maxArchiveBytes, max(smallArchive, size*maxExpansion)))
	for _, member := range archive.File {
		name := path + "/" + member.Name
		switch parts := strings.Split(strings.ReplaceAll(member.Name, `\`, "/"), "/"); {
		case slices.ContainsFunc(parts, isLitter) || !member.Mode().IsRegular():
			continue
		case member.Name == "[Content_Types].xml" || member.Name == "META-INF/manifest.xml":
			return fmt.Errorf("%s is a spreadsheet workbook or other office document; save it as CSV", path)
		case extension(name) == ".zip":
			return fmt.Errorf("%s is an archive within an archive; unpack the outer one", name)
		case parsers[extension(name)] == nil:
			continue
		case member.UncompressedSize64 > min(allowance, uint64(limitFor(name))):
			return fmt.Errorf("%s: %w: an archive may unpack to %d times its size, %d GiB in all and %d MiB for a file of this format",
				name, textfile.ErrTooLarge, maxExpansion, maxArchiveBytes>>30, limitFor(name)>>20)
		}
		allowance -= member.UncompressedSize64
		read := func() ([]byte, error) { return readMember(name, member) }
		f.sources = append(f.sources, source{name: name, read: read, depth: 1 + strings.Count(member.Name, "/")})
	}
	return nil
}

func readMember(name string, member *zip.File) ([]byte, error) {
	content, err := member.Open()
	if err != nil {
		return nil, fmt.Errorf("%s: %w; unpack the archive with another tool", name, err)
	}
	defer content.Close()
	raw, err := textfile.ReadAll(content, maxFileBytes)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; the archive is damaged or encrypted", name, err)
	}
	return raw, nil
}

func isArchive(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false // Reading it as text will report this.
	}
	defer file.Close()
	magic, _ := io.ReadAll(io.LimitReader(file, 4))
	return string(magic) == "PK\x03\x04" || string(magic) == "PK\x05\x06"
}

// isLitter spots hidden files, what macOS and Office leave beside real ones, and the code,
// test data and exploits in a database's checkout.
func isLitter(name string) bool {
	hidden := strings.HasPrefix(name, ".") && name != "." && name != ".."
	return hidden || strings.HasPrefix(name, "~$") || strings.HasSuffix(name, ".poc.zip") ||
		slices.Contains([]string{"__MACOSX", "node_modules", "testdata", "tsconfig.json"}, name)
}
