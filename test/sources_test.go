package test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bitween/internal/adapter"
	"bitween/internal/api"
	"bitween/internal/exchange"
	"bitween/internal/supervisor"
	"bitween/test/rig"
	"bitween/test/servers"
)

func TestRabbitMQTestAndDiscover(t *testing.T) {
	t.Parallel()
	server, broker := privateBroker(t, servers.RabbitMQOptions{Management: true})
	control(t, server, "add_user", "mute", "mute")
	control(t, server, "set_permissions", "mute", "", "", "")
	r := relay{broker: broker, gateway: "paused: true"}.prepare(t).start(t)
	broker.Publish(r.in, numbered(0, 3)...)
	ok, failed := adapter.OK, adapter.Failed
	hidden := strings.Replace(server.URL, "guest:guest", "***", 1)
	for body, want := range map[string][]adapter.CheckStatus{
		"":                                    {ok, ok, ok},
		`"password":"wrong"`:                  {ok, failed},
		`"username":"mute","password":"mute"`: {ok, ok, failed},
		`"heartbeat":"5s","declare":{}`:       {ok, ok, ok},
		`"vhost":"nowhere","heartbeat":"5s"`:  {ok, failed},
	} {
		if body != "" {
			body = fmt.Sprintf(`{"provider":"rabbitmq","settings":{"url":%q,%s}}`, hidden, body)
		}
		require.Equal(t, want, statusesOf(rig.Fetch[api.Tested](r.hub, "POST /data-sources/shop/test", body)), body)
	}
	output, err := r.hub.Run("source", "test", "new", "--file", r.hub.Write("new.yaml", fmt.Sprintf(`
dataSources: [{name: new, provider: rabbitmq, settings: {url: %q}}]
busGateways: [{name: new, informationType: order, dataSource: new, endpoint: absent}]`, server.URL)))
	require.Error(t, err)
	require.Contains(t, output, "failed   queue absent: NOT_FOUND - no queue 'absent' in vhost '/'; create it")
	require.Equal(t, http.StatusNotFound, r.hub.Call("GET /data-sources/new", "").Status, "nothing was saved")

	discover := func(cursor string) api.Discovered {
		return rig.Fetch[api.Discovered](r.hub, "GET /data-sources/shop/discover?cursor="+cursor, "")
	}
	ours := api.FoundEndpoint{Found: adapter.Found{Endpoint: r.in, Depth: new(int64(3))}, Gateway: "in"}
	require.Equal(t, []api.FoundEndpoint{ours}, discover("").Items)
	for range 100 {
		broker.Queue("another", nil)
	}
	r.settings = "managementUrl: " + server.ManagementURL
	r.hub.Apply(r.config())
	first := discover("")
	require.Len(t, first.Items, 100)
	last := discover(*first.Next)
	require.Equal(t, []any{2, ours, (*string)(nil)}, []any{len(last.Items), last.Items[0], last.Next})
	rig.Await(t, "a depth from the management API", true, func() bool { return discover("").Items[0].Depth != nil })
	require.False(t, broker.Take(r.in, 3)[0].Redelivered)
}

func TestStatusCounts(t *testing.T) {
	t.Parallel()
	r := relay{}.prepare(t).start(t)
	r.broker.Publish(r.in, rig.Message("a", `1`), rig.Message("a", `1`), rig.Message("a", `2`), rig.Message("", `3`))
	r.hub.AwaitReceived("shop", 4)
	e := r.hub.Status("shop").Endpoints[0]
	require.Equal(t, []any{"in", int64(1), int64(1), int64(1)}, []any{e.Gateway, e.Duplicates, e.Parked, e.WithoutKey})
	require.WithinDuration(t, time.Now(), e.LastMessageAt, time.Minute)
	require.Positive(t, e.Rate)
}

func TestChangesUnderLoadLoseAndDoubleNothing(t *testing.T) {
	t.Parallel()
	// Without keys, so that deduplication cannot hide a message that came twice.
	const count = 12_000
	r := relay{source: "dedupeWindow: 0"}.prepare(t).start(t)
	url, bystander := rig.Proxied(t, amqpURL)
	r.hub.Apply(fmt.Sprintf(`dataSources: [{name: bystander, provider: rabbitmq, settings: {url: %q}}]`, url))
	since := r.hub.AwaitState("bystander", supervisor.Connected).Since
	changes := []func(){
		func() { r.gateway = "settings: {prefetch: 500}"; r.hub.Apply(r.config()) },
		func() { r.settings = "heartbeat: 7s"; r.hub.Apply(r.config()) },
		func() { r.hub.CLI("gateway", "pause", "in"); r.hub.CLI("gateway", "resume", "in") },
		func() { r.hub.CLI("source", "pause", "shop"); r.hub.CLI("source", "resume", "shop") },
	}
	for i, change := range changes {
		r.broker.Publish(r.in, numbered(i*count/len(changes), (i+1)*count/len(changes))...)
		change()
	}
	require.Zero(t, r.requireEachOnce(t, count))
	require.Equal(t, []any{since, 1}, []any{r.hub.Status("bystander").Since, bystander.Connections()})
}

