package rabbitmq

import (
	"encoding/json"
	"math/big"
	"slices"
	"strings"

	amqp "github.com/rabbitmq/amqp091-go"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
)

func incoming(d *amqp.Delivery, unreadableHeaders []byte) adapter.Incoming {
	in := adapter.Incoming{Redelivered: d.Redelivered, Receipt: d.DeliveryTag, Message: exchange.Message{
		MessageID: d.MessageId, CorrelationID: d.CorrelationId, Body: d.Body,
		Envelope: exchange.Envelope{ContentType: d.ContentType, ContentEncoding: d.ContentEncoding, RoutingKey: d.RoutingKey, MessageType: d.Type},
	}}
	if unreadableHeaders != nil {
		in.Unreadable = "its headers are too large, too many or too deeply nested; they are kept as an AMQP table in " + tokenHeader
		in.BrokerHeaders.Set(tokenHeader, unreadableHeaders)
		return in
	}
	for name, value := range d.Headers {
		if isBrokerHeader(name) {
			in.BrokerHeaders.Set(name, fromAMQP(value))
		} else {
			in.Headers.Set(name, fromAMQP(value))
		}
	}
	return in
}

// Headers that RabbitMQ and its plugins add or act on. Producers use other x- names freely, and those travel on.
var (
	brokerHeaders = []string{
		adapter.MessageIDHeader, "CC", "BCC", "timestamp_in_ms", "x-death", "x-delivery-count", "x-acquired-count", "x-delay",
		"x-received-from", "x-routed-by", "x-exchange", "x-routing-key", "x-cc", "x-deduplication-header", "x-cache-ttl",
	}
	brokerHeaderPrefixes = []string{"x-first-death-", "x-last-death-", "x-stream-", "x-shovelled", "x-opt-", "x-amqp-", "x-mqtt-"}
)

func isBrokerHeader(name string) bool {
	return slices.Contains(brokerHeaders, name) || slices.ContainsFunc(brokerHeaderPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func fromAMQP(value any) any {
	switch v := value.(type) {
	case amqp.Table:
		table := make(exchange.Headers, len(v))
		for name, item := range v {
			table[name] = fromAMQP(item)
		}
		return table
	case []any:
		return convertAll(v, fromAMQP)
	case amqp.Decimal:
		divisor := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(v.Scale)), nil)
		return json.Number(new(big.Rat).SetFrac(big.NewInt(int64(v.Value)), divisor).FloatString(int(v.Scale)))
	}
	return value
}

// toAMQP takes a header's value, or a JSON value from the settings.
func toAMQP(value any) any {
	switch v := value.(type) {
	case exchange.Headers:
		return toTable(v)
	case map[string]any:
		return toTable(v)
	case []any:
		return convertAll(v, toAMQP)
	case json.Number:
		return numberToAMQP(v)
	}
	return value
}

func numberToAMQP(number json.Number) any {
	if whole, err := number.Int64(); err == nil {
		return whole
	}
	units, fraction, _ := strings.Cut(string(number), ".")
	if digits, err := json.Number(units + fraction).Int64(); err == nil && int64(int32(digits)) == digits && len(fraction) <= 255 {
		return amqp.Decimal{Scale: uint8(len(fraction)), Value: int32(digits)}
	}
	return string(number)
}

func toTable(values map[string]any) amqp.Table {
	table := make(amqp.Table, len(values))
	for name, value := range values {
		table[name] = toAMQP(value)
	}
	return table
}

func convertAll(items []any, convert func(any) any) []any {
	out := make([]any, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}

// encodedSize is an upper bound on a value's size in a frame. One that cannot be encoded fits in none.
func encodedSize(value any) int {
	const tagAndLength = 5
	size := tagAndLength
	switch v := value.(type) {
	case string:
		size += len(v)
	case []byte:
		size += len(v)
	case []any:
		for _, item := range v {
			size += encodedSize(item)
		}
	case amqp.Table:
		for name, item := range v {
			if len(name) > maxShortString {
				return frameSize
			}
			size += 1 + len(name) + encodedSize(item)
		}
	default:
		size += 4
	}
	return size
}
