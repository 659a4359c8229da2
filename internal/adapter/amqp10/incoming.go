package amqp10

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/Azure/go-amqp"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
)

// undecodedHeader keeps the sections that could not be read, of a message whose body could.
const undecodedHeader = "bitween-undecoded"

// incoming heeds first-acquirer only if the broker sets it. Most leave it false, which would mark every message as redelivered.
func incoming(encoded []byte, setsFirstAcquirer bool) (in adapter.Incoming) {
	m, undecoded, failure := decode(encoded)
	if h := m.Header; h != nil {
		in.Redelivered = h.DeliveryCount > 0 || setsFirstAcquirer && !h.FirstAcquirer
	}
	if p := m.Properties; p != nil {
		in.MessageID, in.CorrelationID = idText(p.MessageID), idText(p.CorrelationID)
		in.ContentType, in.ContentEncoding = orEmpty(p.ContentType), orEmpty(p.ContentEncoding)
		in.RoutingKey, in.MessageType, in.Group = orEmpty(p.To), orEmpty(p.Subject), orEmpty(p.GroupID)
	}
	readHeaders(m, &in.Envelope)
	switch err := cmp.Or(readBody(m, &in.Message), failure); {
	case err != nil && len(in.Body) > 0:
		in.Unreadable = fmt.Sprintf("part of it cannot be decoded (%s); that part is kept as AMQP in the header %s", err, undecodedHeader)
		in.BrokerHeaders.Set(undecodedHeader, undecoded)
	case err != nil:
		in.Unreadable, in.Body = fmt.Sprintf("it cannot be decoded (%s); the whole AMQP message is kept as its body", err), encoded
	}
	return in
}

func orEmpty(text *string) string { return *cmp.Or(text, new("")) }

func idText(id any) string {
	switch v := id.(type) {
	case nil:
		return ""
	case []byte:
		return hex.EncodeToString(v)
	}
	return fmt.Sprint(id)
}

func readHeaders(m *amqp.Message, envelope *exchange.Envelope) {
	var c converter
	for _, annotations := range []amqp.Annotations{m.Footer, m.DeliveryAnnotations, m.Annotations} {
		for name, value := range annotations {
			envelope.BrokerHeaders.Set(fmt.Sprint(name), c.convert(value))
		}
	}
	if key, ok := envelope.BrokerHeaders["x-routing-key"].(string); ok {
		envelope.RoutingKey = key
	}
	for name, value := range m.ApplicationProperties {
		if name == adapter.MessageIDHeader {
			envelope.BrokerHeaders.Set(name, c.convert(value))
		} else {
			envelope.Headers.Set(name, c.convert(value))
		}
	}
}

func readBody(m *amqp.Message, into *exchange.Message) (err error) {
	switch {
	case m.Data != nil && m.Value != nil, m.Sequence != nil && (m.Data != nil || m.Value != nil):
		return errors.New("it has bodies of more than one kind")
	case len(m.Data) == 1:
		into.Body = m.Data[0]
		return nil
	case m.Sequence != nil:
		var items []any
		for _, section := range m.Sequence {
			items = append(items, section...)
		}
		return readAsJSON(items, into)
	}
	switch value := m.Value.(type) {
	case nil:
		into.Body = bytes.Join(m.Data, nil)
	case string:
		into.Body = []byte(value)
	case []byte:
		into.Body = value
	default:
		err = readAsJSON(value, into)
	}
	return err
}

func readAsJSON(value any, into *exchange.Message) error {
	c := converter{forJSON: true}
	body, err := json.Marshal(c.convert(value))
	if err != nil || c.inexact {
		return errors.New("JSON cannot hold its body")
	}
	into.Body, into.ContentType = body, "application/json"
	return nil
}

// converter turns the library's values into those of exchange.Headers, or of JSON.
type converter struct {
	forJSON bool
	// inexact says that something was lost on the way.
	inexact bool
}

func (c *converter) convert(value any) any {
	switch v := value.(type) {
	case nil, bool, int8, int16, int32, int64, uint8, uint16, uint32, float32, float64, []byte:
		return v
	case string:
		c.inexact = c.inexact || !utf8.ValidString(v)
		return v
	case time.Time:
		return v.UTC()
	case uint64:
		return json.Number(strconv.FormatUint(v, 10))
	case amqp.UUID, amqp.Symbol:
		return c.convert(fmt.Sprint(v))
	}
	return c.convertCompound(reflect.ValueOf(value))
}

func (c *converter) convertCompound(v reflect.Value) any {
	switch {
	case v.Kind() == reflect.Slice:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = c.convert(v.Index(i).Interface())
		}
		return items
	case v.Kind() == reflect.Map:
		table := make(map[string]any, v.Len())
		for key, item := range v.Seq2() {
			name, isText := c.convert(key.Interface()).(string)
			if !isText {
				name, c.inexact = fmt.Sprint(key), true
			}
			table[name] = c.convert(item.Interface())
		}
		if c.forJSON {
			return table
		}
		return exchange.Headers(table)
	}
	c.inexact = true
	if v.Kind() == reflect.Struct && v.FieldByName("Value").IsValid() { // a described value, whose type the library does not export
		return c.convert(v.FieldByName("Value").Interface())
	}
	return fmt.Sprint(v)
}
