package population

import (
	"context"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/internal/lang"
)

// openAhead opens the pushes of the next commits and reads their source, with few round trips to git.
// What goes wrong is met again by [sieve.admit].
func (s *sieve) openAhead(ctx context.Context, commits []git.ID) {
	s.repo.ReadDiffsAhead(ctx, commits)
	s.opened = map[git.ID]*push{}
	var files []git.ID
	for _, id := range commits {
		commit, err := s.repo.Commit(ctx, id)
		if err != nil {
			continue
		}
		p, err := openPush(ctx, s.repo, commit)
		if s.opened[id] = p; err != nil || len(p.own) > s.question.Policy.MaxFiles {
			continue
		}
		for _, edit := range p.own {
			dialect := lang.OfPath(edit.Path)
			for _, side := range []git.Version{edit.Old, edit.New} {
				if side.Mode.IsFile() && dialect != nil && dialect.Ecosystem == s.question.Ecosystem {
					files = append(files, side.ID)
				}
			}
		}
	}
	s.repo.ReadFilesAhead(ctx, files)
}

// open is [openPush], unless that has been done ahead.
func (s *sieve) open(ctx context.Context, id git.ID, commit git.Commit) (*push, error) {
	if p := s.opened[id]; p != nil {
		delete(s.opened, id)
		return p, nil
	}
	return openPush(ctx, s.repo, commit)
}
