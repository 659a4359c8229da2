package catalog

import (
	"maps"
	"slices"
	"strings"

	"bitween/internal/adapter"
	"bitween/internal/expr"
	"bitween/internal/spec"
)

// Compile checks a whole configuration and resolves its names. The Plan is of
// use only if there are no problems.
func Compile(config Config, adapters adapter.Registry) (*Plan, spec.Problems) {
	c := compiler{adapters: adapters, filtered: map[string][]*Subscription{}, onBus: map[string][]*Gateway{}, plan: &Plan{
		Config: config, Types: map[string]*Type{}, Sources: map[string]*Source{}, Gateways: map[string]*Gateway{},
		Subscriptions: map[string]*Target{}, Policies: map[string]*RetryPolicy{}, partners: map[string]any{},
	}}
	c.addType(&InformationType{Name: AlertType, Retention: spec.Duration(StandardRetention)})
	// Kinds has each kind after those that it names, except that gateways name subscriptions.
	var gateways []*Gateway
	for _, ref := range config.Refs() {
		switch r := config[ref].(type) {
		case *InformationType:
			c.addType(r)
		case *DataSource:
			c.addSource(r)
		case *Partner:
			c.plan.partners[r.Name] = map[string]any{"name": r.Name, "properties": r.Properties}
		case *RetryPolicy:
			c.plan.Policies[r.Name] = r
			if r.Name == NoRetries {
				c.report(r, "name", "%q means no retries, so it cannot be a policy's name", NoRetries)
			}
		case *Subscription:
			c.addSubscription(r)
			if r.Receive != nil {
				gateways = append(gateways, receiveGateway(r))
			}
		case *BusGateway:
			gateways = append(gateways, &Gateway{BusGateway: r})
		case *APIGateway:
			gateways = append(gateways, &Gateway{API: r, BusGateway: &BusGateway{Name: r.Name, InformationType: r.InformationType, Paused: r.Paused, Split: r.Split, Routes: r.Routes, FlagUnrouted: r.FlagUnrouted}})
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
	for _, name := range slices.Sorted(maps.Keys(c.plan.Subscriptions)) {
		target := c.plan.Subscriptions[name]
		lookUp(&c, c.plan.Subscriptions, Subscriptions.Noun, target.Next, target, "next")
	}
	c.checkChains()
	return c.plan, c.problems
}

type compiler struct {
	adapters adapter.Registry
	plan     *Plan
	problems spec.Problems
	// Both are by information type.
	filtered map[string][]*Subscription
	onBus    map[string][]*Gateway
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
	c.checkGroups(t, t.Format, t.XML != nil, t.CSV != nil)
	c.plan.Types[t.Name] = &Type{InformationType: t, Decoder: expr.NewDecoder(t.Reader())}
}

// checkGroups refuses the settings of a format that is not the resource's.
func (c *compiler) checkGroups(resource Resource, chosen string, hasXML, hasCSV bool) {
	for group, given := range map[string]bool{"xml": hasXML, "csv": hasCSV} {
		if given && chosen != group {
			c.report(resource, group, "has no effect unless format is %s", group)
		}
	}
}

func (c *compiler) addSource(d *DataSource) {
	source := &Source{DataSource: d, Gateways: map[string]*Gateway{}}
	c.plan.Sources[d.Name] = source
	if provider, ok := lookUp(c, c.adapters.Providers, "provider", d.Provider, d, "provider"); ok {
		source.Connector = c.connector(d, provider, d, d.Settings)
	}
}

// connector is nil if the settings, which are the resource's, have a problem.
func (c *compiler) connector(d *DataSource, provider adapter.Provider, resource Resource, settings map[string]any) adapter.Source {
	connector := provider.NewSettings()
	if !c.decodeSettings(resource, "settings", settings, connector) {
		return nil
	}
	if identified, ok := connector.(adapter.Identified); ok {
		identified.Identify(adapter.Identity{DataSource: d.Name, OnEveryNode: d.OnEveryNode()})
	}
	return connector
}

func (c *compiler) addSubscription(s *Subscription) {
	target := &Target{Subscription: s, Writer: s.Writer(), PassesResponseOn: s.Next != "" || s.PublishAs != ""}
	c.plan.Subscriptions[s.Name] = target
	lookUp(c, c.plan.Types, InformationTypes.Noun, s.InformationType, s, "informationType")
	lookUp(c, c.plan.Types, InformationTypes.Noun, s.PublishAs, s, "publishAs")
	switch s.RetryPolicy {
	case "":
		target.Policy = builtInPolicy
	case NoRetries:
		target.Policy = &RetryPolicy{}
	default:
		target.Policy, _ = lookUp(c, c.plan.Policies, RetryPolicies.Noun, s.RetryPolicy, s, "retryPolicy")
	}
	if s.Filter != nil {
		c.filtered[s.InformationType] = append(c.filtered[s.InformationType], s)
	}
	c.checkGroups(s, s.Format, s.XML != nil, s.CSV != nil)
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
	switch bound, fitting := s.Delivery.DataSource, strings.Join(delivery.Providers, " or "); {
	case fitting == "" && bound != "":
		c.report(s, field, "%s uses no data source; leave this out", s.Delivery.Adapter)
	case fitting != "" && bound == "":
		c.report(s, field, "is required: %s sends through a %s data source", s.Delivery.Adapter, fitting)
	default:
		if source, ok := lookUp(c, c.plan.Sources, DataSources.Noun, bound, s, field); ok && source.Connector != nil && !slices.Contains(delivery.Providers, source.Provider) {
			c.report(s, field, "%s needs a %s data source, but %q is %s", s.Delivery.Adapter, fitting, bound, source.Provider)
		}
	}
}
