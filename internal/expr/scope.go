package expr

import (
	"sync"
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

// input decodes a body at most once, however many subscriptions read it.
type input struct {
	format format.Reader
	once   sync.Once
	value  any
	err    error
}

// NewScope makes the scope of a document whose body has the given format.
func NewScope(document *exchange.Document, bodyFormat format.Reader) *Scope {
	return &Scope{Document: document, input: &input{format: bodyFormat}}
}

// ScopeOfValue is for an expression that is about no document.
func ScopeOfValue(value any) *Scope {
	scope := &Scope{Document: &exchange.Document{}, input: &input{value: value}}
	scope.input.once.Do(func() {})
	return scope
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

// Format is that of the document's body.
func (s *Scope) Format() format.Reader { return s.input.format }

// Input is the decoded body: jq's `.`.
func (s *Scope) Input() (any, error) {
	in := s.input
	in.once.Do(func() { in.value, in.err = in.format.Decode(&s.Document.Message) })
	return in.value, in.err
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
