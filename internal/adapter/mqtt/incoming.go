package mqtt

import (
	"github.com/eclipse/paho.golang/packets"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
)

func incoming(packet *packets.Publish, idProperty string) adapter.Incoming {
	in := adapter.Incoming{Redelivered: packet.Duplicate, Receipt: packet.PacketID}
	properties := packet.Properties
	in.Body, in.RoutingKey = packet.Payload, packet.Topic
	in.ContentType, in.CorrelationID = properties.ContentType, string(properties.CorrelationData)
	if packet.Retain {
		in.BrokerHeaders.Set("mqtt-retained", true)
	}
	if properties.ResponseTopic != "" {
		in.BrokerHeaders.Set("mqtt-response-topic", properties.ResponseTopic)
	}
	for _, property := range properties.User {
		if property.Key == idProperty && in.MessageID == "" {
			in.MessageID = property.Value
		}
		switch property.Key {
		case contentEncodingProperty:
			in.ContentEncoding = property.Value
		case adapter.MessageIDHeader:
			addProperty(&in.BrokerHeaders, property)
		default:
			addProperty(&in.Headers, property)
		}
	}
	return in
}

// addProperty makes a list of a name that repeats.
func addProperty(headers *exchange.Headers, property packets.User) {
	switch earlier := (*headers)[property.Key].(type) {
	case nil:
		headers.Set(property.Key, property.Value)
	case []any:
		headers.Set(property.Key, append(earlier, property.Value))
	default:
		headers.Set(property.Key, []any{earlier, property.Value})
	}
}
