package api

import (
	"cmp"
	"time"

	"bitween/internal/exchange"
)

// Exchange is a document, or one attempt to deliver one.
type Exchange struct {
	ID              string          `json:"id"`
	Kind            exchange.Kind   `json:"kind" enum:"document,delivery"`
	Status          exchange.Status `json:"status" enum:"routed,unrouted,invalid,split,pending,succeeded,rejected,failed,skipped"`
	CreatedAt       time.Time       `json:"createdAt"`
	InformationType string          `json:"informationType"`
	Origin
	Properties map[string]any `json:"properties,omitempty" doc:"The document's promoted properties: each a string, or a list if it has several values."`

	Journey        string `json:"journey" doc:"The first document of all that came of one message."`
	Parent         string `json:"parent,omitempty" doc:"The exchange that this one follows, replays or is a part of."`
	NeedsAttention bool   `json:"needsAttention,omitempty"`
	WaitsFor       string `json:"waitsFor,omitempty" doc:"The first attempt of the delivery that its order key is with."`

	Document     string    `json:"document,omitempty" doc:"The document that this delivery is of."`
	Subscription string    `json:"subscription,omitempty"`
	Attempt      int       `json:"attempt,omitempty" doc:"The place in its chain of retries, from 1."`
	RetryOf      string    `json:"retryOf,omitempty"`
	DueAt        time.Time `json:"dueAt,omitzero" doc:"When a pending delivery runs."`
	FinishedAt   time.Time `json:"finishedAt,omitzero"`

	Error   string            `json:"error,omitempty" doc:"Why a document is invalid, or a delivery did not succeed."`
	Failure *exchange.Failure `json:"failure,omitempty"`
	Notes   []string          `json:"notes,omitempty" doc:"What went wrong without stopping it."`

	Input    File  `json:"input"`
	Output   *File `json:"output,omitempty"`
	Response *File `json:"response,omitempty"`
}

// Origin is where a message came from, and what came with it.
type Origin struct {
	Gateway       string         `json:"gateway,omitempty"`
	DataSource    string         `json:"dataSource,omitempty"`
	Endpoint      string         `json:"endpoint,omitempty"`
	Partner       string         `json:"partner,omitempty"`
	RoutingKey    string         `json:"routingKey,omitempty"`
	Part          int            `json:"part,omitempty" doc:"Its place, from 1, in the message that it was split from."`
	MessageID     string         `json:"messageId,omitempty" doc:"The id that it came with; on a delivery, the id that it goes out with."`
	CorrelationID string         `json:"correlationId,omitempty"`
	Headers       map[string]any `json:"headers,omitempty"`
}

// File describes a body that can be downloaded.
type File struct {
	Size            int64  `json:"size"`
	ContentType     string `json:"contentType,omitempty"`
	ContentEncoding string `json:"contentEncoding,omitempty"`
	Charset         string `json:"charset,omitempty" doc:"What its information type takes for an input that states none. Not in a list."`
}

// Parked is a message that was kept without becoming a document.
type Parked struct {
	ID        string              `json:"id"`
	Reason    exchange.ParkReason `json:"reason" enum:"unclaimedEndpoint,keyConflict,possibleDuplicate,tooLarge,unreadable"`
	Detail    string              `json:"detail"`
	Original  string              `json:"original,omitempty" doc:"The document that it collided with."`
	CreatedAt time.Time           `json:"createdAt"`
	Origin
	Input File `json:"input"`
}

func showOrigin(entry exchange.Entry, m *exchange.Message) Origin {
	return Origin{entry.Gateway, entry.DataSource, entry.Endpoint, entry.Partner, m.RoutingKey, m.Part, m.MessageID, m.CorrelationID, m.AllHeaders()}
}

func showExchange(r *exchange.Record) Exchange {
	document := &r.Document
	view := Exchange{
		ID: r.ID().String(), Kind: exchange.KindDocument, Status: document.Status, CreatedAt: r.ID().Time(),
		InformationType: document.InformationType, Origin: showOrigin(document.Entry, &document.Message), Properties: map[string]any{},
		Journey: document.Root().String(), Parent: document.Parent.String(), RetryOf: document.RetryOf.String(), NeedsAttention: r.NeedsAttention,
		Error: document.Error, Notes: document.Notes, Input: showInput(r.InputSize, &document.Envelope),
	}
	for name, values := range document.Properties {
		if view.Properties[name] = values; len(values) == 1 {
			view.Properties[name] = values[0]
		}
	}
	d := r.Delivery
	if d == nil {
		return view
	}
	view.Kind, view.Status, view.Document, view.Subscription = exchange.KindDelivery, d.Status, document.ID.String(), d.Subscription
	view.Gateway, view.MessageID, view.Headers = cmp.Or(d.Gateway, view.Gateway), d.MessageID.String(), nil
	view.Attempt, view.RetryOf, view.DueAt, view.FinishedAt = d.Number, d.RetryOf.String(), r.Due, d.Finished
	view.Partner, view.Parent, view.WaitsFor = d.Partner, d.Parent.String(), r.WaitsFor.String()
	view.Failure, view.Notes = d.Failure, d.Notes
	view.Output, view.Response = showFile(d.Output, r.OutputSize), showFile(d.Response, r.ResponseSize)
	if d.Failure != nil {
		view.Error = d.Failure.Message
	}
	return view
}

func showInput(size int64, envelope *exchange.Envelope) File {
	return File{Size: size, ContentType: envelope.ContentType, ContentEncoding: envelope.ContentEncoding}
}

func showFile(file *exchange.File, size int64) *File {
	if file == nil {
		return nil
	}
	return &File{Size: size, ContentType: file.ContentType}
}

func showParked(p *exchange.Parked) Parked {
	return Parked{p.ID.String(), p.Reason, p.Detail, p.Original.String(), p.ID.Time(), showOrigin(p.Entry, &p.Message), showInput(p.Size, &p.Envelope)}
}
