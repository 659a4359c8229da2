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
	// ErrWrongState refuses an action, and is wrapped with the reason.
	ErrWrongState = errors.New("that is not possible now")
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
	// WaitsFor is the chain that a pending delivery's order key is with.
	WaitsFor       ID
	NeedsAttention bool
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
	ID, NotID       ID
	Kind            Kind
	Status          Status
	InformationType string
	Gateway         string
	DataSource      string
	Subscription    string
	Partner         string
	// Document selects a document and its deliveries, and Journey all that came of a first document.
	Document, Journey ID
	NeedsAttention    bool
	// Scheduled selects the pending retries, and Waiting the deliveries that wait for others of their order key.
	Scheduled, Waiting bool
	// MessageID is the id that a message came with, or the one that a delivery went out with.
	MessageID string
	// SentAs is only the latter.
	SentAs        ID
	CorrelationID string
	Properties    Properties
	// Text is any of the ids above, or the value of any property.
	Text         string
	Since, Until time.Time
}

// Page asks for the newest Limit items that are older than Before, if that is set.
type Page struct {
	Before ID
	Limit  int
}

// Outcome is a finished attempt, with what follows it.
type Outcome struct {
	Delivery
	// Postponed is no result: the destination is down, so the attempt stays owed and goes to the back.
	Postponed bool
	Retry     *Work
	// Next and Published follow a success, and are committed with it.
	Next      *Step
	Published *Arrival
}

// Want asks for a subscription's work that is due: at most Count attempts, and no
// more once their inputs add up to Bytes. The longest due come first, or else the Newest.
type Want struct {
	Subscription string
	Count, Bytes int
	Newest       bool
}

// Claim is work that this run has taken from the store, with its document.
type Claim struct {
	Attempt Attempt
	// Document has the attempt's input as its body.
	Document *Document
}
