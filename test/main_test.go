// Package test tries the built binary against real servers.
package test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/require"

	"bitween/test/rig"
	"bitween/test/servers"
)

var binary, amqpURL, sqsURL, postgresURL string

func TestMain(m *testing.M) {
	rig.Main(func(p *rig.Program) {
		var flags []string
		info, _ := debug.ReadBuildInfo()
		for _, setting := range info.Settings {
			if setting.Key == "-race" || setting.Key == "-gcflags" {
				flags = append(flags, setting.Key+"="+setting.Value)
			}
		}
		// A binary with the race detector otherwise sleeps for a second before it exits.
		rig.Check(p, os.Setenv("GORACE", "atexit_sleep_ms=0"))
		binary, amqpURL, sqsURL = rig.Build(p, flags...), rig.SharedBroker(p).URL, rig.StartSQS(p)
		if servers.WantsPostgres() {
			postgresURL = rig.SharedPostgres(p)
		}
		if m.Run() != 0 {
			p.Fatalf("")
		}
	})
}

// startHub starts a hub on the kind of store that this run of the tests is for.
func startHub(t *testing.T, config string, args ...string) *rig.Hub {
	t.Helper()
	hub := newHub(t, config)
	hub.Args = append(hub.Args, args...)
	return startOnStore(t, hub)
}

func startOnStore(t *testing.T, hub *rig.Hub) *rig.Hub {
	t.Helper()
	if postgresURL != "" {
		hub.OnPostgres(rig.NewDatabase(t, postgresURL), "only")
	}
	return hub.Start()
}

// newHub shows the hub's log if the test fails.
func newHub(t *testing.T, config string) *rig.Hub {
	hub := rig.NewHub(t, binary, config)
	t.Cleanup(func() {
		if t.Failed() && hub.Process != nil {
			t.Logf("the hub's log:\n%s", hub.Log())
		}
	})
	return hub
}

// relay is a hub that passes one queue's messages to another. Its fields add YAML to the resources.
type relay struct {
	url                                     string
	settings, source, gateway, subscription string
	queueArguments                          amqp.Table

	in, out string
	broker  *rig.Broker
	hub     *rig.Hub
}

// prepare declares the queues.
func (r relay) prepare(t *testing.T) *relay {
	if r.broker == nil {
		r.broker = rig.NewBroker(t, amqpURL)
	}
	if r.url == "" {
		r.url = r.broker.URL
	}
	r.in, r.out = r.broker.Queue("in", r.queueArguments), r.broker.Queue("out", nil)
	return &r
}

func (r *relay) config() string {
	return fmt.Sprintf(`
informationTypes: [{name: order, promoted: {n: .n}}]
dataSources: [{name: shop, provider: rabbitmq, settings: {url: %q, %s}, %s}]
busGateways: [{name: in, informationType: order, dataSource: shop, endpoint: %s, routes: [{subscription: out}], %s}]
subscriptions:
  - {name: out, informationType: order, delivery: {adapter: bitween.bus.rabbitmq, dataSource: shop, settings: {routingKey: %s}}, %s}
`, r.url, r.settings, r.source, r.in, r.gateway, r.out, r.subscription)
}

func (r *relay) start(t *testing.T, args ...string) *relay {
	t.Helper()
	r.hub = startHub(t, r.config(), args...)
	return r
}

// numbered makes the messages {"n":from} to {"n":to-1}, each with an id.
func numbered(from, to int) (messages []amqp.Publishing) {
	for n := from; n < to; n++ {
		messages = append(messages, rig.Message(fmt.Sprint("id-", n), fmt.Sprintf(`{"n":%d}`, n)))
	}
	return messages
}

// requireEachOnce takes all that is in the output queue, and checks that it is
// the first count numbered messages, with any repeat under its original's id.
func (r *relay) requireEachOnce(t *testing.T, count int) (repeats int) {
	t.Helper()
	r.hub.AwaitCount("status=succeeded", count)
	require.Equal(t, count, r.hub.Count("kind=document"))
	delivered := r.broker.Take(r.out, r.broker.Depth(r.out))
	idOf, ids := map[string]string{}, map[string]bool{}
	for _, message := range delivered {
		if first, repeat := idOf[string(message.Body)]; repeat {
			require.Equal(t, first, message.MessageId)
		}
		idOf[string(message.Body)], ids[message.MessageId] = message.MessageId, true
	}
	for _, message := range numbered(0, count) {
		require.NotEmpty(t, idOf[string(message.Body)], "%s was not delivered", message.Body)
	}
	require.Len(t, ids, count)
	return len(delivered) - count
}

// privateBroker is for a test that restarts or reconfigures RabbitMQ.
func privateBroker(t *testing.T, options servers.RabbitMQOptions) (*servers.RabbitMQ, *rig.Broker) {
	server, err := servers.StartRabbitMQ(t.Context(), options)
	rig.RequireServer(t, err)
	t.Cleanup(server.Stop)
	return server, rig.NewBroker(t, server.URL)
}

func control(t *testing.T, server *servers.RabbitMQ, args ...string) string {
	t.Helper()
	output, err := server.Ctl(args...)
	require.NoError(t, err)
	return output
}

// receiver is an HTTP destination that keeps what it is sent.
type receiver struct {
	*httptest.Server
	mu       sync.Mutex
	requests []received
}

type received struct {
	*http.Request
	body string
}

// newReceiver answers the nth request, counted from 1, as answer does.
func newReceiver(t *testing.T, answer func(n int, w http.ResponseWriter, r received)) *receiver {
	rc := &receiver{}
	rc.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request := received{r, string(body)}
		rc.mu.Lock()
		rc.requests = append(rc.requests, request)
		n := len(rc.requests)
		rc.mu.Unlock()
		if answer != nil {
			answer(n, w, request)
		}
	}))
	t.Cleanup(func() {
		rc.CloseClientConnections()
		rc.Close()
	})
	return rc
}

func (rc *receiver) all() []received {
	rc.mu.Lock()
	defer rc.mu.Unlock()
	return slices.Clone(rc.requests)
}
