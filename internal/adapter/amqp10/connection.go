package amqp10

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/Azure/go-amqp"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
)

const (
	connectTimeout = 10 * time.Second
	closeTimeout   = 2 * time.Second
)

type connection struct {
	broker  broker
	options adapter.ConnectOptions
	amqp    *amqp.Conn
	socket  *socket
	alive   context.Context
	// rabbit is true if the broker calls itself RabbitMQ.
	rabbit bool
	// sessions has an item for each open session.
	sessions chan struct{}
	senders  senders
}

// Connect implements adapter.Source.
func (s *Settings) Connect(ctx context.Context, options adapter.ConnectOptions) (adapter.Connection, error) {
	c, failure := s.connect(ctx, options)
	if failure != nil {
		return nil, failure
	}
	return c, nil
}

func (s *Settings) connect(ctx context.Context, options adapter.ConnectOptions) (*connection, *exchange.Failure) {
	b, _ := s.broker() // Check has accepted it
	ctx, cancel := adapter.AwaitAnswer(ctx, connectTimeout)
	defer cancel()
	failed := func(err error) *exchange.Failure {
		return exchange.AsFailure(fmt.Errorf("%s: %w", b.hostAndPort(), cmp.Or(context.Cause(ctx), err)), exchange.Unreachable)
	}
	conn, err := s.TLS.Dial(ctx, b.hostAndPort(), b.secure)
	if err != nil {
		return nil, failed(err)
	}
	c := &connection{broker: b, options: options, socket: newSocket(conn, max(connectTimeout, s.IdleTimeout.Std())), sessions: make(chan struct{}, maxSessions)}
	c.senders.places = make(chan struct{}, maxSenders)
	c.amqp, err = amqp.NewConn(ctx, c.socket, &amqp.ConnOptions{
		HostName: s.hostnameFor(b), SASLType: s.loginFor(b), IdleTimeout: s.IdleTimeout.Std(),
		Properties: map[string]any{"product": "Bitween", "connection_name": options.Name},
	})
	if err != nil {
		c.socket.Fail(err)
		return nil, failed(explainHandshake(err, c.socket.sealer.greetings > 1))
	}
	c.socket.SetBudget(options.Budget) // Only now, so that a spent one does not hold up the handshake.
	c.socket.SetSilence(s.IdleTimeout.Std())
	c.rabbit = c.amqp.Properties()["product"] == "RabbitMQ"
	c.watch()
	return c, nil
}

func (s *Settings) hostnameFor(b broker) string {
	if b.vhost != "" {
		return "vhost:" + b.vhost
	}
	return cmp.Or(s.Hostname, b.host)
}

func (s *Settings) loginFor(b broker) amqp.SASLType {
	switch {
	case b.user != "":
		return amqp.SASLTypePlain(b.user, b.password)
	case s.TLS.HasClientCertificate():
		return amqp.SASLTypeExternal("")
	}
	return amqp.SASLTypeAnonymous()
}

func (c *connection) watch() {
	var end context.CancelCauseFunc
	c.alive, end = context.WithCancelCause(context.Background())
	go func() {
		<-c.amqp.Done()
		reason := context.Cause(c.socket.Alive)
		if said := c.amqp.Err(); said != nil && (conditionOf(said) != "" || errors.Is(reason, net.ErrClosed)) {
			reason = plain(said)
		}
		end(fmt.Errorf("the connection was lost: %w", reason))
	}()
}

// orLoss gives the reason that the connection was lost, if that is what err comes from.
func (c *connection) orLoss(err error) error {
	if _, lost := errors.AsType[*amqp.ConnError](err); lost {
		<-c.alive.Done()
		return context.Cause(c.alive)
	}
	return err
}

func (c *connection) Alive() context.Context { return c.alive }

// Blocked is never known: a broker holds back a sender by giving no credit, and no reason.
func (c *connection) Blocked() (string, time.Time) { return "", time.Time{} }

func (c *connection) Close() {
	defer time.AfterFunc(closeTimeout, func() { c.socket.Fail(net.ErrClosed) }).Stop()
	_ = c.amqp.Close()
}
