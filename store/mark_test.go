package store_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/assaybench/assay/store"
)

func mark(t testing.TB, s *store.Store, topic string, note Note) store.Link {
	t.Helper()
	batch := s.Batch()
	link := try(store.Add(batch, note)).of(t).Link()
	check(t, batch.Mark(topic, link))
	check(t, batch.Commit(t.Context()))
	return link
}

func wantMarked(t testing.TB, s *store.Store, topic string, want ...store.Link) {
	t.Helper()
	var got []store.Link
	for link, err := range s.Marked(t.Context(), topic) {
		check(t, err)
		got = append(got, link)
	}
	if len(got) != len(want) || slices.ContainsFunc(want, func(link store.Link) bool { return !slices.Contains(got, link) }) {
		t.Fatalf("under %q are %v, want %v", topic, got, want)
	}
}

func TestMarksOfTwoWritersSurviveMergesAndCopiesAndCostNoFile(t *testing.T) {
	for name, backend := range map[string]store.Backend{"directory": newDir(t), "remote": store.Memory()} {
		t.Run(name, func(t *testing.T) {
			writers, topics := []*store.Store{open(t, backend), open(t, backend)}, map[string][]store.Link{}
			for i := range 90 {
				topic := fmt.Sprint("topic ", i%3)
				topics[topic] = append(topics[topic], mark(t, writers[i%2], topic, Note{Text: prose(i)}))
			}
			mark(t, writers[1], "topic 0", Note{Text: prose(0)})
			backup := open(t, store.Memory())
			try(store.Copy(t.Context(), backup, writers[0])).of(t)
			for _, s := range append(writers, backup) {
				for topic, links := range topics {
					wantMarked(t, s, topic, links...)
				}
				wantMarked(t, s, "topic")
			}
			if files := keys(t, backend, ""); len(files) > 45 {
				t.Errorf("90 marks left %d files", len(files))
			}
		})
	}
}

func TestAMarkNeedsAStoredTarget(t *testing.T) {
	s := open(t, store.Memory())
	batch := s.Batch()
	refused(t, batch.Mark("topic", store.Link{}), nil, "empty")
	check(t, batch.Mark("topic", try(store.RefOf(s, Note{})).of(t).Link()))
	refused(t, batch.Commit(t.Context()), store.ErrNotFound)
}
