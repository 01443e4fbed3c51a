package store_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/assaybench/assay/store"
)

type Note struct {
	Text    string          `json:"text"`
	ReplyTo store.Ref[Note] `json:"reply_to,omitzero"`
}

func (Note) Kind() store.Kind { return store.Kind{Name: "note", Version: 1} }

func Example() {
	ctx := context.Background()
	s, err := store.Open(ctx, store.Memory(), store.Options{})
	if err != nil {
		log.Fatal(err)
	}

	question, err := store.Put(ctx, s, Note{Text: "Is it fixed?"})
	if err != nil {
		log.Fatal(err)
	}
	answer, err := store.Put(ctx, s, Note{Text: "Yes.", ReplyTo: question})
	if err != nil {
		log.Fatal(err)
	}

	// The answer's digest commits to the question too.
	verified, err := s.Verify(ctx, store.VerifyOptions{Roots: []store.Link{answer.Link()}})
	fmt.Println(verified.Objects, err)
	note, err := store.Get(ctx, s, question)
	fmt.Println(note.Text, err)
	if err := s.Close(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 2 <nil>
	// Is it fixed? <nil>
}

func ExampleJournal() {
	ctx := context.Background()
	s, err := store.Open(ctx, store.Memory(), store.Options{})
	if err != nil {
		log.Fatal(err)
	}
	note, err := store.Put(ctx, s, Note{Text: "Opened."})
	if err != nil {
		log.Fatal(err)
	}

	ledger := s.Journal("ledger")
	head, err := ledger.Append(ctx, store.Head{}, note.Link())
	fmt.Println(head.Length, err)

	// A writer that has not seen that entry loses, and must read again.
	_, err = ledger.Append(ctx, store.Head{}, note.Link())
	fmt.Println(errors.Is(err, store.ErrConflict))
	// Output:
	// 1 <nil>
	// true
}

func ExampleBatch() {
	ctx := context.Background()
	s, err := store.Open(ctx, store.Memory(), store.Options{})
	if err != nil {
		log.Fatal(err)
	}

	// Objects of one batch may link to each other, and share one write.
	batch := s.Batch()
	var last store.Ref[Note]
	for i := range 1000 {
		if last, err = store.Add(batch, Note{Text: fmt.Sprint("Note ", i), ReplyTo: last}); err != nil {
			log.Fatal(err)
		}
	}
	if err := batch.Commit(ctx); err != nil {
		log.Fatal(err)
	}
	note, err := store.Get(ctx, s, last)
	fmt.Println(note.Text, err)
	// Output: Note 999 <nil>
}

func ExampleClaim() {
	ctx := context.Background()
	s, err := store.Open(ctx, store.Memory(), store.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, worker := range []string{"first", "second"} {
		_, err := store.Claim(ctx, s, "jobs/42", Note{Text: worker})
		fmt.Println(worker, "was too late:", errors.Is(err, store.ErrExists))
	}

	winner, err := s.Name(ctx, "jobs/42")
	if err != nil {
		log.Fatal(err)
	}
	note, err := store.Get(ctx, s, store.Ref[Note](winner))
	fmt.Println(note.Text, err)
	// Output:
	// first was too late: false
	// second was too late: true
	// first <nil>
}

func ExampleOpenBundle() {
	ctx := context.Background()
	s, err := store.Open(ctx, store.Memory(), store.Options{})
	if err != nil {
		log.Fatal(err)
	}
	blob, err := s.PutBlob(ctx, strings.NewReader("The evidence.\n"))
	if err != nil {
		log.Fatal(err)
	}
	file, err := os.CreateTemp("", "*.bundle")
	if err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(s.WriteBundle(ctx, file, []store.Link{blob.Link()}, nil, nil), file.Close()); err != nil {
		log.Fatal(err)
	}

	// Whoever receives the file needs nothing else.
	received, roots, err := store.OpenBundle(ctx, file.Name())
	if err != nil {
		log.Fatal(err)
	}
	err = received.GetBlob(ctx, os.Stdout, store.Ref[store.Blob](roots[0]))
	fmt.Println(errors.Join(err, received.Close(), os.Remove(file.Name())))
	// Output:
	// The evidence.
	// <nil>
}
