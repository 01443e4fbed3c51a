package store

import "sync"

// A headStart compresses a large batch on other cores while its caller is still
// adding to it. Its jobs cover the start of the batch, in order.
type headStart struct {
	jobs []stripeJob
	// count and size say how much of the batch the jobs cover.
	count, size int
}

type stripeJob struct {
	count  int
	result func() stripe
}

func (h *headStart) advance(batch []pending, size int) {
	if size > packTarget { // the batch will be put in another order
		*h = headStart{}
		return
	}
	if size-h.size < stripeTarget {
		return
	}
	items := make([]packItem, 0, len(batch)-h.count)
	for _, p := range batch[h.count:] {
		items = append(items, p.packItem)
	}
	result := sync.OnceValue(func() stripe { return buildStripe(items) })
	go result()
	h.jobs, h.count, h.size = append(h.jobs, stripeJob{len(items), result}), len(batch), size
}
