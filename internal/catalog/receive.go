package catalog

import (
	"bitween/internal/adapter"
	"bitween/internal/spec"
)

// Receive has a subscription read its documents from a database.
type Receive struct {
	DataSource string `json:"dataSource" required:"true" doc:"The database to poll."`
	adapter.Poll
}

// receiveGateway is the entry point that a subscription's receive amounts to. No configured gateway can have its name.
func receiveGateway(s *Subscription) *Gateway {
	g := &BusGateway{Name: "receive:" + s.Name, InformationType: s.InformationType, DataSource: s.Receive.DataSource, Endpoint: s.Name, Paused: s.Paused}
	if s.Filter == nil {
		g.Routes = []Route{{Subscription: s.Name}}
	}
	return &Gateway{BusGateway: g, Receiver: s}
}

func (c *compiler) addReceive(g *Gateway) {
	const field = "receive.dataSource"
	t := c.plan.Types[g.InformationType]
	if t != nil && t.Format != "" && t.Format != "json" {
		c.report(g, "informationType", "must have the format json, since that is how rows are stored")
	}
	g.Inlet, c.plan.Gateways[g.Name] = c.inlet(t, g), g
	source, ok := lookUp(c, c.plan.Sources, DataSources.Noun, g.DataSource, g, field)
	if !ok || source.Connector == nil {
		return
	}
	switch polled, ok := source.Connector.(adapter.Polled); {
	case !ok:
		c.report(g, field, "%q is %s, which a bus gateway reads; receive is for a database", source.Name, source.Provider)
	case source.OnEveryNode():
		c.report(source, "consumeOn", "one node polls a database; leave this out")
	case source.DedupeWindow == 0 || source.KeysSpanEndpoints():
		c.report(g, field, "needs deduplication for each endpoint, since a row can be read twice; leave out the data source's dedupeWindow and dedupeScope")
	default:
		c.problems.Nest(spec.Join(g.Ref().Path(), "receive"), polled.CheckPoll(&g.Receiver.Receive.Poll))
	}
	source.Gateways[g.Endpoint], g.Connector = g, source.Connector
}
