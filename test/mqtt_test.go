package test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/eclipse/paho.golang/paho"
	"github.com/stretchr/testify/require"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
	"bitween/internal/supervisor"
	"bitween/test/rig"
	"bitween/test/servers"
)

// mqttRelay passes what arrives under in/ to the topic out. Its fields add YAML to the resources.
type mqttRelay struct{ url, settings, source, gateway string }

func (r mqttRelay) config() string {
	return fmt.Sprintf(`
informationTypes: [{name: order}]
dataSources: [{name: plant, provider: mqtt, settings: {url: %q, %s}, %s}]
busGateways: [{name: in, informationType: order, dataSource: plant, endpoint: "in/#", routes: [{subscription: out}], %s}]
subscriptions: [{name: out, informationType: order, delivery: {adapter: bitween.bus.mqtt, dataSource: plant, settings: {topic: out}}}]
`, r.url, r.settings, r.source, r.gateway)
}

func (r mqttRelay) start(t *testing.T) *rig.Hub {
	hub := startHub(t, r.config())
	awaitMQTTEndpoint(t, hub, 0, supervisor.Consuming)
	return hub
}

func awaitMQTTEndpoint(t *testing.T, hub *rig.Hub, index int, want supervisor.EndpointState) {
	t.Helper()
	rig.Await(t, "the endpoint's state", want, func() supervisor.EndpointState { return hub.Status("plant").Endpoints[index].State })
}

func mqttMessages(topic string, bodies []string) (messages []*paho.Publish) {
	for _, body := range bodies {
		messages = append(messages, rig.MQTTMessage(topic, body, adapter.MessageIDHeader, body))
	}
	return messages
}

func TestMQTTKills(t *testing.T) {
	t.Parallel()
	server := rig.StartMosquitto(t)
	client := rig.NewMQTT(t, server, "out")
	killTrial{
		count: 5000, config: mqttRelay{url: server.URL}.config(),
		feed: func(bodies []string) { client.Publish(mqttMessages("in/a", bodies)...) },
		arrived: func() (all []arrival) {
			client.Publish(rig.MQTTMessage("out", "end"))
			rig.Await(t, "the last message", "end", func() string { heard := client.AwaitHeard(1); return string(heard[len(heard)-1].Payload) })
			heard := client.Heard()
			for _, message := range heard[:len(heard)-1] {
				all = append(all, arrival{message.Properties.User.Get(adapter.MessageIDHeader), string(message.Payload)})
			}
			return all
		},
	}.run(t, "plant")
}

func TestMQTTSessionOutlastsAStop(t *testing.T) {
	t.Parallel()
	server := rig.StartMosquitto(t)
	client := rig.NewMQTT(t, server, "out")
	retained := rig.MQTTMessage("in/state", "{}", "tag", "a", "tag", "b", "authorization", "hidden")
	retained.Retain, retained.Properties.ContentType, retained.Properties.CorrelationData = true, "application/json", []byte{0, 0xff}
	client.Publish(retained)
	hub := mqttRelay{url: server.URL}.start(t)
	got := client.AwaitHeard(1)[0].Properties
	require.Equal(t, []any{"application/json", []byte{0, 0xff}, retained.Properties.User[:2]}, []any{got.ContentType, got.CorrelationData, got.User[1:]})

	require.Contains(t, hub.CLI("source", "test", "plant"), "grants QoS 1")
	require.Contains(t, hub.CLI("source", "discover", "plant"), "in/#")
	status := hub.Status("plant")
	require.Equal(t, []any{0, (*supervisor.Incident)(nil)}, []any{status.Reconnects, status.Endpoints[0].LastError}, "nothing evicted the session")

	require.Zero(t, hub.Terminate())
	client.Publish(mqttMessages("in/a", bodies(10))...)
	hub.Start().AwaitCount("status=succeeded", 11)
	client.Publish(rig.MQTTMessage("in/a", `"last"`))
	for n, message := range client.AwaitHeard(12)[1:] {
		require.Equal(t, append(bodies(10), `"last"`)[n], string(message.Payload), "in order, and without the retained one")
	}
	hub.AwaitReceived("plant", 11)
}

func TestMQTTEditCannotAbandonASession(t *testing.T) {
	t.Parallel()
	relay := mqttRelay{url: rig.StartMosquitto(t).URL}
	hub := relay.start(t)
	for _, edited := range []string{
		strings.Replace(relay.config(), "in/#", "in/+", 1),
		mqttRelay{url: relay.url, settings: "clientId: other"}.config(),
		mqttRelay{url: relay.url, source: "consumeOn: everyNode"}.config(),
	} {
		output, err := hub.Run("apply", hub.Write("edited.yaml", edited))
		require.Error(t, err)
		require.Contains(t, output, "would leave its messages behind")
	}
	hub.Apply(strings.NewReplacer("name: plant", "name: works", "dataSource: plant", "dataSource: works").Replace(mqttRelay{url: relay.url, settings: "clientId: bitween-plant"}.config()))
}

