package kafka

import (
	"context"
	"slices"

	"github.com/dustin/go-humanize/english"
	"github.com/twmb/franz-go/pkg/kadm"

	"bitween/internal/adapter"
)

// Test implements adapter.Source. It joins no group, which would disturb those who are in it.
func (s *Settings) Test(ctx context.Context, endpoints []adapter.Endpoint) (checks []adapter.Check) {
	c, silent, err := s.connect(ctx, adapter.ConnectOptions{})
	if err != nil {
		checks = append(checks, adapter.NewCheck("connection", adapter.Failed, "%s", err))
	} else {
		defer c.Close()
		checks = append(checks, adapter.NewCheck("connection", adapter.OK, "reached %s", english.Plural(len(c.client.DiscoveredBrokers())-len(silent), "broker", "")))
	}
	if s.Mechanism == "PLAIN" && !s.usesTLS() {
		checks = append(checks, adapter.NewCheck("login", adapter.Warning, "PLAIN without TLS sends the password as it is; set useTls, or use SCRAM"))
	}
	if err != nil {
		return checks
	}
	for _, problem := range silent {
		checks = append(checks, adapter.NewCheck("brokers", adapter.Warning, "%s; the partitions that it leads cannot be used", problem))
	}
	for _, endpoint := range endpoints {
		checks = append(checks, c.testTopic(ctx, endpoint.Name))
	}
	return checks
}

func (c *connection) testTopic(ctx context.Context, topic string) adapter.Check {
	name := "topic " + topic
	described, err := c.describe(ctx, topic, true)
	if err != nil {
		return adapter.NewCheck(name, adapter.Failed, "%s", c.explain(topic, err))
	}
	if rights := kadm.DecodeACLOperations(described.AuthorizedOperations); len(rights) > 0 && !slices.Contains(rights, kadm.OpRead) {
		return adapter.NewCheck(name, adapter.Failed, "this user may not read it; allow Read")
	}
	lag, err := c.Depth(ctx, topic)
	if err != nil {
		return adapter.NewCheck(name, adapter.Failed, "%s", err)
	}
	return adapter.NewCheck(name, adapter.OK, "it has %s; the group %s has a lag of %d", english.Plural(len(described.Partitions), "partition", ""), c.settings.groupFor(topic), lag)
}

// Discover implements adapter.Source. It leaves out Kafka's own topics. A cursor is the last name of its page.
func (s *Settings) Discover(ctx context.Context, _ []string, cursor string) (found []adapter.Found, next string, err error) {
	c, _, err := s.connect(ctx, adapter.ConnectOptions{})
	if err != nil {
		return nil, "", err
	}
	defer c.Close()
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	topics, err := c.admin.ListTopics(ctx)
	if err != nil {
		return nil, "", explainConnecting(err)
	}
	names := slices.DeleteFunc(topics.Names(), func(name string) bool { return name <= cursor })
	if len(names) > adapter.DiscoverPage {
		names, next = names[:adapter.DiscoverPage], names[adapter.DiscoverPage-1]
	}
	found = make([]adapter.Found, len(names))
	for i, name := range names {
		found[i].Endpoint = name
	}
	adapter.Measure(ctx, c, found)
	return found, next, nil
}
