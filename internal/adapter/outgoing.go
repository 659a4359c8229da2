package adapter

import (
	"maps"
	"slices"

	"bitween/internal/exchange"
	"bitween/internal/expr"
)

// HeaderNames is the order in which headers get room where a protocol has
// little: the producer's by name, and then the attempt's trace, which must displace none of them.
func (o *Outgoing) HeaderNames() []string {
	names := slices.Sorted(maps.Keys(o.Headers))
	if o.Trace.Parent == "" {
		return names
	}
	var trace, rest []string
	for _, name := range names {
		if name == exchange.TraceParentHeader || name == exchange.TraceStateHeader {
			trace = append(trace, name)
		} else {
			rest = append(rest, name)
		}
	}
	return append(rest, trace...)
}

// KindOfDenial judges a missing right to send to a queue, topic or exchange.
// Where each document chooses its own, messages to the others must not be held for it.
func KindOfDenial(target expr.Template) exchange.FailureKind {
	if _, fixed := target.Literal(); fixed {
		return exchange.Unauthorized
	}
	return exchange.Refused
}