func TestMQTTStopInABacklogRepeatsNothing(t *testing.T) {
	t.Parallel()
	const count = 3000
	server := rig.StartMosquitto(t)
	hub, client := mqttRelay{url: server.URL}.start(t), rig.NewMQTT(t, server, "out")
	require.Zero(t, hub.Terminate())
	for _, body := range bodies(count) {
		client.Publish(rig.MQTTMessage("in/a", body)) // without a key, a repeat would be parked
	}
	hub.Start()
	client.AwaitHeard(1)
	require.Zero(t, hub.Terminate())
	hub.Start().AwaitCount("kind=document", count)
	require.Empty(t, hub.Parked())
}

func TestMQTTGatewaysAreIndependent(t *testing.T) {
	t.Parallel()
	server := rig.StartMosquitto(t)
	config := func(paused bool) string {
		return fmt.Sprintf(`
informationTypes: [{name: order}]
dataSources: [{name: plant, provider: mqtt, settings: {url: %q}}]
busGateways:
  - {name: all, informationType: order, dataSource: plant, endpoint: "in/#", paused: %t}
  - {name: some, informationType: order, dataSource: plant, endpoint: in/+/a, settings: {messageIdProperty: serial}}`, server.URL, paused)
	}
	hub, client := startHub(t, config(false)), rig.NewMQTT(t, server)
	awaitMQTTEndpoint(t, hub, 0, supervisor.Consuming)
	awaitMQTTEndpoint(t, hub, 1, supervisor.Consuming)
	hub.Apply(config(true))
	rig.Await(t, "the pause", true, func() bool {
		endpoints := hub.Status("plant").Endpoints
		return endpoints[0].State == supervisor.Stopped || endpoints[1].State == supervisor.Stopped
	})

	twice := rig.MQTTMessage("in/1/a", "{}", "serial", "7")
	client.Publish(twice, twice, rig.MQTTMessage("in/1/b", "{}"))
	hub.AwaitReceived("plant", 2)
	require.Equal(t, []int{1, 0}, []int{hub.Count("gateway=some"), hub.Count("gateway=all")})
	hub.Apply(config(false))
	hub.AwaitCount("gateway=all", 3)
}

// Two hubs with a store each stand for two nodes: the broker cannot tell.
func TestMQTTNodesShareASubscription(t *testing.T) {
	t.Parallel()
	server := rig.StartMosquitto(t)
	relay := mqttRelay{url: server.URL, source: "consumeOn: everyNode"}
	var hubs []*rig.Hub
	for _, node := range []string{"one", "two"} {
		hub := newHub(t, relay.config())
		hub.Args = append(hub.Args, "--node", node)
		awaitMQTTEndpoint(t, hub.Start(), 0, supervisor.Consuming)
		hubs = append(hubs, hub)
	}
	rig.NewMQTT(t, server, "out").Publish(mqttMessages("in/a", bodies(10))...)
	for _, hub := range hubs {
		hub.AwaitCount("kind=document", 5)
	}
}

func TestMQTTRedeliveredReadingsAreComparedWithinTheirTopic(t *testing.T) {
	t.Parallel()
	server := rig.StartMosquitto(t)
	url, proxy := rig.Proxied(t, server.URL)
	hub, client := mqttRelay{url: url, settings: "keepAlive: 1s"}.start(t), rig.NewMQTT(t, server)
	client.Publish(rig.MQTTMessage("in/a", "21.5"), rig.MQTTMessage("in/a", "21.5"))
	hub.AwaitReceived("plant", 2)
	require.Equal(t, 2, hub.Count("kind=document"))

	proxy.Silence()
	client.Publish(rig.MQTTMessage("in/a", "21.5"), rig.MQTTMessage("in/b", "21.5"))
	hub.AwaitCount("kind=document", 3)
	require.Contains(t, hub.Log(), "silent for 2s")
	require.NotEmpty(t, hub.Parked())
	for _, parked := range hub.Parked() {
		require.Equal(t, []any{exchange.PossibleDuplicate, "in/a"}, []any{parked.Reason, parked.RoutingKey})
	}
}

func TestMQTTBrokerRestarts(t *testing.T) {
	t.Parallel()
	server := rig.StartMosquitto(t)
	hub := mqttRelay{url: server.URL}.start(t)
	adviceAfter := func(message *paho.Publish) string {
		before := hub.Count("kind=document")
		rig.NewMQTT(t, server).Publish(message)
		hub.AwaitCount("kind=document", before+1)
		return hub.Status("plant").Endpoints[0].Advice
	}
	require.Empty(t, adviceAfter(rig.MQTTMessage("in/a", "1")))
	require.Contains(t, adviceAfter(&paho.Publish{Topic: "in/a", Payload: []byte("2")}), "published at QoS 0")

	server.Crash()
	awaitMQTTEndpoint(t, hub, 0, supervisor.Failing)
	require.NoError(t, server.Resume(t.Context()))
	awaitMQTTEndpoint(t, hub, 0, supervisor.Consuming)
	require.Contains(t, adviceAfter(rig.MQTTMessage("in/a", "3")), "had lost this gateway's session")

	require.NoError(t, server.Halt())
	require.NoError(t, server.Resume(t.Context()))
	adviceAfter(rig.MQTTMessage("in/a", "4"))
	require.Equal(t, 1, strings.Count(hub.Log(), "has lost the session"))
}

