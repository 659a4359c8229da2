// Package exchange holds the record of what Bitween did: messages, the
// documents made of them, each attempt to deliver one, and their ids. Every
// other package speaks in these types, and this one depends on none of them.
package exchange

import (
	"cmp"
	"net/url"
	"time"
)

// Kind tells an accepted document from one run of a subscription.
type Kind string

const (
	KindDocument Kind = "document"
	KindDelivery Kind = "delivery"
)

// Status is where an exchange stands. Only Pending ever changes.
type Status string

const (
	Routed   Status = "routed"
	Unrouted Status = "unrouted"
	Invalid  Status = "invalid"
	// Split is a message whose parts are the documents that were routed.
	Split Status = "split"

	Pending   Status = "pending"
	Succeeded Status = "succeeded"
	Rejected  Status = "rejected"
	Failed    Status = "failed"
	Skipped   Status = "skipped"
)

// IsDocuments tells the statuses of a document from those of a delivery.
func (s Status) IsDocuments() bool { return s == Routed || s == Unrouted || s == Invalid || s == Split }

// Entry says where a message came in. On the internal bus, DataSource and
// Endpoint are empty.
type Entry struct {
	Gateway    string
	DataSource string
	Endpoint   string
	// Partner posted it to an API gateway.
	Partner string
}

// Properties are a document's promoted values. A name may have several.
type Properties = url.Values

// Document is one accepted message, read as an information type.
type Document struct {
	ID              ID
	InformationType string
	Status          Status
	Entry
	Lineage
	Message
	Properties Properties
	// Error says why the document is invalid.
	Error string
	// Notes tell of what went wrong without stopping the document.
	Notes []string
}

// Lineage ties a document to the exchange that it came of. It is zero for one that came from outside.
type Lineage struct {
	// Journey is the document that came from outside.
	Journey ID
	// Parent published, was split into or was replayed as this one; RetryOf was routed again as this one.
	Parent, RetryOf ID
	// Depth counts the steps of next and publishAs that led here.
	Depth int
}

// Root is the first document of this one's journey.
func (d *Document) Root() ID { return cmp.Or(d.Journey, d.ID) }

// WithInput returns a copy that has another body.
func (d *Document) WithInput(input *File) *Document {
	changed := *d
	changed.Body = input.Body
	changed.ContentType = input.ContentType
	changed.ContentEncoding = ""
	changed.MessageType = ""
	return &changed
}

// WithEdit is WithInput for a body that is still of the same kind.
func (d *Document) WithEdit(input *File) *Document {
	changed := d.WithInput(input)
	changed.MessageType = d.MessageType
	return changed
}

// Attempt is one run of a subscription on a document, owed or finished.
type Attempt struct {
	ID           ID
	Document     ID
	Subscription string
	// Gateway is the one whose route matched.
	Gateway string
	// Partner is the route's, or else the one who posted the document.
	Partner string
	// Parent is the delivery that this chain follows, or replays.
	Parent ID
	// Input names a body that replaces the document's: a response, or an edited one.
	Input ID
	Depth int
	// OrderKey is shared by the chains that run one after another. Zero has no order.
	OrderKey Digest
	// Chain is the first attempt's id, which all of its retries share.
	Chain ID
	// MessageID is the id that the receiver sees.
	MessageID ID
	RetryOf   ID
	// Number counts a chain's attempts from 1.
	Number int
	// Undecided is set while the conditions that route the document to the
	// subscription have not given an answer.
	Undecided bool
	// SentDigest is, on a manual retry, the digest of what was last sent under
	// MessageID. It is zero otherwise.
	SentDigest Digest
}

// FirstAttempt starts a chain.
func FirstAttempt(id, document ID, subscription, gateway string) Attempt {
	return Attempt{ID: id, Document: document, Subscription: subscription, Gateway: gateway, Chain: id, MessageID: id, Number: 1}
}

// Retry returns the attempt that follows a in its chain.
func (a Attempt) Retry(id ID) Attempt {
	a.ID, a.RetryOf, a.Number, a.SentDigest = id, a.ID, a.Number+1, 0
	return a
}

// Work is an attempt that is owed.
type Work struct {
	Attempt
	// Due is zero while a paused gateway holds the attempt.
	Due time.Time
	// Held says that this run has the attempt in memory, so that no other takes it.
	Held bool
	// Sequence is set by the store on work that must wait for others of its OrderKey.
	Sequence int64
}

// Step is work that has an input of its own.
type Step struct {
	Work
	Input *File
}

// Delivery is an attempt that has finished.
type Delivery struct {
	Attempt
	Status   Status
	Finished time.Time
	Failure  *Failure
	Notes    []string
	// Output is nil when the run ended before there was one.
	Output *File
	// PassedThrough says that Output is the document's input, which is stored once.
	PassedThrough bool
	Response      *File
}

// File is an input, output or response, byte for byte.
type File struct {
	ContentType string
	Body        []byte
}
