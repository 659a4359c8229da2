package exchange

import (
	"maps"

	"github.com/cespare/xxhash/v2"
)

// Message is what a producer sent.
type Message struct {
	// MessageID is the producer's or the broker's id, and may be empty.
	MessageID     string
	CorrelationID string
	Envelope
	Body []byte
}

// Envelope is what came with a body, apart from its ids.
type Envelope struct {
	ContentType     string `json:"contentType,omitempty"`
	ContentEncoding string `json:"contentEncoding,omitempty"`
	// RoutingKey is the address that the producer published to.
	RoutingKey string `json:"routingKey,omitempty"`
	// MessageType is the producer's own name for the kind of body.
	MessageType string `json:"messageType,omitempty"`
	// Group is the source's own unit of order, such as a FIFO group.
	Group string `json:"group,omitempty"`
	// Part is its place, from 1, in the message that it was split from.
	Part int `json:"part,omitempty"`
	// Trace is the span that stored a document or, going out, that sends it. It is zero while tracing is off.
	Trace Trace `json:"trace,omitzero"`
	// Headers are the producer's, and travel on to other brokers.
	Headers Headers `json:"headers,omitempty"`
	// BrokerHeaders were added on the way. Expressions see them; they go no further.
	BrokerHeaders Headers `json:"brokerHeaders,omitempty"`
}

// AllHeaders joins both sets of headers, as ordinary JSON values.
func (e *Envelope) AllHeaders() map[string]any {
	headers := e.BrokerHeaders.Plain()
	maps.Copy(headers, e.Headers.Plain())
	return headers
}

// Digest identifies a body, to tell whether two are the same.
type Digest int64

// DigestOf never returns zero, which stands for no digest.
func DigestOf(body []byte) Digest {
	return Digest(xxhash.Sum64(body) | 1)
}
