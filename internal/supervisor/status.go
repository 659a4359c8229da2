package supervisor

import (
	"time"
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
	// Unassigned has no node to consume it: all are disabled, or its lease is changing hands.
	Unassigned State = "unassigned"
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
	State      State            `json:"state" enum:"connecting,connected,disconnected,degraded,blocked,paused,unassigned"`
	Since      time.Time        `json:"since,omitzero"`
	Node       string           `json:"node" doc:"The node that holds the consuming connection; several, with commas, if every node consumes; empty if none does."`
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
