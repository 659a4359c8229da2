package amqp10

import (
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize/english"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
)

// Test implements adapter.Source.
func (s *Settings) Test(ctx context.Context, endpoints []adapter.Endpoint) []adapter.Check {
	c, failure := s.connect(ctx, adapter.ConnectOptions{Name: "bitween test"})
	if failure != nil && failure.Kind != exchange.Unauthorized {
		return []adapter.Check{adapter.NewCheck("connection", adapter.Failed, "%s; check url and tls, and that this node can reach the broker", failure)}
	}
	if failure != nil {
		return []adapter.Check{adapter.NewCheck("connection", adapter.OK, "the broker answers"), adapter.NewCheck("authentication", adapter.Failed, "%s", failure)}
	}
	defer c.Close()
	checks := []adapter.Check{
		adapter.NewCheck("connection", adapter.OK, "%s at %s", c.product(), c.broker.hostAndPort()),
		adapter.NewCheck("authentication", adapter.OK, "logged in"),
	}
	for _, endpoint := range endpoints {
		checks = append(checks, c.testAddress(ctx, endpoint.Name))
	}
	return checks
}

func (c *connection) product() string {
	if properties := c.amqp.Properties(); properties["product"] != nil && properties["version"] != nil {
		return fmt.Sprint(properties["product"], " ", properties["version"])
	}
	return "an AMQP 1.0 broker"
}

// testAddress attaches a link and gives it no credit, so nothing is delivered.
func (c *connection) testAddress(ctx context.Context, address string) adapter.Check {
	name := "address " + address
	state, untold := c.askAbout(ctx, address)
	if state.stream {
		return adapter.NewCheck(name, adapter.Failed, "%s", errStream)
	}
	if state.autoDelete {
		return adapter.NewCheck(name, adapter.Warning, "the queue is deleted, with its messages, when its last consumer leaves, so reading it was not tried")
	}
	if errors.Is(untold, context.DeadlineExceeded) {
		return adapter.NewCheck(name, adapter.Warning, "the broker did not answer about it; look for a memory or disk alarm")
	}
	receiver, err := c.newReceiver(ctx, address)
	if err != nil {
		return adapter.NewCheck(name, adapter.Failed, "%s", err)
	}
	briefly(receiver.end)
	if untold != nil {
		return adapter.NewCheck(name, adapter.OK, "it can be read")
	}
	return adapter.NewCheck(name, adapter.OK, "it can be read, and holds %s", english.Plural(int(state.depth), "message", ""))
}

// Discover implements adapter.Source. AMQP 1.0 cannot list addresses, so it gives the configured ones.
func (s *Settings) Discover(ctx context.Context, configured []string, _ string) ([]adapter.Found, string, error) {
	c, failure := s.connect(ctx, adapter.ConnectOptions{Name: "bitween discover"})
	if failure != nil {
		return nil, "", failure
	}
	defer c.Close()
	found := make([]adapter.Found, len(configured))
	for i, address := range configured {
		found[i].Endpoint = address
	}
	adapter.Measure(ctx, c, found)
	return found, "", nil
}
