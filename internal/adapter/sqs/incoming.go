package sqs

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
)

// SQS has no fields for these, so they travel as attributes.
const (
	contentTypeAttribute     = "contentType"
	contentEncodingAttribute = "contentEncoding"
	correlationIDAttribute   = "correlationId"
	bodyEncodingAttribute    = "bitween-body-encoding"
)

var systemAttributes = []types.MessageSystemAttributeName{
	types.MessageSystemAttributeNameApproximateReceiveCount, types.MessageSystemAttributeNameSentTimestamp,
	types.MessageSystemAttributeNameMessageGroupId, types.MessageSystemAttributeNameMessageDeduplicationId, types.MessageSystemAttributeNameSequenceNumber,
}

func (c *consumer) incoming(message *types.Message) adapter.Incoming {
	in := adapter.Incoming{Redelivered: message.Attributes[string(types.MessageSystemAttributeNameApproximateReceiveCount)] != "1"}
	in.MessageID, in.Body = aws.ToString(message.MessageId), []byte(aws.ToString(message.Body))
	for name, value := range message.Attributes {
		in.BrokerHeaders.Set(name, value)
	}
	if isFIFO(c.queueURL) { // on a standard queue a group is only for fairness
		in.Group = message.Attributes[string(types.MessageSystemAttributeNameMessageGroupId)]
	}
	if advice := c.cannotHide.Load(); advice != nil {
		in.Advice = *advice
	}
	if envelope := readSNSEnvelope(in.Body); envelope != nil && c.settings.UnwrapSNS {
		envelope.unwrapInto(&in.Message)
	} else if envelope != nil {
		in.Advice = "its messages are in SNS envelopes; set unwrapSns: true to read their payloads"
	}
	for name, attribute := range message.MessageAttributes {
		addAttribute(&in.Message, name, aws.ToString(attribute.DataType), aws.ToString(attribute.StringValue), attribute.BinaryValue)
	}
	return in
}

// addAttribute goes by the start of a type, which may have a custom end: Number.int.
func addAttribute(m *exchange.Message, name, dataType, text string, binary []byte) {
	switch {
	case strings.HasPrefix(dataType, "Binary"):
		m.Headers.Set(name, binary)
	case name == contentTypeAttribute:
		m.ContentType = text
	case name == contentEncodingAttribute:
		m.ContentEncoding = text
	case name == correlationIDAttribute:
		m.CorrelationID = text
	case name == adapter.MessageIDHeader:
		m.BrokerHeaders.Set(name, text)
	case name == bodyEncodingAttribute:
		if body, err := base64.StdEncoding.AppendDecode(nil, m.Body); err == nil && text == "base64" {
			m.Body = body
		}
	case strings.HasPrefix(dataType, "Number") && jsonNumber.MatchString(text):
		m.Headers.Set(name, json.Number(text))
	default:
		m.Headers.Set(name, text)
	}
}

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$`)

// snsEnvelope is what SNS wraps a payload in, unless the subscription has raw delivery.
type snsEnvelope struct {
	Type, TopicArn, Subject string
	MessageID               string `json:"MessageId"`
	Message                 *string
	MessageAttributes       map[string]struct{ Type, Value string }
}

func readSNSEnvelope(body []byte) *snsEnvelope {
	var e snsEnvelope
	if !bytes.Contains(body, []byte(`"TopicArn"`)) || json.Unmarshal(body, &e) != nil || e.Type != "Notification" || e.MessageID == "" || e.Message == nil {
		return nil
	}
	return &e
}

// unwrapInto takes SNS's id, which a repeat by SNS keeps while SQS gives it a new one.
func (e *snsEnvelope) unwrapInto(m *exchange.Message) {
	m.MessageID, m.RoutingKey, m.Body = e.MessageID, e.TopicArn, []byte(*e.Message)
	if e.Subject != "" {
		m.BrokerHeaders.Set("Subject", e.Subject)
	}
	for name, attribute := range e.MessageAttributes {
		binary, _ := base64.StdEncoding.DecodeString(attribute.Value)
		addAttribute(m, name, attribute.Type, attribute.Value, binary)
	}
}
