// Package adaptertest is the contract of package adapter, as tests. A provider
// gets all of them by calling Run with a Broker.
package adaptertest

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
	"bitween/test/rig"
)

// Broker is a provider, its delivery, and a running server to try them on.
type Broker struct {
	Provider adapter.Provider
	Delivery adapter.Delivery
	// Address is the server's host and port. Settings leads to that, or to a
	// proxy before it, and has Secret among its secrets.
	Address  string
	Settings func(address string) map[string]any
	Secret   string
	// NewEndpoint makes an empty endpoint, and gives the settings that send to it.
	NewEndpoint func(t *testing.T) (endpoint string, sendTo map[string]any)
	// Missing is an endpoint that does not exist or may not be used, and SendToMissing leads to it.
	Missing       string
	SendToMissing map[string]any
	// Untakeable is a body that the broker never takes.
	Untakeable []byte
	// Poll, for a database, reads an endpoint's rows, and Unpack finds in a row the message that was sent.
	Poll   func(endpoint string) *adapter.Poll
	Unpack func(row *adapter.Incoming)
	Capabilities
}

// Capabilities switch on the tests of what not every broker can do.
type Capabilities struct {
	// KeepsOrder delivers what one batch sent in the order sent.
	KeepsOrder bool
	// CarriesID shows the outgoing id as the incoming one, rather than in a header.
	CarriesID bool
	// MarksRedeliveries sets Incoming.Redelivered.
	MarksRedeliveries bool
	// TextHeaders gives every header back as text.
	TextHeaders bool
	// TellsDepth answers Depth.
	TellsDepth bool
}

// Run runs the suite.
func Run(t *testing.T, b Broker) {
	for name, test := range map[string]func(*trial){
		"a message arrives whole":                   arrivesWhole,
		"only acknowledged messages leave":          onlyAcknowledgedLeave,
		"a spent budget stops receiving":            budgetStopsReceiving,
		"one bad message fails alone":               badMessageFailsAlone,
		"a missing endpoint is an error":            missingEndpoint,
		"a test consumes nothing and leaks nothing": testIsHarmless,
		"discover finds an endpoint":                discovers,
		"a lost server is noticed":                  lossIsNoticed,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newTrial(t, b))
		})
	}
}

func arrivesWhole(t *trial) {
	sent := exchange.Message{MessageID: rig.UniqueName("id"), CorrelationID: "c-1", Body: []byte(`{"name":"Zoë 🍵"}`), Envelope: exchange.Envelope{
		ContentType: "application/json", Headers: exchange.Headers{"tenant": "acme", "raw": []byte{0, 0xff}, "count": int32(7)},
	}}
	expected := sent.Headers
	if t.TextHeaders {
		delete(sent.Headers, "raw")
		expected = exchange.Headers{"tenant": "acme", "count": "7"}
	}
	result := t.send(t.sendTo, sent)[0]
	require.NoError(t, result.Err)
	require.Contains(t, string(result.Response.Body), `"messageId"`)

	got := t.consume().take(1)[0]
	require.Equal(t, []any{sent.Body, sent.CorrelationID, sent.ContentType, false}, []any{got.Body, got.CorrelationID, got.ContentType, got.Redelivered})
	require.Equal(t, expected.Plain(), got.Headers.Plain())
	if t.CarriesID {
		require.Equal(t, sent.MessageID, got.MessageID)
	} else {
		require.Equal(t, sent.MessageID, got.AllHeaders()[adapter.MessageIDHeader])
	}
}

func onlyAcknowledgedLeave(t *trial) {
	t.fill(6)
	first := t.consume()
	got := first.take(6)
	if t.KeepsOrder {
		require.True(t, slices.IsSortedFunc(got, func(a, b adapter.Incoming) int { return strings.Compare(string(a.Body), string(b.Body)) }))
	}
	require.NoError(t, first.Ack(t.Context(), []adapter.Receipt{got[0].Receipt, got[1].Receipt}))
	require.NoError(t, first.stop(), "stopping is no error")
	first.Close()

	keys := func(messages []adapter.Incoming) (keys []string) {
		for _, message := range messages {
			keys = append(keys, message.MessageID+" "+string(message.Body))
		}
		return keys
	}
	again := t.consume().take(4)
	require.ElementsMatch(t, keys(got[2:]), keys(again), "handed back at once, under the same ids")
	require.Equal(t, t.MarksRedeliveries, again[0].Redelivered)
}

