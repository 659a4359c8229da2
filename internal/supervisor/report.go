package supervisor

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"bitween/internal/catalog"
)

// Report is what one node has to say of the data sources, by name.
type Report map[string]SourceReport

// SourceReport has a node's two connections to a data source.
type SourceReport struct {
	// Consuming is nil unless the node is granted the data source.
	Consuming *SourceStatus `json:"consuming,omitempty"`
	// Sending has only a state, its time and an error, and is nil while all is well.
	Sending *SourceStatus `json:"sending,omitempty"`
}

// Report is for the other nodes.
func (s *Supervisor) Report() Report {
	report := Report{}
	for name, source := range s.catalog.Plan().Sources {
		if one := s.reportOn(source); one != (SourceReport{}) {
			report[name] = one
		}
	}
	return report
}

func (s *Supervisor) reportOn(source *catalog.Source) SourceReport {
	report := SourceReport{Consuming: s.consumingStatus(source)}
	if sending := s.outlets.stateOf(source.Name); sending.err != nil {
		report.Sending = &SourceStatus{State: Degraded, Since: sending.since.UTC(), LastError: sending.lastError}
	} else if sending.connection != nil {
		if reason, since := sending.connection.Blocked(); reason != "" {
			report.Sending = &SourceStatus{State: Blocked, Since: since.UTC(), LastError: &Incident{"the broker is holding back sends: " + reason, since.UTC()}}
		}
	}
	return report
}

func (s *Supervisor) consumingStatus(source *catalog.Source) *SourceStatus {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, granted := s.grants[source.Name]; !granted {
		return nil
	}
	status := &SourceStatus{State: Paused, Since: s.pausedSince[source.Ref()], Node: s.node}
	if running := s.sources[source.Name]; running != nil {
		link := running.link.current()
		status.State = Connected
		status.Since = link.since.UTC()
		status.Reconnects = max(link.connects-1, 0)
		status.LastError = link.lastError
		if link.err != nil {
			status.State = Disconnected
		} else if link.connection == nil {
			status.State = Connecting
		}
	}
	for _, endpoint := range slices.Sorted(maps.Keys(source.Gateways)) {
		var one EndpointStatus
		if r := s.readers[address{source.Name, endpoint}]; r != nil {
			one = r.meter.read()
		}
		if gateway := source.Gateways[endpoint]; gateway.Paused || source.Paused {
			one.State, one.Since = Stopped, cmp.Or(s.pausedSince[gateway.Ref()], status.Since)
		} else if one.State == Consuming && status.State != Connected {
			one.State, one.Since = "", status.Since // its meter is still that of the reader before
		}
		one.Endpoint = endpoint
		status.Endpoints = append(status.Endpoints, one)
	}
	return status
}

// Status joins this node's report on a data source with the others'.
func (s *Supervisor) Status(source *catalog.Source, others []Report) SourceStatus {
	reports := []SourceReport{s.reportOn(source)}
	for _, other := range others {
		reports = append(reports, other[source.Name])
	}
	status := SourceStatus{Endpoints: []EndpointStatus{}}
	for _, endpoint := range slices.Sorted(maps.Keys(source.Gateways)) {
		status.Endpoints = append(status.Endpoints, EndpointStatus{Endpoint: endpoint, Gateway: source.Gateways[endpoint].Name})
	}
	var nodes []string
	for _, report := range reports {
		if consuming := report.Consuming; consuming != nil {
			nodes = append(nodes, consuming.Node)
			status.addConsuming(consuming)
		}
	}
	status.Node = strings.Join(slices.Sorted(slices.Values(nodes)), ",")
	if len(nodes) == 0 {
		status.State = Unassigned
	}
	for i := range status.Endpoints {
		endpoint := &status.Endpoints[i]
		endpoint.State = cmp.Or(endpoint.State, Waiting)
		if endpoint.State == Failing || endpoint.State == Holding {
			status.worsen(&SourceStatus{State: Degraded, Since: endpoint.Since, LastError: endpoint.LastError})
		}
		if status.State != Disconnected {
			status.LastError = later(status.LastError, endpoint.LastError)
		}
	}
	for _, report := range reports {
		if report.Sending != nil {
			status.worsen(report.Sending)
		}
	}
	return status
}

// From the best to the one that most needs saying.
var (
	States         = []State{Connected, Degraded, Blocked, Connecting, Disconnected, Paused, Unassigned}
	endpointStates = []EndpointState{"", Consuming, Holding, Failing, Stopped}
)

func (s *SourceStatus) worsen(by *SourceStatus) {
	if slices.Index(States, by.State) > slices.Index(States, s.State) {
		s.State = by.State
		s.Since = by.Since
		s.LastError = cmp.Or(by.LastError, s.LastError)
	}
}

func (s *SourceStatus) addConsuming(node *SourceStatus) {
	s.worsen(node)
	s.Reconnects += node.Reconnects
	for _, part := range node.Endpoints {
		i, known := slices.BinarySearchFunc(s.Endpoints, part.Endpoint, func(e EndpointStatus, name string) int { return cmp.Compare(e.Endpoint, name) })
		if !known {
			continue
		}
		sum := &s.Endpoints[i]
		if slices.Index(endpointStates, part.State) > slices.Index(endpointStates, sum.State) {
			sum.State, sum.Since = part.State, part.Since
		}
		if part.LastMessageAt.After(sum.LastMessageAt) {
			sum.LastMessageAt = part.LastMessageAt
		}
		sum.Rate += part.Rate
		sum.InFlight += part.InFlight
		sum.Received += part.Received
		sum.Duplicates += part.Duplicates
		sum.Parked += part.Parked
		sum.WithoutKey += part.WithoutKey
		sum.LastError = later(sum.LastError, part.LastError)
		sum.Advice = cmp.Or(sum.Advice, part.Advice)
	}
}
