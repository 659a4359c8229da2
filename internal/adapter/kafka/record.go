package kafka

import (
	"cmp"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/kgo"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
	"bitween/internal/expr"
)

// Kafka has no fields for these, so they travel as headers.
const (
	contentTypeHeader     = "content-type"
	contentEncodingHeader = "content-encoding"
	correlationIDHeader   = "correlation-id"
)

// Expressions see a record's own fields under these names.
const (
	topicHeader     = "kafka-topic"
	partitionHeader = "kafka-partition"
	offsetHeader    = "kafka-offset"
	timestampHeader = "kafka-timestamp"
	keyHeader       = "kafka-key"
	tombstoneHeader = "kafka-tombstone"
)

// origin is what the records of one partition share.
type origin struct {
	topic, partition any
	idPrefix         string
}

func newOrigin(topic, topicID string, partition int32) origin {
	return origin{topic, partition, cmp.Or(topicID, topic) + ":" + strconv.Itoa(int(partition)) + ":"}
}

// id has the timestamp because an offset is used again after a log is truncated or, without a topic id, made anew.
func (o origin) id(record *kgo.Record) string {
	id := strconv.AppendInt(append(make([]byte, 0, 96), o.idPrefix...), record.Offset, 10)
	return string(strconv.AppendInt(append(id, ':'), record.Timestamp.UnixMilli(), 10))
}

// message copies all that it keeps: a slice of the record would hold its whole fetch in memory.
func (o origin) message(record *kgo.Record) exchange.Message {
	m := exchange.Message{MessageID: o.id(record), Body: append([]byte{}, record.Value...)}
	m.BrokerHeaders = exchange.Headers{topicHeader: o.topic, partitionHeader: o.partition, offsetHeader: record.Offset, timestampHeader: record.Timestamp.UnixMilli()}
	if key := valueOf(record.Key); key != nil {
		m.BrokerHeaders[keyHeader], m.Group = key, exchange.PlainValue(key).(string)
	}
	if record.Value == nil {
		m.BrokerHeaders[tombstoneHeader] = true
	}
	for _, header := range record.Headers {
		addHeader(&m, header.Key, valueOf(header.Value))
	}
	return m
}

func valueOf(raw []byte) any {
	switch {
	case raw == nil:
		return nil
	case utf8.Valid(raw):
		return string(raw)
	}
	return slices.Clone(raw)
}

func addHeader(m *exchange.Message, name string, value any) {
	switch text, isText := value.(string); {
	case name == adapter.MessageIDHeader:
		m.BrokerHeaders[name] = value
	case name == contentTypeHeader && isText:
		m.ContentType = text
	case name == contentEncodingHeader && isText:
		m.ContentEncoding = text
	case name == correlationIDHeader && isText:
		m.CorrelationID = text
	default:
		if earlier, repeated := m.Headers[name]; repeated {
			value = append(valuesOf(earlier), value)
		}
		m.Headers.Set(name, value)
	}
}

// valuesOf takes a list for a header that is repeated.
func valuesOf(header any) []any {
	if list, isList := header.([]any); isList {
		return list
	}
	return []any{header}
}

func bytesOf(value any) []byte {
	switch v := value.(type) {
	case nil:
		return nil
	case []byte:
		return v
	case string:
		return []byte(v)
	}
	text, _ := expr.Text(exchange.PlainValue(value)) // a plain value always has a text
	return []byte(text)
}

func (s *ProduceSettings) fill(record *kgo.Record, message *adapter.Outgoing) (err error) {
	if record.Topic, err = message.Render("topic", s.Topic); err != nil {
		return err
	}
	if _, literal := s.Topic.Literal(); !literal {
		if err := checkTopic(record.Topic); err != nil {
			return exchange.Fail(exchange.BadExpression, "topic: got %.300q, but %s", record.Topic, err)
		}
	}
	source := message.Scope.Document
	if record.Value = message.Body; len(message.Body) == 0 {
		if record.Value = []byte{}; source.BrokerHeaders[tombstoneHeader] == true {
			record.Value = nil
		}
	}
	if record.Key, err = s.keyOf(message); err != nil {
		return err
	}
	record.Headers, err = s.headersOf(message)
	return err
}

func (s *ProduceSettings) keyOf(message *adapter.Outgoing) ([]byte, error) {
	if !s.Key.IsZero() {
		key, err := message.Render("key", s.Key)
		return []byte(key), err
	}
	source := message.Scope.Document
	if key, keyed := source.BrokerHeaders[keyHeader]; keyed || source.Group == "" {
		return bytesOf(key), nil
	}
	return []byte(source.Group), nil
}

// headersOf prefers the delivery's headers to the message's fields, and those to the producer's headers.
func (s *ProduceSettings) headersOf(message *adapter.Outgoing) ([]kgo.RecordHeader, error) {
	headers := make([]kgo.RecordHeader, 0, 2+len(s.Headers)+len(message.Headers))
	for name, template := range s.Headers {
		text, err := message.Render("headers."+name, template)
		if err != nil {
			return nil, err
		}
		headers = append(headers, kgo.RecordHeader{Key: name, Value: []byte(text)})
	}
	for _, field := range [...][2]string{
		{adapter.MessageIDHeader, message.MessageID}, {contentTypeHeader, message.ContentType},
		{contentEncodingHeader, message.ContentEncoding}, {correlationIDHeader, message.CorrelationID},
	} {
		if field[1] != "" && !hasHeader(headers, field[0]) {
			headers = append(headers, kgo.RecordHeader{Key: field[0], Value: []byte(field[1])})
		}
	}
	ours := headers
	for name, header := range message.Headers {
		if hasHeader(ours, name) {
			continue
		}
		for _, value := range valuesOf(header) {
			headers = append(headers, kgo.RecordHeader{Key: name, Value: bytesOf(value)})
		}
	}
	return headers, nil
}

func hasHeader(headers []kgo.RecordHeader, name string) bool {
	return slices.ContainsFunc(headers, func(header kgo.RecordHeader) bool { return header.Key == name })
}

// Group implements adapter.Grouper. A key that fails here fails the send too, and is reported there.
func (s *ProduceSettings) Group(scope *expr.Scope) string {
	key, _ := s.Key.Render(scope)
	return key
}
