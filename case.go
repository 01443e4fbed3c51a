package assay

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/attempts"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// Case finds one of the result's cases. A fix goes by its id in the report, an advisory's id or its commit,
// and an ordinary push by its commit or REPOSITORY@COMMIT. Seven digits of a commit will do.
// An empty role means the one that follows a slash, as in "CVE-2024-1234/fixed", or else vulnerable or ordinary.
func (r *Result) Case(id string, role scoring.Role) (store.Ref[manifest.Case], error) {
	var none store.Ref[manifest.Case]
	roles := []scoring.Role{scoring.Vulnerable, scoring.Fixed, scoring.Ordinary}
	if role != "" && !slices.Contains(roles, role) {
		return none, fmt.Errorf("%q is not a role; a case is vulnerable, fixed or ordinary", role)
	}
	id = strings.TrimSpace(id)
	for _, named := range roles {
		if bare, ok := strings.CutSuffix(id, "/"+string(named)); ok {
			id, role = bare, cmp.Or(role, named)
		}
	}
	is := func(name string) bool { return strings.EqualFold(name, id) }
	isCommit := func(repository manifest.RepositoryID, commit manifest.GitID) bool {
		digits := strings.TrimPrefix(strings.ToLower(id), string(repository)+"@")
		return len(digits) >= 7 && strings.HasPrefix(string(commit), digits)
	}
	found := map[string]map[scoring.Role]store.Ref[manifest.Case]{}
	var ids []string
	for _, p := range r.Population.Positives {
		if is(p.ID) || slices.ContainsFunc(p.Advisories, is) || isCommit(p.Repository, p.Commit) {
			ids, found[p.ID] = append(ids, p.ID), map[scoring.Role]store.Ref[manifest.Case]{"": p.Vulnerable, scoring.Vulnerable: p.Vulnerable, scoring.Fixed: p.Fixed}
		}
	}
	for _, push := range r.Population.Ordinary {
		if isCommit(push.Repository, push.Commit) {
			ids, found[push.ID()] = append(ids, push.ID()), map[scoring.Role]store.Ref[manifest.Case]{"": push.Case, scoring.Ordinary: push.Case}
		}
	}
	if i := slices.IndexFunc(ids, is); i >= 0 {
		ids = ids[i : i+1]
	}
	left := slices.IndexFunc(r.Population.Excluded, func(x manifest.Exclusion) bool { return is(x.ID) })
	lost := slices.IndexFunc(r.Population.Unavailable, func(x manifest.Exclusion) bool { return slices.Contains(ids, x.ID) })
	switch {
	case len(ids) == 0 && left >= 0:
		return none, fmt.Errorf("%s has no case in this result, since it was left out: %s", id, r.Population.Excluded[left].Reason)
	case len(ids) == 0:
		return none, fmt.Errorf("this result has no fix or push %q; assay report --full %.12s lists them", id, r.Digest.Encoded())
	case len(ids) > 1:
		return none, fmt.Errorf("%q could be any of %s; give one of those", id, strings.Join(ids, ", "))
	case lost >= 0:
		return none, fmt.Errorf("%s was never read, since %s; cure that and run again", ids[0], r.Population.Unavailable[lost].Detail)
	case found[ids[0]][role].IsZero():
		return none, fmt.Errorf("%s has no %s case; a fix has a vulnerable and a fixed one, and any other push is ordinary", ids[0], role)
	}
	return found[ids[0]][role], nil
}

// caseNames names each case as ID/ROLE, with an id that [Result.Case] takes.
func (r *Result) caseNames() attempts.CaseNames {
	names := attempts.CaseNames{}
	for _, p := range r.Population.Positives {
		names[p.Vulnerable], names[p.Fixed] = p.ID+"/"+string(scoring.Vulnerable), p.ID+"/"+string(scoring.Fixed)
	}
	for _, push := range r.Population.Ordinary {
		names[push.Case] = cmp.Or(names[push.Case], fmt.Sprintf("%s@%.12s/%s", push.Repository, push.Commit, scoring.Ordinary))
	}
	return names
}
