// Package supervisor keeps data sources running: it connects and reconnects,
// feeds what arrives to intake, acknowledges what was stored, and follows
// changes of the configuration. Each data source, and each of its endpoints,
// fails and restarts alone.
package supervisor

import (
	"context"
	"maps"
	"sync"
	"time"

	"bitween/internal/adapter"
	"bitween/internal/batch"
	"bitween/internal/catalog"
	"bitween/internal/intake"
)

// Supervisor holds the consuming connections.
type Supervisor struct {
	catalog *catalog.Catalog
	intake  *intake.Intake
	outlets *Outlets
	node    string

	mu      sync.Mutex
	grants  Grants
	stopped bool
	sources map[string]*source
	// draining counts, for each data source, the retired connections that have not closed.
	draining map[string]int
	// readers outlive their source's restarts, so that the next reader of an endpoint waits for the last.
	readers     map[address]*reader
	pausedSince map[catalog.Ref]time.Time
	running     sync.WaitGroup
}

// Grants are the data sources that this run may consume, each with its lease's term, or 0 if it needs none.
type Grants map[string]int64

type address struct{ dataSource, endpoint string }

// source is a data source's consuming connection under one version of its settings.
type source struct {
	settings *catalog.Source
	term     int64
	link     *link
	budget   *adapter.Budget
	readers  sync.WaitGroup
}

// Start follows the configuration, for the data sources that it is granted, until ctx ends.
func Start(ctx context.Context, configuration *catalog.Catalog, in *intake.Intake, outlets *Outlets, node string) *Supervisor {
	s := &Supervisor{catalog: configuration, intake: in, outlets: outlets, node: node, sources: map[string]*source{}, draining: map[string]int{}, readers: map[address]*reader{}}
	changed := configuration.Watch()
	s.running.Go(func() {
		for {
			select {
			case <-changed:
				s.update(func() {})
			case <-ctx.Done():
				s.update(func() { s.stopped = true })
				return
			}
		}
	})
	return s
}

// Wait returns when Start's context has ended and every reader has drained.
func (s *Supervisor) Wait() { s.running.Wait() }

// Grant replaces the grants. A data source that is no longer among them drains.
func (s *Supervisor) Grant(grants Grants) {
	s.mu.Lock()
	same := maps.Equal(grants, s.grants)
	s.mu.Unlock()
	if !same {
		s.update(func() { s.grants = grants })
	}
}

// HandBackAll stops consuming without draining, because the leases may be another node's by now.
func (s *Supervisor) HandBackAll() {
	s.update(func() {
		s.grants = nil
		for _, r := range s.readers {
			r.stop(handBack)
		}
	})
}

// Draining reports whether a data source that was given up still has messages in hand.
func (s *Supervisor) Draining(dataSource string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.draining[dataSource] > 0
}

// RunNow asks for a poll out of turn, and reports whether this node is the one that polls.
func (s *Supervisor) RunNow(dataSource, endpoint string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.readers[address{dataSource, endpoint}]
	if r == nil || r.stopping() {
		return false
	}
	batch.Signal(r.runNow)
	return true
}

func (s *Supervisor) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped {
		return
	}
	change()
	if s.stopped {
		s.grants = nil
	}
	s.follow(s.catalog.Plan())
}
