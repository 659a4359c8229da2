// Package traffic counts what flows through a node, and keeps a week of those
// counts in the store for charts. They are for people: a crash loses the last
// few seconds of them, and nothing else depends on them.
package traffic

import (
	"sync"
	"time"

	"bitween/internal/exchange"
)

// Counter counts from the start of the process. The zero Counter is ready.
type Counter struct {
	mu    sync.Mutex
	sofar Snapshot
}

// Snapshot has the counts by name. Posts to an internal bus that has not exactly one gateway are under the empty name.
type Snapshot struct {
	Gateways, Subscriptions map[string]*Flow
	// Commits are those of incoming messages.
	Commits Latencies
}

// Flow is that of one gateway or subscription.
type Flow struct {
	Counts
	// Latencies are from accepting a document to its delivery.
	Latencies Latencies
}

func flowOf(flows *map[string]*Flow, name string) *Flow {
	if *flows == nil {
		*flows = map[string]*Flow{}
	}
	if (*flows)[name] == nil {
		(*flows)[name] = new(Flow)
	}
	return (*flows)[name]
}

// Committed counts arrivals by their verdicts.
func (c *Counter) Committed(arrivals []*exchange.Arrival, took time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sofar.Commits.observe(took)
	for _, arrival := range arrivals {
		flowOf(&c.sofar.Gateways, arrival.Document.Gateway).AddVerdicts(arrival)
	}
}

// Recorded counts finished attempts.
func (c *Counter) Recorded(outcomes []*exchange.Outcome) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, outcome := range outcomes {
		switch flow := flowOf(&c.sofar.Subscriptions, outcome.Subscription); {
		case outcome.Postponed:
		case outcome.Failure != nil:
			flow.Failed++
		case outcome.Status == exchange.Succeeded:
			flow.Delivered++
			flow.Latencies.observe(outcome.Finished.Sub(outcome.Document.Time()))
		}
		if published := outcome.Published; published != nil {
			flowOf(&c.sofar.Gateways, published.Document.Gateway).AddVerdicts(published)
		}
	}
}

// Snapshot returns a copy of the counts.
func (c *Counter) Snapshot() (copied Snapshot) {
	c.mu.Lock()
	defer c.mu.Unlock()
	copied.Commits = c.sofar.Commits
	for name, flow := range c.sofar.Gateways {
		*flowOf(&copied.Gateways, name) = *flow
	}
	for name, flow := range c.sofar.Subscriptions {
		*flowOf(&copied.Subscriptions, name) = *flow
	}
	return copied
}
