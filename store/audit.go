package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// An audit is the check of a whole store. It reads files in the opposite order
// to that in which they are written, so a concurrent writer never makes it see
// a reference without its target.
type audit struct {
	*Store
	// opened has every object seen, and is true for those read in the clear.
	opened map[sum]bool
	// checksums has every file seen, and every pack that a pack seen replaces.
	checksums map[string]sum
	// wanted maps the target of a link to the first file that holds such a link.
	wanted    map[sum]string
	packsRead map[string]bool

	heads []Head
	names []binding
	// payloads are those of every journal's entries.
	payloads []sum
	// observe, if set, is shown each stored record, from many goroutines. Its bytes last only for the call.
	observe func(file string, r record)
}

func newAudit(s *Store) *audit {
	return &audit{Store: s, opened: map[sum]bool{}, checksums: map[string]sum{}, wanted: map[sum]string{}, packsRead: map[string]bool{}}
}

func (s *Store) audit(ctx context.Context, pinned []Head) (*audit, error) {
	a := newAudit(s)
	return a, a.run(ctx, pinned)
}

func (a *audit) run(ctx context.Context, pinned []Head) error {
	_, data, err := readFrame[config](ctx, &a.files, configKey)
	if errors.Is(err, ErrNotFound) {
		return corruptf("%s is missing", configKey)
	} else if err != nil {
		return err
	}
	a.checksums[configKey] = frameSum(data)
	expected, err := a.readInventories(ctx)
	if err != nil {
		return err
	}
	for _, head := range pinned {
		if err := a.Journal(head.Journal).check(ctx, head); err != nil {
			return fmt.Errorf("journal %q: %w", head.Journal, err)
		}
	}
	for _, step := range []func(context.Context) error{a.checkJournals, a.checkNames, a.checkBundle, a.checkPacks} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	if a.checkInventoried(expected) != nil {
		// One merge often sets off the next, and each can hide a pack from one listing.
		if err := a.checkPacks(ctx); err != nil {
			return err
		}
		if err := a.checkInventoried(expected); err != nil {
			return err
		}
	}
	return a.checkLinks(ctx)
}

func (a *audit) count() Verified {
	verified := Verified{Objects: len(a.opened)}
	for _, opened := range a.opened {
		if !opened {
			verified.SealedUnchecked++
		}
	}
	return verified
}

// A sighting is what an audit keeps of one stored record.
type sighting struct {
	id     sum
	links  []sum
	opened bool
}

func (a *audit) examine(file string, r record) (sighting, error) {
	if a.observe != nil {
		a.observe(file, r)
	}
	_, err := a.unseal(r)
	if errors.Is(err, ErrSealed) {
		return sighting{r.id, r.links, false}, nil
	}
	return sighting{r.id, r.links, true}, err
}

func (a *audit) see(file string, s sighting) {
	if s.opened || !a.opened[s.id] {
		a.opened[s.id] = s.opened
	}
	for _, target := range s.links {
		a.want(file, target)
	}
}

func (a *audit) seeStored(file string, data []byte, id sum) error {
	r, err := checkRecord(data, id, a.algorithm)
	if err != nil {
		return inFile(file, err)
	}
	s, err := a.examine(file, r)
	a.see(file, s)
	return inFile(file, err)
}

func (a *audit) want(file string, target sum) {
	if _, seen := a.opened[target]; !seen && a.wanted[target] == "" {
		a.wanted[target] = file
	}
}

func (a *audit) checkJournals(ctx context.Context) (err error) {
	if a.heads, err = a.Heads(ctx); err != nil {
		return err
	}
	return a.followHeads(ctx, a.heads, func(e Entry, data []byte) error {
		key, _ := a.Journal(e.Head.Journal).key(e.Head.Length)
		a.checksums[key] = frameSum(data)
		target, err := a.algorithm.parse(e.Payload.Digest)
		a.want(key, target)
		a.payloads = append(a.payloads, target)
		return err
	})
}

