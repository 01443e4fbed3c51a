package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
)

// rewind makes dir a directory of mirrors with only the recipe's repositories, each at its pinned tip,
// so that neither later commits nor other mirrors change what is sourced. Each is a bare repository
// that borrows its mirror's objects, as gitrepository-layout(5) describes.
func rewind(ctx context.Context, mirrors population.Mirrors, repositories map[manifest.RepositoryID]repository, dir string) error {
	for id, r := range repositories {
		mirror, err := mirrors.Locate(ctx, manifest.Repository{ID: id})
		if err != nil {
			return fmt.Errorf("%w; make it with git clone --mirror https://%s %s", err, id, filepath.Join(mirrors.Dir, string(id)))
		}
		own := filepath.Join(dir, filepath.FromSlash(string(id)))
		err = errors.Join(
			os.MkdirAll(filepath.Join(own, "refs"), 0o700),
			os.MkdirAll(filepath.Join(own, "objects", "info"), 0o700),
			os.WriteFile(filepath.Join(own, "objects", "info", "alternates"), []byte(filepath.Join(mirror, "objects")+"\n"), 0o600),
			os.WriteFile(filepath.Join(own, "HEAD"), []byte(r.tip+"\n"), 0o600),
		)
		if err != nil {
			return err
		}
	}
	return nil
}

// checkTips refuses a sourcing that missed a pinned tip, since its draw would be another edition's.
func checkTips(sourcing manifest.Sourcing, repositories map[manifest.RepositoryID]repository) error {
	tips := map[manifest.RepositoryID]manifest.GitID{}
	for _, r := range sourcing.Repositories {
		tips[r.ID] = r.Tip
	}
	var problems []error
	for id, r := range repositories {
		switch tips[id] {
		case r.tip:
		case "":
			problems = append(problems, fmt.Errorf("%s: no source names a fix there, or its mirror lacks the history of %s", id, r.tip))
		default:
			problems = append(problems, fmt.Errorf("%s: the store has it at %s, and the recipe at %s; give a new -store", id, tips[id], r.tip))
		}
	}
	return errors.Join(problems...)
}
