package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
)

const (
	dialTimeout = 5 * time.Second
	// callTimeout leaves time to give up on a silent broker and ask another.
	callTimeout = 20 * time.Second
	// watchEvery is how often the cluster, and each topic that is read, is asked whether it is still there.
	watchEvery = 2 * time.Second
)

// connection has a client for questions. Each consumer and producer has one of
// its own, so that a long poll or a slow replica delays nothing else.
type connection struct {
	adapter.ConnectOptions
	settings *Settings
	common   []kgo.Opt
	client   *kgo.Client
	admin    *kadm.Client
	alive    context.Context
	lose     context.CancelCauseFunc

	// shared takes every record first. What a broker refuses there is judged
	// through apart, by whoever holds the turn.
	shared, apart *producer
	turn          chan struct{}
	// begun has the topics for which startAt has had its say.
	begun sync.Map
}

// Connect implements adapter.Source.
func (s *Settings) Connect(ctx context.Context, options adapter.ConnectOptions) (adapter.Connection, error) {
	c, _, err := s.connect(ctx, options)
	if err != nil {
		return nil, err
	}
	go c.watch()
	return c, nil
}

// connect succeeds if any broker answers at the address that it advertises, and tells of those that do not.
func (s *Settings) connect(ctx context.Context, options adapter.ConnectOptions) (c *connection, silent []error, err error) {
	c = &connection{ConnectOptions: options, settings: s, turn: make(chan struct{}, 1)}
	if c.common, err = s.clientOptions(); err != nil {
		return nil, nil, err
	}
	c.alive, c.lose = context.WithCancelCause(context.Background())
	if c.client, err = c.newClient(c.alive); err != nil {
		return nil, nil, err
	}
	c.admin, c.shared, c.apart = kadm.NewClient(c.client), c.newProducer(sharedBatchBytes), c.newProducer(maxRecordBytes)
	if silent, err = c.reach(ctx); err != nil {
		c.Close()
		return nil, nil, err
	}
	return c, silent, nil
}

func (s *Settings) clientOptions() ([]kgo.Opt, error) {
	plaintext := &net.Dialer{Control: adapter.GuardDial, Timeout: dialTimeout}
	dial := plaintext.DialContext
	if s.usesTLS() {
		config, err := s.TLS.Config()
		if err != nil {
			return nil, err
		}
		dial = (&tls.Dialer{NetDialer: plaintext, Config: config}).DialContext
	}
	options := []kgo.Opt{
		kgo.SeedBrokers(s.seeds()...), kgo.ClientID("bitween"), kgo.DisableClientMetrics(),
		// The library's own 5 s and 5 min would be the wait for a new leader and for a new partition.
		kgo.MetadataMinAge(250 * time.Millisecond), kgo.MetadataMaxAge(time.Minute),
		kgo.Dialer(func(ctx context.Context, network, address string) (net.Conn, error) {
			if s.reroute != nil {
				address = s.reroute(address)
			}
			return dial(ctx, network, address)
		}),
	}
	switch login := (scram.Auth{User: s.Username, Pass: s.Password}); s.Mechanism {
	case "PLAIN":
		options = append(options, kgo.SASL(plain.Auth{User: s.Username, Pass: s.Password}.AsMechanism()))
	case "SCRAM-SHA-256":
		options = append(options, kgo.SASL(login.AsSha256Mechanism()))
	case "SCRAM-SHA-512":
		options = append(options, kgo.SASL(login.AsSha512Mechanism()))
	}
	return options, nil
}

// newClient makes a client that gives up whatever it is doing when life ends.
func (c *connection) newClient(life context.Context, options ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(slices.Concat(c.common, options, []kgo.Opt{kgo.WithContext(life)})...)
}

func (c *connection) reach(ctx context.Context) (silent []error, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if err := c.client.Ping(ctx); err != nil {
		return nil, explainConnecting(err)
	}
	cluster, err := c.admin.BrokerMetadata(ctx)
	if err != nil {
		return nil, explainConnecting(err)
	}
	silent = make([]error, len(cluster.Brokers))
	var asking sync.WaitGroup
	for i, broker := range cluster.Brokers {
		asking.Go(func() {
			if _, err := c.client.Broker(int(broker.NodeID)).Request(ctx, kmsg.NewPtrApiVersionsRequest()); err != nil {
				address := net.JoinHostPort(broker.Host, strconv.Itoa(int(broker.Port)))
				silent[i] = fmt.Errorf("broker %d advertises %s, and does not answer there: %w", broker.NodeID, address, err)
			}
		})
	}
	asking.Wait()
	if len(silent) > 0 && !slices.Contains(silent, nil) {
		return nil, exchange.Fail(exchange.Unreachable, "%s; check advertised.listeners", silent[0])
	}
	return slices.DeleteFunc(silent, func(err error) bool { return err == nil }), nil
}

// watch is needed because the library retries for ever, and would never say that the cluster is gone.
func (c *connection) watch() {
	for pause(c.alive, watchEvery) {
		ctx, cancel := context.WithTimeout(c.alive, callTimeout)
		if err := c.client.Ping(ctx); err != nil {
			c.lose(explainConnecting(err))
		}
		cancel()
	}
}

// pause reports false if ctx ends first.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}

func (c *connection) Alive() context.Context { return c.alive }

func (c *connection) Blocked() (string, time.Time) { return "", time.Time{} }

func (c *connection) Close() {
	c.lose(errors.New("the connection was closed"))
	c.client.Close()
}
