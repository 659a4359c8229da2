package amqp10

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/Azure/go-amqp"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bitween/internal/exchange"
	"bitween/internal/spec"
)

const namespace = "Endpoint=sb://shop.servicebus.windows.net/;"

func TestConnectionString(t *testing.T) {
	s := Settings{URL: namespace + "SharedAccessKeyName=listen;SharedAccessKey=a+b/c=;EntityPath=orders;"}
	b, err := s.broker()
	require.NoError(t, err)
	require.Equal(t, broker{host: "shop.servicebus.windows.net", secure: true, user: "listen", password: "a+b/c=", serviceBus: true, entity: "orders"}, b)
	require.Equal(t, "shop.servicebus.windows.net:5671", b.hostAndPort())
	require.NoError(t, s.CheckEndpoint("Orders/subscriptions/billing"))
	require.ErrorContains(t, s.CheckEndpoint("orders2"), "EntityPath")
}

func TestBadURLsAreExplainedWithoutTheirSecret(t *testing.T) {
	for url, words := range map[string]string{
		namespace + "SharedAccessKey=SECRET":                                                    "needs both",
		namespace + "SharedAccessSignature=SECRET":                                              "not supported",
		namespace + "SharedAccessKeyName=a;SharedAccessKey=SECRET;UseDevelopmentEmulator=true":  "only for localhost",
		namespace + "SharedAccessKeyName=a;SharedAccessKey=SECRET;TransportType=AmqpWebSockets": "WebSockets",
		"Endpoint=sb://shop/SharedAccessKey=SECRET;SharedAccessKeyName=a":                       "semicolon",
		"SharedAccessKey=SECRET;" + namespace:                                                   "must start with",
		"amqp://a:SECRET@one,two":                                                               "several hosts",
		"amqp://host?password=SECRET":                                                           "has a query",
	} {
		settings := map[string]any{"url": url}
		err := spec.Decode(settings, new(Settings)).Err()
		require.ErrorContains(t, err, words)
		require.NotContains(t, fmt.Sprint(err, spec.Redact(reflect.TypeFor[Settings](), settings)), "SECRET")
	}
}

func TestAKeyIsRefusedWhereItWouldBeShown(t *testing.T) {
	const key = "SharedAccessKeyName=a;SharedAccessKey=SECRET/b="
	for _, settings := range []map[string]any{
		{"url": "amqps://shop;" + key}, {"url": "amqps://shop/SharedAccessKey=SECRET"},
		{"url": "amqps://shop", "username": key}, {"url": "amqps://shop", "vhost": key}, {"url": "amqps://shop", "hostname": namespace + key},
	} {
		err := spec.Decode(settings, new(Settings)).Err()
		require.ErrorContains(t, err, errStrayKey.Error())
		require.NotContains(t, err.Error(), "SECRET")
	}
	require.ErrorIs(t, new(Settings).CheckEndpoint(namespace+key), errStrayKey)
}

func TestAnAcceptedKeyIsHiddenAndRestored(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key := rapid.StringMatching(`[a-z+/@?&#\\(]{0,3}SECRET[a-z+/@?&#)]{0,3}=?`).Draw(t, "key")
		parts := rapid.Permutation([]string{"SharedAccessKeyName=rule", " sharedaccesskey=" + key, "EntityPath=a/b"}).Draw(t, "parts")
		start := rapid.SampledFrom([]string{namespace, "endpoint=SB://shop:5671;", "Endpoint=sb://[::1]/;"}).Draw(t, "start")
		settings := map[string]any{"url": start + strings.Join(parts, ";") + rapid.SampledFrom([]string{"", ";", "\n"}).Draw(t, "end")}
		require.Empty(t, spec.Decode(settings, new(Settings)))
		redacted := spec.Redact(reflect.TypeFor[Settings](), settings)
		require.NotContains(t, redacted["url"], "SECRET")
		restored, problems := spec.Restore(reflect.TypeFor[Settings](), redacted, settings)
		require.Empty(t, problems)
		require.Equal(t, settings, restored)
	})
}

func encode(t require.TestingT, m *amqp.Message) []byte {
	encoded, err := m.MarshalBinary()
	require.NoError(t, err)
	return encoded
}

func TestIDsAndGroup(t *testing.T) {
	for want, id := range map[string]any{"a": "a", "18446744073709551615": uint64(math.MaxUint64), "00ff": []byte{0, 0xff}, "01000000-0000-0000-0000-000000000000": amqp.UUID{1}, "": nil} {
		in := incoming(encode(t, &amqp.Message{Properties: &amqp.MessageProperties{MessageID: id, GroupID: new("g")}}), false)
		require.Equal(t, []string{want, "g"}, []string{in.MessageID, in.Group})
	}
}

func TestRedelivered(t *testing.T) {
	require.False(t, incoming(encode(t, &amqp.Message{Header: &amqp.MessageHeader{}}), false).Redelivered)
	require.True(t, incoming(encode(t, &amqp.Message{Header: &amqp.MessageHeader{}}), true).Redelivered)
	require.True(t, incoming(encode(t, &amqp.Message{Header: &amqp.MessageHeader{DeliveryCount: 1}}), false).Redelivered)
}

