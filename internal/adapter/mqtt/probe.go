package mqtt

import (
	"context"
	"errors"

	"github.com/eclipse/paho.golang/packets"

	"bitween/internal/adapter"
)

// Test implements adapter.Source. It never touches a gateway's session.
func (s *Settings) Test(ctx context.Context, endpoints []adapter.Endpoint) []adapter.Check {
	const name = "connection"
	c, err := s.visit(ctx)
	if err != nil {
		return []adapter.Check{adapter.NewCheck(name, adapter.Failed, "%s", err)}
	}
	c.Close()
	checks := []adapter.Check{adapter.NewCheck(name, adapter.OK, "the broker speaks MQTT 5, and accepts the login")}
	if lacks(c.welcome.Properties.MaximumQOS) {
		checks[0] = adapter.NewCheck(name, adapter.Failed, "the broker takes only QoS 0, so nothing can be delivered, and what is read can be lost; allow QoS 1 there")
	}
	for _, endpoint := range endpoints {
		checks = append(checks, s.testFilter(ctx, endpoint.Name))
	}
	return checks
}

func (s *Settings) testFilter(ctx context.Context, endpoint string) adapter.Check {
	name := "topic " + endpoint
	switch qos, err := s.trySubscribing(ctx, s.filterFor(endpoint)); {
	case err != nil:
		return adapter.NewCheck(name, adapter.Failed, "%s", err)
	case qos == 0:
		return adapter.NewCheck(name, adapter.Failed, grantedQoS0)
	}
	return adapter.NewCheck(name, adapter.OK, "the broker grants QoS 1; the gateway's session is %s", s.Session(endpoint))
}

// trySubscribing stays out of a shared subscription, whose members would lose messages to it.
func (s *Settings) trySubscribing(ctx context.Context, endpoint string) (qos byte, err error) {
	c, err := s.visit(ctx)
	if err != nil {
		return 0, err
	}
	defer c.Close()
	_, filter, shared := cutShare(endpoint)
	if shared && lacks(c.welcome.Properties.SharedSubAvailable) {
		return 0, errors.New("the broker has no shared subscriptions, which $share and consumeOn: everyNode need")
	}
	ctx, cancel := adapter.AwaitAnswer(ctx, answerTimeout)
	defer cancel()
	for err = c.subscribe(ctx, filter, retainedNever); err == nil; {
		var packet packets.Packet
		packet, err = c.next(ctx)
		if answer, ok := packet.(*packets.Suback); ok {
			return grantedQoS(answer)
		}
	}
	return 0, err
}

// Discover implements adapter.Source. MQTT has no list of topics, so it gives the configured ones, if the broker answers.
func (s *Settings) Discover(ctx context.Context, configured []string, _ string) ([]adapter.Found, string, error) {
	c, err := s.visit(ctx)
	if err != nil {
		return nil, "", err
	}
	c.Close()
	found := make([]adapter.Found, len(configured))
	for i, endpoint := range configured {
		found[i].Endpoint = endpoint
	}
	return found, "", nil
}
