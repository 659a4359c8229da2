package catalog

import (
	"fmt"
	"maps"
)

func (c *compiler) addGateway(g *Gateway) {
	if g.Receiver != nil {
		c.addReceive(g)
		return
	}
	t, _ := lookUp(c, c.plan.Types, InformationTypes.Noun, g.InformationType, g, "informationType")
	for i, route := range g.Routes {
		lookUp(c, c.plan.partners, Partners.Noun, route.Partner, g, fmt.Sprintf("routes[%d].partner", i))
		field := fmt.Sprintf("routes[%d].subscription", i)
		switch target, ok := lookUp(c, c.plan.Subscriptions, Subscriptions.Noun, route.Subscription, g, field); {
		case !ok:
		case target.Filter != nil:
			c.report(g, field, "%s has a filter, so it already takes documents from every gateway; remove this route, or move the filter to the route's when", target.Ref())
		case t != nil && c.plan.Types[target.InformationType] != nil && target.InformationType != t.Name:
			c.report(g, field, "%s takes %q, but this gateway reads %q", target.Ref(), target.InformationType, t.Name)
		}
	}
	if g.Split != nil && t != nil {
		if err := g.Split.Fits(t.Reading); err != nil {
			c.report(g, "split", "%s", err)
		}
	}
	if other := c.plan.Gateways[g.Name]; other != nil {
		c.report(g, "name", "%s has this name too, and exchanges name a gateway by name alone", other.Ref())
	}
	g.Inlet, c.plan.Gateways[g.Name] = c.inlet(t, g), g
	switch {
	case g.API != nil:
		c.checkAPIGateway(g)
	case g.DataSource == "" && g.Endpoint == "":
		c.addBusGateway(g)
	case g.DataSource == "":
		c.report(g, "dataSource", "is required with an endpoint; leave both out to read the internal bus")
	case g.Endpoint == "":
		c.report(g, "endpoint", "is required with a dataSource; leave both out to read the internal bus")
	default:
		c.addBrokerGateway(g)
	}
}

func (c *compiler) checkAPIGateway(g *Gateway) {
	for i, partner := range g.API.Partners {
		lookUp(c, c.plan.partners, Partners.Noun, partner, g, fmt.Sprintf("partners[%d]", i))
	}
	if target, ok := lookUp(c, c.plan.Subscriptions, Subscriptions.Noun, g.API.RespondWith, g, "respondWith"); ok {
		target.PassesResponseOn = true
	}
	if g.API.RespondWith != "" && g.API.Split != nil {
		c.report(g, "respondWith", "cannot go with split, since each part would have a response of its own")
	}
}

func (c *compiler) addBusGateway(g *Gateway) {
	if g.DedupeKey != nil {
		c.report(g, "dedupeKey", "is for a broker; on the internal bus the key is the Idempotency-Key header")
	}
	if g.Split != nil {
		c.report(g, "split", "is for a broker or an API gateway; a post to the internal bus is one document")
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
		g.Connector = c.connector(source.DataSource, provider, g, merged)
	}
}

// inlet joins the routes of gateways with the filters of their type, so that
// each subscription is a candidate once.
func (c *compiler) inlet(t *Type, gateways ...*Gateway) Inlet {
	inlet := Inlet{Type: t}
	if t == nil {
		return inlet
	}
	inlet.Decodes = len(t.Promoted) > 0 || t.Schema != nil
	if len(gateways) == 1 {
		inlet.Gateway, inlet.SplitAt = gateways[0].Name, gateways[0].Split
	}
	place := map[[2]string]int{}
	add := func(subscription, partner string, condition Condition) *Candidate {
		key := [2]string{subscription, partner}
		if _, known := place[key]; !known {
			place[key] = len(inlet.Candidates)
			inlet.Candidates = append(inlet.Candidates, Candidate{Subscription: subscription, Partner: partner})
		}
		candidate := &inlet.Candidates[place[key]]
		candidate.Conditions = append(candidate.Conditions, condition)
		inlet.Sieve.Add(place[key], condition.When)
		if target := c.plan.Subscriptions[subscription]; condition.When != nil || target != nil && (target.Map != nil || target.OrderBy != nil) {
			inlet.Decodes = true
		}
		return candidate
	}
	for _, gateway := range gateways {
		inlet.FlagsUnrouted = inlet.FlagsUnrouted || gateway.FlagUnrouted
		for i, route := range gateway.Routes {
			add(route.Subscription, route.Partner, conditionOf(gateway, i))
		}
	}
	for _, subscription := range c.filtered[t.Name] {
		add(subscription.Name, "", filterOf(subscription, inlet.Gateway)).IsFilter = true
	}
	return inlet
}

func conditionOf(gateway *Gateway, route int) Condition {
	return Condition{When: gateway.Routes[route].When, Gateway: gateway.Name, Name: fmt.Sprintf("%s.routes[%d].when", gateway.Ref().Path(), route)}
}

func filterOf(subscription *Subscription, gateway string) Condition {
	return Condition{When: subscription.Filter, Gateway: gateway, Name: "filter"}
}
