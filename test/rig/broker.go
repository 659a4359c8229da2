package rig

import (
	"crypto/rand"
	"slices"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"bitween/test/servers"
)

// Broker is a producer's and a consumer's view of a RabbitMQ.
type Broker struct {
	URL string

	t       T
	channel *amqp.Channel
}

// SharedBroker uses the RabbitMQ that the environment names, or starts one.
func SharedBroker(t T) *Broker {
	url, stop, err := servers.AMQPURL(t.Context())
	Check(t, err)
	t.Cleanup(stop)
	return NewBroker(t, url)
}

// NewBroker connects when it is first used, and again if the broker has restarted.
func NewBroker(t T, url string) *Broker { return &Broker{URL: url, t: t} }

// Channel is in confirm mode.
func (b *Broker) Channel() *amqp.Channel {
	b.t.Helper()
	if b.channel == nil || b.channel.IsClosed() {
		connection, err := amqp.Dial(b.URL)
		Check(b.t, err)
		b.t.Cleanup(func() { _ = connection.CloseDeadline(time.Now().Add(time.Second)) })
		b.channel, err = connection.Channel()
		Check(b.t, err)
		Check(b.t, b.channel.Confirm(false))
	}
	return b.channel
}

// UniqueName lets many runs share a server.
func UniqueName(prefix string) string { return prefix + "-" + rand.Text()[:8] }

// Queue declares a durable queue with a name of its own.
func (b *Broker) Queue(prefix string, arguments amqp.Table) string {
	return b.Declare(UniqueName(prefix), arguments)
}

// Declare declares a durable queue, which is deleted at cleanup.
func (b *Broker) Declare(name string, arguments amqp.Table) string {
	b.t.Helper()
	_, err := b.Channel().QueueDeclare(name, true, false, false, false, arguments)
	Check(b.t, err)
	b.t.Cleanup(func() { _, _ = b.channel.QueueDelete(name, false, false, false) })
	return name
}

// Exchange declares an exchange with a name of its own, which is deleted at cleanup.
func (b *Broker) Exchange(kind string) string {
	name := UniqueName(kind)
	Check(b.t, b.Channel().ExchangeDeclare(name, kind, true, false, false, false, nil))
	b.t.Cleanup(func() { _ = b.channel.ExchangeDelete(name, false, false) })
	return name
}

// Publish sends persistent messages to a queue and waits for their confirms.
func (b *Broker) Publish(queue string, messages ...amqp.Publishing) {
	b.t.Helper()
	b.PublishTo("", queue, messages...)
}

// PublishTo is Publish through an exchange.
func (b *Broker) PublishTo(exchange, routingKey string, messages ...amqp.Publishing) {
	b.t.Helper()
	for some := range slices.Chunk(messages, 1000) {
		confirms := make([]*amqp.DeferredConfirmation, len(some))
		for i, message := range some {
			var err error
			message.DeliveryMode = amqp.Persistent
			confirms[i], err = b.Channel().PublishWithDeferredConfirm(exchange, routingKey, false, false, message)
			Check(b.t, err)
		}
		for _, confirm := range confirms {
			if !confirm.Wait() {
				b.t.Fatalf("the broker did not confirm a message to %q", routingKey)
			}
		}
	}
}

// Depth counts a queue's messages that no consumer has.
func (b *Broker) Depth(queue string) int {
	b.t.Helper()
	state, err := b.Channel().QueueDeclarePassive(queue, true, false, false, false, nil)
	Check(b.t, err)
	return state.Messages
}

// AwaitDepth waits until a queue holds so many messages.
func (b *Broker) AwaitDepth(queue string, want int) {
	b.t.Helper()
	Await(b.t, "the depth of "+queue, want, func() int { return b.Depth(queue) })
}

// Take waits for count messages and removes them from a queue that holds no more.
func (b *Broker) Take(queue string, count int) []amqp.Delivery {
	b.t.Helper()
	tag := UniqueName("rig")
	deliveries, err := b.Channel().Consume(queue, tag, true, false, false, false, nil)
	Check(b.t, err)
	taken := make([]amqp.Delivery, 0, count)
	for giveUp := time.After(patience); len(taken) < count; {
		select {
		case delivery, open := <-deliveries:
			if !open {
				b.t.Fatalf("the broker stopped delivering %s", queue)
			}
			taken = append(taken, delivery)
		case <-giveUp:
			b.t.Fatalf("%s gave %d of %d messages", queue, len(taken), count)
		}
	}
	Check(b.t, b.channel.Cancel(tag, false))
	if extra, more := <-deliveries; more {
		b.t.Fatalf("%s held more than %d messages, such as %.200s", queue, count, extra.Body)
	}
	return taken
}

// Message is JSON with a message id, which may be empty.
func Message(id, body string) amqp.Publishing {
	return amqp.Publishing{MessageId: id, ContentType: "application/json", Body: []byte(body)}
}
