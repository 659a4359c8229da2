package amqp10

import (
	"context"
	"net/url"
	"testing"
	"time"

	"github.com/Azure/go-amqp"
	"github.com/stretchr/testify/require"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
	"bitween/internal/spec"
	"bitween/test/rig"
)

func sourceAt(t *testing.T, address string, change func(*url.URL)) *Settings {
	parsed, err := url.Parse(address)
	require.NoError(t, err)
	change(parsed)
	s := new(Settings)
	require.Empty(t, spec.Decode(map[string]any{"url": parsed.String()}, s))
	return s
}

func logins(t *testing.T, address string) {
	for words, change := range map[string]func(*url.URL){
		"logged in":              func(u *url.URL) { u.User = nil },
		"the login was refused":  func(u *url.URL) { u.User = url.UserPassword("nobody", "wrong") },
		"check the virtual host": func(u *url.URL) { u.Path = "/missing" },
	} {
		t.Run(words, func(t *testing.T) {
			t.Parallel()
			checks := sourceAt(t, address, change).Test(t.Context(), nil)
			require.Len(t, checks, 2)
			require.Contains(t, checks[1].Message, words)
		})
	}
}

func autoDeleteQueueOutlivesATest(t *testing.T, address string) {
	broker, s := rig.NewBroker(t, address), sourceAt(t, address, func(*url.URL) {})
	queue, err := broker.Channel().QueueDeclare(rig.UniqueName("fleeting"), true, true, false, false, map[string]any{"x-expires": 60_000})
	require.NoError(t, err)
	require.Equal(t, adapter.Warning, s.Test(t.Context(), []adapter.Endpoint{{Name: rabbitQueues + queue.Name, Settings: s}})[2].Status)
	require.Zero(t, broker.Depth(queue.Name))
}

func messageThatClosesItsLinkFailsAlone(t *testing.T, address string) {
	queue := rabbitQueues + rig.NewBroker(t, address).Queue("closing", nil)
	c, failure := sourceAt(t, address, func(*url.URL) {}).connect(t.Context(), adapter.ConnectOptions{})
	require.Nil(t, failure)
	defer c.Close()
	var transfers []*transfer
	for _, body := range [][][]byte{{{1}}, nil, {{3}}} {
		transfers = append(transfers, &transfer{queue, &amqp.Message{Properties: &amqp.MessageProperties{MessageID: "a"}, Data: body}, new(adapter.Result)})
	}
	(&SendSettings{Timeout: spec.Duration(time.Minute)}).sendEachOnItsMerits(t.Context(), c, transfers)
	require.NoError(t, transfers[0].result.Err)
	require.Equal(t, exchange.Unacceptable, exchange.AsFailure(transfers[1].result.Err, "").Kind, transfers[1].result.Err)
	require.NoError(t, transfers[2].result.Err)
}

// RabbitMQ passes on the annotation in which Service Bus tells of a lock.
func noCreditWhileALockRunsOut(t *testing.T, address string) {
	broker := rig.NewBroker(t, address)
	queue, s := broker.Queue("locked", nil), sourceAt(t, address, func(*url.URL) {})
	c, failure := s.connect(t.Context(), adapter.ConnectOptions{Budget: adapter.NewBudget(100, 1<<20)})
	require.Nil(t, failure)
	defer c.Close()
	send := func(lockedFor time.Duration) {
		message := &amqp.Message{Properties: &amqp.MessageProperties{MessageID: "a"}, Annotations: amqp.Annotations{lockedUntilAnnotation: time.Now().Add(lockedFor)}, Data: [][]byte{nil}}
		_, err := c.send(t.Context(), []*transfer{{rabbitQueues + queue, message, new(adapter.Result)}}, time.Minute)
		require.NoError(t, err)
	}
	opened, err := c.Consume(t.Context(), adapter.Endpoint{Name: rabbitQueues + queue, Settings: s})
	require.NoError(t, err)
	reading, arrived := opened.(*consumer), make(chan adapter.Receipt, 2)
	reading.connection.broker.serviceBus = true
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go reading.Receive(ctx, func(in ...adapter.Incoming) { arrived <- in[0].Receipt }) //nolint:errcheck // what arrives tells

	send(0)
	first := <-arrived
	rig.Await(t, "credit", 0, func() int {
		reading.mu.Lock()
		defer reading.mu.Unlock()
		return reading.credit
	})
	send(time.Hour)
	require.Equal(t, 1, broker.Depth(queue))
	require.ErrorIs(t, reading.Ack(t.Context(), []adapter.Receipt{first}), errLockLost)
	require.NoError(t, reading.Ack(t.Context(), []adapter.Receipt{<-arrived}))
}

func TestServiceBusIsAskedForNoSettleMode(t *testing.T) {
	asked := broker{serviceBus: true}.receiverOptions()
	require.Nil(t, asked.RequestedSenderSettleMode)
	require.Nil(t, asked.SettlementMode)
	require.Equal(t, "unsettled", broker{}.receiverOptions().RequestedSenderSettleMode.String())
}
