package catalog

import (
	"fmt"
	"maps"
	"slices"

	"bitween/internal/adapter"
	"bitween/internal/format"
	"bitween/internal/spec"
)

// Compile checks a whole configuration and resolves its names. The Plan is of
// use only if there are no problems.
func Compile(config Config, adapters adapter.Registry) (*Plan, spec.Problems) {
	c := compiler{
		adapters: adapters,
		plan:     &Plan{Config: config, Types: map[string]*Type{}, Sources: map[string]*Source{}, Gateways: map[string]*Gateway{}, Subscriptions: map[string]*Target{}},
		filtered: map[string][]*Subscription{},
		onBus:    map[string][]*BusGateway{},
	}
	var gateways []*BusGateway
	for _, ref := range config.Refs() {
		switch resource := config[ref].(type) {
		case *InformationType:
			c.addType(resource)
		case *DataSource:
			c.addSource(resource)
		case *Subscription:
			c.addSubscription(resource)
		case *BusGateway:
			gateways = append(gateways, resource)
		}
	}
	// Running ones first, so that a paused gateway holds only what no other routes.
	for _, paused := range []bool{false, true} {
		for _, gateway := range gateways {
			if gateway.Paused == paused {
				c.addGateway(gateway)
			}
		}
	}
	for name, t := range c.plan.Types {
		t.Bus = c.inlet(t, c.onBus[name]...)
	}
	return c.plan, c.problems
}

type compiler struct {
	adapters adapter.Registry
	plan     *Plan
	problems spec.Problems
	// Both are by information type.
	filtered map[string][]*Subscription
	onBus    map[string][]*BusGateway
}

func (c *compiler) report(resource Resource, field, format string, args ...any) {
	c.problems.Add(spec.Join(resource.Ref().Path(), field), format, args...)
}

// lookUp reports a dangling name. An empty one is Parse's to report, if it is required.
func lookUp[T any](c *compiler, known map[string]T, noun, name string, from Resource, field string) (T, bool) {
	found, ok := known[name]
	if !ok && name != "" {
		c.report(from, field, "there is no %s named %q; %s", noun, name, spec.Suggest(name, slices.Sorted(maps.Keys(known))))
	}
	return found, ok
}

func (c *compiler) decodeSettings(resource Resource, field string, settings map[string]any, target any) bool {
	problems := spec.Decode(settings, target)
	c.problems.Nest(spec.Join(resource.Ref().Path(), field), problems)
	return len(problems) == 0
}

func (c *compiler) addType(t *InformationType) {
	for _, name := range slices.Sorted(maps.Keys(t.Promoted)) {
		if !validName.MatchString(name) {
			c.report(t, "promoted."+name, nameRule)
		}
	}
	c.plan.Types[t.Name] = &Type{InformationType: t, Reader: format.Named(t.Format)}
}

func (c *compiler) addSource(d *DataSource) {
	source := &Source{DataSource: d, Gateways: map[string]*Gateway{}}
	c.plan.Sources[d.Name] = source
	if provider, ok := lookUp(c, c.adapters.Providers, "provider", d.Provider, d, "provider"); ok {
		if connector := provider.NewSettings(); c.decodeSettings(d, "settings", d.Settings, connector) {
			source.Connector = connector
		}
	}
}

func (c *compiler) addSubscription(s *Subscription) {
	target := &Target{Subscription: s, Writer: format.Named(s.Format)}
	c.plan.Subscriptions[s.Name] = target
	lookUp(c, c.plan.Types, InformationTypes.Noun, s.InformationType, s, "informationType")
	if s.Filter != nil {
		c.filtered[s.InformationType] = append(c.filtered[s.InformationType], s)
	}
	if s.Format != "" && s.Map == nil {
		c.report(s, "format", "applies to a mapping's result; add map, or leave format out")
	}
	if s.Delivery == nil {
		return
	}
	delivery, ok := lookUp(c, c.adapters.Deliveries, "adapter", s.Delivery.Adapter, s, "delivery.adapter")
	if !ok {
		return
	}
	target.Adapter, target.Destination = delivery, delivery.NewSettings()
	c.decodeSettings(s, "delivery.settings", s.Delivery.Settings, target.Destination)

	const field = "delivery.dataSource"
	if bound := s.Delivery.DataSource; delivery.Provider == "" && bound != "" {
		c.report(s, field, "%s uses no data source; leave this out", s.Delivery.Adapter)
	} else if delivery.Provider != "" && bound == "" {
		c.report(s, field, "is required: %s sends through a %s data source", s.Delivery.Adapter, delivery.Provider)
	} else if source, ok := lookUp(c, c.plan.Sources, DataSources.Noun, bound, s, field); ok && source.Connector != nil && source.Provider != delivery.Provider {
		c.report(s, field, "%s needs a %s data source, but %q is %s", s.Delivery.Adapter, delivery.Provider, bound, source.Provider)
	}
}

