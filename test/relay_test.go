package test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/require"

	"bitween/internal/exchange"
	"bitween/internal/supervisor"
	"bitween/test/rig"
)

var quorum = amqp.Table{"x-queue-type": "quorum"}

func TestRelayMapsAndKeepsAReceipt(t *testing.T) {
	t.Parallel()
	for name, arguments := range map[string]amqp.Table{"classic": nil, "quorum": quorum} {
		t.Run(name, func(t *testing.T) {
			r := relay{queueArguments: arguments, subscription: `map: '{twice: (.n * 2), tenant: $headers.tenant, id: $exchange.messageId}'`}.prepare(t).start(t)
			message := rig.Message("m-1", `{"n": 21}`)
			message.CorrelationId, message.Headers = "c-1", amqp.Table{"tenant": "acme"}
			r.broker.Publish(r.in, message)

			out, delivery := r.broker.Take(r.out, 1)[0], r.hub.AwaitFirst("status=succeeded&property=n:21")
			require.Equal(t, `{"id":"`+delivery.ID+`","tenant":"acme","twice":42}`, string(out.Body))
			require.Equal(t, []any{delivery.ID, "c-1", amqp.Persistent, "application/json"}, []any{out.MessageId, out.CorrelationId, out.DeliveryMode, out.ContentType})
			path := "GET /exchanges/" + delivery.ID
			require.Equal(t, `{"n": 21}`, r.hub.Call(path+"/input", "").Body)
			require.Equal(t, string(out.Body), r.hub.Call(path+"/output", "").Body)
			require.JSONEq(t, fmt.Sprintf(`{"messageId":%q,"size":%d}`, delivery.ID, len(out.Body)), r.hub.Call(path+"/response", "").Body)

			require.Zero(t, r.hub.Terminate())
			require.Zero(t, r.broker.Depth(r.in), "the message was acknowledged")
		})
	}
}

// The first attempt runs from memory and the retry from the store; both must send the same.
func TestPassThroughKeepsBytesAndProducersHeaders(t *testing.T) {
	t.Parallel()
	r := relay{}.prepare(t)
	out := r.out
	r.out = rig.UniqueName("late")
	r.start(t)
	producers := amqp.Table{
		"count": int32(7), "long": int64(1) << 60, "raw": []byte{0xff, 0}, "at": time.Unix(1_800_000_000, 0), "x-tenant": "acme", "latin1": "\xe9",
		"price": amqp.Decimal{Scale: 2, Value: 1990}, "nested": amqp.Table{"list": []any{true, int16(3), 1.5, nil}},
	}
	message := amqp.Publishing{Body: []byte("\uFEFF{ \"n\" : 1.50 }"), ContentType: "application/vnd.shop+json", ContentEncoding: "utf-8", Type: "OrderPlaced", CorrelationId: "\xff\x00",
		Headers: amqp.Table{"CC": []any{"elsewhere"}, "x-first-death-queue": "old", "Authorization": "Bearer s3cret"}}
	maps.Copy(message.Headers, producers)
	check := func(got amqp.Delivery) {
		require.Equal(t, message.Body, got.Body)
		require.Equal(t, []string{message.ContentType, "utf-8", "OrderPlaced", "\xff\x00"}, []string{got.ContentType, got.ContentEncoding, got.Type, got.CorrelationId})
		require.Equal(t, producers, got.Headers)
	}

	r.broker.Publish(r.in, message)
	r.hub.AwaitFirst("status=failed&property=n:1.50")
	check(r.broker.Take(r.broker.Declare(r.out, nil), 1)[0])
	r.out = out
	r.hub.Apply(r.config())
	r.broker.Publish(r.in, message)
	check(r.broker.Take(out, 1)[0])
	require.NotContains(t, r.hub.Call("GET /exchanges", "").Body, "s3cret")
}

func TestLongNumbersStayExactAndDistinct(t *testing.T) {
	t.Parallel()
	r := relay{gateway: `dedupeKey: .n`, subscription: `map: '{n, odd: (.n == 9007199254740993)}'`}.prepare(t).start(t)
	r.broker.Publish(r.in, rig.Message("", `{"n":9007199254740993}`), rig.Message("", `{"n":9007199254740992}`))
	out := r.broker.Take(r.out, 2)
	require.ElementsMatch(t, []string{`{"n":9007199254740993,"odd":true}`, `{"n":9007199254740992,"odd":false}`}, []string{string(out[0].Body), string(out[1].Body)})
	require.Equal(t, 1, r.hub.Count("kind=document&property=n:9007199254740993"))
}

