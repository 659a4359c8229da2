package adaptertest

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/stretchr/testify/require"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
	"bitween/internal/expr"
	"bitween/internal/format"
	"bitween/internal/spec"
	"bitween/test/servers"
)

// trial is one test's endpoint, and its own proxy before the server.
type trial struct {
	*testing.T
	Broker
	proxy    *servers.Proxy
	source   adapter.Source
	budget   *adapter.Budget
	endpoint string
	sendTo   map[string]any
}

func newTrial(t *testing.T, b Broker) *trial {
	proxy, err := servers.NewProxy(b.Address)
	require.NoError(t, err)
	t.Cleanup(proxy.Close)
	tr := &trial{T: t, Broker: b, proxy: proxy, source: b.Source(t, proxy.Addr()), budget: adapter.NewBudget(1000, 32<<20)}
	tr.endpoint, tr.sendTo = b.NewEndpoint(t)
	require.Equal(t, b.Poll != nil, tr.source.CheckEndpoint(tr.endpoint) != nil, "a gateway reads it unless it is polled")
	return tr
}

// Source is the test's own data source, which connects to address.
func (b Broker) Source(t *testing.T, address string) adapter.Source {
	source := b.Provider.NewSettings()
	require.Empty(t, spec.Decode(b.Settings(address), source))
	if identified, ok := source.(adapter.Identified); ok {
		identified.Identify(adapter.Identity{DataSource: fmt.Sprintf("%x", xxhash.Sum64String(t.Name()))})
	}
	return source
}

func (t *trial) reads(name string) adapter.Endpoint {
	endpoint := adapter.Endpoint{Name: name, Settings: t.source}
	if t.Poll != nil {
		endpoint.Poll = t.Poll(name)
	}
	return endpoint
}

func (t *trial) connect(budget *adapter.Budget) adapter.Connection {
	connection, err := t.source.Connect(t.Context(), adapter.ConnectOptions{Name: t.Name(), Budget: budget})
	require.NoError(t, err)
	t.Cleanup(connection.Close)
	return connection
}

// send goes past the proxy, so that only what a test means to count is counted there.
func (t *trial) send(settings map[string]any, messages ...exchange.Message) []adapter.Result {
	source, destination := t.Source(t.T, t.Address), t.Delivery.NewSettings()
	require.Empty(t, spec.Decode(settings, destination))
	connection, err := source.Connect(t.Context(), adapter.ConnectOptions{Name: t.Name()})
	require.NoError(t, err)
	defer connection.Close()
	outgoing := make([]adapter.Outgoing, len(messages))
	for i, message := range messages {
		outgoing[i] = adapter.Outgoing{Message: message, Scope: expr.NewScope(&exchange.Document{Message: message}, expr.NewDecoder(format.Reading{Format: "text"}.Reader()))}
	}
	results := destination.Send(t.Context(), connection, outgoing)
	require.Len(t, results, len(messages))
	return results
}

func numbered(n int) exchange.Message {
	return exchange.Message{MessageID: fmt.Sprint("id-", n), Body: fmt.Appendf(nil, "message %03d", n)}
}

func (t *trial) fill(count int) {
	messages := make([]exchange.Message, count)
	for i := range messages {
		messages[i] = numbered(i)
	}
	for _, result := range t.send(t.sendTo, messages...) {
		require.NoError(t, result.Err)
	}
}

// receiving is a consumer whose Receive is running.
type receiving struct {
	adapter.Consumer
	t          *trial
	connection adapter.Connection
	arrived    chan adapter.Incoming
	ended      chan error
	cancel     context.CancelFunc
}

func (t *trial) consume() *receiving {
	r := &receiving{t: t, connection: t.connect(t.budget), arrived: make(chan adapter.Incoming, 1000), ended: make(chan error, 1)}
	var err error
	r.Consumer, err = r.connection.Consume(t.Context(), t.reads(t.endpoint))
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	r.cancel = cancel
	var running sync.WaitGroup
	t.Cleanup(func() {
		running.Wait() // the test's context has ended
		r.Close()
	})
	running.Go(func() {
		r.ended <- r.Receive(ctx, func(messages ...adapter.Incoming) {
			for _, message := range messages {
				if message.OnlyBookmark {
					continue
				} else if t.Unpack != nil {
					t.Unpack(&message)
				}
				t.budget.Add(1, len(message.Body))
				r.arrived <- message
			}
		})
	})
	return r
}

// patience is shorter than the time after which a broker gives a held message back by itself.
const patience = 25 * time.Second

func (r *receiving) take(count int) (messages []adapter.Incoming) {
	for giveUp := time.After(patience); len(messages) < count; {
		select {
		case message := <-r.arrived:
			messages = append(messages, message)
		case <-giveUp:
			r.t.Fatalf("%d of %d messages arrived", len(messages), count)
		}
	}
	return messages
}

func (r *receiving) stop() error {
	r.cancel()
	return <-r.ended
}
