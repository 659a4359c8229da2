package expr

import (
	"time"

	"bitween/internal/exchange"
	"bitween/internal/format"
)

// Scope is what an expression sees.
type Scope struct {
	Document *exchange.Document
	// Attempt is nil while the document is being routed.
	Attempt *exchange.Attempt
	partner any
	input   *input
}

// NewScope makes the scope of a document.
func NewScope(document *exchange.Document, decoder *Decoder) *Scope {
	return &Scope{Document: document, input: &input{decoder: decoder}}
}

// ScopeOfValue is for an expression that is about no document.
func ScopeOfValue(value any) *Scope {
	return &Scope{Document: &exchange.Document{}, input: &input{value: format.Decoded(value), has: format.Everything}}
}

// During returns the scope of one attempt on the same document.
func (s *Scope) During(attempt *exchange.Attempt) *Scope {
	return &Scope{Document: s.Document, Attempt: attempt, partner: s.partner, input: s.input}
}

// For returns the same scope with another $partner, which may be nil.
func (s *Scope) For(partner any) *Scope {
	if partner == nil && s.partner == nil {
		return s
	}
	return &Scope{Document: s.Document, Attempt: s.Attempt, partner: partner, input: s.input}
}

// Decoder is that of the document's body.
func (s *Scope) Decoder() *Decoder { return s.input.decoder }

var needNothing, needEverything = &need{fields: nothing}, &need{fields: format.Everything}

// Check decodes the body for the expressions that will follow, and says why it cannot.
func (s *Scope) Check() error {
	_, err := s.input.read(&s.Document.Message, needNothing)
	return err
}

// Input is the whole decoded body: jq's `.`.
func (s *Scope) Input() (any, error) {
	value, err := s.input.read(&s.Document.Message, needEverything)
	return value.Decode(), err
}

type variable struct {
	name  string
	value func(*Scope) any
}

var variables = []variable{
	{"$headers", func(s *Scope) any { return s.Document.AllHeaders() }},
	{"$exchange", (*Scope).exchange},
	{"$partner", func(s *Scope) any { return s.partner }},
}

func (s *Scope) exchange() any {
	d := s.Document
	fields := map[string]any{"receivedAt": d.ID.Time().Format(time.RFC3339Nano)}
	set := func(name, value string) {
		if value != "" {
			fields[name] = value
		}
	}
	set("id", d.ID.String())
	set("documentId", d.ID.String())
	set("informationType", d.InformationType)
	set("gateway", d.Gateway)
	set("dataSource", d.DataSource)
	set("endpoint", d.Endpoint)
	set("messageId", d.MessageID)
	set("sourceMessageId", d.MessageID)
	set("correlationId", d.CorrelationID)
	set("contentType", d.ContentType)
	set("routingKey", d.RoutingKey)
	set("messageType", d.MessageType)
	if a := s.Attempt; a != nil {
		set("id", a.ID.String())
		set("messageId", a.MessageID.String())
		set("subscription", a.Subscription)
		set("gateway", a.Gateway)
		fields["attempt"] = a.Number
	}
	return fields
}
