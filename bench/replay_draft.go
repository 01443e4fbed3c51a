package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"strings"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/store"
)

var (
	draftResult = flag.String("draft", "", "replay every case behind this result of assay try; needs --store and --mirrors")
	draftStore  = flag.String("store", ".assay", "the directory of the store that holds --draft")
)

// draftSamples returns all the cases of a draft: both sides of each fix, and its ordinary pushes.
func (r *run) draftSamples(ctx context.Context) ([]sample, error) {
	s, err := openStore(ctx, *draftStore)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	id, err := store.ParseDigest(*draftResult)
	if err != nil {
		return nil, err
	}
	result, err := store.Get(ctx, s, store.Ref[manifest.Result]{Digest: id})
	if err != nil {
		return nil, err
	}
	draft, err := store.Get(ctx, s, result.Population)
	if err != nil {
		return nil, err
	}
	refs := map[manifest.RepositoryID][]store.Ref[manifest.Case]{}
	for _, p := range draft.Positives {
		refs[p.Repository] = append(refs[p.Repository], p.Vulnerable, p.Fixed)
	}
	for _, o := range draft.Ordinary {
		refs[o.Repository] = append(refs[o.Repository], o.Case)
	}
	var samples []sample
	for _, repository := range draft.Repositories {
		source, err := population.Mirrors{Dir: *mirrors}.Locate(ctx, repository)
		if err != nil {
			return nil, err
		}
		one, err := r.newSample(ctx, source)
		if err != nil {
			return nil, err
		}
		for _, ref := range refs[repository.ID] {
			c, err := store.Get(ctx, s, ref)
			if err != nil {
				return nil, err
			}
			checkout, err := commitOf(ctx, one.clone, c.Head)
			if err != nil {
				return nil, err
			}
			c.Repository = manifest.RepositoryID(source)
			one.pushes = append(one.pushes, push{c, checkout})
		}
		samples = append(samples, one)
	}
	return samples, nil
}

// commitOf gives a case's tree a commit of its own in the clone, so that git can check it out.
func commitOf(ctx context.Context, clone string, tree manifest.Tree) (string, error) {
	if len(tree.Edits) == 0 {
		return string(tree.Commit), nil
	}
	var stream strings.Builder
	fmt.Fprintf(&stream, "commit refs/bench/case\nmark :1\ncommitter bench <bench@example.invalid> 0 +0000\ndata 0\nfrom %s\n", tree.Commit)
	for _, edit := range tree.Edits {
		if edit.Mode == 0 {
			fmt.Fprintf(&stream, "D %s\n", quoted(edit.Path))
		}
	}
	for _, edit := range tree.Edits {
		if edit.Mode != 0 {
			fmt.Fprintf(&stream, "M %o %s %s\n", edit.Mode, edit.Blob, quoted(edit.Path))
		}
	}
	id, err := runGit(ctx, clone, stream.String()+"\nget-mark :1\n", "fast-import", "--quiet", "--force")
	return strings.TrimSpace(id), err
}

// quoted spells any path for git fast-import.
func quoted(path []byte) string {
	var text strings.Builder
	for _, b := range path {
		fmt.Fprintf(&text, `\%03o`, b)
	}
	return `"` + text.String() + `"`
}

// newSample makes the clone that the peer works in.
func (r *run) newSample(ctx context.Context, source string) (sample, error) {
	clone, err := os.MkdirTemp(r.dir, "clone")
	if err == nil {
		_, err = runGit(ctx, "", "", "clone", "--quiet", "--bare", "--shared", source, clone)
	}
	return sample{clone: clone}, err
}
