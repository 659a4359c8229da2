package test

import (
	"bytes"
	"cmp"
	"fmt"
	"net"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/Azure/go-amqp"
	amqp091 "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/require"

	"bitween/internal/api"
	"bitween/internal/exchange"
	"bitween/internal/supervisor"
	"bitween/test/rig"
	"bitween/test/servers"
)

// amqp10Relay is a relay that speaks AMQP 1.0 on both sides.
type amqp10Relay struct {
	relay
	// address replaces the output queue's, and sending adds to the delivery's settings.
	address, sending string
}

func (r amqp10Relay) prepare(t *testing.T) *amqp10Relay {
	r.relay = *r.relay.prepare(t)
	return &r
}

func (r *amqp10Relay) config() string {
	return fmt.Sprintf(`
informationTypes: [{name: order, promoted: {n: .n}}]
dataSources: [{name: shop, provider: amqp10, settings: {url: %q, %s}}]
busGateways: [{name: in, informationType: order, dataSource: shop, endpoint: /queues/%s, routes: [{subscription: out}], %s}]
subscriptions:
  - {name: out, informationType: order, delivery: {adapter: bitween.bus.amqp10, dataSource: shop, settings: {address: '%s', %s}}, %s}
`, r.url, r.settings, r.in, r.gateway, cmp.Or(r.address, "/queues/"+r.out), r.sending, r.subscription)
}

func (r *amqp10Relay) start(t *testing.T) *amqp10Relay {
	t.Helper()
	r.hub = startHub(t, r.config())
	return r
}

// passes publishes numbered messages, and waits until all so far have been delivered.
func (r *amqp10Relay) passes(t *testing.T, from, to int) *amqp10Relay {
	t.Helper()
	r.broker.Publish(r.in, numbered(from, to)...)
	r.hub.AwaitCount("status=succeeded", to)
	return r
}

func (r *amqp10Relay) awaitEndpointError(t *testing.T, words string) {
	t.Helper()
	rig.Await(t, "an error about "+words, true, func() bool {
		incident := r.hub.Status("shop").Endpoints[0].LastError
		return incident != nil && strings.Contains(incident.Message, words)
	})
}

// asDecimal goes out as a decimal128, which has a UUID's size and which the library cannot write or read.
var asDecimal = amqp.UUID([]byte("decimal in truth"))

type decimalWriter struct{ net.Conn }

func (w decimalWriter) Write(p []byte) (int, error) {
	return w.Conn.Write(bytes.ReplaceAll(p, append([]byte{0x98}, asDecimal[:]...), append([]byte{0x94}, asDecimal[:]...)))
}

func sharedBrokerURL(t *testing.T) *url.URL {
	parsed, err := url.Parse(amqpURL)
	require.NoError(t, err)
	return parsed
}

func amqp10Session(t *testing.T) *amqp.Session {
	broker := sharedBrokerURL(t)
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", broker.Host)
	require.NoError(t, err)
	password, _ := broker.User.Password()
	connection, err := amqp.NewConn(t.Context(), decimalWriter{conn}, &amqp.ConnOptions{SASLType: amqp.SASLTypePlain(broker.User.Username(), password)})
	require.NoError(t, err)
	t.Cleanup(func() { _ = connection.Close() })
	session, err := connection.NewSession(t.Context(), nil)
	require.NoError(t, err)
	return session
}

func (r *amqp10Relay) produce(t *testing.T, messages ...*amqp.Message) {
	sender, err := amqp10Session(t).NewSender(t.Context(), "/queues/"+r.in, nil)
	require.NoError(t, err)
	for _, message := range messages {
		require.NoError(t, sender.Send(t.Context(), message, nil))
	}
}

func TestAMQP10SurvivesKills(t *testing.T) {
	t.Parallel()
	r := amqp10Relay{}.prepare(t)
	killTrial{
		count: 5000, config: r.config(),
		feed: func(bodies []string) { r.broker.Publish(r.in, numbered(0, len(bodies))...) },
		arrived: func() (all []arrival) {
			for _, message := range r.broker.Take(r.out, r.broker.Depth(r.out)) {
				all = append(all, arrival{message.MessageId, string(message.Body)})
			}
			return all
		},
	}.run(t, "shop")
}