func TestMQTTBrokerWithoutQoS1(t *testing.T) {
	t.Parallel()
	server := rig.StartMosquitto(t, "max_qos 0")
	hub := mqttRelay{url: server.URL}.start(t)
	output, err := hub.Run("source", "test", "plant")
	require.Error(t, err)
	require.Contains(t, output, "grants only QoS 0")
	rig.NewMQTT(t, server).Publish(&paho.Publish{Topic: "in/a", Payload: []byte("1")})
	require.Contains(t, hub.AwaitFirst("status=failed").Failure.Message, "only QoS 0")
	require.Contains(t, hub.Status("plant").Endpoints[0].Advice, "grants only QoS 0")
}

func TestMQTTDeliveriesFailAlone(t *testing.T) {
	t.Parallel()
	server := rig.StartMosquitto(t, "max_packet_size 2000")
	client := rig.NewMQTT(t, server, "heard/#")
	hub := startHub(t, fmt.Sprintf(`
informationTypes: [{name: order}]
dataSources: [{name: plant, provider: mqtt, settings: {url: %q}}]
subscriptions:
  - {name: strict, informationType: order, filter: .to != null, retryPolicy: none, delivery: {adapter: bitween.bus.mqtt, dataSource: plant, settings: {topic: '\(.to)/x', headers: {note: '\(.note // "")'}}}}
  - {name: lax, informationType: order, filter: .lax == true, delivery: {adapter: bitween.bus.mqtt, dataSource: plant, settings: {topic: unheard, allowNoSubscribers: true}}}
  - {name: kept, informationType: order, filter: .kept == true, delivery: {adapter: bitween.bus.mqtt, dataSource: plant, settings: {topic: state, retain: true}}}`, server.URL))
	for body, kind := range map[string]exchange.FailureKind{
		`{"to":"heard/more"}`: exchange.Unacceptable, `{"to":"#"}`: exchange.Unacceptable, `{"to":"a\u0000"}`: exchange.Unacceptable,
		`{"to":"heard","note":"a\nb"}`:                           exchange.Unacceptable,
		`{"to":"heard","x":"` + strings.Repeat("x", 2000) + `"}`: exchange.Unacceptable,
		`{"to":"nobody"}`:                                        exchange.Unroutable, `{"to":"` + servers.MQTTForbidden + `"}`: exchange.Refused,
	} {
		before := hub.Count("kind=delivery&status=failed") + hub.Count("kind=delivery&status=rejected")
		hub.Post("order", body)
		rig.Await(t, "the failure", before+1, func() int {
			return hub.Count("kind=delivery&status=failed") + hub.Count("kind=delivery&status=rejected")
		})
		require.Equal(t, kind, hub.Exchanges("kind=delivery")[0].Failure.Kind, body)
	}

	hub.Post("order", `{"to":"heard","lax":true,"kept":true}`)
	hub.AwaitCount("status=succeeded", 3)
	receipt := func(subscription string) string {
		return hub.Call(fmt.Sprintf("GET /exchanges/%s/response", hub.AwaitFirst("status=succeeded&subscription="+subscription).ID), "").Body
	}
	id := client.AwaitHeard(1)[0].Properties.User.Get(adapter.MessageIDHeader)
	require.JSONEq(t, fmt.Sprintf(`{"messageId":%q,"topic":"heard/x","noSubscribers":false}`, id), receipt("strict"))
	require.Contains(t, receipt("lax"), `"noSubscribers":true`)
	require.True(t, rig.NewMQTT(t, server, "state").AwaitHeard(1)[0].Retain)
	require.NotContains(t, hub.Log(), "not connected")
}

func TestMQTTLogins(t *testing.T) {
	t.Parallel()
	server := rig.StartMosquitto(t)
	trusting := fmt.Sprintf("caFile: %q", server.CAFile)
	hub := mqttRelay{url: server.TLSURL, settings: fmt.Sprintf("tls: {%s, certFile: %q, keyFile: %q}", trusting, server.CertFile, server.KeyFile)}.start(t)
	client := rig.NewMQTT(t, server, "out")
	client.Publish(rig.MQTTMessage("in/a", "1"))
	client.AwaitHeard(1)

	for words, relay := range map[string]mqttRelay{
		"whether a client certificate is needed": {url: server.TLSURL, settings: "tls: {" + trusting + "}"},
		"failed to verify certificate":           {url: server.TLSURL},
		"not authorized":                         {url: server.URL, settings: "password: mistyped"},
	} {
		hub.Apply(relay.config())
		output, err := hub.Run("source", "test", "plant")
		require.Error(t, err)
		require.Contains(t, output, words)
		require.NotRegexp(t, "mistyped|"+servers.MQTTPassword, output+hub.Log())
	}
}
