package amqp10

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/Azure/go-amqp"

	"bitween/internal/adapter"
)

// windDown is how long a stopping consumer waits for the messages that were already on their way.
const windDown = time.Second

// consumer has a connection of its own, since a broker may close a whole one over a message that it cannot hand out.
type consumer struct {
	attached[*amqp.Receiver]
	connection *connection
	untie      func() bool
	prefetch   int
	// changed wakes whoever gives credit.
	changed chan struct{}

	mu sync.Mutex
	// held is what was received and is not yet settled, oldest first.
	held []*delivery
	// credit is how many more messages the broker may send.
	credit int
	gone   bool
}

// delivery is a message's receipt.
type delivery struct {
	message *amqp.Message
	lock    lock
}

// Consume implements adapter.Connection.
func (c *connection) Consume(ctx context.Context, endpoint adapter.Endpoint) (adapter.Consumer, error) {
	if c.isStream(ctx, endpoint.Name) {
		return nil, errStream
	}
	settings := endpoint.Settings.(*Settings)
	own, failure := settings.connect(ctx, c.options)
	if failure != nil {
		return nil, failure
	}
	receiver, err := own.newReceiver(ctx, endpoint.Name)
	if err != nil {
		own.Close()
		return nil, err
	}
	return &consumer{
		attached: receiver, connection: own, prefetch: cmp.Or(settings.Prefetch, c.broker.defaultPrefetch()), changed: make(chan struct{}, 1),
		untie: context.AfterFunc(c.alive, func() { own.socket.Fail(context.Cause(c.alive)) }),
	}, nil
}

// newReceiver has no credit yet.
func (c *connection) newReceiver(ctx context.Context, address string) (attached[*amqp.Receiver], error) {
	receiver, err := attach(ctx, c, address, func(ctx context.Context, session *amqp.Session) (*amqp.Receiver, error) {
		return session.NewReceiver(ctx, address, c.broker.receiverOptions())
	})
	return receiver, explainReading(err)
}

func (c *consumer) Receive(ctx context.Context, accept func(...adapter.Incoming)) error {
	asking, stopAsking := context.WithCancel(ctx)
	defer stopAsking()
	receiving, stopReceiving := context.WithCancel(context.Background())
	go func() {
		defer stopReceiving()
		c.giveCredit(asking)
		// With credit left, the broker would send again whatever Close releases.
		draining, cancel := context.WithTimeout(context.Background(), windDown)
		defer cancel()
		c.drain(draining)
	}()
	for {
		sealed, err := c.link.Receive(receiving, nil)
		if err != nil {
			return c.whyEnded(ctx.Err() != nil, err)
		}
		accept(c.hold(sealed))
	}
}

func (c *consumer) hold(sealed *amqp.Message) adapter.Incoming {
	in, d := incoming(unseal(sealed), c.connection.rabbit), &delivery{message: sealed}
	if in.Receipt = d; c.connection.broker.serviceBus {
		d.lock = lockOf(in.BrokerHeaders[lockedUntilAnnotation], time.Now())
	}
	c.update(func() { c.held, c.credit = append(c.held, d), max(c.credit-1, 0) })
	return in
}

func (c *consumer) whyEnded(stopped bool, err error) error {
	switch {
	case stopped:
		return nil
	case conditionOf(err) == amqp.ErrCondResourceDeleted:
		c.update(func() { c.gone = true })
		return fmt.Errorf("the broker closed the link: %w", adapter.ErrEndpointGone)
	case conditionOf(err) == amqp.ErrCondInternalError && strings.Contains(plain(err).Error(), "mc_amqpl,from_091"):
		return errUnconvertible
	case conditionOf(c.connection.orLoss(err)) != "":
		return fmt.Errorf("the broker closed the link: %w", explainReading(err))
	}
	return c.connection.orLoss(err)
}

func (c *consumer) Ack(ctx context.Context, receipts []adapter.Receipt) (err error) {
	var gone bool
	// Credit for them must not overtake their settlement.
	defer c.update(func() {
		clear(c.held[:len(receipts)])
		c.held = c.held[len(receipts):]
	})
	if c.update(func() { gone = c.gone }); gone {
		return nil
	}
	unsent := c.connection.socket.Gather(func() {
		for i := 0; i < len(receipts) && err == nil; i++ {
			err = c.link.AcceptMessage(ctx, receipts[i].(*delivery).message)
		}
	})
	if err = cmp.Or(err, unsent); err == nil && receipts[0].(*delivery).lock.over(time.Now()) {
		return errLockLost
	}
	return plain(err)
}

func (c *consumer) AcksInAnyOrder() bool { return false }

// Close releases each message, since not every broker does so when a link closes.
func (c *consumer) Close() {
	var held []*delivery
	c.update(func() { held, c.held = c.held, nil })
	defer c.untie()
	defer c.connection.Close()
	briefly(func() {
		ctx := context.Background()
		_ = c.connection.socket.Gather(func() {
			for _, d := range held {
				_ = c.link.ReleaseMessage(ctx, d.message)
			}
			for late := c.link.Prefetched(); late != nil; late = c.link.Prefetched() {
				_ = c.link.ReleaseMessage(ctx, late)
			}
		})
		_ = c.link.Close(ctx)
	})
}