func (a *audit) checkNames(ctx context.Context) error {
	listed, err := a.list(ctx, namePrefix)
	if err != nil {
		return err
	}
	a.names = make([]binding, len(listed))
	checksums := make([]sum, len(listed))
	err = inParallel(len(listed), a.readers(), func(i int) error {
		b, data, err := a.readBinding(ctx, listed[i].Key)
		if err == nil {
			a.names[i], checksums[i] = b, frameSum(data)
		}
		return err
	})
	if err != nil {
		return err
	}
	for i, b := range a.names {
		key := listed[i].Key
		a.checksums[key] = checksums[i]
		target, _ := a.algorithm.parse(b.Target.Digest)
		if len(b.Record) == 0 {
			a.want(key, target)
		} else if err := a.seeStored(key, b.Record, target); err != nil {
			return err
		}
	}
	return nil
}

func (a *audit) checkBundle(ctx context.Context) error {
	bundle := a.loose.bundle
	if bundle == nil {
		return nil
	}
	for _, root := range bundle.roots {
		a.want(bundle.name, root)
	}
	for _, id := range slices.SortedFunc(maps.Keys(bundle.places), sum.compare) {
		data, err := bundle.get(id)
		if err == nil {
			err = a.seeStored(bundle.name, data, id)
		}
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// checkPacks lists again for as long as packs vanish or appear to have been
// missed, as they do during a compaction.
func (a *audit) checkPacks(ctx context.Context) error {
	for calm := 0; calm < 2; calm++ {
		listed, err := a.list(ctx, packPrefix)
		if err != nil {
			return err
		}
		for _, file := range listed {
			if a.packsRead[file.Key] {
				continue
			}
			a.packsRead[file.Key] = true
			if err := a.checkPack(ctx, file); errors.Is(err, ErrNotFound) {
				calm = -1
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *audit) checkPack(ctx context.Context, file File) error {
	name, ok := parsePackKey(file.Key)
	if !ok {
		return strayFile(file.Key)
	}
	w, err := (&pack{core: a.core, name: name, key: file.Key, size: file.Size}).readWhole(ctx)
	if err != nil {
		return inFile(file.Key, err)
	}
	sightings := make([]sighting, len(w.entries))
	err = w.scan(ctx, a.core, func(i int, r record) (err error) {
		sightings[i], err = a.examine(file.Key, r)
		return err
	})
	if err != nil {
		return inFile(file.Key, err)
	}
	if len(sightings) > len(a.opened) { // growing once is far cheaper than by steps
		grown := make(map[sum]bool, len(a.opened)+len(sightings))
		maps.Copy(grown, a.opened)
		a.opened = grown
	}
	for _, s := range sightings {
		a.see(file.Key, s)
	}
	for _, name := range append(w.replaced, name) {
		a.checksums[packKey(name)] = name
	}
	return nil
}

func (a *audit) checkInventoried(expected map[string][]sum) error {
	for _, key := range slices.Sorted(maps.Keys(expected)) {
		checksum, present := a.checksums[key]
		if !present {
			return corruptf("%.900q is missing, though an inventory lists it; copy a backup into this store to bring it back", key)
		}
		if len(expected[key]) > 1 || expected[key][0] != checksum {
			return corruptf("%s is not the file that an inventory lists", key)
		}
	}
	return nil
}

func (a *audit) checkLinks(ctx context.Context) error {
	maps.DeleteFunc(a.wanted, func(target sum, _ string) bool {
		_, seen := a.opened[target]
		return seen
	})
	for _, target := range slices.SortedFunc(maps.Keys(a.wanted), sum.compare) {
		// It may have been written since the audit began.
		if _, err := a.stored(ctx, target); errors.Is(err, ErrNotFound) {
			return dangling(a.wanted[target], err)
		} else if err != nil {
			return err
		}
	}
	return nil
}
