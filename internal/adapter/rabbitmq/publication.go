package rabbitmq

import (
	"fmt"

	amqp "github.com/rabbitmq/amqp091-go"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
)

// publication is a message as it will be published, and its result.
type publication struct {
	exchange, routingKey string
	amqp.Publishing
	result *adapter.Result
}

// propertiesRoom is more than the properties besides the headers can take of their frame.
const propertiesRoom = 2048

// newPublication checks all that the library would find only halfway through a
// frame, when it takes the whole connection down.
func (s *PublishSettings) newPublication(message *adapter.Outgoing, frameSize int, result *adapter.Result) (p *publication, err error) {
	p = &publication{result: result, Publishing: amqp.Publishing{
		DeliveryMode: amqp.Persistent, MessageId: message.MessageID, Body: message.Body,
		CorrelationId:   passOn("the correlation id", message.CorrelationID, result),
		ContentType:     passOn("the content type", message.ContentType, result),
		ContentEncoding: passOn("the content encoding", message.ContentEncoding, result),
		Type:            passOn("the message type", message.MessageType, result),
	}}
	if p.exchange, err = message.Render("exchange", s.Exchange); err != nil {
		return nil, err
	}
	if p.routingKey, err = message.Render("routingKey", s.RoutingKey); err != nil {
		return nil, err
	}
	if max(len(p.exchange), len(p.routingKey)) > maxShortString {
		return nil, exchange.Fail(exchange.Unacceptable, "an exchange's name and a routing key have at most %d bytes", maxShortString)
	}
	if len(s.Headers)+len(message.Headers) > 0 {
		p.Headers, err = s.headersFor(message, frameSize-propertiesRoom, result)
	}
	return p, err
}

func passOn(what, value string, result *adapter.Result) string {
	if len(value) > maxShortString {
		result.Notes = append(result.Notes, fmt.Sprintf("%s was left out: it is over %d bytes", what, maxShortString))
		return ""
	}
	return value
}

// headersFor gives the configured headers room first. A producer's header never makes a send fail.
func (s *PublishSettings) headersFor(message *adapter.Outgoing, room int, result *adapter.Result) (amqp.Table, error) {
	table := make(amqp.Table, len(s.Headers)+len(message.Headers))
	add := func(name string, value any) bool {
		size := 1 + len(name) + encodedSize(value)
		if size > room || len(name) > maxShortString {
			return false
		}
		table[name], room = value, room-size
		return true
	}
	for name, template := range s.Headers {
		value, err := message.Render("headers."+name, template)
		if err != nil {
			return nil, err
		}
		if !add(name, value) {
			return nil, exchange.Fail(exchange.Unacceptable, "headers.%s does not fit in an AMQP frame", name)
		}
	}
	for _, name := range message.HeaderNames() {
		if _, configured := table[name]; !configured && (isBrokerHeader(name) || !add(name, toAMQP(message.Headers[name]))) {
			result.Notes = append(result.Notes, fmt.Sprintf("the header %.100q was left out: it is too large, or RabbitMQ would act on it", name))
		}
	}
	return table, nil
}
