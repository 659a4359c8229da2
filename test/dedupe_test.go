package test

import (
	"fmt"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/require"

	"bitween/internal/exchange"
	"bitween/test/rig"
)

func TestDeduplication(t *testing.T) {
	t.Parallel()
	m := rig.Message
	for name, c := range map[string]struct {
		relay             relay
		messages          []amqp.Publishing
		documents, parked int
	}{
		"one id twice in one batch":     {relay{}, []amqp.Publishing{m("a", `1`), m("a", `1`)}, 1, 0},
		"one id with another body":      {relay{}, []amqp.Publishing{m("a", `1`), m("a", `2`)}, 1, 1},
		"equal bodies without a key":    {relay{}, []amqp.Publishing{m("", `1`), m("", `1`)}, 2, 0},
		"a window of 0":                 {relay{source: `dedupeWindow: 0`}, []amqp.Publishing{m("a", `1`), m("a", `1`)}, 2, 0},
		"dedupeKey replaces the id":     {relay{gateway: `dedupeKey: .n`}, []amqp.Publishing{m("a", `{"n":1}`), m("b", `{"n":1}`), m("a", `{"n":2}`)}, 2, 0},
		"a null key falls back":         {relay{gateway: `dedupeKey: .n`}, []amqp.Publishing{m("a", `{}`), m("b", `{}`), m("a", `{}`)}, 2, 0},
		"an empty key falls back":       {relay{gateway: `dedupeKey: .n`}, []amqp.Publishing{m("a", `{"n":""}`), m("b", `{"n":""}`)}, 2, 0},
		"a list of nulls falls back":    {relay{gateway: `dedupeKey: '[.n, .m]'`}, []amqp.Publishing{m("a", `{}`), m("b", `{}`)}, 2, 0},
		"a failing key falls back":      {relay{gateway: `dedupeKey: .n`}, []amqp.Publishing{m("a", `[]`), m("b", `[]`), m("a", `[]`)}, 2, 0},
		"an invalid body keeps its key": {relay{gateway: `dedupeKey: .n`}, []amqp.Publishing{m("a", `{`), m("a", `{`)}, 1, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := c.relay.prepare(t)
			r.broker.Publish(r.in, c.messages...)
			r.start(t).hub.AwaitReceived("shop", len(c.messages))
			require.Equal(t, c.documents, r.hub.Count("kind=document"))
			require.Len(t, r.hub.Parked(), c.parked)
			require.Zero(t, r.hub.Terminate())
			require.Zero(t, r.broker.Depth(r.in), "all were acknowledged")
		})
	}
}

func TestKeyOutlivesARestartButNotItsWindow(t *testing.T) {
	t.Parallel()
	r := relay{}.prepare(t).start(t)
	r.broker.Publish(r.in, numbered(0, 1)...)
	r.hub.AwaitReceived("shop", 1)
	r.hub.Terminate()
	r.broker.Publish(r.in, numbered(0, 1)...)
	r.hub.Start().AwaitReceived("shop", 1)
	require.Equal(t, 1, r.hub.Count("kind=document"))

	r.source = `dedupeWindow: 50ms`
	r.hub.Apply(r.config())
	time.Sleep(100 * time.Millisecond)
	r.broker.Publish(r.in, numbered(0, 1)...)
	r.hub.AwaitCount("kind=document", 2)
}

func TestOneIDFannedOutToTwoQueues(t *testing.T) {
	t.Parallel()
	for scope, documents := range map[string]int{"endpoint": 2, "dataSource": 1} {
		r := relay{source: "dedupeScope: " + scope}.prepare(t).start(t)
		second := r.broker.Queue("second", nil)
		r.hub.Apply(fmt.Sprintf(`busGateways: [{name: second, informationType: order, dataSource: shop, endpoint: %s}]`, second))
		r.broker.Publish(r.in, numbered(0, 1)...)
		r.broker.Publish(second, numbered(0, 1)...)
		r.hub.AwaitReceived("shop", 2)
		require.Equal(t, documents, r.hub.Count("kind=document"), scope)
	}
}

func TestRedeliveredEqualBodyWithoutKeyIsParked(t *testing.T) {
	t.Parallel()
	r := relay{}.prepare(t).start(t)
	r.broker.Publish(r.in, rig.Message("", `{"n":0}`))
	original := r.hub.AwaitFirst("kind=document")
	r.hub.Terminate()

	r.broker.Publish(r.in, rig.Message("", `{"n":0}`), rig.Message("", `{"n":1}`))
	for range 2 {
		_, got, err := r.broker.Channel().Get(r.in, false)
		require.NoError(t, err)
		require.True(t, got)
	}
	require.NoError(t, r.broker.Channel().Close()) // marks both as redelivered
	r.hub.Start().AwaitReceived("shop", 2)

	parked := r.hub.Parked()
	require.Len(t, parked, 1)
	require.Equal(t, exchange.PossibleDuplicate, parked[0].Reason)
	require.Equal(t, original.ID, parked[0].Original)
	r.requireEachOnce(t, 2)
}
