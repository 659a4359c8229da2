package supervisor

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"bitween/internal/catalog"
)

// State sums up a data source.
type State string

const (
	Connecting   State = "connecting"
	Connected    State = "connected"
	Disconnected State = "disconnected"
	// Degraded is connected, with an endpoint or the sending connection in trouble.
	Degraded State = "degraded"
	// Blocked is a broker that holds back sends, as on a memory alarm.
	Blocked State = "blocked"
	Paused  State = "paused"
)

// EndpointState sums up one endpoint.
type EndpointState string

const (
	Waiting   EndpointState = "waiting"
	Consuming EndpointState = "consuming"
	// Holding has messages in hand that the store cannot take yet.
	Holding EndpointState = "holding"
	Failing EndpointState = "failing"
	Stopped EndpointState = "paused"
)

// SourceStatus is a data source as it is now.
type SourceStatus struct {
	State      State            `json:"state" enum:"connecting,connected,disconnected,degraded,blocked,paused"`
	Since      time.Time        `json:"since"`
	Node       string           `json:"node" doc:"The node that holds the consuming connection."`
	Reconnects int              `json:"reconnects"`
	LastError  *Incident        `json:"lastError,omitempty"`
	Endpoints  []EndpointStatus `json:"endpoints"`
}

// EndpointStatus counts from the start of the process.
type EndpointStatus struct {
	Endpoint      string        `json:"endpoint"`
	Gateway       string        `json:"gateway"`
	State         EndpointState `json:"state" enum:"waiting,consuming,holding,failing,paused"`
	Since         time.Time     `json:"since,omitzero"`
	Rate          float64       `json:"rate" doc:"Messages a second, over the last ten seconds."`
	Depth         *int64        `json:"depth" doc:"The messages that wait at the broker; null if it does not say."`
	InFlight      int64         `json:"inFlight" doc:"Received and not yet acknowledged."`
	Received      int64         `json:"received"`
	Duplicates    int64         `json:"duplicates"`
	Parked        int64         `json:"parked"`
	WithoutKey    int64         `json:"withoutKey" doc:"Messages that had no key, and so could not be deduplicated."`
	LastMessageAt time.Time     `json:"lastMessageAt,omitzero"`
	LastError     *Incident     `json:"lastError,omitempty"`
	Advice        string        `json:"advice,omitempty" doc:"A setting that the messages seem to call for."`
}

// Incident is an error and when it happened.
type Incident struct {
	Message string    `json:"message"`
	At      time.Time `json:"at"`
}

func newIncident(err error) *Incident { return &Incident{err.Error(), time.Now().UTC()} }

func later(a, b *Incident) *Incident {
	if a == nil || b != nil && b.At.After(a.At) {
		return b
	}
	return a
}

// Status reports on a data source, or false if there is none of that name.
func (s *Supervisor) Status(ctx context.Context, name string) (SourceStatus, bool) {
	source := s.catalog.Plan().Sources[name]
	if source == nil {
		return SourceStatus{}, false
	}
	depths := s.outlets.depths(ctx, source)
	status := s.localStatus(source)
	for i := range status.Endpoints {
		status.Endpoints[i].Depth = depths[status.Endpoints[i].Endpoint]
	}
	return status, true
}

func (s *Supervisor) localStatus(wanted *catalog.Source) SourceStatus {
	name := wanted.Name
	s.mu.Lock()
	defer s.mu.Unlock()
	consuming, sending := linkState{since: time.Now()}, s.outlets.stateOf(name)
	if running := s.sources[name]; running != nil {
		consuming = running.link.current()
	}
	status := SourceStatus{
		State: Connected, Since: consuming.since.UTC(), Node: s.node, Reconnects: max(consuming.connects-1, 0),
		LastError: later(consuming.lastError, sending.lastError), Endpoints: []EndpointStatus{},
	}
	if sending.err != nil {
		status.State, status.Since = Degraded, sending.since.UTC()
	}
	for _, endpoint := range slices.Sorted(maps.Keys(wanted.Gateways)) {
		var one EndpointStatus
		if r := s.readers[address{name, endpoint}]; r != nil {
			one = r.meter.read()
		}
		one.Endpoint, one.Gateway, one.State = endpoint, wanted.Gateways[endpoint].Name, cmp.Or(one.State, Waiting)
		if gateway := wanted.Gateways[endpoint]; gateway.Paused || wanted.Paused {
			one.State, one.Since = Stopped, cmp.Or(s.pausedSince[gateway.Ref()], s.pausedSince[wanted.Ref()])
		}
		if one.State == Failing || one.State == Holding {
			status.State, status.Since = Degraded, one.Since
		}
		status.Endpoints, status.LastError = append(status.Endpoints, one), later(status.LastError, one.LastError)
	}
	switch {
	case wanted.Paused:
		status.State, status.Since = Paused, s.pausedSince[wanted.Ref()]
	case consuming.err != nil:
		status.State, status.Since, status.LastError = Disconnected, consuming.since.UTC(), consuming.lastError
	case consuming.connection == nil:
		status.State = Connecting
	case sending.connection != nil:
		if reason, since := sending.connection.Blocked(); reason != "" {
			status.State, status.Since = Blocked, since.UTC()
			status.LastError = &Incident{"the broker is holding back sends: " + reason, status.Since}
		}
	}
	return status
}
