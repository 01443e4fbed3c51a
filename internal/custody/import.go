package custody

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// StoreFiles stores files and directories unread. Each is named from the last element of its path on.
func StoreFiles(ctx context.Context, s *store.Store, paths []string) ([]manifest.ImportedFile, error) {
	var files []manifest.ImportedFile
	for _, root := range paths {
		root, err := filepath.Abs(root)
		if err != nil {
			return nil, err
		}
		err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			if !entry.Type().IsRegular() {
				return fmt.Errorf("%s is not a regular file; replace it with its content", path)
			}
			file, err := storeFile(ctx, s, filepath.Dir(root), path)
			files = append(files, file)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if len(files) == 0 {
		return nil, ledger.Refuse("there is no file to import")
	}
	slices.SortFunc(files, func(a, b manifest.ImportedFile) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.SHA256, b.SHA256))
	})
	return slices.Compact(files), nil
}

func storeFile(ctx context.Context, s *store.Store, base, path string) (manifest.ImportedFile, error) {
	name, err := filepath.Rel(base, path)
	if err != nil {
		return manifest.ImportedFile{}, err
	}
	file, err := os.Open(path)
	if err != nil {
		return manifest.ImportedFile{}, err
	}
	defer file.Close()
	hash := sha256.New()
	blob, err := s.PutBlob(ctx, io.TeeReader(file, hash))
	return manifest.ImportedFile{Path: filepath.ToSlash(name), SHA256: digest.NewDigest(digest.SHA256, hash), Content: blob.Link()}, err
}
