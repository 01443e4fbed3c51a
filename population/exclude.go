package population

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// An obstacle is an error that leaves one thing out, and does not end the run.
// Its detail is stored, so it never quotes another error, which may name a machine's paths.
type obstacle struct {
	Reason manifest.Reason `json:"reason"`
	Detail string          `json:"detail"`
}

func (o *obstacle) Error() string { return o.Detail }

func excludef(reason manifest.Reason, format string, args ...any) *obstacle {
	return &obstacle{Reason: reason, Detail: fmt.Sprintf(format, args...)}
}

func (o *obstacle) exclusion(id string) manifest.Exclusion {
	return manifest.Exclusion{ID: id, Reason: o.Reason, Detail: o.Detail}
}

// transient reports whether a better mirror or network could lift the obstacle. If so, it is never stored as an answer.
func (o *obstacle) transient() bool {
	return slices.Contains([]manifest.Reason{
		manifest.RepositoryUnavailable, manifest.CommitNotFound, manifest.AmbiguousCommit, manifest.ShallowHistory, manifest.ObjectsMissing,
	}, o.Reason)
}

// asObstacle returns the obstacle that an error amounts to, or nil if the error should end the run.
func asObstacle(err error) *obstacle {
	if o, ok := errors.AsType[*obstacle](err); ok {
		return o
	}
	switch {
	case errors.Is(err, git.ErrMissing), errors.Is(err, git.ErrCorrupt):
		return excludef(manifest.ObjectsMissing, "the copy of the repository lacks objects or is damaged; use a full clone")
	case errors.Is(err, git.ErrTooLarge), errors.Is(err, store.ErrTooLarge):
		return excludef(manifest.TooLarge, "the commit is too large to read or to store")
	}
	return nil
}

func sortExclusions(excluded []manifest.Exclusion) []manifest.Exclusion {
	slices.SortFunc(excluded, func(a, b manifest.Exclusion) int {
		return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Detail, b.Detail))
	})
	return slices.Compact(excluded)
}
