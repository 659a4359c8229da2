// Package exchange holds the record of what Bitween did: messages, the
// documents made of them, each attempt to deliver one, and their ids. Every
// other package speaks in these types, and this one depends on none of them.
package exchange

import (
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

	Pending   Status = "pending"
	Succeeded Status = "succeeded"
	Rejected  Status = "rejected"
	Failed    Status = "failed"
	Skipped   Status = "skipped"
)

// Entry says where a message came in. On the internal bus, DataSource and
// Endpoint are empty.
type Entry struct {
	Gateway    string
	DataSource string
	Endpoint   string
}

// Properties are a document's promoted values. A name may have several.
type Properties = url.Values

// Document is one accepted message, read as an information type.
type Document struct {
	ID              ID
	InformationType string
	Status          Status
	Entry
	Message
	Properties Properties
	// Error says why the document is invalid.
	Error string
	// Notes tell of what went wrong without stopping the document.
	Notes []string
}

// Attempt is one run of a subscription on a document, owed or finished.
type Attempt struct {
	ID           ID
	Document     ID
	Subscription string
	// Gateway is the one whose route matched.
	Gateway string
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
