package supervisor

import (
	"context"
	"fmt"
	"sync"
	"time"

	"bitween/internal/adapter"
	"bitween/internal/catalog"
	"bitween/internal/exchange"
)

// Outlets holds the connections that only send, each opened when first needed.
type Outlets struct {
	catalog *catalog.Catalog
	node    string

	mu      sync.Mutex
	open    map[string]*outlet
	closing sync.WaitGroup
}

type outlet struct {
	*link
	borrowers  sync.WaitGroup
	depthCache depthCache
}

// NewOutlets has no connection yet.
func NewOutlets(configuration *catalog.Catalog, node string) *Outlets {
	return &Outlets{catalog: configuration, node: node, open: map[string]*outlet{}}
}

// Borrow implements pipeline.Outlets. It fails at once while the broker is known to be away.
func (o *Outlets) Borrow(ctx context.Context, dataSource string) (adapter.Connection, func(), error) {
	lent := o.lend(dataSource)
	if lent == nil {
		return nil, nil, exchange.Fail(exchange.Misconfigured, "there is no longer a data source %q", dataSource)
	}
	connection, err := lent.await(ctx, false)
	if err != nil {
		lent.borrowers.Done()
		return nil, nil, fmt.Errorf("data source %q: %w", dataSource, err)
	}
	return connection, lent.borrowers.Done, nil
}

func (o *Outlets) lend(dataSource string) *outlet {
	o.mu.Lock()
	defer o.mu.Unlock()
	source := o.catalog.Plan().Sources[dataSource]
	o.retireUnless(dataSource, source)
	if source == nil {
		return nil
	}
	if o.open[dataSource] == nil {
		o.open[dataSource] = &outlet{link: startLink(source, adapter.ConnectOptions{Name: "bitween " + o.node + " sending", Node: o.node})}
	}
	o.open[dataSource].borrowers.Add(1)
	return o.open[dataSource]
}

// retireUnless closes an outlet that does not fit wanted, once its sends have ended.
func (o *Outlets) retireUnless(dataSource string, wanted *catalog.Source) {
	old := o.open[dataSource]
	if old == nil || wanted != nil && sameConnection(old.source, wanted) {
		return
	}
	delete(o.open, dataSource)
	o.closing.Go(func() {
		// A broker that is blocked would keep its sends, and their subscriptions, for ever.
		defer time.AfterFunc(drain, old.cancel).Stop()
		old.borrowers.Wait()
		old.close()
	})
}

func (o *Outlets) follow(plan *catalog.Plan) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for name := range o.open {
		o.retireUnless(name, plan.Sources[name])
	}
}

func (o *Outlets) stateOf(dataSource string) linkState {
	o.mu.Lock()
	defer o.mu.Unlock()
	if open := o.open[dataSource]; open != nil {
		return open.current()
	}
	return linkState{}
}

// Close is called after the last Borrow.
func (o *Outlets) Close() {
	o.follow(&catalog.Plan{})
	o.closing.Wait()
}
