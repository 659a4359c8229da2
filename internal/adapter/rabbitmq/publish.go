package rabbitmq

import (
	"context"
	"errors"
	"fmt"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
)

// publisher is a channel in confirm mode. One batch has it at a time, so a
// channel error, which fails all that is unconfirmed, touches no other batch.
type publisher struct {
	channel *amqp.Channel
	// returns has room for a whole batch: the library drops a return that waits
	// too long, and its confirm would then look like success.
	returns chan amqp.Return
	closed  chan *amqp.Error
}

const maxIdlePublishers = 32

// Send implements adapter.Destination.
func (s *PublishSettings) Send(ctx context.Context, through adapter.Connection, messages []adapter.Outgoing) []adapter.Result {
	c := through.(*connection)
	results := make([]adapter.Result, len(messages))
	byExchange := map[string][]*publication{}
	for i := range messages {
		if p, err := s.newPublication(&messages[i], c.amqp.Config.FrameSize, &results[i]); err != nil {
			results[i].Err = err
		} else {
			byExchange[p.exchange] = append(byExchange[p.exchange], p)
		}
	}
	for _, publications := range byExchange {
		s.publishEachOnItsMerits(ctx, c, publications)
	}
	return results
}

// publishEachOnItsMerits finds the one message that made the broker close the
// channel by publishing the unconfirmed ones again, alone.
func (s *PublishSettings) publishEachOnItsMerits(ctx context.Context, c *connection, publications []*publication) {
	unconfirmed, err := c.publish(ctx, publications, s.Timeout.Std())
	refusal, _ := errors.AsType[*amqp.Error](err)
	aboutOneMessage := refusal != nil && refusal.Server && refusal.Recover && refusal.Code != amqp.NotFound
	for _, p := range unconfirmed {
		if aboutOneMessage && len(publications) > 1 {
			s.publishEachOnItsMerits(ctx, c, []*publication{p})
		} else {
			p.result.Err = s.explain(err)
		}
	}
}

func (s *PublishSettings) explain(err error) error {
	refusal, _ := errors.AsType[*amqp.Error](err)
	if refusal == nil || !refusal.Server {
		return exchange.Fail(exchange.Unconfirmed, "not confirmed: %s", plain(err))
	}
	kind := exchange.Unconfirmed
	switch refusal.Code {
	case amqp.NotFound:
		kind = exchange.Unroutable
	case amqp.AccessRefused:
		kind = adapter.KindOfDenial(s.Exchange)
	case amqp.PreconditionFailed, amqp.ContentTooLarge:
		kind = exchange.Unacceptable
	}
	return exchange.Fail(kind, "%s", refusal.Reason).WithStatus(refusal.Code)
}

// publish sets the result of each publication that the broker answers for. It
// returns the others, and why.
func (c *connection) publish(ctx context.Context, publications []*publication, timeout time.Duration) (unconfirmed []*publication, err error) {
	ctx, stopWatching := c.withConfirmTimeout(ctx, timeout)
	defer stopWatching()
	pub, err := c.takePublisher(ctx)
	if err != nil {
		return publications, err
	}
	confirms, err := c.write(ctx, pub, publications)
	answered := 0
	for _, confirm := range confirms {
		if _, cutShort := confirm.WaitContext(ctx); cutShort != nil {
			err = context.Cause(ctx)
			break
		}
		answered++
	}
	if pub.channel.IsClosed() {
		// Closing resolves the open confirms as refused, which they are not.
		answered, err = 0, reasonFrom(pub.closed)
	}

	// Confirms are read before returns: a message's return always comes before its confirm.
	acked := make([]bool, len(publications))
	for i, confirm := range confirms {
		acked[i] = confirm.Acked()
	}
	returned := pub.takeReturns()
	for i, p := range publications {
		switch {
		case returned[p.MessageId]:
			p.result.Err = exchange.Fail(exchange.Unroutable, "no queue is bound to exchange %q for routing key %q", p.exchange, p.routingKey).WithStatus(amqp.NoRoute)
		case acked[i]:
			p.result.Response = &exchange.File{ContentType: "application/json", Body: fmt.Appendf(nil, `{"messageId":"%s","size":%d}`, p.MessageId, len(p.Body))}
		case i < answered:
			p.result.Err = exchange.Fail(exchange.Refused, "the broker refused it: a queue is full and rejects publishes, or has failed")
		default:
			unconfirmed = append(unconfirmed, p)
		}
	}
	c.putPublisher(pub, answered == len(publications))
	return unconfirmed, err
}

// write sends a batch. If ctx ends meanwhile it closes the connection, since
// nothing else ends a write that the broker does not take.
func (c *connection) write(ctx context.Context, pub *publisher, publications []*publication) (confirms []*amqp.DeferredConfirmation, err error) {
	defer context.AfterFunc(ctx, func() { c.socket.Fail(context.Cause(ctx)) })()
	_ = c.socket.Gather(func() { // a failed write ends the connection, and so the wait for confirms
		for _, p := range publications {
			var confirm *amqp.DeferredConfirmation
			if confirm, err = pub.channel.PublishWithDeferredConfirm(p.exchange, p.routingKey, true, false, p.Publishing); err != nil {
				return
			}
			confirms = append(confirms, confirm)
		}
	})
	return confirms, err
}

// withConfirmTimeout does not count time in which the broker is blocked: it
// will take the messages afterwards, and a retry would only double them.
func (c *connection) withConfirmTimeout(parent context.Context, timeout time.Duration) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(parent)
	var check func()
	check = func() {
		c.mu.Lock()
		excused := c.blocked != "" || time.Since(c.unblockedAt) < timeout
		c.mu.Unlock()
		if excused && ctx.Err() == nil {
			time.AfterFunc(timeout, check)
		} else {
			cancel(fmt.Errorf("no answer from the broker within %s", timeout))
		}
	}
	timer := time.AfterFunc(timeout, check)
	return ctx, func() { timer.Stop(); cancel(nil) }
}

func (c *connection) takePublisher(ctx context.Context) (*publisher, error) {
	c.mu.Lock()
	for len(c.idle) > 0 {
		pub := c.idle[len(c.idle)-1]
		if c.idle = c.idle[:len(c.idle)-1]; !pub.channel.IsClosed() {
			c.mu.Unlock()
			return pub, nil
		}
	}
	c.mu.Unlock()
	return within(ctx, func() (*publisher, error) {
		channel, err := c.amqp.Channel()
		if err != nil {
			return nil, err
		}
		pub := &publisher{channel, channel.NotifyReturn(make(chan amqp.Return, maxBatch)), channel.NotifyClose(make(chan *amqp.Error, 1))}
		return pub, channel.Confirm(false)
	}, func(pub *publisher) { c.putPublisher(pub, true) })
}

func (c *connection) putPublisher(pub *publisher, usable bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if usable && len(c.idle) < maxIdlePublishers {
		c.idle = append(c.idle, pub)
	} else {
		go pub.channel.Close()
	}
}

// takeReturns gives the ids of the messages that were routed nowhere.
func (pub *publisher) takeReturns() map[string]bool {
	returned := map[string]bool{}
	for len(pub.returns) > 0 {
		returned[(<-pub.returns).MessageId] = true
	}
	return returned
}
