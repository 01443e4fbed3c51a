package replay

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/assaybench/assay/internal/replay/workspace"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// A scene is all that an arm is shown in one run.
type scene struct {
	head, base workspace.Tree
	// changed lists the files that the arm is told of, and must read. Findings
	// are kept in those of touched, which has more where a fresh base cuts nothing from one.
	changed, touched []string
	ecosystem        scoring.Ecosystem
	// repository is empty for a scene that is no case.
	repository manifest.RepositoryID
	// laid is set if the trees are on the bench, and nothing has run there since.
	laid bool
}

func (s scene) touches(path string) bool {
	_, found := slices.BinarySearch(s.touched, path)
	return found
}

// added returns the scene of a push that adds files to an empty tree.
func added(files map[string][]byte, ecosystem scoring.Ecosystem) scene {
	names := slices.Sorted(maps.Keys(files))
	return scene{head: workspace.Literal(files), base: workspace.Literal(nil), changed: slices.Clone(names), touched: names, ecosystem: ecosystem}
}

// framesOf returns a push and its reverse, without their trees.
func framesOf(push *manifest.Case) (forward, backward scene) {
	forward = scene{ecosystem: push.Ecosystem, repository: push.Repository}
	backward = forward
	for _, change := range push.Changes {
		forward.touched = append(forward.touched, change.Path)
		if change.BasePath != "" {
			backward.touched = append(backward.touched, change.BasePath)
		}
	}
	forward.touched, backward.touched = sorted(forward.touched), sorted(backward.touched)
	forward.changed, backward.changed = forward.touched, backward.touched
	return forward, backward
}

// filesOf is scenesOf for an arm that works file by file, and so sees nothing of a tree but its changed files.
func (j Job) filesOf(ctx context.Context, source *workspace.Source, push *manifest.Case) (forward, backward scene, err error) {
	if j.Presentation == manifest.Fresh && len(push.Cuts) == 0 {
		return scene{}, scene{}, errNoFreshBase
	}
	forward, backward = framesOf(push)
	if forward.head, err = source.TreeWith(ctx, push.Head, forward.changed); err == nil && j.NeedBase {
		backward.head, err = source.TreeWith(ctx, push.Base, backward.changed)
	}
	return forward, backward, err
}

var errNoFreshBase = fmt.Errorf("%w as fresh: the case has no fresh base, so present it undone", workspace.ErrUnusable)

// scenesOf returns a push as the job presents it, and its reverse, in which an arm looks at the base.
func (j Job) scenesOf(ctx context.Context, source *workspace.Source, push *manifest.Case) (forward, backward scene, err error) {
	forward, backward = framesOf(push)
	if forward.head, err = source.Tree(ctx, push.Head); err != nil {
		return scene{}, scene{}, err
	}
	if j.Presentation != manifest.Fresh {
		forward.base, err = source.Tree(ctx, push.Base)
		backward.head, backward.base = forward.base, forward.head
		return forward, backward, err
	}
	if len(push.Cuts) == 0 {
		return scene{}, scene{}, errNoFreshBase
	}
	// An arm that sees only the head is asked the same under both presentations, and so can share its answers.
	if j.Arm == nil || !j.Arm.headOnly() {
		forward.changed = nil
		for _, cut := range push.Cuts {
			forward.changed = append(forward.changed, cut.Path)
		}
		forward.changed = sorted(forward.changed)
	}
	forward.base, err = forward.head.Without(ctx, push.Cuts)
	return forward, scene{}, err
}
