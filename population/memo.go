package population

import (
	"context"
	"errors"

	"github.com/assaybench/assay/store"
)

// edition is part of each question whose answer depends on this package's rules. It must rise
// whenever the same question would get another answer, or a store would go on giving the old one.
const edition = 2

// memoized returns the answer stored for a question, or works it out. The first final
// answer stands. Its name is the question's digest, which a sealing view salts.
func memoized[Question, Answer store.Object](ctx context.Context, s *store.Store, question Question, work func() (answer Answer, final bool, err error)) (Answer, error) {
	var none Answer
	key, err := store.RefOf(s, question)
	if err != nil {
		return none, err
	}
	name := "sourcing/" + key.Digest.Encoded()
	link, err := s.Name(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		answer, final, workErr := work()
		if workErr != nil || !final {
			return answer, workErr
		}
		if _, err := store.Claim(ctx, s, name, answer); !errors.Is(err, store.ErrExists) {
			return answer, err
		}
		link, err = s.Name(ctx, name)
	}
	if err != nil {
		return none, err
	}
	return store.Get(ctx, s, store.Ref[Answer](link))
}