func TestPauseStopsConsumingAndOutlivesARestart(t *testing.T) {
	t.Parallel()
	for _, kind := range [][2]string{{"gateway", "in"}, {"source", "shop"}} {
		r := relay{}.prepare(t).start(t)
		r.hub.CLI(kind[0], "pause", kind[1])
		r.hub.Terminate()
		r.broker.Publish(r.in, numbered(0, 5)...)
		r.hub.Start()
		rig.Await(t, "a depth", true, func() bool { return r.hub.Status("shop").Endpoints[0].Depth != nil })
		endpoint := r.hub.Status("shop").Endpoints[0]
		require.Equal(t, []any{supervisor.Stopped, int64(5)}, []any{endpoint.State, *endpoint.Depth})
		r.hub.CLI(kind[0], "resume", kind[1])
		r.requireEachOnce(t, 5)
	}
}

func TestPausedGatewayOnTheBusHoldsOnlyItsOwnDeliveries(t *testing.T) {
	t.Parallel()
	hub := startHub(t, `
informationTypes: [{name: order}]
busGateways:
  - {name: a, informationType: order, paused: true, routes: [{subscription: held}, {subscription: shared}]}
  - {name: b, informationType: order, routes: [{subscription: shared}]}
subscriptions: [{name: held, informationType: order}, {name: shared, informationType: order}, {name: all, informationType: order, filter: "true"}]`)
	hub.Post("order", `{}`)
	hub.AwaitCount("status=succeeded", 2)
	require.Equal(t, "held", hub.AwaitFirst("status=pending").Subscription)
	hub.CLI("gateway", "resume", "a")
	hub.AwaitCount("status=succeeded", 3)
}

func TestParkedMessagesAreSentOnOrDeleted(t *testing.T) {
	t.Parallel()
	r := relay{}.prepare(t).start(t, "--max-body-size", "20B")
	large := `{"n":2}` + strings.Repeat(" ", 20)
	r.broker.Publish(r.in, rig.Message("a", `{"n":0}`), rig.Message("a", `{"n":1}`), rig.Message("a", `{"n":9}`), rig.Message("b", large), rig.Message("b", large))
	r.hub.AwaitReceived("shop", 5)
	parked := r.hub.Parked()
	require.Equal(t, []exchange.ParkReason{exchange.TooLarge, exchange.KeyConflict}, []exchange.ParkReason{parked[0].Reason, parked[3].Reason})
	require.Contains(t, r.hub.CLI("parked", "show", parked[3].ID), `{"n":1}`)

	require.Equal(t, http.StatusUnprocessableEntity, r.hub.Call("POST /parked/"+parked[3].ID+"/send?gateway=none", "").Status)
	require.Regexp(t, `(?s)routed.*routed.*duplicate`, r.hub.CLI("parked", "send", parked[3].ID, parked[1].ID, parked[0].ID))
	r.hub.CLI("parked", "delete", parked[2].ID)
	require.Equal(t, http.StatusNotFound, r.hub.Call("POST /parked/"+parked[3].ID+"/send", "").Status)
	require.Empty(t, r.hub.Parked())
	r.broker.Take(r.out, 3)
}

func TestBytesInFlightAreBounded(t *testing.T) {
	t.Parallel()
	const count = 40
	r := relay{source: "maxInFlightBytes: 1MiB"}.prepare(t).start(t)
	release := blockStore(t, r.hub)
	for _, message := range numbered(0, count) {
		message.Body = append(message.Body, strings.Repeat(" ", 256<<10)...)
		r.broker.Publish(r.in, message)
	}
	awaitHolding(t, r.hub, "shop")
	require.LessOrEqual(t, r.hub.Status("shop").Endpoints[0].InFlight, int64(6))
	release()
	r.hub.AwaitCount("status=succeeded", count)
}