func (c *compiler) addGateway(g *BusGateway) {
	t, _ := lookUp(c, c.plan.Types, InformationTypes.Noun, g.InformationType, g, "informationType")
	for i, route := range g.Routes {
		field := fmt.Sprintf("routes[%d].subscription", i)
		switch target, ok := lookUp(c, c.plan.Subscriptions, Subscriptions.Noun, route.Subscription, g, field); {
		case !ok:
		case target.Filter != nil:
			c.report(g, field, "%s has a filter, so it already takes documents from every gateway; remove this route, or move the filter to the route's when", target.Ref())
		case t != nil && c.plan.Types[target.InformationType] != nil && target.InformationType != t.Name:
			c.report(g, field, "%s takes %q, but this gateway reads %q", target.Ref(), target.InformationType, t.Name)
		}
	}
	gateway := &Gateway{BusGateway: g, Inlet: c.inlet(t, g)}
	c.plan.Gateways[g.Name] = gateway
	switch {
	case g.DataSource == "" && g.Endpoint == "":
		c.addBusGateway(g)
	case g.DataSource == "":
		c.report(g, "dataSource", "is required with an endpoint; leave both out to read the internal bus")
	case g.Endpoint == "":
		c.report(g, "endpoint", "is required with a dataSource; leave both out to read the internal bus")
	default:
		c.addBrokerGateway(gateway)
	}
}

func (c *compiler) addBusGateway(g *BusGateway) {
	if g.DedupeKey != nil {
		c.report(g, "dedupeKey", "is for a broker; on the internal bus the key is the Idempotency-Key header")
	}
	if len(g.Settings) > 0 {
		c.report(g, "settings", "the internal bus has no settings")
	}
	c.onBus[g.InformationType] = append(c.onBus[g.InformationType], g)
}

func (c *compiler) addBrokerGateway(g *Gateway) {
	source, ok := lookUp(c, c.plan.Sources, DataSources.Noun, g.DataSource, g, "dataSource")
	if !ok || source.Connector == nil {
		return
	}
	if err := source.Connector.CheckEndpoint(g.Endpoint); err != nil {
		c.report(g, "endpoint", "%s", err)
	}
	if other := source.Gateways[g.Endpoint]; other != nil {
		// Either may be the newcomer, so both are told.
		const taken = "%s reads this endpoint too; give one gateway the routes of both"
		c.report(g, "endpoint", taken, other.Ref())
		c.report(other, "endpoint", taken, g.Ref())
	}
	source.Gateways[g.Endpoint], g.Connector = g, source.Connector

	provider := c.adapters.Providers[source.Provider]
	if len(g.Settings) > 0 && c.decodeSettings(g, "settings", g.Settings, provider.NewEndpointSettings()) {
		merged := map[string]any{}
		maps.Copy(merged, source.Settings)
		maps.Copy(merged, g.Settings)
		g.Connector = provider.NewSettings()
		c.decodeSettings(g, "settings", merged, g.Connector)
	}
}

// inlet joins the routes of gateways with the filters of their type, so that
// each subscription is a candidate once.
func (c *compiler) inlet(t *Type, gateways ...*BusGateway) Inlet {
	inlet := Inlet{Type: t}
	if t == nil {
		return inlet
	}
	inlet.Decodes = len(t.Promoted) > 0
	if len(gateways) == 1 {
		inlet.Gateway = gateways[0].Name
	}
	place := map[string]int{}
	add := func(subscription string, condition Condition) {
		if _, known := place[subscription]; !known {
			place[subscription] = len(inlet.Candidates)
			inlet.Candidates = append(inlet.Candidates, Candidate{Subscription: subscription})
		}
		candidate := &inlet.Candidates[place[subscription]]
		candidate.Conditions = append(candidate.Conditions, condition)
		if target := c.plan.Subscriptions[subscription]; condition.When != nil || target != nil && target.Map != nil {
			inlet.Decodes = true
		}
	}
	for _, gateway := range gateways {
		for i, route := range gateway.Routes {
			add(route.Subscription, conditionOf(gateway, i))
		}
	}
	for _, subscription := range c.filtered[t.Name] {
		add(subscription.Name, filterOf(subscription, inlet.Gateway))
		inlet.Candidates[place[subscription.Name]].IsFilter = true
	}
	return inlet
}

func conditionOf(gateway *BusGateway, route int) Condition {
	return Condition{When: gateway.Routes[route].When, Gateway: gateway.Name, Name: fmt.Sprintf("%s.routes[%d].when", gateway.Ref().Path(), route)}
}

func filterOf(subscription *Subscription, gateway string) Condition {
	return Condition{When: subscription.Filter, Gateway: gateway, Name: "filter"}
}
