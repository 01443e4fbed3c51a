package web

import (
	"cmp"
	"context"
	"net/url"
	"slices"

	"filippo.io/age"
	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay/internal/desk"
	"github.com/assaybench/assay/internal/desk/browse"
	"github.com/assaybench/assay/internal/desk/unsigned"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
)

// A Seat is what a reviewer brings to the desk.
type Seat struct {
	Key ssh.Signer
	// Identities seal the unsigned answers on held-out cases.
	Identities []age.Identity
	// Unsigned is the directory in which unsigned answers are kept.
	Unsigned string
	Mirrors  population.Mirrors
	Parser   population.Parser
	// Afterwards, if set, is the command that takes the place of a freeze or a rescoring as the next step.
	Afterwards string
}

// A Queue is what a reviewer works through: [Fixes], [Pushes] or [Findings].
type Queue struct {
	// noun names one entry, and subject the population or result.
	noun, subject string
	reviewer      manifest.Person
	// afterwards is the command to run once the queue is done.
	afterwards string
	box        *unsigned.Box
	library    browse.Library
	// list reads the store afresh, since others may be reviewing too.
	list func(context.Context) (listing, error)
}

// queueOf returns a queue on a population, less its list.
func queueOf(noun string, brief desk.Brief, reviewer manifest.Person, seat Seat) (Queue, error) {
	if !brief.HeldOut {
		seat.Identities = nil // the next sitting may well have none
	}
	box, err := unsigned.Open(seat.Unsigned, noun+brief.Origin.String()+reviewer.Key, seat.Identities)
	return Queue{
		noun: noun, subject: brief.Name, reviewer: reviewer, afterwards: cmp.Or(seat.Afterwards, "assay population freeze "+brief.Name), box: box,
		library: browse.Library{Mirrors: seat.Mirrors, Parser: seat.Parser, Repositories: brief.Repositories},
	}, err
}

// read lists the entries, each with its unsigned answers.
func (q Queue) read(ctx context.Context) (listing, error) {
	l, err := q.list(ctx)
	for i := 0; i < len(l.entries) && err == nil; i++ {
		l.entries[i].draft, err = q.draftOf(l.entries[i])
	}
	return l, err
}

type listing struct {
	entries  []entry
	progress *progress
	// notice is shown on every page.
	notice string
}

// An entry's ID fixes what it shows, so that a form posted to it can sign for nothing else.
type entry struct {
	ID, Group, Title string
	Details          []string
	// State is empty while the entry awaits the reviewer.
	State string

	// name stays when the ID changes, and finds the unsigned answers.
	name string
	// answers fill the form as it is signed, or else as it is proposed. signed puts the former into words.
	answers url.Values
	signed  string
	// draft is nil unless there are unsigned answers that differ from those.
	draft url.Values

	show func(ctx context.Context, p *page, form url.Values) error
	// sign may return faults.
	sign func(ctx context.Context, form url.Values) (done string, err error)
	// markRead is nil unless the entry can be done with and nothing signed.
	markRead func() error
	code     func(context.Context) (place, error)
}

// The states that still need something of the reviewer, or of another.
const (
	disputed = "disputed"
	pending  = "pending"
)

// Unsigned reports whether the entry has answers that are not signed.
func (e entry) Unsigned() bool { return e.draft != nil }

func isUnsigned(e entry) bool { return e.Unsigned() }
func isWaiting(e entry) bool  { return e.State == "" }
func isDisputed(e entry) bool { return e.State == disputed }
func isPending(e entry) bool  { return e.State == pending }

func (l listing) index(id string) int {
	return slices.IndexFunc(l.entries, func(e entry) bool { return e.ID == id })
}

func (l listing) where(test func(entry) bool) []entry {
	return slices.DeleteFunc(slices.Clone(l.entries), func(e entry) bool { return !test(e) })
}

func (l listing) count(test func(entry) bool) int { return len(l.where(test)) }

// after returns the path of the first waiting entry after the one at i, going round.
func (l listing) after(i int) string {
	for step := 1; step <= len(l.entries); step++ {
		if at := (i + step) % len(l.entries); at != i && isWaiting(l.entries[at]) {
			return l.entries[at].ID
		}
	}
	return "done"
}

// newSince returns the index of the first entry that an earlier listing lacks, or -1.
func (l listing) newSince(earlier listing) int {
	known := map[string]bool{}
	for _, e := range earlier.entries {
		known[e.ID] = true
	}
	return slices.IndexFunc(l.entries, func(e entry) bool { return !known[e.ID] })
}
