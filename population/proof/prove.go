package proof

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/manifest"
)

// runsPerRevision is more than one so that a check cannot pass on its first run alone.
const runsPerRevision = 2

// A Fix names the commit that a proof is about.
type Fix struct {
	// Repository is the identity that the proof is recorded under.
	Repository manifest.RepositoryID
	// Dir holds the repository, bare or not. It is only read.
	Dir string
	// Commit is an id, a branch or a tag.
	Commit string
}

// Prove runs a check twice on a fix and twice on its first parent, in random
// order, each time in a new checkout with a new marker. A check that fails is
// no error: it gives a proof that is not [manifest.Proof.Demonstrated].
func Prove(ctx context.Context, fix Fix, check Check) (manifest.Proof, error) {
	if fix.Repository == "" {
		return manifest.Proof{}, errors.New("a proof needs the identity of its repository")
	}
	loaded, err := check.load()
	if err != nil {
		return manifest.Proof{}, err
	}
	repo, err := git.Open(ctx, fix.Dir)
	if err != nil {
		return manifest.Proof{}, err
	}
	defer repo.Close()
	parent, fixed, err := revisions(ctx, repo, fix.Commit)
	if err != nil {
		return manifest.Proof{}, err
	}

	order := slices.Repeat([]git.ID{parent, fixed}, runsPerRevision)
	rand.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	sightings := map[git.ID][]manifest.Sighting{}
	for _, revision := range order {
		sighting, err := loaded.run(ctx, repo, revision)
		if err != nil {
			return manifest.Proof{}, err
		}
		sightings[revision] = append(sightings[revision], sighting)
	}
	return manifest.Proof{
		Repository: fix.Repository,
		Commit:     manifest.GitID(fixed),
		Parent:     manifest.GitID(parent),
		Check:      loaded.digest(),
		Vulnerable: sightings[parent],
		Fixed:      sightings[fixed],
	}, nil
}

func revisions(ctx context.Context, repo *git.Repo, revision string) (parent, fixed git.ID, err error) {
	if fixed, err = repo.Resolve(ctx, revision); err != nil {
		return "", "", err
	}
	commit, err := repo.Commit(ctx, fixed)
	if err != nil {
		return "", "", err
	}
	if len(commit.Parents) == 0 {
		return "", "", fmt.Errorf("commit %s has no parent, so it fixes nothing; name the fix itself", fixed)
	}
	return commit.Parents[0], fixed, nil
}
