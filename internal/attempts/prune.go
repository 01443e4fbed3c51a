package attempts

import (
	"context"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/store"
)

// Unwanted returns the attempts that the dropped jobs have and the kept ones have no use for.
// Jobs may share their attempts, and then those at a kept case stay, with their sessions' records of use.
func Unwanted(ctx context.Context, dropped, kept []Job) (store.Discard, error) {
	type shared struct {
		Job
		dropped bool
		// wanted has the sums of the kept cases.
		wanted map[string]bool
	}
	byPrefix := map[string]*shared{}
	for i, j := range slices.Concat(dropped, kept) {
		if byPrefix[j.prefix()] == nil {
			byPrefix[j.prefix()] = &shared{j, i < len(dropped), map[string]bool{}}
		}
		if wanted := byPrefix[j.prefix()].wanted; i >= len(dropped) {
			for _, c := range j.Cases {
				wanted[c.Digest.Encoded()] = true
			}
		}
	}
	s := sifter{logs: map[digest.Digest]bool{}}
	for _, j := range byPrefix {
		if err := s.sift(ctx, j.Job, func(sum string) bool { return !j.dropped || j.wanted[sum] }); err != nil {
			return store.Discard{}, err
		}
	}
	for log, wanted := range s.logs {
		if !wanted && log != "" {
			s.Transients = append(s.Transients, log)
		}
	}
	return s.Discard, nil
}

type sifter struct {
	store.Discard
	// logs says of each whether it is wanted. Two sessions may have written the same one.
	logs map[digest.Digest]bool
}

func (s *sifter) sift(ctx context.Context, j Job, wanted func(caseSum string) bool) error {
	names, err := j.Names(ctx)
	if err != nil {
		return err
	}
	// Names are left by rules 1, under which a job had one population. So they stay or go together.
	keepNames := false
	for name := range names {
		first, _, _ := strings.Cut(strings.TrimPrefix(name, j.prefix()), ".")
		keepNames = keepNames || wanted(first)
	}
	for name, link := range names {
		if strings.HasSuffix(name, "."+usageName) {
			u, err := follow[Usage](ctx, j.Store, link)
			if err != nil {
				return err
			}
			s.logs[u.Log] = s.logs[u.Log] || keepNames
		}
		if !keepNames {
			s.Names = append(s.Names, name)
		}
	}

	sheets, err := j.sheets(ctx, map[store.Link]bool{})
	if err != nil {
		return err
	}
	useful := func(sheet markedSheet) bool {
		return slices.ContainsFunc(sheet.Attempts, func(l line) bool { return wanted(l.Case.Digest.Encoded()) })
	}
	keptSessions := map[string]bool{}
	for _, sheet := range sheets {
		keptSessions[sheet.Session] = keptSessions[sheet.Session] || useful(sheet)
	}
	for _, sheet := range sheets {
		keep := useful(sheet)
		if sheet.Usage != nil {
			keep = keptSessions[sheet.Session]
			s.logs[sheet.Usage.Log] = s.logs[sheet.Usage.Log] || keep
		}
		if !keep {
			s.Objects = append(s.Objects, sheet.link)
		}
	}
	return nil
}