func TestAMQP10CarriesAMessageWhole(t *testing.T) {
	t.Parallel()
	r := amqp10Relay{sending: `groupId: 'g\(.n)', headers: {via: '\($headers["x-opt-origin"])'}`}.prepare(t).start(t)
	body := fmt.Sprintf(`{"n":1,"padding":%q}`, strings.Repeat("several frames ", 20_000))
	headers := map[string]any{"small": int8(-1), "huge": uint64(1<<64 - 1), "raw": []byte{0xff}, "yes": true, "none": nil}
	sent := &amqp.Message{
		Properties:  &amqp.MessageProperties{MessageID: amqp.UUID{1}, CorrelationID: "c", Subject: new("placed"), ContentType: new("application/json")},
		Annotations: amqp.Annotations{"x-opt-origin": "till"}, ApplicationProperties: headers, Data: [][]byte{[]byte(body[:9]), []byte(body[9:])},
	}
	r.produce(t, sent, sent)
	r.hub.AwaitReceived("shop", 2)
	require.Equal(t, 1, r.hub.Count("kind=document"), "the id is its key")

	receiver, err := amqp10Session(t).NewReceiver(t.Context(), "/queues/"+r.out, nil)
	require.NoError(t, err)
	delivery := r.hub.AwaitFirst("status=succeeded")
	got, err := receiver.Receive(t.Context(), nil)
	require.NoError(t, err)
	headers["via"] = "till"
	require.Equal(t, headers, got.ApplicationProperties)
	require.Equal(t, &amqp.MessageProperties{MessageID: delivery.MessageID, CorrelationID: "c", Subject: new("placed"), ContentType: new("application/json"), GroupID: new("g1")}, got.Properties)
	require.Equal(t, body, string(got.GetData()))
	require.True(t, got.Header.Durable)
	require.NotContains(t, got.Annotations, "x-opt-origin")
	require.JSONEq(t, fmt.Sprintf(`{"messageId":%q,"size":%d}`, delivery.MessageID, len(body)), r.hub.Call("GET /exchanges/"+delivery.ID+"/response", "").Body)
}

func TestAMQP10ParksWhatItCannotDecodeAndGoesOn(t *testing.T) {
	t.Parallel()
	r := amqp10Relay{}.prepare(t).start(t)
	r.produce(t,
		&amqp.Message{ApplicationProperties: map[string]any{"price": asDecimal}, Value: `{"n":9}`},
		&amqp.Message{Value: map[string]any{"n": int64(0)}}, &amqp.Message{Value: `{"n":1}`}, &amqp.Message{Value: []byte(`{"n":2}`)},
	)
	require.Zero(t, r.requireEachOnce(t, 3))
	parked := r.hub.Parked()
	require.Len(t, parked, 1)
	require.Equal(t, exchange.Unreadable, parked[0].Reason)
	require.Contains(t, parked[0].Detail, "decimal128")
	require.Zero(t, r.hub.Terminate())
	require.Zero(t, r.broker.Depth(r.in))
}

func TestAMQP10QueueThatTheBrokerCannotConvertFailsAlone(t *testing.T) {
	t.Parallel()
	r := amqp10Relay{}.prepare(t)
	stuck := r.broker.Queue("stuck", nil)
	r.broker.Publish(stuck, amqp091.Publishing{Headers: amqp091.Table{"price": amqp091.Decimal{Scale: 2, Value: 1050}}})
	r.hub = startHub(t, strings.Replace(r.config(), "busGateways: [", "busGateways: [{name: stuck, informationType: order, dataSource: shop, endpoint: /queues/"+stuck+"}, ", 1))
	rig.Await(t, "the advice", true, func() bool { return strings.Contains(r.hub.Log(), "read the queue with the rabbitmq provider") })
	r.passes(t, 0, 10)
	require.Zero(t, r.hub.Status("shop").Reconnects)
	require.NotContains(t, r.hub.Log(), "endpoint=/queues/"+r.in)
}

