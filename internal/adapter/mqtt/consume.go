package mqtt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/eclipse/paho.golang/packets"

	"bitween/internal/adapter"
)

// Whether a subscription is sent the retained messages.
const (
	retainedIfNew = 1
	retainedNever = 2
)

const (
	grantedQoS0   = "the broker grants only QoS 0, so what is sent while Bitween is away or crashes is lost; allow QoS 1 there"
	publishedQoS0 = "messages are published at QoS 0, so those sent while Bitween is away or crashes are lost; have the producers use QoS 1"
)

// consumer has a session of its own. Acknowledgements go in a connection's order
// and pausing is disconnecting, so gateways that shared one would hold each other up.
type consumer struct {
	*client
	budget     *adapter.Budget
	idProperty string
	// first is the answer to the subscription, or a message that came before it.
	first packets.Packet
	// advice is about the whole session.
	advice string
	untie  func() bool
}

// Consume implements adapter.Connection. It returns once the broker keeps messages for the endpoint.
func (c *connection) Consume(ctx context.Context, endpoint adapter.Endpoint) (adapter.Consumer, error) {
	settings := endpoint.Settings.(*Settings)
	id := settings.sessionID(endpoint.Name, c.options.Node)
	session, err := settings.resume(ctx, id)
	if err != nil {
		return nil, err
	}
	opened := &consumer{client: session, budget: c.options.Budget, idProperty: settings.MessageIDProperty}
	opened.advice = settings.judgeSession(id, endpoint.Name, session.welcome)
	opened.untie = context.AfterFunc(c.alive, func() { session.lose(context.Cause(c.alive)) })
	if err := opened.start(ctx, settings.filterFor(endpoint.Name)); err != nil {
		opened.Close()
		return nil, err
	}
	return opened, nil
}

// sessionsSeen tells a lost session from a first one, for as long as this process runs.
var sessionsSeen sync.Map

func (s *Settings) judgeSession(id, endpoint string, welcome *packets.Connack) (advice string) {
	log := slog.With("dataSource", s.identity.DataSource, "endpoint", endpoint, "clientId", id)
	_, seen := sessionsSeen.LoadOrStore([2]string{s.URL, id}, true)
	switch {
	case welcome.SessionPresent:
	case seen:
		log.Warn("the broker has lost the session, and any messages that waited in it")
		return fmt.Sprintf("at %s the broker had lost this gateway's session, and any messages that waited in it; check its persistence, and sessionExpiry", time.Now().UTC().Format(time.RFC3339))
	default:
		log.Info("the broker had no session; unless this gateway is new, messages were lost while Bitween was away")
	}
	if granted := welcome.Properties.SessionExpiryInterval; granted != nil && *granted < uint32(s.SessionExpiry.Std().Seconds()) {
		return fmt.Sprintf("the broker keeps a session for only %s, which is less than sessionExpiry", time.Duration(*granted)*time.Second)
	}
	return ""
}

func (c *client) subscribe(ctx context.Context, filter string, retained byte) error {
	return c.write(ctx, &packets.Subscribe{PacketID: 1, Properties: &packets.Properties{}, Subscriptions: []packets.SubOptions{{Topic: filter, QoS: 1, RetainHandling: retained}}})
}

func grantedQoS(answer *packets.Suback) (byte, error) {
	code := byte(firstRefusal)
	if len(answer.Reasons) > 0 {
		code = answer.Reasons[0]
	}
	if code >= firstRefusal {
		return 0, refusal("refused the subscription", code, answer.Properties)
	}
	return code, nil
}

// start leaves the answer to Receive if a backlog comes first, since that may not fit the budget.
func (c *consumer) start(ctx context.Context, filter string) (err error) {
	ctx, cancel := adapter.AwaitAnswer(ctx, answerTimeout)
	defer cancel()
	if err := c.subscribe(ctx, filter, retainedIfNew); err != nil {
		return err
	}
	if c.first, err = c.next(ctx); err != nil {
		return err
	}
	if answer, ok := c.first.(*packets.Suback); ok {
		_, err = grantedQoS(answer)
	}
	return err
}

func (c *consumer) Receive(ctx context.Context, accept func(...adapter.Incoming)) error {
	err := c.take(c.first, accept)
	for c.first = nil; err == nil && ctx.Err() == nil && c.budget.Wait(ctx) == nil; {
		var packet packets.Packet
		if packet, err = c.next(ctx); err == nil {
			err = c.take(packet, accept)
		}
	}
	if errors.Is(err, context.Cause(ctx)) {
		return nil
	}
	return err
}

func (c *consumer) take(packet packets.Packet, accept func(...adapter.Incoming)) error {
	switch packet := packet.(type) {
	case *packets.Suback:
		qos, err := grantedQoS(packet)
		if qos == 0 { // Refusing to go on would lose every message instead of some.
			c.advice = grantedQoS0
		}
		return err
	case *packets.Publish:
		in := incoming(packet, c.idProperty)
		if in.Advice = c.advice; packet.QoS == 0 {
			in.Advice = cmp.Or(c.advice, publishedQoS0)
		}
		accept(in)
	}
	return nil
}

// AcksInAnyOrder implements adapter.Consumer.
func (c *consumer) AcksInAnyOrder() bool { return false }

func (c *consumer) Ack(ctx context.Context, receipts []adapter.Receipt) error {
	acks := make([]packets.Packet, 0, len(receipts))
	for _, one := range receipts {
		if id := one.(uint16); id != 0 { // QoS 0 has no id
			acks = append(acks, &packets.Puback{PacketID: id, Properties: &packets.Properties{}})
		}
	}
	return c.write(ctx, acks...)
}

// Close does not unsubscribe: the broker goes on collecting.
func (c *consumer) Close() {
	c.untie()
	c.client.Close()
}
