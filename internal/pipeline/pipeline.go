// Package pipeline runs the work that is owed: it maps, delivers, records the
// result and schedules retries. The store has the say on what is owed. Memory
// holds a bounded window of it for each subscription, so losing the process
// loses nothing, and one subscription's trouble is not another's.
//
// Work enters a subscription's lane from intake (handover.go) or from the store
// (claim.go). advance.go cuts it into batches, attempt.go maps and sends them,
// and record.go commits the results.
package pipeline

import (
	"context"
	"sync"
	"time"

	"bitween/internal/adapter"
	"bitween/internal/batch"
	"bitween/internal/catalog"
	"bitween/internal/exchange"
	"bitween/internal/tracing"
	"bitween/internal/traffic"
)

// Store is what the pipeline needs of the store.
type Store interface {
	NewID() exchange.ID
	ClaimDue(ctx context.Context, want exchange.Want) ([]exchange.Claim, time.Time, error)
	FinishOwned(ctx context.Context, outcomes []*exchange.Outcome, takes func(exchange.ID) bool) error
	ReleaseUnless(ctx context.Context, holds func(exchange.ID) bool) error
	ResumeUnless(ctx context.Context, holds func(gateway string) bool) error
	Waiting(ctx context.Context) (map[string]time.Time, error)
	RetryNow(ctx context.Context, id exchange.ID, input *exchange.File) (exchange.Attempt, error)
	Replay(ctx context.Context, id exchange.ID) (exchange.Attempt, error)
}

// Outlets lends the connections that deliveries send through.
type Outlets interface {
	Borrow(ctx context.Context, dataSource string) (connection adapter.Connection, giveBack func(), err error)
}

// Standing holds back sends while another node may have taken over this one's work.
type Standing interface {
	Await(ctx context.Context) error
}

// Pipeline delivers for one run.
type Pipeline struct {
	store    Store
	catalog  *catalog.Catalog
	outlets  Outlets
	standing Standing
	counter  *traffic.Counter
	tracer   *tracing.Tracer

	// sending ends when sends must be given up, and running when the store must be.
	sending, running         context.Context
	stopSending, stopRunning context.CancelFunc
	workers, background      sync.WaitGroup
	finished                 *batch.Queue[*job]
	sweepSoon, urgent        chan struct{}
	// claims keeps a sweep from running between a claim's commit and its arrival in held.
	claims sync.RWMutex

	mu       sync.Mutex
	lanes    map[string]*lane
	held     map[exchange.ID]*job
	weight   int
	place    Place
	stopping bool
	// freed is signalled whenever jobs leave held.
	freed sync.Cond
}

// Start returns a pipeline that takes on no work until it has a Place.
func Start(store Store, configuration *catalog.Catalog, outlets Outlets, standing Standing, counter *traffic.Counter, tracer *tracing.Tracer) *Pipeline {
	p := &Pipeline{
		store: store, catalog: configuration, outlets: outlets, standing: standing, counter: counter, tracer: tracer, finished: batch.NewQueue[*job](),
		sweepSoon: make(chan struct{}, 1), urgent: make(chan struct{}, 1), lanes: map[string]*lane{}, held: map[exchange.ID]*job{},
	}
	p.freed.L = &p.mu
	p.running, p.stopRunning = context.WithCancel(context.Background())
	p.sending, p.stopSending = context.WithCancel(p.running)
	p.background.Go(p.record)
	p.background.Go(p.sweepRegularly)
	return p
}

// TakePlace starts or, with the zero Place, stops taking on work. Stopping
// finishes the sends under way, and leaves the rest to other nodes.
func (p *Pipeline) TakePlace(place Place) {
	p.mu.Lock()
	changed := p.place != place
	p.place = place
	p.mu.Unlock()
	if changed {
		p.advanceAll()
	}
}

// Abort gives up all work at once: it belongs to other nodes now. Stop must follow.
func (p *Pipeline) Abort() { p.stopRunning() }

// The three stages of stopping. Whatever is cut short stays owed.
const (
	drainTime  = 5 * time.Second
	sendTime   = 7 * time.Second
	recordTime = 2 * time.Second
)

// Stop delivers what is in memory, as far as time allows.
func (p *Pipeline) Stop() {
	p.mu.Lock()
	p.stopping = true
	p.mu.Unlock()
	p.advanceAll()
	p.mu.Lock()
	p.waitUntil(time.Now().Add(drainTime), func() bool { return len(p.held) == 0 || p.running.Err() != nil })
	p.mu.Unlock()
	p.TakePlace(Place{})

	giveUp := time.AfterFunc(sendTime, p.stopSending)
	p.workers.Wait()
	giveUp.Stop()
	p.stopSending()

	p.finished.Close()
	defer time.AfterFunc(recordTime, p.stopRunning).Stop()
	p.background.Wait()
	p.stopRunning()
}

// waitUntil is called with mu held. It returns at the deadline at the latest.
func (p *Pipeline) waitUntil(deadline time.Time, condition func() bool) {
	defer time.AfterFunc(time.Until(deadline), func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.freed.Broadcast()
	}).Stop()
	for !condition() && time.Now().Before(deadline) {
		p.freed.Wait()
	}
}
