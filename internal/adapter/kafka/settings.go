// Package kafka reads from and produces to Apache Kafka.
package kafka

import (
	"cmp"
	"errors"
	"net"
	"regexp"
	"strconv"
	"strings"

	"bitween/internal/adapter"
	"bitween/internal/expr"
	"bitween/internal/spec"
)

// Provider is the data source.
var Provider = adapter.Provider{
	NewSettings:         func() adapter.Source { return new(Settings) },
	NewEndpointSettings: func() any { return new(TopicSettings) },
}

// Delivery produces. Several batches at once keep the brokers busy while one waits for its replicas.
var Delivery = adapter.Delivery{
	Providers:   []string{"kafka"},
	NewSettings: func() adapter.Destination { return new(ProduceSettings) },
	Batch:       maxBatch, Parallel: 4,
}

const maxBatch = 500

// Settings are a data source's.
type Settings struct {
	Brokers     []string    `json:"brokers" required:"true" host:"true" doc:"Some of the cluster's brokers, each as host:port. A list, or joined by commas."`
	Mechanism   string      `json:"mechanism" enum:"PLAIN,SCRAM-SHA-256,SCRAM-SHA-512" doc:"The SASL mechanism to log in with."`
	Username    string      `json:"username" doc:"The SASL user."`
	Password    string      `json:"password" secret:"true" doc:"The SASL password."`
	UseTLS      bool        `json:"useTls" doc:"Connects with TLS. Any setting under tls does so too."`
	TLS         adapter.TLS `json:"tls" doc:"For a private authority or a client certificate."`
	Group       string      `json:"group" doc:"The consumer group, in which {topic} stands for the topic. Left out, bitween.NAME.{topic}, with the data source's name."`
	Compression string      `json:"compression" default:"none" enum:"none,gzip,snappy,lz4,zstd" doc:"How to compress what is produced."`
	TopicSettings

	identity adapter.Identity
	// reroute lets a test keep its proxy in the way of the addresses that brokers advertise.
	reroute func(address string) string
}

// TopicSettings may be set for each gateway.
type TopicSettings struct {
	StartAt        string        `json:"startAt" default:"earliest" enum:"earliest,latest" doc:"Where a group begins that has no offsets for the topic."`
	SessionTimeout spec.Duration `json:"sessionTimeout" default:"15s" min:"6s" max:"5m" doc:"How long a silent node keeps its partitions from other members of the group."`
}

// ProduceSettings are a delivery's.
type ProduceSettings struct {
	Topic   expr.Template            `json:"topic" label:"true" required:"true" doc:"The topic, which must exist."`
	Key     expr.Template            `json:"key" doc:"The record's key, which chooses its partition and is its order key. Left out, the key or FIFO group that the document came with."`
	Headers map[string]expr.Template `json:"headers" secret:"true" doc:"Headers to add to the producer's."`
	Timeout spec.Duration            `json:"timeout" default:"30s" min:"100ms" max:"10m" doc:"How long to wait for the replicas to acknowledge."`
}

// Identify implements adapter.Identified.
func (s *Settings) Identify(identity adapter.Identity) { s.identity = identity }

// groupFor gives each topic its own group by default, since one member's coming and going rebalances a whole group.
func (s *Settings) groupFor(topic string) string {
	return strings.ReplaceAll(cmp.Or(s.Group, "bitween."+s.identity.DataSource+".{topic}"), "{topic}", topic)
}

func (s *Settings) usesTLS() bool { return s.UseTLS || s.TLS != adapter.TLS{} }

func (s *Settings) seeds() []string {
	return strings.Fields(strings.ReplaceAll(strings.Join(s.Brokers, " "), ",", " "))
}

// Check implements spec.Checker. It never quotes an address, into which someone may have put a password.
func (s *Settings) Check() (problems spec.Problems) {
	if len(s.seeds()) == 0 {
		problems.Add("brokers", "names no broker")
	}
	for _, seed := range s.seeds() {
		host, port, _ := net.SplitHostPort(seed)
		if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 || host == "" || strings.ContainsAny(host, "/@") {
			problems.Add("brokers", "each must be host:port, like kafka-1:9092, with no scheme or user")
			break
		}
	}
	if login := s.Mechanism != ""; login != (s.Username != "") || login != (s.Password != "") {
		problems.Add("", "to log in, give all of mechanism, username and password")
	}
	return problems
}

var topicName = regexp.MustCompile(`^[\w.-]{1,249}$`)

func checkTopic(topic string) error {
	if !topicName.MatchString(topic) || topic == "." || topic == ".." {
		return errors.New("a topic's name has 1 to 249 letters, digits, '.', '_' and '-'")
	}
	return nil
}

// CheckEndpoint implements adapter.Source.
func (s *Settings) CheckEndpoint(topic string) error { return checkTopic(topic) }

// Check implements spec.Checker.
func (s *ProduceSettings) Check() (problems spec.Problems) {
	topic, literal := s.Topic.Literal()
	if err := checkTopic(topic); literal && err != nil {
		problems.Add("topic", "%s", err)
	}
	if _, set := s.Headers[adapter.MessageIDHeader]; set {
		problems.Add("headers."+adapter.MessageIDHeader, "is Bitween's own")
	}
	return problems
}
