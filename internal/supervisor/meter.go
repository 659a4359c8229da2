package supervisor

import (
	"sync"
	"sync/atomic"
	"time"

	"bitween/internal/exchange"
	"bitween/internal/intake"
)

// rateSeconds is the span over which a rate is averaged.
const rateSeconds = 10

// meter is what one endpoint has done since this process started.
type meter struct {
	inFlight atomic.Int64

	mu     sync.Mutex
	status EndpointStatus
	// perSecond is a ring of counts, indexed by Unix second.
	perSecond     [rateSeconds + 1]struct{ second, count int64 }
	lastParkedLog time.Time
}

func (m *meter) enter(state EndpointState, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.setState(state)
	if err != nil {
		m.status.LastError = newIncident(err)
	}
}

func (m *meter) setState(state EndpointState) {
	if m.status.State != state {
		m.status.State, m.status.Since = state, time.Now().UTC()
	}
}

func (m *meter) consuming()      { m.enter(Consuming, nil) }
func (m *meter) fail(err error)  { m.enter(Failing, err) }
func (m *meter) stall(err error) { m.enter(Holding, err) }

// stored counts a commit. It returns a parked item to log, at most one a second.
func (m *meter) stored(items []*intake.Item) (toLog *intake.Item) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now()
	if m.status.State == Holding {
		m.setState(Consuming)
	}
	m.status.LastMessageAt = now.UTC()
	m.status.Received += int64(len(items))
	slot := &m.perSecond[now.Unix()%int64(len(m.perSecond))]
	if slot.second != now.Unix() {
		slot.second, slot.count = now.Unix(), 0
	}
	slot.count += int64(len(items))
	for _, item := range items {
		if item.Key != nil && item.Key.Kind == exchange.BodyKey {
			m.status.WithoutKey++
		}
		switch item.Verdict.Fate {
		case exchange.Duplicate:
			m.status.Duplicates++
		case exchange.WasParked:
			if m.status.Parked++; now.Sub(m.lastParkedLog) > time.Second {
				toLog, m.lastParkedLog = item, now
			}
		}
	}
	return toLog
}

func (m *meter) read() EndpointStatus {
	m.mu.Lock()
	defer m.mu.Unlock()
	status, now := m.status, time.Now().Unix()
	status.InFlight = m.inFlight.Load()
	var recent int64
	for _, slot := range m.perSecond {
		if slot.second > now-rateSeconds {
			recent += slot.count
		}
	}
	status.Rate = float64(recent) / rateSeconds
	return status
}
