package acceptance_test

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

func TestAStateIsTheSameReadInStepsOrAtOnceAndNeverChanges(t *testing.T) {
	full(t)
	from := admitted()
	from.approve("first", manifest.TopicRelease)
	check(from.Park(from.ctx, "example", reviewer, "not ready", ""))
	check(from.Retire(from.ctx, from.population("first").Registration, reviewer, "it is old"))
	r := empty()
	reader := ledger.New(r.store)
	var states []*ledger.State
	for _, event := range from.events() {
		if event.Parked != nil { // its signature covers the head
			check(r.Park(r.ctx, "example", reviewer, "not ready", ""))
		} else {
			r.forgeAsItIs(event)
		}
		states = append(states, must(reader.Read(r.ctx)))
	}
	for i, state := range states {
		if !reflect.DeepEqual(state, must(states[len(states)-1].Rewound(i+1))) {
			t.Errorf("the state after entry %d differs", i+1)
		}
	}
}

// BenchmarkReadingALedger reads the events of many draft runs, each of which reserves a repository.
func BenchmarkReadingALedger(b *testing.B) {
	for _, runs := range []int{500, 4000} {
		r := empty()
		var head store.Head
		for i := range runs {
			id := digest.FromString(fmt.Sprint(i))
			for _, event := range []ledger.Event{
				{Reserved: &ledger.Reserved{Census: census.Of(census.Development, "", manifest.Repository{ID: manifest.RepositoryID(host + "/a/" + id.Encoded())})}},
				{Registered: &ledger.Registered{Registration: id, Grade: manifest.Draft, Rules: ledger.Rules, Population: id}},
				{Scored: &ledger.Scored{Registration: id, Result: id}},
			} {
				event.Rules = ledger.Rules
				head = must(r.store.Journal(ledger.Journal).Append(r.ctx, head, must(store.Put(r.ctx, r.store, event)).Link()))
			}
		}
		state := r.state()
		b.Run(fmt.Sprintf("fold/%d", 3*runs), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				must(state.Rewound(3 * runs))
			}
		})
	}
}
