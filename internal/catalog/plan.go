package catalog

import (
	"cmp"
	"reflect"
	"time"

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
	Policies      map[string]*RetryPolicy
	// Origins has the file that a resource was last written from, if any.
	Origins map[Ref]string
	// partners has each one's $partner.
	partners map[string]any
}

// AlertType is the information type of Bitween's own alerts. It exists without being configured.
const AlertType = "bitween.alert"

// StandardRetention is for what has no configured information type.
const StandardRetention = 30 * 24 * time.Hour

// PartnerValue is $partner for the partner of that name, or nil.
func (p *Plan) PartnerValue(name string) any { return p.partners[name] }

// Type is an information type, ready to use.
type Type struct {
	*InformationType
	Decoder *expr.Decoder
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

// Gateway is an entry point, ready to use. For an API gateway or a subscription's
// receive, BusGateway has what the kinds share.
type Gateway struct {
	*BusGateway
	API      *APIGateway
	Receiver *Subscription
	Inlet
	// Connector is the data source's, with this gateway's settings laid over it.
	Connector adapter.Source
}

// Ref is that of the configured resource.
func (g *Gateway) Ref() Ref {
	if g.API != nil {
		return g.API.Ref()
	} else if g.Receiver != nil {
		return g.Receiver.Ref()
	}
	return g.BusGateway.Ref()
}

// Reads is what a gateway on a data source consumes.
func (g *Gateway) Reads() adapter.Endpoint {
	endpoint := adapter.Endpoint{Name: g.Endpoint, Settings: g.Connector}
	if g.Receiver != nil {
		endpoint.Poll = &g.Receiver.Receive.Poll
	}
	return endpoint
}

// ReadsLike reports whether a consumer that runs for one can go on for the other.
func (g *Gateway) ReadsLike(other *Gateway) bool {
	return reflect.DeepEqual(g.Settings, other.Settings) && reflect.DeepEqual(g.Reads().Poll, other.Reads().Poll)
}

// Holds reports whether a gateway keeps its deliveries back. The internal bus
// cannot be left unread, so that is how a gateway on it pauses.
func (p *Plan) Holds(gateway string) bool {
	g := p.Gateways[gateway]
	return g != nil && g.Paused && g.DataSource == "" && g.API == nil
}

// Target is a subscription, ready to run.
type Target struct {
	*Subscription
	Writer format.Writer
	Policy *RetryPolicy
	// PassesResponseOn is set if a next step or a partner reads its response.
	PassesResponseOn bool
	// Destination is nil, and Adapter zero, without a delivery.
	Adapter     adapter.Delivery
	Destination adapter.Destination
}

// Output maps a document. It is nil if the mapping gives no result.
func (t *Target) Output(scope *expr.Scope) (*exchange.File, error) {
	if t.Map == nil {
		return &exchange.File{ContentType: scope.Document.ContentType, Body: scope.Document.Body}, nil
	}
	if t.Format == "" || t.Format == "json" {
		if body, ok := t.Map.QuickJSON(scope); ok {
			return &exchange.File{ContentType: t.Writer.ContentType(), Body: body}, nil
		}
	}
	value, found, err := t.Map.Optional(scope)
	var body []byte
	if err == nil && found {
		body, err = t.Writer.Encode(value)
	}
	switch {
	case err != nil:
		return nil, exchange.Fail(exchange.BadExpression, "map: %s", err)
	case !found:
		return nil, nil
	}
	return &exchange.File{ContentType: t.Writer.ContentType(), Body: body}, nil
}

// Inlet is one way in, with every subscription that its documents may reach.
type Inlet struct {
	Type *Type
	// Gateway is empty for an internal bus that has no gateway, or several.
	Gateway    string
	Candidates []Candidate
	// Sieve has each candidate's conditions under its index.
	Sieve   expr.Sieve
	SplitAt *format.Split
	// Decodes is false if bodies only pass through, and so need only be checked.
	Decodes       bool
	FlagsUnrouted bool
}

// Candidate is a subscription with the routes or the filter that lead to it.
type Candidate struct {
	Subscription string
	// Partner is the routes', if they name one.
	Partner    string
	Conditions []Condition
	IsFilter   bool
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

// InletOf returns the way in that a document would take today, or nil if that is gone.
func (p *Plan) InletOf(document *exchange.Document) *Inlet {
	if onBus := document.DataSource == "" && document.Partner == ""; onBus && p.Types[document.InformationType] != nil {
		return &p.Types[document.InformationType].Bus
	}
	if gateway := p.Gateways[document.Gateway]; gateway != nil {
		return &gateway.Inlet
	}
	return nil
}

// CandidateFor returns what leads a document to an attempt's subscription today.
func (p *Plan) CandidateFor(attempt *exchange.Attempt, document *exchange.Document) Candidate {
	candidate := Candidate{Subscription: attempt.Subscription}
	if target := p.Subscriptions[attempt.Subscription]; target.Filter != nil {
		candidate.Conditions = []Condition{filterOf(target.Subscription, attempt.Gateway)}
	}
	if found := p.Gateways[attempt.Gateway]; found != nil {
		for i, route := range found.Routes {
			if route.Subscription == attempt.Subscription && cmp.Or(route.Partner, document.Partner) == attempt.Partner {
				candidate.Conditions = append(candidate.Conditions, conditionOf(found, i))
			}
		}
	}
	return candidate
}
