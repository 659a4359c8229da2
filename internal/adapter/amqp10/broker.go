package amqp10

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	"github.com/Azure/go-amqp"
)

// broker is what the settings say of where to connect, and as whom.
type broker struct {
	host, port     string
	secure         bool
	user, password string
	vhost          string
	serviceBus     bool
	// entity is the one queue or topic that a Service Bus key is for, if it names one.
	entity string
}

// broker never quotes the URL in an error, since it holds a secret.
func (s *Settings) broker() (broker, error) {
	parse := parseURL
	if strings.HasPrefix(strings.ToLower(s.URL), connectionStringStart) {
		parse = parseConnectionString
	}
	b, err := parse(s.URL)
	b.user, b.password, b.vhost = cmp.Or(s.Username, b.user), cmp.Or(s.Password, b.password), cmp.Or(s.Vhost, b.vhost)
	return b, err
}

func parseURL(text string) (broker, error) {
	parsed, err := url.Parse(text)
	switch {
	case !strings.HasPrefix(text, "amqp://") && !strings.HasPrefix(text, "amqps://"):
		return broker{}, errors.New("must start with amqp://, amqps:// or, for Azure Service Bus, Endpoint=sb://")
	case err != nil || parsed.Hostname() == "" || strings.ContainsAny(text, "?#") || strings.ContainsAny(parsed.EscapedPath(), "@;"):
		return broker{}, errors.New("is not a valid URL, or has a query; percent-encode characters such as / ? # @ and spaces in the password and virtual host, or use the password and vhost settings")
	case strings.Contains(parsed.Host, ","):
		return broker{}, errors.New("names several hosts; give one, or a load balancer's")
	}
	password, _ := parsed.User.Password()
	return broker{
		host: parsed.Hostname(), port: parsed.Port(), secure: parsed.Scheme == "amqps",
		user: parsed.User.Username(), password: password, vhost: strings.TrimPrefix(parsed.Path, "/"),
	}, nil
}

func (b broker) hostAndPort() string {
	if b.secure {
		return net.JoinHostPort(b.host, cmp.Or(b.port, "5671"))
	}
	return net.JoinHostPort(b.host, cmp.Or(b.port, "5672"))
}

func (b broker) checkAddress(address string) error {
	if b.entity != "" && !strings.HasPrefix(strings.ToLower(address+"/"), strings.ToLower(b.entity+"/")) {
		return fmt.Errorf("the connection string is only for its EntityPath, %q", b.entity)
	}
	return checkAddress(address)
}

func (b broker) defaultPrefetch() int {
	if b.serviceBus {
		return 100 // a lock runs from when a message is sent, so few may wait
	}
	return 2000
}

// receiverOptions make a link fail unless the broker leaves messages unsettled.
// Service Bus does that unasked, but answers such a request with the mixed mode, which the library refuses.
func (b broker) receiverOptions() *amqp.ReceiverOptions {
	options := &amqp.ReceiverOptions{Credit: -1}
	if !b.serviceBus {
		options.RequestedSenderSettleMode, options.SettlementMode = amqp.SenderSettleModeUnsettled.Ptr(), amqp.ReceiverSettleModeFirst.Ptr()
	}
	return options
}