func TestBadMessagesAreKeptAndStallNothing(t *testing.T) {
	t.Parallel()
	r := relay{subscription: `map: '{n: (.n + 1)}'`}.prepare(t).start(t, "--max-body-size", "1KiB")
	large := `"` + strings.Repeat("x", 2000) + `"`
	r.broker.Publish(r.in, rig.Message("a", "{\n  oops"), rig.Message("b", ""), rig.Message("c", large), rig.Message("d\x00\xff", `{"n":"text"}`), rig.Message("e", `{"n":1}`))

	require.Equal(t, `{"n":2}`, string(r.broker.Take(r.out, 1)[0].Body))
	r.hub.AwaitReceived("shop", 5)
	require.Contains(t, r.hub.AwaitFirst("status=invalid&messageId=a").Error, "line 2, column 3")
	require.Contains(t, r.hub.AwaitFirst("status=invalid&messageId=b").Error, "empty")
	require.Contains(t, r.hub.AwaitFirst("status=failed").Error, `map: "text" is not a number`)
	parked := r.hub.Parked()
	require.Len(t, parked, 1)
	require.Equal(t, exchange.TooLarge, parked[0].Reason)
	require.Equal(t, large, r.hub.CLI("parked", "show", parked[0].ID, "--file", "input"))
	require.Equal(t, 413, r.hub.Call("POST /bus/order", large).Status)
}

func TestUnroutableFailsAloneAndArrivesAfterBinding(t *testing.T) {
	t.Parallel()
	broker := rig.NewBroker(t, amqpURL)
	orders, bound := broker.Exchange("direct"), broker.Queue("bound", nil)
	full := broker.Queue("full", amqp.Table{"x-max-length": int64(0), "x-overflow": "reject-publish"})
	require.NoError(t, broker.Channel().QueueBind(bound, "DE", orders, false, nil))
	require.NoError(t, broker.Channel().QueueBind(full, "full", orders, false, nil))
	in := broker.Queue("in", nil)
	for i, to := range []string{orders + `","key":"DE`, orders + `","key":"FR`, `missing","key":"DE`, orders + `","key":"full`, orders + `","key":"` + strings.Repeat("k", 300), orders, orders + `","key":"DE`} {
		broker.Publish(in, rig.Message("", fmt.Sprintf(`{"n":%d,"to":"%s"}`, i, to)))
	}
	hub := startHub(t, fmt.Sprintf(`
informationTypes: [{name: order, promoted: {n: .n}}]
dataSources: [{name: shop, provider: rabbitmq, settings: {url: %q}}]
busGateways: [{name: in, informationType: order, dataSource: shop, endpoint: %s}]
subscriptions:
  - name: out
    informationType: order
    filter: "true"
    delivery: {adapter: bitween.bus.rabbitmq, dataSource: shop, settings: {exchange: '\(.to)', routingKey: '\(.key)'}}
`, amqpURL, in))

	broker.Take(bound, 2)
	first := hub.AwaitFirst("status=failed&property=n:1")
	require.Equal(t, exchange.Unroutable, first.Failure.Kind)
	require.Contains(t, hub.AwaitFirst("status=failed&property=n:2").Error, "no exchange 'missing'")
	require.Equal(t, exchange.Refused, hub.AwaitFirst("status=failed&property=n:3").Failure.Kind)
	require.Contains(t, hub.AwaitFirst("status=rejected&property=n:4").Error, "255 bytes")
	require.Contains(t, hub.AwaitFirst("status=failed&property=n:5").Error, `routingKey: \(.key): the value is null`)

	require.NoError(t, broker.Channel().QueueBind(bound, "FR", orders, false, nil))
	require.Equal(t, first.ID, broker.Take(bound, 1)[0].MessageId)
	retry := hub.AwaitFirst("status=succeeded&property=n:1")
	require.NotEmpty(t, retry.RetryOf)
	require.Equal(t, first.ID, retry.MessageID)
}

func TestQueueIsDeclaredOnlyOnRequest(t *testing.T) {
	t.Parallel()
	r := relay{}.prepare(t)
	r.in = rig.UniqueName("absent")
	r.start(t)
	require.Contains(t, r.hub.AwaitState("shop", supervisor.Degraded).LastError.Message, "no queue '"+r.in+"'")

	topic := r.broker.Exchange("topic")
	r.gateway = fmt.Sprintf(`settings: {declare: {type: quorum, arguments: {x-max-length: "5"}, bindings: [{exchange: %s, routingKey: 'orders.#'}]}}`, topic)
	r.hub.Apply(r.config())
	r.hub.AwaitState("shop", supervisor.Connected)
	r.broker.Declare(r.in, amqp.Table{"x-queue-type": "quorum", "x-max-length": int64(5)}) // fails unless it was declared alike
	r.broker.PublishTo(topic, "orders.de", numbered(0, 1)...)
	r.requireEachOnce(t, 1)
}

