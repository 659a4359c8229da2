package rabbitmq

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"bitween/internal/adapter"
)

const (
	consumerTag = "bitween"
	// windDown is how long a stopping consumer takes the messages that were already on their way.
	windDown = time.Second
)

// notFromAStream names the default priority, which only a stream refuses. A
// stream keeps no consumer's place, so whatever came while Bitween was away would be skipped.
var notFromAStream = amqp.Table{"x-priority": int32(0)}

func isStream(err error) bool {
	return hasCode(err, amqp.PreconditionFailed) && strings.Contains(err.Error(), "of queue type rabbit_stream_queue")
}

// consumer has a channel of its own: delivery tags belong to a channel, and so
// one acknowledgement can cover a whole commit.
type consumer struct {
	connection *connection
	channel    *amqp.Channel
	deliveries <-chan amqp.Delivery
	closed     chan *amqp.Error
	cancelling sync.WaitGroup
}

// Consume implements adapter.Connection. It needs only the right to read the queue, unless asked to declare it.
func (c *connection) Consume(ctx context.Context, endpoint adapter.Endpoint) (adapter.Consumer, error) {
	queue, s := endpoint.Name, endpoint.Settings.(*Settings).QueueSettings
	return within(ctx, func() (*consumer, error) {
		channel, err := c.amqp.Channel()
		if err != nil {
			return nil, plain(err)
		}
		opened := &consumer{connection: c, channel: channel, closed: channel.NotifyClose(make(chan *amqp.Error, 1))}
		if s.Declare != nil {
			err = s.Declare.apply(channel, queue)
		}
		if err == nil {
			err = channel.Qos(s.Prefetch, 0, false)
		}
		if err == nil {
			opened.deliveries, err = channel.Consume(queue, consumerTag, false, false, false, false, notFromAStream)
		}
		if err != nil {
			_ = channel.Close()
			return nil, explainQueue(err)
		}
		return opened, nil
	}, (*consumer).Close)
}

// within gives a context to a call of the library, which takes none. A result that comes too late is discarded.
func within[T any](ctx context.Context, call func() (T, error), discard func(T)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome)
	go func() {
		value, err := call()
		select {
		case done <- outcome{value, err}:
		case <-ctx.Done():
			if err == nil {
				discard(value)
			}
		}
	}()
	select {
	case result := <-done:
		return result.value, result.err
	case <-ctx.Done():
		return *new(T), context.Cause(ctx)
	}
}

func explainQueue(err error) error {
	switch {
	case isStream(err):
		return errors.New("it is a stream, which keeps no place for its reader; bind a classic or quorum queue beside it, and read that")
	case hasCode(err, amqp.NotFound):
		return fmt.Errorf("%w; create it, or correct the name", plain(err))
	case hasCode(err, amqp.AccessRefused):
		return fmt.Errorf("%w; the user needs the read permission on the queue, and more to declare it", plain(err))
	}
	return plain(err)
}

func (d *Declaration) apply(channel *amqp.Channel, queue string) error {
	arguments := toTable(d.Arguments)
	for name, value := range arguments {
		// A value from the environment is always a string.
		if number, err := strconv.ParseInt(fmt.Sprint(value), 10, 64); err == nil && !strings.HasPrefix(name, "x-dead-letter-") {
			arguments[name] = number
		}
	}
	if d.Type != "" {
		arguments[amqp.QueueTypeArg] = d.Type
	}
	if _, err := channel.QueueDeclare(queue, true, false, false, false, arguments); err != nil {
		return err
	}
	for _, binding := range d.Bindings {
		if err := channel.QueueBind(queue, binding.RoutingKey, binding.Exchange, false, toTable(binding.Arguments)); err != nil {
			return err
		}
	}
	return nil
}

func (c *consumer) Receive(ctx context.Context, accept func(...adapter.Incoming)) error {
	stop := ctx.Done()
	var giveUp <-chan time.Time
	for {
		select {
		case delivery, open := <-c.deliveries:
			if !open {
				return c.whyEnded(ctx)
			}
			accept(incoming(&delivery, c.connection.socket.takeRemoved(delivery.Headers)))
		case <-stop:
			stop, giveUp = nil, time.After(windDown)
			c.cancelling.Go(func() { _ = c.channel.Cancel(consumerTag, false) })
		case <-giveUp:
			go c.discardRest()
			return nil
		}
	}
}

// discardRest keeps messages that Close will hand back from piling up in the library.
func (c *consumer) discardRest() {
	for range c.deliveries { //nolint:revive // receiving is the point
	}
}

func (c *consumer) whyEnded(ctx context.Context) error {
	switch {
	case c.connection.amqp.IsClosed():
		<-c.connection.alive.Done()
		return context.Cause(c.connection.alive)
	case c.channel.IsClosed():
		return fmt.Errorf("the broker closed the channel: %w", plain(reasonFrom(c.closed)))
	case ctx.Err() == nil:
		return fmt.Errorf("the broker cancelled the consumer: %w, or an acknowledgement took longer than its consumer timeout", adapter.ErrEndpointGone)
	}
	return nil
}

// reasonFrom is called once a channel has closed.
func reasonFrom(closed <-chan *amqp.Error) *amqp.Error {
	if reason := <-closed; reason != nil {
		return reason
	}
	return amqp.ErrClosed
}

func (c *consumer) Ack(_ context.Context, receipts []adapter.Receipt) error {
	return plain(c.channel.Ack(receipts[len(receipts)-1].(uint64), true))
}

func (c *consumer) AcksInAnyOrder() bool { return false }

// Close relies on the broker, which requeues a closed channel's messages.
func (c *consumer) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	_, _ = within(ctx, func() (any, error) {
		c.cancelling.Wait() // a channel takes one request at a time
		return nil, c.channel.Close()
	}, func(any) {})
}
