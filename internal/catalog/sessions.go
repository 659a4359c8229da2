package catalog

import (
	"maps"
	"slices"

	"bitween/internal/adapter"
	"bitween/internal/spec"
)

// checkSessionsKept refuses an edit that would strand a gateway's messages at its broker.
func checkSessionsKept(before, after *Plan) error {
	var problems spec.Problems
	for _, name := range slices.Sorted(maps.Keys(after.Gateways)) {
		gateway := after.Gateways[name]
		if old := before.Gateways[name].session(); old != "" && old != gateway.session() {
			problems.Add(gateway.Ref().Path(), "this would leave its messages behind in the broker's session %s; add a gateway with another name, and delete this one once it has caught up", old)
		}
	}
	return problems.Err()
}

func (g *Gateway) session() string {
	if g == nil {
		return ""
	}
	if source, ok := g.Connector.(adapter.Sessioned); ok {
		return source.Session(g.Endpoint)
	}
	return ""
}
