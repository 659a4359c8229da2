package supervisor

import (
	"log/slog"
	"reflect"
	"time"

	"bitween/internal/adapter"
	"bitween/internal/catalog"
)

// follow restarts only what differs from the plan and the grants.
func (s *Supervisor) follow(plan *catalog.Plan) {
	s.outlets.follow(plan)
	s.notePauses(plan)
	s.stopOutdated(plan)
	s.startMissing(plan)
}

func (s *Supervisor) stopOutdated(plan *catalog.Plan) {
	for name, running := range s.sources {
		term, granted := s.grants[name]
		if !granted || term != running.term || !running.serves(plan.Sources[name]) {
			s.retire(name)
		}
	}
	for at, r := range s.readers {
		switch gateway := plan.GatewayAt(at.dataSource, at.endpoint); {
		case gateway == nil:
			r.stop(handBack)
			if r.ended() {
				delete(s.readers, at)
			}
		case gateway.Paused || r.source != s.sources[at.dataSource] || !r.gateway.ReadsLike(gateway):
			r.stop(drain)
		}
	}
}

func (s *Supervisor) startMissing(plan *catalog.Plan) {
	for name, wanted := range plan.Sources {
		term, granted := s.grants[name]
		if !granted || wanted.Paused {
			continue
		}
		if s.sources[name] == nil {
			budget := adapter.NewBudget(wanted.MaxInFlightMessages, int(wanted.MaxInFlightBytes))
			link := startLink(wanted, adapter.ConnectOptions{Name: "bitween " + s.node + " consuming", Node: s.node, Budget: budget})
			s.sources[name] = &source{settings: wanted, term: term, budget: budget, link: link}
		}
		for endpoint, gateway := range wanted.Gateways {
			if at := (address{name, endpoint}); !gateway.Paused && (s.readers[at] == nil || s.readers[at].stopping()) {
				s.startReader(at, gateway)
			}
		}
	}
}

// serves reports whether the running connection can stay for what is wanted now, which may be nil.
func (s *source) serves(wanted *catalog.Source) bool {
	return wanted != nil && !wanted.Paused && sameConnection(s.settings, wanted) && sameLimits(s.settings, wanted)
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
	s.draining[name]++
	s.running.Go(func() {
		old.readers.Wait()
		s.mu.Lock()
		s.draining[name]--
		s.mu.Unlock()
		old.link.close()
	})
}

func (s *Supervisor) notePauses(plan *catalog.Plan) {
	earlier := s.pausedSince
	s.pausedSince = map[catalog.Ref]time.Time{}
	for ref, resource := range plan.Config {
		if !catalog.IsPaused(resource) {
			continue
		}
		s.pausedSince[ref] = earlier[ref]
		if earlier[ref].IsZero() {
			s.pausedSince[ref] = time.Now().UTC()
			slog.Info("paused", "resource", ref.Path())
		}
	}
}
