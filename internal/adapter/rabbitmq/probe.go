package rabbitmq

import (
	"context"
	"errors"

	"github.com/dustin/go-humanize/english"
	amqp "github.com/rabbitmq/amqp091-go"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
)

// Test implements adapter.Source.
func (s *Settings) Test(ctx context.Context, endpoints []adapter.Endpoint) []adapter.Check {
	c, failure := s.connect(ctx, adapter.ConnectOptions{Name: "bitween test"})
	switch {
	case failure != nil && failure.Kind == exchange.Unauthorized:
		return []adapter.Check{adapter.NewCheck("connection", adapter.OK, "the broker answers"), adapter.NewCheck("authentication", adapter.Failed, "%s", failure)}
	case failure != nil:
		return []adapter.Check{adapter.NewCheck("connection", adapter.Failed, "%s; check url and tls, and that this node can reach the broker", failure)}
	}
	defer c.Close()
	checks := []adapter.Check{
		adapter.NewCheck("connection", adapter.OK, "RabbitMQ %v at %s", c.amqp.Properties["version"], c.host),
		adapter.NewCheck("authentication", adapter.OK, "logged in to the virtual host %q", c.amqp.Config.Vhost),
	}
	for _, endpoint := range endpoints {
		checks = append(checks, c.testQueue(ctx, endpoint))
	}
	if s.ManagementURL != "" {
		check := adapter.NewCheck("management", adapter.OK, "it lists the queues")
		if _, _, err := s.listQueues(ctx, 1); err != nil {
			check = adapter.NewCheck("management", adapter.Warning, "%s; only Discover needs it", err)
		}
		checks = append(checks, check)
	}
	return checks
}

func (c *connection) testQueue(ctx context.Context, endpoint adapter.Endpoint) adapter.Check {
	name := "queue " + endpoint.Name
	depth, err := c.Depth(ctx, endpoint.Name)
	if hasCode(err, amqp.NotFound) && endpoint.Settings.(*Settings).Declare != nil {
		return adapter.NewCheck(name, adapter.Warning, "it does not exist yet; the gateway declares it when it runs")
	}
	if err == nil {
		err = c.checkReadable(ctx, endpoint.Name)
	}
	if err != nil {
		return adapter.NewCheck(name, adapter.Failed, "%s", explainQueue(err))
	}
	return adapter.NewCheck(name, adapter.OK, "it can be read, and holds %s", english.Plural(int(depth), "message", ""))
}

// checkReadable is needed because a passive declare takes no right to read. It
// asks for a consumer with a bad argument: the broker judges the permission
// first, then refuses the argument, so nothing is ever delivered.
func (c *connection) checkReadable(ctx context.Context, queue string) error {
	_, err := onSpareChannel(ctx, c, func(channel *amqp.Channel) (any, error) {
		if err := channel.Qos(1, 0, false); err != nil {
			return nil, err
		}
		return channel.Consume(queue, "bitween-test", false, false, false, false, amqp.Table{"x-priority": "only a test"})
	})
	if hasCode(err, amqp.PreconditionFailed) && !isStream(err) {
		return nil
	}
	return err
}

// Depth implements adapter.Connection. It leaves out what consumers hold.
func (c *connection) Depth(ctx context.Context, queue string) (int64, error) {
	return onSpareChannel(ctx, c, func(channel *amqp.Channel) (int64, error) {
		state, err := channel.QueueDeclarePassive(queue, true, false, false, false, nil)
		return int64(state.Messages), err
	})
}

// onSpareChannel is for a request whose refusal closes its channel.
func onSpareChannel[T any](ctx context.Context, c *connection, request func(*amqp.Channel) (T, error)) (T, error) {
	return within(ctx, func() (T, error) {
		channel, err := c.amqp.Channel()
		if err != nil {
			return *new(T), err
		}
		defer channel.Close()
		return request(channel)
	}, func(T) {})
}

func hasCode(err error, code int) bool {
	refusal, ok := errors.AsType[*amqp.Error](err)
	return ok && refusal.Server && refusal.Code == code
}
