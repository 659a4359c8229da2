// Package rabbitmq reads from and publishes to RabbitMQ over AMQP 0-9-1.
package rabbitmq

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	amqp "github.com/rabbitmq/amqp091-go"

	"bitween/internal/adapter"
	"bitween/internal/expr"
	"bitween/internal/spec"
)

// Provider is the data source.
var Provider = adapter.Provider{
	NewSettings:         func() adapter.Source { return new(Settings) },
	NewEndpointSettings: func() any { return new(QueueSettings) },
}

// Delivery publishes. Several batches at once keep the broker busy while one waits for its confirms.
var Delivery = adapter.Delivery{
	Providers:   []string{"rabbitmq"},
	NewSettings: func() adapter.Destination { return new(PublishSettings) },
	Batch:       maxBatch, Parallel: 4,
}

const (
	maxBatch = 500
	// maxShortString is AMQP's limit on names, routing keys and ids.
	maxShortString = 255
)

// Settings are a data source's.
type Settings struct {
	URL       []string      `json:"url" required:"true" secret:"url" doc:"amqp://user:password@host:5672/vhost, or amqps://. A list is tried in order."`
	Username  string        `json:"username" doc:"Replaces the URL's user."`
	Password  string        `json:"password" secret:"true" doc:"Replaces the URL's password, and needs no percent-encoding."`
	Vhost     string        `json:"vhost" doc:"Replaces the URL's virtual host."`
	Heartbeat spec.Duration `json:"heartbeat" default:"10s" min:"1s" max:"10m" doc:"A connection that is silent for twice this long counts as lost."`
	TLS       adapter.TLS   `json:"tls" doc:"For amqps. With a client certificate and no user, the certificate logs in (SASL EXTERNAL)."`

	ManagementURL string `json:"managementUrl" secret:"url" doc:"The management API, such as http://host:15672, for Discover to list every queue. It logs in as the same user unless it names another."`
	QueueSettings
}

// QueueSettings may be set for each gateway.
type QueueSettings struct {
	Prefetch int          `json:"prefetch" default:"2000" min:"1" max:"65535" doc:"The most unacknowledged messages that the broker sends for one queue."`
	Declare  *Declaration `json:"declare" doc:"Creates the queue, durable, and its bindings. Left out, the queue must exist."`
}

// Declaration is a queue to create.
type Declaration struct {
	Type      string         `json:"type" enum:"classic,quorum" doc:"The queue's type. Left out, the virtual host's default."`
	Arguments map[string]any `json:"arguments" doc:"Further arguments, such as x-dead-letter-exchange."`
	Bindings  []Binding      `json:"bindings" doc:"Bindings to exchanges that exist."`
}

// Binding ties a declared queue to an exchange.
type Binding struct {
	Exchange   string         `json:"exchange" required:"true" doc:"The exchange."`
	RoutingKey string         `json:"routingKey" doc:"The binding's key or pattern."`
	Arguments  map[string]any `json:"arguments" doc:"For a headers exchange, what to match."`
}

// PublishSettings are a delivery's.
type PublishSettings struct {
	Exchange   expr.Template            `json:"exchange" label:"true" doc:"The exchange. Left out, the default one, where the routing key is a queue's name."`
	RoutingKey expr.Template            `json:"routingKey" label:"true" doc:"The routing key."`
	Headers    map[string]expr.Template `json:"headers" secret:"true" doc:"Headers to add to the producer's."`
	Timeout    spec.Duration            `json:"timeout" default:"30s" min:"100ms" max:"10m" doc:"How long to wait for a confirm, unless the broker has said that it is blocked."`
}

// Check implements spec.Checker. It never quotes a URL, which may hold a password.
func (s *Settings) Check() (problems spec.Problems) {
	for _, address := range s.URL {
		uri, err := amqp.ParseURI(address)
		switch parsed, _ := url.Parse(address); {
		case !strings.HasPrefix(address, "amqp://") && !strings.HasPrefix(address, "amqps://"):
			problems.Add("url", "must start with amqp:// or amqps://")
		case err != nil || parsed.Fragment != "" || strings.Contains(parsed.EscapedPath()+parsed.RawQuery, "@"):
			problems.Add("url", "is not a valid URL; percent-encode characters such as / ? # @ and spaces in the password and virtual host, or use the password and vhost settings")
		case strings.Contains(parsed.Host, ","):
			problems.Add("url", "names several hosts; give a list of URLs instead")
		case uri.Scheme == "amqp" && s.TLS != adapter.TLS{}:
			problems.Add("url", "must start with amqps:// for the tls settings to apply")
		}
	}
	if s.ManagementURL != "" {
		if err := adapter.CheckWebURL(s.ManagementURL); err != nil {
			problems.Add("managementUrl", "%s", err)
		}
	}
	return problems
}

// CheckEndpoint implements adapter.Source.
func (s *Settings) CheckEndpoint(queue string) error {
	if len(queue) > maxShortString {
		return fmt.Errorf("a queue's name has at most %d bytes", maxShortString)
	}
	if strings.Contains(queue, "://") {
		return errors.New("must be a queue's name, not a URL")
	}
	return nil
}

// Check implements spec.Checker.
func (s *PublishSettings) Check() (problems spec.Problems) {
	if s.Exchange.IsZero() && s.RoutingKey.IsZero() {
		problems.Add("routingKey", "is required without an exchange; give the name of the queue")
	}
	return problems
}