func TestStreamIsRefusedSinceItKeepsNoPlace(t *testing.T) {
	t.Parallel()
	r := relay{}.prepare(t)
	r.in = r.broker.Queue("stream", amqp.Table{"x-queue-type": "stream"})
	r.start(t)
	require.Contains(t, r.hub.AwaitState("shop", supervisor.Degraded).LastError.Message, "it is a stream")
	tested, _ := r.hub.Run("source", "test", "shop")
	require.Contains(t, tested, "it is a stream")
}

func TestDeletedQueueIsNoticedAndResumed(t *testing.T) {
	t.Parallel()
	r := relay{}.prepare(t).start(t)
	r.broker.Publish(r.in, numbered(0, 1)...)
	r.hub.AwaitReceived("shop", 1)
	_, err := r.broker.Channel().QueueDelete(r.in, false, false, false)
	require.NoError(t, err)
	r.hub.AwaitState("shop", supervisor.Degraded)
	r.broker.Publish(r.broker.Declare(r.in, nil), numbered(1, 2)...)
	r.requireEachOnce(t, 2)
}

func TestBrokenDataSourcesShowInStatusWhileOthersRun(t *testing.T) {
	t.Parallel()
	r := relay{}.prepare(t).start(t)
	closed, proxy := rig.Proxied(t, amqpURL)
	proxy.Close()
	r.hub.Apply(fmt.Sprintf(`
dataSources:
  - {name: wrong-password, provider: rabbitmq, settings: {url: %q, password: s3cret}}
  - {name: wrong-port, provider: rabbitmq, settings: {url: %q}}
  - {name: wrong-vhost, provider: rabbitmq, settings: {url: %[1]q, vhost: nowhere}}
  - {name: second-url, provider: rabbitmq, settings: {url: [%[2]q, %[1]q]}}
`, amqpURL, closed))
	for name, cause := range map[string]string{"wrong-password": "login was refused", "wrong-port": "connection refused", "wrong-vhost": "nowhere"} {
		require.Contains(t, r.hub.AwaitState(name, supervisor.Disconnected).LastError.Message, cause)
	}
	r.hub.AwaitState("second-url", supervisor.Connected)
	r.broker.Publish(r.in, numbered(0, 10)...)
	r.requireEachOnce(t, 10)
	require.NotContains(t, r.hub.Log()+r.hub.CLI("source", "status", "wrong-password"), "s3cret")
}

func TestHeadersThatTheClientLibraryCannotReadAreParked(t *testing.T) {
	t.Parallel()
	r := relay{queueArguments: quorum}.prepare(t)
	nested := func(depth int) any {
		var value any = "x"
		for range depth {
			value = []any{value}
		}
		return value
	}
	messages := numbered(0, 6)
	for i, header := range []any{make([]any, 8192), nested(32), "fine", make([]any, 8193), nested(33)} {
		messages[i].Headers = amqp.Table{"h": header}
	}
	r.broker.Publish(r.in, messages[:5]...)
	// This one fits a frame until the broker adds x-death.
	messages[5].Headers, messages[5].Expiration = amqp.Table{"trace": strings.Repeat("x", 130_900)}, "0"
	r.broker.Publish(r.broker.Queue("dying", amqp.Table{"x-dead-letter-exchange": "", "x-dead-letter-routing-key": r.in}), messages[5])

	r.start(t).hub.AwaitReceived("shop", 6)
	r.requireEachOnce(t, 3)
	parked := r.hub.Parked()
	require.Len(t, parked, 3)
	require.Equal(t, exchange.Unreadable, parked[0].Reason)
	require.Zero(t, r.hub.Status("shop").Reconnects)
}

func TestMessagesInHandAreStoredWhenTheirQueueIsDeleted(t *testing.T) {
	t.Parallel()
	r := relay{}.prepare(t).start(t)
	release := blockStore(t, r.hub)
	r.broker.Publish(r.in, numbered(0, 1500)...)
	rig.Await(t, "messages in flight", 1500, func() int64 { return r.hub.Status("shop").Endpoints[0].InFlight })
	_, err := r.broker.Channel().QueueDelete(r.in, false, false, false)
	require.NoError(t, err)
	rig.Await(t, "the deletion being noticed", true, func() bool { return r.hub.Status("shop").Endpoints[0].State == supervisor.Failing })
	release()
	r.requireEachOnce(t, 1500)
}