func TestAMQP10RefusesAStream(t *testing.T) {
	t.Parallel()
	r := amqp10Relay{}.prepare(t)
	r.in = r.broker.Queue("stream", amqp091.Table{"x-queue-type": "stream"})
	r.start(t).awaitEndpointError(t, "it is a stream")
}

func TestAMQP10JudgesEachAddressAlone(t *testing.T) {
	t.Parallel()
	r := amqp10Relay{address: `\(.to)`, relay: relay{subscription: `retryPolicy: none`}}.prepare(t).start(t)
	typo, topic := rig.UniqueName("typo"), r.broker.Exchange("topic")
	full := r.broker.Queue("full", amqp091.Table{"x-max-length": 0, "x-overflow": "reject-publish"})
	bad := []struct {
		to    string
		kind  exchange.FailureKind
		words string
	}{
		{"/queues/" + typo, exchange.Unroutable, "amqp:not-found"},
		{"/exchanges/" + topic + "/unbound", exchange.Unroutable, "released"},
		{"/queues/" + full, exchange.Refused, ""},
		{typo, exchange.Unroutable, "/queues/NAME"},
		{"/exchanges/a/b/c", exchange.Unroutable, ""},
		{"/queues/" + strings.Repeat("x", 200_000), exchange.Unroutable, "2000 bytes"},
	}
	const good = 150 // more addresses than a connection can have links
	require.NoError(t, r.broker.Channel().QueueBind(r.out, "good.*", topic, false, nil))
	var messages []amqp091.Publishing
	for n := range len(bad) + good {
		to := fmt.Sprintf("/exchanges/%s/good.%d", topic, n)
		if n < len(bad) {
			to = bad[n].to
		}
		messages = append(messages, rig.Message(fmt.Sprint(n), fmt.Sprintf(`{"n":%d,"to":%q}`, n, to)))
	}
	r.broker.Publish(r.in, messages...)
	r.hub.AwaitCount("status=succeeded", good)
	r.broker.Take(r.out, good)
	for n, want := range bad {
		failed := r.hub.AwaitFirst(fmt.Sprint("status=failed&property=n:", n))
		require.Equal(t, want.kind, failed.Failure.Kind, failed.Error)
		require.Contains(t, failed.Error, want.words)
	}
}

func TestAMQP10KeepsADocumentsTextAsOneKey(t *testing.T) {
	t.Parallel()
	r := amqp10Relay{}.prepare(t)
	direct := r.broker.Exchange("direct")
	require.NoError(t, r.broker.Channel().QueueBind(r.out, "a/b 100%", direct, false, nil))
	r.address = "/exchanges/" + direct + `/\("a/b 100%")`
	r.start(t).passes(t, 0, 1)
}

func TestAMQP10HoldsNoMoreThanItsPrefetch(t *testing.T) {
	t.Parallel()
	r := amqp10Relay{relay: relay{gateway: `settings: {prefetch: 7}`}}.prepare(t).start(t)
	release := blockStore(t, r.hub)
	r.broker.Publish(r.in, numbered(0, 50)...)
	rig.Await(t, "in flight", 7, func() int64 { return r.hub.Status("shop").Endpoints[0].InFlight })
	require.Equal(t, 43, r.broker.Depth(r.in))
	require.Contains(t, r.hub.CLI("source", "test", "shop"), "holds 43 messages")
	release()
	require.Zero(t, r.requireEachOnce(t, 50))
}

func TestAMQP10ResumesUnaided(t *testing.T) {
	t.Parallel()
	url, proxy := rig.Proxied(t, amqpURL)
	r := amqp10Relay{relay: relay{url: url, settings: `idleTimeout: 2s`}}.prepare(t).start(t).passes(t, 0, 1)
	for _, queue := range []string{r.in, r.out} {
		_, err := r.broker.Channel().QueueDelete(queue, false, false, false)
		require.NoError(t, err)
	}
	r.hub.AwaitState("shop", supervisor.Degraded)
	r.broker.Declare(r.out, nil)
	r.broker.Declare(r.in, nil)
	r.passes(t, 1, 2)
	require.Contains(t, r.hub.Log(), "the queue was deleted")
	require.Zero(t, r.hub.Count("status=failed"), "a link that was closed while idle is replaced")

	proxy.Silence()
	rig.Await(t, "the silence being noticed", true, func() bool { return strings.Contains(r.hub.Log(), "has been silent for 2s") })
	proxy.Cut() // or the broker would go on sending to the lost link, until its own idle timeout
	r.passes(t, 2, 3)
}