func budgetStopsReceiving(t *trial) {
	const count, size = 30, 100 << 10
	for i := range count {
		require.NoError(t, t.send(t.sendTo, exchange.Message{MessageID: fmt.Sprint(i), Body: []byte(strings.Repeat("x", size))})[0].Err)
	}
	t.budget = adapter.NewBudget(1000, size)
	c := t.consume()
	held := c.take(1)
	time.Sleep(500 * time.Millisecond) // nothing announces that no more is coming
	require.Less(t, len(c.arrived), count-1)
	t.budget.Add(0, -count*size)
	for range count - 1 {
		require.NoError(t, c.Ack(t.Context(), []adapter.Receipt{held[0].Receipt}))
		held = c.take(1)
	}
}

func badMessageFailsAlone(t *trial) {
	results := t.send(t.sendTo, numbered(0), exchange.Message{MessageID: "bad", Body: t.Untakeable}, numbered(1))
	require.NoError(t, results[0].Err)
	require.Equal(t, exchange.Unacceptable, exchange.AsFailure(results[1].Err, exchange.Unconfirmed).Kind, results[1].Err)
	require.NoError(t, results[2].Err)
}

func missingEndpoint(t *trial) {
	result := t.send(t.SendToMissing, numbered(0))[0]
	require.Equal(t, exchange.Unroutable, exchange.AsFailure(result.Err, exchange.Unconfirmed).Kind, result.Err)

	connection := t.connect(t.budget)
	consumer, err := connection.Consume(t.Context(), t.reads(t.Missing))
	if err == nil {
		defer consumer.Close()
		err = consumer.Receive(t.Context(), func(...adapter.Incoming) {})
	}
	require.Error(t, err)
	require.NoError(t, connection.Alive().Err(), "other endpoints go on")
}

func testIsHarmless(t *trial) {
	t.fill(1)
	before := t.proxy.Connections()
	checks := t.source.Test(t.Context(), []adapter.Endpoint{t.reads(t.endpoint), t.reads(t.Missing)})
	for _, check := range checks {
		require.Equal(t, strings.Contains(check.Name, t.Missing), check.Status == adapter.Failed, check)
	}
	require.Contains(t, checks[len(checks)-1].Name, t.Missing)
	rig.Await(t, "open connections", before, t.proxy.Connections)
	require.False(t, t.consume().take(1)[0].Redelivered)
}

func discovers(t *trial) {
	t.fill(3)
	var all []adapter.Found
	for cursor := ""; ; {
		found, next, err := t.source.Discover(t.Context(), []string{t.endpoint}, cursor)
		require.NoError(t, err)
		if all, cursor = append(all, found...), next; next == "" {
			break
		}
	}
	// An endpoint that is a URL may come back with the proxy's address.
	ours := slices.IndexFunc(all, func(found adapter.Found) bool { return path.Base(found.Endpoint) == path.Base(t.endpoint) })
	require.GreaterOrEqual(t, ours, 0)
	if t.TellsDepth {
		require.Equal(t, new(int64(3)), all[ours].Depth)
	}
}

func lossIsNoticed(t *trial) {
	c := t.consume()
	t.proxy.Close()
	lost := <-c.ended
	require.Error(t, lost)
	<-c.connection.Alive().Done()

	_, refused := t.source.Connect(t.Context(), adapter.ConnectOptions{})
	require.Error(t, refused)
	checks := t.source.Test(t.Context(), nil)
	require.Equal(t, adapter.Failed, checks[0].Status)
	require.NotContains(t, fmt.Sprint(lost, context.Cause(c.connection.Alive()), refused, checks), t.Secret)
}
