package population

import (
	"context"
	"errors"

	"github.com/assaybench/assay/store"
)

// edition is part of each question whose answer depends on this package's rules. It must rise
// whenever the same question would get another answer, or a store would go on giving the old one.
const edition = 2

// An answering works out an answer, and adds to the batch what that links to. Only a final answer is kept.
type answering[Answer store.Object] func(*store.Batch) (answer Answer, final bool, err error)

// topicOf returns what a question's answer is filed under: its digest, which a sealing view salts.
func topicOf[Question store.Object](s *store.Store, question Question) (string, error) {
	key, err := store.RefOf(s, question)
	if err != nil {
		return "", err
	}
	return "sourcing/" + key.Digest.Encoded(), nil
}

// memoized returns the answer stored for a question that can have only one, or works it out and stores it.
func memoized[Question, Answer store.Object](ctx context.Context, s *store.Store, question Question, work answering[Answer]) (Answer, error) {
	batch := s.Batch()
	answer, err := memoizedIn(ctx, s, batch, question, work)
	if err != nil {
		return answer, err
	}
	return answer, batch.Commit(ctx)
}

// memoizedIn is [memoized] for a caller that commits several answers together.
func memoizedIn[Question, Answer store.Object](ctx context.Context, s *store.Store, batch *store.Batch, question Question, work answering[Answer]) (none Answer, _ error) {
	topic, err := topicOf(s, question)
	if err != nil {
		return none, err
	}
	for link, err := range s.Marked(ctx, topic) {
		if err != nil {
			return none, err
		}
		return store.Get(ctx, s, store.Ref[Answer](link))
	}
	answer, final, err := work(batch)
	if err != nil || !final {
		return answer, err
	}
	ref, err := store.Add(batch, answer)
	if err != nil {
		return none, err
	}
	return answer, batch.Mark(topic, ref.Link())
}

// claimed is [memoized] for a question whose answer may change. The first final answer stands.
func claimed[Question, Answer store.Object](ctx context.Context, s *store.Store, question Question, work answering[Answer]) (none Answer, _ error) {
	name, err := topicOf(s, question)
	if err != nil {
		return none, err
	}
	link, err := s.Name(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		batch := s.Batch()
		answer, final, workErr := work(batch)
		if workErr == nil {
			workErr = batch.Commit(ctx)
		}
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
