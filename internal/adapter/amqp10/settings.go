// Package amqp10 reads from and sends to brokers that speak AMQP 1.0, such as
// RabbitMQ 4 and Azure Service Bus.
package amqp10

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"bitween/internal/adapter"
	"bitween/internal/expr"
	"bitween/internal/spec"
)

// Provider is the data source.
var Provider = adapter.Provider{
	NewSettings:         func() adapter.Source { return new(Settings) },
	NewEndpointSettings: func() any { return new(LinkSettings) },
}

// Delivery sends. Several batches at once keep the broker busy while one waits for its outcomes.
var Delivery = adapter.Delivery{
	Providers:   []string{"amqp10"},
	NewSettings: func() adapter.Destination { return new(SendSettings) },
	Batch:       500, Parallel: 4,
}

// maxAddress keeps a request for a link within one frame. The library closes the connection over a larger one.
const maxAddress = 2000

// Settings are a data source's.
type Settings struct {
	URL         string        `json:"url" required:"true" secret:"url" doc:"amqp://user:password@host:5672, or amqps://, or an Azure Service Bus connection string. A path is the virtual host."`
	Username    string        `json:"username" doc:"Replaces the URL's user. With no user and no client certificate, the login is anonymous."`
	Password    string        `json:"password" secret:"true" doc:"Replaces the URL's password, and needs no percent-encoding."`
	Vhost       string        `json:"vhost" doc:"Replaces the URL's virtual host. It is RabbitMQ's kind, sent as the host name vhost:NAME."`
	Hostname    string        `json:"hostname" doc:"The host name to ask the broker for, if not the URL's. Other brokers choose a virtual host by it."`
	IdleTimeout spec.Duration `json:"idleTimeout" default:"1m" min:"2s" max:"10m" doc:"A connection that is silent for this long counts as lost."`
	TLS         adapter.TLS   `json:"tls" doc:"For amqps. With a client certificate and no user, the certificate logs in (SASL EXTERNAL)."`
	LinkSettings
}

// LinkSettings may be set for each gateway.
type LinkSettings struct {
	Prefetch int `json:"prefetch" min:"1" max:"65535" doc:"The most unsettled messages that the broker sends for one address. Left out, 2000, or 100 with a Service Bus connection string."`
}

// SendSettings are a delivery's.
type SendSettings struct {
	Address expr.Template            `json:"address" label:"true" required:"true" doc:"Where to send: /queues/NAME or /exchanges/NAME/KEY on RabbitMQ, a queue's or topic's name on Service Bus."`
	GroupID expr.Template            `json:"groupId" doc:"The group-id, which is Service Bus's session id. One group's messages are sent in order."`
	Headers map[string]expr.Template `json:"headers" secret:"true" doc:"Application properties to add to the producer's."`
	Timeout spec.Duration            `json:"timeout" default:"30s" min:"100ms" max:"10m" doc:"How long to wait for the broker to accept a message."`
}

// Check implements spec.Checker.
func (s *Settings) Check() (problems spec.Problems) {
	switch b, err := s.broker(); {
	case err != nil:
		problems.Add("url", "%s", err)
	case holdsKey(b.host + b.vhost + s.Username + s.Hostname):
		problems.Add("url", "%s", errStrayKey)
	case !b.secure && s.TLS != adapter.TLS{}:
		problems.Add("url", "must start with amqps:// for the tls settings to apply")
	case b.user == "" && b.password != "":
		problems.Add("username", "is required with a password")
	case b.vhost != "" && s.Hostname != "":
		problems.Add("hostname", "give a virtual host or hostname, not both")
	}
	return problems
}

// CheckEndpoint implements adapter.Source.
func (s *Settings) CheckEndpoint(address string) error {
	b, _ := s.broker() // Check reports a bad URL
	return b.checkAddress(address)
}

// Check implements spec.Checker.
func (s *SendSettings) Check() (problems spec.Problems) {
	if address, literal := s.Address.Literal(); literal {
		if err := checkAddress(address); err != nil {
			problems.Add("address", "%s", err)
		}
	}
	return problems
}

func checkAddress(address string) error {
	switch {
	case address == "" || len(address) > maxAddress || !utf8.ValidString(address):
		return fmt.Errorf("an address is text of 1 to %d bytes", maxAddress)
	case holdsKey(address):
		return errStrayKey
	case strings.HasPrefix(address, "amqp://") || strings.HasPrefix(address, "amqps://") || strings.HasPrefix(address, "sb://"):
		return errors.New("must be an address within the broker, such as /queues/orders, not a URL")
	}
	return nil
}

// Group implements adapter.Grouper.
func (s *SendSettings) Group(scope *expr.Scope) string {
	group, _ := s.GroupID.Render(scope) // Send reports a failure
	return group
}
