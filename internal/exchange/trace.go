package exchange

import "iter"

// Trace names a span of a distributed trace, as W3C Trace Context does.
type Trace struct {
	Parent string `json:"parent"`
	State  string `json:"state,omitempty"`
}

// The headers that carry a Trace.
const (
	TraceParentHeader = "traceparent"
	TraceStateHeader  = "tracestate"
)

// Headers gives none for the zero Trace.
func (t Trace) Headers() iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		if t.Parent != "" && yield(TraceParentHeader, t.Parent) && t.State != "" {
			yield(TraceStateHeader, t.State)
		}
	}
}
