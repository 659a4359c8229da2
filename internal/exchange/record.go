package exchange

import (
	"errors"
	"time"
)

var (
	// ErrNotFound is for an exchange, file or parked message that does not exist.
	ErrNotFound = errors.New("not found")
	// ErrRunOver refuses a run that the other nodes have given up for dead.
	ErrRunOver = errors.New("the other nodes have taken over from this one")
	// ErrNotRetryable is wrapped with the reason.
	ErrNotRetryable = errors.New("cannot be retried")
)

// Record is an exchange as it is listed: everything but the bodies.
type Record struct {
	// Document is the exchange itself, or the one that Delivery is of.
	Document  Document
	InputSize int64
	// Delivery is nil for a document. Its status may be Pending.
	Delivery *Delivery
	// Due is set while a delivery is pending.
	Due                      time.Time
	OutputSize, ResponseSize int64
}

// ID is the exchange's own id.
func (r *Record) ID() ID {
	if r.Delivery != nil {
		return r.Delivery.ID
	}
	return r.Document.ID
}

// Filter selects exchanges. Every field that is set must match. A delivery
// matches by its document's type, source, correlation id and properties.
type Filter struct {
	ID              ID
	Kind            Kind
	Status          Status
	InformationType string
	Gateway         string
	DataSource      string
	Subscription    string
	// Document selects a document and its deliveries.
	Document ID
	// MessageID is the id that a message came with, or the one that a delivery went out with.
	MessageID     string
	CorrelationID string
	Properties    Properties
	Since, Until  time.Time
}

// Page asks for the newest Limit items that are older than Before, if that is set.
type Page struct {
	Before ID
	Limit  int
}

// Outcome is a finished attempt, with the retry that follows it, if any.
type Outcome struct {
	Delivery
	Retry *Work
}

// Claim is work that this run has taken from the store, with its document.
type Claim struct {
	Attempt  Attempt
	Document *Document
}
