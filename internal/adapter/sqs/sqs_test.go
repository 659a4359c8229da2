package sqs

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bitween/internal/adapter"
	"bitween/internal/adapter/adaptertest"
	"bitween/internal/exchange"
	"bitween/internal/expr"
	"bitween/internal/format"
	"bitween/internal/tracing"
	"bitween/test/rig"
)

func TestConformance(t *testing.T) {
	moto := rig.StartSQS(t)
	missing := moto + "/123456789012/missing"
	adaptertest.Run(t, adaptertest.Broker{
		Provider: Provider, Delivery: Delivery, Address: strings.TrimPrefix(moto, "http://"), Secret: "s3cret",
		Settings: func(address string) map[string]any {
			return map[string]any{"region": rig.Region, "endpointUrl": "http://" + address, "accessKeyId": "dummy", "secretAccessKey": "s3cret", "waitTime": "1s"}
		},
		NewEndpoint: func(t *testing.T) (string, map[string]any) {
			queue := rig.NewSQS(t, moto).Queue("conformance", nil)
			return queue, map[string]any{"queueUrl": queue}
		},
		Missing: missing, SendToMissing: map[string]any{"queueUrl": missing},
		Untakeable:   []byte("\x00"),
		Capabilities: adaptertest.Capabilities{MarksRedeliveries: true, TellsDepth: true},
	})
}

func TestPassedOnHeadersFitOrAreNamed(t *testing.T) {
	var settings SendSettings
	require.NoError(t, settings.QueueURL.UnmarshalText([]byte("http://localhost/1/q")))
	values := rapid.SampledFrom([]any{"text", "", "\x00", nil, true, int32(1), []byte{}, []byte{0}, []any{"a"}, strings.Repeat("x", 400<<10)})
	names := rapid.StringMatching(`(AWS\.|\.| )?h[a-z]{3}(\.)?`)
	rapid.Check(t, func(t *rapid.T) {
		message := adapter.Outgoing{Message: exchange.Message{MessageID: "id", Body: make([]byte, rapid.IntRange(1, 700<<10).Draw(t, "size"))}}
		message.Headers = rapid.MapOfN(names, values, 0, 15).Draw(t, "headers")
		settings.Base64 = true
		var result adapter.Result
		e, err := settings.newEntry(&message, &result)
		require.NoError(t, err)

		size := len(*e.MessageBody)
		for name, attribute := range e.MessageAttributes {
			size += sizeOf(name, attribute)
			require.Regexp(t, `^[a-z-]+$`, name)
			require.True(t, len(attribute.BinaryValue) > 0 || *attribute.StringValue > "\x00")
		}
		require.LessOrEqual(t, size, maxBytes)
		require.LessOrEqual(t, len(e.MessageAttributes), maxAttributes)
		for name := range message.Headers {
			if _, sent := e.MessageAttributes[name]; !sent {
				require.Contains(t, result.Notes[0], name)
			}
		}
	})
}

func TestTheTraceDisplacesNoneOfTheProducersHeaders(t *testing.T) {
	var settings SendSettings
	require.NoError(t, settings.QueueURL.UnmarshalText([]byte("http://localhost/1/q")))
	message := adapter.Outgoing{Message: exchange.Message{MessageID: "id", Body: []byte("b")}}
	for name := range strings.SplitSeq("abcdwxyz", "") {
		message.Headers.Set(name, "v")
	}
	tracing.Carry(&message.Envelope, exchange.Trace{Parent: "p", State: "s"})
	var result adapter.Result
	e, err := settings.newEntry(&message, &result)
	require.NoError(t, err)
	require.Len(t, e.MessageAttributes, maxAttributes)
	require.Subset(t, slices.Collect(maps.Keys(e.MessageAttributes)), []string{"a", "z", "traceparent"})
	require.Contains(t, result.Notes[0], "tracestate")
}

func TestANumberBeyondSQSGoesAsText(t *testing.T) {
	for number, want := range map[json.Number]string{"-19.9": "Number", "1e200": "String", json.Number(strings.Repeat("9", 39)): "String"} {
		require.Equal(t, want, *attributeOf(number).DataType, number)
	}
}

func TestFailuresOfAWholeCall(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "large") {
			http.Error(w, "HTTP content length exceeded", http.StatusRequestEntityTooLarge)
		} else {
			http.Error(w, `{"__type":"AccessDenied"}`, http.StatusForbidden)
		}
	}))
	defer server.Close()
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	c, err := (&Settings{Region: rig.Region, EndpointURL: server.URL, AccessKeyID: "dummy", SecretAccessKey: "dummy"}).newConnection(t.Context())
	require.NoError(t, err)
	defer c.Close()
	message := exchange.Message{MessageID: "id", Body: []byte("b")}
	scope := expr.NewScope(&exchange.Document{Message: message}, expr.NewDecoder(format.Reading{Format: "text"}.Reader()))
	for queue, want := range map[string]exchange.FailureKind{"large": exchange.Unacceptable, "denied": exchange.Unauthorized, `\("chosen")`: exchange.Refused} {
		var settings SendSettings
		require.NoError(t, settings.QueueURL.UnmarshalText([]byte(server.URL+"/1/"+queue)))
		results := settings.Send(t.Context(), c, []adapter.Outgoing{{Message: message, Scope: scope}})
		require.Equal(t, want, exchange.AsFailure(results[0].Err, "").Kind, results[0].Err)
	}
}
