package rabbitmq

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
)

const (
	connectTimeout = 10 * time.Second
	closeTimeout   = 2 * time.Second
	// frameSize is the broker's default. Asking for it keeps a frame bounded if the broker sets no limit.
	frameSize = 128 << 10
)

// connection leaves the library's own recovery off: it reuses channels, so a
// late acknowledgement could hit another message.
type connection struct {
	host   string
	amqp   *amqp.Connection
	socket *socket
	alive  context.Context

	mu           sync.Mutex
	blocked      string
	blockedSince time.Time
	unblockedAt  time.Time
	idle         []*publisher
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
	var reasons []string
	kind := exchange.Unreachable
	for _, address := range s.URL {
		uri, _ := amqp.ParseURI(address) // Check has accepted it
		host := net.JoinHostPort(uri.Host, strconv.Itoa(uri.Port))
		c, err := s.connectTo(ctx, host, uri, s.loginFor(address, uri), options)
		if err == nil {
			return c, nil
		}
		failure := exchange.AsFailure(err, exchange.Unreachable)
		if reasons = append(reasons, host+": "+failure.Message); failure.Kind == exchange.Unauthorized {
			kind = failure.Kind
		}
	}
	return nil, exchange.Fail(kind, "%s", strings.Join(reasons, "; "))
}

func (s *Settings) loginFor(address string, uri amqp.URI) amqp.Authentication {
	parsed, _ := url.Parse(address)
	asked := slices.ContainsFunc(uri.AuthMechanism, func(name string) bool { return strings.EqualFold(name, "external") })
	if asked || parsed.User == nil && s.Username == "" && (s.TLS.HasClientCertificate() || uri.CertFile != "") {
		return &amqp.ExternalAuth{}
	}
	return &amqp.PlainAuth{Username: cmp.Or(s.Username, uri.Username), Password: cmp.Or(s.Password, uri.Password)}
}

func (s *Settings) connectTo(ctx context.Context, host string, uri amqp.URI, login amqp.Authentication, options adapter.ConnectOptions) (*connection, error) {
	ctx, cancel := adapter.AwaitAnswer(ctx, connectTimeout)
	defer cancel()
	conn, err := s.tlsFor(uri).Dial(ctx, host, uri.Scheme == "amqps")
	if err != nil {
		return nil, err
	}
	c := &connection{host: host, socket: newSocket(conn, options.Budget, max(connectTimeout, 2*s.Heartbeat.Std()))}
	defer context.AfterFunc(ctx, func() { c.socket.Fail(context.Cause(ctx)) })()
	properties := amqp.NewConnectionProperties()
	properties.SetClientConnectionName(options.Name)
	vhost := cmp.Or(s.Vhost, uri.Vhost)
	c.amqp, err = amqp.Open(c.socket, amqp.Config{
		SASL: []amqp.Authentication{login}, Vhost: vhost, Heartbeat: s.Heartbeat.Std(), FrameSize: frameSize, Locale: "en_US", Properties: properties,
	})
	if err != nil {
		defer c.socket.Fail(err)
		return nil, explainHandshake(err, context.Cause(ctx), vhost)
	}
	c.socket.SetSilence(2 * c.amqp.Config.Heartbeat)
	c.socket.frameSize.Store(int64(c.amqp.Config.FrameSize))
	c.watch()
	return c, nil
}

// tlsFor adds what RabbitMQ's URLs can name too.
func (s *Settings) tlsFor(uri amqp.URI) *adapter.TLS {
	t := s.TLS
	t.CAFile, t.CertFile, t.KeyFile = cmp.Or(t.CAFile, uri.CACertFile), cmp.Or(t.CertFile, uri.CertFile), cmp.Or(t.KeyFile, uri.KeyFile)
	t.ServerName = cmp.Or(t.ServerName, uri.ServerName)
	return &t
}

func explainHandshake(err, timedOut error, vhost string) error {
	switch {
	case timedOut != nil:
		return timedOut
	case errors.Is(err, amqp.ErrSASL):
		return exchange.Fail(exchange.Unauthorized, "the broker does not offer this kind of login; for a client certificate, enable rabbitmq_auth_mechanism_ssl or give a user")
	case errors.Is(err, amqp.ErrCredentials) || hasCode(err, amqp.AccessRefused):
		return exchange.Fail(exchange.Unauthorized, "the login was refused; check the user name and password")
	case errors.Is(err, amqp.ErrVhost):
		return exchange.Fail(exchange.Unauthorized, "no access to the virtual host %q", vhost)
	case hasCode(err, amqp.NotAllowed):
		return exchange.Fail(exchange.Unauthorized, "%s; check the virtual host and the user's permissions on it", plain(err))
	}
	return fmt.Errorf("no AMQP greeting; check the port, amqp:// against amqps://, and whether a client certificate is needed: %w", plain(err))
}

// plain strips the library's framing from an error, leaving the broker's words.
func plain(err error) error {
	if cause, ok := errors.AsType[*amqp.Error](err); ok {
		return errors.New(cause.Reason)
	}
	return err
}

// watch follows what the broker says about the connection.
func (c *connection) watch() {
	closed, blocks := c.amqp.NotifyClose(make(chan *amqp.Error, 1)), c.amqp.NotifyBlocked(make(chan amqp.Blocking, 1))
	var end context.CancelCauseFunc
	c.alive, end = context.WithCancelCause(context.Background())
	go func() {
		for block := range blocks {
			c.mu.Lock()
			if c.blocked = block.Reason; block.Active {
				c.blockedSince = time.Now()
			} else {
				c.unblockedAt = time.Now()
			}
			c.mu.Unlock()
		}
		reason := context.Cause(c.socket.Alive)
		if said := <-closed; said != nil && (said.Server || reason == nil) {
			reason = plain(said)
		}
		end(fmt.Errorf("the connection was lost: %w", cmp.Or(reason, net.ErrClosed)))
		c.socket.Fail(reason)
	}()
}

func (c *connection) Alive() context.Context { return c.alive }

func (c *connection) Blocked() (string, time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.blocked, c.blockedSince
}

func (c *connection) Close() {
	defer time.AfterFunc(closeTimeout, func() { c.socket.Fail(net.ErrClosed) }).Stop()
	_ = c.amqp.Close()
	c.socket.Fail(net.ErrClosed)
}
