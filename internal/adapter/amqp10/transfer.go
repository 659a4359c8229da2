package amqp10

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/Azure/go-amqp"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
	"bitween/internal/expr"
)

const (
	// normalPriority must be given, since the library would otherwise send the lowest.
	normalPriority = 4
	// headersRoom keeps all properties within Service Bus's 64 KB, and maxHeader each within its 32 KB.
	headersRoom, maxHeader = 60_000, 32_000
	// maxProperty is what a RabbitMQ consumer on AMQP 0-9-1 can be given.
	maxProperty = 255
)

// transfer is a message as it will be sent, and its result.
type transfer struct {
	address string
	message *amqp.Message
	result  *adapter.Result
}

func (s *SendSettings) newTransfer(out *adapter.Outgoing, result *adapter.Result) (t *transfer, err error) {
	t = &transfer{result: result}
	properties := &amqp.MessageProperties{
		MessageID:       out.MessageID,
		Subject:         t.passOn("the message type", out.MessageType, utf8.ValidString),
		ContentType:     t.passOn("the content type", out.ContentType, isASCII),
		ContentEncoding: t.passOn("the content encoding", out.ContentEncoding, isASCII),
	}
	if id := t.passOn("the correlation id", out.CorrelationID, utf8.ValidString); id != nil {
		properties.CorrelationID = *id
	}
	t.message = &amqp.Message{Header: &amqp.MessageHeader{Durable: true, Priority: normalPriority}, Properties: properties, Data: [][]byte{out.Body}}
	if t.address, err = s.addressFor(out); err != nil {
		return nil, err
	}
	group, err := out.Render("groupId", s.GroupID)
	switch {
	case err != nil:
		return nil, err
	case !utf8.ValidString(group):
		return nil, exchange.Fail(exchange.Unacceptable, "groupId: is not valid UTF-8")
	case group != "":
		properties.GroupID = &group
	}
	if len(s.Headers)+len(out.Headers) > 0 {
		err = t.addHeaders(s.Headers, out)
	}
	return t, err
}

// addressFor percent-encodes the values in one of RabbitMQ's addresses, so that a document's text stays one name or key.
func (s *SendSettings) addressFor(out *adapter.Outgoing) (string, error) {
	if parts := s.Address.Parts(); len(parts) == 0 || !isRabbitAddress(parts[0].Text) {
		return out.Render("address", s.Address)
	}
	address, err := s.Address.RenderEscaped(out.Scope, func(_, value string) (string, error) { return url.PathEscape(value), nil })
	if err != nil {
		return "", exchange.Fail(exchange.BadExpression, "address: %s", err)
	}
	return address, nil
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}

func (t *transfer) passOn(what, value string, valid func(string) bool) *string {
	if value == "" {
		return nil
	}
	if len(value) > maxProperty || !valid(value) {
		t.result.Notes = append(t.result.Notes, fmt.Sprintf("%s was left out: it is over %d bytes, or has characters that AMQP does not take there", what, maxProperty))
		return nil
	}
	return &value
}

// addHeaders gives the configured headers room first. A producer's header never makes a send fail.
func (t *transfer) addHeaders(configured map[string]expr.Template, out *adapter.Outgoing) error {
	properties, room := make(map[string]any, len(configured)+len(out.Headers)), headersRoom
	add := func(name string, value any) bool {
		value, size := toProperty(value)
		if size += len(name); size > min(room, maxHeader) || !utf8.ValidString(name) {
			return false
		}
		properties[name], room = value, room-size
		return true
	}
	for name, template := range configured {
		value, err := out.Render("headers."+name, template)
		if err != nil {
			return err
		}
		if !add(name, value) {
			return exchange.Fail(exchange.Unacceptable, "headers.%s does not fit: a header has at most %d bytes, and all together %d", name, maxHeader, headersRoom)
		}
	}
	for _, name := range out.HeaderNames() {
		if _, taken := properties[name]; !taken && name != adapter.MessageIDHeader && !add(name, out.Headers[name]) {
			t.result.Notes = append(t.result.Notes, fmt.Sprintf("the header %.100q was left out: it is too large, or its name is not text", name))
		}
	}
	t.message.ApplicationProperties = properties
	return nil
}

// toProperty also gives an upper bound on the encoded size. AMQP allows no list or map here, so those go as JSON text.
func toProperty(header any) (value any, size int) {
	const overhead = 16
	switch v := header.(type) {
	case []any, exchange.Headers:
		text, _ := json.Marshal(exchange.PlainValue(v))
		return toProperty(string(text))
	case json.Number:
		if whole, err := v.Int64(); err == nil {
			return whole, overhead
		}
		if whole, err := strconv.ParseUint(string(v), 10, 64); err == nil {
			return whole, overhead
		}
		return toProperty(string(v))
	case string:
		if !utf8.ValidString(v) {
			return toProperty([]byte(v))
		}
		size = len(v)
	case []byte:
		size = len(v)
	}
	return header, overhead + size
}

func (t *transfer) receipt() *exchange.File {
	return &exchange.File{ContentType: "application/json", Body: fmt.Appendf(nil, `{"messageId":%q,"size":%d}`, t.message.Properties.MessageID, len(t.message.Data[0]))}
}
