package store

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/opencontainers/go-digest"
)

// A Head is a position in a journal. Its digest commits to every entry up to
// it, so whoever keeps a Head can later prove that none was changed or cut off.
// The zero Head is the start of any journal.
type Head struct {
	Journal string        `json:"journal"`
	Length  uint64        `json:"length"`
	Digest  digest.Digest `json:"digest,omitempty"`
}

// String returns the head as "journal@length:digest", or "journal@0" at the start.
func (h Head) String() string {
	return strings.TrimSuffix(fmt.Sprintf("%s@%d:%s", h.Journal, h.Length, h.Digest), ":")
}

// ParseHead is the inverse of [Head.String].
func ParseHead(text string) (Head, error) {
	at := strings.LastIndexByte(text, '@')
	count, rest, _ := strings.Cut(text[at+1:], ":")
	length, err := strconv.ParseUint(count, 10, 64)
	head := Head{text[:max(at, 0)], length, digest.Digest(rest)}
	if err == nil && (length > 0 || rest != "") {
		_, err = ParseDigest(rest)
	}
	if err != nil || length == 0 && rest != "" || head.String() != text {
		return Head{}, fmt.Errorf("%.200q is not a journal head: want journal@length:digest", text)
	}
	return head, nil
}

// An Entry is one item of a journal.
type Entry struct {
	// Head is the journal's head once this entry was appended.
	Head    Head
	Payload Link
}

// journalEntry is the content of an entry's file.
type journalEntry struct {
	Journal  string `json:"journal"`
	Number   uint64 `json:"number"`
	Previous Link   `json:"previous"`
	Payload  Link   `json:"payload"`
	Nonce    []byte `json:"nonce"`
}

func (journalEntry) Kind() Kind { return Kind{"store.entry", 1} }

// A Journal is a list of links that only grows. Appends from any number of
// processes fall into one order.
type Journal struct {
	core *core
	name string
}

// Journal returns the journal of this name, which is empty until appended to.
func (s *Store) Journal(name string) *Journal { return &Journal{s.core, name} }

const entrySuffix = ".entry"

func (j *Journal) key(number uint64) (string, error) {
	return keyFor(journalPrefix, j.name, fmt.Sprintf("/%020d%s", number, entrySuffix))
}

// parseEntryKey is the inverse of Journal.key.
func parseEntryKey(key string) (journal string, number uint64, ok bool) {
	journal, _ = unescape(strings.TrimPrefix(path.Dir(key), journalPrefix))
	number, _ = strconv.ParseUint(strings.TrimSuffix(path.Base(key), entrySuffix), 10, 64)
	own, err := (&Journal{name: journal}).key(number)
	return journal, number, err == nil && own == key && number > 0
}

// Append adds a link to a stored object, provided the journal still ends at
// after. Otherwise it fails with [ErrConflict]: read the new entries, decide
// again, and retry.
func (j *Journal) Append(ctx context.Context, after Head, payload Link) (Head, error) {
	head, err := j.append(ctx, after, payload)
	if err != nil {
		return Head{}, fmt.Errorf("append to journal %q: %w", j.name, err)
	}
	return head, nil
}

func (j *Journal) append(ctx context.Context, after Head, payload Link) (Head, error) {
	c, number := j.core, after.Length+1
	key, err := j.key(number)
	if err != nil {
		return Head{}, err
	}
	end, err := c.beginWrite(ctx)
	if err != nil {
		return Head{}, err
	}
	defer end()
	if err := j.check(ctx, after); err != nil {
		return Head{}, err
	}
	// Never fill the gap that a deleted entry leaves.
	following, _ := j.key(number + 1)
	if taken, err := c.exists(ctx, following); err != nil {
		return Head{}, err
	} else if taken {
		return Head{}, ErrConflict
	}
	if _, err := c.require(ctx, payload); err != nil {
		return Head{}, err
	}
	data, err := frame(journalEntry{j.name, number, Link{after.Digest}, payload, newNonce()}, c.algorithm)
	if err != nil {
		return Head{}, err
	}
	if err := c.create(ctx, key, data); errors.Is(err, ErrExists) {
		return Head{}, ErrConflict
	} else if err != nil {
		return Head{}, err
	}
	c.note(ctx, key, frameSum(data))
	return Head{j.name, number, c.algorithm.digest(frameSum(data))}, nil
}

