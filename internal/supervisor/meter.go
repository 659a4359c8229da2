package supervisor

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"bitween/internal/exchange"
	"bitween/internal/intake"
	"bitween/internal/traffic"
)

// rateSeconds is the span over which a rate is averaged.
const rateSeconds = 10

// meter is what one endpoint has done since this process started.
type meter struct {
	inFlight atomic.Int64

	mu       sync.Mutex
	status   EndpointStatus
	verdicts traffic.Counts
	// perSecond is a ring of counts, indexed by Unix second.
	perSecond     [rateSeconds + 1]struct{ second, count int64 }
	lastParkedLog time.Time
}

// enter reports whether the state is a new one.
func (m *meter) enter(state EndpointState, err error) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err != nil {
		m.status.LastError = newIncident(err)
	}
	if m.status.State == state {
		return false
	}
	m.status.State, m.status.Since = state, time.Now().UTC()
	return true
}

func (m *meter) consuming()           { m.enter(Consuming, nil) }
func (m *meter) fail(err error) bool  { return m.enter(Failing, err) }
func (m *meter) stall(err error) bool { return m.enter(Holding, err) }

// recover ends one kind of trouble, and leaves another standing.
func (m *meter) recover(from EndpointState) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.status.State == from {
		m.status.State, m.status.Since = Consuming, time.Now().UTC()
	}
}

func (m *meter) advise(advice string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.status.Advice = advice
}

// stored counts a commit. It returns a parked item to log, at most one a second.
func (m *meter) stored(items []*intake.Item) (toLog *exchange.Arrival) {
	items = slices.DeleteFunc(items, func(item *intake.Item) bool { return item.OnlyBookmark })
	if len(items) == 0 {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	now, parkedBefore := time.Now(), m.verdicts.Parked
	m.countReceived(int64(len(items)), now)
	for _, item := range items {
		m.verdicts.AddVerdicts(&item.Arrival)
		if item.Key != nil && item.Key.Kind == exchange.BodyKey {
			m.status.WithoutKey++
		}
	}
	if m.verdicts.Parked == parkedBefore || now.Sub(m.lastParkedLog) <= time.Second {
		return nil
	}
	m.lastParkedLog = now
	return firstParked(items)
}

func (m *meter) countReceived(count int64, now time.Time) {
	m.status.LastMessageAt = now.UTC()
	m.status.Received += count
	slot := &m.perSecond[now.Unix()%int64(len(m.perSecond))]
	if slot.second != now.Unix() {
		slot.second, slot.count = now.Unix(), 0
	}
	slot.count += count
}

func firstParked(items []*intake.Item) *exchange.Arrival {
	for _, item := range items {
		for _, arrival := range item.Judged() {
			if arrival.Verdict.Fate == exchange.WasParked {
				return arrival
			}
		}
	}
	return nil
}

func (m *meter) read() EndpointStatus {
	m.mu.Lock()
	defer m.mu.Unlock()
	status, now := m.status, time.Now().Unix()
	status.InFlight = m.inFlight.Load()
	status.Duplicates, status.Parked = m.verdicts.Duplicates, m.verdicts.Parked
	var recent int64
	for _, slot := range m.perSecond {
		if slot.second > now-rateSeconds {
			recent += slot.count
		}
	}
	status.Rate = float64(recent) / rateSeconds
	return status
}
