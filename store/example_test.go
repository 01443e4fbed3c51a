package store_test

import (
	"context"
	"errors"
	"fmt"
	"log"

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
