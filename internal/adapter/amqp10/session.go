package amqp10

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/Azure/go-amqp"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
)

// maxSessions stays within RabbitMQ's default of 64. The library closes the connection rather than go over a broker's limit.
const maxSessions = 60

// attached is a link with a session of its own, since a broker may end a whole session over one address or message.
type attached[L any] struct {
	link L
	// end closes both. It waits for the broker, at most until the connection is lost.
	end func()
}

// attach does not pass ctx on: the library cannot tidy up after a request that was cut short.
func attach[L any](ctx context.Context, c *connection, address string, newLink func(context.Context, *amqp.Session) (L, error)) (attached[L], error) {
	if err := c.checkAddress(address); err != nil {
		return attached[L]{}, exchange.Fail(exchange.Unroutable, "address %.100q: %s", address, err)
	}
	ctx, cancel := adapter.AwaitAnswer(ctx, connectTimeout)
	defer cancel()
	select {
	case c.sessions <- struct{}{}:
	case <-ctx.Done():
		return attached[L]{}, fmt.Errorf("a connection has at most %d links, and all are in use: %w", maxSessions, context.Cause(ctx))
	}
	var a attached[L]
	var err error
	done := inBackground(func() { a, err = openSession(c, newLink) })
	select {
	case <-done:
		return a, c.orLoss(err)
	case <-ctx.Done():
		go func() {
			if <-done; err == nil {
				a.end()
			}
		}()
		return attached[L]{}, context.Cause(ctx)
	}
}

func openSession[L any](c *connection, newLink func(context.Context, *amqp.Session) (L, error)) (a attached[L], err error) {
	session, err := c.amqp.NewSession(context.Background(), nil)
	if err != nil {
		<-c.sessions
		return a, err
	}
	a.end = sync.OnceFunc(func() {
		_ = session.Close(context.Background())
		<-c.sessions
	})
	if a.link, err = newLink(context.Background(), session); err != nil {
		go a.end()
	}
	return a, err
}

func inBackground(work func()) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	return done
}

// briefly waits for work, but not for a broker that has stopped answering.
func briefly(work func()) {
	select {
	case <-inBackground(work):
	case <-time.After(closeTimeout):
	}
}
