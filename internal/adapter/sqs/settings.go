// Package sqs reads from and sends to Amazon SQS.
package sqs

import (
	"errors"
	"net/url"
	"regexp"
	"strings"
	"time"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
	"bitween/internal/expr"
	"bitween/internal/spec"
)

// Provider is the data source.
var Provider = adapter.Provider{
	NewSettings:         func() adapter.Source { return new(Settings) },
	NewEndpointSettings: func() any { return new(QueueSettings) },
}

// Delivery sends.
var Delivery = adapter.Delivery{
	Providers:   []string{"sqs"},
	NewSettings: func() adapter.Destination { return new(SendSettings) },
	Batch:       maxEntries, Parallel: 16,
}

// SQS's limits on one call.
const (
	maxEntries    = 10
	maxBytes      = 1 << 20
	maxAttributes = 10
	maxDigits     = 38
)

// Settings are a data source's.
type Settings struct {
	Region          string `json:"region" doc:"The queues' region. Left out, the one that the AWS SDK finds on the server."`
	AccessKeyID     string `json:"accessKeyId" doc:"With secretAccessKey. Left out, the AWS SDK's default chain of credentials."`
	SecretAccessKey string `json:"secretAccessKey" secret:"true" doc:"The access key's secret."`
	SessionToken    string `json:"sessionToken" secret:"true" doc:"For temporary keys."`
	RoleARN         string `json:"roleArn" doc:"A role to assume with those credentials."`
	ExternalID      string `json:"externalId" secret:"true" doc:"The external id that the role asks for."`
	EndpointURL     string `json:"endpointUrl" secret:"url" doc:"Where to send calls instead of AWS's public endpoint: a VPC endpoint or an emulator."`
	QueueSettings
}

// QueueSettings may be set for each gateway.
type QueueSettings struct {
	WaitTime          spec.Duration `json:"waitTime" default:"20s" min:"1s" max:"20s" doc:"How long an idle queue's one receive waits for a message."`
	VisibilityTimeout spec.Duration `json:"visibilityTimeout" min:"2s" max:"6h" doc:"How long a received message stays hidden between extensions. Left out, the queue's own, up to 30s."`
	Receivers         int           `json:"receivers" default:"16" min:"1" max:"200" doc:"The most receives at once, on a backlog."`
	UnwrapSNS         bool          `json:"unwrapSns" doc:"Takes the payload out of an SNS envelope, and keys it by the SNS id."`
}

// SendSettings are a delivery's.
type SendSettings struct {
	QueueURL   expr.Template            `json:"queueUrl" label:"true" required:"true" doc:"The queue's full URL."`
	GroupID    expr.Template            `json:"groupId" doc:"The message group. A FIFO queue needs one."`
	Delay      spec.Duration            `json:"delay" max:"15m" doc:"How long a message stays hidden at first. Not for FIFO queues."`
	Attributes map[string]expr.Template `json:"attributes" secret:"true" doc:"Attributes to add before the producer's headers."`
	Base64     bool                     `json:"base64" doc:"Sends the body in base64, for bytes that SQS does not take."`
}

// Check implements spec.Checker.
func (s *Settings) Check() (problems spec.Problems) {
	if (s.AccessKeyID == "") != (s.SecretAccessKey == "") {
		problems.Add("", "give both accessKeyId and secretAccessKey, or neither for the default chain")
	}
	if s.RoleARN != "" && !strings.HasPrefix(s.RoleARN, "arn:") {
		problems.Add("roleArn", "must be like arn:aws:iam::123456789012:role/name")
	}
	if s.EndpointURL != "" {
		if err := adapter.CheckWebURL(s.EndpointURL); err != nil {
			problems.Add("endpointUrl", "%s", err)
		}
	}
	return problems
}

var awsHost = regexp.MustCompile(`^sqs\.([a-z0-9-]+)\.amazonaws\.com`)

// CheckEndpoint implements adapter.Source.
func (s *Settings) CheckEndpoint(queueURL string) error {
	if err := checkQueueURL(queueURL); err != nil {
		return err
	}
	if s.Region == "" || s.EndpointURL != "" {
		return nil
	}
	return checkRegion(queueURL, s.Region)
}

// checkRegion is needed because calls go to the data source's region, whatever the URL's host says.
func checkRegion(queueURL, region string) error {
	if match := awsHost.FindStringSubmatch(spec.HostOf(queueURL)); match != nil && match[1] != region {
		return exchange.Fail(exchange.Misconfigured, "the queue is in %s, but the data source's region is %s; use a data source for each region", match[1], region)
	}
	return nil
}

func checkQueueURL(queueURL string) error {
	if parsed, _ := url.Parse(queueURL); adapter.CheckWebURL(queueURL) != nil || len(parsed.Path) < 2 {
		return errors.New("must be the queue's full URL, like https://sqs.eu-west-1.amazonaws.com/123456789012/orders")
	}
	return nil
}

func isFIFO(queueURL string) bool { return strings.HasSuffix(queueURL, ".fifo") }

// Check implements spec.Checker.
func (s *SendSettings) Check() (problems spec.Problems) {
	queueURL, literal := s.QueueURL.Literal()
	if err := checkQueueURL(queueURL); literal && err != nil {
		problems.Add("queueUrl", "%s", err)
	}
	if isFIFO(queueURL) && s.GroupID.IsZero() {
		problems.Add("groupId", `is required for a FIFO queue; give what its order is kept by, such as '\(.customer.id)'`)
	}
	if isFIFO(queueURL) && s.Delay != 0 {
		problems.Add("delay", "a FIFO queue takes no delay for one message; set it on the queue")
	}
	if s.Delay.Std()%time.Second != 0 {
		problems.Add("delay", "must be whole seconds")
	}
	if most := maxAttributes - 2; len(s.Attributes) > most {
		problems.Add("attributes", "can be at most %d, which leaves room for Bitween's own two", most)
	}
	for name := range s.Attributes {
		if name == adapter.MessageIDHeader || name == bodyEncodingAttribute {
			problems.Add("attributes."+name, "is Bitween's own")
		} else if !validAttributeName(name) {
			problems.Add("attributes."+name, "a name has up to 256 letters, digits, '_', '-' and inner dots, and does not start with AWS. or Amazon.")
		}
	}
	return problems
}
