package catalog

import (
	"bitween/internal/adapter"
	"bitween/internal/exchange"
	"bitween/internal/expr"
	"bitween/internal/format"
)

// Plan is a valid configuration with its names resolved. It never changes: an
// edit makes a new one.
type Plan struct {
	Config        Config
	Types         map[string]*Type
	Sources       map[string]*Source
	Gateways      map[string]*Gateway
	Subscriptions map[string]*Target
}

// Type is an information type, ready to use.
type Type struct {
	*InformationType
	Reader format.Format
	// Bus is the way in for documents posted to the internal bus.
	Bus Inlet
}

// Source is a data source, ready to connect.
type Source struct {
	*DataSource
	Connector adapter.Source
	// Gateways are by endpoint.
	Gateways map[string]*Gateway
}

// Gateway is a bus gateway, ready to use.
type Gateway struct {
	*BusGateway
	Inlet
	// Connector is the data source's, with this gateway's settings laid over it.
	Connector adapter.Source
}

// Reads is what a gateway on a broker consumes.
func (g *Gateway) Reads() adapter.Endpoint {
	return adapter.Endpoint{Name: g.Endpoint, Settings: g.Connector}
}

// Holds reports whether a gateway keeps its deliveries back. The internal bus
// cannot be left unread, so that is how a gateway on it pauses.
func (p *Plan) Holds(gateway string) bool {
	g := p.Gateways[gateway]
	return g != nil && g.Paused && g.DataSource == ""
}

// Target is a subscription, ready to run.
type Target struct {
	*Subscription
	Writer format.Format
	// Destination is nil, and Adapter zero, without a delivery.
	Adapter     adapter.Delivery
	Destination adapter.Destination
}

// Inlet is one way in, with every subscription that its documents may reach.
type Inlet struct {
	Type *Type
	// Gateway is empty for an internal bus that has no gateway, or several.
	Gateway    string
	Candidates []Candidate
	// Decodes is false if bodies only pass through, and so need only be checked.
	Decodes bool
}

// Candidate is a subscription with the routes or the filter that lead to it.
type Candidate struct {
	Subscription string
	Conditions   []Condition
	IsFilter     bool
}

// Condition is a route's condition or a subscription's filter.
type Condition struct {
	// When is nil for a route that matches everything.
	When *expr.Expr
	// Gateway is the one whose route this is.
	Gateway string
	// Name tells a user where to find the condition.
	Name string
}

// Match reports whether any condition holds, and through which gateway. A
// condition that fails counts only if no other holds.
func (c Candidate) Match(scope *expr.Scope) (gateway string, matched bool, failure *exchange.Failure) {
	for _, condition := range c.Conditions {
		if condition.When == nil {
			return condition.Gateway, true, nil
		}
		holds, err := condition.When.Holds(scope)
		if holds {
			return condition.Gateway, true, nil
		}
		if err != nil && failure == nil {
			gateway, failure = condition.Gateway, exchange.Fail(exchange.BadExpression, "%s: %s", condition.Name, err)
		}
	}
	return gateway, false, failure
}

// GatewayAt returns the gateway that claims an endpoint, or nil.
func (p *Plan) GatewayAt(dataSource, endpoint string) *Gateway {
	if source := p.Sources[dataSource]; source != nil {
		return source.Gateways[endpoint]
	}
	return nil
}

// CandidateFor returns what leads from a gateway to a subscription today.
func (p *Plan) CandidateFor(gateway string, target *Target) Candidate {
	candidate := Candidate{Subscription: target.Name}
	if target.Filter != nil {
		candidate.Conditions = []Condition{filterOf(target.Subscription, gateway)}
	}
	if found := p.Gateways[gateway]; found != nil {
		for i, route := range found.Routes {
			if route.Subscription == target.Name {
				candidate.Conditions = append(candidate.Conditions, conditionOf(found.BusGateway, i))
			}
		}
	}
	return candidate
}