// RabbitMQ stands in for Service Bus here: it takes the same login, and passes on the annotation for a lock.
func TestAMQP10WithAServiceBusConnectionString(t *testing.T) {
	t.Parallel()
	broker := sharedBrokerURL(t)
	key, _ := broker.User.Password()
	const form = "Endpoint=sb://%s/;SharedAccessKeyName=%s;SharedAccessKey=%s;UseDevelopmentEmulator=true"
	r := amqp10Relay{relay: relay{url: fmt.Sprintf(form, broker.Host, broker.User.Username(), key)}}.prepare(t).start(t).passes(t, 0, 1)

	exported := r.hub.CLI("export")
	require.Contains(t, exported, "SharedAccessKey=***")
	r.hub.Apply(exported)
	moved, err := r.hub.Run("apply", r.hub.Write("moved.yaml", strings.Replace(exported, broker.Host, "localhost:1", 1)))
	require.Error(t, err)
	require.Contains(t, moved, "the host has changed")
	shown := []string{exported, moved, r.hub.CLI("source", "test", "shop"), r.hub.Log()}
	for _, route := range []string{"/data-sources", "/data-sources/shop", "/data-sources/shop/status", "/audit"} {
		shown = append(shown, r.hub.Call("GET "+route, "").Body)
	}
	require.NotContains(t, strings.Join(shown, "\n"), key)

	r.produce(t, &amqp.Message{Annotations: amqp.Annotations{"x-opt-locked-until": time.Now().Add(-time.Second)}, Value: `{"n":1}`})
	r.awaitEndpointError(t, "locks ran out")
	r.passes(t, 2, 3).requireEachOnce(t, 3)
	require.NotEmpty(t, rig.Fetch[api.Settings](r.hub, "GET /settings", "").Providers["amqp10"].Settings)
}

// testAMQP10Access borrows TestRabbitMQAccess's broker, with its users and virtual host.
func testAMQP10Access(t *testing.T, server *servers.RabbitMQ) {
	certificates := fmt.Sprintf(`tls: {caFile: %q, certFile: %q, keyFile: %q}`, server.CAFile, server.CertFile, server.KeyFile)
	in := func(vhost string, r relay) *amqp10Relay {
		r.broker = rig.NewBroker(t, server.URL+vhost)
		return amqp10Relay{relay: r}.prepare(t)
	}
	in("", relay{url: strings.Replace(server.TLSURL, "guest:guest@", "", 1), settings: certificates}).start(t).passes(t, 0, 1)
	host := strings.Trim(strings.TrimPrefix(server.TLSURL, "amqps://guest:guest@"), "/")
	in("", relay{url: "Endpoint=sb://" + host + "/;SharedAccessKeyName=guest;SharedAccessKey=guest", settings: certificates}).start(t).passes(t, 0, 1)

	least := in("shop%2Feu", relay{settings: `username: least, password: "p@ss/w?rd"`, subscription: `retryPolicy: none`}).start(t).passes(t, 0, 1)
	least.address = "/exchanges/amq.direct/key"
	least.hub.Apply(least.config())
	least.broker.Publish(least.in, numbered(1, 2)...)
	require.Equal(t, exchange.Unauthorized, least.hub.AwaitFirst("status=failed").Failure.Kind)
	least.address = `/exchanges/\("amq.direct")/key`
	least.hub.Apply(least.config())
	least.broker.Publish(least.in, numbered(2, 3)...)
	require.Equal(t, exchange.Refused, least.hub.AwaitFirst("status=failed&property=n:2").Failure.Kind)
	least.in = least.out
	least.hub.Apply(least.config())
	least.awaitEndpointError(t, "the right to read it")
}
