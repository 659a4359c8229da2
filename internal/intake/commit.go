package intake

import (
	"context"
	"runtime"
	"time"

	"bitween/internal/batch"
	"bitween/internal/exchange"
	"bitween/internal/pipeline"
)

type request struct {
	ctx   context.Context
	items []*Item
	done  chan error
}

// Commit tries once to store items, all or none, and starts their deliveries.
// After an error it is safe to call again with the same items.
func (in *Intake) Commit(ctx context.Context, items ...*Item) (err error) {
	var offers []pipeline.Offer
	for _, item := range items {
		if in.tracer != nil && !item.OnlyBookmark {
			end := in.tracer.Receive(&item.Arrival)
			defer func() { end(err) }()
		}
		offers = item.appendOffers(offers)
	}
	// Work that may be stored already may also be running already.
	if !items[0].MayHaveLanded {
		in.pipeline.Reserve(offers)
	}
	if err := in.joinGroup(ctx, items); err != nil {
		in.pipeline.Withdraw(offers)
		for _, item := range items {
			item.MayHaveLanded = true
		}
		return err
	}
	in.pipeline.Begin(offers)
	if items[0].MayHaveLanded {
		in.pipeline.RequestSweep() // the earlier commit may have become visible only after the last one
	}
	return nil
}

func (item *Item) appendOffers(offers []pipeline.Offer) []pipeline.Offer {
	for i, arrival := range item.Routed() {
		for w := range arrival.Work {
			offers = append(offers, pipeline.Offer{Work: &arrival.Work[w], Scope: item.scopes[i], Verdict: &arrival.Verdict})
		}
	}
	return offers
}

// joinGroup returns when the transaction that takes the items has ended.
func (in *Intake) joinGroup(ctx context.Context, items []*Item) error {
	r := &request{ctx, items, make(chan error, 1)}
	if !in.requests.Put(r) {
		return ErrStopped
	}
	return <-r.done
}

// commitInGroups puts the requests of all entry points that are waiting into one transaction.
func (in *Intake) commitInGroups() {
	defer close(in.stopped)
	limit := batch.Limit[*request]{Items: CommitItems, Bytes: CommitBytes, Size: func(r *request) (bytes int) {
		for _, item := range r.items {
			bytes += item.Size()
		}
		return bytes
	}}
	for group := range in.requests.Batches(limit) {
		in.commitGroup(group)
		// The callers that it has just answered go first, and more of them join the next group.
		runtime.Gosched()
	}
}

func (in *Intake) commitGroup(group []*request) {
	var wanted []*request
	var arrivals []*exchange.Arrival
	for _, r := range group {
		if r.ctx.Err() != nil {
			r.done <- context.Cause(r.ctx)
			continue
		}
		wanted = append(wanted, r)
		for _, item := range r.items {
			arrivals = append(arrivals, &item.Arrival)
		}
	}
	if len(wanted) == 0 {
		return
	}
	began := time.Now()
	in.busySince.Store(began.UnixMilli())
	err := in.store.Accept(in.running, arrivals)
	in.busySince.Store(0)
	if err == nil {
		in.failedAt.Store(0)
		in.counter.Committed(arrivals, time.Since(began))
	} else {
		in.failedAt.Store(time.Now().UnixMilli())
	}
	for _, r := range wanted {
		r.done <- err
	}
}
