package mqtt

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/url"
	"time"

	"github.com/eclipse/paho.golang/packets"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
)

// answerTimeout is how long a broker may take over a login or a subscription.
const answerTimeout = 10 * time.Second

// visit connects under an id of its own, so it evicts nobody, and leaves no session behind.
func (s *Settings) visit(ctx context.Context) (*client, error) {
	return s.open(ctx, &packets.Connect{ClientID: s.clientPrefix() + "-" + rand.Text()[:8], CleanStart: true, Properties: &packets.Properties{}})
}

// resume connects to the session of this id, which the broker makes if it has none.
func (s *Settings) resume(ctx context.Context, id string) (*client, error) {
	return s.open(ctx, &packets.Connect{ClientID: id, Properties: &packets.Properties{
		SessionExpiryInterval: new(uint32(s.SessionExpiry.Std().Seconds())), ReceiveMaximum: new(uint16(s.Prefetch)),
	}})
}

func (s *Settings) open(ctx context.Context, hello *packets.Connect) (*client, error) {
	ctx, cancel := adapter.AwaitAnswer(ctx, answerTimeout)
	defer cancel()
	address, _ := url.Parse(s.URL) // Check has accepted it
	host := net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), defaultPorts[address.Scheme]))
	conn, err := s.TLS.Dial(ctx, host, address.Scheme == "mqtts")
	if err != nil {
		return nil, exchange.Fail(exchange.Unreachable, "%s: %s", host, err)
	}
	password, _ := address.User.Password()
	hello.Username, hello.Password = cmp.Or(s.Username, address.User.Username()), []byte(cmp.Or(s.Password, password))
	hello.UsernameFlag, hello.PasswordFlag = hello.Username != "", len(hello.Password) > 0
	hello.ProtocolName, hello.ProtocolVersion, hello.KeepAlive = "MQTT", 5, uint16(s.KeepAlive.Std().Seconds())

	c := newClient(conn, s.KeepAlive.Std())
	if err := c.logIn(ctx, hello); err != nil {
		c.lose(err)
		failure := exchange.AsFailure(fmt.Errorf("%s: %w", host, err), exchange.Unreachable)
		if failure.Kind != exchange.Unauthorized {
			failure.Kind = exchange.Unreachable
		}
		return nil, failure
	}
	return c, nil
}

func (c *client) logIn(ctx context.Context, hello *packets.Connect) error {
	_ = c.write(ctx, hello) // a failure ends the connection, which next reports
	answer, err := c.next(ctx)
	welcome, ok := answer.(*packets.Connack)
	if !ok {
		return fmt.Errorf("no MQTT 5 greeting; check the port, mqtt:// against mqtts://, the broker's version, and whether a client certificate is needed: %w", cmp.Or(err, errors.New("it sent something else")))
	}
	if welcome.ReasonCode != packets.ConnackSuccess {
		return refusal("refused the connection", welcome.ReasonCode, welcome.Properties)
	}
	c.welcome = welcome
	seconds := hello.KeepAlive
	if demanded := welcome.Properties.ServerKeepAlive; demanded != nil && *demanded > 0 {
		seconds = min(seconds, *demanded)
	}
	go c.keepPinging(time.Duration(seconds) * time.Second / 2)
	return nil
}

// lacks reads one of the broker's switches, which are on unless it says otherwise.
func lacks(feature *byte) bool { return feature != nil && *feature == 0 }
