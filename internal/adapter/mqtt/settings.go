// Package mqtt reads from and publishes to MQTT 5 brokers.
package mqtt

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"bitween/internal/adapter"
	"bitween/internal/expr"
	"bitween/internal/spec"
)

// Provider is the data source.
var Provider = adapter.Provider{
	NewSettings:         func() adapter.Source { return new(Settings) },
	NewEndpointSettings: func() any { return new(SessionSettings) },
}

// Delivery publishes one batch at a time, so that a retained message is not replaced by an older one of the same run.
var Delivery = adapter.Delivery{
	Providers:   []string{"mqtt"},
	NewSettings: func() adapter.Destination { return new(PublishSettings) },
	Batch:       500, Parallel: 1,
}

// Settings are a data source's.
type Settings struct {
	URL       string        `json:"url" required:"true" secret:"url" doc:"mqtt://user:password@host:1883, or mqtts:// (port 8883)."`
	Username  string        `json:"username" doc:"Replaces the URL's user."`
	Password  string        `json:"password" secret:"true" doc:"Replaces the URL's password, and needs no percent-encoding."`
	ClientID  string        `json:"clientId" doc:"What the client id of each connection starts with. Left out, bitween- and the data source's name."`
	KeepAlive spec.Duration `json:"keepAlive" default:"10s" min:"1s" max:"10m" doc:"A connection that is silent for twice this long counts as lost."`
	TLS       adapter.TLS   `json:"tls" doc:"For mqtts."`
	SessionSettings

	identity adapter.Identity
}

// SessionSettings may be set for each gateway.
type SessionSettings struct {
	SessionExpiry     spec.Duration `json:"sessionExpiry" default:"7d" min:"1s" max:"3650d" doc:"How long the broker keeps a gateway's subscription and messages while Bitween is away or paused."`
	Prefetch          int           `json:"prefetch" default:"500" min:"1" max:"65535" doc:"The most unacknowledged messages that the broker sends to one gateway (Receive Maximum)."`
	MessageIDProperty string        `json:"messageIdProperty" default:"bitween-message-id" doc:"The user property that holds a message's id."`
}

// PublishSettings are a delivery's.
type PublishSettings struct {
	Topic              expr.Template            `json:"topic" label:"true" required:"true" doc:"The topic."`
	Retain             bool                     `json:"retain" doc:"Has the broker keep the topic's last message for later subscribers."`
	AllowNoSubscribers bool                     `json:"allowNoSubscribers" doc:"Counts a message that nobody subscribes to, and that the broker therefore drops, as delivered."`
	Headers            map[string]expr.Template `json:"headers" secret:"true" doc:"User properties to add to the producer's."`
}

var defaultPorts = map[string]string{"mqtt": "1883", "mqtts": "8883"}

// Check implements spec.Checker. It never quotes the URL, which may hold a password.
func (s *Settings) Check() (problems spec.Problems) {
	switch parsed, err := url.Parse(s.URL); {
	case !strings.HasPrefix(s.URL, "mqtt://") && !strings.HasPrefix(s.URL, "mqtts://"):
		problems.Add("url", "must start with mqtt:// or mqtts://")
	case err != nil || parsed.Hostname() == "" || len(parsed.Path) > 1 || parsed.RawQuery+parsed.Fragment != "":
		problems.Add("url", "must be one host and port with nothing after it; percent-encode characters such as / ? # in the password, or use the password setting")
	case parsed.Scheme == "mqtt" && s.TLS != adapter.TLS{}:
		problems.Add("url", "must start with mqtts:// for the tls settings to apply")
	}
	if err := checkText(s.Username); err != nil {
		problems.Add("username", "%s", err)
	}
	// It also names the shared subscription.
	if checkText(s.ClientID) != nil || strings.ContainsAny(s.ClientID, "/+#") || len(s.ClientID) > 100 {
		problems.Add("clientId", "has up to 100 bytes of text, without / + or #")
	}
	if s.KeepAlive.Std()%time.Second != 0 {
		problems.Add("keepAlive", "must be whole seconds")
	}
	return problems
}

// Check implements spec.Checker.
func (s *PublishSettings) Check() (problems spec.Problems) {
	var example strings.Builder
	for _, part := range s.Topic.Parts() {
		example.WriteString(cmp.Or(part.Text, "value"))
	}
	if err := checkTopic(example.String()); err != nil {
		problems.Add("topic", "%s", err)
	}
	for name := range s.Headers {
		if name == adapter.MessageIDHeader {
			problems.Add("headers."+name, "is Bitween's own")
		} else if err := checkText(name); err != nil {
			problems.Add("headers", "the name %.100q %s", name, err)
		}
	}
	return problems
}

// CheckEndpoint implements adapter.Source.
func (s *Settings) CheckEndpoint(filter string) error { return checkFilter(filter) }

// Identify implements adapter.Identified.
func (s *Settings) Identify(identity adapter.Identity) { s.identity = identity }

func (s *Settings) clientPrefix() string { return cmp.Or(s.ClientID, "bitween-"+s.identity.DataSource) }

// Session names where the broker keeps an endpoint's messages.
func (s *Settings) Session(endpoint string) string { return s.sessionID(endpoint, "NODE") }

// sessionID names an endpoint's session at the broker. Changing how it is made would abandon every user's sessions.
func (s *Settings) sessionID(endpoint, node string) string {
	id := fmt.Sprintf("%s-%012x", s.clientPrefix(), xxhash.Sum64String(endpoint)>>16)
	if s.identity.OnEveryNode {
		id += "-" + node
	}
	return id
}

// filterFor shares the subscription where every node consumes: each would otherwise get every message.
func (s *Settings) filterFor(endpoint string) string {
	if s.identity.OnEveryNode && !strings.HasPrefix(endpoint, sharePrefix) {
		return sharePrefix + s.clientPrefix() + "/" + endpoint
	}
	return endpoint
}
