package supervisor

import (
	"context"
	"sync"
	"time"

	"bitween/internal/adapter"
	"bitween/internal/catalog"
)

const (
	// depthTime keeps a status quick when the broker is not.
	depthTime = time.Second
	// depthsLast spares the broker, which may bill each question, when many people watch.
	depthsLast = time.Second
)

// depthCache holds what a broker last said of its endpoints.
type depthCache struct {
	mu     sync.Mutex
	at     time.Time
	depths map[string]*int64
}

// mayTellDepths is false where there is no queue that another connection could look at.
func mayTellDepths(source adapter.Source) bool {
	switch source.(type) {
	case adapter.Polled, adapter.Sessioned:
		return false
	}
	return true
}

// Depths asks only when someone wants to know, and through the sending
// connection: that works on any node, and while the data source is paused.
func (o *Outlets) Depths(ctx context.Context, source *catalog.Source) map[string]*int64 {
	if len(source.Gateways) == 0 || !mayTellDepths(source.Connector) {
		return nil
	}
	lent := o.lend(source.Name)
	if lent == nil {
		return nil
	}
	defer lent.borrowers.Done()
	ctx, cancel := context.WithTimeout(ctx, depthTime)
	defer cancel()
	connection, err := lent.await(ctx, false)
	if err != nil {
		return nil
	}
	if reason, _ := connection.Blocked(); reason != "" {
		return nil
	}

	cache := &lent.depthCache
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if time.Since(cache.at) > depthsLast {
		var endpoints []adapter.Found
		for endpoint := range source.Gateways {
			endpoints = append(endpoints, adapter.Found{Endpoint: endpoint})
		}
		adapter.Measure(ctx, connection, endpoints)
		cache.depths, cache.at = map[string]*int64{}, time.Now()
		for _, measured := range endpoints {
			cache.depths[measured.Endpoint] = measured.Depth
		}
	}
	return cache.depths
}
