package reliability_test

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/assaybench/assay/store"
	"github.com/assaybench/assay/store/s3store"
)

var (
	kills     = flag.Int("kills", 50, "how many writers to kill")
	seed      = flag.Uint64("seed", 1, "seeds the operations, the kill points and the damage")
	everyByte = flag.Bool("every-byte", false, "damage each byte of each file, not a sample")
)

// roleVariable makes the test binary play one of the processes under test.
const roleVariable = "ASSAY_RELIABILITY_ROLE"

func TestMain(m *testing.M) {
	var err error
	switch role := os.Getenv(roleVariable); role {
	case "":
		os.Exit(m.Run())
	case "writer", "pruner":
		err = writeUntilKilled(context.Background(), os.Args[1], os.Args[2], role == "pruner")
	default:
		err = serveJournal(context.Background(), os.Args[1], role == carelessAppender)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// A process is a child that takes and gives lines of JSON.
type process struct {
	*exec.Cmd
	stdin  io.WriteCloser
	stdout *json.Decoder
}

func spawn(ctx context.Context, role string, args ...string) (*process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	p := &process{Cmd: exec.CommandContext(ctx, self, args...)}
	p.Env, p.Stderr = append(os.Environ(), roleVariable+"="+role), os.Stderr
	if p.stdin, err = p.StdinPipe(); err != nil {
		return nil, err
	}
	stdout, err := p.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p.stdout = json.NewDecoder(stdout)
	return p, p.Start()
}

func backendAt(ctx context.Context, location string) (store.Backend, error) {
	if strings.HasPrefix(location, "s3://") {
		return s3store.Open(ctx, location)
	}
	return store.Dir(location)
}

func open(ctx context.Context, location string) (*store.Store, error) {
	backend, err := backendAt(ctx, location)
	if err != nil {
		return nil, err
	}
	return store.Open(ctx, backend, store.Options{})
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func randomFor(label string) *rand.Rand {
	return rand.New(rand.NewChaCha8(sha256.Sum256([]byte(label))))
}

// A record's text follows from its label, so any process can tell whether it is whole.
type record struct {
	Label string       `json:"label"`
	Text  string       `json:"text"`
	Links []store.Link `json:"links,omitempty"`
}

func (record) Kind() store.Kind { return store.Kind{Name: "record", Version: 1} }

func newRecord(label string, size int, links ...store.Link) record {
	noise := make([]byte, size/2)
	_, _ = rand.NewChaCha8(sha256.Sum256([]byte(label))).Read(noise)
	return record{label, hex.EncodeToString(noise), links}
}

// errWrong marks a read that succeeded with the wrong answer.
var errWrong = errors.New("wrong answer")

// A promise is something a store has acknowledged.
type promise struct {
	Ref store.Ref[record] `json:",omitzero"`
	// Label and Size give the record that Ref stands for.
	Label string
	Size  int
	// Name and Head are set if the record was named, or appended to a journal.
	Name string
	Head store.Head
	// Topic is set if it was marked.
	Topic string
}

// kept returns nil if the store has what it promised, and errWrong if it gives something else.
func (p promise) kept(ctx context.Context, s *store.Store) error {
	got, err := store.Get(ctx, s.Unsealing(mirror{}), p.Ref)
	if err == nil && (got.Label != p.Label || got.Text != newRecord(p.Label, p.Size).Text) {
		return fmt.Errorf("record %q: %w", p.Label, errWrong)
	}
	if p.Name != "" {
		target, nameErr := s.Name(ctx, p.Name)
		if nameErr == nil && target != p.Ref.Link() {
			return fmt.Errorf("name %q: %w", p.Name, errWrong)
		}
		err = errors.Join(err, nameErr)
	}
	if p.Topic == "" {
		return err
	}
	for target, markErr := range s.Marked(ctx, p.Topic) {
		if target == p.Ref.Link() || markErr != nil {
			return errors.Join(err, markErr)
		}
	}
	return errors.Join(err, fmt.Errorf("the mark on %q is gone", p.Label))
}

// inJournal does the same for the entry that was promised, if any.
func (p promise) inJournal(entries []store.Entry) error {
	switch {
	case p.Head.Length == 0:
		return nil
	case p.Head.Length > uint64(len(entries)):
		return fmt.Errorf("entry %s is gone", p.Head)
	case entries[p.Head.Length-1] != store.Entry{Head: p.Head, Payload: p.Ref.Link()}:
		return fmt.Errorf("entry %s: %w", p.Head, errWrong)
	}
	return nil
}

// mirror is a cipher with no integrity of its own, which leaves it all to the store.
type mirror struct{}

func (mirror) Seal(plain []byte) ([]byte, error) {
	reversed := slices.Clone(plain)
	slices.Reverse(reversed)
	return reversed, nil
}

func (m mirror) Unseal(cipher []byte) ([]byte, error) { return m.Seal(cipher) }

func sealing(s *store.Store) *store.Store {
	return s.Sealing(mirror{}, []byte("a secret that is thirty-two long"))
}