func TestOtherBodiesBecomeJSON(t *testing.T) {
	for want, m := range map[string]*amqp.Message{
		`{"at":"1970-01-01T00:00:01Z","big":18446744073709551615,"list":[1,2],"raw":"/w=="}`: {Value: map[string]any{
			"at": time.Unix(1, 0), "big": uint64(math.MaxUint64), "list": []int32{1, 2}, "raw": []byte{0xff},
		}},
		`[true,"a",null]`: {Sequence: [][]any{{true}, {"a", nil}}},
	} {
		in := incoming(encode(t, m), false)
		require.Equal(t, []string{want, "application/json", ""}, []string{string(in.Body), in.ContentType, in.Unreadable})
	}
}

func TestWhatCannotBeReadIsKeptWhole(t *testing.T) {
	const value = "\x00\x53\x77"
	for name, encoded := range map[string][]byte{
		"not a number":    encode(t, &amqp.Message{Value: math.NaN()}),
		"number keys":     encode(t, &amqp.Message{Value: map[any]any{int64(1): "a", "1": "b"}}),
		"a character":     []byte(value + "\x73\x00\x00\x00a"),
		"a described key": []byte(value + "\xc1\x07\x02\x00\xa3\x01a\x45\x40"),
		"too deep":        []byte(value + strings.Repeat("\xc0\xff\x01", 100) + "\x40"),
		"too many":        []byte(value + "\xf0\x00\x00\x00\x05\x7f\xff\xff\xff\x41"),
		"cut short":       []byte(value + "\xa1\x05ab"),
	} {
		in := incoming(encoded, false)
		require.NotEmpty(t, in.Unreadable, name)
		require.Equal(t, encoded, in.Body, name)
	}

	const withDecimal = "\x00\x53\x74\xc1\x09\x02\xa1\x01p\x74\x00\x00\x00\x01"
	in := incoming([]byte(withDecimal+value+"\xa1\x02{}"), false)
	require.Contains(t, in.Unreadable, "decimal32")
	require.Equal(t, []any{"{}", []byte(withDecimal)}, []any{string(in.Body), in.BrokerHeaders[undecodedHeader]})
}

func TestADamagedMessageCanAlwaysBeStored(t *testing.T) {
	whole := encode(t, &amqp.Message{
		Header: &amqp.MessageHeader{}, Properties: &amqp.MessageProperties{MessageID: "a"}, ApplicationProperties: map[string]any{"a": 1.5},
		Annotations: amqp.Annotations{"x-a": []any{amqp.UUID{}, []string{"a"}}}, Value: map[string]any{"a": []any{time.Unix(1, 0)}},
	})
	rapid.Check(t, func(t *rapid.T) {
		encoded := slices.Clone(whole)
		for range 2 {
			encoded[rapid.IntRange(0, len(encoded)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
		}
		stored, err := json.Marshal(incoming(encoded, false).Envelope)
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(stored, new(exchange.Envelope)))
	})
}

func TestSealingKeepsAnyPayload(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		payload := rapid.SliceOf(rapid.Byte()).Draw(t, "payload")
		head := "\x02\x00\x00\x00" + rapid.SampledFrom(transferDescriptors).Draw(t, "descriptor") + "\xc0\x02\x01\x43"
		frame := slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(4+len(head)+len(payload))), []byte(head), payload)
		sealed, err := io.ReadAll(&sealer{from: bufio.NewReader(bytes.NewReader(frame))})
		require.NoError(t, err)
		require.Len(t, sealed, int(binary.BigEndian.Uint32(sealed)))
		var received amqp.Message
		require.NoError(t, received.UnmarshalBinary(sealed[4+len(head):]))
		require.Equal(t, string(payload), string(unseal(&received)))
	})
}

func TestABeginWaitsForItsChannelsEnd(t *testing.T) {
	const header = "\x00\x00\x00\x0b\x02\x00\x00\x01"
	begin, end, c := append([]byte(header), beginDescriptor...), append([]byte(header), endDescriptor...), channels{}
	var written []byte
	for _, frame := range [][]byte{begin, begin, end, end, begin} {
		written = append(written, c.inOrder(frame)...)
	}
	require.Equal(t, slices.Concat(begin, end, begin, end, begin), written)
}

// RabbitMQ gives none of these outcomes on demand.
func TestOnlyAcceptedIsSuccess(t *testing.T) {
	rejected := func(condition amqp.ErrCond) amqp.DeliveryState {
		return &amqp.StateRejected{Error: &amqp.Error{Condition: condition}}
	}
	for outcome, kind := range map[amqp.DeliveryState]exchange.FailureKind{
		nil:                   exchange.Unconfirmed,
		&amqp.StateModified{}: exchange.Refused,
		rejected(amqp.ErrCondMessageSizeExceeded): exchange.Unacceptable,
		rejected("com.microsoft:entity-disabled"): exchange.Refused,
	} {
		require.Equal(t, kind, exchange.AsFailure(judge(outcome), "").Kind)
	}
	throttled := exchange.AsFailure(judge(rejected(serverBusy)), "")
	require.True(t, throttled.IsTheDestinations())
	require.Equal(t, throttlePause, throttled.RetryAfter)
}
