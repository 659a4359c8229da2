package mqtt

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/eclipse/paho.golang/packets"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
	"bitween/internal/expr"
)

// contentEncodingProperty carries what MQTT has no field for.
const contentEncodingProperty = "contentEncoding"

// publication is a message as it will be published, and its result.
type publication struct {
	packets.Publish
	messageID string
	answer    chan *packets.Puback
	result    *adapter.Result
}

// newPublication checks all that a broker would answer by dropping the connection.
func (s *PublishSettings) newPublication(message *adapter.Outgoing, limits *packets.Properties, result *adapter.Result) (*publication, error) {
	if lacks(limits.MaximumQOS) {
		return nil, exchange.Fail(exchange.Misconfigured, "the broker takes only QoS 0, which it never confirms; allow QoS 1 there")
	}
	if s.Retain && lacks(limits.RetainAvailable) {
		return nil, exchange.Fail(exchange.Misconfigured, "the broker keeps no retained messages; leave retain out")
	}
	topic, err := renderTopic(s.Topic, message.Scope)
	if err != nil {
		return nil, err
	}
	p := &publication{messageID: message.MessageID, answer: make(chan *packets.Puback, 1), result: result}
	p.Publish = packets.Publish{Topic: topic, QoS: 1, Retain: s.Retain, Payload: message.Body, Properties: &packets.Properties{}}
	p.add(adapter.MessageIDHeader, message.MessageID)
	for _, name := range slices.Sorted(maps.Keys(s.Headers)) {
		value, err := message.Render("headers."+name, s.Headers[name])
		if err != nil {
			return nil, err
		}
		if err := checkText(value); err != nil {
			return nil, exchange.Fail(exchange.Unacceptable, "headers.%s %s", name, err)
		}
		p.add(name, value)
	}
	leftOut := p.describe(message)
	needed := len(p.Properties.User)
	leftOut = append(leftOut, p.passOn(message.Headers)...)

	// A producer's header never makes a send fail.
	if err = p.checkSize(limits); err != nil {
		p.Properties.User, leftOut = p.Properties.User[:needed], append(leftOut, "all of the producer's headers")
		err = p.checkSize(limits)
	}
	if err == nil && len(leftOut) > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("left out, as too large or not text that MQTT takes: %.2000s", strings.Join(leftOut, ", ")))
	}
	return p, err
}

func (p *publication) add(name, value string) {
	p.Properties.User = append(p.Properties.User, packets.User{Key: name, Value: value})
}

func (p *publication) describe(message *adapter.Outgoing) (leftOut []string) {
	if checkText(message.ContentType) == nil {
		p.Properties.ContentType = message.ContentType
	} else {
		leftOut = append(leftOut, "the content type")
	}
	if checkText(message.ContentEncoding) != nil {
		leftOut = append(leftOut, "the content encoding")
	} else if message.ContentEncoding != "" {
		p.add(contentEncodingProperty, message.ContentEncoding)
	}
	if len(message.CorrelationID) <= math.MaxUint16 {
		p.Properties.CorrelationData = []byte(message.CorrelationID)
	} else {
		leftOut = append(leftOut, "the correlation id")
	}
	return leftOut
}

// passOn adds the headers whose names are still free. A list repeats its name.
func (p *publication) passOn(headers exchange.Headers) (leftOut []string) {
	own := p.Properties.User
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		if slices.ContainsFunc(own, func(property packets.User) bool { return property.Key == name }) {
			continue
		}
		values, isList := headers[name].([]any)
		if !isList {
			values = []any{headers[name]}
		}
		for _, value := range values {
			if text, err := expr.Text(exchange.PlainValue(value)); err == nil && checkText(name) == nil && checkText(text) == nil {
				p.add(name, text)
			} else {
				leftOut = append(leftOut, fmt.Sprintf("%.100q", name))
			}
		}
	}
	return leftOut
}

func (p *publication) checkSize(limits *packets.Properties) error {
	size, err := p.WriteTo(io.Discard)
	if err != nil {
		return exchange.Fail(exchange.Unacceptable, "the message is too large: MQTT takes less than 256 MiB")
	}
	if most := limits.MaximumPacketSize; most != nil && size > int64(*most) {
		return exchange.Fail(exchange.Unacceptable, "the message is too large: %d bytes with its topic and properties, and the broker takes %d", size, *most)
	}
	return nil
}
