// Package supervisor keeps data sources running: it connects and reconnects,
// feeds what arrives to intake, acknowledges what was stored, and follows
// changes of the configuration. Each data source, and each of its endpoints,
// fails and restarts alone.
package supervisor

import (
	"context"
	"log/slog"
	"reflect"
	"sync"
	"time"

	"bitween/internal/adapter"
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
	sources map[string]*source
	// readers outlive their source's restarts, so that the next reader of an endpoint waits for the last.
	readers     map[address]*reader
	pausedSince map[catalog.Ref]time.Time
	running     sync.WaitGroup
}

type address struct{ dataSource, endpoint string }

// source is a data source's consuming connection under one version of its settings.
type source struct {
	settings *catalog.Source
	link     *link
	budget   *adapter.Budget
	readers  sync.WaitGroup
}

// Start consumes what the configuration asks for, and follows it until ctx ends.
func Start(ctx context.Context, configuration *catalog.Catalog, in *intake.Intake, outlets *Outlets, node string) *Supervisor {
	s := &Supervisor{catalog: configuration, intake: in, outlets: outlets, node: node, sources: map[string]*source{}, readers: map[address]*reader{}}
	changed := configuration.Watch()
	s.follow(configuration.Plan())
	s.running.Go(func() {
		for {
			select {
			case <-changed:
				s.follow(configuration.Plan())
			case <-ctx.Done():
				s.stopAll()
				return
			}
		}
	})
	return s
}

// Wait returns when Start's context has ended and every reader has drained.
func (s *Supervisor) Wait() { s.running.Wait() }

// follow restarts only what differs from plan.
func (s *Supervisor) follow(plan *catalog.Plan) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outlets.follow(plan)
	s.notePauses(plan)
	for name, running := range s.sources {
		if wanted := plan.Sources[name]; wanted == nil || wanted.Paused || !sameConnection(running.settings, wanted) || !sameLimits(running.settings, wanted) {
			s.retire(name)
		}
	}
	for at, r := range s.readers {
		switch gateway := plan.GatewayAt(at.dataSource, at.endpoint); {
		case gateway == nil:
			r.stop(handBack)
		case gateway.Paused || r.source != s.sources[at.dataSource] || !reflect.DeepEqual(r.gateway.Settings, gateway.Settings):
			r.stop(drain)
		}
	}
	for name, wanted := range plan.Sources {
		if wanted.Paused {
			continue
		}
		if s.sources[name] == nil {
			budget := adapter.NewBudget(wanted.MaxInFlightMessages, int(wanted.MaxInFlightBytes))
			s.sources[name] = &source{settings: wanted, budget: budget, link: startLink(wanted, adapter.ConnectOptions{Name: "bitween " + s.node + " consuming", Budget: budget})}
		}
		for endpoint, gateway := range wanted.Gateways {
			if at := (address{name, endpoint}); !gateway.Paused && (s.readers[at] == nil || s.readers[at].stopping()) {
				s.startReader(at, gateway)
			}
		}
	}
}

func (s *Supervisor) notePauses(plan *catalog.Plan) {
	earlier := s.pausedSince
	s.pausedSince = map[catalog.Ref]time.Time{}
	for ref, resource := range plan.Config {
		if !catalog.IsPaused(resource) {
			continue
		}
		if s.pausedSince[ref] = earlier[ref]; earlier[ref].IsZero() {
			s.pausedSince[ref] = time.Now().UTC()
			slog.Info("paused", "resource", ref.Path())
		}
	}
}

func sameConnection(a, b *catalog.Source) bool {
	return a.Provider == b.Provider && reflect.DeepEqual(a.Settings, b.Settings)
}

func sameLimits(a, b *catalog.Source) bool {
	return a.MaxInFlightMessages == b.MaxInFlightMessages && a.MaxInFlightBytes == b.MaxInFlightBytes
}

func (s *Supervisor) startReader(at address, gateway *catalog.Gateway) {
	from, previous := s.sources[at.dataSource], s.readers[at]
	r := newReader(at, from, gateway, s.intake, previous)
	s.readers[at] = r
	from.readers.Go(func() {
		r.run(previous)
		s.mu.Lock()
		defer s.mu.Unlock()
		// A paused gateway's reader stays, for its counts.
		if s.readers[at] == r && s.catalog.Plan().GatewayAt(at.dataSource, at.endpoint) == nil {
			delete(s.readers, at)
		}
	})
}

// retire closes a source's connection once its readers, which the caller stops, have ended.
func (s *Supervisor) retire(name string) {
	old := s.sources[name]
	delete(s.sources, name)
	s.running.Go(func() {
		old.readers.Wait()
		old.link.close()
	})
}

func (s *Supervisor) stopAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name := range s.sources {
		s.retire(name)
	}
	for _, r := range s.readers {
		r.stop(drain)
	}
}