// Read returns the entries that follow a head, oldest first. It fails with
// [ErrCorrupt] if the journal does not pass through that head or has a gap.
func (j *Journal) Read(ctx context.Context, after Head) ([]Entry, error) {
	entries, err := j.read(ctx, after)
	if err != nil {
		return nil, fmt.Errorf("read journal %q: %w", j.name, err)
	}
	return entries, nil
}

func (j *Journal) read(ctx context.Context, after Head) ([]Entry, error) {
	first, err := j.key(1)
	if err != nil {
		return nil, err
	}
	prefix := path.Dir(first) + "/"
	listed, err := j.core.list(ctx, prefix)
	if err != nil {
		return nil, err
	}
	if err := j.check(ctx, after); err != nil {
		return nil, err
	}
	length := after.Length
	for i := len(listed) - 1; i >= 0; i-- {
		if name, number, ok := parseEntryKey(listed[i].Key); ok && name == j.name {
			length = max(length, number)
			break
		}
	}
	if length == after.Length {
		return nil, nil
	}
	var entries []Entry
	err = j.follow(ctx, after, length, func(e Entry, _ []byte) error {
		entries = append(entries, e)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return entries, j.core.settle(prefix)
}

// follow visits the entries after a head up to length, each with its file's bytes.
func (j *Journal) follow(ctx context.Context, head Head, length uint64, visit func(Entry, []byte) error) error {
	const window = 64
	for head.Length < length {
		from, count := head.Length+1, int(min(length-head.Length, window))
		entries, frames := make([]journalEntry, count), make([][]byte, count)
		err := inParallel(count, j.core.readers(), func(i int) (err error) {
			entries[i], frames[i], err = j.entry(ctx, from+uint64(i))
			return err
		})
		if err != nil {
			return err
		}
		for i, e := range entries {
			if e.Previous.Digest != head.Digest {
				return corruptf("entry %d does not follow from the one before it", e.Number)
			}
			head = Head{j.name, e.Number, j.core.algorithm.digest(frameSum(frames[i]))}
			if err := visit(Entry{head, e.Payload}, frames[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// entry reads an entry that ought to exist.
func (j *Journal) entry(ctx context.Context, number uint64) (journalEntry, []byte, error) {
	key, err := j.key(number)
	if err != nil {
		return journalEntry{}, nil, err
	}
	e, data, err := readFrame[journalEntry](ctx, &j.core.files, key)
	switch {
	case errors.Is(err, ErrNotFound):
		err = corruptf("entry %d is missing (%s)", number, key)
	case err == nil && (e.Journal != j.name || e.Number != number):
		err = corruptf("%s holds entry %d of journal %.100q", key, e.Number, e.Journal)
	case err == nil && e.Payload.IsZero():
		err = corruptf("%s has no payload", key)
	}
	return e, data, err
}

// check makes sure that the journal passes through a head.
func (j *Journal) check(ctx context.Context, head Head) error {
	if head == (Head{}) || head == (Head{Journal: j.name}) {
		return nil
	}
	if head.Journal != j.name || head.Length == 0 {
		return fmt.Errorf("%q is not a head of this journal", head)
	}
	_, data, err := j.entry(ctx, head.Length)
	if err != nil {
		return err
	}
	if stored := j.core.algorithm.digest(frameSum(data)); stored != head.Digest {
		return corruptf("entry %d is %s, but the head given says %s", head.Length, stored, head.Digest)
	}
	return nil
}

// Heads returns the current head of every journal that has an entry.
func (s *Store) Heads(ctx context.Context) ([]Head, error) {
	listed, err := s.list(ctx, journalPrefix)
	if err != nil {
		return nil, err
	}
	var heads []Head
	position := map[string]int{}
	for _, file := range listed {
		name, number, ok := parseEntryKey(file.Key)
		if !ok {
			return nil, strayFile(file.Key)
		}
		if _, seen := position[name]; !seen {
			position[name] = len(heads)
			heads = append(heads, Head{Journal: name})
		}
		heads[position[name]].Length = number
	}
	for i, head := range heads {
		_, data, err := s.Journal(head.Journal).entry(ctx, head.Length)
		if err == nil { // a head that is pinned must outlast a power cut
			err = s.settle(journalPrefix + escape(head.Journal))
		}
		if err != nil {
			return nil, fmt.Errorf("journal %q: %w", head.Journal, err)
		}
		heads[i].Digest = s.algorithm.digest(frameSum(data))
	}
	return heads, nil
}
