// Package intake is the one way in, for every entry point. It makes a document
// of a message, finds the subscriptions that it is owed to, and commits key,
// document and work together. A caller acknowledges a message only after Commit
// has returned nil for it.
package intake

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"bitween/internal/batch"
	"bitween/internal/catalog"
	"bitween/internal/exchange"
	"bitween/internal/expr"
	"bitween/internal/pipeline"
	"bitween/internal/tracing"
	"bitween/internal/traffic"
)

// Store is what intake needs of the store.
type Store interface {
	NewID() exchange.ID
	Accept(ctx context.Context, arrivals []*exchange.Arrival) error
	Bookmark(ctx context.Context, dataSource, endpoint string) ([]byte, error)
	PurgeKeys(ctx context.Context, horizonOf func(realm string) int64) (int64, error)
}

// Intake prepares and commits messages.
type Intake struct {
	store    Store
	catalog  *catalog.Catalog
	pipeline *pipeline.Pipeline
	counter  *traffic.Counter
	tracer   *tracing.Tracer
	maxBody  int
	requests *batch.Queue[*request]
	running  context.Context
	abandon  context.CancelFunc
	stopped  chan struct{}
	// Both are Unix milliseconds, or 0: when the commit under way began, and when the last one failed.
	busySince, failedAt atomic.Int64
}

// Item is one message on its way into the store.
type Item struct {
	exchange.Arrival
	// scopes are those of its document or, if that was split, of its parts.
	scopes []*expr.Scope
}

// A commit's cost is mostly fixed up to about this size; a larger one only delays the others.
const (
	CommitItems = 500
	CommitBytes = 4 << 20
)

// ErrStopped refuses a message because Bitween is shutting down.
var ErrStopped = errors.New("shutting down")

// Start begins taking messages whose bodies have up to maxBody bytes.
func Start(store Store, configuration *catalog.Catalog, deliveries *pipeline.Pipeline, counter *traffic.Counter, tracer *tracing.Tracer, maxBody int) *Intake {
	in := &Intake{store: store, catalog: configuration, pipeline: deliveries, counter: counter, tracer: tracer, maxBody: maxBody, requests: batch.NewQueue[*request](), stopped: make(chan struct{})}
	in.running, in.abandon = context.WithCancel(context.Background())
	go in.commitInGroups()
	return in
}

// Stop returns once the commits under way have ended.
func (in *Intake) Stop() {
	in.requests.Close()
	<-in.stopped
}

// Abandon cuts short the commits that wait for a store that does not answer.
func (in *Intake) Abandon() { in.abandon() }

// MaxBody is the size of the largest body that becomes a document.
func (in *Intake) MaxBody() int { return in.maxBody }

// Bookmark is the last one that was committed for an endpoint, or nil.
func (in *Intake) Bookmark(ctx context.Context, dataSource, endpoint string) ([]byte, error) {
	return in.store.Bookmark(ctx, dataSource, endpoint)
}

// Struggles reports whether a commit hangs, or has just failed. It forgets a
// failure, since a node that is taken out of service may get no other commit.
func (in *Intake) Struggles() bool {
	lately, busySince := time.Now().Add(-5*time.Second).UnixMilli(), in.busySince.Load()
	return in.failedAt.Load() > lately || busySince != 0 && busySince < lately
}
