// Package adapter is the contract between Bitween and an outside system. An
// adapter declares its settings as tagged structs (see package spec) and speaks
// its protocol. Reconnecting, backoff, batching, retries and health are written
// once, outside it.
package adapter

import (
	"context"
	"errors"
	"time"

	"bitween/internal/exchange"
	"bitween/internal/expr"
)

// Registry is every adapter that this build has, by its public name.
type Registry struct {
	Providers  map[string]Provider
	Deliveries map[string]Delivery
}

// Provider is a kind of data source.
type Provider struct {
	// NewSettings returns the struct that a data source's settings are read into.
	NewSettings func() Source
	// NewEndpointSettings returns the part of that struct which a gateway may override.
	NewEndpointSettings func() any
}

// Source is a data source's settings, which know how to connect.
type Source interface {
	// Connect fails with an *exchange.Failure if it knows the kind of trouble.
	// No error of an adapter may hold a secret.
	Connect(ctx context.Context, options ConnectOptions) (Connection, error)
	// CheckEndpoint says what is wrong with the form of an endpoint's name.
	CheckEndpoint(endpoint string) error
	// Test tries the settings and each endpoint. It consumes nothing, and leaves no connection open.
	Test(ctx context.Context, endpoints []Endpoint) []Check
	// Discover lists a page of the endpoints that the broker has or, if it cannot
	// tell, the configured ones. The first page's cursor is empty, as is the last's next.
	Discover(ctx context.Context, configured []string, cursor string) (found []Found, next string, err error)
}

// Identified is a Source whose broker remembers its consumers by name. It is
// told who it is before anything is asked of it.
type Identified interface {
	Identify(Identity)
}

// Sessioned is a Source whose broker keeps an endpoint's messages in a session
// that only Bitween reads. A gateway cannot be moved off its session.
type Sessioned interface {
	Session(endpoint string) string
}

// Identity lasts across restarts, and is the same on every node.
type Identity struct {
	DataSource string
	// OnEveryNode says that several nodes consume at once.
	OnEveryNode bool
}

// Endpoint is what one gateway reads.
type Endpoint struct {
	Name string
	// Settings are the data source's with the gateway's laid over them.
	Settings Source

	// The rest is for a Source that is Polled.
	Poll *Poll
	// Bookmark is the last one that was stored, if any.
	Bookmark []byte
	// RunNow asks for a poll out of turn.
	RunNow <-chan struct{}
}

// ConnectOptions tell a connection what it is for.
type ConnectOptions struct {
	// Name is for the broker's own list of connections.
	Name string
	// Node is the name of the node that connects.
	Node string
	// Budget is nil unless the connection will consume.
	Budget *Budget
}

// Connection is used either to consume or to send, never both: a broker that
// holds back publishers must not hold back acknowledgements.
type Connection interface {
	// Consume starts reading an endpoint.
	Consume(ctx context.Context, endpoint Endpoint) (Consumer, error)
	// Depth counts the messages that wait at an endpoint.
	Depth(ctx context.Context, endpoint string) (int64, error)
	// Alive ends, with the reason as its cause, when the connection is of no more use.
	Alive() context.Context
	// Blocked is the broker's reason for holding back sends, or empty.
	Blocked() (reason string, since time.Time)
	// Close returns within a few seconds, whatever the broker does.
	Close()
}

// Consumer reads one endpoint. Nothing leaves the broker until Ack.
type Consumer interface {
	// Receive passes messages to accept, in the broker's order; accept does not
	// block. It takes no more while the Budget is spent.
	// When ctx ends it stops asking, passes on what it already has, and returns
	// nil. Any other return is an error: the consumer is broken.
	Receive(ctx context.Context, accept func(...Incoming)) error
	// Ack tells the broker that messages are stored. If it fails they may come
	// again, but the consumer goes on.
	Ack(ctx context.Context, receipts []Receipt) error
	// AcksInAnyOrder lets several Acks run at once. Otherwise each is for the
	// oldest messages that are not yet acknowledged, in order.
	AcksInAnyOrder() bool
	// Close hands back every message that was not acknowledged. It is called after Receive has returned.
	Close()
}

// ErrEndpointGone ends a Receive whose messages will not come again, so they are stored all the same.
var ErrEndpointGone = errors.New("the queue was deleted, or its node is down")

// Incoming is a message as a broker delivered it.
type Incoming struct {
	exchange.Message
	// Redelivered says that the broker may have delivered it before.
	Redelivered bool
	Receipt     Receipt
	// Unreadable says why part of the message could not be read. It is parked.
	Unreadable string
	// Advice suggests a setting that this message seems to call for.
	Advice string
	// Bookmark is how far reading has come, for a source that does not keep track.
	// It is stored in the same transaction. With OnlyBookmark there is no message.
	Bookmark     []byte
	OnlyBookmark bool
}

// Receipt is whatever the adapter needs to acknowledge a message.
type Receipt any

// Delivery is a way of sending a subscription's output.
type Delivery struct {
	// Providers are the kinds of data source that it can be bound to. If there are any, it must be.
	Providers []string
	// NewSettings returns the struct that a delivery's settings are read into.
	NewSettings func() Destination
	// Batch is the most messages for one Send, and Parallel the most Sends at
	// once for one subscription.
	Batch, Parallel int
}

// Destination is a delivery's settings, which know how to send.
type Destination interface {
	// Send returns one Result for each message, judged alone. A message
	// succeeds only once the destination has confirmed it. The connection is nil
	// if the Delivery has no Providers. Send returns promptly when ctx ends.
	Send(ctx context.Context, connection Connection, messages []Outgoing) []Result
}

// Grouper is a Destination that keeps an order of its own, which Bitween must then send in.
type Grouper interface {
	// Group is empty for a document that it keeps no order for.
	Group(scope *expr.Scope) string
}

// MessageIDHeader carries the outgoing id where a protocol has no field for it. It is never passed on.
const MessageIDHeader = "bitween-message-id"

// Outgoing is a message to send.
type Outgoing struct {
	exchange.Message
	// Scope is for settings that interpolate.
	Scope *expr.Scope
}

// Render fills in a setting, and names it if that fails.
func (o Outgoing) Render(setting string, template expr.Template) (string, error) {
	text, err := template.Render(o.Scope)
	if err != nil {
		return "", exchange.Fail(exchange.BadExpression, "%s: %s", setting, err)
	}
	return text, nil
}

// Result is what became of one Outgoing.
type Result struct {
	// Err is nil on success. Unless it is an *exchange.Failure, it counts as Unconfirmed.
	Err error
	// Response is the receipt, or whatever else the destination answered.
	Response *exchange.File
	// Incomplete says why Response is not all of it. That is a failure only if something is to read it.
	Incomplete *exchange.Failure
	// Notes tell of what was left out without failing the message.
	Notes []string
}
